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
from redis.sentinel import Sentinel

from nonobatch.causes import Cause
from nonobatch.errors import InputError

BROKER_VARIABLE = "NONOBATCH_BROKER"
SOCKET_TIMEOUT = 5.0
SENTINEL_TIMEOUT = 1.5  # short, as there is another Sentinel to ask
SENTINEL_PORT = 26379

_SOCKET_SCHEMES = ("unix", "redis+socket")
_SENTINEL_SCHEMES = ("sentinel", "redis+sentinel", "rediss+sentinel")
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_FORMS = (
    "redis://[USER:PASSWORD@]HOST[:PORT][/DB], rediss://..., unix:///PATH "
    "or redis+sentinel://[USER:PASSWORD@]HOST[:PORT][,HOST[:PORT]...]/NAME[/DB]"
)

Address = tuple[str, int]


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
    sentinels: tuple[Address, ...] = ()  # if any, they say where the server is, in place of host and port
    primary_name: str = ""  # what the Sentinels call it
    sentinel_login: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def parse(cls, url: str | None) -> Broker:
        """Errors never quote the URL: in a malformed one the password could be anywhere."""
        if not url:
            raise InputError(
                Cause("no_broker", "no broker was given: use {--broker:URL} or set " + BROKER_VARIABLE)
            )
        parts, addresses = _split(url.strip())
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
        on_socket = parts.scheme in _SOCKET_SCHEMES
        by_sentinel = parts.scheme in _SENTINEL_SCHEMES
        name, path, login = "", "" if on_socket else parts.path.strip("/"), {}
        if by_sentinel:
            name, _, path = path.partition("/")
            if not name:
                raise InputError("a Sentinel URL needs the primary's name after the hosts, as in /mymaster")
            login = {key: options.pop(f"sentinel_{key}", "") for key in ("username", "password")}
        db = options.pop("db", path or "0")
        prefix = options.pop("prefix", "nonobatch").removesuffix(":")
        tls = _tls_options(options) if parts.scheme.startswith("rediss") else {}
        if options:
            raise InputError(
                "the broker URL has an unknown option: it takes db and prefix; with rediss also "
                f"{', '.join(_TLS_FILES)} and ssl_cert_reqs; with Sentinel also sentinel_username and "
                "sentinel_password"
            )
        if not re.fullmatch("[0-9]{1,9}", db):
            raise InputError("the database in the broker URL must be a number")
        if not re.fullmatch(r"[\w.:-]+", prefix, re.ASCII):
            raise InputError("the prefix in the broker URL may hold only letters, digits and . : _ -")
        host, port = ("", cls.port) if on_socket or by_sentinel else addresses[0]
        return cls(
            host=host,
            port=port,
            socket=unquote(parts.path) if on_socket else "",
            db=int(db),
            username=unquote(parts.username or "") or None,
            password=unquote(parts.password or "") or None,
            prefix=f"{prefix}:",
            tls=tls,
            sentinels=addresses if by_sentinel else (),
            primary_name=unquote(name),
            sentinel_login={key: value for key, value in login.items() if value},
        )

    def __str__(self) -> str:
        if self.sentinels:
            return f"{','.join(map(_spelt, self.sentinels))}/{self.primary_name}"
        return self.socket or _spelt((self.host, self.port))

    def client(self) -> redis.Redis:
        """A client that never repeats a command by itself: only the caller knows what is safe to repeat."""
        options: dict[str, Any] = {
            "db": self.db,
            "username": self.username,
            "password": self.password,
            **self._connection_options(SOCKET_TIMEOUT),
        }
        if self.sentinels:
            finder: Any = Sentinel(self.sentinels, sentinel_kwargs=self.sentinel_options(), **options)
            primary: redis.Redis = finder.master_for(self.primary_name)
            return primary
        if self.socket:
            return redis.Redis(unix_socket_path=self.socket, **options)
        return redis.Redis(self.host, self.port, **options)

    def sentinel_options(self) -> dict[str, Any]:
        """How redis-py connects to the Sentinels themselves."""
        return self._connection_options(SENTINEL_TIMEOUT) | self.sentinel_login

    def _connection_options(self, timeout: float) -> dict[str, Any]:
        return {
            "protocol": 2,
            "socket_timeout": timeout,
            "socket_connect_timeout": timeout,
            "retry": Retry(NoBackoff(), 0),
            **({"ssl": True, **self.tls} if self.tls else {}),
        }

    def celery_url(self) -> str:
        """The address as kombu spells it. TLS and the primary's name are configured beside it."""
        login = (
            f"{quote(self.username or '', safe='')}:{quote(self.password, safe='')}@" if self.password else ""
        )
        if self.sentinels:
            return ";".join(f"sentinel://{login}{_spelt(address)}/{self.db}" for address in self.sentinels)
        if self.socket:
            return f"redis+socket://{login}{quote(self.socket)}?virtual_host={self.db}"
        return f"redis://{login}{self}/{self.db}"


def _spelt(address: Address) -> str:
    host, port = address
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _address(text: str, default_port: int) -> Address:
    parts = urlsplit(f"//{text}")
    if not parts.hostname or parts.port == 0:
        raise ValueError(text)
    return parts.hostname, parts.port or default_port


def _split(url: str) -> tuple[SplitResult, tuple[Address, ...]]:
    """The URL without its hosts, and those. `urlsplit` cannot take a list of them."""
    addresses: tuple[Address, ...] = ()
    hosts = ""
    try:
        if found := re.match(r"([^/]*//)([^/?#]*@)?([^/?#]*)", url):
            # `urlsplit` takes a bracket for the start of an IPv6 address, and refuses some other characters.
            login, hosts = quote(found[2] or "", safe=":@%"), found[3]
            url = found[1] + login + url[found.end() :]
        parts = urlsplit(url)
        if parts.scheme in _SENTINEL_SCHEMES:
            addresses = tuple(_address(host, SENTINEL_PORT) for host in hosts.split(","))
        elif parts.scheme in ("redis", "rediss") and "," not in hosts:
            addresses = (_address(hosts, Broker.port),)
        on_socket = parts.scheme in _SOCKET_SCHEMES and parts.path.startswith("/") and not hosts
        well_formed = on_socket or bool(addresses)
    except ValueError:
        well_formed = False
    if not well_formed or parts.fragment or "@" in parts.path:
        raise InputError(
            f"the broker URL must look like {_FORMS}, with / ? # @ in a password percent-encoded"
        )
    if parts.username and not parts.password:
        raise InputError("the broker URL has a user but no password: write USER:PASSWORD@ or :PASSWORD@")
    return parts, addresses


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
