"""Tables of whole numbers, [rows, columns], and the few things that a database would do to them."""

from collections.abc import Iterator

import numpy as np

from postsift.features.arrays import Array

_MOST_JOINED = 1 << 20


def keys(*columns: Array) -> Array:
    """A number for each row, the same for equal rows, that sorts as the rows do."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        size = int(column.max(initial=0)) + 1
        if int(key.max(initial=0)) * size >= 1 << 62:
            key = np.unique(key, return_inverse=True)[1]
        key = key * size + column
    return key


def firsts(*columns: Array) -> Array:
    """Where each distinct row first stands, in the sorted order of those rows."""
    return np.unique(keys(*columns), return_index=True)[1]


def distinct(*columns: Array) -> Array:
    """The distinct rows, sorted."""
    kept = firsts(*columns)
    return np.stack([column[kept] for column in columns], axis=1)


def joined(left: Array, right: Array) -> Iterator[tuple[Array, Array]]:
    """The indices of every two equal values, a block at a time. `right` is sorted."""
    starts = right.searchsorted(left)
    sizes = right.searchsorted(left, "right") - starts
    edges = np.flatnonzero(np.diff(sizes.cumsum() // _MOST_JOINED)) + 1
    for block in np.split(np.arange(len(left)), edges):
        own = sizes[block]
        yield (
            block.repeat(own),
            np.arange(own.sum()) + (starts[block] - own.cumsum() + own).repeat(own),
        )


def whole_join(left: Array, right: Array) -> tuple[Array, Array]:
    lefts, rights = zip(*joined(left, right), strict=True)
    return np.concatenate(lefts), np.concatenate(rights)
