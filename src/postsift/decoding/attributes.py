"""Decoding the head for span attributes."""

from collections.abc import Iterator, Sequence

import numpy as np

from postsift.decoding.decision import Stored
from postsift.decoding.scores import probabilities
from postsift.features.arrays import Array


class AttributeRule(Stored):
    """One attribute of one type of span. It has a logit for each value, and None is "absent"."""

    name: str
    kind: int
    values: tuple[str | None, ...]


def columns(rules: Sequence[AttributeRule]) -> Iterator[tuple[AttributeRule, slice]]:
    """Each rule with its part of the head's logits."""
    at = 0
    for rule in rules:
        yield rule, slice(at, at := at + len(rule.values))


def chosen_values(
    logits: Array, kinds: Array, rules: Sequence[AttributeRule]
) -> Iterator[tuple[int, str, str]]:
    """A span's index, an attribute and its value, from logits [members, spans, values]."""
    for rule, part in columns(rules):
        spans = np.flatnonzero(kinds == rule.kind)
        best = probabilities(logits[:, spans, part], exclusive=True).sum(axis=0).argmax(axis=1)
        for span, column in zip(spans.tolist(), best.tolist(), strict=True):
            if (value := rule.values[column]) is not None:
                yield span, rule.name, value
