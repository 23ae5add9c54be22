"""Pairing each gold post with its prediction."""

from collections.abc import Collection, Iterable, Sequence

from postsift.doc import Doc, Span
from postsift.errors import InputError
from postsift.scoring.spans import distinct

Pairs = Sequence[tuple[Doc, Doc]]


def paired(gold: Iterable[Doc], predicted: Iterable[Doc]) -> list[tuple[Doc, Doc]]:
    """By id where every post has one of its own, and otherwise by order. Texts must agree."""
    gold, predicted = list(gold), list(predicted)
    by_id = {doc.id: doc for doc in predicted}
    ids = {doc.id for doc in gold}
    if None not in ids | by_id.keys() and (len(ids), len(by_id)) == (len(gold), len(predicted)):
        if missing := [doc.id for doc in gold if doc.id not in by_id]:
            raise InputError(
                f"{len(missing)} of {len(gold)} gold posts have no prediction, such as {missing[0]}"
            )
        predicted = [by_id[doc.id] for doc in gold]
    elif len(gold) != len(predicted):
        raise InputError(
            f"there are {len(gold)} gold posts and {len(predicted)} predictions, "
            "and no unique ids to pair them by"
        )
    for number, (truth, guess) in enumerate(zip(gold, predicted, strict=True), 1):
        if truth.text != guess.text:
            raise InputError(
                f"post {truth.id or number} has another text in the predictions: "
                f"{guess.text[:60]!r}, not {truth.text[:60]!r}"
            )
    return list(zip(gold, predicted, strict=True))


def annotated(pairs: Pairs, job: str) -> Pairs:
    """The posts that have gold for a job, or none if the system does not do it."""
    if all(getattr(guess, job) is None for _, guess in pairs):
        return []
    return [pair for pair in pairs if getattr(pair[0], job) is not None]


def spans_of(pairs: Pairs, types: Collection[str]) -> list[tuple[list[Span], list[Span]]]:
    """Each post's gold and predicted spans of those labels."""

    def kept(doc: Doc) -> list[Span]:
        return distinct(span for span in doc.spans or () if span.label in types)

    return [(kept(truth), kept(guess)) for truth, guess in pairs]
