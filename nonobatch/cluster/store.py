"""Talking to Redis: run the ledger's scripts, and put what goes wrong into plain words."""

from __future__ import annotations

import hashlib
import json
import math
import time
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

import redis
from redis.sentinel import MasterNotFoundError

from nonobatch.batch.encoding import FORMAT
from nonobatch.cluster.broker import Broker
from nonobatch.errors import BrokerError

RETRY_PAUSE = 0.5
WATERMARK = 0.6  # of maxmemory; the rest is room for results, which are larger than their puzzles

# Its disk is full; someone's script is running long; too few replicas follow it; it has just been demoted.
_PASSING_FAULTS = ("MISCONF", "BUSY", "NOREPLICAS", "UNBLOCKED")
_PASSING_ERRORS = (redis.ReadOnlyError, redis.exceptions.MasterDownError)
_SIGNS_OF_CLUSTER_MODE = ("in cluster mode", "script on cluster")

T = TypeVar("T")


class BrokerAway(BrokerError):
    """Redis did not answer, or cannot work at present. The request may or may not have been carried out."""


class BrokerFull(BrokerError):
    """Redis is at `maxmemory`."""


class Store:
    """A connection to Redis. Every request that goes through it is safe to repeat."""

    def __init__(self, broker: Broker) -> None:
        self.broker = broker
        self._client = broker.client()
        self._patience = 0.0
        self._on_message: Callable[[str], None] = lambda _: None

    def close(self) -> None:
        self._client.close()

    def reconnect(self) -> None:
        """Make the next request on a new connection, which after a failover leads to the new primary."""
        self._client.connection_pool.disconnect()

    def outlast_outages(self, on_message: Callable[[str], None], patience: float = math.inf) -> None:
        """From now on, repeat a request for up to `patience` seconds while Redis is away."""
        self._on_message, self._patience = on_message, patience

    def key(self, *parts: str) -> str:
        return self.broker.prefix + ":".join(parts)

    def script(self, script: str, /, *payloads: bytes, even_if_full: bool = False, **request: object) -> Any:
        """Run `lua/<script>.lua`. Fields that are None are left out of its request.

        `even_if_full` adds the flag `allow-oom`, so the caller must bound what it writes that way.
        """
        source, digest = _source(script, even_if_full)
        fields = json.dumps({field: value for field, value in request.items() if value is not None})
        arguments: list[Any] = [self.broker.prefix, FORMAT, fields, *payloads]

        def run(client: redis.Redis) -> Any:
            try:
                return client.evalsha(digest, 0, *arguments)
            except redis.exceptions.NoScriptError:
                # EVAL loads and runs in one step, so no SCRIPT FLUSH can come between.
                return client.eval(source, 0, *arguments)

        return self.ask(run)

    def ask(self, request: Callable[[redis.Redis], T]) -> T:
        away_since = None
        while True:
            try:
                answer = self._ask_once(request)
            except BrokerAway as error:
                if away_since is None and self._patience:
                    self._on_message(f"{error}; waiting for it")
                away_since = away_since or time.monotonic()
                if time.monotonic() - away_since >= self._patience:
                    raise
                time.sleep(RETRY_PAUSE)
            else:
                if away_since is not None:
                    self._on_message(f"Redis at {self.broker} is back")
                return answer

    def info(self, section: str) -> dict[str, Any]:
        """A section of INFO, or nothing if this user may not read it."""

        def read(client: redis.Redis) -> Any:
            try:
                return client.info(section)
            except redis.ResponseError:
                return {}

        return dict(self.ask(read))

    def is_nearly_full(self) -> bool:
        memory = self.info("memory")
        limit = int(memory.get("maxmemory", 0))
        used = int(memory.get("used_memory", 0)) - int(memory.get("mem_not_counted_for_evict", 0))
        # What an empty server needs for itself can never be freed, so it is left out on both sides.
        floor = int(memory.get("used_memory_startup", 0))
        return limit > 0 and used - floor > WATERMARK * (limit - floor)

    def server_id(self) -> str | None:
        """It changes with a failover or a restart. None if this user may not know it."""
        return self.info("server").get("run_id")

    def check(self) -> None:
        """Fail now, in plain words, if this Redis cannot be used."""
        server = self.info("server")
        mode = server.get("redis_mode") or server.get("server_mode")
        if mode == "cluster":
            raise self._refusal_of_cluster_mode()
        if mode == "sentinel":
            raise BrokerError(
                f"{self.broker} is a Sentinel: write redis+sentinel://{self.broker}/PRIMARY_NAME"
            )
        self.ask(lambda client: client.exists(self.key("runs")))
        version = str(server.get("redis_version", "7"))
        if int(version.partition(".")[0]) < 7:
            raise BrokerError(f"Redis at {self.broker} is version {version}, but 7 or later is needed")

    def _ask_once(self, request: Callable[[redis.Redis], T]) -> T:
        try:
            return request(self._client)
        except (redis.RedisError, OSError) as error:
            explained = self._explained(error)
        if isinstance(explained, BrokerAway):
            self.reconnect()  # a demoted primary keeps its connections open, and refuses them for ever
        raise explained

    def _refusal_of_cluster_mode(self) -> BrokerError:
        return BrokerError(
            f"Redis at {self.broker} is in cluster mode, which nonobatch cannot use: "
            "give it a single server, with replicas and Sentinel if you need failover"
        )

    def _explained(self, error: Exception) -> BrokerError:
        cause, place = str(error).rstrip("."), f"Redis at {self.broker}"
        # A server that does not know AUTH quotes its arguments.
        for password in filter(None, (self.broker.password, self.broker.sentinel_login.get("password"))):
            cause = cause.replace(f"'{password}'", "***")
        if isinstance(error, MasterNotFoundError):
            return BrokerAway(f"cannot reach {place}: {_why_no_primary(cause, self.broker)}")
        if isinstance(error, redis.AuthenticationError):
            return BrokerError(f"{place} refused the login: check the user and password in the broker URL")
        if isinstance(error, redis.exceptions.OutOfMemoryError):
            return BrokerFull(f"{place} is full: collect or purge runs, or raise its maxmemory")
        if isinstance(error, redis.ConnectionError | redis.TimeoutError | OSError):
            return BrokerAway(f"cannot reach {place}: {cause}")
        if isinstance(error, _PASSING_ERRORS) or cause.startswith(_PASSING_FAULTS):
            return BrokerAway(f"{place} cannot take writes: {cause}")
        is_redirected = isinstance(error, redis.exceptions.AskError | redis.exceptions.ClusterDownError)
        if is_redirected or any(sign in cause for sign in _SIGNS_OF_CLUSTER_MODE):
            return self._refusal_of_cluster_mode()
        return BrokerError(f"{place} refused a request: {cause}")


def _why_no_primary(cause: str, broker: Broker) -> str:
    """redis-py's message lists each Sentinel that failed, with all the settings of its connection."""
    if "AuthenticationError" in cause:
        return "a Sentinel refused the login; check sentinel_password in the broker URL"
    if "certificate verify failed" in cause:
        return "a Sentinel's certificate could not be verified"
    if cause.count(")> - ") >= len(broker.sentinels):
        return "no Sentinel answers"
    return f"no Sentinel knows a live primary called {broker.primary_name}"


@cache
def _source(script: str, even_if_full: bool) -> tuple[str, str]:
    """The script, with the common part put in after its line of flags, and its digest."""
    folder = files(__package__) / "lua"
    flags, _, body = (folder / f"{script}.lua").read_text().partition("\n")
    flags += ",no-cluster" if "flags=" in flags else " flags=no-cluster"
    flags += ",allow-oom" if even_if_full else ""
    common = [(folder / name).read_text() for name in ("common.lua", "migrate.lua")]
    source = "\n".join((flags, *common, body))
    return source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
