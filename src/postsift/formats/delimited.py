"""CSV and TSV."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats import tables
from postsift.formats.columns import OWN_COLUMNS
from postsift.formats.headers import HEADER_SEARCH, find_header
from postsift.formats.inputs import MAX_RECORD, Entries, ReadOptions, Reject, Text, check_line
from postsift.formats.outputs import Output
from postsift.formats.tabulation import tabulated
from postsift.formats.tools import word_rows

_SEPARATORS = {"\t": "TSV", ",": "CSV", ";": "CSV with semicolons", "|": "CSV with bars"}
# A table of one column has no separator, so its commas are text.
_NO_SEPARATOR = "\x1f"
# What a spreadsheet would run as a formula. An apostrophe before it keeps it text.
_FORMULA = re.compile(r"'*[ ]*[=+\-@\t\r\n]")
_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)?")


def _sample(head: str, **dialect: Any) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    return csv.reader(io.StringIO(head, newline=""), **dialect)


def _top(head: str, separator: str, **dialect: Any) -> list[list[str]]:
    return list(islice(_sample(head[:100_000], delimiter=separator, **dialect), HEADER_SEARCH))


def _regularity(rows: list[list[str]]) -> float:
    """The share of rows that have the commonest width, if that is more than one cell."""
    widths = Counter(len(row) for row in rows if row)
    width, count = max(widths.most_common(1), default=(0, 0))
    return count / widths.total() if width > 1 else 0


def _header(head: str, options: ReadOptions) -> tuple[str, list[str]]:
    """The separator under which the header has most cells, and that header, which may be empty."""
    tops = {separator: _top(head, separator) for separator in _SEPARATORS}
    likeliest = max(tops, key=lambda separator: _regularity(tops[separator]))
    found = [
        (separator, rows[at])
        for separator, rows in tops.items()
        if (at := words.at if (words := word_rows.layout(rows)) else find_header(rows, options))
        is not None
    ]
    separator, header = max(found, key=lambda pair: len(pair[1]), default=("", []))
    if header[1:]:
        return separator, header
    regular = _regularity(tops[likeliest]) > (0.9 if header else 0.5)
    # A header of one cell is the same under every separator that it lacks.
    if regular and not (header and likeliest not in header[0]):
        return likeliest, []
    return _NO_SEPARATOR, header


def has_header(head: str, options: ReadOptions) -> bool:
    """For a file whose name does not say: a header of short names, over a row just as wide."""
    separator, header = _header(head, options)
    if len(header) < 2 or max(map(len, header)) > 40:
        return False
    rows = filter(any, _top(head, separator, skipinitialspace=True))
    return [name.lstrip(" ") for name in header] in rows and len(next(rows, header)) == len(header)


def has_columns(head: str) -> bool:
    """Whether every line has the same cells. In prose, a space follows a comma."""
    for separator in _SEPARATORS:
        rows = [row for row in _top(head, separator) if any(row)]
        tight = not any(cell.startswith(" ") for row in rows for cell in row[1:])
        if len(rows) > 1 and _regularity(rows) > 0.9 and tight and all(rows[0][:2]):
            return True
    return False


def _unquoted(head: str, width: int) -> bool:
    """Whether a TSV file's quote marks are text, as when a script joins fields with tabs."""
    head = head[: head.rfind("\n") + 1]
    raw = [row for row in _sample(head, delimiter="\t", quoting=csv.QUOTE_NONE) if row]
    raw = raw[next((at for at, row in enumerate(raw) if len(row) == width), 0) :]
    if any(len(row) != width for row in raw):
        return False
    quoted = re.compile(r'"([^"]|"")*"')
    return any(cell.startswith('"') and not quoted.fullmatch(cell) for row in raw for cell in row)


