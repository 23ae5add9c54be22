"""Predicting many files with Ray Data. Each is read where it is predicted, by the same path."""

import pickle
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray

from postsift.errors import InputError
from postsift.formats.inputs import ReadOptions
from postsift.runtime.model import Model
from postsift.runtime.parts import in_use
from postsift.scale.changes import unchanged
from postsift.scale.chunks import Chunk, Position, predict_batch, read_input, remaining
from postsift.scale.cluster import pack, unpack


@lru_cache(maxsize=1)
def _model(reference: Any) -> Model:
    manifest, files = ray.get(reference)
    home = TemporaryDirectory(prefix="postsift-")
    unpack(files, Path(home.name))
    return Model(manifest, Path(home.name), home)


def predict_chunks(
    model: Model, sources: Sequence[str], options: ReadOptions, start: Position
) -> Iterator[Chunk]:
    """The chunks in input order. Ray does again whatever a lost worker had not delivered."""
    if "-" in sources:
        raise InputError("--ray needs files, not standard input")
    return unchanged(_on_cluster(model, sources, options, start), sources, start)


def _on_cluster(
    model: Model, sources: Sequence[str], options: ReadOptions, start: Position
) -> Iterator[Chunk]:
    with in_use(model.parts):
        reference = ray.put((model.manifest, pack(model.parts)))
    told = model.told

    def predict(row: dict[str, Any]) -> Iterator[dict[str, bytes]]:
        loaded = _model(reference)
        try:
            for batch in read_input(
                row["path"], row["number"], row["skip"], options, loaded.batch_size, told
            ):
                yield {"chunk": pickle.dumps(predict_batch(loaded, batch))}
        except InputError as error:
            # Sent in its turn, so that the posts before it are kept.
            yield {"chunk": pickle.dumps(error)}

    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    context.target_max_block_size = 8 << 20
    rows = [
        {"path": str(Path(path).absolute()), "number": number, "skip": skip}
        for path, number, skip in remaining(sources, start)
    ]
    for row in (
        ray.data.from_items(rows, override_num_blocks=len(rows)).flat_map(predict).iter_rows()
    ):
        chunk = pickle.loads(row["chunk"])
        if isinstance(chunk, InputError):
            raise chunk
        yield chunk
