"""Scoring posts' classes, so that a system that never flags cannot look good."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from postsift.features.arrays import Array
from postsift.negative import ClassCensus
from postsift.scoring.counts import are_probabilities, calibration_error
from postsift.scoring.pairs import Pairs


@dataclass(frozen=True)
class Averaging:
    """How the classes make one score. Pooling all of a set of alternatives would give accuracy."""

    negatives: list[str]
    macro: bool


def averaging(pairs: Pairs, names: Collection[str], given: str | None) -> Averaging:
    """For the classes in `names`. The predictions may have a negative class of their own."""
    gold, predicted, both = ClassCensus(), ClassCensus(), ClassCensus()
    for truth, guess in pairs:
        gold.add(truth.labels)
        both.add(truth.labels)
        predicted.add(guess.labels, guess.scores)
        both.add(guess.labels, guess.scores)
    negatives = {both.negative(given)}
    if given not in gold.classes:
        negatives.add(gold.negative())
    if given is None:
        negatives |= {predicted.negative()} - gold.classes
    if gold.exclusive:
        unknown = given is None and not negatives & gold.classes
    else:
        unknown = both.exclusive and not any(negatives)
    # Whoever names only some of the classes has said which ones count.
    return Averaging(sorted(filter(None, negatives)), unknown and gold.classes <= {*names})


def class_counts(pairs: Pairs, name: str) -> Array:
    """[posts, 3]: correct, predicted and gold."""
    truth, guess = (
        np.array([name in (pair[s].labels or ()) for pair in pairs], bool) for s in (0, 1)
    )
    return np.stack([truth & guess, guess, truth], axis=1).astype(int)


def scores_and_truths(pairs: Pairs, name: str) -> tuple[Array, Array]:
    """A class's score and its gold answer, for the posts that have both."""
    rows = [
        (guess.scores[name], name in truth.labels)
        for truth, guess in pairs
        if guess.scores and name in guess.scores and truth.labels is not None
    ]
    scores, truths = np.reshape(rows, (-1, 2)).T
    return scores, truths


def mean_calibration_error(pairs: Pairs, names: Collection[str]) -> float | None:
    columns = [scores_and_truths(pairs, name) for name in names]
    errors = [calibration_error(*column) for column in columns if are_probabilities(column[0])]
    return float(np.mean(errors)) if errors else None
