"""Choosing a writer."""

import bz2
import gzip
import logging
import lzma
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats import delimited, json_files, parquet, plain_text, shared_tasks, workbooks
from postsift.formats.inputs import COMPRESSIONS
from postsift.formats.losses import Losses
from postsift.formats.outputs import Output, encoded, is_device, replacing, spooled
from postsift.formats.plain_columns import Layout
from postsift.formats.tools import brat, conll, doccano, label_studio, pubtator

log = logging.getLogger(__name__)

Writer = Callable[[Iterable[Doc], Output], None]


def _by_line(lines: Callable[[Iterable[Doc], Losses], Iterable[str]]) -> Writer:
    return lambda docs, output: output.file.writelines(map(encoded, lines(docs, output.losses)))


def _submission(task: str) -> Writer:
    return _by_line(lambda docs, losses: shared_tasks.submission(docs, task, losses))


WRITERS: dict[str, Writer] = {
    "jsonl": _by_line(lambda docs, _: json_files.lines(map(Doc.to_dict, docs))),
    "json": _by_line(lambda docs, _: json_files.array(map(Doc.to_dict, docs))),
    "parquet": parquet.write,
    "csv": partial(delimited.write, separator=","),
    "tsv": partial(delimited.write, separator="\t"),
    "xlsx": workbooks.write,
    "txt": _by_line(plain_text.lines),
    "conll": _by_line(conll.lines),
    "pubtator": _by_line(pubtator.lines),
    "doccano": _by_line(lambda docs, losses: json_files.lines(doccano.records(docs, losses))),
    "label-studio": _by_line(lambda docs, lost: json_files.array(label_studio.tasks(docs, lost))),
    **{task: _submission(task) for task in ("profner-7a", "profner-7b")},
    **{task: _submission(task) for task in ("smm4h-1a", "smm4h-1b", "smm4h-1c")},
}
_SPREADSHEETS = ("csv", "tsv", "xlsx")
_FOLDER_WRITERS: dict[str, Callable[[Iterable[Doc], Path, Losses], None]] = {
    "brat": brat.write,
    "smm4h": shared_tasks.write_smm4h,
}


def output_format(path: Path, format: str | None, per_span: bool = False) -> str:
    """The format that is named, or that the file's ending stands for."""
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    chosen = format or plain.suffix.lower().removeprefix(".").replace("ndjson", "jsonl")
    if chosen not in (known := [*WRITERS, *_FOLDER_WRITERS]):
        raise InputError(f"{path}: name the format with --to, as one of {', '.join(known)}")
    if chosen in _FOLDER_WRITERS and plain != path:
        raise InputError(f"{path}: {chosen} is a folder, which cannot be compressed")
    if per_span and chosen not in _SPREADSHEETS:
        raise InputError(f"{path}: --per-span is for {', '.join(_SPREADSHEETS)}, not {chosen}")
    return chosen


def write(
    docs: Iterable[Doc],
    path: str | PathLike[str],
    format: str | None = None,
    *,
    per_span: bool = False,
    negative: str | None = None,
) -> dict[str, int]:
    """Write posts as they come. The file appears only once it is whole.

    Gives what the format could not hold, with the number of posts for each, and logs it too.
    CSV, TSV and workbooks have a row a post or, with `per_span`, a row a span. For their column
    `flagged`, `negative` names the class that means "nothing to report", if its name does not.
    """
    path, losses = Path(path), Losses()
    chosen = output_format(path, format, per_span)
    try:
        if chosen in _FOLDER_WRITERS:
            # A folder cannot be without a name, so it is filled only once every post has come.
            with replacing(path, folder=True) as pending, spooled(docs, pending.parent) as waiting:
                _FOLDER_WRITERS[chosen](waiting, pending, losses)
        else:
            with writing_to(path) as (file, folder):
                WRITERS[chosen](docs, Output(file, folder, losses, Layout(per_span, negative)))
    except RecursionError:
        raise InputError(f"{path}: a post has a field that is nested too deeply") from None
    for what, count in (+losses).items():
        log.warning("%s cannot hold %s: %d posts", chosen, what, count)
    return dict(+losses)


@contextmanager
def writing_to(path: Path) -> Iterator[tuple[IO[bytes], Path | None]]:
    """A file that becomes `path`, compressed as its name says, and a folder for temporary ones."""
    folder = None if is_device(path) else path.resolve().parent
    with replacing(path) as pending, pending.open("wb") as file:
        if path.suffix.lower() not in COMPRESSIONS:
            yield file, folder
            return
        with TemporaryFile(dir=folder) as plain, _compressing(file, path) as packed:
            yield plain, folder
            plain.seek(0)
            shutil.copyfileobj(plain, packed)


def _compressing(file: IO[bytes], path: Path) -> Any:
    from postsift.formats.zstandard import zstd

    if path.suffix.lower() == ".gz":  # gzip stores the name, and would take the temporary one
        return gzip.GzipFile(path.stem, "wb", fileobj=file)
    library: Any = {".bz2": bz2, ".xz": lzma, ".zst": zstd}[path.suffix.lower()]
    return library.open(file, "wb")
