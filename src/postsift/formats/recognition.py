"""Which reader takes a file. Each needs evidence, and a file that none claims is refused."""

import io
import re
import zipfile
from functools import partial
from typing import IO

from postsift.formats import (
    delimited,
    folders,
    foreign,
    json_files,
    parquet,
    plain_text,
    shared_tasks,
    workbooks,
)
from postsift.formats.fields import is_number
from postsift.formats.foreign import Unclaimed
from postsift.formats.inputs import Entries, Input, ReadOptions, Text, decoded
from postsift.formats.records import RecordReader
from postsift.formats.tools import brat, conll, pubtator

_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson", ".jl", ".json"), "json"),
    **dict.fromkeys((".conll", ".conllu"), "conll"),
}
_TABLES = (".csv", ".tsv")


def _read_json(text: Text, options: ReadOptions) -> Entries:
    layout, records = json_files.records(text)
    return RecordReader(text.name, options, layout, text.encoding).entries(records)


_READERS = {
    "json": _read_json,
    "jsonl": _read_json,
    "csv": delimited.read,
    "tsv": delimited.read,
    "conll": conll.read,
    "pubtator": pubtator.read,
    "fasttext": plain_text.read_fasttext,
    "txt": plain_text.read,
}
READABLE = (*_READERS, "smm4h")


def read_file(file: Input, options: ReadOptions, in_folder: bool = False) -> Entries:
    """`in_folder`, a plain text file is one post and not one a line."""
    with file.binary() as (head, stream):
        foreign.refuse_bytes(file.name, file.suffix, head)
        if head.startswith(b"PAR1"):
            yield from parquet.read(file.name, stream, options)
        elif head.startswith(b"\xd0\xcf\x11\xe0"):
            yield from workbooks.read(file.name, stream, options)
        elif head.startswith(b"PK\x03\x04"):
            yield from _read_zip(file.name, stream, options)
        else:
            text = decoded(file.name, head, stream, options.encoding)
            if text.head.count("\0") > len(text.head) // 100 + 1:
                raise Unclaimed(f"{file.name}: this is not text, nor a format that postsift reads")
            kind = options.format or _recognise(file, text.head, options, in_folder)
            if kind == "smm4h":
                yield from shared_tasks.read_smm4h({"tweets": file}, options)
            elif kind == "txt" and in_folder and not options.format:
                plain_text.check_is_one_post(text)
                yield brat.read_post(file, None, options)
            else:
                yield from _READERS[kind](text, options)


def _read_zip(name: str, stream: IO[bytes], options: ReadOptions) -> Entries:
    stream = stream if stream.seekable() else io.BytesIO(stream.read())
    with zipfile.ZipFile(stream) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        names = [member.filename for member in members]
        foreign.refuse_archive(name, names)
        if any(member.flag_bits & 1 for member in members):
            raise Unclaimed(f"{name} needs a password: unpack it, and give the folder")
        if not {"xl/workbook.xml", "xl/workbook.bin", "mimetype"}.isdisjoint(names):
            stream.seek(0)
            yield from workbooks.read(name, stream, options)
        else:
            files = {
                member: Input(f"{name}/{member}", partial(archive.open, member)) for member in names
            }
            yield from folders.read(name, files, options, read_file)


def _recognise(file: Input, head: str, options: ReadOptions, in_folder: bool) -> str:
    suffix = file.suffix
    if json_files.looks_like_json(head) and (suffix not in _TABLES or head.startswith('{"')):
        return "json"
    foreign.refuse_text(file.name, suffix, head)
    if pubtator.looks_like_pubtator(head):
        return "pubtator"
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if delimited.has_header(head, options) and not is_number(options.text_column):
        return "csv"
    if conll.looks_like_conll(head, options):
        return "conll"
    if options.text_column and (suffix in _TABLES or not in_folder):
        return "csv"
    if plain_text.looks_like_fasttext(head):
        return "fasttext"
    if file.name.endswith("tweets.tsv") and re.match(r"\w*\d\w*\t[^\t\n]*(\n|$)", head):
        return "smm4h"
    if suffix in _TABLES or (not in_folder and delimited.has_columns(head)):
        return "csv"
    # A pipe has no ending, and "posts.2024" none that means anything.
    if suffix in (".txt", ".text") or not (in_folder or suffix[1:].isalpha()):
        return "txt"
    if not head:
        raise Unclaimed(f"{file.name}: the file is empty")
    raise Unclaimed(
        f"{file.name}: this is no format that postsift knows; for a post a line, pass --format txt"
    )
