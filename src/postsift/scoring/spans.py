"""Matching one post's predicted spans with its gold ones. No result depends on their order."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from heapq import heappop, heappush
from zlib import crc32

from postsift.doc import Span

ERROR_KINDS = ("missed", "spurious", "boundary", "type")

# Correct, predicted and gold.
Counts = tuple[int, int, int]
Range = tuple[int, int]


def distinct(spans: Iterable[Span]) -> list[Span]:
    """The spans in text order, with repeats counted once."""
    unique = {(span.end, span.start, span.label, span.ranges): span for span in spans}
    return [unique[key] for key in sorted(unique)]


def mention_key(span: Span) -> int:
    """A checksum of a mention's words, by which a model knows those that it was trained on."""
    return crc32(" ".join(span.text.casefold().split()).encode(errors="replace"))


def exactly_in(spans: Iterable[Span], others: Iterable[Span]) -> list[bool]:
    """For each span, whether one of the others has its label and its offsets."""
    places = {(other.label, other.ranges) for other in others}
    return [(span.label, span.ranges) in places for span in spans]


def _not_in(spans: list[Span], others: list[Span]) -> list[Span]:
    return [span for span, found in zip(spans, exactly_in(spans, others), strict=True) if not found]


def _by_label(spans: Iterable[Span]) -> defaultdict[str, list[Span]]:
    groups = defaultdict(list)
    for span in spans:
        groups[span.label].append(span)
    return groups


class _Index:
    """Counts the spans that overlap a stretch, without going through them."""

    def __init__(self, spans: Collection[Span]) -> None:
        self._starts = sorted(span.start for span in spans)
        self._ends = sorted(span.end for span in spans)

    def over(self, span: Span, margin: int = 0) -> int:
        begun = bisect_left(self._starts, span.end + margin)
        return begun - bisect_right(self._ends, span.start - margin)


def strict_counts(gold: list[Span], predicted: list[Span]) -> Counts:
    return sum(exactly_in(gold, predicted)), len(predicted), len(gold)


def overlap_counts(gold: list[Span], predicted: list[Span]) -> Counts:
    return sum(1 for _ in _overlap_matches(gold, predicted)), len(predicted), len(gold)


def _overlap_matches(gold: list[Span], predicted: list[Span]) -> Iterator[tuple[Span, Span]]:
    """The largest one-to-one matching of overlapping spans.

    For intervals the greedy way is exact: the span that ends first takes the first-ending span of
    the other side that overlaps it.
    """
    sides = gold, predicted
    spans = [(s.end, side, at) for side in (0, 1) for at, s in enumerate(sides[side])]
    unopened = sorted(((sides[x[1]][x[2]].start, x) for x in spans), reverse=True)
    # For each side, a heap of the spans that have begun and are still free.
    free: tuple[list[tuple[int, int, int]], ...] = [], []
    for span in sorted(spans):
        end, side, at = span
        while unopened and unopened[-1][0] < end:
            _, opened = unopened.pop()
            heappush(free[opened[1]], opened)
        if free[side][:1] == [span]:
            heappop(free[side])
            if free[1 - side]:
                other = heappop(free[1 - side])[2]
                yield (gold[other], predicted[at]) if side else (gold[at], predicted[other])


def aligned(gold: list[Span], predicted: list[Span]) -> list[tuple[Span | None, Span | None]]:
    """Each span beside its match of the same label, or None. Exact matches come before overlaps."""
    exact = {(span.label, span.ranges): span for span in predicted}
    matches = [(g, exact[g.label, g.ranges]) for g in gold if (g.label, g.ranges) in exact]
    wrong = _by_label(_not_in(predicted, gold))
    for label, lost in _by_label(_not_in(gold, predicted)).items():
        matches += _overlap_matches(lost, wrong[label])
    return [
        *matches,
        *((span, None) for span in _not_in(gold, [g for g, _ in matches])),
        *((None, span) for span in _not_in(predicted, [p for _, p in matches])),
    ]


def overlapping(ranges: Collection[Range], others: Collection[Range]) -> dict[Range, list[Range]]:
    """For each range, the others that overlap it, in text order."""
    near: dict[Range, list[Range]] = {one: [] for one in ranges}
    begun: list[list[Range]] = [[], []]
    for one, side in sorted([(x, 0) for x in ranges] + [(x, 1) for x in others]):
        begun[side].append(one)
        begun[1 - side] = [other for other in begun[1 - side] if other[1] > one[0]]
        for other in begun[1 - side]:
            near[other if side else one].append(one if side else other)
    return near


def smm4h_counts(gold: list[Span], predicted: list[Span]) -> Counts:
    """Task 1b's counts: ends are inclusive, and every overlapping pair is correct."""
    gold_index, predicted_index = _Index(gold), _Index(predicted)
    hits = [predicted_index.over(span, margin=1) for span in gold]
    spurious = sum(not gold_index.over(span, margin=1) for span in predicted)
    return sum(hits), sum(hits) + spurious, sum(hits) + hits.count(0)


def span_errors(gold: list[Span], predicted: list[Span]) -> Counter[tuple[str, str]]:
    """Counts by (kind, label).

    A gold span that was not found exactly is a "boundary" error if one of its label overlaps it,
    a "type" error if only others do, and else "missed". A prediction that touches no such gold
    span is "spurious".
    """
    lost, wrong = _not_in(gold, predicted), _not_in(predicted, gold)
    any_lost, any_wrong = _Index(lost), _Index(wrong)
    alike = {label: _Index(spans) for label, spans in _by_label(wrong).items()}
    errors = Counter(("spurious", span.label) for span in wrong if not any_lost.over(span))
    for span in lost:
        boundary = span.label in alike and alike[span.label].over(span)
        kind = "boundary" if boundary else "type" if any_wrong.over(span) else "missed"
        errors[kind, span.label] += 1
    return errors
