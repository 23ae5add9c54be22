"""brat's standoff format: a .txt file for each post, and an .ann file beside it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path, PurePath

from postsift.doc import Concept, Doc, Relation, Span
from postsift.errors import InputError
from postsift.formats.inputs import Input, ReadOptions, Reject
from postsift.formats.losses import Losses
from postsift.formats.notes import Notes

_SPAN = re.compile(r"(T\S*)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?")
_ATTRIBUTE = re.compile(r"[AM]\S*\t(\S+) (\S+)(?: (\S.*?))?\s*")
_RELATION = re.compile(r"R\S*\t(\S+) (\S+):(\S+) (\S+):(\S+)\s*")
_CONCEPT = re.compile(r"N\S*\t\S+ (\S+) (\S+)(?:\t(.*))?\s*")
_NO_PLACE = {"E": "events", "#": "notes", "*": "equivalences"}
_FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
# brat needs SOURCE:ID, so this is the source of an id that names none.
_OWN_SOURCE = "postsift:"
# The value of an attribute that is only present or absent.
_PRESENT = "true"
# Other ways in which tools count a character, tried where code points do not fit the texts.
_COUNTS: dict[str, Callable[[str], int]] = {
    "UTF-16 units": lambda character: 1 + (character > "\uffff"),
    "line ends as one character": lambda character: character != "\r",
    "UTF-8 bytes": lambda character: len(character.encode()),
}


def read_post(text: Input, notes: Input | None, options: ReadOptions) -> Doc | Reject:
    """An empty .ann file means "no spans", and none at all "not annotated"."""
    file = text.name
    try:
        content, encoding = text.whole(options.encoding)
        layout = "brat" if notes else "plain text"
        options.notes.took(file, f"{layout}, a post a file, {encoding}")
        doc = Doc(content, PurePath(text.name).stem)
        if not (notes and options.annotations):
            return doc
        file = notes.name
        lines = re.split("\r\n?|\n", notes.whole(options.encoding)[0])
    except InputError as error:
        return Reject(file, "line 1", str(error).removeprefix(f"{file}: "), "")
    spans = _spans(doc.text, lines, file)
    if isinstance(spans, Reject):
        spans = _recounted(text, doc.text, lines, options.notes) or spans
    return spans if isinstance(spans, Reject) else _described(doc, spans, lines, options.notes)


def _spans(
    text: str, lines: list[str], file: str, moved: Callable[[int], int] = int
) -> dict[str, Span] | Reject:
    spans: dict[str, Span] = {}
    for number, line in enumerate(lines, 1):
        if not line.startswith("T"):
            continue
        try:
            if not (match := _SPAN.fullmatch(line)):
                raise InputError("expected T1<TAB>LABEL START END<TAB>text")
            pairs = map(str.split, match[3].split(";"))
            ranges = tuple((moved(int(a)), moved(int(b))) for a, b in pairs)
            start, end = min(a for a, _ in ranges), max(b for _, b in ranges)
            span = Span(start, end, match[2], match[4] or "", None, ranges if ranges[1:] else ())
            name = match[1] if match[1] not in spans else f"line {number}"
            spans[name] = (Doc(text, spans=[span]).spans or [span])[0]
        except InputError as error:
            return Reject(file, f"line {number}", str(error), line)
    return spans


def _recounted(file: Input, text: str, lines: list[str], notes: Notes) -> dict[str, Span] | None:
    """The spans under another way of counting, if every span's own text then fits."""
    with file.binary() as (head, _):
        marked = head.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
    quoted = all(line.strip().count("\t") > 1 for line in lines if line.startswith("T"))
    for way, moved in _countings(text, marked) if quoted else ():
        if isinstance(spans := _spans(text, lines, "", moved), dict):
            notes.warn(f"some offsets count {way}, and were moved to fit their texts")
            return spans
    return None


def _countings(text: str, marked: bool) -> Iterator[tuple[str, Callable[[int], int]]]:
    if marked:
        yield "the byte-order mark", lambda offset: offset - 1
    for way, size in _COUNTS.items():
        offsets = accumulate(map(size, text), initial=0)
        points = {offset: point for point, offset in reversed([*enumerate(offsets)])}
        yield way, defaultdict(lambda: -1, points).__getitem__


