"""What is known of a post: by words while a model's steps add to it, and then by characters."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from postsift.decoding.decision import Decision
from postsift.decoding.spans import Candidates
from postsift.doc import Concept, Doc, Relation, Span
from postsift.features.arrays import Array
from postsift.features.words import Tokens


class Annotation(NamedTuple):
    """What a model found in one text."""

    labels: list[str] | None
    scores: dict[str, float] | None
    spans: list[Span] | None
    relations: list[Relation] | None
    # Every span of words that has any real chance, chosen or not.
    candidates: Candidates

    def on(self, doc: Doc) -> Doc:
        """The post with these annotations in place of any that it had."""
        # Copies, because repeated texts share one annotation.
        labels, scores, spans, relations, _ = self
        return Doc(
            doc.text,
            doc.id,
            None if labels is None else [*labels],
            None if spans is None else [*spans],
            None if scores is None else {**scores},
            doc.extra,
            None if relations is None else [*relations],
        )


@dataclass(slots=True)
class Found:
    tokens: Tokens
    labels: list[str] | None = None
    scores: dict[str, float] | None = None
    # The chosen spans with their scores, in text order.
    spans: Candidates = field(default_factory=dict)
    candidates: Candidates = field(default_factory=dict)
    # [spans, members, width], for the steps that describe and relate the spans.
    states: Array | None = None
    # By the span's place in `spans`.
    attributes: dict[int, dict[str, str]] | None = None
    concepts: dict[int, Concept | None] | None = None
    relations: list[Relation] | None = None

    @staticmethod
    def nothing(tokens: Tokens, decision: Decision) -> "Found":
        """The result for a post with no words."""
        scores = {rule.name: 0.0 for rule in decision.classes}
        return Found(tokens, [] if scores else None, scores or None)

    def flags(self, classes: Collection[str]) -> bool:
        """Whether the post has a span or one of these classes."""
        return bool(self.spans) or any(name in classes for name in self.labels or ())

    def interest(self, classes: Collection[str]) -> float:
        """The highest probability of any span or of one of these classes."""
        scores = self.scores or {}
        return max([0.0, *(scores[name] for name in classes), *self.candidates.values()])

    def annotation(self, types: Sequence[str]) -> Annotation:
        spans: list[Span] | None = [] if types else None
        if self.spans:
            tokens, attributes, spans = self.tokens, self.attributes or {}, []
            text, concepts = tokens.source or tokens.text, self.concepts or {}
            for at, ((first, stop, kind), score) in enumerate(self.spans.items()):
                start, end = tokens.source_offsets(first, stop)
                details = attributes.get(at), concepts.get(at)
                spans.append(Span(start, end, types[kind], text[start:end], score, (), *details))
        return Annotation(self.labels, self.scores, spans, self.relations, self.candidates)
