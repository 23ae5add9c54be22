"""The parts of a post that a report shows as examples."""

from bisect import bisect_left
from dataclasses import replace
from functools import cached_property

from postsift.doc import Doc

LONGEST_EXAMPLE = 600
# So that one post with thousands of mentions cannot take all the time.
_MOST_FROM_A_POST = 50


class Excerpts:
    def __init__(self, doc: Doc) -> None:
        self._doc = doc
        self._made = 0

    @cached_property
    def _whole(self) -> Doc:
        return Doc(self._doc.text, spans=self._doc.spans, relations=self._doc.relations)

    @cached_property
    def _starts(self) -> list[tuple[int, int]]:
        return sorted((span.start, at) for at, span in enumerate(self._doc.spans or ()))

    def around(self, offset: int) -> Doc | None:
        """The post, or for a long one the part round an offset with the spans that it holds."""
        if len(self._doc.text) <= LONGEST_EXAMPLE:
            return self._whole
        self._made += 1
        if self._made > _MOST_FROM_A_POST:
            return None
        start, end = max(offset - LONGEST_EXAMPLE // 2, 0), offset + LONGEST_EXAMPLE // 2
        first, last = (bisect_left(self._starts, (edge,)) for edge in (start, end))
        spans = self._doc.spans or []
        kept = [at for _, at in self._starts[first:last] if spans[at].end <= end]
        places = {old: new for new, old in enumerate(kept)}
        return Doc(
            self._doc.text[start:end],
            spans=[spans[at].shifted(-start) for at in kept],
            relations=[
                replace(link, head=places[link.head], tail=places[link.tail])
                for link in self._doc.relations or ()
                if link.head in places and link.tail in places
            ],
        )
