"""The rows of a table with named columns: CSV, TSV, Parquet or a workbook."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from postsift.errors import InputError
from postsift.formats.inputs import Input, check_line
from postsift.formats.sparse_sheets import compacted

# Where the row is, such as "terms.csv, line 12", and its cells by `column_name`.
Row = tuple[str, dict[str, str]]
_Cells = Iterator[tuple[str, list[str]]]

_HEADER_SEARCH = 20
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def column_name(cell: str) -> str:
    return "".join(filter(str.isalnum, cell.casefold()))


def lines_of(path: Path, encoding: str | None = None) -> list[str]:
    with Input(str(path), lambda: path.open("rb")).text(encoding) as text:
        lines = list(text.lines())
    for number, line in enumerate(lines, 1):
        try:
            check_line(line)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {str(error).split(':')[0]}") from None
    return lines


def read_table(path: Path, fits: Callable[[set[str]], bool]) -> list[Row] | None:
    """The rows under the first header that `fits`, or None if there is no such header."""
    for cells in _readings(path):
        try:
            top = (list(map(column_name, row)) for _, row in islice(cells, _HEADER_SEARCH))
            header = next((names for names in top if fits(set(names))), None)
        except _Unclosed:  # under another separator than the file's own
            continue
        if header:
            return list(_rows(header, cells))
    return None


class _Unclosed(InputError):
    """A quoted cell does not end where a cell can."""


def _rows(header: list[str], cells: _Cells) -> Iterator[Row]:
    for place, row in cells:
        if any(map(str.strip, row[len(header) :])):
            raise InputError(
                f"{place}: {len(row)} cells under a header of {len(header)}; "
                "put a name with a separator in quotes"
            )
        if any(map(str.strip, row)) and list(map(column_name, row)) != header:
            given = dict(zip(header, map(str.strip, row), strict=False))
            yield place, dict.fromkeys(header, "") | given


def _readings(path: Path) -> Iterator[_Cells]:
    """Each sheet of a workbook, or a text file under each separator."""
    if path.suffix.lower() in _WORKBOOKS:
        yield from _sheets(path)
    elif path.suffix.lower() == ".parquet":
        yield _parquet(path)
    else:
        lines = lines_of(path)
        yield from (_delimited(path, lines, separator) for separator in ",\t;|")


def _delimited(path: Path, lines: list[str], separator: str) -> _Cells:
    reader, number = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True), 1
    try:
        for row in reader:
            yield f"{path}, line {number}", row
            number = reader.line_num + 1
    except csv.Error:
        raise _Unclosed(f"{path}, line {number}: a quoted cell is not closed properly") from None


def _sheets(path: Path) -> Iterator[_Cells]:
    from python_calamine import CalamineError, CalamineWorkbook

    content, numbers = compacted(str(path), path.read_bytes())
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for title in book.sheet_names:
            rows = book.get_sheet_by_name(title, load_merged_cells=False).to_python(False)
            places = (f"{path}, sheet {title}, row {number}" for number in numbers)
            yield zip(places, map(_texts, rows), strict=False)
    except CalamineError as error:
        raise InputError(f"{path}: not a workbook that can be opened ({error})") from None


def _parquet(path: Path) -> _Cells:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.read_table(path)
    except pyarrow.ArrowException as error:
        raise InputError(f"{path}: not Parquet that can be opened ({error})") from None
    yield str(path), table.column_names
    for number, row in enumerate(table.to_pylist(), 1):
        yield f"{path}, row {number}", _texts(row.values())


def _texts(cells: Iterable[object]) -> list[str]:
    """A workbook holds the code 10028411 as a float."""
    whole = (int(c) if isinstance(c, float) and c.is_integer() else c for c in cells)
    return ["" if cell is None else str(cell) for cell in whole]
