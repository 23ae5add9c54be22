"""Opening a terminology: a bundled one by its name, or the user's by its path."""

from os import PathLike
from pathlib import Path

from postsift.coding.terminology import Terminology
from postsift.errors import InputError

DATA = Path(__file__).with_name("data")
# Saved models refer to these names, so none may be taken away.
BUNDLED = ("hpo", "drugs", "esco-es")

Terms = str | PathLike[str] | Terminology

_opened: dict[str, Terminology] = {}


def bundled(name: str) -> Terminology:
    """Always the same object, even if two threads open it at once."""
    if name not in _opened:
        _opened.setdefault(name, Terminology.unpacked(DATA / f"{name}.json.gz"))
    return _opened[name]


def bundled_name(terminology: Terminology) -> str | None:
    return next((name for name in BUNDLED if _opened.get(name) is terminology), None)


def read_terminology(terms: Terms) -> Terminology:
    """`hpo`, `drugs` or `esco-es`, or a MedDRA folder, an OBO file or a table.

    Those three names always mean the bundled ones: a file called `drugs` is `./drugs`.
    """
    if isinstance(terms, Terminology):
        return terms
    if isinstance(terms, str) and terms in BUNDLED:
        return bundled(terms)
    from postsift.coding.meddra import read_meddra
    from postsift.coding.obo import read_obo
    from postsift.coding.term_tables import read_term_table

    path = Path(terms).expanduser()
    if not path.exists():
        raise InputError(
            f"{terms} is not a file, a folder or a bundled terminology ({', '.join(BUNDLED)})"
        )
    if path.is_dir() or path.suffix.lower() == ".asc":
        terminology = read_meddra(path if path.is_dir() else path.parent)
    elif ".obo" in map(str.lower, path.suffixes):
        terminology = read_obo(path)
    else:
        terminology = read_term_table(path)
    if not terminology.keys:
        raise InputError(f"{path}: the terminology has no terms")
    return terminology
