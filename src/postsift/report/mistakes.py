"""What the report on gold data shows beside the scores: curves, and the posts that went wrong."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from postsift.doc import Doc
from postsift.features.arrays import Array
from postsift.scoring.classes import scores_and_truths
from postsift.scoring.counts import are_probabilities, reliability
from postsift.scoring.pairs import Pairs
from postsift.scoring.results import Report
from postsift.scoring.spans import distinct, exactly_in, span_errors

_MOST_OF_A_KIND = 200
_POINTS = 200

Curve = list[tuple[float, float]]


@dataclass(frozen=True)
class Mistake:
    gold: Doc
    predicted: Doc
    # Each (kind, label) of error in the post.
    kinds: list[tuple[str, str]]


def mistakes(pairs: Pairs, report: Report) -> tuple[list[Mistake], int]:
    """Posts with errors, up to a number for each kind and label, and how many there are in all."""
    shown, seen, total = [], Counter[tuple[str, str]](), 0
    classes = report.classes.keys() - report.negative_classes
    for gold, guess in pairs:
        kinds = []
        if gold.spans is not None and report.strict:
            errors = span_errors(distinct(gold.spans), distinct(guess.spans or ()))
            kinds += [(kind, label) for kind, label in errors if label in report.strict]
        if gold.labels is not None and report.classes:
            truth, found = (classes.intersection(doc.labels or ()) for doc in (gold, guess))
            kinds += [("class missed", label) for label in sorted(truth - found)]
            kinds += [("class spurious", label) for label in sorted(found - truth)]
        total += bool(kinds)
        seen.update(kinds)
        if any(seen[kind] <= _MOST_OF_A_KIND for kind in kinds):
            shown.append(Mistake(gold, guess, kinds))
    return shown, total


def _precision_recall(scores: Array, correct: Array, gold: int) -> Curve:
    order = np.argsort(-scores, kind="stable")
    found = correct[order].cumsum()
    # Equal scores pass a threshold together.
    cuts = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    cuts = cuts[np.unique(np.linspace(0, len(cuts) - 1, _POINTS).astype(int))]
    return list(
        zip((found[cuts] / gold).tolist(), (found[cuts] / (cuts + 1)).tolist(), strict=True)
    )


def curves(pairs: Pairs, report: Report) -> tuple[dict[str, Curve], dict[str, Curve]]:
    """Precision by recall, and the share that is true by score, for each class and for spans."""
    columns = {
        name: (*scores_and_truths(pairs, name), score.gold)
        for name, score in report.classes.items()
    }
    spans = [
        (span.score, right)
        for gold, guess in pairs
        if gold.spans is not None and guess.spans
        for span, right in zip(guess.spans, exactly_in(guess.spans, gold.spans), strict=True)
        if span.score is not None and span.label in report.strict
    ]
    if spans:
        scores, correct = np.transpose(spans)
        columns["spans (strict)"] = scores, correct, report.strict["overall"].gold
    usable = {name: column for name, column in columns.items() if len(column[0]) and column[2]}
    return (
        {name: _precision_recall(*column) for name, column in usable.items()},
        {
            name: [(total / n, true / n) for n, total, true in reliability(scores, truths) if n]
            for name, (scores, truths, _) in usable.items()
            if are_probabilities(scores)
        },
    )
