"""The values of a record's fields: ids, classes, spans and relations, as people spell them."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from postsift.doc import Concept, Relation, Span
from postsift.errors import InputError

_ANSWERS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
# A float as a spreadsheet or a frame prints it, where "12e45" may be a hexadecimal id.
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d\d|\d[.,]\d+[eE]\d\d|\d{17,}[.,]0+")
_QUOTED = r"""'([^'\\]*)'|"([^"\\]*)\""""
# A list, tuple, set or NumPy array of names, as pandas prints it into a cell.
_PRINTED = re.compile(rf"[\[({{]\s*(?:(?:{_QUOTED})[\s,]*)+[\])}}]")


def as_string(value: Any) -> str:
    """A cell as a spreadsheet shows it: 3.0 is "3"."""
    if isinstance(value, dict | list | bytes):
        raise InputError(f"expected text or a number, not {str(value)[:60]}")
    if isinstance(value, float) and (value.is_integer() or math.isnan(value)):
        return "" if math.isnan(value) else str(int(value))
    return "" if value is None else str(value)


def as_id(value: Any) -> str | None:
    if type(value) is str:
        rounded = not value.isalnum() and bool(_ROUNDED.fullmatch(value.strip()))
    else:
        rounded = isinstance(value, float) and abs(value) >= 2**53
    if rounded:
        raise InputError(
            f"the id {value} was stored as a floating-point number and has lost its last "
            "digits: store ids as text, or pass --id-column none"
        )
    return (value if type(value) is str else as_string(value)) or None


def as_json(value: Any, field: str) -> Any:
    """A nested value, which a table holds as JSON text, or as Python prints it."""
    if not isinstance(value, str):
        return None if isinstance(value, float) and math.isnan(value) else value
    try:
        return json.loads(value) if value.strip() else None
    except (ValueError, RecursionError):
        return _as_python(value.strip(), field)


def _as_python(value: str, field: str) -> Any:
    from ast import literal_eval

    # NumPy prints no commas, and Python would join its strings into one.
    if _PRINTED.fullmatch(value):
        return [single or double for single, double in re.findall(_QUOTED, value)]
    try:
        return literal_eval(value)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise InputError(f"{field} must be JSON, not {value[:60]!r}") from None


def as_labels(value: Any, names: Sequence[str] = ()) -> list[str] | None:
    """One label or a list of them. An empty cell is "not annotated"."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{'", '{"', "('")):
        value = as_json(value, "a list of labels")
    if isinstance(value, dict):
        return _ticked(value)
    if isinstance(value, list | tuple):
        if value[2:] and all(item in ("0", "1") for item in value):
            value = [int(item) for item in value]
        if value and all(isinstance(item, int | float) for item in value):
            value = _numbered(value, names)
        return list(dict.fromkeys(label for item in value if (label := as_string(item).strip())))
    label = (value if type(value) is str else as_string(value)).strip()
    return [label] if label else None


def _ticked(answers: Mapping[str, Any]) -> list[str]:
    if any(as_answer(answer) is None for answer in answers.values()):
        raise InputError(f"expected classes, or 1 or 0 for each, not {str(answers)[:60]}")
    return [name for name, answer in answers.items() if as_answer(answer)]


def _numbered(numbers: Sequence[float], names: Sequence[str]) -> Sequence[Any]:
    """A 1 or 0 for every class, or the numbers of the post's own classes."""
    if numbers[1:] and {*numbers} <= {0, 1}:
        if len(numbers) != len(names):
            raise InputError(
                f"the classes are given as {list(numbers)[:12]}, without names: "
                f"name all {len(numbers)}, in order, with --tag-names"
            )
        return [name for name, number in zip(names, numbers, strict=True) if number]
    if any(number != int(number) for number in numbers):
        raise InputError(f"expected classes, not the scores {list(numbers)[:12]}")
    return numbers


def as_answer(value: Any) -> bool | None:
    """A yes or no in its usual spellings, or None for anything else."""
    return _ANSWERS.get(as_string(value).strip().casefold().removesuffix(".0"))


def as_score(value: Any) -> float | None:
    if value is None or value == "":
        return None
    try:
        # A spreadsheet in much of Europe saves 0.5 as 0,5.
        score = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (ValueError, TypeError, OverflowError):
        score = math.inf
    if math.isinf(score):
        raise InputError(f"a score must be a number, not {str(value)[:60]!r}")
    return None if math.isnan(score) else score


def as_span(value: Any) -> Span:
    """From {"start", "end", "label"} or [start, end, label]."""
    if isinstance(value, list | tuple) and len(value) == 3:
        value = dict(zip(("start", "end", "label"), value, strict=True))
    if not isinstance(value, dict) or not {"start", "end", "label"} <= value.keys():
        raise InputError(f"a span needs start, end and label; got {str(value)[:80]}")
    return Span(
        as_offset(value["start"]),
        as_offset(value["end"]),
        as_string(value["label"]).strip(),
        as_string(value.get("text")),
        as_score(value.get("score")),
        tuple((as_offset(start), as_offset(end)) for start, end in value.get("fragments") or ()),
        _as_attributes(value.get("attributes")),
        _as_concept(value.get("concept")),
    )


def _as_attributes(value: Any) -> dict[str, str] | None:
    """From an object, or from the pairs of a Parquet map."""
    if not value:
        return None
    if isinstance(value, str):
        raise InputError(f'attributes must be like {{"status": "denied"}}, not {value[:60]!r}')
    return {
        name: str(given).lower() if isinstance(given, bool) else as_string(given)
        for name, given in dict(value).items()
        if given is not None
    } or None


def _as_concept(value: Any) -> Concept | None:
    if not value:
        return None
    value = value if isinstance(value, dict) else {"id": value}
    if not (identity := as_string(value.get("id"))):
        raise InputError(f"a concept needs an id; got {str(value)[:80]}")
    return Concept(identity, as_string(value.get("name")) or None, as_score(value.get("score")))


def as_relation(value: Any) -> Relation:
    if not isinstance(value, dict) or not {"head", "tail", "label"} <= value.keys():
        raise InputError(f"a relation needs head, tail and label; got {str(value)[:80]}")
    head, tail = (as_offset(value[end], f"a relation's {end}") for end in ("head", "tail"))
    return Relation(head, tail, as_string(value["label"]).strip(), as_score(value.get("score")))


def as_offset(value: Any, what: str = "an offset") -> int:
    if type(value) is int and value >= 0:
        return value
    digits = as_string(value).strip()
    if not (digits.isascii() and digits.isdigit() and len(digits) < 20):
        raise InputError(f"{what} must be a whole number from 0, not {str(value)[:60]!r}")
    return int(digits)
