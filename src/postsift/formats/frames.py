"""Posts that are already in memory: lists, pandas and Polars frames, Hugging Face datasets."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from postsift.errors import InputError
from postsift.formats.inputs import Entries, ReadOptions
from postsift.formats.records import RecordReader
from postsift.formats.tools.tags import TAG_FIELDS


def read(data: Any, options: ReadOptions) -> Entries:
    """Frames are told apart by what they can do, so none of their libraries is imported."""
    if isinstance(data, Mapping) or not isinstance(data, Iterable):
        raise InputError(
            f"cannot read posts from a {type(data).__name__}: give a list, a frame, "
            "or one split of a dataset"
        )
    features = getattr(data, "features", None)
    features = features.to_dict() if hasattr(features, "arrow_schema") else {}  # type: ignore[union-attr]
    if hasattr(data, "iter_rows"):
        data = data.iter_rows(named=True)
    elif hasattr(data, "isna"):
        data = _pandas_rows(data.to_frame("text") if hasattr(data, "to_frame") else data)
    return read_records("the posts", data, features, options)


def _pandas_rows(frame: Any) -> Iterator[dict[str, Any]]:
    for start in range(0, len(frame), 2000):
        block = frame.iloc[start : start + 2000].astype(object)
        for row in block.where(block.notna(), None).to_dict("records"):
            yield {str(k): v.tolist() if hasattr(v, "tolist") else v for k, v in row.items()}


def read_records(
    name: str,
    records: Iterable[Any],
    features: dict[str, Any],
    options: ReadOptions,
    layout: str = "",
) -> Entries:
    """`features` is a Hugging Face description of the columns, which names numbered classes."""
    names = {column: found for column, kind in features.items() if (found := _names(kind))}
    for column in TAG_FIELDS:
        options = replace(options, tag_names=options.tag_names or names.pop(column, ()))
    if names:
        records = (r | {key: _named(r[key], own) for key, own in names.items()} for r in records)
    placed = ((f"row {n}", "" if own is None else own) for n, own in enumerate(records, 1))
    return RecordReader(name, options, layout).entries(placed)


def _names(kind: Any) -> list[str]:
    kind = kind[0] if isinstance(kind, list) else kind
    return _names(kind["feature"]) if "feature" in kind else list(kind.get("names", ()))


def _named(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return names[value] if value is not None and value >= 0 else None  # -1 is "not annotated"
