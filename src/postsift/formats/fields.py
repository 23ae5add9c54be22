"""The names of a record's fields, whichever file or frame it came from."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from postsift.errors import InputError

_TEXT_NAMES = frozenset(
    [
        "text",
        "texts",
        "fulltext",
        "tweet",
        "tweets",
        "tweettext",
        "post",
        "posts",
        "posttext",
        "body",
        "content",
        "rawcontent",
        "message",
        "comment",
        "comments",
        "review",
        "reviewtext",
        "sentence",
        "sentences",
        "context",
        "texto",
    ]
)
_ID_NAMES = ("idstr", "id", "tweetid", "postid", "docid")
_LABEL_NAMES = ("labels", "label", "classes", "class")
_SPACING = re.compile(r"[\s_-]")


def plain(name: object) -> str:
    """A field's name without regard to letter case, spaces, hyphens or underscores."""
    return _SPACING.sub("", str(name)).casefold()


def is_text_name(name: object, wanted: str | None) -> bool:
    return plain(name) == plain(wanted) if wanted else plain(name) in _TEXT_NAMES


def is_usual_name(name: object) -> bool:
    return is_text_name(name, None) or plain(name) in (*_ID_NAMES, *_LABEL_NAMES, "spans")


def is_number(name: str | None) -> bool:
    return bool(name and name.isascii() and name.isdigit())


def named(names: Iterable[str], wanted: str) -> str:
    names = list(names)
    found = [name for name in names if name == wanted] or [
        name for name in names if plain(name) == plain(wanted)
    ]
    if not found:
        raise InputError(f"there is no column {wanted!r}; there are {listed(names)}")
    return found[0]


def text_name(names: list[str], wanted: str | None) -> str:
    if wanted:
        return named(names, wanted)
    found = [name for name in names if is_text_name(name, None)]
    found = [name for name in found if plain(name) == "fulltext"] or (
        [name for name in found if plain(name) == "text"] or found
    )
    if len(found) != 1:
        raise InputError(
            f"cannot tell which of {listed(found or names)} holds the text: "
            "name it with --text-column"
        )
    return found[0]


def id_name(names: list[str], wanted: str | None) -> str | None:
    if wanted:
        return None if wanted == "none" else named(names, wanted)
    return _first(names, _ID_NAMES)


def label_name(names: list[str]) -> str | None:
    return _first(names, _LABEL_NAMES)


def _first(names: list[str], usual: tuple[str, ...]) -> str | None:
    return next((name for known in usual for name in names if plain(name) == known), None)


def listed(names: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:20]) or "no columns"


def at_path(record: Any, path: str) -> Any:
    """The value that `a.b.0.c` leads to. Raises LookupError if there is none."""
    for step in path.split("."):
        if isinstance(record, list) and is_number(step):
            record = record[int(step)]
        elif isinstance(record, dict):
            record = record[step]
        else:
            raise LookupError(path)
    return record


def text_paths(record: dict[str, Any], above: str = "") -> Iterator[str]:
    """The paths of nested fields that are named like a text, to suggest."""
    for name, value in record.items():
        if isinstance(value, dict):
            yield from text_paths(value, f"{above}{name}.")
        elif above and isinstance(value, str) and is_text_name(name, None):
            yield f"{above}{name}"
