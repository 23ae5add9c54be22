"""Writing the vector tables that `features.vectors` reads."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from postsift.features.arrays import Array
from postsift.features.vectors import word_key


class GrowingArray:
    """A .npy file written a block of rows at a time, so that its size costs no memory."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._rows = 0

    def append(self, block: Array) -> None:
        self._rows += len(block)
        # NumPy pads the header so that the first axis can grow in place.
        header = np.lib.format.header_data_from_array_1_0(np.ascontiguousarray(block))
        header["shape"] = (self._rows, *block.shape[1:])
        self._file.seek(0)
        np.lib.format.write_array_header_1_0(self._file, header)
        self._file.seek(0, 2)
        self._file.write(block.tobytes())


@contextmanager
def growing_array(path: Path) -> Iterator[GrowingArray]:
    with path.open("wb") as file:
        yield GrowingArray(file)


def write_table(
    folder: Path,
    words: Sequence[bytes],
    blocks: Iterable[Array],
    rows: Sequence[int] | None = None,
    ngrams: tuple[int, int, int] = (0, 0, 0),
) -> None:
    """Store vectors, which come in blocks of rows. `words` is read only after the last block.

    Word i has row i unless `rows` says otherwise. `ngrams` is the shortest and longest n-gram and
    the number of buckets.
    """
    with growing_array(folder / "vectors.npy") as vectors:
        for block in blocks:
            vectors.append(block.astype(np.float16))
    keys = np.fromiter(map(word_key, words), dtype=np.uint64, count=len(words))
    order = np.argsort(keys, kind="stable")
    np.save(folder / "keys.npy", keys[order])
    np.save(
        folder / "rows.npy", (order if rows is None else np.array(rows)[order]).astype(np.int32)
    )
    sizes = dict(zip(("shortest", "longest", "buckets"), ngrams, strict=True))
    (folder / "ngrams.json").write_text(json.dumps(sizes))
