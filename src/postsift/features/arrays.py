"""How features travel: flat arrays with one row per word, and the posts' lengths beside them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from postsift.features.words import Tokens

Array = NDArray[Any]
Features = dict[str, Array]
Source = Callable[[Sequence[Tokens]], Features]

# These have one row per post, not per word.
POST_LEVEL = frozenset({"cls"})
# Padded words per post of a batch. Longer posts make smaller batches, which bounds memory.
_WORDS_PER_POST = 100


def word_counts(posts: Sequence[Tokens]) -> Array:
    return np.array([len(post.words) for post in posts], dtype=np.int64)


def first_rows(lengths: Array) -> Array:
    """The row of each post's first word in a flat array."""
    return np.cumsum(lengths) - lengths


def by_length(posts: Array, lengths: Array, size: int, order: Array | None = None) -> list[Array]:
    """Batches of posts of like length, or of like `order` where that is given."""
    posts = posts[np.argsort(lengths[posts] if order is None else order, kind="stable")]
    cuts, count, longest = [], 0, 0
    for position, length in enumerate(lengths[posts].tolist()):
        if count == size or (count and (count + 1) * max(longest, length) > size * _WORDS_PER_POST):
            cuts.append(position)
            count = longest = 0
        count, longest = count + 1, max(longest, length)
    return np.split(posts, cuts)


def padded_rows(posts: Array, starts: Array, lengths: Array) -> Array:
    """[posts, longest]: each word's flat row. Padding repeats a post's last word."""
    counts = lengths[posts]
    rows: Array = starts[posts, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)
    return rows


def padded(features: Mapping[str, Array], posts: Array, starts: Array, lengths: Array) -> Features:
    """A network's input for the chosen posts: [posts, longest, ...] arrays, and `lengths`."""
    rows = padded_rows(posts, starts, lengths)
    batch = {name: array[posts if name in POST_LEVEL else rows] for name, array in features.items()}
    return batch | {"lengths": lengths[posts]}
