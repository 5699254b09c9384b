"""The broker URL, parsed once for both redis-py and Celery, whose own parsers disagree."""

from __future__ import annotations

import os
import re
import ssl
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from nonobatch.errors import InputError

BROKER_VARIABLE = "NONOBATCH_BROKER"
SOCKET_TIMEOUT = 5.0

_SOCKET_SCHEMES = ("unix", "redis+socket")
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_FORMS = "redis://[USER:PASSWORD@]HOST[:PORT][/DB], rediss://... or unix:///PATH"


@dataclass(frozen=True)
class Broker:
    """Where Redis is and how to get in. Neither `str` nor `repr` shows the password."""

    host: str = ""
    port: int = 6379
    socket: str = ""
    db: int = 0
    username: str | None = field(default=None, repr=False)  # a password lands here if `:` is forgotten
    password: str | None = field(default=None, repr=False)
    prefix: str = "nonobatch:"
    tls: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, url: str | None) -> Broker:
        """Errors never quote the URL: in a malformed one the password could be anywhere."""
        if not url:
            raise InputError(f"no broker was given: use --broker URL or set {BROKER_VARIABLE}")
        parts = _split(url.strip())
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
        on_socket = parts.scheme in _SOCKET_SCHEMES
        db = options.pop("db", "0" if on_socket else parts.path.strip("/") or "0")
        prefix = options.pop("prefix", "nonobatch").removesuffix(":")
        tls = _tls_options(options) if parts.scheme == "rediss" else {}
        if options:
            raise InputError(
                "the broker URL has an unknown option: it takes db and prefix, and with rediss:// also "
                f"{', '.join(_TLS_FILES)} and ssl_cert_reqs"
            )
        if not re.fullmatch("[0-9]{1,9}", db):
            raise InputError("the database in the broker URL must be a number")
        if not re.fullmatch(r"[\w.:-]+", prefix, re.ASCII):
            raise InputError("the prefix in the broker URL may hold only letters, digits and . : _ -")
        return cls(
            host=parts.hostname or "",
            port=parts.port or 6379,
            socket=unquote(parts.path) if on_socket else "",
            db=int(db),
            username=unquote(parts.username or "") or None,
            password=unquote(parts.password or "") or None,
            prefix=f"{prefix}:",
            tls=tls,
        )

    def __str__(self) -> str:
        return self.socket or (
            f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
        )

    def client(self) -> redis.Redis:
        """A client that never repeats a command by itself: only the caller knows what is safe to repeat."""
        place: dict[str, Any] = (
            {"unix_socket_path": self.socket}
            if self.socket
            else {"host": self.host, "port": self.port, "ssl": bool(self.tls), **self.tls}
        )
        return redis.Redis(
            **place,
            db=self.db,
            username=self.username,
            password=self.password,
            protocol=2,
            socket_timeout=SOCKET_TIMEOUT,
            socket_connect_timeout=SOCKET_TIMEOUT,
            retry=Retry(NoBackoff(), 0),
        )

    def celery_url(self) -> str:
        """The address as kombu spells it. TLS is configured beside it, from `tls`."""
        login = (
            f"{quote(self.username or '', safe='')}:{quote(self.password, safe='')}@" if self.password else ""
        )
        if self.socket:
            return f"redis+socket://{login}{quote(self.socket)}?virtual_host={self.db}"
        return f"redis://{login}{self}/{self.db}"


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in _SOCKET_SCHEMES:
            well_formed = parts.path.startswith("/") and not parts.hostname
        else:
            well_formed = parts.scheme in ("redis", "rediss") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        well_formed = False
    if not well_formed or parts.fragment or "@" in parts.path:
        raise InputError(
            f"the broker URL must look like {_FORMS}, with / ? # @ in a password percent-encoded"
        )
    if parts.username and not parts.password:
        raise InputError("the broker URL has a user but no password: write USER:PASSWORD@ or :PASSWORD@")
    return parts


def _tls_options(options: dict[str, str]) -> dict[str, Any]:
    """Take the TLS options out of `options`. The certificate and its host name are checked unless waived."""
    checking = options.pop("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if checking not in ("required", "none"):
        raise InputError("ssl_cert_reqs in the broker URL must be required or none")
    files = {name: options.pop(name) for name in _TLS_FILES if name in options}
    for name, path in files.items():
        if not os.path.isfile(path):
            raise InputError(f"{path}: no such file, but the broker URL gives it as {name}")
    checked = checking == "required"
    return {
        "ssl_cert_reqs": ssl.CERT_REQUIRED if checked else ssl.CERT_NONE,
        "ssl_check_hostname": checked,
        **files,
    }
