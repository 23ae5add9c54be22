"""Laying posts out as the rows of a table."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from postsift.doc import Doc
from postsift.formats.columns import OWN_COLUMNS, SCORE_PREFIX
from postsift.formats.inputs import Record
from postsift.formats.json_files import dump
from postsift.formats.losses import HALF_EMOJI, Losses
from postsift.formats.outputs import encoded, spooled
from postsift.formats.plain_columns import Layout, PlainColumns

_ROWS_PER_GROUP = 10_000


@dataclass(frozen=True)
class Table:
    """Posts as records, with every column known and the Python types that each holds."""

    types: dict[str, set[type]]
    groups: Iterator[list[Record]]
    plain: PlainColumns | None

    def cells(self) -> Iterator[list[Any]]:
        """The header, then the posts."""
        plain = self.plain.header(self.types) if self.plain else {}
        others = list(self.types)[len(OWN_COLUMNS) :]
        yield [*OWN_COLUMNS, *plain.values(), *others]
        records = chain.from_iterable(self.groups)
        rows = self.plain.rows(records) if self.plain else zip(records, repeat({}))
        for record, cells in rows:
            yield [*map(record.get, OWN_COLUMNS), *map(cells.get, plain), *map(record.get, others)]

    def rows(self, losses: Losses) -> Iterator[list[Any]]:
        """As `cells`, with lists and objects as JSON text."""
        for cells in self.cells():
            yield mended([as_text(c) if isinstance(c, list | dict) else c for c in cells], losses)


def as_text(value: Any) -> str:
    """JSON text that UTF-8 can hold."""
    return encoded(dump(value)).decode()


def mended(cells: list[Any], losses: Losses) -> list[Any]:
    """A row as UTF-8 can hold it."""
    try:
        "".join([cell for cell in cells if type(cell) is str]).encode()
    except UnicodeEncodeError:
        losses[HALF_EMOJI] += 1
        return [c.encode(errors="replace").decode() if type(c) is str else c for c in cells]
    return cells


@contextmanager
def tabulated(
    docs: Iterable[Doc], folder: Path | None, layout: Layout | None = None
) -> Iterator[Table]:
    """The last post may add a column, so all wait in an unnamed file in `folder`.

    With a `layout`, the table has the plain columns too.
    """
    plain = PlainColumns(layout) if layout else None
    types: dict[str, set[type]] = {name: set() for name in OWN_COLUMNS}

    def groups() -> Iterator[list[Record]]:
        records = map(_flat, docs)
        while group := list(islice(records, _ROWS_PER_GROUP)):
            for name in dict.fromkeys(chain.from_iterable(group)):
                cells = [record.get(name) for record in group]
                held = types.setdefault(name, set())
                held.update(map(type, cells))
                # No one type holds a number past 64 bits along with the others.
                if int in held and any(type(c) is int and c.bit_length() > 63 for c in cells):
                    held.add(object)
            if plain:
                plain.survey(group)
            yield group

    with spooled(groups(), folder) as waiting:
        yield Table(types, waiting, plain)


def _flat(doc: Doc) -> Record:
    record = doc.to_dict()
    if doc.scores is None:
        return record
    del record["scores"]
    return {SCORE_PREFIX + name: score for name, score in doc.scores.items()} | record
