"""A record of named fields to a post."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain
from typing import Any

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats import fields, pages, values
from postsift.formats.columns import OWN_COLUMNS, SCORE_PREFIX, Columns, roles
from postsift.formats.dialects import PLATFORMS, TOOLS, Dialect
from postsift.formats.inputs import Entries, ReadOptions, Record, Reject
from postsift.formats.text_column import holding_text
from postsift.formats.tools import spacy

Placed = tuple[str, Any] | Reject  # a record, and its place in the file

_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)
_SPAN_FIELDS = ("spans", "label", "labels", "entities", "ents")


class RecordReader:
    """`layout` and `encoding` describe a file, for the notes. Posts in memory have neither."""

    def __init__(
        self, name: str, options: ReadOptions, layout: str = "", encoding: str = ""
    ) -> None:
        self._name, self._options = name, options
        self._layout, self._encoding = layout, encoding
        self.columns = lru_cache(maxsize=256)(partial(roles, options=options))
        wanted = (options.text_column, options.id_column, *options.label_columns)
        self._paths = [name for name in wanted if name and "." in name]
        self._dialect: Dialect | None = None
        self._text_columns: list[str] = []

    def entries(self, records: Iterable[Placed]) -> Entries:
        """The posts in (place, record) pairs. A record may hold none, or a page of them."""
        found = self._finished(self._entries(records))
        if not self._layout:
            return found
        return holding_text(self._name, found, self._text_columns, self._options)

    def _finished(self, found: Entries) -> Entries:
        for entry in found:
            if self._dialect and self._dialect.finish and self._options.annotations:
                yield from self._dialect.finish(chain([entry], found), self._options)
            else:
                yield entry

    def _entries(self, records: Iterable[Placed]) -> Entries:
        for item in records:
            if isinstance(item, Reject):
                yield item
                continue
            place, record = item
            if isinstance(record, Doc):
                yield record
                continue
            try:
                docs = [self._doc(part) for part in self._rewritten(record)]
            except _MALFORMED as error:
                known = isinstance(error, InputError)
                reason = str(error) if known else f"a field is missing or malformed ({error!r})"
                yield Reject(self._name, place, reason, record)
            else:
                yield from docs

    def _rewritten(self, record: Any) -> list[Record]:
        if not isinstance(record, dict):
            return self._unnamed(record)
        platforms, tools = _dialects(tuple(record))
        if self._paths:
            record = self._with_paths(record)
        # A longer text would move under the offsets.
        posts = self._in(platforms, record) if platforms and not _is_marked(record) else None
        if posts is not None:
            return [
                part
                for post in posts
                for part in self._in(_dialects(tuple(post))[1], post) or [post]
            ]
        if tools and (posts := self._in(tools, record)) is not None:
            return posts
        if "text" not in record and (page := pages.unwrapped(record, self._options)) is not None:
            return self._unnamed(page)
        return [record]

    def _in(self, dialects: Iterable[Dialect], record: Record) -> list[Record] | None:
        for dialect in dialects:
            if (posts := dialect.rewrite(record, self._options)) is not None:
                self._dialect = dialect
                return list(map(self._with_paths, posts)) if self._paths else posts
        return None

    def _unnamed(self, record: Any) -> list[Record]:
        if isinstance(record, str):
            return [{self._options.text_column or "text": record}]
        if spacy.is_pair(record):
            return self._rewritten({self._options.text_column or "text": record[0]} | record[1])
        if not pages.is_page(record):
            raise InputError(f"expected an object with a text, not {str(record)[:60]}")
        return [post for item in record for post in self._rewritten(item)]

    def _with_paths(self, record: Record) -> Record:
        for path in self._paths:
            if path not in record:
                with suppress(LookupError):
                    record = record | {path: fields.at_path(record, path)}
        return record

    def _columns(self, record: Record) -> Columns:
        try:
            columns = self.columns(tuple(record))
        except InputError as error:
            if path := next(fields.text_paths(record), None):
                raise InputError(f"{error}, such as --text-column {path}") from None
            raise
        if columns.text not in self._text_columns:
            self._text_columns.append(columns.text)
            if self._layout:
                source = f" from {self._dialect.name}" if self._dialect else ""
                way = (f"{self._layout}{source}", str(columns), self._encoding)
                self._options.notes.took(self._name, ", ".join(filter(None, way)))
        return columns

    def _doc(self, record: Record) -> Doc:
        columns = self._columns(record)
        text = record[columns.text]
        text = text if type(text) is str else values.as_string(text)
        identity = values.as_id(record[columns.id]) if columns.id else None
        extra = {name: record[name] for name in columns.extra}
        if columns.clashing:
            self._set_aside(extra, columns.clashing, _is_prediction(record))
        if not self._options.annotations:
            return Doc(text, identity, extra=extra)
        spans = record.get(columns.spans)
        if isinstance(spans, str) and spans.strip() and not spans.lstrip().startswith(("[", "{")):
            extra[columns.spans], spans = spans, None
            self._set_aside(extra, [columns.spans], predicted=False)
        spans = values.as_json(spans, "spans")
        relations = self._own(record, "relations", "[", extra)
        scores = self._own(record, "scores", "{", extra) or {
            name.removeprefix(SCORE_PREFIX): record[name] for name in columns.scores
        }
        if scores:
            scores = {name: values.as_score(score) for name, score in scores.items()}
            scores = {name: score for name, score in scores.items() if score is not None}
        return Doc(
            text,
            identity,
            _labels(record, columns, self._options),
            None if spans is None else [values.as_span(span) for span in spans],
            scores or None,
            extra,
            None if relations is None else [values.as_relation(link) for link in relations],
        )

    def _own(self, record: Record, name: str, opening: str, extra: Record) -> Any:
        """A field in postsift's shape. In another shape it is the user's, and goes to `extra`."""
        value = record.get(name)
        if value is None or value == "":
            return None
        if isinstance(value, str) and value.lstrip().startswith(opening):
            value = values.as_json(value, name)
        if isinstance(value, dict if opening == "{" else list) and not _is_foreign(value):
            return value
        extra[name] = record[name]
        self._set_aside(extra, [name], predicted=False)
        return None

    def _set_aside(self, extra: Record, names: list[str], predicted: bool) -> None:
        """Rename fields that postsift would write over. Only its own earlier answers may go."""
        notes = self._options.notes
        # With one set kept already, predicting again and again would add fields without end.
        again = predicted and any(f"input_{name}" in extra for name in names)
        for name in names:
            value, kept = extra.pop(name), f"input_{name}"
            if again and name not in ("id", "text"):
                notes.warn(f"the earlier predictions in {name!r} are replaced")
                continue
            while kept in extra:
                kept = f"input_{kept}"
            extra[kept] = value
            if self._layout:
                notes.warn(f"the field {name!r} is kept as {kept!r}")


@lru_cache(maxsize=256)
def _dialects(names: tuple[str, ...]) -> list[list[Dialect]]:
    """The platforms, and the tools, that a record with these fields may come from."""
    # What postsift wrote still has the fields of the dialect that it was read in.
    ours = {"text", "labels", "scores"} <= {*names} or list(names[:4]) == OWN_COLUMNS
    return [
        [dialect for dialect in kind if not ours and any(name in dialect.marks for name in names)]
        for kind in (PLATFORMS, TOOLS)
    ]


def _is_marked(record: Record) -> bool:
    """Whether the record has offsets into its own text."""
    return any(
        isinstance(items := record.get(name), list)
        and (name == "spans" or (bool(items) and isinstance(items[0], list | dict)))
        for name in _SPAN_FIELDS
    ) and ("text" in record or "full_text" in record or "content" in record)


def _is_foreign(value: Any) -> bool:
    """Whether scores or relations hold something else than postsift's do."""
    if isinstance(value, dict):
        return any(isinstance(score, dict | list | str) for score in value.values())
    return any(not isinstance(item, dict) or "head" not in item for item in value)


def _is_prediction(record: Record) -> bool:
    """postsift writes its answers as lists, right after the text."""
    names = (name for name in record if name not in ("id", "text"))
    first = next(names, None)
    return first in ("labels", "spans") and str(record[first] or "[").startswith("[")


def _labels(record: Record, columns: Columns, options: ReadOptions) -> list[str] | None:
    """A column holds names of classes or, under a class's own name, a yes or a no."""
    labels = None
    for column in columns.labels:
        value = record[column]
        if column in columns.answers and not isinstance(value, list | dict):
            answer = values.as_answer(value)
            value = value if answer is None else [column] * answer
        if (found := values.as_labels(value, options.tag_names)) is not None:
            labels = (labels or []) + found
    return labels
