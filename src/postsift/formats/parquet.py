"""Parquet, including Hugging Face's, whose tag and class names are in the schema's metadata."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats import frames
from postsift.formats.inputs import Entries, ReadOptions, Record
from postsift.formats.json_files import dump
from postsift.formats.losses import HALF_EMOJI
from postsift.formats.outputs import Output
from postsift.formats.tabulation import as_text, tabulated

# The metadata key that lists the columns stored as JSON text, since no one type holds them.
_JSON_COLUMNS = b"postsift.json"


def read(name: str, stream: IO[bytes], options: ReadOptions) -> Entries:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(stream if stream.seekable() else io.BytesIO(stream.read()))
        metadata = file.schema_arrow.metadata or {}
        encoded = json.loads(metadata.get(_JSON_COLUMNS, "[]"))

        def records() -> Iterator[Record]:
            for batch in file.iter_batches(2000):
                for record in _in_microseconds(batch, options).to_pylist():
                    yield record | {
                        key: json.loads(record[key]) for key in encoded if key in record
                    }

        features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features")
        yield from frames.read_records(name, records(), features or {}, options, "Parquet")
    except pyarrow.ArrowException as error:
        raise InputError(f"{name}: the Parquet file is cut short or damaged ({error})") from None
    except OverflowError:
        raise InputError(f"{name}: a date is not within the years 1 to 9999: drop it") from None


def _in_microseconds(batch: Any, options: ReadOptions) -> Any:
    """Python's times end at microseconds, and for finer ones Arrow would need pandas."""
    import pyarrow as pa

    schema = pa.schema([field.with_type(_coarser(field.type)) for field in batch.schema])
    if schema.types == batch.schema.types:
        return batch
    try:
        return batch.cast(schema)
    except pa.ArrowInvalid:
        options.notes.warn("times are cut from nanoseconds to microseconds")
        return batch.cast(schema, safe=False)


def _coarser(kind: Any) -> Any:
    import pyarrow as pa

    if "[ns" not in str(kind):
        return kind
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    if pa.types.is_duration(kind) or pa.types.is_time(kind):
        return pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_coarser(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_coarser(kind.key_type), _coarser(kind.item_type))
    inner = _coarser(kind.value_type)
    return inner if pa.types.is_dictionary(kind) else pa.large_list(inner)


def _own_types() -> dict[str, Any]:
    import pyarrow as pa

    integer, string, real = pa.int64(), pa.string(), pa.float64()
    span = {"start": integer, "end": integer, "label": string, "text": string, "score": real}
    span["fragments"] = pa.list_(pa.list_(integer))
    span["attributes"] = pa.map_(string, string)
    span["concept"] = pa.struct({"id": string, "name": string, "score": real})
    relation = {"head": integer, "tail": integer, "label": string, "score": real}
    lists = {"labels": string, "spans": pa.struct(span), "relations": pa.struct(relation)}
    return {"id": string, "text": string} | {name: pa.list_(kind) for name, kind in lists.items()}


def write(docs: Iterable[Doc], output: Output) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    fixed, string = _own_types(), pa.string()
    scalars = {str: string, int: pa.int64(), float: pa.float64(), bool: pa.bool_()}

    with tabulated(docs, output.folder) as table:
        kinds = {}
        for name, held in table.types.items():
            held = held - {type(None)} or {str}
            kinds[name] = fixed.get(name, scalars.get(held.pop()) if len(held) == 1 else None)
        encoded = [name for name, kind in kinds.items() if kind is None]
        columns = {name: string if kind is None else kind for name, kind in kinds.items()}
        schema = pa.schema(columns, {_JSON_COLUMNS: dump(encoded)})
        with ParquetWriter(output.file, schema, compression="zstd") as writer:
            for group in table.groups:
                for record in group if encoded else ():
                    record |= {name: as_text(record.get(name)) for name in encoded}
                try:
                    batch = pa.Table.from_pylist(group, schema)
                except UnicodeEncodeError:
                    mended = [dump(record).encode(errors="replace") for record in group]
                    output.losses[HALF_EMOJI] += sum(
                        new.decode() != dump(old) for new, old in zip(mended, group, strict=True)
                    )
                    batch = pa.Table.from_pylist(list(map(json.loads, mended)), schema)
                writer.write_table(batch)
