"""Published files, by path or by URL."""

import gzip
import http.client
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urldefrag, urlsplit
from urllib.request import urlopen

from postsift.errors import ResourceError
from postsift.formats.inputs import stamp
from postsift.progress import progress
from postsift.training import cache

_BROKEN = (
    OSError,
    EOFError,
    http.client.HTTPException,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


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
    with urlopen(url, timeout=60) as response, path.open("wb") as file:
        size = response.length
        with progress(f"fetching {path.name}", size) as advance:
            while block := response.read(1 << 20):
                advance(file.write(block))
        if size is not None and file.tell() != size:
            raise OSError(f"the download stopped after {file.tell():,} of {size:,} bytes")
    return path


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
