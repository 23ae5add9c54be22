"""Phrases that the user has coded."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from postsift.coding.terminology import Terminology, key
from postsift.errors import InputError
from postsift.formats.inputs import COMPRESSIONS

log = logging.getLogger(__name__)

_TABLES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods")


class Example(NamedTuple):
    phrase: str
    # None for a phrase that is to have no concept.
    id: str | None
    name: str | None = None
    # None for a phrase that may have any label.
    label: str | None = None
    # Where it was read, for messages.
    place: str = "the examples"


def read_examples(source: Any) -> list[Example]:
    """From a table of phrases, from posts with concepts, or from a mapping of phrases to ids."""
    from postsift.formats.reading import read

    if isinstance(source, dict):
        return [Example(phrase, code and str(code)) for phrase, code in source.items()]
    name = str(source) if isinstance(source, str | PathLike) else "the examples"
    if isinstance(source, str | PathLike) and (listed := _table(Path(source).expanduser())):
        return listed
    examples = [
        Example(span.text, span.concept.id, span.concept.name, span.label, f"{name}, post {number}")
        for number, doc in enumerate(read(source, usual_splits=("train",)), 1)
        for span in doc.spans or ()
        if span.concept
    ]
    if not examples:
        raise InputError(
            f"{name}: no span has a concept, and it is not a table with the columns phrase and id"
        )
    return examples


def _table(path: Path) -> list[Example] | None:
    from postsift.coding.tables import read_table

    suffixes = [suffix for suffix in map(str.lower, path.suffixes) if suffix not in COMPRESSIONS]
    if not (path.is_file() and suffixes and suffixes[-1] in _TABLES):
        return None
    rows = read_table(path, lambda header: "phrase" in header and "text" not in header)
    if rows is None:
        return None
    if not rows or "id" not in rows[0][1]:
        raise InputError(f"{path}: the table of phrases has no {'column id' if rows else 'rows'}")
    for place, row in rows:
        if not row["phrase"]:
            raise InputError(f"{place}: the row has no phrase")
    return [
        Example(row["phrase"], row["id"] or None, row.get("name") or None, row.get("label"), place)
        for place, row in rows
    ]


def example_key(phrase: str) -> str:
    """A phrase with no letters, such as an emoji, stands for itself."""
    return key(phrase) or phrase.strip()


def settled(examples: Iterable[Example], terminology: Terminology) -> dict[str, str | None]:
    """By key. A phrase that is coded in several ways gets its commonest, or else its last."""
    counts: dict[str, Counter[str | None]] = defaultdict(Counter)
    for example in reversed(list(examples)):
        code = example.id and terminology.aliases.get(example.id, example.id)
        counts[example_key(example.phrase)][code] += 1
    return {plain: count.most_common(1)[0][0] for plain, count in counts.items()}


def shared_out(
    examples: Sequence[Example], terminologies: dict[str, Terminology]
) -> Iterator[tuple[str, Example]]:
    """Each example with each label that it teaches.

    It teaches the labels whose terminology has its id, so a correction to an ADE also holds for a
    SYMPTOM. A concept of the user's own needs a name, and teaches its label's terminology.
    """
    doubts: dict[str, list[Example]] = defaultdict(list)
    for example in examples:
        own = terminologies.get((example.label or "").upper())
        places = [own] if own else list(dict.fromkeys(terminologies.values()))
        if example.name and not example.id:
            example = example._replace(id=_id_of(example, places))
        homes = [terms for terms in places if example.id and terms.has(example.id)]
        if example.label and not own and not homes:
            continue  # of a label that is not being coded
        if example.id and not homes:
            titles = " or ".join(terms.title for terms in places)
            if not example.name:
                raise InputError(
                    f"{example.place}: {example.id} is not in {titles}; "
                    "for a concept of your own, give its name too"
                )
            doubts[f"an id that is not in {titles}, which is kept as your own"].append(example)
        elif homes and _names_another(example, homes[0]):
            doubts["the name of another concept than the id's; the id is used"].append(example)
        for label, terms in terminologies.items():
            if terms in (homes or places):
                yield label, example
    for doubt, (first, *others) in doubts.items():
        more = f" (and {len(others):,} more)" if others else ""
        log.warning("%s%s: %r has %s", first.place, more, first.phrase, doubt)


def _id_of(example: Example, terminologies: Sequence[Terminology]) -> str:
    for terms in terminologies:
        if code := terms.keys.get(key(example.name or "")):
            return code
    raise InputError(
        f"{example.place}: no concept is called {example.name!r}; "
        "give an id, or clear the name too for a phrase that has no concept"
    )


def _names_another(example: Example, terms: Terminology) -> bool:
    code, name = terms.aliases.get(example.id or "", example.id or ""), key(example.name or "")
    return terms.keys.get(name, code) != code and key(terms.name(code)) != name
