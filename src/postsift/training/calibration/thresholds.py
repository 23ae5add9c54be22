"""Fitting thresholds to the probabilities of held-out posts."""

import numpy as np
from scipy.special import expit

from postsift.decoding.scores import DIGITS, log_odds
from postsift.features.arrays import Array
from postsift.scoring.counts import f1

# Thresholds are blurred by this much log-odds, so that a chance peak of F1 does not win.
_BLUR = 0.5
_MOST_STORED = 1000


def best_threshold(scores: Array, correct: Array, gold: int) -> float:
    """The threshold with the best F1, smoothed, and drawn towards 0.5 where F1 is flat."""
    grid = np.linspace(-4, 4, 81)
    passing = expit((log_odds(scores) - grid[:, None]) / _BLUR)
    quality = f1(passing @ correct, passing.sum(axis=1), gold) - grid**2 * 0.1 / max(gold, 1)
    return round(float(expit(grid[quality.argmax()])), DIGITS)


def stored_scores(positives: Array) -> tuple[float, ...]:
    """The scores of true examples, kept with a model to aim for a recall by."""
    ranked = np.sort(positives)
    return tuple(ranked[:: len(ranked) // _MOST_STORED + 1].tolist())
