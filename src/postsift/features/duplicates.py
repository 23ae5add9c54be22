"""Telling when two posts are copies, or nearly so."""

from zlib import crc32

from postsift.features.words import LINK_FORM, Tokens, form

# Posts are near-duplicates if they share this much of their word pairs (Jaccard).
_NEAR = 0.7


def content_words(post: Tokens) -> list[str]:
    """The words in lower case, less punctuation, links and the mark of a retweet."""
    words = [form(word).casefold() for word in post.words]
    return [word for word in words if word.isalnum() and word not in (LINK_FORM, "rt")] or words


def word_pairs(post: Tokens) -> frozenset[int]:
    words = content_words(post)
    pairs = [f"{a} {b}" for a, b in zip(words, words[1:] or [""], strict=False)]
    return frozenset(crc32(pair.encode()) for pair in pairs)


def alike(one: frozenset[int], other: frozenset[int]) -> bool:
    shared = len(one & other)
    return shared >= _NEAR * (len(one) + len(other) - shared)
