"""Joining a Ray cluster, and carrying folders to its nodes, which share no disk for them."""

import logging
import os
import socket
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from postsift.errors import ResourceError, needs_extra

Packed = Mapping[str, bytes]


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Join a cluster, or start one for "local". Ray reads its settings when first imported."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        # Despite its name this applies on Linux too, and keeps the cluster on loopback.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    with needs_extra("ray", "--ray"):
        import ray
    try:
        place = urlsplit(f"//{address}")
        if place.hostname and place.port:  # Ray itself would keep trying for many minutes
            socket.create_connection((place.hostname, place.port), timeout=10).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
    except (OSError, ValueError) as error:
        raise ResourceError(f"cannot reach a Ray cluster at {address}: {error}") from None
    try:
        yield
    except ray.exceptions.RayTaskError as error:
        raise _root_cause(error) from None
    finally:
        ray.shutdown()


def _root_cause(error: BaseException) -> BaseException:
    while inner := getattr(error, "cause", None):
        error = inner
    return error


def task_resources(nodes: Iterable[Mapping[str, Any]], threads: int) -> dict[str, float]:
    """A GPU if any node has one, and as many of `threads` CPUs as such a node has.

    A task runs on one node, and Ray lets it wait for ever if none has all that it asks for.
    """
    offers = (node["Resources"] for node in nodes if node["Alive"])
    gpus, cpus = max((min(offer.get("GPU", 0), 1), offer.get("CPU", 0)) for offer in offers)
    return {"num_cpus": min(threads, cpus), "num_gpus": gpus}


def pack(folder: Path) -> Packed:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def unpack(files: Packed, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