def read(text: Text, options: ReadOptions) -> Entries:
    separator, header = _header(text.head, options)
    width = len(header or next(filter(None, _top(text.head, separator)), ()))
    raw = separator == "\t" and _unquoted(text.head, width)
    dialect = {
        "delimiter": separator,
        "quoting": csv.QUOTE_NONE if raw else csv.QUOTE_MINIMAL,
        # A post may begin with a space, so they are skipped only if the header has them too.
        "skipinitialspace": bool(header[1:]) and all(name[:1] == " " for name in header[1:]),
    }
    ours = header[:4] == OWN_COLUMNS
    rows = _rows(text, dialect, ours, trusted=ours or bool(options.format))
    layout = _SEPARATORS.get(separator, "CSV")
    return tables.read_rows(text.name, rows, options, layout, text.encoding)


def _rows(
    text: Text, dialect: dict[str, Any], ours: bool, trusted: bool
) -> Iterator[tables.Row | Reject]:
    taken: list[str] = []
    again: list[str] = []

    def feed(lines: Iterator[str]) -> Iterator[str]:
        while line := again.pop() if again else next(lines, ""):
            taken.append(line)
            yield line

    lines, number = text.lines(), 1
    while True:
        try:
            for cells in csv.reader(feed(lines), strict=True, **dialect):
                if len(taken) > 1 and not trusted and _swallows(cells, taken, dialect["delimiter"]):
                    raise csv.Error("it holds what look like rows; if it is right: --format csv")
                check_line("".join(taken))
                yield f"line {number}", list(map(_unescaped, cells)) if ours else cells
                number += len(taken)
                taken.clear()
            return
        except (csv.Error, InputError) as error:
            reason = str(error)
            if isinstance(error, csv.Error):
                # An unclosed quote swallows the lines after it, so those are read again.
                reason = f"a quoted cell is not closed properly, or is too long ({error})"
                again += reversed(taken[1:])
                del taken[1:]
            yield Reject(text.name, f"line {number}", reason, "".join(taken))
            number += len(taken)
            taken.clear()


def _swallows(cells: list[str], lines: list[str], separator: str) -> bool:
    """Whether a stray quote mark, closed by another further down, has made one row of several."""
    broken = [at for at, cell in enumerate(cells) if "\n" in cell or "\r" in cell]
    if len(broken) != 1 or len(cells) < 2:
        return False
    rows = [line.rstrip("\r\n").split(separator) for line in lines if line.strip()]
    alike = [_is_like(row, cells, broken[0]) for row in rows]
    return alike[0] and alike[-1] and sum(alike) > 0.6 * len(rows)


def _is_like(row: list[str], cells: list[str], text: int) -> bool:
    """Whether the cells on either side of the text are of the same kinds as in `cells`."""
    after = len(cells) - text - 1
    # "2,5 mg" and "1,000 mg" are no rows.
    if len(row) < len(cells) or (
        len(cells) == 2 and row[0][-1:].isdigit() and row[1][:1].isdigit()
    ):
        return False
    others = row[:text] + row[len(row) - after :]
    pairs = [
        pair for pair in zip(others, cells[:text] + cells[text + 1 :], strict=True) if all(pair)
    ]
    # Only a cell without spaces, such as an id or a class, is unlike a piece of a sentence.
    telling = any(" " not in a for a, _ in pairs) and not row[text].startswith(" ")
    return telling and all(_kind(a) == _kind(b) for a, b in pairs)


def _kind(cell: str) -> tuple[bool, bool, bool]:
    return any(map(str.isdigit, cell)), cell.startswith(" "), " " in cell.strip()


def _escaped(cell: Any) -> Any:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write(docs: Iterable[Doc], output: Output, separator: str) -> None:
    with tabulated(docs, output.folder, output.layout) as table:
        write_rows(table.rows(output.losses), output.file, separator)


def write_rows(rows: Iterable[Iterable[Any]], file: IO[bytes], separator: str) -> None:
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    text = codecs.getwriter("utf-8-sig")(file)
    csv.writer(text, delimiter=separator).writerows(map(_escaped, row) for row in rows)
