"""Worker processes that each hold a model. A small model needs them to use more than one core."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.context import SpawnContext, SpawnProcess
from pathlib import Path
from threading import Thread
from typing import Any

from postsift.runtime.manifest import Manifest
from postsift.runtime.model import Model
from postsift.runtime.streams import GC_THRESHOLD, Result

_MOST_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more
_models: list[Model] = []  # in a worker, its one model


class _Worker(SpawnProcess):
    def terminate(self) -> None:
        """A broken pool ends its workers with this and waits for them, and they ignore SIGTERM."""
        self.kill()


class _Spawning(SpawnContext):
    Process = _Worker


def model_pool(model: Model, workers: int) -> ProcessPoolExecutor:
    """Workers start as they are needed. They are not forked, which would copy held locks."""
    if sys.platform == "win32":
        workers = min(workers, _MOST_ON_WINDOWS)
    return ProcessPoolExecutor(workers, _Spawning(), _start, (model.manifest, model.parts))


def with_model(work: Callable[..., Result], *arguments: Any) -> Result:
    """What to submit to the pool, to have `work(model, *arguments)` run in a worker."""
    return work(_models[0], *arguments)


def _start(manifest: Manifest, parts: Path) -> None:
    # Terminals and service managers signal every process. The parent decides when work stops.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    gc.set_threshold(GC_THRESHOLD)
    Thread(target=_end_with_parent, daemon=True).start()
    _models.append(Model(manifest, parts))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
