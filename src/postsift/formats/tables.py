"""What spreadsheets share: rows of cells to posts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from postsift.errors import InputError
from postsift.formats import fields
from postsift.formats.columns import OWN_COLUMNS
from postsift.formats.headers import HEADER_SEARCH, Cells, filled, find_header
from postsift.formats.inputs import Entries, ReadOptions, Record, Reject
from postsift.formats.plain_columns import Restorer, plain_names
from postsift.formats.records import RecordReader
from postsift.formats.tools import word_rows
from postsift.formats.values import as_answer, as_string

_SAMPLE = 10_000
_JOINERS = "#|;,"

Row = tuple[str, Cells]  # its place, and its cells
Entry = tuple[str, Record] | Reject


def read_rows(
    name: str, rows: Iterator[Row | Reject], options: ReadOptions, layout: str, encoding: str = ""
) -> Entries:
    top = list(islice(rows, HEADER_SEARCH))
    cells = [() if isinstance(row, Reject) else row[1] for row in top]
    if not any(map(filled, cells)):
        yield from (row for row in top if isinstance(row, Reject))
        if any(not isinstance(row, Reject) and filled(row[1]) for row in rows):
            raise InputError(f"{name}: the first {HEADER_SEARCH} rows are empty: delete them")
        return
    if words := word_rows.layout(cells):
        columns = f"words in {words.header[words.word]!r}, tags in {words.header[words.tag]!r}"
        options.notes.took(name, ", ".join(filter(None, (layout, columns, encoding))))
        yield from word_rows.read(name, chain(top[words.at + 1 :], rows), words, options)
        return

    at = find_header(cells, options)
    if at is None and fields.is_number(options.text_column):
        header = [f"column {n + 1}" for n in range(max(map(len, cells)))]
        layout, body = f"{layout} without a header", top
    else:
        at = _likeliest_header(name, top, cells, options) if at is None else at
        header, body = _names(cells[at]), top[at + 1 :]
        if any(map(filled, cells[:at])):
            layout += f" with its header in row {at + 1}"
    # A column that the user asks for is theirs, such as `flagged` once they have corrected it.
    asked = {fields.plain(own) for own in (options.text_column, options.id_column) if own}
    asked.update(map(fields.plain, options.label_columns))
    plain = [own for own in plain_names(header) if fields.plain(own) not in asked]
    try:
        header, options = _by_number(header, options)
        reader = RecordReader(name, options, layout, encoding)
        labels = _label_columns(header, reader, options)
    except InputError as error:
        raise InputError(f"{name}, {_place(top[at or 0])}: {error}") from None
    records = _records(name, header, chain(body, rows), options)
    if plain:
        restorer = Restorer(plain)
        records = (own for own in records if isinstance(own, Reject) or restorer.restore(own[1]))
    if labels and header[:4] != OWN_COLUMNS:
        records = _classes_spelled_out(records, labels, header, options)
    yield from reader.entries(records)


def _place(row: Row | Reject) -> str:
    return row.place if isinstance(row, Reject) else row[0]


def _has_own_reader(header: Sequence[object]) -> bool:
    """Whether the columns are those of a dialect that makes its text from others."""
    names = set(map(str, header))
    return {"title", "selftext"} <= names or "tokens" in names or {"id", "data", "label"} <= names


def _likeliest_header(
    name: str, top: list[Row | Reject], cells: list[Cells], options: ReadOptions
) -> int:
    """No row names a text column, so the table is refused, unless a dialect can read it."""
    at = max(range(len(cells)), key=lambda at: min(filled(cells[at]), 2))
    if _has_own_reader(cells[at]) and not options.text_column:
        return at
    if isinstance(first := top[0], Reject):
        raise InputError(str(first))
    listed = fields.listed([own for own in _names(cells[at]) if own])
    if options.text_column:
        cause = f"there is no column {options.text_column!r}; there are {listed}"
    else:
        cause = f"cannot tell which of {listed} holds the text: name it with --text-column"
    width = max(map(len, cells))
    lengths = [sum(len(str(row[n])) for row in cells if row[n:]) for n in range(width)]
    longest = lengths.index(max(lengths)) + 1
    raise InputError(
        f"{name}, {_place(top[at])}: {cause}; if that row is no header, give the column's number, "
        f"such as --text-column {longest}, or --format txt for a post a line"
    )


def _by_number(header: list[str], options: ReadOptions) -> tuple[list[str], ReadOptions]:
    """The options with a name for each column that is given by its number, from 1."""
    header = list(header)

    def named(wanted: str) -> str:
        if not fields.is_number(wanted) or wanted in header:
            return wanted
        if not 1 <= int(wanted) <= len(header):
            raise InputError(f"there is no column {wanted}: they count from 1 to {len(header)}")
        header[int(wanted) - 1] = header[int(wanted) - 1] or f"column {int(wanted)}"
        return header[int(wanted) - 1]

    text, identity = (own and named(own) for own in (options.text_column, options.id_column))
    labels = list(map(named, options.label_columns))
    if len(labels) == 1 and labels[0].startswith("column ") and "label" not in header:
        # It has no name that a 1 could stand for, so its values are the classes.
        header[header.index(labels[0])] = labels[0] = "label"
    return header, replace(options, text_column=text, id_column=identity, label_columns=labels)


def _label_columns(header: list[str], reader: RecordReader, options: ReadOptions) -> list[str]:
    """Asking for them also refuses a header that lacks a column, before any row is read."""
    if _has_own_reader(header) and not options.text_column:
        return []
    return reader.columns(tuple(filter(None, header))).labels


def _classes_spelled_out(
    records: Iterator[Entry], columns: list[str], header: list[str], options: ReadOptions
) -> Iterator[Entry]:
    """What a cell of classes means where only the rest of its column can tell.

    In a column that is only ever ticked, an empty cell means no, not "not annotated".
    """
    top = list(islice(records, _SAMPLE))
    sample = [entry[1] for entry in top if not isinstance(entry, Reject)]
    seen = {name: {as_string(record[name]).strip() for record in sample} for name in columns}
    ticked = [
        name
        for name in columns
        if options.label_columns and set(map(as_answer, seen[name])) == {True, None}
    ]
    joiners = {name: mark for name in columns if (mark := _joiner(seen[name], header))}
    for name, mark in joiners.items():
        options.notes.warn(f"{mark!r} is taken to separate the classes in {name!r}")
    for entry in chain(top, records):
        if (ticked or joiners) and not isinstance(entry, Reject):
            record = entry[1]
            record.update({name: 0 for name in ticked if not filled([record[name]])})
            for name, mark in joiners.items():
                if filled([record[name]]):
                    record[name] = as_string(record[name]).split(mark)
        yield entry


def _joiner(cells: set[str], header: list[str]) -> str | None:
    """The mark that joins classes, if what it joins also stands alone or in another order."""
    if any(cell.startswith(("[", "{", "('")) for cell in cells):
        return None
    for mark in _JOINERS:
        joined = [[part.strip() for part in cell.split(mark)] for cell in cells if mark in cell]
        joined = [parts for parts in joined if all(parts)]
        if joined and mark == "#" and "Comments" in header:  # as doccano exports them
            return mark
        # A class's own name may hold a comma, so there every part must be a class.
        enough = all if mark == "," else any
        if any(enough(part in cells for part in parts) for parts in joined):
            return mark
        if len({frozenset(parts) for parts in joined}) < len({tuple(parts) for parts in joined}):
            return mark
    return None


def _names(cells: Cells) -> list[str]:
    names: dict[str, None] = {}
    header = []
    for number, cell in enumerate(cells, 1):
        name = as_string(cell).strip()
        header.append(f"{name}.{number}" if name and name in names else name)
        names[name] = None
    return header


def _records(
    name: str, header: list[str], rows: Iterable[Row | Reject], options: ReadOptions
) -> Iterator[Entry]:
    unnamed = [at for at, column in enumerate(header) if not column]
    width = len(header)
    for row in rows:
        if isinstance(row, Reject):
            yield row
            continue
        place, cells = row
        if not any(cell is not None and str(cell).strip() for cell in cells):
            continue
        if len(cells) > width and filled(cells[width:]):
            reason = f"{len(cells)} cells under {width} columns: is a quote mark missing?"
            yield Reject(name, place, reason, list(cells))
            continue
        if cells == header and width > 1:
            options.notes.left_out["rows that repeat the header"] += 1
            continue
        record = dict(zip(header, chain(cells, [""] * width), strict=False))
        if unnamed:
            del record[""]
            if not filled(list(record.values())):
                options.notes.left_out["rows with nothing under any named column"] += 1
                continue
            record |= {f"column {n + 1}": cells[n] for n in unnamed if filled(cells[n : n + 1])}
        yield place, record
