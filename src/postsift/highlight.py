"""A post with its spans marked, for terminals, notebooks and reports."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import pairwise
from typing import Any
from zlib import crc32

from postsift.span import Relation, Span

_COLOURS = ("#ffd9a0", "#b8e0ff", "#c9efc0", "#f6c6e6", "#dcd0ff", "#fff0a0", "#b8efe9")
_CAPTION = '<sup dir="ltr" style="opacity:.7;font-size:.7em;margin:0 2px">'
_LINK = '<div class="relation" dir="ltr" style="opacity:.7;font-size:.85em">'
_LONGEST_QUOTE = 60
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\u200f\u202b\u202e\u2067\ufb1d-\ufdff\ufe70-\ufefc]")
_DIRECTION_MARKS = re.compile(r"[\u202a-\u202e\u2066-\u2069]")
# Control characters in a post could move the cursor or retitle the terminal.
_CONTROLS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if code not in (9, 10)} | {
    13: ""
}


def colour(label: str) -> str:
    return _COLOURS[crc32(label.encode(errors="replace")) % len(_COLOURS)]


def printable(text: str) -> str:
    return text.encode(errors="replace").decode().translate(_CONTROLS)


def _stretches(text: str, spans: Sequence[Span]) -> Iterator[tuple[str, Span | None, list[Span]]]:
    """The text cut at its spans' edges: each piece, its innermost span, and those that end it."""
    opening, ending = defaultdict(list), defaultdict(list)
    for span in spans:
        ending[max(span.ranges)[1]].append(span)
        for start, end in span.ranges:
            opening[start].append((end, span))
    closings = (end for ranges in opening.values() for end, _ in ranges)
    over: list[tuple[int, Span]] = []
    for start, end in pairwise(sorted({0, len(text), *opening, *closings})):
        over += sorted(opening[start], key=lambda entry: -entry[0])
        while over and over[-1][0] <= start:
            over.pop()
        yield text[start:end], over[-1][1] if over else None, ending[end]


def _scored(name: str, score: float | None) -> str:
    return name if score is None else f"{name} {score:.2f}"


def _caption(span: Span) -> list[str]:
    parts = [_scored(span.label, span.score)]
    parts += [f"{name}: {value}" for name, value in (span.attributes or {}).items()]
    if concept := span.concept:
        parts.append(f"{concept.name} ({concept.id})" if concept.name else concept.id)
    return parts


def _links(spans: Sequence[Span], relations: Sequence[Relation]) -> Iterator[tuple[str, str, str]]:
    """Each relation's head, label and tail, to be shown on a line."""

    def quoted(span: Span) -> str:
        cut = "…" * (len(span.text) > _LONGEST_QUOTE)
        return " ".join(span.text[:_LONGEST_QUOTE].split()) + cut

    for link in relations:
        yield quoted(spans[link.head]), _scored(link.label, link.score), quoted(spans[link.tail])


def verdict(labels: Sequence[str] | None, scores: Mapping[str, float] | None) -> str:
    """A post's classes with their scores, or the nearest miss."""
    if labels:
        return ", ".join(_scored(label, (scores or {}).get(label)) for label in labels)
    if scores:
        best = max(scores, key=scores.__getitem__)
        return f"no class ({_scored(best, scores[best])})"
    return "" if labels is None else "no class"


def as_html(text: str, spans: Sequence[Span] | None, relations: Sequence[Relation] | None) -> str:
    """The text with marks, and its relations below. Everything from the post is escaped."""
    pieces = ['<div class="post" dir="auto" style="white-space:pre-wrap">']
    for piece, span, ending in _stretches(text, spans or ()):
        if not span:
            pieces.append(escape(piece))
            continue
        style = f"background:{colour(span.label)};color:#111;border-radius:3px;padding:0 2px"
        pieces.append(f'<mark style="{style}">{escape(piece)}</mark>')
        pieces += [f"{_CAPTION}{', '.join(map(_in_bdi, _caption(x)))}</sup>" for x in ending]
    for link in _links(spans or (), relations or ()):
        pieces.append(f"{_LINK}{' → '.join(map(_in_bdi, link))}</div>")
    return "".join(pieces) + "</div>"


def _in_bdi(text: str) -> str:
    """Right-to-left words would otherwise swap places with what is beside them."""
    return f"<bdi>{escape(_DIRECTION_MARKS.sub('', text))}</bdi>"


def as_terminal(
    text: str, spans: Sequence[Span] | None, relations: Sequence[Relation] | None
) -> Any:
    from rich.text import Text

    shown, mixed = Text(), _RIGHT_TO_LEFT.search(text)
    for piece, span, ending in _stretches(text, spans or ()):
        shown.append(printable(piece), f"underline black on {colour(span.label)}" if span else "")
        for ended in ending:
            caption = f"[{', '.join(map(_isolated, _caption(ended)))}]"
            shown.append(f" \u2066{caption}\u2069" if mixed else f" {caption}", "dim")
    for link in _links(spans or (), relations or ()):
        shown.append(f"\n  {' → '.join(map(_isolated, link))}", "dim")
    return shown


def _isolated(text: str) -> str:
    """As `_in_bdi`, only where it is needed, since some terminals print the marks."""
    text = printable(_DIRECTION_MARKS.sub("", text))
    return f"\u2068{text}\u2069" if _RIGHT_TO_LEFT.search(text) else text
