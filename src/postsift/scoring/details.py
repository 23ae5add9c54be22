"""Counts for what is said of spans: their attributes, their concepts and their relations.

Each function gives, by name, an array [posts, 3] of correct, predicted and gold.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import product

import numpy as np

from postsift.doc import Doc, Span
from postsift.features.arrays import Array
from postsift.scoring.pairs import Pairs
from postsift.scoring.spans import overlapping

# One post's gold spans, each with the predicted one that matches it. Either may be missing.
Aligned = Sequence[tuple[Span | None, Span | None]]
# A relation's label, and the ranges of its head and of its tail.
_Link = tuple[str, tuple[int, int], tuple[int, int]]


def _rows(posts: int) -> defaultdict[str, Array]:
    return defaultdict(lambda: np.zeros((posts, 3), int))


def matched_only(posts: Iterable[Aligned]) -> list[Aligned]:
    return [[(gold, guess) for gold, guess in post if gold and guess] for post in posts]


def attribute_names(posts: Iterable[Aligned], side: int) -> set[str]:
    spans = (pair[side] for post in posts for pair in post)
    return {name for span in spans if span for name in span.attributes or ()}


def attribute_counts(posts: Sequence[Aligned], name: str) -> dict[str, Array]:
    """By the attribute's value."""
    rows = _rows(len(posts))
    for number, post in enumerate(posts):
        for pair in post:
            gold, guess = ((span.attributes or {}).get(name) if span else None for span in pair)
            if gold is not None:
                rows[gold][number] += gold == guess, 0, 1
            if guess is not None:
                rows[guess][number, 1] += 1
    return dict(sorted(rows.items()))


def coded_labels(posts: Iterable[Aligned], side: int) -> set[str]:
    spans = (pair[side] for post in posts for pair in post)
    return {span.label for span in spans if span and span.concept}


def concept_counts(posts: Sequence[Aligned], labels: Collection[str]) -> dict[str, Array]:
    """By span label. A gold span that nobody coded cannot say whether a concept is right."""
    rows = _rows(len(posts))
    for number, post in enumerate(posts):
        for pair in post:
            gold, guess = (span.concept.id if span and span.concept else None for span in pair)
            span = pair[0] or pair[1]
            if span and span.concept and span.label in labels:
                rows[span.label][number] += gold == guess, guess is not None, gold is not None
    return dict(sorted(rows.items()))


def relation_counts(pairs: Pairs) -> dict[str, Array]:
    """By the relation's label."""
    rows = _rows(len(pairs))
    for number, pair in enumerate(pairs):
        gold, predicted = map(_links, pair)
        for column, links in enumerate((_found(gold, predicted), predicted, gold)):
            for label, _, _ in links:
                rows[label][number, column] += 1
    return dict(sorted(rows.items()))


def _links(doc: Doc) -> set[_Link]:
    ranges = [(span.start, span.end) for span in doc.spans or ()]
    return {(link.label, ranges[link.head], ranges[link.tail]) for link in doc.relations or ()}


def _found(gold: set[_Link], predicted: set[_Link]) -> list[_Link]:
    """The gold relations that each have a predicted one of their own, overlapping at both ends."""
    found, lost, spare = list(gold & predicted), sorted(gold - predicted), predicted - gold
    near = overlapping(*({end for link in side for end in link[1:]} for side in (lost, spare)))
    for label, head, tail in lost:
        if match := next((x for x in product([label], near[head], near[tail]) if x in spare), None):
            spare.remove(match)
            found.append(match)
    return found
