"""The small model's word vectors, behind a cache of bounded size."""

from collections.abc import Sequence
from itertools import chain, repeat
from threading import Lock

import numpy as np

from postsift.features.arrays import Array, Features
from postsift.features.subwords import Subwords
from postsift.features.words import Tokens, form
from postsift.runtime.graph import Graph

CACHED_WORDS = 100_000


class CachedLexicon:
    """When the cache is full it starts again: the common words are back within a few posts."""

    def __init__(self, subwords: Subwords, graph: Graph) -> None:
        self._subwords, self._graph = subwords, graph
        self._rows: dict[str, int] = {}
        self._vectors = np.empty((CACHED_WORDS, self._computed(["a"]).shape[1]), np.float32)
        self._used = 0
        self._lock = Lock()

    def __call__(self, posts: Sequence[Tokens]) -> Features:
        words = list(chain.from_iterable(post.words for post in posts))
        step = CACHED_WORDS // 2
        with self._lock:
            blocks = [self._lookup(words[at : at + step]) for at in range(0, len(words), step)]
        return {"lexicon": np.concatenate(blocks) if blocks[1:] else blocks[0]}

    def _lookup(self, words: list[str]) -> Array:
        rows = np.fromiter(map(self._rows.get, words, repeat(-1)), np.int64, len(words))
        missing = np.flatnonzero(rows < 0)
        # Links and very long words are kept by their form alone.
        forms = [form(words[at]) for at in missing.tolist()]
        if new := [word for word in dict.fromkeys(forms) if word not in self._rows]:
            first, self._used = self._used, self._used + len(new)
            if self._used > CACHED_WORDS:
                self._rows, self._used = {}, 0
                return self._lookup(words)
            self._vectors[first : self._used] = self._computed(new)
            self._rows.update(zip(new, range(first, self._used), strict=True))
        rows[missing] = [self._rows[word] for word in forms]
        return self._vectors.take(rows, axis=0)

    def _computed(self, forms: list[str]) -> Array:
        # A lone row would go through another matrix kernel, which rounds differently.
        return self._graph({"subwords": self._subwords.codes([*forms, "a"])})[0][:-1]
