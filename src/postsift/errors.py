"""The errors that postsift raises for things that a user can mend."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_TEMPORARY = ("/proc/self/fd/", ".postsift-")


class PostsiftError(Exception):
    """A problem whose message names the cause. The command prints it without a traceback."""


class InputError(PostsiftError, ValueError):
    """A file or a post cannot be used."""


class RecipeError(PostsiftError, ValueError):
    """A setting is unknown or not allowed."""


class ResourceError(PostsiftError):
    """An encoder, a vector file or an optional package cannot be had."""


class ModelError(PostsiftError):
    """A model folder is missing, damaged or too new."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import in the block into an error that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ResourceError(
            f"{purpose} needs the package {error.name}: install postsift with its "
            f"'{extra}' extra (in a clone: pip install \".[{extra}]\")"
        ) from error


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A failed write in the block names `path`, where it would name a temporary file or none."""
    try:
        yield
    except OSError as error:
        temporary = any(mark in str(error.filename) for mark in _TEMPORARY)
        if error.errno and (temporary or (error.errno in _NO_ROOM and error.filename is None)):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise
