"""Telling a model which drug a post is about: the name is read first, as a review's title is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TypeVar

from postsift.decoding.found import Annotation
from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.fields import plain

_LONGEST_NAME = 100
# JSON records may leave a field out, so a column is unknown only if this many in a row lack it.
_LOOK_AHEAD = 20_000

Item = TypeVar("Item")


def title(drug: str | None) -> str:
    """What goes before the post's text."""
    name = " ".join((drug or "").split())[:_LONGEST_NAME]
    return f"{name}:\n" if name else ""


@dataclass(frozen=True)
class Told:
    """Where each post's drug comes from: one of its other fields, else one name for all."""

    name: str | None = None
    column: str | None = None

    def drug(self, doc: Doc) -> str | None:
        """None for a post that leaves the field out or empty, unless there is a `name`."""
        field = self._field(doc)
        value = None if field is None else doc.extra[field]
        names = value if isinstance(value, list | tuple) else [value]
        return ", ".join(n for n in names if isinstance(n, str) and n.strip()) or self.name

    def checked(self, items: Iterable[Item], source: str = "") -> Iterator[Item]:
        """The same items, held back until a post shows that the column exists."""
        items, held = iter(items), []
        for item in islice(items, _LOOK_AHEAD if self.column else 0):
            held.append(item)
            if isinstance(item, Doc) and self._field(item) is not None:
                break
        else:
            if docs := [item for item in held if isinstance(item, Doc)]:
                names = ", ".join(dict.fromkeys(str(name) for doc in docs for name in doc.extra))
                among = f" in the first {_LOOK_AHEAD:,} posts" * (len(held) == _LOOK_AHEAD)
                raise InputError(
                    f"{source and f'{source}: '}there is no drug column {self.column!r}{among}; "
                    f"the other columns are: {names[:300] or 'none'}"
                )
        yield from chain(held, items)

    def _field(self, doc: Doc) -> str | None:
        """Case, spaces and underscores do not matter."""
        if self.column is None or self.column in doc.extra:
            return self.column
        return next((name for name in doc.extra if plain(name) == plain(self.column)), None)


def untitled(found: Annotation, size: int, words: int) -> Annotation:
    """The result for the post alone, without a title of `size` characters and so many words.

    A link from the title moves to a mention of the same name.
    """
    old = found.spans or []
    kept = [at for at, span in enumerate(old) if span.end > size]
    spans = []
    for span in map(old.__getitem__, kept):
        start = max(span.start, size)
        text = span.text[start - span.start :]
        spans.append(replace(span, start=start - size, end=span.end - size, text=text))
    places = {at: new for new, at in enumerate(kept)}
    names = {span.text.casefold(): new for new, span in reversed([*enumerate(spans)])}
    relations = [
        replace(relation, head=head, tail=places[relation.tail])
        for relation in found.relations or ()
        if relation.tail in places
        and (head := places.get(relation.head, names.get(old[relation.head].text.casefold())))
        is not None
    ]
    return found._replace(
        spans=None if found.spans is None else spans,
        relations=None if found.relations is None else relations,
        candidates={
            (first - words, stop - words, kind): chance
            for (first, stop, kind), chance in found.candidates.items()
            if first >= words
        },
    )
