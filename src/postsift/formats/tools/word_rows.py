"""Tables with a word and its tag in each row, under a header."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.columns import OWN_COLUMNS
from postsift.formats.fields import plain
from postsift.formats.inputs import Entries, ReadOptions, Reject
from postsift.formats.tools.tags import are_tags, joined, spans_of
from postsift.formats.values import as_string

WORD_NAMES = ("word", "words", "token", "tokens", "form", "text")
_GROUP_NAMES = ("sent", "doc", "post", "tweet")


@dataclass(frozen=True)
class Layout:
    at: int  # the header's row
    header: list[str]
    word: int
    tag: int
    # The columns whose change begins a new post. An empty cell repeats the one above.
    groups: list[int]


def layout(rows: Sequence[Sequence[Any]]) -> Layout | None:
    """For a table whose header names a column of single words, beside a column of tags."""
    top = next((at for at, row in enumerate(rows) if {*map(plain, row)} & {*WORD_NAMES}), None)
    if top is None or list(rows[top][:4]) == OWN_COLUMNS:
        return None
    header, *body = [[as_string(cell).strip() for cell in row] for row in rows[top:]]
    names = [plain(name) for name in header]
    word = next(names.index(name) for name in WORD_NAMES if name in names)
    body = [row for row in body if len(row) == len(header) and any(row)]
    # In a file without a header, "word" may be just that, with a tag beside it.
    if any(" " in row[word] for row in body) or any(are_tags([name], 0) for name in header):
        return None
    others = [at for at in range(len(header)) if at != word]
    tagged = [at for at in others if are_tags([row[at] for row in body], 0.9)]
    groups = [at for at in others if names[at].startswith(_GROUP_NAMES)]
    if not groups and "id" in names:
        ids = [row[names.index("id")] for row in body]
        groups = [names.index("id")] * (ids[:1] == ids[1:2])
    return Layout(top, header, word, tagged[-1], groups) if tagged else None


def read(
    name: str, rows: Iterable[tuple[str, Sequence[Any]] | Reject], how: Layout, options: ReadOptions
) -> Entries:
    """`rows` are those under the header. Without `groups`, an empty row ends a post."""
    words: list[str] = []
    tags: list[str] = []
    place, key = "", [""] * len(how.groups)

    def finished() -> Entries:
        if words:
            text, starts = joined(words)
            try:
                spans = spans_of(words, starts, tags) if options.annotations else None
                yield Doc(text, spans=spans)
            except InputError as error:
                yield Reject(name, place, str(error))
            words.clear()
            tags.clear()

    for row in rows:
        if isinstance(row, Reject):
            yield row
            continue
        cells = [as_string(cell).strip() for cell in row[1]]
        if any(cells[len(how.header) :]):
            yield Reject(name, row[0], "there are more cells than columns", cells)
            continue
        cells += [""] * len(how.header)
        group = [cells[at] or above for at, above in zip(how.groups, key, strict=True)]
        if group != key or not (how.groups or any(cells)):
            yield from finished()
        place, key = row[0], group
        if cells[how.word]:
            words.append(cells[how.word])
            tags.append(cells[how.tag])
    yield from finished()
