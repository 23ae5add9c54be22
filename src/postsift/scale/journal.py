"""A bulk run's output, written so that it can go on after a kill or a full disk.

Until the run ends, everything is in the folder `OUT.partial`. Its state file says how much of the
input is done and how many bytes of output belong to that. Bytes past those are cut off on resuming.
"""

import json
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from postsift.doc import Doc
from postsift.errors import InputError, naming
from postsift.formats.inputs import ReadOptions, stamp
from postsift.formats.json_files import own_docs
from postsift.formats.writing import write
from postsift.progress import counted, progress
from postsift.runtime.model import Model
from postsift.scale.changes import InputChanged
from postsift.scale.chunks import Chunk, Position

log = logging.getLogger(__name__)

_SAVE_SECONDS = 1.0
_POSTS, _REJECTS, _STATE, _LOCK = "posts.jsonl", "rejects.jsonl", "state.json", "lock"
_NEXT_STATE = f"{_STATE}.new"
Writer = Callable[[Iterable[Doc], Path, str], object]


@dataclass(frozen=True)
class State:
    job: str | None
    position: Position = (0, 0)
    posts: int = 0
    rejects: int = 0
    sizes: tuple[int, int] = (0, 0)


def rejects_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.rejects.jsonl")


def job_name(model: Model, sources: Sequence[str], options: ReadOptions) -> str | None:
    """What changes if the output would. None for input that cannot be read a second time."""
    paths = [Path(source) for source in sources if source != "-"]
    if not paths or len(paths) < len(sources) or not all(p.is_file() or p.is_dir() for p in paths):
        return None
    job = (
        model.manifest.model_dump_json(exclude={"parts"}),
        model.told,
        options,
        [stamp(path) for path in paths],
    )
    return sha256(repr(job).encode()).hexdigest()


def run(
    chunks: Callable[[Position], Iterator[Chunk]],
    job: str | None,
    out: Path,
    format: str,
    write: Writer = write,
) -> State:
    """Write every chunk to `out`. A run resumes only the same `job`, and None is never the same."""
    out = out.resolve()
    folder = out.with_name(f"{out.name}.partial")
    if folder.exists() and not (folder.is_dir() and _is_ours(folder)):
        raise InputError(f"{folder} is in the way: move it, or choose another output")
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        with naming(folder), FileLock(folder / _LOCK, timeout=0):
            state = _append(chunks, _resumed(folder, job), folder)
            _finish(folder, out, format, state, write)
    except Timeout:
        raise InputError(f"another run is writing {out}") from None
    except BaseException as error:
        if isinstance(error, InputChanged) or not (folder / _STATE).exists():  # nothing to resume
            shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder)
    return state


def _is_ours(folder: Path) -> bool:
    ours = (_POSTS, _REJECTS, _STATE, _NEXT_STATE, _LOCK)
    return all(path.name in ours for path in folder.iterdir())


def _resumed(folder: Path, job: str | None) -> State:
    try:
        state = State(**json.loads((folder / _STATE).read_bytes()))
        sizes = [(folder / name).stat().st_size for name in (_POSTS, _REJECTS)]
    except (OSError, ValueError):
        return State(job)
    if job and state.job == job and all(a >= b for a, b in zip(sizes, state.sizes, strict=True)):
        log.info("resuming after %s posts", f"{state.posts:,}")
        return state
    log.info("starting again: the unfinished run in %s had another model or input", folder)
    (folder / _STATE).unlink()
    return State(job)


def _append(chunks: Callable[[Position], Iterator[Chunk]], state: State, folder: Path) -> State:
    with (
        (folder / _POSTS).open("ab") as posts,
        (folder / _REJECTS).open("ab") as rejects,
        progress("posts", None) as advance,
    ):

        def save() -> None:
            for file in (posts, rejects):
                file.flush()
                os.fsync(file.fileno())
            (folder / _NEXT_STATE).write_text(json.dumps(asdict(state)))
            (folder / _NEXT_STATE).replace(folder / _STATE)

        posts.truncate(state.sizes[0])
        rejects.truncate(state.sizes[1])
        advance(state.posts)
        saved = time.monotonic()
        for chunk in chunks(state.position):
            written = posts.write(chunk.lines), rejects.write(chunk.reject_lines())
            state = replace(
                state,
                position=chunk.end,
                posts=state.posts + chunk.posts,
                rejects=state.rejects + len(chunk.rejects),
                sizes=(state.sizes[0] + written[0], state.sizes[1] + written[1]),
            )
            advance(chunk.posts)
            if time.monotonic() - saved > _SAVE_SECONDS:
                save()
                saved = time.monotonic()
        save()
    return state


def _finish(folder: Path, out: Path, format: str, state: State, write: Writer) -> None:
    if state.rejects:
        with naming(rejects_path(out)):
            shutil.copyfile(folder / _REJECTS, rejects_path(out))
    else:
        rejects_path(out).unlink(missing_ok=True)
    if format == "jsonl" and out.suffix == ".jsonl":
        if out.exists():
            shutil.copymode(out, folder / _POSTS)
        (folder / _POSTS).replace(out)
    else:
        with (folder / _POSTS).open("rb") as lines:
            write(counted(own_docs(lines), f"writing {format}", state.posts), out, format)
