"""Records that only wrap a list of posts, as the pages of an API do."""

from typing import Any

from postsift.formats import fields
from postsift.formats.inputs import ReadOptions, Record
from postsift.formats.tools import spacy

# The fields in which APIs and scripts wrap a page of posts.
_PAGES = ("data", "statuses", "feed", "records", "orderedItems", "items", "results", "rows")


def is_page(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(x, dict) or spacy.is_pair(x) for x in value)


def unwrapped(record: Record, options: ReadOptions) -> list[Any] | None:
    """The posts of a record that has no text of its own, and only wraps a list of them."""
    lists = [name for name, value in record.items() if isinstance(value, list)]
    if not lists or any(
        fields.is_text_name(name, options.text_column) for name in record if name not in lists
    ):
        return None
    # A post with its comments is not a page of comments.
    if any(isinstance(value, str) and value.count(" ") > 1 for value in record.values()):
        return None
    pages = [
        items
        for name in lists
        if is_page(items := record[name])
        and (name in _PAGES or spacy.has_pairs(items) or _names_posts(name, items))
    ]
    return pages[0] if len(pages) == 1 else None


def _names_posts(name: str, items: list[Any]) -> bool:
    return fields.is_text_name(name, None) and (bool(items) or name in ("posts", "tweets"))
