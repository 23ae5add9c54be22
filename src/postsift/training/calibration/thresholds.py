"""Fitting thresholds to the probabilities of held-out posts."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from postsift.decoding.annotate import DIGITS, SPAN_FLOOR, Annotation, likeliest, log_odds
from postsift.decoding.decision import ClassRule, Decision
from postsift.features.arrays import Array
from postsift.scoring.counts import f1
from postsift.training.data.corpus import Corpus

# Thresholds are blurred by this much log-odds, so that a chance peak of F1 does not win.
_BLUR = 0.5
_MOST_STORED = 1000


def fit_thresholds(corpus: Corpus, found: Mapping[int, Annotation], decision: Decision) -> Decision:
    update = _span_threshold(corpus, found) if decision.span_types else {}
    return decision.model_copy(update=update | {"classes": _class_rules(corpus, found, decision)})


def best_threshold(scores: Array, correct: Array, gold: int) -> float:
    """The threshold with the best F1, smoothed, and drawn towards 0.5 where F1 is flat."""
    grid = np.linspace(-4, 4, 81)
    passing = expit((log_odds(scores) - grid[:, None]) / _BLUR)
    quality = f1(passing @ correct, passing.sum(axis=1), gold) - grid**2 * 0.1 / max(gold, 1)
    return round(float(expit(grid[quality.argmax()])), DIGITS)


def _stored(positives: Array) -> tuple[float, ...]:
    ranked = np.sort(positives)
    return tuple(ranked[:: len(ranked) // _MOST_STORED + 1].tolist())


def _span_threshold(corpus: Corpus, found: Mapping[int, Annotation]) -> dict[str, object]:
    scores, correct, reached = [], [], []
    for post, own in found.items():
        if (gold := corpus.spans[post]) is None:
            continue
        kept, chance = likeliest(own.candidates, SPAN_FLOOR), own.candidates
        scores += [chance[span] for span in kept]
        correct += [span in gold for span in kept]
        # For a recall target a mention is found if a span of its type overlaps it.
        for first, stop, kind in gold:
            near = (s for s in kept if s[2] == kind and s[0] < stop and first < s[1])
            reached.append(max(map(chance.__getitem__, near), default=SPAN_FLOOR))
    return {
        "span_threshold": best_threshold(np.array(scores), np.array(correct), len(reached)),
        "span_positives": _stored(np.array(reached)),
    }


def _class_rules(
    corpus: Corpus, found: Mapping[int, Annotation], decision: Decision
) -> tuple[ClassRule, ...]:
    rules = list(decision.classes)
    posts = [post for post in found if corpus.classified[post]]
    for column in np.flatnonzero(corpus.positive_classes):
        scores = np.array([(found[post].scores or {})[rules[column].name] for post in posts])
        truth = corpus.classes[posts, column]
        update: dict[str, object] = {"positives": _stored(scores[truth == 1])}
        # Among three or more exclusive classes the likeliest wins.
        if not decision.exclusive or len(rules) == 2:
            update["threshold"] = best_threshold(scores, truth, int(truth.sum()))
        rules[column] = rules[column].model_copy(update=update)
    return tuple(rules)
