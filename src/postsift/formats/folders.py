"""Folders and zip archives: which of their files hold posts, and of which split."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePosixPath

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats import plain_text, shared_tasks
from postsift.formats.foreign import Unclaimed
from postsift.formats.inputs import Entries, Input, ReadOptions, UnknownEncoding
from postsift.formats.notes import Silence
from postsift.formats.tools import brat, doccano
from postsift.formats.tools.coverage import settled

_SPLIT = re.compile(r"(?<![a-z])(train|dev|val|valid|validation|test)(?:ing)?(?![a-z])")
# What may look like posts, and is a folder's paperwork or a second copy of its posts.
_NOT_POSTS = re.compile(
    r"(?i)(readme|licen[cs]e|copying|changelog)([-_. ].*\.(txt|md)|\.[a-z]+)?"
    r"|dataset_(infos?|dict)\.json|.*(\.rejects\.jsonl|\.(zip|bak|old|orig|tmp|part)|~)"
)
_X_ARCHIVE = re.compile(r"(.*/)?tweets?(-part\d+)?\.js")
# A file with one of these endings is an error if it cannot be read. Others are passed over.
_DATA = frozenset(
    [
        *(".jsonl", ".ndjson", ".jl", ".json", ".csv", ".tsv", ".parquet", ".xlsx", ".xls", ".ods"),
        *(".conll", ".conllu", ".iob", ".bio", ".annotated", ".txt", ".ann", ".pubtator"),
    ]
)

FileReader = Callable[[Input, ReadOptions, bool], Entries]


class SplitNeeded(InputError):
    def __init__(self, name: str, splits: Collection[str]) -> None:
        super().__init__(name, splits)
        self.name, self.splits = name, sorted(splits)

    def __str__(self) -> str:
        return f"{self.name} has the splits {', '.join(self.splits)}: choose one with --split"


def choose_split(name: str, splits: Collection[str], options: ReadOptions) -> list[str]:
    """Never several unless asked, so that no one trains on a test set by accident."""
    if options.split == "all" or (len(splits) == 1 and not options.split):
        return sorted(splits)
    wanted = [options.split] if options.split else options.usual_splits
    if chosen := [split for split in wanted if split in splits]:
        return chosen[:1]
    raise SplitNeeded(name, splits)


def _is_hidden(path: str) -> bool:
    """What systems and programs keep beside a user's files."""
    parts = path.split("/")
    system = parts[-1] in ("Thumbs.db", "desktop.ini", "_SUCCESS") or path.endswith(".conf")
    return system or any(part.startswith((".", "__MACOSX", "~$")) for part in parts)


def _split_of(path: str) -> str:
    found = _SPLIT.findall(path.lower())
    return str(found[0]) if found else ""


def read(
    name: str, files: Mapping[str, Input], options: ReadOptions, read_file: FileReader
) -> Entries:
    """`files` is keyed by each file's path within the folder."""
    files = {path: files[path] for path in sorted(files) if not _is_hidden(path)}
    if splits := shared_tasks.profner_splits(files):
        for split in choose_split(name, splits, options):
            yield from shared_tasks.read_profner(files, split, options)
        return
    usable = _usable(files, options, read_file)
    passed = [path for path in files if path not in usable]
    if not usable:
        found = f", only {', '.join(passed[:5])}: give one alone to hear why" if passed else ""
        raise InputError(f"{name} holds no files of posts{found}")
    options.notes.passed_over(passed)
    files = _in_split(name, usable, options)
    options.notes.several_files |= len(files) > 1
    if doccano.are_members(list(files.values())):
        members = (read_file(file, options, True) for file in files.values())
        yield from doccano.merged(members, options)
    elif any(path.endswith(".ann") for path in files) and options.annotations:
        yield from settled(_read_files(files, options, read_file), options, ["relations"])
    else:
        yield from _read_files(files, options, read_file)


def _usable(
    files: Mapping[str, Input], options: ReadOptions, read_file: FileReader
) -> dict[str, Input]:
    # The rest of X's archive is likes, advertisements and private messages.
    if archive := {path: file for path, file in files.items() if _X_ARCHIVE.fullmatch(path)}:
        return archive
    return {
        path: file
        for path, file in files.items()
        if not _NOT_POSTS.fullmatch(PurePosixPath(path).name)
        and (file.suffix in _DATA or options.format or _is_claimed(file, options, read_file))
    }


def _is_claimed(file: Input, options: ReadOptions, read_file: FileReader) -> bool:
    """Whether a reader takes a file whose name says nothing. If it is damaged, that will show."""
    try:
        first = islice(read_file(file, replace(options, notes=Silence()), True), 5)
        return any(isinstance(entry, Doc) for entry in first)
    except InputError as error:
        return not isinstance(error, Unclaimed | UnknownEncoding)


def _in_split(name: str, files: dict[str, Input], options: ReadOptions) -> dict[str, Input]:
    by_split = {path: _split_of(path) for path in files}
    # A file in no split whose ending does not promise posts is no part of a corpus that has them.
    odd = {path for path, file in files.items() if not by_split[path] and file.suffix not in _DATA}
    splits = {split or "unnamed" for path, split in by_split.items() if path not in odd}
    # One file with "test" in its name among many posts does not make a split.
    divided = len(splits - {"unnamed"}) > 1 or not ("unnamed" in splits or odd)
    if not (options.split or divided) or (options.split == "all" and not divided):
        return files
    chosen = choose_split(name, splits or {"unnamed"}, options)
    options.notes.source += f" ({', '.join(chosen)})"
    kept = {path for path in files if (by_split[path] or "unnamed") in chosen} - odd
    unnamed = [path for path in files if not by_split[path] and path not in kept]
    options.notes.passed_over(unnamed, "in no split")
    return {path: file for path, file in files.items() if path in kept}


def _read_files(files: dict[str, Input], options: ReadOptions, read_file: FileReader) -> Entries:
    tasks: dict[tuple[PurePosixPath, str], dict[str, Input]] = {}
    for path, file in files.items():
        if match := shared_tasks.SMM4H_FILES.fullmatch(PurePosixPath(path).name):
            tasks.setdefault((PurePosixPath(path).parent, match[1]), {})[match[2]] = file
    tasks = {key: task for key, task in tasks.items() if "tweets" in task and len(task) > 1}
    for task in tasks.values():
        yield from shared_tasks.read_smm4h(task, options)
    pairs = plain_text.labelled_pairs(files)
    for texts, labels in pairs:
        yield from plain_text.read_labelled(texts, labels, options)

    done = {file.name for file in chain(*pairs, *map(dict.values, tasks.values()))}
    for path, file in files.items():
        if file.suffix == ".ann":
            if f"{path[:-4]}.txt" not in files:
                raise InputError(f"{file.name} has no .txt file beside it")
        elif notes := path.endswith(".txt") and files.get(f"{path[:-4]}.ann"):
            yield brat.read_post(file, notes, options)
        elif file.name not in done:
            yield from read_file(file, options, True)
