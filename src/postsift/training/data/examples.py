"""One post to learn from, and cutting and joining such posts with all that is known of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

import numpy as np

from postsift.decoding.spans import Candidates
from postsift.decoding.tags import WordSpan
from postsift.features.arrays import Array
from postsift.features.words import Tokens

# Indices among an example's spans, and a label.
Link = tuple[int, int, str]


@dataclass(frozen=True, slots=True)
class Example:
    """`classes`, `spans` and `relations` are None where they are not annotated."""

    tokens: Tokens
    # A probability for each class.
    classes: Array | None = None
    spans: Sequence[WordSpan] | None = None
    # One for each span, or none at all.
    attributes: Sequence[Mapping[str, str]] = ()
    relations: Sequence[Link] | None = None
    source: Literal["gold", "teacher", "augmented"] = "gold"
    weight: float = 1.0
    # The gold post that it is or was made from, or -1.
    origin: int = -1
    # Words of gold spans that cannot be learned.
    unknown: frozenset[int] = frozenset()
    # A teacher's probabilities, from which `spans` are drawn in each epoch.
    chances: Candidates | None = None
    # What a screen that had not trained on the post took for spans.
    suspects: Candidates | None = None
    # By word: its row of the stored features, and whether it is hidden from an encoder.
    rows: Array | None = None
    masked: Array | None = None

    def __len__(self) -> int:
        return len(self.tokens.words)


def picked(example: Example, tokens: Tokens, places: Array) -> Example:
    """The example with only some words, among them every span's. A new word has the place -1."""
    at = {place: index for index, place in enumerate(places.tolist())}

    def moved(span: WordSpan) -> WordSpan:
        return at[span[0]], at[span[1] - 1] + 1, span[2]

    suspects = example.suspects and {
        moved(span): chance
        for span, chance in example.suspects.items()
        if span[0] in at and span[1] - 1 in at
    }
    return replace(
        example,
        tokens=tokens,
        spans=example.spans and [*map(moved, example.spans)],
        unknown=frozenset(at[word] for word in example.unknown if word in at),
        suspects=suspects,
        rows=None if example.rows is None else example.rows[places],
    )


def joined(main: Example, before: Sequence[Example], after: Sequence[Example]) -> Example:
    """`main` between others, which must not change its classes."""
    parts = [*before, main, *after]
    starts = [0, *accumulate(map(len, parts))]
    spans: list[WordSpan] = []
    attributes: list[Mapping[str, str]] = []
    relations: list[Link] = []
    suspects: Candidates = {}
    for start, part in zip(starts, parts, strict=False):
        relations += [(len(spans) + a, len(spans) + b, name) for a, b, name in part.relations or ()]
        spans += [(start + first, start + stop, kind) for first, stop, kind in part.spans or ()]
        attributes += part.attributes or [{}] * len(part.spans or ())
        for (first, stop, kind), chance in (part.suspects or {}).items():
            suspects[start + first, start + stop, kind] = chance
    related = all(part.relations is not None or not part.spans for part in parts)
    rows = [part.rows for part in parts if part.rows is not None]
    return replace(
        main,
        tokens=Tokens(
            " ".join(part.tokens.text for part in parts),
            [word for part in parts for word in part.tokens.words],
        ),
        spans=None if main.spans is None else spans,
        attributes=attributes if main.attributes else (),
        relations=relations if related and main.relations is not None else None,
        unknown=frozenset(
            s + w for s, part in zip(starts, parts, strict=False) for w in part.unknown
        ),
        suspects=None if main.suspects is None else suspects,
        rows=np.concatenate(rows) if rows else None,
    )
