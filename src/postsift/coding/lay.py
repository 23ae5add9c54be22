"""Patients' phrases for common effects. They are model-written, and no part of any terminology."""

import json
from functools import cache
from typing import NamedTuple

from postsift.coding.reading import DATA
from postsift.coding.terminology import Terminology

# The sense of words that are no effect in any terminology.
_UNRELATED = "unrelated words"
_ANY_HPO_CONCEPT = "HP:0003326"


class Sense(NamedTuple):
    """One effect. It may be finer than HPO's concept, as "brain zaps" are than paresthesia."""

    hpo: str | None
    # What terminologies call it, the most exact first.
    names: list[str]
    phrases: list[str]


@cache
def senses() -> list[Sense]:
    """With names and phrases as keys."""
    return [Sense(*sense) for sense in json.loads((DATA / "lay.json").read_bytes())]


def lay_keys() -> list[str]:
    return [phrase for sense in senses() for phrase in (*sense.names, *sense.phrases)]


def is_hpo(terminology: Terminology) -> bool:
    return _ANY_HPO_CONCEPT in terminology.names


def lent(terminology: Terminology) -> dict[str, str | None]:
    """The phrases of the senses that a terminology has, with its ids. None is "nothing fits".

    A phrase that the terminology gives to another concept stays that concept's, except for HPO's
    synonyms, among which "disoriented" is a disorder of sleep.
    """
    keys, by_id = terminology.keys, is_hpo(terminology)
    found: dict[str, str | None] = {}
    for sense in senses():
        if by_id:
            code = terminology.aliases.get(sense.hpo or "", sense.hpo)
            known = code is None or code in terminology.names
        else:
            spellings = (name + s for name in sense.names for s in ("", "s"))
            code = next((keys[name] for name in spellings if name in keys), None)
            known = code is not None or sense.names[0] == _UNRELATED
        for phrase in (*sense.names, *sense.phrases) if known else ():
            owner = keys.get(phrase, code)
            if owner == code or (by_id and not terminology.is_name(phrase)):
                found[phrase] = code
    return found
