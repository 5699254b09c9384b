"""Who may talk to the server.

Everyone needs the token, except that a server may trust the programs of the user who started it. One of those
is the browser, where any web page may post to this address, or point its own host name at it. `Origin` gives
away the first and `Host` the second.
"""

from __future__ import annotations

import asyncio
import hashlib
import hmac
import ipaddress
import re
from collections.abc import Callable

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nonobatch.server.peers import is_own_connection
from nonobatch.server.responses import error_response

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::(\d+))?", re.ASCII)
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
# A response that needs more, as a page does, sets its own.
_SAFE_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        *,
        on_loopback: bool,
        token: str,
        trusts_owner: bool = False,
        is_open: Callable[[str], bool],
    ) -> None:
        """`is_open` says which paths need no token."""
        self._app = app
        self._on_loopback = on_loopback
        self._token = _digest(token.encode())
        self._trusts_owner = trusts_owner
        self._is_open = is_open

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SAFE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = await self._refusal(Headers(scope=scope), scope)
        return await (error_response(*refusal) if refusal else self._app)(scope, receive, send_safely)

    async def _refusal(self, headers: Headers, scope: Scope) -> tuple[int, str] | None:
        if self._on_loopback:
            host = headers.get("host", "").lower()
            if not ((match := _HOST.fullmatch(host)) and is_loopback(match[1] or match[2])):
                return (
                    403,
                    "this server listens on loopback, so the Host must be localhost or such an address",
                )
            if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
                return 403, "this server takes no requests from the pages of another site"
        if self._is_open(scope["path"]) or self._has_token(headers):
            return None
        if self._trusts_owner and await _is_from_owner(headers, scope):
            return None
        advice = "; its start-up message says where to find it" if self._trusts_owner else ""
        return 401, f"this server needs its token, in the header Authorization: Bearer TOKEN{advice}"

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(_digest(given.strip().encode("latin-1")), self._token)
        return is_right and scheme.lower() == "bearer"


async def _is_from_owner(headers: Headers, scope: Scope) -> bool:
    """A request that was sent to another port, or bears a proxy's mark, was forwarded for someone unknown."""
    client, server = scope.get("client"), scope.get("server")
    host = _HOST.fullmatch(headers.get("host", "").lower())
    if not (client and server and host) or host[3] not in (None, str(server[1])):
        return False
    if any(name in headers for name in _PROXY_HEADERS):
        return False
    return await asyncio.to_thread(is_own_connection, client, server)


def _digest(token: bytes) -> bytes:
    """Digests all have one length, so the time to compare them does not give away the token's length."""
    return hashlib.sha256(token).digest()
