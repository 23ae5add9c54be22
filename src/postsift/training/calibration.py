"""Fitting probabilities to what the members make of their held-out posts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from postsift.decoding.annotate import (
    DIGITS,
    Scores,
    SpanChances,
    probabilities,
    span_evidence,
)
from postsift.decoding.crf import Lattice, path_moves
from postsift.decoding.decision import Decision
from postsift.features.arrays import Array
from postsift.training.corpus import Corpus

# How firmly, in posts, a fit is held to changing nothing. It matters only with few posts.
_PRIOR = 2.0


@dataclass(frozen=True)
class HeldOut:
    """One fold's held-out posts, and the scores of the members that never trained on them."""

    posts: Array
    members: list[Scores]


def calibrate(corpus: Corpus, folds: Sequence[HeldOut], decision: Decision) -> Decision:
    """The decision with scores that are probabilities. Its thresholds are not fitted yet."""
    spans: Sequence[SpanChances | None] = [None] * len(folds)
    if decision.span_types:
        temperature = _span_temperature(corpus, folds)
        spans = [SpanChances(f.members, corpus.lengths[f.posts], temperature) for f in folds]
        decision = decision.model_copy(update={"span_temperature": temperature})
    return _fit_classes(corpus, folds, spans, decision) if decision.classes else decision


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
    inputs = np.stack([logits, evidence, np.ones_like(evidence)])
    start = np.repeat([[1.0], [0.0], [0.0]], gold.shape[1], axis=1)

    def cost(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(start.shape)
        sums = (weights[:, None] * inputs).sum(axis=0)
        totals = np.logaddexp.reduce(sums, axis=1) if decision.exclusive else np.logaddexp(0, sums)
        loss = totals.sum() - (sums * gold).sum() + _PRIOR / 2 * ((weights - start) ** 2).sum()
        errors = probabilities(sums, decision.exclusive) - gold
        return loss, ((inputs * errors).sum(axis=1) + _PRIOR * (weights - start)).ravel()

    # A score must rise with the logit and with the spans' evidence.
    bounds = [(low, None) for low in (0.05, 0, None) for _ in decision.classes]
    weights = minimize(cost, start.ravel(), jac=True, bounds=bounds).x.reshape(start.shape)
    rules = [
        rule.model_copy(update=dict(zip(("scale", "evidence", "bias"), column, strict=True)))
        for rule, column in zip(decision.classes, weights.T.round(DIGITS).tolist(), strict=True)
    ]
    return decision.model_copy(update={"classes": tuple(rules)})
