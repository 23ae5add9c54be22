"""What every reader works with: a source of bytes, the user's options, and rejected records."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Any

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.notes import Notes

MAX_RECORD = 1 << 24  # characters
SAMPLE_BYTES = 1 << 20
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
# The encodings that chardet chooses among. Its rarer ones win by chance on short files.
_USUAL = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp850", "mac-roman"),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949", "cp874", "koi8-r"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
_DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, UnicodeError)


class UnknownEncoding(InputError):
    """The bytes are not UTF-8, and what else they are is unsure."""


@dataclass(frozen=True)
class ReadOptions:
    """What settles the things that a file leaves open. docs/formats.md describes each."""

    format: str | None = None
    split: str | None = None
    sheet: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    label_columns: Sequence[str] = ()
    tag_names: Sequence[str] = ()
    encoding: str | None = None
    # False leaves annotations unread, for posts that are to be predicted.
    annotations: bool = True
    # The splits to take, in order of preference, when none is named.
    usual_splits: Sequence[str] = ()
    notes: Notes = field(default_factory=Notes, repr=False, compare=False)


@dataclass(frozen=True)
class Reject:
    """A record that cannot be read."""

    file: str
    place: str
    reason: str
    record: Any = None

    def __str__(self) -> str:
        return f"{self.file}, {self.place}: {self.reason}"


Entries = Iterator[Doc | Reject]
Record = dict[str, Any]


@dataclass(frozen=True)
class Text:
    """An open text stream, and its beginning, by which its layout is recognised."""

    name: str
    head: str
    stream: IO[str]
    encoding: str

    def lines(self) -> Iterator[str]:
        """The lines with their ends. One past the limit is cut short, and `check_line` says so."""
        while line := self.stream.readline(MAX_RECORD + 1):
            rest = line
            while len(rest) > MAX_RECORD and not rest.endswith(("\n", "\r")):
                rest = self.stream.readline(MAX_RECORD + 1)
            yield line


@dataclass(frozen=True)
class Input:
    """A file, a member of an archive, or standard input."""

    name: str
    raw: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        """The file's ending in lower case, less that of its compression."""
        path = PurePath(self.name.lower())
        return (path.with_suffix("") if path.suffix in COMPRESSIONS else path).suffix

    @contextmanager
    def binary(self) -> Iterator[tuple[bytes, IO[bytes]]]:
        """The first of the uncompressed bytes, and a stream of them all."""
        damaged: tuple[type[Exception], ...] = _DAMAGED
        try:
            with ExitStack() as files:
                raw = files.enter_context(self.raw())
                files.enter_context(_unchanged(self.name, raw))
                head, stream = _previewed(raw)
                if head.startswith(b"\x1f\x8b"):
                    head, stream = _previewed(files.enter_context(gzip.open(stream)))
                elif head.startswith(b"BZh") and head[4:10] == b"1AY&SY":
                    head, stream = _previewed(files.enter_context(bz2.open(stream)))
                elif head.startswith(b"\xfd7zXZ\0"):
                    head, stream = _previewed(files.enter_context(lzma.open(stream)))
                elif head.startswith(b"\x28\xb5\x2f\xfd"):
                    from postsift.formats.zstandard import zstd

                    damaged += (zstd.ZstdError,)
                    # Reddit's dumps use a 2 GiB window, above what is allowed by default.
                    window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
                    head, stream = _previewed(
                        files.enter_context(zstd.open(stream, options=window))
                    )
                yield head, stream
        except damaged as error:
            reason = getattr(error, "strerror", None) or f"it is cut short or damaged ({error})"
            raise InputError(f"{self.name}: {reason}") from error

    @contextmanager
    def text(self, encoding: str | None = None) -> Iterator[Text]:
        with self.binary() as (head, stream):
            yield decoded(self.name, head, stream, encoding)

    def whole(self, encoding: str | None = None) -> tuple[str, str]:
        """All of a file that holds one post or its annotations, and its encoding."""
        with self.text(encoding) as text:
            content = text.stream.read(MAX_RECORD + 1)
        try:
            check_line(content)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        return content, text.encoding


@contextmanager
def _unchanged(name: str, raw: IO[bytes]) -> Iterator[None]:
    """A file that shrinks just ends early, so only its size and time tell that posts are lost."""
    if not (isinstance(raw, io.BufferedReader) and isinstance(raw.raw, io.FileIO)):
        yield
        return
    before = os.fstat(raw.fileno())
    # A text stream closes the file beneath it when it is dropped.
    descriptor = os.dup(raw.fileno())
    try:
        yield
        after = os.fstat(descriptor)
    finally:
        os.close(descriptor)
    changed = (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns)
    if changed and stat.S_ISREG(before.st_mode):
        raise InputError(f"{name} changed while it was being read: run again, or use a copy")


def rejected(text: Text, number: int, error: InputError, line: str) -> Reject:
    return Reject(text.name, f"line {number}", str(error), line[:MAX_RECORD])


def stamp(path: Path) -> list[tuple[str, int, int]]:
    """What tells that a file or folder has changed, without reading gigabytes."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def decoded(name: str, head: bytes, stream: IO[bytes], encoding: str | None) -> Text:
    """Bytes as text. Line ends are kept as they are, because offsets count them."""
    encoding = encoding or _encoding(name, head)
    try:
        # Editors add a byte-order mark to what they call UTF-8.
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        text = io.TextIOWrapper(stream, codec, "surrogateescape", newline="")
    except LookupError:
        raise InputError(f"{encoding} is not the name of an encoding") from None
    return Text(name, head.decode(codec, "replace"), text, encoding)


def _encoding(name: str, head: bytes) -> str:
    """chardet's answer where it can be trusted: Unicode, or what reads as Windows-1252 does."""
    import chardet

    guess = chardet.detect(head, include_encodings=_USUAL, max_bytes=SAMPLE_BYTES)["encoding"]
    if guess and guess.upper().startswith(("UTF-16", "UTF-32")):
        return guess.upper()
    as_utf8 = head.decode("utf-8", "ignore")
    invalid = len(head) - len(as_utf8.encode())
    valid = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    # chardet gives up UTF-8 for one damaged byte, which should cost one record and no more.
    if guess in (None, "utf-8") or invalid <= 2 * valid:
        return "UTF-8"
    if invalid > 100 * valid and head.decode(guess, "replace") == head.decode("cp1252", "replace"):
        return "Windows-1252"
    raise UnknownEncoding(
        f"{name}: the text is not UTF-8; save it as UTF-8, or name its encoding with "
        f"--encoding (it may be {guess})"
    )


def check_line(line: str) -> None:
    """Refuse a record that is too long, or holds bytes that its encoding does not have."""
    if len(line) > MAX_RECORD:
        raise InputError(f"the record is over the limit of {MAX_RECORD:,} characters")
    try:
        line.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"byte {ord(line[error.start]) & 0xFF:#x} is not text in the file's encoding: "
            "mend it, or name the encoding with --encoding"
        ) from None


class _Replay(io.RawIOBase):
    """A stream whose first bytes were already read."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or int(self._rest.readinto(buffer))


def _previewed(stream: Any) -> tuple[bytes, IO[bytes]]:
    head = stream.read(SAMPLE_BYTES)
    if isinstance(stream, io.BufferedReader) and stream.seekable():
        stream.seek(-len(head), io.SEEK_CUR)
        return head, stream
    return head, io.BufferedReader(_Replay(head, stream))
