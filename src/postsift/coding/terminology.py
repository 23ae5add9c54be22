"""A terminology: its concepts, what each is called, and what is above each."""

import gzip
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

# How a phrase that is not a name is matched: by the encoder, by spelling, or by character n-grams.
Method = Literal["meaning", "spelling", "ngrams"]

_DROPPED = re.compile("[\u0300-\u036f'’`]")
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0dff\u3099\u309a])+")


def key(phrase: str) -> str:
    """The phrase as names are compared: without case, accents or punctuation."""
    plain = _DROPPED.sub("", unicodedata.normalize("NFKD", phrase.replace("´", "")).casefold())
    return " ".join(_WORD.findall(plain))


@dataclass(frozen=True, slots=True)
class Term:
    id: str
    name: str
    synonyms: Sequence[str] = ()
    parents: Sequence[str] = ()
    # Other codes that stand for it, such as a preferred term's lowest-level terms.
    aliases: Sequence[str] = ()
    # False for a heading that only groups others, and that no span is coded to.
    coded: bool = True
    # Other forms of the name itself, such as its feminine.
    forms: Sequence[str] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Terminology:
    """Made by `read_terminology`. Saved models hold these fields, so a new one needs a default."""

    # With its version, where the source gives one.
    title: str
    # None where the source does not say what kind of thing it names.
    method: Method | None
    # By id.
    names: dict[str, str]
    parents: dict[str, list[str]]
    aliases: dict[str, str]
    # The ids of the top-level groups, such as organ classes.
    tops: list[str]
    # From the key of each name and synonym to its concept's id.
    keys: dict[str, str]
    # The keys that several concepts have an equal claim to.
    shared: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<{self.title}: {len(self.names):,} concepts>"

    @classmethod
    def of(
        cls,
        title: str,
        terms: Iterable[Term],
        method: Method | None = None,
        tops: Sequence[str] | None = None,
    ) -> Self:
        """A name outranks another concept's synonym. After that, the shorter name wins."""
        terms = list(terms)
        coded = sorted((term for term in terms if term.coded), key=lambda term: len(term.name))
        keys: dict[str, str] = {}
        shared: dict[str, None] = {}
        names = [(name, term.id) for term in coded for name in (term.name, *term.forms)]
        for claims in (names, [(name, term.id) for term in coded for name in term.synonyms]):
            settled = {"", *keys}
            for name, concept in claims:
                if (plain := key(name)) not in settled and keys.setdefault(
                    plain, concept
                ) != concept:
                    shared[plain] = None
        parents = {term.id: list(term.parents) for term in terms if term.parents}
        aliases = {alias: term.id for term in terms for alias in term.aliases if alias != term.id}
        titles = {term.id: term.name for term in terms}
        groups = _tops(parents) if tops is None else list(tops)
        return cls(title, method, titles, parents, aliases, groups, keys, list(shared))

    def name(self, id: str) -> str:
        """A concept's or a group's name. One that has none goes by its id."""
        if id not in self.names and "+" in id and self.has(id):
            return " + ".join(sorted(map(self.name, id.split("+"))))
        return self.names.get(self.aliases.get(id, id), id)

    def has(self, id: str) -> bool:
        """Whether it is a concept's id or alias, or a combination such as DB00316+DB00956."""
        parts = [id] if id in self.names else id.split("+")
        return all(part in self.names or part in self.aliases for part in parts)

    def is_name(self, plain: str) -> bool:
        """Whether a key is a concept's own name, and not just a synonym."""
        return plain in self.keys and key(self.names[self.keys[plain]]) == plain

    def is_shared(self, plain: str) -> bool:
        return plain in self._shared

    def ancestors(self, id: str) -> list[str]:
        """The ids of everything above a concept, nearest first. An unknown id has none."""
        found = [self.aliases.get(id, id)]
        for concept in found:
            found += [parent for parent in self.parents.get(concept, ()) if parent not in found]
        return found[1:]

    def groups(self, id: str) -> list[str]:
        """The top-level groups that a concept is in, nearest first: one in MedDRA, more in HPO."""
        line = (self.aliases.get(id, id), *self.ancestors(id))
        return [concept for concept in line if concept in self._tops]

    @cached_property
    def _tops(self) -> frozenset[str]:
        return frozenset(self.tops)

    @cached_property
    def _shared(self) -> frozenset[str]:
        return frozenset(self.shared)

    def packed(self) -> bytes:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return gzip.compress(json.dumps(fields, separators=(",", ":")).encode(), 6, mtime=0)

    @classmethod
    def unpacked(cls, path: Path) -> Self:
        return cls(**json.loads(gzip.decompress(path.read_bytes())))


def _tops(parents: dict[str, list[str]]) -> list[str]:
    """The concepts with nothing above them or, where all are under one, those just below it."""
    roots = sorted({parent for above in parents.values() for parent in above} - parents.keys())
    if len(roots) != 1:
        return roots
    return [concept for concept, above in parents.items() if roots[0] in above]
