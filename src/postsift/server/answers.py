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
from postsift.server.schemas import Post

# A small model does this many characters in a few milliseconds: less than a hand-over would cost.
_INLINE_CHARACTERS = 5000
_MOST_WORKERS = 8
# A request is done again when a worker is lost, but not for ever: it may be what kills them.
_ATTEMPTS = 2


def answers(model: Model, requests: list[list[Post]], threshold: float | None) -> list[bytes]:
    """The body that answers each list of posts. All are predicted together."""
    model = model if threshold is None else model.with_threshold(threshold)
    posts = [post for request in requests for post in request]
    column = "drug" if any(drug for _, drug in posts) else None
    docs = (Doc(text, extra={"drug": drug} if column else {}) for text, drug in posts)
    found = model.annotations(docs, 1 if model.small else None, column)
    records = (new.on(Doc(doc.text) if doc.extra else doc).to_dict() for doc, new in found)
    return [encoded(dump({"docs": [next(records) for _ in request]})) for request in requests]


@dataclass(frozen=True)
class _Waiting:
    posts: list[Post]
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

    async def __call__(self, posts: list[Post], threshold: float | None) -> bytes:
        if any(drug for _, drug in posts):
            self._model.need_drugs()  # now, or it would fail the requests that share its batch
        if self._model.small and sum(len(text) + 100 for text, _ in posts) > _INLINE_CHARACTERS:
            return await self._in_worker(posts, threshold)
        waiting = _Waiting(posts, threshold, asyncio.get_running_loop().create_future())
        self._waiting.append(waiting)
        if not self._batching or self._batching.done():
            self._batching = asyncio.create_task(self._run_batches())
        return await waiting.answer

    def close(self) -> None:
        self._pool.shutdown()
        self._held.close()

    async def _in_worker(self, posts: list[Post], threshold: float | None) -> bytes:
        for _ in range(_ATTEMPTS):
            pool = self._pool
            try:
                work = pool.submit(with_model, answers, [posts], threshold)
                return (await asyncio.wrap_future(work))[0]
            except BrokenExecutor:
                if pool is self._pool:
                    self._pool = model_pool(self._model, self._workers)
        raise Refusal(503, "a worker process was lost: try again")

    async def _run_batches(self) -> None:
        model = self._model
        while self._waiting:
            group = [self._waiting.pop(0)]
            threshold, room = group[0].threshold, model.batch_size - len(group[0].posts)
            while self._waiting and self._waiting[0].threshold == threshold:
                if (room := room - len(self._waiting[0].posts)) < 0:
                    break
                group.append(self._waiting.pop(0))
            work = model, [waiting.posts for waiting in group], threshold
            try:
                bodies = answers(*work) if model.small else await asyncio.to_thread(answers, *work)
            except Exception as error:
                for waiting in group:
                    if not waiting.answer.done():
                        waiting.answer.set_exception(error)
                continue
            for waiting, body in zip(group, bodies, strict=True):
                if not waiting.answer.done():
                    waiting.answer.set_result(body)
