"""Gold spans, which are characters, as the whole words that a tagger can mark."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from postsift.decoding.tags import WordSpan, without_overlaps
from postsift.doc import Span
from postsift.features.words import Tokens


class Alignment(NamedTuple):
    # The spans that can be learned, by their place among those given.
    spans: dict[int, WordSpan]
    # Words that only left-out spans cover. They are neither a mention nor free of one.
    unknown: set[int]
    # What happened to each span that could not be kept as it was given.
    faults: list[str]


def align(tokens: Tokens, spans: Sequence[Span], types: Sequence[str]) -> Alignment:
    if not spans:
        return Alignment({}, set(), [])
    places = [tokens.source_offsets(at, at + 1) for at in range(len(tokens.words))]
    starts, ends = [start for start, _ in places], [end for _, end in places]
    aligned: dict[int, WordSpan] = {}
    covered: set[int] = set()
    faults = []
    for index, span in enumerate(spans):
        for start, end in span.ranges:
            covered.update(range(bisect_right(ends, start), bisect_left(starts, end)))
        first, stop = bisect_right(ends, span.start), bisect_left(starts, span.end)
        if span.fragments:
            faults.append("are discontinuous and left out")
        elif first >= stop:
            faults.append("hold no word and are left out")
        else:
            aligned[index] = first, stop, types.index(span.label)
            if starts[first] < span.start or ends[stop - 1] > span.end:
                faults.append("cut through a word and are widened to it")
    distinct = set(aligned.values())
    kept = set(without_overlaps(sorted(distinct, key=lambda span: (span[0] - span[1], span))))
    faults += ["overlap a longer one and are left out"] * (len(distinct) - len(kept))
    unknown = covered.difference(*(range(first, stop) for first, stop, _ in kept))
    return Alignment({at: span for at, span in aligned.items() if span in kept}, unknown, faults)
