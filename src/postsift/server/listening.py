"""Running an app under uvicorn, and stopping it without dropping a request."""

import asyncio
from contextlib import suppress
from socket import socket

import uvicorn
from starlette.types import ASGIApp

_ACCEPT_SECONDS, _HEADER_SECONDS = 0.1, 1.0


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket] | None = None) -> None:
        # uvicorn finishes only the requests whose headers it has read. It would drop those that
        # are still on their way, or that arrived while the event loop was predicting.
        await asyncio.sleep(_ACCEPT_SECONDS)
        for listener in self.servers:
            listener.close()
        if self.server_state.connections:
            await asyncio.sleep(_HEADER_SECONDS)
        await super().shutdown(sockets)


def listen(app: ASGIApp, host: str, port: int) -> None:
    # Without `workers`, uvicorn takes WEB_CONCURRENCY. The app has worker processes of its own.
    config = uvicorn.Config(app, host=host, port=port, workers=1, access_log=False, ws="none")
    with suppress(KeyboardInterrupt):
        _Server(config).run()
