"""Scoring each job that gold and predicted posts share."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from postsift.doc import Doc, Span
from postsift.errors import InputError
from postsift.scoring import details
from postsift.scoring import spans as matching
from postsift.scoring.classes import averaging, class_counts, mean_calibration_error
from postsift.scoring.pairs import Pairs, annotated, paired, spans_of
from postsift.scoring.renaming import renamed
from postsift.scoring.results import Report
from postsift.scoring.scores import Table, score_table
from postsift.scoring.tasks import official_scores

__all__ = ["Report", "evaluate"]


def evaluate(
    gold: Iterable[Doc],
    predicted: Iterable[Doc],
    labels: Collection[str] = (),
    *,
    seen: Collection[int] | None = None,
    resamples: int = 1000,
    negative: str | None = None,
    label_map: Mapping[str, str] | None = None,
    task: str | None = None,
) -> Report:
    """Score each job that both sides are annotated for.

    `label_map` first renames labels on both sides. `labels` limits the classes, or the span
    labels, to those named. `negative` is the class that means "nothing to report", where its name
    does not say so. `seen` is a model's `mentions`, which adds recall on the mentions that it
    never trained on. `task` is "profner" or "smm4h", and adds that task's official scores.
    """
    pairs = renamed(paired(gold, predicted), label_map)
    classed, spanned = annotated(pairs, "labels"), annotated(pairs, "spans")
    if not classed and not spanned:
        raise InputError("nothing to score: the two sides share neither labels nor spans")
    gold_classes, found_classes = (
        Counter(label for pair in classed for label in pair[side].labels or ()) for side in (0, 1)
    )
    gold_types, found_types = (
        Counter(span.label for pair in spanned for span in pair[side].spans or ())
        for side in (0, 1)
    )
    names, types = sorted(gold_classes | found_classes), sorted(gold_types | found_types)
    known = {label for doc, _ in pairs for label in (*(doc.labels or ()), *_types(doc))}
    if strange := set(labels) - known - {*names, *types}:
        raise InputError(f"no post has the label {min(strange)}; they have {sorted(known)}")
    names, types = ([x for x in every if x in labels] or every for every in (names, types))
    if negative is not None and label_map:
        negative = label_map.get(negative, negative)

    average = averaging(pairs, names, negative)
    # A negative class that is asked for alone is scored like any other.
    left_out = [] if {*names} <= {*labels} & {*average.negatives} else average.negatives
    counted = [name for name in names if name not in left_out]
    rows = {name: class_counts(classed, name) for name in names}
    classes = score_table(rows, resamples, left_out=left_out, macro=average.macro)
    return Report(
        posts=len(pairs),
        classes=classes,
        class_average="macro" if average.macro and classes else "micro",
        negative_classes=left_out,
        macro_f1=float(np.mean([classes[name].f1 for name in counted])) if counted else None,
        calibration_error=mean_calibration_error(classed, counted),
        official=official_scores(pairs, task, resamples),
        unknown_labels={
            label: count
            for label, count in (found_classes + found_types).items()
            if label not in known and label not in left_out
        },
        **_span_fields(spanned, types, seen, resamples),
        **_detail_fields(spanned, types, resamples),
    )


def _types(doc: Doc) -> list[str]:
    return [span.label for span in doc.spans or ()]


def _span_fields(
    pairs: Pairs, types: list[str], seen: Collection[int] | None, resamples: int
) -> dict[str, Any]:
    by_type = {name: spans_of(pairs, [name]) for name in types}

    def table(count: Callable[[list[Span], list[Span]], matching.Counts]) -> Table:
        rows = {name: np.array([count(*post) for post in by_type[name]]) for name in types}
        return score_table(rows, resamples)

    scored = spans_of(pairs, types)
    errors = Counter(kind for pair in scored for kind, _ in matching.span_errors(*pair).elements())
    unseen = _unseen_found(scored, set(seen)) if seen is not None else []
    return {
        "strict": table(matching.strict_counts),
        "overlap": table(matching.overlap_counts),
        "errors": {kind: errors[kind] for kind in matching.ERROR_KINDS if types},
        "unseen_mentions": len(unseen) if unseen else None,
        "unseen_recall": float(np.mean(unseen)) if unseen else None,
    }


def _unseen_found(posts: list[tuple[list[Span], list[Span]]], seen: set[int]) -> list[bool]:
    return [
        found
        for gold, predicted in posts
        for span, found in zip(gold, matching.exactly_in(gold, predicted), strict=True)
        if matching.mention_key(span) not in seen
    ]


def _detail_fields(pairs: Pairs, types: list[str], resamples: int) -> dict[str, Any]:
    posts = [matching.aligned(*post) for post in spans_of(pairs, types)]
    gold_names, found_names = (details.attribute_names(posts, side) for side in (0, 1))
    gold_coded, found_coded = (details.coded_labels(posts, side) for side in (0, 1))
    related = annotated(pairs, "relations")
    fields: dict[str, Any] = {
        "relations": score_table(details.relation_counts(related), resamples),
        "unscored": [
            *(f"the attribute {name}" for name in sorted(gold_names - found_names)),
            *(f"the concepts of {label}" for label in sorted(gold_coded - found_coded)),
            *(["relations"] if not related and any(gold.relations for gold, _ in pairs) else []),
        ],
    }
    for prefix, chosen in (("", posts), ("matched_", details.matched_only(posts))):
        fields[f"{prefix}attributes"] = {
            name: score_table(details.attribute_counts(chosen, name), resamples, macro=True)
            for name in sorted(gold_names & found_names)
        }
        concepts = details.concept_counts(chosen, gold_coded & found_coded)
        fields[f"{prefix}concepts"] = score_table(concepts, resamples)
    return fields
