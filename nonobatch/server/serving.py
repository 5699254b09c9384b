"""Listening on a port until a signal says to stop."""

from __future__ import annotations

import asyncio
import logging
import os
import secrets
import socket
import stat
import sys
from pathlib import Path

import uvicorn

from nonobatch.errors import InputError
from nonobatch.server.app import build_app, is_open
from nonobatch.server.connections import Connection, HttpServer
from nonobatch.server.guard import Guard, is_loopback
from nonobatch.server.limits import MAX_REQUEST_HEAD
from nonobatch.server.processes import TOKEN_VARIABLE
from nonobatch.server.state import Server

SHUTDOWN_SECONDS = 5  # for the requests in hand; runs need none, since they resume

_log = logging.getLogger("nonobatch.server")


def serve(data: Path, *, host: str, port: int, broker: str | None, jobs: int | None) -> None:
    chosen = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (chosen or is_loopback(host)):
        raise InputError(f"other machines can reach --host {host}, so set {TOKEN_VARIABLE} to a long secret")
    with _listen(host, port) as listener:
        app = build_app()
        app.state.server = server = Server(data, broker, jobs)
        token = chosen or secrets.token_urlsafe(24)
        server.data.keep_token(None if chosen else token)
        config = uvicorn.Config(
            Guard(app, on_loopback=is_loopback(host), token=token, trusts_owner=not chosen, is_open=is_open),
            http=Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",  # it warns of each malformed request, so any client could fill the log
            access_log=False,
            proxy_headers=False,
            server_header=False,
            h11_max_incomplete_event_size=MAX_REQUEST_HEAD,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )

        async def run() -> None:
            async with server.running():
                address = f"[{host}]" if ":" in host else host
                url = f"http://{address}:{listener.getsockname()[1]}"
                _log.info("Serving %s at %s", data, url)
                if not chosen:
                    _log.info(_invitation(url, token, server.data.token))
                await HttpServer(config).serve([listener])

        asyncio.run(run())


def _invitation(url: str, token: str, file: Path) -> str:
    """The token is in the link's fragment, which a browser sends to no server and so to no proxy's log."""
    who = "For other users, or through a tunnel," if sys.platform == "linux" else "To use it,"
    if _is_log_private():
        return f"{who} open {url}/#token={token}"
    return f"{who} open {url}/#token=TOKEN with the token in {file} (others may read this log)"


def _is_log_private() -> bool:
    """A terminal is, and a file of ours that nobody else can read. A pipe or a socket may lead anywhere."""
    log = os.fstat(sys.stderr.fileno())
    is_own_file = stat.S_ISREG(log.st_mode) and log.st_uid == os.geteuid() and not log.st_mode & 0o077
    return is_own_file or sys.stderr.isatty()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(f"cannot listen on port {port} of {host}: {error.strerror}") from None
    # Connections inherit this. Without it, a response's body waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
