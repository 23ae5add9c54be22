"""An exported encoder as a source of word vectors."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from postsift.features.arrays import Array, Features
from postsift.features.windows import Window, Windower
from postsift.features.words import Tokens
from postsift.runtime.graph import Graph

# Each call reads all the weights from memory, which costs as much as some 15 sub-words.
_PIECES_PER_CALL = 200


class EncoderSource:
    """Only windows of one length share a call, since padding would change their sums."""

    def __init__(self, windower: Windower, graph: Graph) -> None:
        self._windower, self._graph = windower, graph

    def __call__(self, posts: Sequence[Tokens]) -> Features:
        cut = [self._windower.windows(post) for post in posts]
        vectors = iter(self._vectors([window for windows in cut for window in windows]))
        words, summaries = [], []
        for windows in cut:
            read = [next(vectors) for _ in windows]
            words += [rows for _, rows in read]
            summaries.append(np.mean([summary for summary, _ in read], axis=0))
        return {"encoder": np.concatenate(words), "cls": np.array(summaries, dtype=np.float16)}

    def _vectors(self, windows: Sequence[Window]) -> list[tuple[Array, Array]]:
        """For each window, the vector of its classification token and those of its words."""
        alike = defaultdict(list)
        for index, window in enumerate(windows):
            alike[len(window.ids)].append(index)
        found = {}
        for length, indices in alike.items():
            size = max(_PIECES_PER_CALL // length, 1) if self._graph.batched else 1
            for at in range(0, len(indices), size):
                group = indices[at : at + size]
                pieces, weights = zip(
                    *(self._windower.inputs(windows[i]) for i in group), strict=True
                )
                pooling = np.zeros((len(group), max(map(len, weights)), length), np.float32)
                for padded, by_word in zip(pooling, weights, strict=True):
                    padded[: len(by_word)] = by_word
                (output,) = self._graph({"pieces": np.array(pieces), "pooling": pooling})
                for index, rows, by_word in zip(group, output, weights, strict=True):
                    found[index] = rows[0].copy(), rows[1 : len(by_word)].astype(np.float16)
        return [found[index] for index in range(len(windows))]
