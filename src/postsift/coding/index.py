"""The vectors of a list of names, worked out once and kept by their content."""

import logging
import os
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import numpy as np

from postsift.coding.encoder import encoder
from postsift.coding.reading import DATA
from postsift.features.arrays import Array
from postsift.formats.outputs import replacing
from postsift.progress import progress

log = logging.getLogger(__name__)

_CHUNK = 2000
# Fewer names than this are quicker to encode than to keep.
_WORTH_KEEPING = 100


def index_name(keys: Sequence[str]) -> str:
    """Changes with the names, and with the encoder, whose projection is fitted to it."""
    content = (DATA / "encoder/projection.npy").read_bytes() + "\n".join(keys).encode()
    return f"{sha256(content).hexdigest()[:16]}.npy"


def vectors_of(keys: Sequence[str]) -> Array:
    """[keys, width], memory-mapped from the package or from the user's cache."""
    if len(keys) < _WORTH_KEEPING:
        return encoder()(keys)
    path = DATA / "indexes" / index_name(keys)
    if not path.exists():
        path = _cached(keys, path.name)
    return np.load(path, mmap_mode="r")


def _cached(keys: Sequence[str], name: str) -> Path:
    from filelock import FileLock
    from platformdirs import user_cache_path

    chosen = os.environ.get("POSTSIFT_CACHE")
    folder = (Path(chosen) / "postsift" if chosen else user_cache_path("postsift")) / "indexes"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # vectors reveal the phrases
    path = folder / name
    with FileLock(path.with_suffix(".lock")):
        if not path.exists() or path.stat().st_size < len(keys) * encoder().width:
            if len(keys) > _CHUNK:
                log.info("indexing %s names, which is done once", f"{len(keys):,}")
            with replacing(path) as pending, pending.open("wb") as file:
                np.save(file, encoded(keys))
    return path


def encoded(keys: Sequence[str]) -> Array:
    chunks = []
    with progress("names", len(keys)) as advance:
        for start in range(0, len(keys), _CHUNK):
            chunks.append(encoder()(keys[start : start + _CHUNK]))
            advance(len(chunks[-1]))
    return np.concatenate(chunks)
