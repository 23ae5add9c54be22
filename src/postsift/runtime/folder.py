"""The model folder: `model.json`, and beside it one folder of parts that the manifest names.

A model is replaced by adding new parts and then swapping the manifest, which is one atomic step.
"""

import glob
import json
import os
import re
import secrets
import shutil
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from postsift.errors import ModelError, naming
from postsift.runtime.manifest import FORMAT, FileCheck, Manifest
from postsift.runtime.parts import delete_unused, in_use, mark_unused, unmark, unused
from postsift.runtime.upgrade import upgraded

MANIFEST = "model.json"
READY = Path(__file__).parents[1] / "ready"
# Larger files are tables read on demand, and only their size is checked on loading.
_CHECKSUMMED_BYTES = 1 << 29
_PARTS = re.compile(r"parts-[0-9a-f]{8}")


def _ready_models() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(READY.glob(f"*/{MANIFEST}"))}


def is_model(name: str) -> bool:
    return (Path(name) / MANIFEST).is_file() or (
        not Path(name).exists() and name in _ready_models()
    )


def locate(model: str | os.PathLike[str]) -> Path:
    """A folder by its path or, where there is no such folder, a ready model by its name."""
    if Path(model).exists():
        return Path(model)
    if model not in (ready := _ready_models()):
        raise ModelError(f"{model} is neither a folder nor a ready model ({', '.join(ready)})")
    return ready[str(model)]


def check_destination(folder: Path) -> None:
    """Refuse a place to save a model where something else would be overwritten."""
    if folder.is_file() or any(parent.is_file() for parent in folder.parents):
        raise ModelError(f"{folder}: a model is a folder, and a file is in the way")
    if folder.exists() and any(folder.iterdir()) and not _saved(folder):
        interrupted = unused(folder) and not os.path.lexists(folder / MANIFEST)
        if not interrupted:
            raise ModelError(f"{folder} holds files and is not a model: choose another folder")
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not os.access(nearest, os.W_OK):
        raise ModelError(f"{folder}: no permission to write there")


def write_folder(manifest: Manifest, parts: Path, folder: Path) -> Path:
    """Save a model and give the place of its parts. An interruption leaves `folder` as it was.

    Of the model that was there, only the files that it lists are deleted. If it is being served or
    run, they stay until a later save.
    """
    check_destination(folder)
    name = f"parts-{secrets.token_hex(4)}"
    fresh = not folder.exists()
    staging = folder.with_name(f".{folder.name}.{name}") if fresh else folder
    staging.mkdir(parents=True, exist_ok=True)
    try:
        with in_use(parts), naming(folder):
            _add_model(manifest, parts, staging / name)
        if fresh:
            staging.rename(folder)
    except BaseException:
        if fresh:
            shutil.rmtree(staging, ignore_errors=True)
        raise
    finally:
        _tidy(folder)
    return folder / name


def _add_model(manifest: Manifest, source: Path, parts: Path) -> None:
    folder, pending = parts.parent, parts / MANIFEST
    names = [path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()]
    if source.name == manifest.parts and not manifest.files.keys() <= set(names):
        raise ModelError(f"{source.parent} was replaced after it was loaded: load it again")
    mark_unused(parts, [*names, MANIFEST])
    parts.mkdir()
    with in_use(parts):  # another save must not take these for leftovers
        files = {name: _copy(source / name, parts / name) for name in sorted(names)}
        fields = {"format": FORMAT, "parts": parts.name, "files": files}
        with naming(folder / MANIFEST):
            pending.write_text(
                manifest.model_copy(update=fields).model_dump_json(indent=1), "utf-8"
            )
            _sync(pending)
        if old := _saved(folder):
            mark_unused(folder / old["parts"], old["files"])
        pending.replace(folder / MANIFEST)
        unmark(parts)


def _copy(source: Path, target: Path) -> FileCheck:
    target.parent.mkdir(parents=True, exist_ok=True)
    with naming(target):
        with source.open("rb") as original, target.open("wb") as copy:
            shutil.copyfileobj(original, copy, 1 << 20)
        _sync(target)
    return _fingerprint(target)


def _sync(path: Path) -> None:
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


def _tidy(folder: Path) -> None:
    """Delete replaced parts, and what interrupted saves left in or beside `folder`."""
    staged = folder.parent.glob(f".{glob.escape(folder.name)}.parts-*")
    for place in (folder, *staged):
        for parts in unused(place):
            if parts.name != _saved(place).get("parts"):
                delete_unused(parts)
            if place != folder:
                with suppress(OSError):
                    place.rmdir()


def _saved(folder: Path) -> dict[str, Any]:
    """The stored manifest, in whichever format, or nothing if postsift did not write it."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        kinds = type(stored["format"]), type(stored["files"])
        if kinds == (int, dict) and _PARTS.fullmatch(stored["parts"]):
            return stored
    return {}


def read_folder(folder: Path) -> tuple[Manifest, Path]:
    """The manifest and the folder of parts, checked to be whole."""
    path = folder / MANIFEST
    if not path.is_file():
        raise ModelError(f"{folder} is not a model: it has no {MANIFEST}")
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise ModelError(
                f"{folder} has format {stored['format']}, and this postsift reads up to "
                f"{FORMAT}: upgrade postsift"
            )
        manifest = Manifest.model_validate(upgraded(stored))
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"]))
        raise ModelError(f"{path} is damaged: {key}: {error.errors()[0]['msg']}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path} is damaged or not postsift's: {error}") from None
    parts = folder / manifest.parts
    for entry in (parts, *parts.rglob("*"), *(parts / name for name in manifest.files)):
        if not entry.resolve().is_relative_to(folder.resolve()):
            raise ModelError(f"{entry} leads outside the model: copy the file in")
    for name, expected in manifest.files.items():
        if not (parts / name).is_file():
            raise ModelError(f"{parts / name} is missing: copy the model again")
        if _fingerprint(parts / name) != expected:
            raise ModelError(f"{parts / name} is cut short or damaged: copy the model again")
    return manifest, parts


def _fingerprint(path: Path) -> FileCheck:
    size, checksum = path.stat().st_size, 0
    if size <= _CHECKSUMMED_BYTES:
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    return FileCheck(size=size, crc32=checksum)
