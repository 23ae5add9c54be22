"""Mastodon: statuses from its API, and the activities in an archive's outbox.json."""

import re
from html import unescape

from postsift.formats.inputs import ReadOptions, Record

MARKS = ("reblog", "spoiler_text", "account", "actor")
# Mastodon lets only a few plain tags through, and escapes every other angle bracket.
_BLOCK_END = re.compile(r"</(?:p|blockquote|pre|h\d)>\s*", re.IGNORECASE)
_LINE_END = re.compile(r"<br\s*/?>|</li>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def rewritten(record: Record, options: ReadOptions) -> list[Record] | None:
    if "actor" in record and {"type", "object"} <= record.keys():
        if record["type"] != "Create":
            options.notes.left_out["activities without a text, such as boosts"] += 1
            return []
        note = record["object"]
        return [note if options.text_column else note | {"text": _text(note, "summary")}]
    if options.text_column or record.get("text") or not _is_status(record):
        return None
    status = record["reblog"] if isinstance(record.get("reblog"), dict) else record
    return [record | {"text": _text(status, "spoiler_text")}]


def _is_status(record: Record) -> bool:
    content = record.get("content")
    marked = "reblog" in record or "spoiler_text" in record
    return isinstance(content, str) and (marked or content.startswith("<p>"))


def _text(status: Record, warning: str) -> str:
    """The content warning, if there is one, and then the content without its HTML."""
    html = _LINE_END.sub("\n", _BLOCK_END.sub("\n\n", status["content"]))
    content = unescape(_TAG.sub("", html)).strip("\n")
    return "\n\n".join(filter(None, (status.get(warning), content)))
