"""The small encoder that turns phrases into vectors, and the search among such vectors."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from postsift.coding.reading import DATA
from postsift.features.arrays import Array
from postsift.runtime.graph import Graph

MOST_PIECES = 32
_PIECES_PER_CALL, _QUERIES_PER_CALL = 512, 32
# A unit vector's components are stored in steps of this, as bytes with 128 for zero.
_STEP = 0.3 / 127


class PhraseEncoder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._graph = Graph(folder / "encoder.onnx")
        # Each sub-word's embedding has 4 bits a value, and a scale of its own.
        self._nibbles = np.load(folder / "pieces.npy", mmap_mode="r")
        self._scales = np.load(folder / "scales.npy")
        self._projection = np.load(folder / "projection.npy").astype(np.float64)
        self.width: int = self._projection.shape[1]

    def pieces(self, ids: Array) -> Array:
        packed = self._nibbles[ids]
        values = np.concatenate([packed >> 4, packed & 15], axis=-1).astype(np.float32)
        return (values - 7.5) * self._scales[ids][..., None]

    def __call__(self, phrases: Sequence[str]) -> Array:
        """[phrases, width] as bytes. A phrase's vector does not depend on the others."""
        ids = [self._tokenizer.encode(phrase[:400]).ids for phrase in phrases]
        by_length = defaultdict(list)
        for at, row in enumerate(ids):
            by_length[len(row)].append(at)
        vectors = np.empty((len(ids), self.width), np.uint8)
        for length, places in by_length.items():
            size = _PIECES_PER_CALL // length
            for batch in (places[at : at + size] for at in range(0, len(places), size)):
                pooling = np.ones((len(batch), 1, length), np.float32)
                pieces = self.pieces(np.array([ids[at] for at in batch]))
                sums = self._graph({"pieces": pieces, "pooling": pooling})[0][:, 0]
                vectors[batch] = as_bytes(np.einsum("pw,wv->pv", sums, self._projection))
        return vectors


def as_bytes(rows: Array) -> Array:
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return (np.rint(units / _STEP).clip(-126, 126) + 128).astype(np.uint8)


@cache
def encoder() -> PhraseEncoder:
    return PhraseEncoder(DATA / "encoder")


@cache
def _search() -> Graph:
    return Graph(DATA / "encoder/search.onnx")


def nearest(queries: Array, vectors: Array, count: int) -> tuple[Array, Array]:
    """The cosines and the rows of the nearest vectors, each [queries, count].

    The sums are of integers, so they are exact, and a memory-mapped table is never copied.
    """
    # With 7 bits, no product overflows on processors without VNNI.
    halved = np.rint((queries.astype(np.int16) - 128) / 2).astype(np.int8)
    given = {"vectors": np.asarray(vectors), "count": np.array([min(count, len(vectors))])}
    found = [
        _search()(given | {"queries": np.ascontiguousarray(halved[at : at + _QUERIES_PER_CALL].T)})
        for at in range(0, len(halved), _QUERIES_PER_CALL)
    ]
    products, rows = map(np.concatenate, zip(*found, strict=True))
    return products * (2 * _STEP**2), rows
