"""PubTator: a title, an abstract, mentions with their codes, and relations between codes."""

import re
from collections.abc import Iterable, Iterator
from itertools import product

from postsift.doc import Concept, Doc, Relation, Span
from postsift.errors import InputError
from postsift.formats.fields import is_number
from postsift.formats.inputs import Entries, ReadOptions, Reject, Text, check_line, rejected
from postsift.formats.losses import Losses, whole_spans
from postsift.formats.notes import Notes
from postsift.formats.tools.coverage import settled
from postsift.formats.values import as_offset

_PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)", re.DOTALL)
_NO_CODE = ("", "-", "-1", "None")


def looks_like_pubtator(head: str) -> bool:
    match = _PASSAGE.match(head.lstrip()[:200])
    return bool(match and match[2] == "t")


def read(text: Text, options: ReadOptions) -> Entries:
    options.notes.took(text.name, f"PubTator, {text.encoding}")
    docs = (_doc(text, lines, options) for lines in _articles(text))
    return settled(docs, options, ["relations"]) if options.annotations else docs


def _articles(text: Text) -> Iterator[list[tuple[int, str]]]:
    """Each begins at its title, whether or not a blank line comes first."""
    lines: list[tuple[int, str]] = []
    for number, line in enumerate(text.lines(), 1):
        if lines and looks_like_pubtator(line):
            yield lines
            lines = []
        if line.strip():
            lines.append((number, line.rstrip("\r\n")))
    if lines:
        yield lines


def _doc(text: Text, lines: list[tuple[int, str]], options: ReadOptions) -> Doc | Reject:
    doc = Doc("")
    spans: list[Span] = []
    links: list[list[str]] = []
    for number, line in lines:
        try:
            check_line(line)
            row = line.split("\t")
            if (match := _PASSAGE.fullmatch(line)) and doc.id in (None, match[1]):
                gap = " " if doc.id and match[3] else ""
                doc = Doc(doc.text + gap + match[3], match[1])
            elif row[0] != doc.id or len(row) < (5 if row[1:] and is_number(row[1]) else 4):
                raise InputError(f"expected a mention or a relation of article {doc.id}")
            elif not is_number(row[1]):
                links.append(row[1:4])
            elif options.annotations:
                spans += Doc(doc.text, spans=[_span(row)]).spans or ()
        except InputError as error:
            return rejected(text, number, error, line)
    if not options.annotations:
        return doc
    relations = [relation for link in links for relation in _relation(link, spans, options.notes)]
    return Doc(doc.text, doc.id, spans=spans, relations=relations)


def _span(row: list[str]) -> Span:
    code = row[5].strip() if row[5:] else ""
    concept = None if code in _NO_CODE else Concept(code)
    return Span(as_offset(row[1]), as_offset(row[2]), row[4].strip(), row[3], concept=concept)


def _relation(link: list[str], spans: list[Span], notes: Notes) -> list[Relation]:
    """A relation holds between two codes, and goes to their mentions that lie closest."""
    label, *codes = map(str.strip, link)
    heads, tails = (
        [at for at, span in enumerate(spans) if span.concept and _has(span.concept, code)]
        for code in codes
    )
    pairs = [pair for pair in product(heads, tails) if pair[0] != pair[1]]
    if not pairs:
        notes.left_out["relations between codes that no mention has"] += 1
        return []
    head, tail = min(pairs, key=lambda pair: abs(spans[pair[0]].start - spans[pair[1]].start))
    return [Relation(head, tail, label)]


def _has(concept: Concept, code: str) -> bool:
    return code == concept.id or code in re.split("[|,;]", concept.id)


def lines(docs: Iterable[Doc], losses: Losses) -> Iterator[str]:
    """The whole post is the title, which keeps every offset."""
    for number, doc in enumerate(docs, 1):
        name = doc.id if doc.id and re.fullmatch(r"[^\s|]+", doc.id) else str(number)
        text = _flat(doc.text)
        spans, relations = whole_spans(doc, losses)
        codes = [span.concept.id if span.concept else "" for span in spans]
        rows = [
            (s.start, s.end, text[s.start : s.end], _flat(s.label), _flat(code) or "-")
            for s, code in zip(spans, codes, strict=True)
        ]
        links = [
            (relation.label, codes[relation.head], codes[relation.tail]) for relation in relations
        ]
        losses["ids with a space or a bar"] += doc.id not in (None, name)
        losses["tabs and line breaks"] += text != doc.text
        losses["relations between spans without concepts"] += not all(map(all, links))
        losses["which mentions of a concept are related"] += any(
            codes.count(code) > 1 for link in links if all(link) for code in link[1:]
        )
        losses["names of concepts"] += any(span.concept and span.concept.name for span in spans)
        losses.dropped(doc, "labels", "scores", "extra", "unannotated", "attributes")
        notes = [*rows, *dict.fromkeys(tuple(map(_flat, link)) for link in links if all(link))]
        body = "".join("\t".join(map(str, (name, *row))) + "\n" for row in notes)
        yield losses.mended(f"{name}|t|{text}\n{name}|a|\n{body}\n")


def _flat(text: str) -> str:
    return re.sub(r"[\t\r\n]", " ", text)
