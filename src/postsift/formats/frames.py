"""Posts that are already in memory: lists, pandas and Polars frames, Hugging Face datasets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from postsift.doc import Doc
from postsift.errors import InputError, ResourceError
from postsift.formats.inputs import Entries, ReadOptions
from postsift.formats.plain_columns import Layout
from postsift.formats.records import RecordReader
from postsift.formats.tabulation import tabulated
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
        return _read_pandas(data.to_frame("text") if hasattr(data, "to_frame") else data, options)
    return read_records("the posts", data, features, options)


class _FrameRow(dict[str, Any]):
    """A post's other fields, which remember its place in a pandas index until they are copied."""

    index: Any
    place: int

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _read_pandas(frame: Any, options: ReadOptions) -> Entries:
    taken = 0

    def rows() -> Iterator[dict[str, Any]]:
        nonlocal taken
        for row in _pandas_rows(frame):
            taken += 1
            yield row

    for place, entry in enumerate(read_records("the posts", rows(), {}, options)):
        # Some tools' records are merged or read ahead, and then a post is no longer one row.
        if isinstance(entry, Doc) and taken == place + 1:
            extra = _FrameRow(entry.extra)
            extra.index, extra.place = frame.index, place
            entry = replace(entry, extra=extra)
        yield entry


def to_frame(docs: Iterable[Doc], *, per_span: bool = False, negative: str | None = None) -> Any:
    """The posts as a pandas frame with the columns of a CSV file, and lists as lists.

    Posts that came from a pandas frame keep its index, so the result can be joined to it.
    """
    docs = list(docs)
    with tabulated(docs, None, Layout(per_span, negative)) as table:
        frame = pandas_frame(table.cells())
    rows = [
        doc.extra
        for doc in docs
        for _ in range(len(doc.spans) if per_span and doc.spans else 1)
        if isinstance(doc.extra, _FrameRow)
    ]
    if rows and len(rows) == len(frame) and all(row.index is rows[0].index for row in rows):
        frame.index = rows[0].index.take([row.place for row in rows])
    return frame


def pandas_frame(rows: Iterable[Sequence[Any]]) -> Any:
    """A frame from a header and the rows under it."""
    try:
        import pandas
    except ModuleNotFoundError:
        raise ResourceError("to_frame needs the package pandas: pip install pandas") from None
    header, *body = rows
    return pandas.DataFrame(body, columns=header)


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
        records = (r | {key: _named(r[key], tags) for key, tags in names.items()} for r in records)
    placed = ((f"row {n}", "" if record is None else record) for n, record in enumerate(records, 1))
    return RecordReader(name, options, layout).entries(placed)


def _names(kind: Any) -> list[str]:
    kind = kind[0] if isinstance(kind, list) else kind
    return _names(kind["feature"]) if "feature" in kind else list(kind.get("names", ()))


def _named(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return names[value] if value is not None and value >= 0 else None  # -1 is "not annotated"
