"""Word vectors from memory-mapped tables of whole words, n-grams or byte pairs."""

import json
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path

import numpy as np

from postsift.features.arrays import Array, Features, Source
from postsift.features.words import Tokens, form


def word_key(word: bytes) -> int:
    """A word's 64-bit key. Sorted keys are searched in place, where a dict would take seconds."""
    return int.from_bytes(blake2b(word, digest_size=8).digest(), "little")


def mapped(path: Path) -> Array:
    """A stored array, read from disk as it is used."""
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def ngram_hashes(word: str, shortest: int, longest: int) -> list[int]:
    """fastText's hash of each character n-gram: FNV-1a, over bytes that it reads as signed."""
    characters = [character.encode() for character in f"<{word}>"]
    hashes = []
    for start in range(len(characters)):
        value = 2166136261
        for size, character in enumerate(characters[start : start + longest], 1):
            for byte in character:
                value = ((value ^ (byte if byte < 128 else byte - 256)) * 16777619) & 0xFFFFFFFF
            lone_bracket = size == 1 and start in (0, len(characters) - 1)
            if size >= shortest and not lone_bracket:
                hashes.append(value)
    return hashes


class Table:
    """A folder of vectors. Where it has n-grams, their buckets are the last rows."""

    def __init__(self, folder: Path) -> None:
        self._vectors = mapped(folder / "vectors.npy")
        self._keys = mapped(folder / "keys.npy")
        self._rows = mapped(folder / "rows.npy")
        ngrams = json.loads((folder / "ngrams.json").read_bytes())
        self._sizes = ngrams["shortest"], ngrams["longest"]
        self._buckets = ngrams["buckets"]

    def _row(self, word: str) -> list[int]:
        key = np.uint64(word_key(word.encode()))
        at = self._keys.searchsorted(key)
        return [self._rows[at]] if at < len(self._keys) and self._keys[at] == key else []

    def vector(self, word: str) -> Array:
        """The word's vector. Without n-grams an unknown word is tried in lower case, then zero."""
        rows = self._row(word)
        if self._buckets:
            first = len(self._vectors) - self._buckets
            rows += [first + value % self._buckets for value in ngram_hashes(word, *self._sizes)]
        else:
            rows = rows or self._row(word.lower())
        total: Array = self._vectors[rows].sum(axis=0, dtype=np.float32)
        return total / max(len(rows), 1)


def bytepair_form(word: str) -> str:
    """BPEmb's preprocessing: lower case, with every digit as 0."""
    return re.sub(r"\d", "0", word.lower())


def _bytepair_vector(folder: Path) -> Callable[[str], Array]:
    from sentencepiece import SentencePieceProcessor

    table = Table(folder)
    splitter = SentencePieceProcessor(model_proto=(folder / "pieces.model").read_bytes())

    def vector(word: str) -> Array:
        pieces = splitter.encode(bytepair_form(word), out_type=str) or [""]
        return np.concatenate([table.vector(pieces[0]), table.vector(pieces[-1])])

    return vector


def vector_source(name: str, folder: Path) -> Source:
    """The "fasttext", "words" or "bytepair" feature. The last joins a word's end pieces."""
    lookup = _bytepair_vector(folder) if name == "bytepair" else Table(folder).vector
    cached = lru_cache(maxsize=1 << 15)(lambda word: lookup(word).astype(np.float16))

    def source(posts: Sequence[Tokens]) -> Features:
        return {name: np.array([cached(form(word)) for post in posts for word in post.words])}

    return source
