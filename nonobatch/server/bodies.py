"""Receiving a request's body, within limits on its size, its pauses and its rate."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator
from pathlib import Path

from starlette.requests import Request

from nonobatch.server.errors import Refusal
from nonobatch.server.limits import BODY_GRACE, BODY_SILENCE, LEAST_BODY_RATE, MIB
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
    pieces, size, waited = request.stream(), 0, 0.0
    while True:
        began, allowed = time.monotonic(), BODY_GRACE + size / LEAST_BODY_RATE - waited
        try:
            async with asyncio.timeout(min(allowed, BODY_SILENCE)):
                piece = await anext(pieces, b"")
        except TimeoutError:
            rule = f"at {LEAST_BODY_RATE // 1024} KiB a second, with no pause of {BODY_SILENCE:g} seconds"
            raise Refusal(408, f"the body came too slowly: it must come {rule}") from None
        waited += time.monotonic() - began  # the time that the server takes to store it is not counted
        if not piece:
            return
        if (size := size + len(piece)) > limit:
            raise too_large
        yield piece
