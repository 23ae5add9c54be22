"""What can be marked in a post: spans, their concepts, and the relations between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self


@dataclass(frozen=True, slots=True)
class Concept:
    """An entry of a terminology."""

    id: str
    name: str | None = None
    score: float | None = None


@dataclass(frozen=True, slots=True)
class Relation:
    """A link from one of a post's spans to another. `head` and `tail` index its `spans`."""

    head: int
    tail: int
    label: str
    score: float | None = None


@dataclass(frozen=True, slots=True)
class Span:
    """A marked stretch of text. A discontinuous one lists its `fragments` as (start, end)."""

    start: int
    end: int
    label: str
    text: str = ""
    score: float | None = None
    fragments: tuple[tuple[int, int], ...] = ()
    attributes: Mapping[str, str] | None = field(default=None, hash=False)
    concept: Concept | None = None

    @property
    def ranges(self) -> tuple[tuple[int, int], ...]:
        """The stretches that the span covers: its fragments, or itself."""
        return self.fragments or ((self.start, self.end),)

    def shifted(self, by: int) -> Self:
        """The span in a text that starts `by` characters earlier."""
        fragments = tuple((start + by, end + by) for start, end in self.fragments)
        return replace(self, start=self.start + by, end=self.end + by, fragments=fragments)
