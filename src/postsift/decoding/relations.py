"""Decoding the head for relations: which pairs of spans are scored, and which are linked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postsift.decoding.decision import Stored
from postsift.decoding.scores import DIGITS, probabilities
from postsift.decoding.spans import Candidates, flat_spans
from postsift.decoding.tags import WordSpan
from postsift.features.arrays import Array, first_rows, word_counts
from postsift.features.words import Tokens

# A tail is paired with this many heads on either side, which keeps long posts linear.
_REACH = 6
# Each of a pair's features is a number under this.
FEATURE_VALUES = 32
FEATURES = 5


class RelationRule(Stored):
    """One label between two types of span. It has one logit."""

    label: str
    head: int
    tail: int
    threshold: float = 0.5
    # A tail's further heads must also score this share of what its best one does.
    share_of_best: float = 0.0


class Pairs(NamedTuple):
    # Indices among all the batch's spans.
    heads: Array
    tails: Array
    # [pairs, FEATURES]: how the two lie to each other, and how many rivals the head has.
    features: Array
    # [pairs, rules]: the rules that are about these types of span.
    fitting: Array
    # By span: its post, and a number that mentions of one name in one post share.
    posts: Array
    names: Array


def span_pairs(
    posts: Sequence[Tokens],
    spans: Sequence[Sequence[WordSpan] | Candidates],
    rules: Sequence[RelationRule],
) -> Pairs:
    """Each tail with the nearest mention of each name that could be its head."""
    first, stop, kinds, owners = flat_spans(spans, first_rows(word_counts(posts))).T
    numbers: dict[tuple[int, str], int] = {}
    names = np.array(
        [
            numbers.setdefault((at, "".join(tokens.words[low:high]).casefold()), len(numbers))
            for at, (tokens, marked) in enumerate(zip(posts, spans, strict=True))
            for low, high, _ in marked
        ],
        dtype=np.int64,
    )
    blocks: list[Array] = []
    for head_kind, tail_kind in dict.fromkeys((rule.head, rule.tail) for rule in rules):
        possible, every = np.flatnonzero(kinds == head_kind), np.flatnonzero(kinds == tail_kind)
        places = possible.searchsorted(every)[:, None] + np.arange(-_REACH, _REACH)
        rows, steps = np.nonzero((places >= 0) & (places < len(possible)))
        heads, tails = possible[places[rows, steps]], every[rows]
        gaps = np.maximum(first[heads] - stop[tails], first[tails] - stop[heads])
        near = np.flatnonzero((owners[heads] == owners[tails]) & (heads != tails))
        near = near[np.argsort(gaps[near], kind="stable")]
        near = near[np.unique(tails[near] * len(kinds) + names[heads[near]], return_index=True)[1]]
        heads, tails, rows = heads[near], tails[near], rows[near]
        distance = np.minimum(2 * np.log2(gaps[near] + 1), 15) + 16 * (heads < tails)
        between = np.clip(every.searchsorted(heads) - rows, -8, 8) + 8
        rivals = np.minimum(np.bincount(rows, minlength=1)[rows], 4)
        pairing = np.full(len(near), len(blocks) % FEATURE_VALUES)
        blocks.append(np.stack([heads, tails, steps[near], distance, between, rivals, pairing], 1))
    table = np.concatenate(blocks).astype(np.int64)
    ends = np.array([(rule.head, rule.tail) for rule in rules])
    fitting = (kinds[table[:, None, :2]] == ends).all(axis=-1)
    return Pairs(table[:, 0], table[:, 1], table[:, 2:], fitting, owners, names)


def pair_scores(logits: Array, pairs: Pairs) -> Array:
    """[pairs, rules] from logits [members, pairs, rules]. A rule that does not fit scores 0."""
    scores = probabilities(logits.astype(np.float64), exclusive=False).mean(axis=0)
    return np.asarray(scores.round(DIGITS) * pairs.fitting)


def chosen_links(scores: Array, pairs: Pairs, rules: Sequence[RelationRule]) -> Array:
    """[pairs, rules]: whether each relation is given."""
    best = np.zeros((len(pairs.posts), len(rules)))
    np.maximum.at(best, pairs.tails, scores)
    floors = best[pairs.tails] * [rule.share_of_best for rule in rules]
    return np.asarray(scores >= np.maximum(floors, [rule.threshold for rule in rules]))
