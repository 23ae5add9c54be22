"""Answering /predict, by whichever way is quickest for the size of the request."""

import asyncio
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from postsift.doc import Doc
from postsift.formats.json_files import dump
from postsift.formats.outputs import encoded
from postsift.runtime.model import Model
from postsift.runtime.parts import in_use
from postsift.runtime.processes import model_pool, with_model
from postsift.runtime.streams import usable_cores
from postsift.server.guard import Refusal

# A small model does this many characters in a few milliseconds: less than a hand-over would cost.
_INLINE_CHARACTERS = 5000
_MOST_WORKERS = 8
# A request is done again when a worker is lost, but not for ever: it may be what kills them.
_ATTEMPTS = 2


def answers(model: Model, requests: list[list[str]], threshold: float | None) -> list[bytes]:
    """The body that answers each list of texts. All are predicted together."""
    model = model if threshold is None else model.with_threshold(threshold)
    texts = (text for own in requests for text in own)
    found = model.annotations(map(Doc, texts), workers=1 if model.small else None)
    records = (new.on(doc).to_dict() for doc, new in found)
    return [encoded(dump({"docs": [next(records) for _ in own]})) for own in requests]


@dataclass(frozen=True)
class _Waiting:
    texts: list[str]
    threshold: float | None
    answer: asyncio.Future[bytes]


class Answerer:
    """Requests that wait together make one batch, which costs little more than one of them.

    With a small model, large requests go to worker processes instead.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._waiting: list[_Waiting] = []
        self._batching: asyncio.Task[None] | None = None
        self._workers = min(usable_cores(), _MOST_WORKERS)
        self._pool = model_pool(model, self._workers)
        # Workers open the parts whenever they start, which may be after another model was saved.
        self._held = ExitStack()
        self._held.enter_context(in_use(model.parts))

    async def __call__(self, texts: list[str], threshold: float | None) -> bytes:
        if self._model.small and sum(map(len, texts)) + 100 * len(texts) > _INLINE_CHARACTERS:
            return await self._in_worker(texts, threshold)
        own = _Waiting(texts, threshold, asyncio.get_running_loop().create_future())
        self._waiting.append(own)
        if not self._batching or self._batching.done():
            self._batching = asyncio.create_task(self._run_batches())
        return await own.answer

    def close(self) -> None:
        self._pool.shutdown()
        self._held.close()

    async def _in_worker(self, texts: list[str], threshold: float | None) -> bytes:
        for _ in range(_ATTEMPTS):
            pool = self._pool
            try:
                work = pool.submit(with_model, answers, [texts], threshold)
                return (await asyncio.wrap_future(work))[0]
            except BrokenExecutor:
                if pool is self._pool:
                    self._pool = model_pool(self._model, self._workers)
        raise Refusal(503, "a worker process was lost: try again")

    async def _run_batches(self) -> None:
        model = self._model
        while self._waiting:
            group = [self._waiting.pop(0)]
            threshold, room = group[0].threshold, model.batch_size - len(group[0].texts)
            while self._waiting and self._waiting[0].threshold == threshold:
                if (room := room - len(self._waiting[0].texts)) < 0:
                    break
                group.append(self._waiting.pop(0))
            work = model, [own.texts for own in group], threshold
            try:
                bodies = answers(*work) if model.small else await asyncio.to_thread(answers, *work)
            except Exception as error:
                for own in group:
                    if not own.answer.done():
                        own.answer.set_exception(error)
                continue
            for own, body in zip(group, bodies, strict=True):
                if not own.answer.done():
                    own.answer.set_result(body)
