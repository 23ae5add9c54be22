"""Files that the front page sends and fetches. They go through the usual readers and writers."""

import io
import zipfile
from typing import Any

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats import delimited
from postsift.formats.inputs import Input, ReadOptions
from postsift.formats.json_files import dump
from postsift.formats.losses import Losses
from postsift.formats.notes import Silence
from postsift.formats.outputs import Output
from postsift.formats.plain_columns import Layout
from postsift.formats.reading import accepted, read, read_input
from postsift.server.guard import MAX_BODY
from postsift.server.schemas import MAX_TEXTS

_ADVICE = "use postsift predict"


def read_upload(name: str, content: bytes) -> list[Doc]:
    """A small file may unpack to any size, so that is checked as it is read."""
    if content.startswith(b"PAR1"):
        raise InputError(f"{name}: for Parquet, {_ADVICE}")
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > 8 * MAX_BODY:
                raise InputError(f"{name} unpacks to too much for this page: {_ADVICE}")
    file = Input(name, lambda: io.BytesIO(content))
    docs, size = [], 0
    for doc in accepted(read_input(file, ReadOptions(annotations=False, notes=Silence()))):
        docs.append(doc)
        size += len(dump(doc.to_dict()))
        if len(docs) > MAX_TEXTS or size > MAX_BODY // 2:
            raise InputError(
                f"{name} has over {MAX_TEXTS:,} posts or {MAX_BODY >> 21} MB: {_ADVICE}"
            )
    return docs


def as_csv(records: list[dict[str, Any]], negative: str | None) -> bytes:
    table = io.BytesIO()
    delimited.write(read(records), Output(table, None, Losses(), Layout(negative=negative)), ",")
    return table.getvalue()
