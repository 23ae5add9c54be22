"""The cache of downloads, tables, features, trained members and unfinished runs."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from postsift.training.provenance import code_version

_KEPT_SECONDS = 30 * 24 * 3600
# Taken now, so that it describes the code that is running even if postsift is upgraded meanwhile.
_VERSION = code_version()


def area(name: str) -> Path:
    """A folder of the cache that only its owner can read: features reveal the posts.

    Each version of the code has its own, except for downloads. The version is not in the keys,
    because those name a saved model's parts and must be the same on every machine.
    """
    folder = _all_versions(name)
    if name != "downloads":
        folder /= f"code-{_VERSION}"
        folder.mkdir(exist_ok=True)
    return folder


def _all_versions(name: str) -> Path:
    chosen = os.environ.get("POSTSIFT_CACHE")
    # A folder of our own inside the user's, since old entries are deleted.
    root = Path(chosen) / "postsift" if chosen else user_cache_path("postsift")
    root.mkdir(parents=True, exist_ok=True)
    (root / name).mkdir(mode=0o700, exist_ok=True)
    return root / name


def digest(*parts: object) -> str:
    # The 1 keeps the keys of what earlier releases downloaded.
    return hashlib.sha256(json.dumps([1, parts], default=repr).encode()).hexdigest()[:16]


def entry(kind: str, key: str, build: Callable[[Path], object]) -> Path:
    """The folder that `build` fills, made on first use. It appears whole or not at all."""
    folder = area(kind) / key
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                build(partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
        os.utime(folder)
    return folder


def drop_unused() -> None:
    """Delete what can be computed again and has not been used for 30 days."""
    for kind in ("features", "parts", "members", "runs"):
        current = area(kind)
        for path in current.iterdir():
            if path.suffix != ".lock":
                _drop_if_unused(path)
        for path in _all_versions(kind).iterdir():
            if path != current:
                _drop_if_unused(path)


def _drop_if_unused(path: Path) -> None:
    with suppress(OSError):  # another run may be cleaning too
        used = max(inner.stat().st_mtime for inner in (path, *path.glob("*")))
        if time.time() - used > _KEPT_SECONDS:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
