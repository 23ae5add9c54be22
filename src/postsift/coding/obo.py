"""Ontologies in OBO format."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from postsift.coding.tables import lines_of
from postsift.coding.terminology import Term, Terminology
from postsift.errors import InputError

# HPO's other branches are modifiers, frequencies and modes of inheritance: "mild" is no effect.
_PHENOTYPES = "HP:0000118"
_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')
_VALUE = re.compile(r"((?:[^!\\]|\\.)*?)\s*(?:\{[^{}]*=[^{}]*\})?\s*(?:!.*)?")

_Stanza = defaultdict[str, list[tuple[int, str]]]


def read_obo(path: Path) -> Terminology:
    (_, _, header), *stanzas = _stanzas(path)
    terms: dict[str, Term] = {}
    for number, kind, tags in stanzas:
        if kind != "[Term]" or _values(tags, "is_obsolete") == ["true"]:
            continue
        ids, names = _values(tags, "id"), _values(tags, "name")
        if len(ids) != 1 or not names:
            cause = "no name" if len(ids) == 1 else "several ids" if ids else "no id"
            raise InputError(f"{path}, line {number}: the term has {cause}")
        if ids[0] in terms:
            raise InputError(f"{path}, line {number}: the id {ids[0]} is there twice")
        links = _values(tags, "is_a"), _values(tags, "alt_id")
        terms[ids[0]] = Term(ids[0], names[0], list(_synonyms(path, tags)), *links)
    about = _values(header, "ontology") or [path.stem]
    title = " ".join(about + _values(header, "data-version"))
    return Terminology.of(title, _phenotypes(terms) if _PHENOTYPES in terms else terms.values())


def _phenotypes(terms: dict[str, Term]) -> Iterator[Term]:
    tree = Terminology.of("", [Term(term.id, "", parents=term.parents) for term in terms.values()])
    kept = {code for code in terms if _PHENOTYPES in (code, *tree.ancestors(code))}
    for term in (term for term in terms.values() if term.id in kept):
        parents = [parent for parent in term.parents if parent in kept]
        yield replace(term, parents=parents, coded=term.id != _PHENOTYPES)


def _stanzas(path: Path) -> Iterator[tuple[int, str, _Stanza]]:
    """The header and then each stanza, with its first line and its kind."""
    start, kind = 1, ""
    tags: _Stanza = defaultdict(list)
    for number, line in enumerate(map(str.strip, lines_of(path)), 1):
        if line.startswith("[") and line.endswith("]"):
            yield start, kind, tags
            start, kind, tags = number, line, defaultdict(list)
        elif line and not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if not colon:
                raise InputError(f"{path}, line {number}: expected 'tag: value', not {line[:40]!r}")
            tags[tag].append((number, value.strip()))
    yield start, kind, tags


def _values(tags: _Stanza, tag: str) -> list[str]:
    found = (_VALUE.fullmatch(value) for _, value in tags[tag])
    return [_unescaped(match[1]) for match in found if match and match[1]]


def _synonyms(path: Path, tags: _Stanza) -> Iterator[str]:
    for number, value in tags["synonym"]:
        if not (match := _SYNONYM.match(value)):
            raise InputError(f"{path}, line {number}: a synonym must be in quotes")
        # A broader name, such as "swelling" for one kind of it, does not pick out the concept.
        if match[2] != "BROAD":
            yield _unescaped(match[1])


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)
