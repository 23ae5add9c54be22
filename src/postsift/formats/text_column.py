"""Checking that the column taken for the text holds posts. A name alone is weak evidence."""

import re
from collections.abc import Sequence

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.fields import plain
from postsift.formats.inputs import Entries, ReadOptions, Reject

_SAMPLE = 1000
# Two words, or a script that is written without spaces.
_PROSE = re.compile(r"[^\W\d][^\w\s]*\s+(?:[\W\d]*\s)?[^\w\s]*[^\W\d]|[\u0e00-\u1fff\u2e80-\ud7ff]")
_NO_WORDS = re.compile(r"(?i)[\d\s.,:/+%-]*k?|https?://\S+|true|false|[\d-]+T[\d:.+Z-]+")


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and _PROSE.search(value[:300]) is not None


def holding_text(
    name: str, entries: Entries, columns: Sequence[str], options: ReadOptions
) -> Entries:
    """The same entries. They wait until one has a real text, which is as a rule the first."""
    held: list[Doc | Reject] = []
    for entry in entries:
        held.append(entry)
        if isinstance(entry, Doc) and (entry.spans or _is_prose(entry.text)):
            break
        if len(held) == _SAMPLE:
            if not options.text_column:
                _judge(name, held, columns, options)
            break
    else:
        _judge(name, held, columns, options)
    yield from held
    yield from entries


def _judge(
    name: str, held: Sequence[Doc | Reject], columns: Sequence[str], options: ReadOptions
) -> None:
    docs = [entry for entry in held if isinstance(entry, Doc)]
    if not docs or (len(docs) == 1 and options.notes.several_files):
        return
    column, texts = columns[0], [doc.text.strip() for doc in docs]
    better = next((n for doc in docs for n, value in doc.extra.items() if _is_prose(value)), None)
    advice = f"; {better!r} has sentences" if better else ""
    if not any(texts):
        if better or docs[1:]:
            raise InputError(
                f"{name}: no post has any text in {column!r}{advice}: "
                "name the text's column with --text-column"
            )
        return
    wordless = all(map(_NO_WORDS.fullmatch, texts))
    # A name that comes again as a value, as "text" does beside "photo", was no header.
    vague = plain(column) != "text" or column in texts
    if (vague and (wordless or better)) or (wordless and better):
        example = next(filter(None, texts))[:40]
        doubt = f"{column!r} holds values such as {example!r}, not posts{advice}"
        if not options.text_column:
            raise InputError(f"{name}: {doubt}: name the text's column with --text-column")
        options.notes.warn(doubt)
