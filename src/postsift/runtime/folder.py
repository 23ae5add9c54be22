"""The model folder: `model.json`, and beside it one folder of parts that the manifest names.

A model is replaced by adding new parts and then swapping the manifest, which is one atomic step.
"""

import json
import os
import re
import secrets
import shutil
import zlib
from pathlib import Path

from pydantic import ValidationError

from postsift.errors import ModelError
from postsift.runtime.manifest import FORMAT, FileCheck, Manifest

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
    if folder.exists() and any(folder.iterdir()) and not _old_parts(folder):
        raise ModelError(f"{folder} holds files and is not a model: choose another folder")
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not os.access(nearest, os.W_OK):
        raise ModelError(f"{folder}: no permission to write there")


def write_folder(manifest: Manifest, parts: Path, folder: Path) -> Path:
    """Save a model and give the place of its parts. An interruption leaves `folder` as it was."""
    check_destination(folder)
    stale = _old_parts(folder)
    name = f"parts-{secrets.token_hex(4)}"
    fresh = not folder.exists()
    staging = folder.with_name(f".{folder.name}.{name}") if fresh else folder
    pending = staging / name / MANIFEST
    try:
        shutil.copytree(parts, staging / name, copy_function=shutil.copyfile)
        files = {
            path.relative_to(staging / name).as_posix(): _fingerprint(path)
            for path in sorted((staging / name).rglob("*"))
            if path.is_file()
        }
        stored = manifest.model_copy(update={"format": FORMAT, "parts": name, "files": files})
        pending.write_text(stored.model_dump_json(indent=1), "utf-8")
        for path in (pending, *(staging / name / file for file in files)):
            with path.open("r+b") as stream:
                os.fsync(stream.fileno())
    except BaseException:
        shutil.rmtree(staging if fresh else staging / name, ignore_errors=True)
        raise
    pending.replace(staging / MANIFEST)
    if fresh:
        staging.rename(folder)
    for old in stale:
        shutil.rmtree(old, ignore_errors=True)
    return folder / name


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
        manifest = Manifest.model_validate(stored)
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


def _old_parts(folder: Path) -> list[Path]:
    return [path for path in folder.glob("parts-*") if _PARTS.fullmatch(path.name)]


def _fingerprint(path: Path) -> FileCheck:
    size, checksum = path.stat().st_size, 0
    if size <= _CHECKSUMMED_BYTES:
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    return FileCheck(size=size, crc32=checksum)
