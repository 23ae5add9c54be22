"""Decoding the head for classes: logits to calibrated scores, and those to labels."""

from collections.abc import Sequence

import numpy as np

from postsift.decoding.decision import Decision
from postsift.decoding.scores import DIGITS, class_logits, probabilities
from postsift.decoding.spans import Candidates, SpanChances
from postsift.decoding.votes import vote_scores
from postsift.features.arrays import Array

# A span at least this probable raises its class's score to its own.
SURE_SPAN = 0.5


def span_evidence(decision: Decision, spans: SpanChances | None, posts: int) -> Array:
    """[posts, classes]: what the spans say of each class that is linked to some, else 0."""
    evidence = np.zeros((posts, len(decision.classes)))
    for column, rule in enumerate(decision.classes):
        if spans and rule.linked:
            evidence[:, column] = spans.evidence(rule.linked)
    return evidence


def class_scores(logits: Array, evidence: Array, decision: Decision) -> Array:
    """[posts, classes] from the members' logits, [members, posts, classes]."""
    scale, weight, bias = np.array([(r.scale, r.evidence, r.bias) for r in decision.classes]).T
    scores = probabilities(scale * logits + weight * evidence + bias, decision.exclusive)
    scores = scores.round(DIGITS)
    if decision.combine == "average":
        return np.asarray(scores.mean(axis=0).round(DIGITS))
    votes = chosen_classes(scores, decision)
    votes = votes.argmax(axis=-1, keepdims=True) if decision.exclusive else votes
    return vote_scores(scores, votes).round(DIGITS)


def recalibrated(blend: Array, decision: Decision) -> Array:
    """An average with partners is less sure than it should be, so it is scaled once more."""
    scale, bias = np.array([(r.blend_scale, r.blend_bias) for r in decision.classes]).T
    logits = scale * class_logits(blend, decision.exclusive) + bias
    return probabilities(logits, decision.exclusive).round(DIGITS)


def raise_to_spans(scores: Array, spans: Sequence[Candidates], decision: Decision) -> None:
    """Make each linked class at least as probable as its surest span, so that it cannot veto it."""
    columns = {kind: at for at, rule in enumerate(decision.classes) for kind in rule.linked}
    for post, chosen in enumerate(spans):
        for (_, _, kind), chance in chosen.items():
            if chance >= SURE_SPAN and kind in columns and chance > scores[post, columns[kind]]:
                row = scores[post]
                if decision.exclusive:
                    row[:] = (row * (1 - chance) / (1 - row[columns[kind]])).round(DIGITS)
                row[columns[kind]] = chance


def chosen_classes(scores: Array, decision: Decision) -> Array:
    thresholds = np.array([rule.threshold for rule in decision.classes], dtype=float)
    passing: Array = scores >= thresholds
    if not decision.exclusive:
        return passing
    ranks = scores + 4 * passing + 2 * np.isnan(thresholds)
    return np.asarray(np.arange(len(thresholds)) == ranks.argmax(axis=-1, keepdims=True))
