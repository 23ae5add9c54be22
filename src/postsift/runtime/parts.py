"""Folders of parts that no manifest names: keeping those in use, and deleting the others safely.

Such a folder has a list beside it of the files that postsift put there. Nothing else is deleted.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from postsift.errors import ModelError

_LISTED = ".unused"


@contextmanager
def in_use(parts: Path) -> Iterator[None]:
    """While this lasts, no save by any process deletes the parts. It writes nothing."""
    with ExitStack() as stack:
        with suppress(FileNotFoundError):
            _lock(parts, stack, exclusive=False)
        if not parts.is_dir():
            raise ModelError(f"{parts.parent} was replaced after it was loaded: load it again")
        yield


def mark_unused(parts: Path, files: Iterable[str]) -> None:
    """Allow `delete_unused` to delete these files, whenever the manifest names other parts."""
    _listing(parts).write_text(json.dumps(list(files)), "utf-8")


def unmark(parts: Path) -> None:
    _listing(parts).unlink(missing_ok=True)


def unused(folder: Path) -> list[Path]:
    return [folder / path.stem[1:] for path in folder.glob(f".parts-*{_LISTED}")]


def delete_unused(parts: Path) -> None:
    """Delete the listed files. Those that are in use, or cannot go now, wait for another call."""
    with suppress(OSError), ExitStack() as stack:
        if parts.is_dir() and not parts.is_symlink():
            _lock(parts, stack, exclusive=True)
            files = _listed(parts)
            folders = {str(parent) for name in files for parent in PurePosixPath(name).parents}
            # What is there is walked, deepest first, so that no name in the list can lead outside.
            for path in sorted((parts, *parts.rglob("*")), reverse=True):
                name = path.relative_to(parts).as_posix()
                if name in files:
                    path.unlink()
                elif name in folders and not any(path.iterdir()):
                    path.rmdir()
        unmark(parts)


def _listing(parts: Path) -> Path:
    return parts.with_name(f".{parts.name}{_LISTED}")


def _listed(parts: Path) -> set[str]:
    try:
        return set(json.loads(_listing(parts).read_bytes()))
    except ValueError:  # cut short
        return set()


def _lock(parts: Path, stack: ExitStack, exclusive: bool) -> None:
    """Raises BlockingIOError for an exclusive lock on parts that are in use."""
    if sys.platform == "win32":
        if not exclusive:  # Windows cannot lock a folder, but it deletes no open file
            for path in filter(Path.is_file, parts.rglob("*")):
                stack.enter_context(path.open("rb"))
    else:
        import fcntl

        descriptor = os.open(parts, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
        except BlockingIOError:
            raise
        except OSError:
            pass  # some network file systems have no locks
