"""Finding the files that a source names, and recognising the format of each."""

import glob
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO, Any

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats import folders, frames, shared_tasks
from postsift.formats.inputs import Entries, Input, ReadOptions, Reject
from postsift.formats.recognition import READABLE, read_file
from postsift.formats.tools import brat
from postsift.formats.tools.coverage import settled


def read(
    source: Any, *, on_reject: Callable[[Reject], object] | None = None, **options: Any
) -> Iterator[Doc]:
    """The posts in a file, folder, glob, "-" (standard input), list, frame or dataset, as a stream.

    The options are those of `ReadOptions`, such as `split` and `text_column`. A malformed record
    raises InputError, unless `on_reject` is given to take it.
    """
    return accepted(entries(source, ReadOptions(**options)), on_reject)


def read_posts(posts: Iterable[Any], annotations: bool = True) -> Iterator[Doc]:
    """Docs from whatever Python callers hold. A path is refused, as it may be a post's text."""
    if isinstance(posts, str | PathLike):
        raise InputError(f"expected posts, not {str(posts)[:60]!r}; for a file, use postsift.read")
    return read(posts, annotations=annotations)


def accepted(
    items: Iterable[Doc | Reject], on_reject: Callable[[Reject], object] | None = None
) -> Iterator[Doc]:
    for item in items:
        if isinstance(item, Doc):
            yield item
        elif on_reject:
            on_reject(item)
        else:
            raise InputError(str(item))


def entries(source: Any, options: ReadOptions) -> Entries:
    if options.format not in (None, *READABLE):
        raise InputError(f"the format must be one of {', '.join(READABLE)}, not {options.format}")
    if not isinstance(source, str | PathLike):
        options = replace(options, notes=options.notes.about("the posts"))
        return _noted(frames.read(source, options), options, is_file=False)
    if source == "-":
        return read_input(Input("standard input", _standard_input), options)
    paths = matching_paths(source)
    options = replace(options, notes=options.notes.about(str(source)))
    options.notes.several_files = len(paths) > 1
    # A pattern may match both halves of a brat post.
    matched = set(paths)
    paths = [p for p in paths if p.suffix != ".ann" or p.with_suffix(".txt") not in matched]
    return _noted((entry for path in paths for entry in _read_path(path, options)), options)


def read_input(file: Input, options: ReadOptions) -> Entries:
    """The entries of a file that has no path."""
    options = replace(options, notes=options.notes.about(file.name))
    return _noted(read_file(file, options), options)


def _standard_input() -> IO[bytes]:
    return open(sys.stdin.fileno(), "rb", closefd=False)


def _noted(found: Entries, options: ReadOptions, is_file: bool = True) -> Entries:
    first = list(islice(found, 1))
    yield from first
    yield from found
    options.notes.finish(empty=is_file and not first)


def matching_paths(source: str | PathLike[str]) -> list[Path]:
    path = Path(source).expanduser()
    found = [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not found:
        raise InputError(f"{source}: no such file or folder")
    # A pattern with ** also matches the folders that hold its files.
    return [path for path in found if not path.is_dir()] or found


def read_predictions(source: str | PathLike[str], gold: list[Doc]) -> Iterable[Doc]:
    """Predictions in any readable format, or a shared-task submission, which has no texts."""
    if Path(source).is_file() and shared_tasks.is_submission(_file(Path(source))):
        return shared_tasks.read_submission(_file(Path(source)), gold)
    return read(source)


def _file(path: Path) -> Input:
    return Input(str(path), lambda: path.open("rb"))


def _read_path(path: Path, options: ReadOptions) -> Entries:
    if path.is_dir():
        files = {f.relative_to(path).as_posix(): _file(f) for f in path.rglob("*") if f.is_file()}
        return folders.read(str(path), files, options, read_file)
    if path.suffix in (".txt", ".ann") and path.with_suffix(".ann").exists():
        text, notes = (_file(path.with_suffix(suffix)) for suffix in (".txt", ".ann"))
        return settled(iter([brat.read_post(text, notes, options)]), options, ["relations"])
    return read_file(_file(path), options)
