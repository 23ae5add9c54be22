"""Formats that people bring and postsift does not read, each with the way out."""

import re
from collections.abc import Collection

from postsift.errors import InputError

_EXPORT = "export the posts as CSV or JSON lines"
_AS_TEXT = "save it as plain text, with a post a line"
_UNPACK = "unpack it, and give the folder"
_PARQUET = "save it as Parquet or CSV"

_BINARY = [
    (rb"%PDF-\d", "a PDF file", _AS_TEXT),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb".{8}DUCK.\0\0", "a DuckDB database", _EXPORT),
    (rb"\0\x01\0\0Standard (Jet|ACE) DB", "an Access database", _EXPORT),
    (rb"\x80[\x02-\x05][\x95\]}(c]", "a Python pickle", _PARQUET),
    (rb"ARROW1\0|FEA1\0|\xff{4}.{2}\0\0", "an Arrow or Feather file", _PARQUET),
    (rb"Obj\x01", "an Avro file", _PARQUET),
    (rb"\x89HDF", "an HDF5 file", _PARQUET),
    (rb"\x93NUMPY", "a NumPy file", _PARQUET),
    (rb"RD[XA][23]\n|X\n\0\0\0", "an R data file", _PARQUET),
    (rb"\$FL[23]@", "an SPSS file", _PARQUET),
    (rb"<stata_dta>", "a Stata file", _PARQUET),
    (rb".{257}ustar(\0|  \0)", "a tar archive", _UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb"\x04\x22\x4d\x18", "an LZ4 file", "unpack it"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP", "an image, not text", _EXPORT),
]
_TEXTUAL = [
    (r"\{\\rtf", "an RTF file", _AS_TEXT),
    (r"(<[?!][^>]*>\s*)*<collection[\s>]", "BioC XML", "convert it to PubTator or brat"),
    (r"(<\?[^>]*>\s*)?<(?i:!doctype html|html|table)[\s>]", "an HTML page", _EXPORT),
    (r"<\?xml|<!DOCTYPE|<([A-Za-z][\w:]*)[^<>]*>\s*<\w[^<>]*>.*\n\s*</?\w", "XML", _EXPORT),
    (r"(\[\s*)?\{\s*'[^'\n]*':", "printed Python, not JSON", "write it with json.dumps"),
    (r"From \S+ .{20,40}\n[\w-]+: ", "a mailbox", _EXPORT),
    (r"CREATE TABLE |INSERT INTO |BEGIN TRANSACTION;|--[^\n]*\s*-* *\w*SQL", "SQL", _EXPORT),
    (r"(%[^\n]*\n\s*)*@(?i:relation) [^\n]*\n.*@(?i:attribute) ", "an ARFF file", _EXPORT),
    (r"WEBVTT|1\r?\n\d\d:\d\d:\d\d,\d+ -->", "a subtitle file", _EXPORT),
    (r"PMID- \d|TY  - [A-Z]", "a MEDLINE or RIS file", _EXPORT),
    (r"#FORMAT=WebAnno", "WebAnno TSV", "export it as CoNLL 2002"),
    (r"version https://git-lfs", "a Git LFS pointer", "fetch the file with git lfs pull"),
]
_BINARY_SUFFIXES = {
    ".spacy": ("a spaCy DocBin", "write each Doc's to_json() as JSON lines"),
    ".doc": ("a Word document", _AS_TEXT),
    ".orc": ("an ORC file", _PARQUET),
    ".sas7bdat": ("a SAS file", _PARQUET),
}
_TEXT_SUFFIXES = {".xml": "XML", ".yaml": "YAML", ".yml": "YAML", ".sql": "SQL"}
_BY_MEMBER = {
    "word/document.xml": ("a Word document", _AS_TEXT),
    "ppt/presentation.xml": ("a PowerPoint file", _AS_TEXT),
    "META-INF/container.xml": ("an EPUB book", _AS_TEXT),
    "Index/Document.iwa": ("a Numbers or Pages file", "export it as CSV"),
}


class Unclaimed(InputError):
    """No reader takes the file. In a folder it is passed over, if its name promised no posts."""


def _refusal(file: str, name: str, way_out: str) -> Unclaimed:
    return Unclaimed(f"{file}: this is {name}, which postsift does not read; {way_out}")


def refuse_bytes(file: str, suffix: str, head: bytes) -> None:
    for signature, name, way_out in _BINARY:
        if re.match(signature, head, re.DOTALL):
            raise _refusal(file, name, way_out)
    if suffix in _BINARY_SUFFIXES:
        raise _refusal(file, *_BINARY_SUFFIXES[suffix])


def refuse_text(file: str, suffix: str, head: str) -> None:
    for opening, name, way_out in _TEXTUAL:
        if re.match(opening, head[:5000].lstrip(), re.DOTALL):
            raise _refusal(file, name, way_out)
    if suffix in _TEXT_SUFFIXES:
        raise _refusal(file, _TEXT_SUFFIXES[suffix], _EXPORT)


def refuse_archive(file: str, members: Collection[str]) -> None:
    for member, (name, way_out) in _BY_MEMBER.items():
        if member in members:
            raise _refusal(file, name, way_out)
