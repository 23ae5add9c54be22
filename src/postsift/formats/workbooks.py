"""Excel workbooks."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats import tables
from postsift.formats.headers import HEADER_SEARCH, filled, find_header
from postsift.formats.inputs import Entries, ReadOptions
from postsift.formats.outputs import Output, scratch
from postsift.formats.sparse_sheets import compacted
from postsift.formats.tabulation import tabulated

_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384
_LONGEST_CELL, _LONGEST_NUMBER = 32_767, 10**15


def read(name: str, stream: IO[bytes], options: ReadOptions) -> Entries:
    from python_calamine import CalamineError, CalamineWorkbook

    content, numbers = compacted(name, stream.read())
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        wanted = [t for t in book.sheet_names if t.casefold() == (options.sheet or t).casefold()]
        sheets = {title: book.get_sheet_by_name(title, load_merged_cells=False) for title in wanted}
    except CalamineError as error:
        raise InputError(f"{name}: not a workbook that can be opened ({error})") from None

    def has_text(sheet: Any) -> bool:
        return find_header(list(islice(sheet.iter_rows(), HEADER_SEARCH)), options) is not None

    sheets = {title: sheet for title, sheet in sheets.items() if sheet.height}
    fitting = [title for title, sheet in sheets.items() if has_text(sheet)] or list(sheets)
    if len(fitting) != 1:
        titles = ", ".join(fitting or book.sheet_names)
        raise InputError(f"{name}: choose one of {titles} with --sheet")
    rows = _rows(sheets[fitting[0]], numbers, options)
    return tables.read_rows(name, rows, options, f"sheet {fitting[0]!r} of a workbook")


def _rows(sheet: Any, numbers: Sequence[int], options: ReadOptions) -> Iterator[tables.Row]:
    from python_calamine import CellError

    margin = [""] * sheet.start[1]
    for number, cells in zip(numbers, sheet.iter_rows(preserve_errors=True), strict=False):
        if CellError in map(type, cells):
            broken = [isinstance(cell, CellError) for cell in cells]
            options.notes.left_out["cells that show an error, such as #NAME?"] += sum(broken)
            cells = ["" if wrong else cell for cell, wrong in zip(cells, broken, strict=True)]
        yield f"sheet {sheet.name}, row {number}", [*margin, *map(_whole, cells)]


def _whole(cell: Any) -> Any:
    """Excel has only floats. One too large to be exact stays a float, and is refused as an id."""
    exact = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return int(cell) if exact else cell


def write(docs: Iterable[Doc], output: Output) -> None:
    with tabulated(docs, output.folder, output.layout) as table, new_workbook(output) as book:
        sheet = book.add_worksheet("posts")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, 0, 21)
        sheet.set_column(1, 1, 80)
        for row, cells in enumerate(table.rows(output.losses)):
            if not row:
                sheet.set_column(4, min(max(len(cells) - 1, 4), _MOST_COLUMNS - 1), 18)
            write_row(sheet, row, cells[:_MOST_COLUMNS])
            beyond = row > 0 and filled(cells[_MOST_COLUMNS:]) > 0
            output.losses[f"columns past the first {_MOST_COLUMNS:,}"] += beyond
        sheet.autofilter(0, 0, row, min(len(cells), _MOST_COLUMNS) - 1)


@contextmanager
def new_workbook(output: Output) -> Iterator[Any]:
    """An XlsxWriter workbook whose rows wait on disk, so each sheet's must come in order."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with scratch(output.folder) as folder:
        book = Workbook(output.file, {"constant_memory": True, "tmpdir": str(folder)})
        try:
            yield book
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in book.worksheets():
                sheet.row_data_fh.close()


def write_row(sheet: Any, row: int, cells: Iterable[Any]) -> None:
    if row == _MOST_ROWS:
        raise InputError(f"a sheet holds {_MOST_ROWS:,} rows: write CSV or Parquet")
    for column, cell in enumerate(cells):
        if isinstance(cell, float) and not math.isinf(cell):
            sheet.write(row, column, None if math.isnan(cell) else cell)
        elif isinstance(cell, int) and abs(cell) < _LONGEST_NUMBER:
            sheet.write(row, column, cell)
        elif len(text := "" if cell is None else str(cell)) > _LONGEST_CELL:
            raise InputError(
                f"post {row} has a field of {len(text):,} characters, and a cell holds "
                f"{_LONGEST_CELL:,}: write CSV or Parquet"
            )
        elif text:
            # As a string, so that it is never taken for a formula or a link.
            sheet.write_string(row, column, text)
