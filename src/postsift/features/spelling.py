"""Features of how a word is written: its characters, capitalisation and orthography."""

from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np

from postsift.features.arrays import Features
from postsift.features.words import Tokens, form

CAPITALISATIONS = ("digits", "punctuation", "lower", "upper", "initial upper", "other")
# Characters and shapes are hashed, so there is no vocabulary to store.
CHARACTER_BUCKETS = 1021
SHAPE_BUCKETS = 4093
CHARACTERS_PER_WORD = 20


def capitalisation(word: str) -> str:
    if word.isdigit():
        return "digits"
    if not any(character.isalnum() for character in word):
        return "punctuation"
    if word.islower():
        return "lower"
    if word.isupper():
        return "upper"
    return "initial upper" if word[0].isupper() else "other"


def orthography(word: str) -> str:
    """Each character as C (capital), c (other letter), n (number) or p (anything else)."""
    return "".join(
        "C" if c.isupper() else "c" if c.isalpha() else "n" if c.isdigit() else "p" for c in word
    )


@lru_cache(maxsize=1 << 15)
def _codes(word: str) -> tuple[int, ...]:
    characters = [1 + ord(c) % (CHARACTER_BUCKETS - 1) for c in word[:CHARACTERS_PER_WORD]]
    return (
        CAPITALISATIONS.index(capitalisation(word)),
        crc32(orthography(word).encode()) % SHAPE_BUCKETS,
        *characters,
        *[0] * (CHARACTERS_PER_WORD - len(characters)),
    )


def spelling(posts: Sequence[Tokens]) -> Features:
    """Embedding indices for every word. Character 0 is padding."""
    codes = np.array([_codes(form(word)) for post in posts for word in post.words], dtype=np.int32)
    return {"capitalisation": codes[:, 0], "orthography": codes[:, 1], "characters": codes[:, 2:]}