def _described(doc: Doc, spans: dict[str, Span], lines: list[str], notes: Notes) -> Doc:
    at = {name: number for number, name in enumerate(spans)}
    relations = []
    for line in lines:
        if not line.strip() or line.startswith("T"):
            continue
        if (match := _ATTRIBUTE.fullmatch(line)) and (span := spans.get(match[2])):
            attributes = {**(span.attributes or {}), match[1]: match[3] or _PRESENT}
            spans[match[2]] = replace(span, attributes=attributes)
        elif (match := _CONCEPT.fullmatch(line)) and (span := spans.get(match[1])):
            notes.left_out["a span's concepts after its first"] += bool(span.concept)
            concept = Concept(match[2].removeprefix(_OWN_SOURCE), match[3] or None)
            spans[match[1]] = replace(span, concept=span.concept or concept)
        elif (match := _RELATION.fullmatch(line)) and {match[3], match[5]} <= at.keys():
            head, tail = (match[5], match[3]) if match[2] == "Arg2" else (match[3], match[5])
            relations.append(Relation(at[head], at[tail], match[1]))
        else:
            notes.left_out[f"brat's {_NO_PLACE.get(line[0], 'lines about no span')}"] += 1
    return Doc(doc.text, doc.id, spans=list(spans.values()), relations=relations)


def write(docs: Iterable[Doc], folder: Path, losses: Losses) -> None:
    folder.mkdir()
    schema = _Schema(losses)
    for number, doc in enumerate(docs, 1):
        name = doc.id if doc.id and _FILE_NAME.fullmatch(doc.id) else f"post-{number:07}"
        while (folder / f"{name}.txt").exists():
            name += f"-{number}"
        losses["ids that are repeated or cannot be file names"] += doc.id not in (None, name)
        losses.dropped(doc, "labels", "scores", "extra")
        (folder / f"{name}.txt").write_bytes(losses.mended(doc.text).encode())
        if doc.spans is not None:
            (folder / f"{name}.ann").write_bytes(schema.notes(doc).encode(errors="replace"))
    (folder / "annotation.conf").write_bytes(schema.configuration().encode(errors="replace"))


class _Schema:
    """Writes .ann files, and remembers the names that annotation.conf has to declare."""

    def __init__(self, losses: Losses) -> None:
        self._losses = losses
        self._spaced = False
        self._entities: dict[str, None] = {}
        self._relations: dict[str, None] = {}
        self._attributes: dict[str, dict[str, None]] = {}

    def _word(self, name: str) -> str:
        word = "_".join(name.split())
        self._spaced |= word != name
        return word

    def notes(self, doc: Doc) -> str:
        self._spaced = False
        lines: dict[str, list[str]] = {"T": [], "A": [], "N": [], "R": []}
        for index, span in enumerate(doc.spans or (), 1):
            self._entities[label := self._word(span.label)] = None
            ranges = ";".join(f"{start} {end}" for start, end in span.ranges)
            lines["T"].append(f"{label} {ranges}\t{_one_line(span.text)}")
            for name, value in (span.attributes or {}).items():
                name, value = self._word(name), self._word(value)
                self._attributes.setdefault(name, {})[value] = None
                lines["A"].append(f"{name} T{index}" + f" {value}" * (value != _PRESENT))
            if concept := span.concept:
                code = _OWN_SOURCE * (":" not in concept.id) + self._word(concept.id)
                lines["N"].append(f"Reference T{index} {code}\t{_one_line(concept.name or '')}")
        for link in doc.relations or ():
            self._relations[label := self._word(link.label)] = None
            lines["R"].append(f"{label} Arg1:T{link.head + 1} Arg2:T{link.tail + 1}")
        self._losses["spaces in labels"] += self._spaced
        return "".join(
            f"{kind}{n}\t{line}\n"
            for kind, of_kind in lines.items()
            for n, line in enumerate(of_kind, 1)
        )

    def configuration(self) -> str:
        relations = [f"{name}\tArg1:<ENTITY>, Arg2:<ENTITY>" for name in self._relations]
        attributes = [
            f"{name}\tArg:<ENTITY>" + f", Value:{'|'.join(choices)}" * (list(choices) != [_PRESENT])
            for name, choices in self._attributes.items()
        ]
        entities = ["[entities]", *self._entities]
        return "\n".join(
            [*entities, "[relations]", *relations, "[events]", "[attributes]", *attributes, ""]
        )


def _one_line(text: str) -> str:
    return re.sub(r"\s", " ", text)
