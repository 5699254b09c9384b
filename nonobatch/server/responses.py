"""Errors as JSON, and responses that a child process makes."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from nonobatch.server.errors import error_json
from nonobatch.server.limits import BULK_SECONDS
from nonobatch.server.processes import Pool, within
from nonobatch.server.tasks.answers import in_pieces
from nonobatch.service.serve.folder import Download

T = TypeVar("T")

_ERROR_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "1"},
}


def json_response(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(value), status, headers, "application/json")


def error_response(
    status: int, message: str, headers: Mapping[str, str] | None = None, cause: str = ""
) -> Response:
    return json_response(error_json(status, message, cause), status, headers or _ERROR_HEADERS.get(status))


async def while_connected(request: Request, work: Awaitable[T]) -> T:
    """The work's result. It is cancelled if the client leaves first. Read the body before this."""

    async def disconnection() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, leaving = asyncio.ensure_future(work), asyncio.create_task(disconnection())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()


class TaskResponse(Response):
    """A download that a child makes. A failure midway cuts it short."""

    def __init__(self, pool: Pool, job: Callable[[], Download], media_type: str, name: str = "") -> None:
        headers = {"Content-Disposition": f'attachment; filename="{name}"'} if name else {}
        super().__init__(None, 200, headers, media_type)
        del self.headers["content-length"]
        self._pool = pool
        self._task: Callable[..., None] = partial(in_pieces, job)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Once the response has begun, no error can be sent, and one that is raised would only fill the log.
        with self._pool.admission(), suppress(ClientDisconnect):
            await while_connected(Request(scope, receive), self._relay(send))
            await send({"type": "http.response.body"})

    async def _relay(self, send: Send) -> None:
        async with self._pool.child() as child:
            items = child.stream(self._task)
            self.headers.update(await within(BULK_SECONDS, anext(items)))
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            async for piece in items:
                await send({"type": "http.response.body", "body": piece, "more_body": True})
