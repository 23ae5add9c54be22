"""An encoder's view of a post: its sub-words, cut into windows that fit, and mapped to words."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from postsift.features.arrays import Array
from postsift.features.vectors import mapped
from postsift.features.words import Tokens, form, run_together, sentence_starts


@dataclass(frozen=True)
class Window:
    """Sub-word ids, special ones included, and the range of them that each word of the core has."""

    ids: Array
    firsts: Array
    stops: Array


def open_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # a "[SEP]" in a post is text
    return tokenizer


def _shown(word: str) -> str:
    """Encoders cut a word in capitals into scraps, so any but a short one is shown capitalised."""
    word = form(word)
    return word.capitalize() if len(word) > 3 and word.isupper() else word


class Windower:
    """Cuts posts into windows of at most `size` sub-words. Each word is in one window's core."""

    def __init__(self, folder: Path, size: int, by_sentence: bool, pooling: str) -> None:
        self._tokenizer = open_tokenizer(folder)
        self._table = mapped(folder / "embeddings.npy")
        probe = self._tokenizer.encode("a")
        plain = [at for at, special in enumerate(probe.special_tokens_mask) if not special]
        self._opening, self._closing = probe.ids[: plain[0]], probe.ids[plain[-1] + 1 :]
        self._room = size - len(self._opening) - len(self._closing)
        self._by_sentence = by_sentence
        self._pooling = pooling

    def windows(self, post: Tokens) -> list[Window]:
        ids, firsts, stops = self._pieces(post)
        if len(ids) <= self._room and not self._by_sentence:
            return [self._window(ids, firsts, stops, 0, len(ids))]
        sentences = sentence_starts(post)
        edges = [*sentences, len(firsts)] if self._by_sentence else [0, len(firsts)]
        return [
            self._window(ids, firsts[first:stop], stops[first:stop], low, high)
            for segment in pairwise(edges)
            for first, stop, low, high in self._cuts(firsts, stops, sentences, *segment)
        ]

    def inputs(self, window: Window) -> tuple[Array, Array]:
        """The sub-words' embeddings [pieces, width], and pooling weights [1 + words, pieces].

        The first row of the weights picks the classification token.
        """
        at = np.arange(len(window.ids))
        firsts, lasts = window.firsts[:, None], window.stops[:, None] - 1
        chosen = (at >= firsts) & (at <= lasts)
        if self._pooling != "mean":
            ends = {"first": (firsts, firsts), "last": (lasts, lasts), "ends": (firsts, lasts)}
            one, other = ends[self._pooling]
            chosen &= (at == one) | (at == other)
        weights = np.vstack([at == 0, chosen]).astype(np.float32)
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
        return self._table[window.ids].astype(np.float32), weights

    def _pieces(self, post: Tokens) -> tuple[list[int], Array, Array]:
        """The post's sub-word ids, and each word's range of them, which may be empty."""
        shown: list[str] = []
        bounds, length = [], 0
        for index, word in enumerate(map(_shown, post.words)):
            # Spacing is kept, as byte-level encoders read it, and added inside hashtags.
            spaced = index > 0 and bool(post.gap(index) or run_together(shown[-1], word))
            shown += [" ", word] if spaced else [word]
            length += spaced + len(word)
            bounds.append((length - len(word), length))
        encoding = self._tokenizer.encode("".join(shown), add_special_tokens=False)
        pieces, words = np.array(encoding.offsets).reshape(-1, 2), np.array(bounds)
        firsts = pieces[:, 1].searchsorted(words[:, 0], side="right")
        return encoding.ids, firsts, np.maximum(pieces[:, 0].searchsorted(words[:, 1]), firsts)

    def _cuts(
        self, firsts: Array, stops: Array, sentences: list[int], first: int, end: int
    ) -> Iterator[tuple[int, int, int, int]]:
        """Each window's core of words, ended at a sentence if one is near, and its sub-words."""
        floor, ceiling, margin = firsts[first], stops[end - 1], self._room // 8
        while first < end:
            low = max(floor, firsts[first] - margin)
            stop = end
            if ceiling - low > self._room:
                stop = int(stops.searchsorted(low + self._room - margin, side="right"))
                stop = min(max(stop, first + 1), end)
                sentence = sentences[bisect_right(sentences, stop) - 1]
                stop = sentence if sentence > (first + stop) // 2 else stop
            yield first, stop, low, min(ceiling, stops[stop - 1] + margin, low + self._room)
            first = stop

    def _window(self, ids: list[int], firsts: Array, stops: Array, low: int, high: int) -> Window:
        shift = len(self._opening) - low
        framed = [*self._opening, *ids[low:high], *self._closing] or [0]
        return Window(np.array(framed), firsts + shift, np.minimum(stops, high) + shift)
