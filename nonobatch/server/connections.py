"""Limits on connections, which uvicorn lacks: how many, and how long and large an unfinished head may be.

At a limit, the connection that has waited longest is closed, not the newest. So silent clients cannot keep
out one that has a request to make. This is the one module that extends uvicorn's private classes.
"""

from __future__ import annotations

import asyncio
import resource
import socket
from typing import ClassVar

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from nonobatch.server import limits

ACCEPTED_AT_ONCE = 16  # before any of them is counted


class HttpServer(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        """asyncio has one number for how many connections it accepts at once, and how many may queue."""
        self.config.backlog = ACCEPTED_AT_ONCE
        await super().startup(sockets)
        for listener in sockets or ():
            listener.listen(socket.SOMAXCONN)


class Connection(H11Protocol):
    # Dictionaries, as sets that keep their order.
    _waiting: ClassVar[dict[Connection, None]] = {}  # for a request's head
    _large: ClassVar[dict[Connection, None]] = {}  # with much received that is not yet parsed
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()
        if len(self.connections) > _most_connections():
            next(each for each in self._waiting if not each.transport.get_write_buffer_size())._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        self._forget()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._has_request:
            self._waiting.pop(self, None)
        if len(self.conn.trailing_data[0]) <= limits.USUAL_HEAD:
            self._large.pop(self, None)
            return
        self._large[self] = None
        if len(self._large) > limits.LARGE_HEADS:
            next(iter(self._large))._drop()

    def on_response_complete(self) -> None:
        super().on_response_complete()  # which starts the next request, if that has come already
        if not self._has_request and self in self.connections:
            self._await_request()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._check_later(limits.BODY_SILENCE)

    @property
    def _has_request(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _await_request(self) -> None:
        self._waiting.pop(self, None)
        self._waiting[self] = None
        is_sending = self.transport.get_write_buffer_size() > 0
        self._check_later(limits.BODY_SILENCE if is_sending else limits.HEAD_SECONDS)

    def _check_later(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(seconds, self._check, self.transport.get_write_buffer_size())

    def _check(self, unsent_before: int) -> None:
        """Drop a client that has read none of its response, or has not finished its next request's head."""
        unsent = self.transport.get_write_buffer_size()
        if unsent and unsent != unsent_before:
            self._check_later(limits.BODY_SILENCE)
        elif unsent or not self._has_request:
            self._drop()

    def _drop(self) -> None:
        self._forget()
        self.connections.discard(self)
        self.transport.abort()

    def _forget(self) -> None:
        self._waiting.pop(self, None)
        self._large.pop(self, None)
        if self._timer:
            self._timer.cancel()


def _most_connections() -> int:
    """The other descriptors are for files, child processes and connections that are not yet counted."""
    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if descriptors == resource.RLIM_INFINITY:
        return limits.CONNECTIONS
    return min(limits.CONNECTIONS, descriptors // 2)
