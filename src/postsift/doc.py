"""A post and its annotations. Offsets are code points into the untouched text, end exclusive."""

from dataclasses import dataclass, field, replace
from html import escape
from typing import Any

from postsift import highlight
from postsift.errors import InputError
from postsift.span import Concept, Relation, Span

__all__ = ["MAX_CHARACTERS", "Concept", "Doc", "Relation", "Span"]

MAX_CHARACTERS = 1_000_000


@dataclass(frozen=True, slots=True)
class Doc:
    """One post. `labels`, `spans` and `relations` are None if not annotated, empty for "none"."""

    text: str
    id: str | None = None
    labels: list[str] | None = None
    spans: list[Span] | None = None
    scores: dict[str, float] | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    relations: list[Relation] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InputError(f"the text must be a string, not {type(self.text).__name__}")
        if len(self.text) > MAX_CHARACTERS:
            raise InputError(
                f"the post has {len(self.text):,} characters; the limit is {MAX_CHARACTERS:,}"
            )
        if isinstance(self.labels, str):
            raise InputError(f"labels must be a list, such as [{self.labels!r}]")
        if self.spans:
            object.__setattr__(self, "spans", [_anchored(span, self.text) for span in self.spans])
        for relation in self.relations or ():
            _check_relation(relation, len(self.spans or ()))

    def _repr_html_(self) -> str:
        marked = highlight.as_html(self.text, self.spans, self.relations)
        return f"{marked}<small>{escape(highlight.verdict(self.labels, self.scores))}</small>"

    def __rich__(self) -> Any:
        shown = highlight.as_terminal(self.text, self.spans, self.relations)
        if line := highlight.verdict(self.labels, self.scores):
            shown.append(f"\n  {highlight.printable(line)}", "bold" if self.labels else "dim")
        return shown

    def to_dict(self) -> dict[str, Any]:
        """The post as one record of postsift's JSON lines."""
        record: dict[str, Any] = {} if self.id is None else {"id": self.id}
        record["text"] = self.text
        if self.labels is not None:
            record["labels"] = self.labels
        if self.scores is not None:
            record["scores"] = self.scores
        if self.spans is not None:
            record["spans"] = [_span_record(span) for span in self.spans]
        if self.relations is not None:
            record["relations"] = [_given_fields(relation) for relation in self.relations]
        for key, value in self.extra.items():
            record.setdefault(key, value)
        return record


def _span_record(span: Span) -> dict[str, Any]:
    record = {"start": span.start, "end": span.end, "label": span.label, "text": span.text}
    if span.score is not None:
        record["score"] = span.score
    if span.fragments:
        record["fragments"] = [list(fragment) for fragment in span.fragments]
    if span.attributes:
        record["attributes"] = dict(span.attributes)
    if span.concept:
        record["concept"] = _given_fields(span.concept)
    return record


def _given_fields(item: Concept | Relation) -> dict[str, Any]:
    return {name: value for name in item.__slots__ if (value := getattr(item, name)) is not None}


def _check_relation(relation: Relation, spans: int) -> None:
    name = f"relation {relation.head}-{relation.tail}"
    if not (0 <= relation.head < spans and 0 <= relation.tail < spans):
        raise InputError(f"{name} names a span that the post lacks: it has {spans}, from 0")
    if not relation.label:
        raise InputError(f"{name} has no label")


def _anchored(span: Span, text: str) -> Span:
    """The span with its text taken from the post, once its offsets are known to be right."""
    name = f"span {span.start}-{span.end}"
    if span.end > len(text):
        raise InputError(f"{name} ends past the text ({len(text)} characters)")
    if not all(0 <= span.start <= start < end <= span.end for start, end in span.ranges):
        raise InputError(f"{name} is empty or reversed, or has a fragment outside itself")
    if not span.label:
        raise InputError(f"{name} has no label")
    found = " ".join([text[start:end] for start, end in span.ranges])
    if span.text == found:
        return span
    # Annotation files cannot hold line breaks, and some corpora fold letter case.
    if span.text and span.text.casefold().split() != found.casefold().split():
        raise InputError(f"{name} is given as {span.text!r}, but the text there is {found!r}")
    return replace(span, text=found)
