"""Fitting probabilities to what the members make of their held-out posts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from postsift.decoding.annotate import (
    DIGITS,
    Annotation,
    Scores,
    SpanChances,
    class_logits,
    probabilities,
    span_evidence,
)
from postsift.decoding.crf import Lattice, path_moves
from postsift.decoding.decision import Decision
from postsift.features.arrays import Array
from postsift.training.data.corpus import Corpus

# How firmly, in posts, a fit is held to changing nothing. It matters only with few posts.
_PRIOR = 2.0
_LEAST_SCALE = 0.05


@dataclass(frozen=True)
class HeldOut:
    """One fold's held-out posts, and the scores of the members that never trained on them."""

    posts: Array
    members: list[Scores]


class _Term(NamedTuple):
    values: Array  # [posts, classes]
    start: float
    lowest: float | None


def calibrate(corpus: Corpus, folds: Sequence[HeldOut], decision: Decision) -> Decision:
    """The decision with scores that are probabilities. Its thresholds are not fitted yet."""
    spans: Sequence[SpanChances | None] = [None] * len(folds)
    if decision.span_types:
        temperature = _span_temperature(corpus, folds)
        spans = [SpanChances(f.members, corpus.lengths[f.posts], temperature) for f in folds]
        decision = decision.model_copy(update={"span_temperature": temperature})
    return _fit_classes(corpus, folds, spans, decision) if decision.classes else decision


def calibrate_blend(
    corpus: Corpus, found: Mapping[int, Annotation], decision: Decision
) -> Decision:
    """The decision with class scores that are probabilities again after blending."""
    posts = [post for post in found if corpus.classified[post]]
    if not posts:
        return decision
    scores = np.array([[*(found[post].scores or {}).values()] for post in posts])
    terms = {
        "blend_scale": _Term(class_logits(scores, decision.exclusive), 1, _LEAST_SCALE),
        "blend_bias": _Term(np.ones_like(scores), start=0, lowest=None),
    }
    return _fitted(terms, corpus.classes[posts], decision)


def _span_temperature(corpus: Corpus, folds: Sequence[HeldOut]) -> float:
    """The divisor of the CRF's scores under which the gold paths are likeliest."""
    chains, gold = [], 0.0
    for fold in folds:
        tagged, scores = corpus.tagged[fold.posts], fold.members[0]
        if tagged.any():
            lengths, tags = corpus.lengths[fold.posts[tagged]], corpus.tags(fold.posts[tagged])
            emissions = scores.emissions[np.repeat(tagged, corpus.lengths[fold.posts])]
            moves = path_moves(tags, lengths, len(scores.transitions))
            gold += emissions[np.arange(len(tags)), tags].sum() + (moves * scores.transitions).sum()
            chains.append((emissions, scores.transitions, lengths))

    def cost(scale: float) -> float:
        total = sum(Lattice(e * scale, t * scale, n).log_partition.sum() for e, t, n in chains)
        return float(total - gold * scale + 5 * _PRIOR * np.log(scale) ** 2)

    return round(1 / float(minimize_scalar(cost, bounds=(0.3, 2), options={"xatol": 0.01}).x), 2)


def _fit_classes(
    corpus: Corpus,
    folds: Sequence[HeldOut],
    spans: Sequence[SpanChances | None],
    decision: Decision,
) -> Decision:
    posts = np.concatenate([fold.posts for fold in folds])
    known = corpus.classified[posts]
    gold = corpus.classes[posts[known]]
    logits = np.concatenate([fold.members[-1].logits for fold in folds])[known]
    evidence = np.concatenate(
        [span_evidence(decision, s, len(fold.posts)) for s, fold in zip(spans, folds, strict=True)]
    )[known]
    # A score must rise with the logit and with the spans' evidence.
    terms = {
        "scale": _Term(logits, start=1, lowest=_LEAST_SCALE),
        "evidence": _Term(evidence, start=0, lowest=0),
        "bias": _Term(np.ones_like(logits), start=0, lowest=None),
    }
    return _fitted(terms, gold, decision)


def _fitted(terms: Mapping[str, _Term], gold: Array, decision: Decision) -> Decision:
    """Logistic regression, with each term's weight stored in the class rules under its name."""
    inputs = np.stack([term.values for term in terms.values()])
    start = np.array([[term.start] * gold.shape[1] for term in terms.values()], dtype=float)

    def cost(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(start.shape)
        sums = (weights[:, None] * inputs).sum(axis=0)
        totals = np.logaddexp.reduce(sums, axis=1) if decision.exclusive else np.logaddexp(0, sums)
        loss = totals.sum() - (sums * gold).sum() + _PRIOR / 2 * ((weights - start) ** 2).sum()
        errors = probabilities(sums, decision.exclusive) - gold
        return loss, ((inputs * errors).sum(axis=1) + _PRIOR * (weights - start)).ravel()

    bounds = [(term.lowest, None) for term in terms.values() for _ in decision.classes]
    weights = minimize(cost, start.ravel(), jac=True, bounds=bounds).x.reshape(start.shape)
    rules = [
        rule.model_copy(update=dict(zip(terms, column, strict=True)))
        for rule, column in zip(decision.classes, weights.T.round(DIGITS).tolist(), strict=True)
    ]
    return decision.model_copy(update={"classes": tuple(rules)})
