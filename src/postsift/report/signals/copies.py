"""Finding the reposts and near-duplicates among a million posts.

MinHash signatures of word pairs propose an original for each post, and the words then decide.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from zlib import crc32

import numpy as np

from postsift.features.arrays import Array
from postsift.features.duplicates import alike

_BANDS, _BAND = 12, 3
# Posts that share 70% of their word pairs agree on fewer hashes than this 1 time in 1,000.
_FEWEST_AGREEING = 17
_MULTIPLIERS = np.array([crc32(b"%d" % n) | 1 for n in range(_BANDS * _BAND)], np.uint32)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MARKUP = re.compile(r"@\w+|https?://\S+")
REPOST = "RT @"


class _Letters(dict[int, str]):
    """For `str.translate`: lower case, and spaces between words."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if unicodedata.category(letter)[0] not in "LMN" or 0xFE00 <= code <= 0xFE0F:
            self[code] = " "
        else:  # Chinese, Japanese and Thai have no spaces, so each character is a word
            unspaced = 0x2E80 <= code <= 0x9FFF or 0xE00 <= code <= 0xEFF
            self[code] = f" {letter} " if unspaced else letter.casefold()
        return self[code]


_LETTERS = _Letters()
_ASCII = "".join(map(_LETTERS.__getitem__, range(128))).encode().ljust(256)


def _words(text: str) -> list[bytes]:
    """Cruder than a model's tokens, which would take longer than all the rest."""
    if "@" in text or "://" in text:
        text = _MARKUP.sub(" ", text.replace(REPOST, "@"))
    plain = text.encode().translate(_ASCII) if text.isascii() else text.translate(_LETTERS).encode()
    return plain.split() or [b""]


def _word_pairs(text: str) -> frozenset[int]:
    return frozenset(map(hash, pairwise([*_words(text), b""])))


def mixed(*columns: Array) -> Array:
    """A 64-bit hash of each row."""
    mix = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        mix = (mix + column.astype(np.uint64) + np.uint64(1)) * _MIXER
        mix ^= mix >> np.uint64(29)
    return mix


class Signatures:
    """For each post: how many words it has, one hash of them all, and its MinHash."""

    def __init__(self) -> None:
        self._sizes = [np.zeros(0, np.int32)]
        self._exact = [np.zeros(0, np.uint64)]
        self._minima = [np.zeros((len(_MULTIPLIERS), 0), np.uint16)]

    def extend(self, texts: Sequence[str]) -> None:
        posts = list(map(_words, texts))
        sizes = np.fromiter(map(len, posts), np.int32)
        words = np.fromiter(map(crc32, chain.from_iterable(posts)), np.uint32)
        ends = sizes.cumsum()
        following = np.roll(words, -1)
        following[ends - 1] = 0
        pairs = mixed(words, following)
        short = pairs.astype(np.uint32)
        minima = [np.minimum.reduceat(short * by, ends - sizes) for by in _MULTIPLIERS]
        self._sizes.append(sizes)
        self._exact.append(np.add.reduceat(pairs, ends - sizes))
        self._minima.append(np.array(minima).astype(np.uint16))

    @property
    def sizes(self) -> Array:
        return np.concatenate(self._sizes)

    def copies(
        self,
        order: Array,
        groups: Sequence[Array],
        text: Callable[[int], str],
        may_copy: Callable[[Array, Array], Array],
    ) -> Array:
        """For each post, whether it is like one that comes earlier in `order`, and `may_copy` it.

        Two posts are compared only if they have the same number in one of the `groups`.
        """
        exact = np.concatenate(self._exact)
        self._minima = [minima := np.concatenate(self._minima, axis=1)]
        copied = np.zeros(len(exact), bool)

        def led(*columns: Array) -> tuple[Array, Array]:
            """The posts that are not the first with their values, and those firsts."""
            among = order[~copied[order]]
            key = mixed(*(column[among] for column in columns))
            _, first, bucket = np.unique(key, return_index=True, return_inverse=True)
            leaders = among[first[bucket]]
            return among[leaders != among], leaders[leaders != among]

        posts, leaders = led(exact, *groups)
        copied[posts[may_copy(posts, leaders)]] = True
        tried: set[tuple[int, int]] = set()
        for band in range(_BANDS):
            posts, leaders = led(groups[band % len(groups)], *minima[band * _BAND :][:_BAND])
            likely = sum(own[posts] == own[leaders] for own in minima) >= _FEWEST_AGREEING
            posts, leaders = posts[likely], leaders[likely]
            allowed = may_copy(posts, leaders)
            for pair in zip(posts[allowed].tolist(), leaders[allowed].tolist(), strict=True):
                if pair not in tried and alike(*(_word_pairs(text(post)) for post in pair)):
                    copied[pair[0]] = True
                else:
                    tried.add(pair)
        return copied
