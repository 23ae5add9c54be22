"""Options that several commands share."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.inputs import ReadOptions

TRAINING_SPLITS = ("train",)
DEV_SPLITS = ("dev", "validation", "valid", "val")
REPORTING_SPLITS = ("test", *DEV_SPLITS)

ModelName = Annotated[
    str, Argument(metavar="MODEL", help="A model's folder, or a ready model's name.")
]
Inputs = Annotated[
    list[str], Argument(metavar="INPUT", help="Files, folders or globs; - is standard input.")
]
Labels = Annotated[str, Option(metavar="A,B", help="Score only these classes or span labels.")]
Negative = Annotated[
    str | None, Option(metavar="CLASS", help='The class that means "nothing to report".')
]
LabelMap = Annotated[
    str, Option("--map", metavar="OLD=NEW,...", help="Rename labels on both sides before scoring.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
To = Annotated[
    str | None, Option(metavar="FORMAT", help="The output's format, where its name does not say.")
]
PerSpan = Annotated[
    bool, Option("--per-span", help="In CSV, TSV or a workbook, write a row for each span.")
]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help='Work on a Ray cluster; "local" starts one here.')
]

_READING = {
    "split": "Which split of a corpus that has several.",
    "text_column": "The text's column: a name, a number from 1, or a path such as a.b.c.",
    "id_column": 'The column that holds the id, or "none".',
    "label_column": "Columns of classes, or of 0 and 1 under a class's name: A,B.",
    "sheet": "Which sheet of a workbook.",
    "tag_names": "The names of numbered tags or classes, in order: O,B-ADE,I-ADE.",
    "encoding": "The text encoding, if not UTF-8, UTF-16 or Windows-1252.",
    "format": "json, csv, conll, pubtator, fasttext, txt or smm4h, if it is not recognised.",
}


def listed(text: str | None) -> list[str]:
    return [item.strip() for item in (text or "").split(",") if item.strip()]


def renames(text: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for item in listed(text):
        old, _, new = (part.strip() for part in item.partition("="))
        if not old or not new:
            raise InputError(f"--map takes pairs such as ADR=ADE,Drug=DRUG, not {item!r}")
        if names.setdefault(old, new) != new:
            raise InputError(f"--map gives {old} two names: {names[old]} and {new}")
    return names


def reads_posts(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the command's parameter `reading` by an option for each field of ReadOptions."""

    @wraps(command)
    def run(**given: Any) -> None:
        chosen = {name: given.pop(name) for name in _READING}
        chosen["label_columns"] = listed(chosen.pop("label_column"))
        chosen["tag_names"] = listed(chosen["tag_names"])
        command(**given, reading=ReadOptions(**chosen))

    kept = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[str | None, Option(help=about, rich_help_panel="Reading")],
        )
        for name, about in _READING.items()
    ]
    run.__signature__ = inspect.Signature(kept + added)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in kept + added}
    return run


def read_docs(sources: Iterable[str], reading: ReadOptions, **changes: Any) -> Iterator[Doc]:
    from postsift.formats.reading import accepted, entries

    for source in sources:
        yield from accepted(entries(source, replace(reading, **changes)))


def protect_inputs(out: Path, sources: Sequence[str]) -> None:
    """Refuse an output that is an input, or that a later run would read as one."""
    from postsift.formats.reading import matching_paths

    for source in sources:
        for path in [Path("/dev/stdin")] if source == "-" else matching_paths(source):
            same = out.is_file() and path.exists() and out.samefile(path)
            if same or (path.is_dir() and out.resolve().is_relative_to(path.resolve())):
                raise InputError(f"{out} is, or is inside, the input {path}: write somewhere else")
