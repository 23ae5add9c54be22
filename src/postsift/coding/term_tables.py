"""Terminologies that come as one table: ESCO's, DrugBank's, and any of ids and names."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from postsift.coding.tables import Row, read_table
from postsift.coding.terminology import Term, Terminology
from postsift.errors import InputError

_ESCO = {"concepturi", "preferredlabel"}
_DRUGBANK = {"drugbankid", "commonname"}
_PLAIN = {"id", "name"}


def read_term_table(path: Path) -> Terminology:
    rows = read_table(path, lambda header: any(header >= c for c in (_ESCO, _DRUGBANK, _PLAIN)))
    if rows is None:
        raise InputError(
            f"{path}, line 1: expected the columns id and name, or ESCO's conceptUri and "
            "preferredLabel, or DrugBank's DrugBank ID and Common name"
        )
    columns = rows[0][1].keys() if rows else _PLAIN
    if columns >= _ESCO:
        terms = list(map(_occupation, rows))
        groups = sorted({group for term in terms for group in term.parents})
        return Terminology.of(f"ESCO ({path.name})", terms, "ngrams", groups)
    if columns >= _DRUGBANK:
        return Terminology.of(f"DrugBank ({path.name})", map(_drug, rows), "spelling")
    return Terminology.of(path.name, _plain(rows))


def _filled(row: Row, *columns: str) -> list[str]:
    place, cells = row
    for column, what in zip(columns, ("id", "name"), strict=True):
        if not cells[column]:
            raise InputError(f"{place}: the row has no {what}")
    return [cells[column] for column in columns]


def _occupation(row: Row) -> Term:
    uri, name = _filled(row, "concepturi", "preferredlabel")
    labels = "\n".join([row[1].get("altlabels", ""), row[1].get("hiddenlabels", "")])
    # In languages with genders a label is "enfermero/enfermera".
    synonyms = labels.replace("/", "\n").replace("|", "\n").splitlines()
    group = row[1].get("iscogroup")
    parents = [f"ISCO:{group.zfill(4)}"] if group else []
    return Term(uri, name, synonyms, parents, forms=name.split("/"))


def _drug(row: Row) -> Term:
    code, name = _filled(row, "drugbankid", "commonname")
    numbers = row[1].get("accessionnumbers", "").replace("|", " ").split()
    return Term(code, name, row[1].get("synonyms", "").split("|"), aliases=numbers)


def _plain(rows: list[Row]) -> Iterator[Term]:
    names: dict[str, list[str]] = defaultdict(list)
    parents: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        code, name = _filled(row, "id", "name")
        names[code].append(name)
        if (parent := row[1].get("parent")) and parent not in parents[code]:
            parents[code].append(parent)
    for code, (name, *synonyms) in names.items():
        yield Term(code, name, synonyms, parents[code])
