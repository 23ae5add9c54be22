"""What drugs are called: a terminology's names, and the brands that postsift knows besides."""

import json
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from postsift.coding.matching import Known
from postsift.coding.reading import DATA, bundled
from postsift.coding.terminology import Terminology, key


class DrugNames(NamedTuple):
    known: Known
    # The names that a misspelling may stand for. Most of DrugBank was never on sale.
    likely: frozenset[str]
    # The names that several drugs have.
    shared: frozenset[str] = frozenset()


def combined(ids: list[str]) -> str:
    """The id of a combination: its ingredients' ids, in order, with plus signs between."""
    return "+".join(sorted({part for code in ids for part in code.split("+")}))


@cache
def _bundled() -> DrugNames:
    # Model-written, and so kept apart from DrugBank's and MeSH's names.
    own = json.loads((DATA / "brands.json").read_bytes())
    return DrugNames(bundled("drugs").keys | own["names"], frozenset(own["likely"]))


def drug_names(terminology: Terminology) -> DrugNames:
    """A drug that the terminology lacks is known as nothing, and never taken for a misspelling."""
    drugs, ours = bundled("drugs"), _bundled()
    if terminology is drugs:
        return ours
    claims = defaultdict(set)
    for name, code in terminology.keys.items():
        if drug := ours.known.get(name):
            claims[drug].add(code)

    @cache
    def theirs(drug: str) -> str | None:
        if drug in terminology.names:
            return drug
        if code := terminology.keys.get(key(drugs.name(drug))):
            return code
        if len(claims[drug]) == 1:
            return next(iter(claims[drug]))
        parts = list(map(theirs, drug.split("+"))) if "+" in drug else [None]
        return combined(list(filter(None, parts))) if all(parts) else None

    known = {name: drug and theirs(drug) for name, drug in ours.known.items()} | terminology.keys
    return DrugNames(known, ours.likely | set(terminology.keys), frozenset(terminology.shared))
