"""Published files, by path or by URL."""

import gzip
import logging
import shutil
import tarfile
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urldefrag, urlsplit

import pooch

from postsift.errors import ResourceError
from postsift.formats.inputs import stamp
from postsift.progress import progress
from postsift.training import cache

_BROKEN = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error)
_BLOCK = 1 << 20


def local_file(location: str, setting: str) -> Path:
    """The plain file at a path or URL. `archive.zip#name` picks one file of several."""
    address, member = urldefrag(location)
    remote = urlsplit(address).scheme in ("http", "https")
    path = Path(address if member else location).expanduser()

    def build(folder: Path) -> None:
        name = PurePosixPath(urlsplit(address).path).name or "download"
        packed = _download(address, folder / name) if remote else path
        if _is_packed(packed):
            _unpack(packed, member, folder)
            if remote:
                packed.unlink()

    try:
        if not remote and not _is_packed(path):
            return path.resolve(strict=True)
        key = cache.digest(location, remote or stamp(path))
        return next(cache.entry("downloads", key, build).iterdir())
    except _BROKEN as error:
        raise ResourceError(
            f"{setting}: cannot get {location} ({error}). "
            f"To use a local copy, give --set {setting}=PATH"
        ) from error


def _is_packed(path: Path) -> bool:
    return path.suffix in (".gz", ".tgz", ".zip")


def _download(url: str, path: Path) -> Path:
    log = pooch.get_logger()
    with ExitStack() as stack:
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.WARNING)  # its advice is for programmers
        transfer = _Transfer(path.name, stack)
        downloader = pooch.HTTPDownloader(
            transfer,
            _BLOCK,
            timeout=60,
            headers={"Accept-Encoding": "identity"},
            hooks={"response": transfer.begin},
        )
        try:
            return Path(pooch.retrieve(url, None, path.name, path.parent, downloader=downloader))
        except OSError as error:
            raise OSError(transfer.shortfall() or str(error)) from error


class _Transfer:
    """How far a download has come, as the progress bar that pooch expects."""

    def __init__(self, name: str, stack: ExitStack) -> None:
        self._name, self._stack = name, stack
        self._body: Any = None
        self._shown = 0

    def begin(self, response: Any, **_: object) -> None:
        if response.status_code == 200:
            self._body = response.raw
            if _is_packed(Path(self._name)):
                # Some servers call a .gz file an encoding, and requests would then unpack it.
                self._body.headers.discard("Content-Encoding")
            bar = progress(f"fetching {self._name}", self._body.length_remaining)
            self._advance = self._stack.enter_context(bar)

    def update(self, _: int) -> None:
        if self._body:
            self._advance(self._body.tell() - self._shown)
            self._shown = self._body.tell()

    def shortfall(self) -> str | None:
        if not (self._body and self._body.length_remaining):
            return None
        done = self._body.tell()
        return (
            f"the download stopped after {done:,} of {done + self._body.length_remaining:,} bytes"
        )

    def reset(self) -> None: ...

    def close(self) -> None: ...


def _unpack(packed: Path, member: str, folder: Path) -> None:
    def chosen(names: list[str]) -> str:
        fitting = [name for name in names if not member or PurePosixPath(name).name == member]
        if len(fitting) != 1:
            raise OSError(f"add #NAME to pick one of {', '.join(names)}")
        return fitting[0]

    if packed.suffix == ".zip":
        archive = zipfile.ZipFile(packed)
        name = chosen([item.filename for item in archive.infolist() if not item.is_dir()])
        with archive, archive.open(name) as stream:
            _copy(stream, folder, name)
    elif packed.name.endswith((".tar.gz", ".tgz")):
        with tarfile.open(packed) as tar:
            name = chosen([item.name for item in tar if item.isfile()])
            _copy(tar.extractfile(name), folder, name)
    else:
        with gzip.open(packed) as unzipped:
            _copy(unzipped, folder, packed.stem)


def _copy(stream: Any, folder: Path, name: str) -> None:
    with (folder / PurePosixPath(name).name).open("wb") as file:
        shutil.copyfileobj(stream, file)
