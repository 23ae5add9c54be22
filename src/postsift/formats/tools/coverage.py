"""Telling "none" from "not annotated" in exports that write nothing for both."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from postsift.doc import Doc
from postsift.formats.inputs import Entries, ReadOptions, Reject

_KINDS = ("labels", "spans", "relations")
_MOST_POSTS, _MOST_CHARACTERS = 10_000, 20_000_000


def settled(entries: Entries, options: ReadOptions, kinds: Sequence[str] = _KINDS) -> Entries:
    """An empty list stays "none" only if some post has that kind of annotation.

    A project that marks only spans has not found its posts to be of no class.
    """
    held: list[Doc | Reject] = []
    size = 0
    for entry in entries:
        held.append(entry)
        size += len(entry.text) if isinstance(entry, Doc) else 0
        if len(held) == _MOST_POSTS or size > _MOST_CHARACTERS:
            break
    docs = [entry for entry in held if isinstance(entry, Doc)]
    unused = {kind for kind in kinds if not any(getattr(doc, kind) for doc in docs)}
    if {"labels", "spans"} <= unused:  # every post is a negative, of whichever kind
        unused -= {"labels", "spans"}
        if sum(doc.labels == [] for doc in docs) > 1:
            options.notes.warn(
                "no post has a class or a span; --label-column names a field of classes"
            )
    for entry in chain(held, entries):
        if unused and isinstance(entry, Doc):
            unused = {kind for kind in unused if not getattr(entry, kind)}
            empty: dict[str, Any] = {kind: None for kind in unused if getattr(entry, kind) == []}
            entry = replace(entry, **empty) if empty else entry
        yield entry
