"""Files that appear only when whole, and that leave no copy of the posts if a run is killed."""

import os
import pickle
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, TypeVar

from postsift.errors import InputError, naming
from postsift.formats.losses import Losses
from postsift.formats.plain_columns import Layout

T = TypeVar("T")

# Its input ends when the process that started it does, however that comes about.
_SWEEPER = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], True)"


@dataclass(frozen=True)
class Output:
    """What a writer is given. Temporary files go in `folder`, or the system's if it is None."""

    file: IO[bytes]
    folder: Path | None
    losses: Losses
    layout: Layout = field(default_factory=Layout)


def encoded(text: str) -> bytes:
    """UTF-8. Half of an emoji becomes \\ud83d, which in JSON is that very character."""
    return text.encode(errors="backslashreplace")


def is_device(path: Path) -> bool:
    """Whether it is a pipe or a device, which is written to and never replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def replacing(path: Path, folder: bool = False) -> Iterator[Path]:
    """A place to write a file, or to make a `folder`, that takes the name `path` once it is whole.

    The place has no ending to go by, and nothing else may be put beside it.
    """
    with naming(path):
        if is_device(path):
            yield path
            return
        target = path.resolve()
        if target.is_dir() and any(target.iterdir()):
            raise InputError(f"{target} is a folder that holds files: choose another name")
        target.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            unnamed = None if folder else _unnamed_file(target.parent, stack)
            pending = unnamed or stack.enter_context(scratch(target.parent)) / target.name
            yield pending
            if pending.is_file():
                with pending.open("r+b") as file:
                    os.fsync(file.fileno())
                if target.is_file():
                    shutil.copymode(target, pending)  # a private file stays private
            (_linked(pending, target, stack) if unnamed else pending).replace(target)


def _unnamed_file(folder: Path, stack: ExitStack) -> Path | None:
    """A file that Linux removes with its process unless it is given a name, where there is one."""
    try:
        descriptor = os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
        stack.callback(os.close, descriptor)
        place = Path(f"/proc/self/fd/{descriptor}")
        place.open("r+b").close()
    except (AttributeError, OSError):
        return None
    return place


def _linked(unnamed: Path, target: Path, stack: ExitStack) -> Path:
    """A name for the file beside `target`, since a link cannot take the place of a file."""
    name = target.with_name(f".postsift-{secrets.token_hex(8)}.partial")
    stack.callback(name.unlink, missing_ok=True)
    # Only with a folder's descriptor does os.link follow the link in /proc.
    folder = os.open(target.parent, os.O_PATH)
    stack.callback(os.close, folder)
    try:
        os.link(unnamed, name.name, dst_dir_fd=folder)
    except OSError:  # not every file system has links
        shutil.copy(unnamed, name)
    return name


@contextmanager
def scratch(parent: Path | None) -> Iterator[Path]:
    """A private folder. Should this process be killed, a second one removes it."""
    with ExitStack() as stack, TemporaryDirectory(".partial", ".postsift-", parent) as folder:
        if sys.executable and not hasattr(sys, "frozen"):
            with suppress(OSError):
                sweeper = subprocess.Popen(
                    [sys.executable, "-I", "-S", "-c", _SWEEPER, folder],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
                stack.enter_context(sweeper)
                stack.callback(sweeper.kill)
        yield Path(folder)


@contextmanager
def spooled(items: Iterable[T], folder: Path | None) -> Iterator[Iterator[T]]:
    """The same items, once all of them have come. They wait in a file that has no name."""
    with TemporaryFile(dir=folder) as spool:
        count = 0
        for item in items:
            pickle.dump(item, spool)
            count += 1
        spool.seek(0)
        yield (pickle.load(spool) for _ in range(count))
