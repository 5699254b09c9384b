"""Receiving a request's body, within limits on its size and on pauses."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from starlette.requests import Request

from nonobatch.server.errors import Refusal
from nonobatch.server.limits import BODY_SILENCE, MIB
from nonobatch.service.serve.storage import writing


async def read_body(request: Request, limit: int) -> bytes:
    return b"".join([piece async for piece in _pieces(request, limit)])


async def save_body(request: Request, limit: int, path: Path) -> None:
    with writing(), path.open("wb") as file:
        async for piece in _pieces(request, limit):
            await asyncio.to_thread(file.write, piece)


async def _pieces(request: Request, limit: int) -> AsyncIterator[bytes]:
    too_large = Refusal(413, f"the body is larger than this route's limit of {limit // MIB:,} MiB")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    pieces, size = request.stream(), 0
    while True:
        try:
            async with asyncio.timeout(BODY_SILENCE):
                piece = await anext(pieces, b"")
        except TimeoutError:
            raise Refusal(408, f"no more of the body came for {BODY_SILENCE:g} seconds") from None
        if not piece:
            return
        if (size := size + len(piece)) > limit:
            raise too_large
        yield piece
