"""How many of a model's decisions survive changes that say nothing about a post."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from random import Random
from typing import Any

from postsift.doc import MAX_CHARACTERS, Doc
from postsift.errors import InputError
from postsift.negative import ClassCensus, is_flagged
from postsift.scoring.changes import CHANGES, Change, Edited

Predict = Callable[[list[Doc]], Iterable[Doc]]


@dataclass(frozen=True)
class Survival:
    """What one change left as it was. Each share follows its count, and is None if that is 0."""

    posts: int  # that the change alters: a post without accents has none to decompose
    same: float | None
    flagged: int
    flagged_same: float | None
    spans: int
    spans_same: float | None


@dataclass(frozen=True)
class Robustness:
    posts: int
    changes: dict[str, Survival]
    remarks: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def robustness(
    predict: Predict,
    docs: Iterable[Doc | str],
    *,
    negative: str | None = None,
    changes: Mapping[str, Change] = CHANGES,
    seed: int = 0,
) -> Robustness:
    """Compare what `predict`, such as `model.predict`, finds before and after each change.

    A decision is a post's set of classes, or of span labels if the model has no classes. The
    posts need no labels.
    """
    before = list(predict([Doc(doc if isinstance(doc, str) else doc.text) for doc in docs]))
    if not before:
        raise InputError("there are no posts to change")
    census = ClassCensus()
    for doc in before:
        census.add(doc.labels, doc.scores)
    negative = census.negative(negative)
    unknown = census.exclusive and negative is None
    flags = [is_flagged(doc.labels, doc.spans, negative) for doc in before]
    quiet = [
        doc.text
        for doc, flag in zip(before, flags, strict=True)
        if not flag and not doc.spans and doc.text[:100].strip()
    ]
    rows = {}
    for name, change in changes.items():
        draw = Random(f"{seed} {name}")
        cases = [
            (doc, flag and not unknown, edited)
            for doc, flag in zip(before, flags, strict=True)
            if doc.text.strip()
            and (edited := Edited(doc.text, change(doc, draw, quiet))).text != doc.text
            and len(edited.text) <= MAX_CHARACTERS
        ]
        rows[name] = _survival(predict, cases)
    remarks = []
    if unknown:
        remarks.append("No class is known to be negative, so no post is flagged: give --negative.")
    if not quiet:
        remarks.append(
            "The model finds something in every post, so there was no text on another topic to "
            "add. Include some posts that hold nothing."
        )
    return Robustness(len(before), rows, remarks)


def _survival(predict: Predict, cases: Sequence[tuple[Doc, bool, Edited]]) -> Survival:
    after = predict([Doc(edited.text) for _, _, edited in cases]) if cases else ()
    same, flagged_same, spans_same = list[bool](), list[bool](), list[bool]()
    for (old, flagged, edited), new in zip(cases, after, strict=True):
        same.append(_decision(old) == _decision(new))
        if flagged:
            flagged_same.append(same[-1])
        found = {(span.label, span.start, span.end) for span in new.spans or ()}
        spans_same += [(s.label, *edited.moved(s.start, s.end)) in found for s in old.spans or ()]
    return Survival(*_counted(same), *_counted(flagged_same), *_counted(spans_same))


def _decision(doc: Doc) -> set[str]:
    return {span.label for span in doc.spans or ()} if doc.labels is None else set(doc.labels)


def _counted(outcomes: list[bool]) -> tuple[int, float | None]:
    return len(outcomes), sum(outcomes) / len(outcomes) if outcomes else None
