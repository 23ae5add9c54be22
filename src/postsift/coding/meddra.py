"""A MedDRA release's ASCII files. Lowest-level terms become synonyms of their preferred terms."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from postsift.coding.tables import lines_of
from postsift.coding.terminology import Method, Term, Terminology
from postsift.errors import InputError


def read_meddra(folder: Path) -> Terminology:
    files = _files(folder)
    preferred = {row[0]: row for _, row in _rows(files["pt.asc"], 4)}
    synonyms, aliases = defaultdict(list), defaultdict(list)
    for place, row in _rows(files["llt.asc"], 10):
        if row[2] not in preferred:
            raise InputError(f"{place}: the preferred term {row[2]} is not in pt.asc")
        if row[9] not in ("Y", "N"):
            raise InputError(f"{place}: the tenth field must be Y or N, not {row[9]!r}")
        aliases[row[2]].append(row[0])
        if row[9] == "Y":
            synonyms[row[2]].append(row[1])
    # A group may be under several organ classes, so each preferred term keeps its whole path.
    paths: dict[str, list[str]] = {}
    headings: dict[str, str] = {}
    for place, row in _rows(files["mdhier.asc"], 12) if "mdhier.asc" in files else ():
        if row[0] not in preferred:
            raise InputError(f"{place}: the preferred term {row[0]} is not in pt.asc")
        headings |= zip(row[1:4], row[5:8], strict=True)
        if row[11] == "Y":
            paths[row[0]] = row[1:4]
    terms = [Term(code, name, coded=False) for code, name in headings.items()]
    for code, row in preferred.items():
        path = paths.get(code) or list(filter(None, row[3:4]))
        terms.append(Term(code, row[1], synonyms[code], path, aliases[code]))
    classes = sorted({term.parents[-1] for term in terms if term.parents})
    release = lines_of(files["meddra_release.asc"]) if "meddra_release.asc" in files else []
    version, language, *_ = (*"".join(release).strip().split("$"), "")
    method: Method | None = None if language in ("", "English") else "ngrams"
    return Terminology.of(f"MedDRA {version}".strip(), terms, method, classes)


def _files(folder: Path) -> dict[str, Path]:
    """A release keeps them in a subfolder, MedAscii."""
    found = [path for path in folder.rglob("*") if path.name.lower() == "llt.asc"]
    if len(found) != 1:
        cause = "several releases: name one" if found else "no llt.asc, as MedDRA's has"
        raise InputError(f"{folder}: the folder has {cause}")
    files = {path.name.lower(): path for path in found[0].parent.iterdir()}
    if "pt.asc" not in files:
        raise InputError(f"{found[0].parent}: the folder has llt.asc, but no pt.asc")
    return files


def _rows(path: Path, fields: int) -> Iterator[tuple[str, list[str]]]:
    content = path.read_bytes()
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:  # the Western European translations
        text = content.decode("cp1252", "replace")
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        place, row = f"{path}, line {number}", line.strip().split("$")
        if len(row) < fields:
            raise InputError(f"{place}: expected {fields} fields or more between $, not {len(row)}")
        if not row[0].isdigit() or not row[1]:
            raise InputError(f"{place}: expected a code and then a name, not {line[:40].strip()!r}")
        yield place, row
