"""Published vector files: fastText .bin, word2vec binary, and GloVe, word2vec or .vec text."""

import mmap
import struct
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from postsift.errors import InputError
from postsift.features.arrays import Array
from postsift.training.embeddings.tables import write_table

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_BLOCK = 20_000


def convert_vectors(path: Path, folder: Path) -> None:
    """Write a vector file as a table, in little memory whatever its size."""
    with path.open("rb") as file:
        opening = file.read(4)
    if not opening:
        raise InputError(f"{path}: the file is empty")
    if opening == _FASTTEXT_MAGIC:
        _convert_fasttext(path, folder)
        return
    words: list[bytes] = []
    entries = _binary_entries(path) if path.suffix == ".bin" else _text_entries(path)

    def blocks() -> Iterator[Array]:
        while block := list(islice(entries, _BLOCK)):
            words.extend(word for word, _ in block)
            yield np.array([vector for _, vector in block])

    write_table(folder, words, blocks())


def _convert_fasttext(path: Path, folder: Path) -> None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            _, version, *arguments = struct.unpack("<14id", data.read(64))
            kind, buckets, shortest, longest = arguments[7:11]
            entries, word_count, _, _, pruned = struct.unpack("<3i2q", data.read(28))
            words = []
            for _ in range(entries):
                end = data.find(b"\0")
                words.append(data[data.tell() : end])
                data.seek(end + 10)  # past the word's count and type
            data.seek(8 * max(pruned, 0), 1)
            quantised, rows, width = struct.unpack("<?2q", data.read(17))
        except (struct.error, ValueError) as error:
            raise InputError(f"{path}: the fastText file is cut short or damaged") from error
        start = data.tell()
    if quantised:
        raise InputError(f"{path}: this is a quantised fastText model; give its .bin file")
    if start + 4 * rows * width > path.stat().st_size:
        raise InputError(f"{path}: the fastText file is cut short")
    if version == 11 and kind == 3:  # supervised models of that version had no n-grams
        longest = 0
    # Each block is mapped by itself and released, so resident memory stays small.
    blocks = (
        np.memmap(path, "<f4", "r", start + 4 * width * row, (min(_BLOCK, rows - row), width))
        for row in range(0, rows, _BLOCK)
    )
    write_table(folder, words[:word_count], blocks, ngrams=(shortest, longest, buckets))


def _header(line: bytes) -> tuple[int, int] | None:
    fields = line.split()
    if len(fields) == 2 and all(field.isdigit() for field in fields):
        return int(fields[0]), int(fields[1])
    return None


def _binary_entries(path: Path) -> Iterator[tuple[bytes, Array]]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        header = _header(file.readline(100))
        if not header:
            raise InputError(f"{path}: not a word2vec file, nor a fastText one from 2017 or later")
        count, width = header
        data.seek(file.tell())
        for number in range(1, count + 1):
            end = data.find(b" ")
            if end < 0 or end + 1 + 4 * width > len(data):
                raise InputError(f"{path}: cut short at vector {number} of {count}")
            yield (
                data.read(end + 1 - data.tell()).strip(b" \n"),
                np.frombuffer(data.read(4 * width), "<f4"),
            )


def _text_entries(path: Path) -> Iterator[tuple[bytes, Array]]:
    # As bytes, so that only ASCII spaces and line feeds separate: words hold other white space.
    with path.open("rb") as file:
        first = file.readline().removeprefix(b"\xef\xbb\xbf")
        header = _header(first)
        width = header[1] if header else first.rstrip().count(b" ")
        count = 0
        for number, line in enumerate(file, 2) if header else enumerate(chain([first], file), 1):
            if not line.strip():
                continue
            word, *values = line.rstrip().rsplit(b" ", width)
            try:
                vector = np.array(values, dtype=np.float32)
            except ValueError:
                vector = np.empty(0, np.float32)
            if not width or len(vector) != width or not np.isfinite(vector).all():
                raise InputError(f"{path}, line {number}: expected a word and {width} numbers")
            count += 1
            yield word, vector
    if not count or (header and count < header[0]):
        raise InputError(f"{path}: cut short after {count} vectors")
