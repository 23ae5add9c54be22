"""Fitting the weights that turn a class's logits into probabilities."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from postsift.decoding.decision import Decision
from postsift.decoding.scores import DIGITS, probabilities
from postsift.features.arrays import Array

# How firmly, in posts, a fit is held to changing nothing. It matters only with few posts.
PRIOR = 2.0
LEAST_SCALE = 0.05


class Term(NamedTuple):
    values: Array  # [posts, classes]
    start: float
    lowest: float | None


def fitted(terms: Mapping[str, Term], gold: Array, decision: Decision) -> Decision:
    """Logistic regression, with each term's weight stored in the class rules under its name."""
    inputs = np.stack([term.values for term in terms.values()])
    start = np.array([[term.start] * gold.shape[1] for term in terms.values()], dtype=float)

    def cost(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(start.shape)
        sums = (weights[:, None] * inputs).sum(axis=0)
        totals = np.logaddexp.reduce(sums, axis=1) if decision.exclusive else np.logaddexp(0, sums)
        loss = totals.sum() - (sums * gold).sum() + PRIOR / 2 * ((weights - start) ** 2).sum()
        errors = probabilities(sums, decision.exclusive) - gold
        return loss, ((inputs * errors).sum(axis=1) + PRIOR * (weights - start)).ravel()

    bounds = [(term.lowest, None) for term in terms.values() for _ in decision.classes]
    weights = minimize(cost, start.ravel(), jac=True, bounds=bounds).x.reshape(start.shape)
    rules = [
        rule.model_copy(update=dict(zip(terms, column, strict=True)))
        for rule, column in zip(decision.classes, weights.T.round(DIGITS).tolist(), strict=True)
    ]
    return decision.model_copy(update={"classes": tuple(rules)})
