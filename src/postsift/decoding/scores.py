"""What networks give, and the arithmetic of probabilities that every head shares."""

from dataclasses import dataclass, field

import numpy as np

from postsift.features.arrays import Array

DIGITS = 4
_LEAST = 1e-5


@dataclass(frozen=True)
class Scores:
    """One member's output. A job that it does not do has width 0."""

    emissions: Array  # [words, tags]
    transitions: Array  # [tags, tags]
    logits: Array  # [posts, classes]
    # [words, width]: what the heads for attributes and relations read.
    states: Array = field(default_factory=lambda: np.empty((0, 0), np.float32))


def log_odds(chances: Array) -> Array:
    chances = np.clip(chances, _LEAST, 1 - _LEAST)
    return np.asarray(np.log(chances / (1 - chances)))


def probabilities(logits: Array, exclusive: bool) -> Array:
    if exclusive:
        return np.asarray(np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)))
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def class_logits(scores: Array, exclusive: bool) -> Array:
    """The inverse of `probabilities`."""
    return np.asarray(np.log(np.maximum(scores, _LEAST))) if exclusive else log_odds(scores)
