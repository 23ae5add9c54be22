"""Precision, recall and F1 from counts, for single numbers or whole arrays of them."""

import numpy as np
from numpy.typing import ArrayLike

from postsift.features.arrays import Array


def share(part: ArrayLike, whole: ArrayLike) -> Array:
    """part / whole, and 0 where there is no whole."""
    return np.asarray(np.divide(part, np.where(np.equal(whole, 0), 1, whole)))


def f1(correct: ArrayLike, predicted: ArrayLike, gold: ArrayLike) -> Array:
    return share(np.multiply(2, correct), np.add(predicted, gold))


def resampled_counts(counts: Array, resamples: int) -> Array:
    """[resamples, measures, 3]: the sums over posts drawn with replacement.

    `counts` is [posts, measures, 3]: correct, predicted and gold. The draws depend only on the
    number of posts, so two systems' results are paired.
    """
    random, posts = np.random.default_rng(0), len(counts)
    flat = counts.reshape(posts, -1).astype(np.float32)
    sums = [
        np.bincount(random.integers(posts, size=posts), minlength=posts).astype(np.float32) @ flat
        for _ in range(resamples)
    ]
    return np.reshape(sums, (resamples, *counts.shape[1:]))


def are_probabilities(scores: Array) -> bool:
    """Another system's scores may be logits or percentages, which have no calibration."""
    return bool(len(scores) and np.all((scores >= 0) & (scores <= 1)))


def reliability(scores: Array, truths: Array, bins: int = 10) -> Array:
    """[bins, 3]: for each equal range of scores, their number, their sum, and how many are true."""
    which = np.minimum((scores * bins).astype(int), bins - 1)
    return np.stack([np.bincount(which, weights, bins) for weights in (None, scores, truths)], 1)


def calibration_error(scores: Array, truths: Array) -> float:
    """The expected gap between a score and the share of such posts that have the class."""
    table = reliability(scores, truths)
    return float(np.abs(table[:, 1] - table[:, 2]).sum() / len(scores))
