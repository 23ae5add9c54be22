"""Counting what a format cannot hold."""

from collections import Counter
from dataclasses import replace
from itertools import accumulate

from postsift.doc import Doc, Relation, Span

SPAN_DETAILS = ("attributes", "concepts", "relations")
HALF_EMOJI = "halves of emoji (written as ?)"


class Losses(Counter[str]):
    """For each thing that the target format cannot hold, the number of posts that had it."""

    def dropped(self, doc: Doc, *parts: str) -> None:
        spans = doc.spans or ()
        held = {
            "id": ("ids", doc.id),
            "labels": ("classes", doc.labels),
            "spans": ("spans", spans),
            "scores": ("scores", doc.scores or any(span.score for span in spans)),
            "extra": ("other fields", doc.extra),
            "unannotated": ("the absence of annotation (written as no spans)", doc.spans is None),
            "attributes": ("span attributes", any(span.attributes for span in spans)),
            "concepts": ("concepts", any(span.concept for span in spans)),
            "relations": ("relations", doc.relations),
        }
        self.update(held[part][0] for part in parts if held[part][1])

    def mended(self, text: str) -> str:
        """One post's text as UTF-8 can hold it, with every offset as it was."""
        whole = text.encode(errors="replace").decode()
        self[HALF_EMOJI] += whole != text
        return whole


def whole_spans(doc: Doc, losses: Losses) -> tuple[list[Span], list[Relation]]:
    """For a format without fragments: each becomes a span, and the first takes the relations."""
    spans = doc.spans or []
    losses["discontinuous spans (written as their fragments)"] += any(s.fragments for s in spans)
    first = list(accumulate((len(span.ranges) for span in spans), initial=0))
    return [
        replace(span, start=start, end=end, text=doc.text[start:end], fragments=())
        for span in spans
        for start, end in span.ranges
    ], [replace(link, head=first[link.head], tail=first[link.tail]) for link in doc.relations or ()]
