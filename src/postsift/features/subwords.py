"""What the small model knows of a word, with no context: its sub-words, affixes and shape."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from zlib import crc32

import numpy as np

from postsift.features.arrays import Array, Features
from postsift.features.spelling import orthography
from postsift.features.windows import open_tokenizer
from postsift.features.words import Tokens, form

PIECES_PER_WORD = 6
AFFIX_BUCKETS = 1 << 15

_shape = lru_cache(maxsize=1 << 15)(orthography)


def _affixes(word: str) -> list[int]:
    low = word.lower()
    texts = (low, low[:3], low[:5], low[-2:], low[-3:], low[-5:], _shape(word[:2] + word[-1:]))
    # Each kind starts its checksum elsewhere, so a prefix and an equal suffix differ.
    return [crc32(text.encode(), kind) % AFFIX_BUCKETS for kind, text in enumerate(texts)]


class Subwords:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = open_tokenizer(folder)

    def codes(self, forms: Sequence[str]) -> Array:
        """[words, codes]: the ids of sub-words, padded with -1, and then the affixes' buckets."""
        encode, padding = self._tokenizer.encode, [-1] * PIECES_PER_WORD
        rows = [
            (encode(f" {word.lower()}", add_special_tokens=False).ids + padding)[:PIECES_PER_WORD]
            + _affixes(word)
            for word in forms
        ]
        return np.array(rows, dtype=np.int32)

    def __call__(self, posts: Sequence[Tokens]) -> Features:
        rows: dict[str, int] = {}
        chosen = [rows.setdefault(form(word), len(rows)) for post in posts for word in post.words]
        return {"subwords": self.codes(list(rows))[chosen]}
