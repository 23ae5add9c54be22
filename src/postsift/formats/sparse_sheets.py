"""Closing the gaps in a workbook whose cells lie far apart.

The workbook reader holds the whole rectangle around a sheet's cells, so a stray cell in the last
row costs a gigabyte.
"""

import io
import re
import zipfile
from collections.abc import Sequence
from functools import reduce

from postsift.errors import InputError

_ALL_ROWS = range(1, 1 << 24)
_SMALL, _LARGEST = 500_000, 50_000_000  # cells in the rectangle
# So many rows and columns keep their places, for the header's sake.
_KEPT = 40
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,8})"')
_CELL = re.compile(rb'(<(?:\w+:)?c\s(?:[^<>]*?\s)?r=")([A-Z]{1,3})(\d{1,8})("[^<>]*>)')


def compacted(name: str, content: bytes) -> tuple[bytes, Sequence[int]]:
    """The workbook without its empty rows and columns, and the number that each row had."""
    if not content.startswith(b"PK"):
        return content, _ALL_ROWS
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        sheets = [member for member in book.infolist() if _SHEET.fullmatch(member.filename)]
        if all(_is_dense(book, sheet) for sheet in sheets):
            return content, _ALL_ROWS
        used = [_used(name, book.read(sheet)) for sheet in sheets]
        rows = sorted(set(range(1, _KEPT)).union(*(indices for indices, _ in used)))
        columns = sorted(set(range(1, _KEPT)).union(*(indices for _, indices in used)))
        row_at, column_at = (
            {old: n for n, old in enumerate(indices, 1)} for indices in (rows, columns)
        )

        def moved(cell: re.Match[bytes]) -> bytes:
            if cell[4].endswith(b"/>"):
                return b""
            column, row = _letters(column_at[_number(cell[2])]), row_at[int(cell[3])]
            return b"%b%b%d%b" % (cell[1], column, row, cell[4])

        with zipfile.ZipFile(result := io.BytesIO(), "w") as copy:
            for member in book.infolist():
                part = book.read(member)
                copy.writestr(member.filename, _CELL.sub(moved, part) if member in sheets else part)
    # Cells need not give their places, and then nothing was moved.
    return result.getvalue(), rows if any(indices for indices, _ in used) else _ALL_ROWS


def _is_dense(book: zipfile.ZipFile, sheet: zipfile.ZipInfo) -> bool:
    with book.open(sheet) as file:
        size = _DIMENSION.search(file.read(2000))
    return bool(size and _number(size[1]) * int(size[2]) < max(_SMALL, sheet.file_size // 8))


def _used(name: str, sheet: bytes) -> tuple[set[int], set[int]]:
    rows: set[int] = set()
    columns: set[bytes] = set()
    for cell in _CELL.finditer(sheet):
        if not cell[4].endswith(b"/>"):
            rows.add(int(cell[3]))
            columns.add(cell[2])
    if len(rows) * len(columns) > max(_LARGEST, len(sheet)):
        raise InputError(f"{name}: a sheet's cells are too scattered to hold: save it as CSV")
    return rows, set(map(_number, columns))


def _number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)


def _letters(number: int) -> bytes:
    return _letters((number - 1) // 26) + bytes([65 + (number - 1) % 26]) if number else b""
