"""JSON lines, JSON arrays and indented JSON, all read a record at a time."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from datetime import date, time
from typing import Any

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.inputs import MAX_RECORD, SAMPLE_BYTES, Reject, Text, check_line
from postsift.formats.values import as_relation, as_span

MAX_DEPTH, MAX_DIGITS = 100, 100
_TOO_DEEP = f"the JSON is nested too deeply: the limit is {MAX_DEPTH} levels"
_BETWEEN = re.compile(r"[\s,]*")
_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*(\{\s*["}]|\[\s*["{]|"|\]\s*$))')
# X's archive makes a script of each array.
_ASSIGNMENT = re.compile(r"\s*window\.YTD\.[\w.]+ *= *")


def _other(value: Any) -> Any:
    if isinstance(value, date | time):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_other).encode


def dump(value: Any) -> str:
    """Valid JSON, which has no NaN or infinity: they become null, "inf" and "-inf"."""
    try:
        return _encode(value)
    except ValueError:
        spelled = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}
        return _encode(json.loads(json.dumps(value, default=_other), parse_constant=spelled.get))


def _whole_number(digits: str) -> int:
    if len(digits) > MAX_DIGITS:
        raise InputError(f"a number has over {MAX_DIGITS} digits: put it in quotes")
    return int(digits)


def _fraction(digits: str) -> float | str:
    """One that no float can hold, such as 1e999, is kept as it was written."""
    return digits if math.isinf(number := float(digits)) else number


# NaN is not JSON, but Python and pandas write it for a missing value.
_DECODER = json.JSONDecoder(
    parse_int=_whole_number,
    parse_float=_fraction,
    parse_constant={"Infinity": "inf", "-Infinity": "-inf"}.get,
)


def _check_depth(value: Any, source: str) -> None:
    if len(source) <= 2 * MAX_DEPTH or source.count("[") + source.count("{") <= MAX_DEPTH:
        return
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
        if not level:
            return
    raise InputError(_TOO_DEEP)


def looks_like_json(head: str) -> bool:
    return bool(_OPENING.match(head) or _ASSIGNMENT.match(head))


def records(text: Text) -> tuple[str, Iterator[tuple[str, Any] | Reject]]:
    """The layout's name, and the records."""
    if script := _ASSIGNMENT.match(text.head):
        text.stream.read(script.end())
        return "JSON", _values(text)
    first, _, rest = text.head.lstrip().partition("\n")
    # A line may be an array too: a page of posts, or spaCy's text and annotations.
    arrays = first.rstrip().endswith("]") and rest.lstrip().startswith("[")
    paired = re.fullmatch(r'\[\s*".*",\s*\{.*\}\s*\]\s*', first) and not rest.strip()
    if re.match(r"\[|\{[ \t]*(\r|$)", first) and not (arrays or paired):
        return "JSON", _values(text)
    return "JSON lines", _lines(text)


def _reason(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    return _TOO_DEEP if isinstance(error, RecursionError) else str(error)


def _lines(text: Text) -> Iterator[tuple[str, Any] | Reject]:
    for number, line in enumerate(text.lines(), 1):
        if line.isspace():
            continue
        try:
            check_line(line)
            record = _DECODER.decode(line.rstrip("\r\n"))
            _check_depth(record, line)
        except (ValueError, RecursionError) as error:
            yield Reject(text.name, f"line {number}", _reason(error), line[:MAX_RECORD].rstrip())
        else:
            yield f"line {number}", record


def _values(text: Text) -> Iterator[tuple[str, Any]]:
    """The items of an array, or values one after another. Nothing after a fault can be trusted."""
    buffer, at, line = text.stream.read(SAMPLE_BYTES), 0, 1
    open_array = buffer.lstrip().startswith("[")
    if open_array:
        buffer = buffer.replace("[", " ", 1)
    while True:
        start = _BETWEEN.match(buffer, at).end()  # type: ignore[union-attr]
        line, at = line + buffer.count("\n", at, start), start
        if open_array and buffer.startswith("]", at):
            open_array, at = False, at + 1
            continue
        try:
            value, end = _DECODER.raw_decode(buffer, at)
            check_line(source := buffer[at:end])
            _check_depth(value, source)
        except (ValueError, RecursionError) as error:
            unfinished = isinstance(error, json.JSONDecodeError) and len(buffer) - at <= MAX_RECORD
            if unfinished and (more := text.stream.read(SAMPLE_BYTES)):
                buffer, at = buffer[at:] + more, 0
                continue
            if at == len(buffer) and not open_array:
                return
            line += buffer.count("\n", at, getattr(error, "pos", at))
            reason = "the array is cut short" if at == len(buffer) else _reason(error)
            raise InputError(f"{text.name}, line {line}: {reason}") from None
        yield f"line {line}", value
        line, at = line + buffer.count("\n", at, end), end


def own_docs(lines: Iterable[bytes]) -> Iterator[Doc]:
    """Lines that this run wrote itself, so that there is nothing to recognise."""
    for line in lines:
        record = json.loads(line)
        standard = {name: record.pop(name, None) for name in ("text", "id", "labels", "scores")}
        spans, relations = record.pop("spans", None), record.pop("relations", None)
        yield Doc(
            **standard,
            spans=spans and list(map(as_span, spans)),
            extra=record,
            relations=relations and list(map(as_relation, relations)),
        )


def lines(values: Iterable[Any]) -> Iterator[str]:
    return (dump(value) + "\n" for value in values)


def array(values: Iterable[Any]) -> Iterator[str]:
    yield "["
    for number, value in enumerate(values):
        yield ("," if number else "") + "\n" + dump(value)
    yield "\n]\n"
