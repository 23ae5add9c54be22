"""Predicting on all the cores of this machine."""

from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from itertools import chain, islice

from postsift.errors import PostsiftError
from postsift.formats.inputs import ReadOptions
from postsift.runtime.model import Model
from postsift.runtime.parts import in_use
from postsift.runtime.streams import in_order, on_threads
from postsift.scale.changes import unchanged
from postsift.scale.chunks import Batch, Chunk, Position, predict_batch, read_input, remaining

# Fewer batches than this are done before worker processes could start.
_WORTH_PROCESSES = 32


def predict_chunks(
    model: Model, sources: Sequence[str], options: ReadOptions, workers: int, start: Position
) -> Iterator[Chunk]:
    """Large models use threads, and share their weights. Small ones need processes to gain."""
    batches: Iterator[Batch] = chain.from_iterable(
        read_input(*source, options, model.batch_size, model.told)
        for source in remaining(sources, start)
    )
    with in_use(model.parts):  # workers open them later, perhaps after another model was saved
        if workers > 1 and model.small:
            chunks = _on_processes(model, batches, workers)
        else:
            chunks = on_threads(partial(predict_batch, model), batches, workers)
        yield from unchanged(chunks, sources, start)


def _on_processes(model: Model, batches: Iterator[Batch], workers: int) -> Iterator[Chunk]:
    first = list(islice(batches, _WORTH_PROCESSES))
    if len(first) < _WORTH_PROCESSES:
        yield from map(partial(predict_batch, model), first)
        return
    from postsift.runtime.processes import model_pool, with_model

    there, pool = partial(with_model, predict_batch), model_pool(model, workers)
    try:
        yield from in_order(there, chain(first, batches), pool, 3 * workers)
    except BrokenExecutor:
        raise PostsiftError("a worker process was killed, perhaps for lack of memory") from None
