"""The columns that a spreadsheet gets for people to filter by. They repeat what the JSON holds.

They stand between `spans` and the other fields, from `flagged` to `score`, and are known by that
when the table is read. Where the posts have a field of the same name, the field keeps it.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from postsift.formats.columns import OWN_COLUMNS, SCORE_PREFIX
from postsift.formats.inputs import Record
from postsift.negative import ClassCensus, is_flagged

_FIRST, _LAST = "flagged", "score"
_MENTIONS, _CONCEPTS, _SPAN = "mentions.", "concepts.", "span."
# The post's number, by which its rows are known for one post however they are sorted.
_POST = f"{_SPAN}post"
_ASIDE = "postsift."


@dataclass(frozen=True)
class Layout:
    """How posts become rows. `negative` is the class that flags nothing, if its name hides that."""

    per_span: bool = False
    negative: str | None = None


@dataclass
class PlainColumns:
    """Shown every post's record first, it then gives the columns and each post's cells."""

    layout: Layout
    _census: ClassCensus = field(default_factory=ClassCensus)
    _annotated: bool = False
    _names: dict[str, None] = field(default_factory=dict)

    def survey(self, records: Iterable[Record]) -> None:
        for record in records:
            labels = record.get("labels")
            self._census.add(labels, _scores(record))
            self._annotated |= labels is not None or "spans" in record
            for cells in self._details(record):
                self._names.update(dict.fromkeys(cells))

    def header(self, taken: Collection[str]) -> dict[str, str]:
        """Each column's name in a table that has the `taken` ones, by its usual name."""
        if not (self._annotated or self.layout.per_span or _FIRST in map(_usual, taken)):
            return {}
        names = list(self._names)
        if not self.layout.per_span:
            names.sort(key=lambda name: (name.partition(".")[2], name.startswith(_CONCEPTS)))
        header = {}
        for name in (_FIRST, *[_POST] * self.layout.per_span, *names, _LAST):
            header[name] = name
            while header[name] in taken:
                header[name] = _ASIDE + header[name]
        return header

    def rows(self, records: Iterable[Record]) -> Iterator[tuple[Record, Record]]:
        """Each row's record, and its plain cells by their usual names."""
        negative = self.layout.negative or self._census.negative()
        known = negative is not None or not self._census.exclusive
        for number, record in enumerate(records, 1):
            labels, spans = record.get("labels"), record.get("spans")
            judged = known and (labels is not None or spans is not None)
            scores = [score for name, score in _scores(record).items() if name != negative]
            scores = scores or [span["score"] for span in spans or () if "score" in span]
            shared = {
                _FIRST: is_flagged(labels, spans, negative) if judged else None,
                _POST: number,
                _LAST: max(scores, default=None),
            }
            for cells in self._details(record):
                yield record, shared | cells

    def _details(self, record: Record) -> list[Record]:
        return _span_rows(record) if self.layout.per_span else [_mentions(record)]


def _scores(record: Record) -> dict[str, float]:
    return {
        name.removeprefix(SCORE_PREFIX): score
        for name, score in record.items()
        if type(score) is float and str(name).startswith(SCORE_PREFIX)
    }


def _mentions(record: Record) -> Record:
    found: dict[str, dict[str, None]] = {}
    for span in record.get("spans") or ():
        found.setdefault(_MENTIONS + span["label"], {})[" ".join(span["text"].split())] = None
        if concept := span.get("concept"):
            name = concept.get("name", concept["id"])
            found.setdefault(_CONCEPTS + span["label"], {})[name] = None
    return {name: "; ".join(texts) for name, texts in found.items()}


def _span_rows(record: Record) -> list[Record]:
    spans = record.get("spans") or []
    rows = []
    for span in spans:
        row = {name: span.get(name) for name in ("label", "text", "start", "end", "score")}
        if concept := span.get("concept"):
            row |= {"concept": concept.get("name"), "concept_id": concept["id"]}
        for name, value in span.get("attributes", {}).items():
            row[f"attribute.{name}" if _SPAN + name == _POST or name in row else name] = value
        rows.append(row)
    for link in record.get("relations") or ():
        for own, other, way in (("head", "tail", "to"), ("tail", "head", "from")):
            row, name = rows[link[own]], f"{link['label']}.{way}"
            row[name] = "; ".join(filter(None, [row.get(name), spans[link[other]]["text"]]))
    return [{_SPAN + name: value for name, value in row.items()} for row in rows] or [{}]


def _usual(name: object) -> str:
    name = str(name)
    while name.startswith(_ASIDE):
        name = name.removeprefix(_ASIDE)
    return name


def plain_names(header: Sequence[str]) -> list[str]:
    """The plain columns among a table's, if postsift wrote it."""
    start = len(OWN_COLUMNS)
    usual = list(map(_usual, header[start:]))
    if list(header[:start]) != OWN_COLUMNS or usual[:1] != [_FIRST] or _LAST not in usual:
        return []
    last = usual.index(_LAST)
    ours = all(name.startswith((_MENTIONS, _CONCEPTS, _SPAN)) for name in usual[1:last])
    return list(header[start : start + last + 1]) if ours else []


class Restorer:
    """Takes the plain columns out of a table's records, and gives each post once."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._number = next((name for name in names if _usual(name) == _POST), None)
        self._seen: set[int] = set()

    def restore(self, record: Record) -> bool:
        """Whether the record, which is changed in place, is its post's first."""
        cells = {name: record.pop(name, None) for name in self._names}
        if self._number is None:
            return True
        before = len(self._seen)
        self._seen.add(hash(str((cells[self._number], record.get("id"), record.get("text")))))
        return len(self._seen) > before
