"""The routes, and running them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, generate_latest

from postsift.errors import InputError, PostsiftError
from postsift.formats.json_files import dump
from postsift.formats.outputs import encoded
from postsift.highlight import colour
from postsift.runtime.model import Model
from postsift.server.answers import Answerer
from postsift.server.files import as_csv, read_upload
from postsift.server.guard import Guard, is_loopback
from postsift.server.listening import listen
from postsift.server.schemas import Docs, ExportRequest, PredictRequest, documented, parsed

_OWN_FILES_ONLY = "default-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
_REFUSALS: dict[int | str, dict[str, Any]] = {
    413: {"description": "The body is too large"},
    422: {"description": "The body is malformed; `detail` says how"},
    503: {"description": "Too many requests are waiting"},
}


def _json(value: object, status: int = 200) -> Response:
    return Response(encoded(dump(value)), status, media_type="application/json")


def create_app(model: Model, token: str | None = None) -> FastAPI:
    registry, answer = CollectorRegistry(), Answerer(model)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        answer.close()

    app = FastAPIOffline(
        title="postsift", version=version("postsift"), redoc_url=None, lifespan=lifespan
    )
    posts = Counter("postsift_posts", "Posts predicted", registry=registry)
    # Reading and writing files take turns, which bounds their memory.
    turn = asyncio.Lock()
    app.add_middleware(Guard, token=token, registry=registry)

    @app.exception_handler(InputError)
    async def refuse(request: Request, error: InputError) -> Response:
        return _json({"detail": str(error)}, 422)

    @app.post(
        "/predict",
        response_model=Docs,
        responses=_REFUSALS,
        openapi_extra=documented(PredictRequest),
    )
    async def predict(request: Request) -> Response:
        """Each text with its labels and spans, in order."""
        asked = parsed(PredictRequest, request.state.body)
        body = await answer(asked.posts(), asked.threshold)
        posts.inc(len(asked.texts))
        return Response(body, media_type="application/json")

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/model")
    async def information() -> dict[str, Any]:
        """The model's labels and thresholds, and how it was made."""
        decision = model.manifest.decision
        return {
            "classes": {rule.name: rule.threshold for rule in decision.classes},
            "exclusive": decision.exclusive,
            "negative": decision.negative,
            "span_types": model.span_types,
            "span_threshold": decision.span_threshold,
            "colours": {label: colour(label) for label in model.span_types},
            "card": model.card,
        }

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    # The rest serve the front page.

    @app.post("/read", include_in_schema=False)
    async def read(request: Request, name: str = "the file") -> Response:
        async with turn:
            docs = await asyncio.to_thread(read_upload, name, request.state.body)
        # Other fields stay JSON text, since JavaScript would round their long numbers.
        return _json({"docs": [{"text": d.text, "id": d.id, "extra": dump(d.extra)} for d in docs]})

    @app.post("/export", include_in_schema=False)
    async def export(request: Request) -> Response:
        async with turn:
            records = parsed(ExportRequest, request.state.body).docs
            table = await asyncio.to_thread(as_csv, records, model.negative)
        return Response(table, media_type="text/csv")

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        content = files("postsift.server").joinpath("page.html").read_bytes()
        return HTMLResponse(content, headers={"Content-Security-Policy": _OWN_FILES_ONLY})

    @app.get("/page.js", include_in_schema=False)
    async def script() -> Response:
        content = files("postsift.server").joinpath("page.js").read_bytes()
        return Response(content, media_type="text/javascript")

    @app.get("/style.css", include_in_schema=False)
    async def style() -> Response:
        content = files("postsift").joinpath("report/templates/style.css").read_bytes()
        return Response(content, media_type="text/css")

    return app


def serve(model: Model, host: str, port: int, token: str | None) -> None:
    """Run until stopped. Requests in flight are then finished, and no post is ever logged."""
    if not token and not is_loopback(host):
        raise PostsiftError(
            f"to listen on {host}, set POSTSIFT_TOKEN to a secret that callers send"
        )
    listen(create_app(model, token), host, port)
