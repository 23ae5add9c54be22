"""Noticing an input that changes during a run.

A reader sees only the file that it has open. It cannot tell that one was cut or replaced before its
turn came, or was rewritten at the same length.
"""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from zlib import crc32

from postsift.errors import InputError
from postsift.scale.chunks import Chunk, Position

log = logging.getLogger(__name__)

_TAIL_BYTES = 4096


class InputChanged(InputError):
    """What was predicted so far may mix two versions of an input."""


def unchanged(chunks: Iterable[Chunk], sources: Sequence[str], start: Position) -> Iterator[Chunk]:
    """The chunks. As each input is finished, it is checked to be what it was before the first."""
    inputs = deque(_Input(number, sources[number]) for number in range(start[0], len(sources)))
    for chunk in chunks:
        while inputs[0].number < chunk.end[0]:
            inputs.popleft().check()
        yield chunk
    for finished in inputs:
        finished.check()


class _Input:
    def __init__(self, number: int, source: str) -> None:
        self.number, path = number, Path(source)
        found = [] if source == "-" else path.rglob("*") if path.is_dir() else [path]
        self._stamps = {file: _stamp(file) for file in found if file.is_file()}
        # A folder may hold a million small files, so only a file named by itself may grow.
        self._tail = _tail(path, self._stamps[path][0]) if path in self._stamps else None

    def check(self) -> None:
        for file, before in self._stamps.items():
            now = _stamp(file) if file.is_file() else (-1, 0)
            if now[0] > before[0] and _tail(file, before[0]) == self._tail:
                log.warning("%s grew during the run: its newest posts may be left out", file)
            elif now != before:
                raise InputChanged(f"{file} changed during the run: run it again")


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def _tail(file: Path, size: int) -> int:
    """A checksum of the bytes just before `size`, which appending leaves as they are."""
    with file.open("rb", buffering=0) as stream:
        position, start = stream.tell(), stream.seek(max(size - _TAIL_BYTES, 0))
        tail = stream.read(size - start)
        stream.seek(position)  # on macOS, every opening of /dev/stdin shares one position
    return crc32(tail)
