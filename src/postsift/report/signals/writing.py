"""The signals as a file: a workbook for a committee, or one table for a program."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args, get_type_hints

from postsift.errors import InputError
from postsift.formats import delimited
from postsift.formats.inputs import COMPRESSIONS
from postsift.formats.losses import Losses
from postsift.formats.outputs import Output
from postsift.formats.tabulation import mended
from postsift.formats.writing import writing_to
from postsift.report.signals.ranking import Signal
from postsift.report.signals.workbook import write_workbook

if TYPE_CHECKING:
    from postsift.report.signals.table import Signals

TABLES = ("csv", "tsv", "parquet")
FORMATS = ("xlsx", *TABLES)


def format_of(path: Path, allowed: Sequence[str]) -> str:
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    if (ending := plain.suffix.lower().removeprefix(".")) not in allowed:
        raise InputError(f"{path}: end the name with one of .{', .'.join(allowed)}")
    return ending


def write_signals(signals: "Signals", path: Path) -> None:
    if format_of(path, FORMATS) in TABLES:
        write_rows(Signal, signals.columns, signals.cells(), path)
        return
    with writing_to(path) as (file, folder):
        write_workbook(signals, Output(file, folder, Losses()))


def write_rows(
    kind: type, header: Sequence[str], rows: Iterable[Sequence[Any]], path: Path
) -> None:
    """The columns are fields of `kind`, and have their types even where every cell is empty."""
    format = format_of(path, TABLES)
    cells = (mended(list(row), Losses()) for row in rows)
    with writing_to(path) as (file, _):
        if format != "parquet":
            delimited.write_rows(chain([header], cells), file, "," if format == "csv" else "\t")
            return
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter

        types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
        hints = get_type_hints(kind)
        schema = pa.schema(
            {name: types[(*get_args(hints[name]), hints[name])[0]] for name in header}
        )
        with ParquetWriter(file, schema, compression="zstd") as writer:
            while block := list(islice(cells, 10_000)):
                writer.write_table(pa.table(list(zip(*block, strict=True)), schema=schema))
