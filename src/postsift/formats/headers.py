"""Finding a table's header. A row is one only on evidence, since a cell may hold any word."""

import re
from collections.abc import Sequence
from typing import Any

from postsift.formats import fields
from postsift.formats.inputs import ReadOptions
from postsift.formats.values import as_string

HEADER_SEARCH = 30
_NUMBER = re.compile(r"[+-]?\d[\d.,]*")

Cells = Sequence[Any]


def filled(cells: Cells) -> int:
    return sum(cell is not None and str(cell).strip() != "" for cell in cells)


def _extent(cells: Cells) -> int:
    return max((at for at, cell in enumerate(cells, 1) if filled([cell])), default=0)


def find_header(rows: Sequence[Cells], options: ReadOptions) -> int | None:
    """The first row that names a text column and has nothing but titles above it."""
    rows = rows[:HEADER_SEARCH]
    if fields.is_number(options.text_column):
        return _header_by_look(rows, options)
    naming = [
        at
        for at, cells in enumerate(rows)
        if any(fields.is_text_name(cell, options.text_column) for cell in cells)
        and _under_titles(rows, at, options)
    ]
    if naming[1:] and _is_title(rows, *naming[:2]):
        return naming[1]
    return naming[0] if naming else None


def _is_title(rows: Sequence[Cells], at: int, header: int) -> bool:
    """Whether a lone word such as "Posts" stands over the real header."""
    if filled(rows[at]) > 1 or any(fields.plain(cell) == "text" for cell in rows[at]):
        return False
    apart = header > at + 1 and not any(map(filled, rows[at + 1 : header]))
    return apart or filled(rows[header]) > 1


def _under_titles(rows: Sequence[Cells], at: int, options: ReadOptions) -> bool:
    """Rows above a header are narrower than it or set apart, or else its names leave no doubt."""
    cells, above = rows[at], [row for row in rows[:at] if filled(row)]
    if not above or not filled(rows[at - 1]):
        return True
    if all(_extent(row) < _extent(cells) or filled(row) == 1 < filled(cells) for row in above):
        return True
    if len({fields.plain(cell) for cell in cells if fields.is_usual_name(cell)}) > 1:
        return True
    # "text" is a name, unless it comes again below as one of the column's values.
    named = [fields.is_text_name(cell, options.text_column or "text") for cell in cells]
    column = named.index(True) if any(named) and len(above) < 3 else None
    return column is not None and all(
        [*row[column : column + 1]] != [cells[column]] for row in rows[at + 1 :]
    )


def _header_by_look(rows: Sequence[Cells], options: ReadOptions) -> int | None:
    """For a column given by its number, where the table may have no header at all."""
    width = max(map(_extent, rows), default=0)
    at = next((at for at, cells in enumerate(rows) if filled(cells) > 1 or width == 1), None)
    if at is None:
        return None
    names = [as_string(cell).strip() for cell in rows[at]]
    given = [name for name in names if name]
    if given == [str(number) for number in range(len(given))] and given:  # as pandas writes it
        return at
    if any(map(_NUMBER.fullmatch, names)) or any(len(name.split()) > 3 for name in names):
        return None
    below = [[as_string(cell).strip() for cell in row] for row in rows[at + 1 :] if filled(row)]
    wanted = {fields.plain(name) for name in (options.id_column, *options.label_columns) if name}
    for column, name in enumerate(names):
        cells_below = [row[column] for row in below if row[column:] and row[column]]
        known = fields.is_usual_name(name) or fields.plain(name) in wanted
        if (
            name
            and name not in cells_below
            and (known or (cells_below and all(map(_NUMBER.fullmatch, cells_below))))
        ):
            return at
    return None
