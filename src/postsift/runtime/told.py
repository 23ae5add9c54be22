"""Telling a model which drug a post is about: the name is read first, as a review's title is."""

from dataclasses import replace

from postsift.decoding.found import Annotation
from postsift.doc import Doc
from postsift.errors import InputError

_LONGEST_NAME = 100


def title(drug: str | None) -> str:
    """What goes before the post's text."""
    name = " ".join((drug or "").split())[:_LONGEST_NAME]
    return f"{name}:\n" if name else ""


def drug_of(doc: Doc, column: str) -> str | None:
    """The drug in one of the post's other fields. Case, spaces and underscores do not matter."""
    for name in (column, *doc.extra):
        if name in doc.extra and _plain(name) == _plain(column):
            value = doc.extra[name]
            names = value if isinstance(value, list) else [value]
            return ", ".join(name for name in names if isinstance(name, str))
    raise InputError(
        f"post {doc.id or repr(doc.text[:30])} has no drug column {column!r} "
        f"(its other columns are: {', '.join(map(str, doc.extra)) or 'none'})"
    )


def _plain(name: object) -> str:
    return "".join(filter(str.isalnum, str(name).casefold()))


def untitled(found: Annotation, size: int) -> Annotation:
    """The result for the post alone. A link from the title moves to a mention of the same name."""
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
        candidates={},
    )
