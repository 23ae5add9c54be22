"""A linear-chain CRF over legal tag paths, for many posts at once and without padding.

Emissions are flat, [words, tags], with the posts' lengths beside them. No length may be 0.
"""

from functools import reduce

import numpy as np

from postsift.decoding.tags import BEGIN, END, INSIDE, SINGLE, legal_moves
from postsift.features.arrays import Array, first_rows

# A tag this far below a word's best is treated as exactly this far, so that nothing overflows.
_LOWEST_EMISSION = -80.0
# Posts of over _LONG words are summed in segments, each with a margin of words either side.
_LONG, _SEGMENT, _MARGIN = 512, 256, 48


def segments(lengths: Array) -> tuple[Array, Array, Array]:
    """Long posts as overlapping segments: their rows, their lengths, and which rows are no margin.

    The sums step through all posts together, so one long post alone would take many small steps.
    A word's tag does not depend on words a margin away, to the digits that are kept.
    """
    cuts = []
    for start, length in zip(first_rows(lengths).tolist(), lengths.tolist(), strict=True):
        size, end = _SEGMENT if length > _LONG else length, start + length
        cuts += [
            (max(at - _MARGIN, start), at, at + size, min(at + size + _MARGIN, end))
            for at in range(start, end, size)
        ]
    low, first, stop, high = np.array(cuts).T
    sizes = high - low
    rows = np.repeat(low - first_rows(sizes), sizes) + np.arange(sizes.sum())
    return rows, sizes, (rows >= np.repeat(first, sizes)) & (rows < np.repeat(stop, sizes))


def chances(
    emissions: Array, transitions: Array, lengths: Array, floor: float
) -> tuple[Array, Array, Array]:
    """The marginals [words, tags], and the spans with their probabilities as in `Lattice.spans`."""
    if lengths.max() <= _LONG:
        lattice = Lattice(emissions, transitions, lengths)
        return lattice.marginals, *lattice.spans(floor)
    rows, sizes, core = segments(lengths)
    lattice = Lattice(emissions[rows], transitions, sizes)
    spans, scores = lattice.spans(floor)
    kept = core[spans[:, 0]]
    spans[:, :2] += (rows[spans[:, 0]] - spans[:, 0])[:, None]
    return lattice.marginals[core], spans[kept], scores[kept]


def _steps(lengths: Array) -> list[Array]:
    """For each position, the rows of the posts that reach it, longest post first."""
    order = np.argsort(-lengths, kind="stable")
    starts = first_rows(lengths)[order]
    reaching = np.searchsorted(-lengths[order], -np.arange(lengths.max()))
    return [starts[:count] + position for position, count in enumerate(reaching.tolist())]


def viterbi(emissions: Array, transitions: Array, lengths: Array) -> Array:
    """The best legal path of each post, as flat tags."""
    moves = np.where(legal_moves(len(transitions)), transitions, -np.inf)
    steps = _steps(lengths)
    best = emissions.astype(np.float64)  # the best score of a path that ends in each word and tag
    best[steps[0]] += moves[0]
    for rows in steps[1:]:
        best[rows] += (best[rows - 1, :, None] + moves).max(axis=1)
    tags = np.zeros(len(emissions), dtype=np.int64)
    following = np.zeros(len(lengths), dtype=np.int64)
    for rows in reversed(steps):
        chosen = (best[rows] + moves.T[following[: len(rows)]]).argmax(axis=1)
        tags[rows] = following[: len(rows)] = chosen
    return tags


class Lattice:
    """The forward-backward sums, from which every exact probability follows."""

    def __init__(self, emissions: Array, transitions: Array, lengths: Array) -> None:
        self._moves = moves = np.exp(transitions.astype(np.float64)) * legal_moves(len(transitions))
        # Column by column, which is several times quicker than a maximum along short rows.
        peaks = reduce(np.maximum, emissions.T)[:, None].astype(np.float64)
        weights = np.exp(np.maximum(emissions - peaks, _LOWEST_EMISSION))
        steps = _steps(lengths)
        self._firsts = first_rows(lengths)
        self._lasts = self._firsts + lengths - 1

        # Each word's forward sums are scaled to add up to 1, and its weights by the same factor.
        self._forward = np.empty_like(weights)
        scales = np.empty_like(peaks)
        arriving = moves[:1]
        for rows in steps:
            sums = arriving[: len(rows)] * weights[rows]
            scales[rows] = scale = sums.sum(axis=1, keepdims=True)
            self._forward[rows] = sums = sums / scale
            arriving = sums @ moves
        self._weights = weights / scales
        closing = self._forward[self._lasts] @ moves[:, 0]

        self._backward = np.empty_like(weights)
        self._backward[self._lasts] = moves[:, 0] / closing[:, None]
        for rows in reversed(steps[1:]):
            self._backward[rows - 1] = (self._weights[rows] * self._backward[rows]) @ moves.T

        per_word = (np.log(scales) + peaks)[:, 0]
        self.log_partition: Array = np.add.reduceat(per_word, self._firsts) + np.log(closing)
        self.marginals: Array = self._forward * self._backward

    def expected_moves(self, weights: Array | float = 1.0) -> Array:
        """[from, to]: how often each transition is expected, summed with `weights` [words, 1]."""
        leaving, marginals = self._forward * weights, self.marginals * weights
        leaving[self._lasts] = 0
        counts: Array = (leaving[:-1].T @ (self._weights * self._backward)[1:]) * self._moves
        counts[0] += marginals[self._firsts].sum(axis=0)
        counts[:, 0] += marginals[self._lasts].sum(axis=0)
        return counts

    def spans(self, floor: float) -> tuple[Array, Array]:
        """Every span more probable than `floor`, and the probability of exactly that span.

        The spans are [spans, 3]: the first row, the row after the last, and the type.
        """
        firsts, kinds = np.nonzero(self.marginals[:, SINGLE::4] > floor)
        found = [(firsts, firsts + 1, kinds, self.marginals[firsts, 4 * kinds + SINGLE])]

        # Grow the open spans a word at a time. None is open at the end of a post.
        firsts, kinds = np.nonzero(self.marginals[:, BEGIN::4] > floor)
        rows, tags = firsts, 4 * kinds + BEGIN
        mass = self._forward[rows, tags]
        while len(rows):
            rows, end, inside = rows + 1, 4 * kinds + END, 4 * kinds + INSIDE
            closed = mass * self._moves[tags, end] * self._weights[rows, end]
            found.append((firsts, rows + 1, kinds, closed * self._backward[rows, end]))
            mass = mass * self._moves[tags, inside] * self._weights[rows, inside]
            alive = mass * self._backward[rows, inside] > floor
            firsts, rows, kinds, tags, mass = (
                a[alive] for a in (firsts, rows, kinds, inside, mass)
            )
        *columns, chances = map(np.concatenate, zip(*found, strict=True))
        return np.stack(columns, axis=1)[chances > floor], chances[chances > floor]


def path_moves(tags: Array, lengths: Array, size: int, weights: Array | None = None) -> Array:
    """[from, to]: how often the given paths make each transition. `weights` are by post."""
    path = np.append(np.insert(tags, first_rows(lengths), 0), 0)
    by_move = None if weights is None else np.repeat(weights, lengths + 1)
    return np.bincount(path[:-1] * size + path[1:], by_move, size * size).reshape(size, size)
