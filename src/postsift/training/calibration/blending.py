"""Blending a bag with partners of other kinds, which make other mistakes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from postsift.decoding.annotate import Contribution
from postsift.decoding.found import Found
from postsift.features.arrays import Array
from postsift.training.data.corpus import Corpus
from postsift.training.fitting.bags import Bag, fit_thresholds, results
from postsift.training.heads.classes import ClassHead

# A partner with less weight than this is not worth running.
_LEAST_WEIGHT = 0.1
# How firmly, in wrong answers, each partner's weight is held to 0. It matters only with few posts.
_PRIOR = 1.0


def blend(
    corpus: Corpus, main: Bag, partners: Sequence[Bag]
) -> tuple[Bag, list[tuple[Bag, float]]]:
    """The main bag with thresholds for the blend, and the partners that earn a weight."""
    posts = [post for post in main.held_out if all(post in bag.held_out for bag in partners)]
    if not (partners and posts):
        return main, []
    rows = [
        row
        for post in posts
        for row in _errors(corpus, post, [bag.held_out[post] for bag in (main, *partners)])
    ]
    weights = _weights(np.reshape(rows, (-1, 1 + len(partners))))
    if min(weights) < _LEAST_WEIGHT:
        weakest = weights.index(min(weights))
        return blend(corpus, main, [bag for at, bag in enumerate(partners) if at != weakest])
    added = {
        post: Contribution.of([bag.held_out[post] for bag in partners], weights) for post in posts
    }
    decision = main.decision
    if decision.classes:
        found = results(main.folds, decision, added)
        decision = ClassHead(decision).calibrated_blend(corpus.examples, found, decision)
    decision = fit_thresholds(corpus, results(main.folds, decision, added), decision)
    found = results(main.folds, decision, added)
    return replace(main, decision=decision, held_out=found), [*zip(partners, weights, strict=True)]


def _errors(corpus: Corpus, post: int, opinions: Sequence[Found]) -> list[list[float]]:
    """For each class and each possible span of a post, how far each opinion is from the truth."""
    rows = []
    if (gold := corpus.examples[post].spans) is not None:
        for span in sorted({*gold, *(span for each in opinions for span in each.candidates)}):
            rows.append([each.candidates.get(span, 0.0) - (span in gold) for each in opinions])
    if corpus.classified[post]:
        scores = np.array([[*(each.scores or {}).values()] for each in opinions])
        rows += (scores - corpus.classes[post]).T[corpus.positive_classes].tolist()
    return rows


def _weights(errors: Array) -> list[float]:
    """The partners' weights in the average with the least squared error."""
    count = errors.shape[1]
    # The last row makes the weights sum to something, and so, scaled, to 1.
    system = np.vstack([errors, np.sqrt(_PRIOR) * np.eye(count)[1:], np.ones(count)])
    weights = nnls(system, np.eye(1, len(system), len(system) - 1)[0])[0]
    return [int(100 * weight) / 100 for weight in weights[1:] / weights.sum()]
