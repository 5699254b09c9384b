"""A key in S3 or a compatible store, with as much of `Path`'s interface as reading results needs.

The endpoint, region and credentials come from the usual AWS variables, which obstore reads. A missing
object is a `FileNotFoundError`. Any other failure is a `ResultsError`, never taken for an absence.
"""

from __future__ import annotations

import io
import os
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

from obstore.exceptions import (
    AlreadyExistsError,
    BaseError,
    GenericError,
    PermissionDeniedError,
    UnauthenticatedError,
)
from obstore.store import S3Store

from nonobatch.errors import InputError, ResultsError
from nonobatch.text import printable

PATIENCE = 5.0  # seconds for which a failed request is repeated

_BUCKET = re.compile(r"[a-z0-9][\w.-]*", re.ASCII | re.IGNORECASE)
_PAUSES = (0.1, 2.0)  # seconds between attempts: the first, and the longest
_LASTING = re.compile(
    r"status code: (?!408|409|429)(3..|4..|501)(?!.*RequestTimeout)|Config error|redirect", re.DOTALL
)
_UNANSWERED = re.compile(r"HTTP error|status code: 5(?!03)")  # a gateway answers 5xx for a silent store
_CLIENT_OPTIONS = (
    *("timeout", "connect_timeout", "read_timeout", "pool_idle_timeout", "pool_max_idle_per_host"),
    *("proxy_url", "proxy_ca_certificate", "proxy_excludes", "allow_invalid_certificates", "user_agent"),
    *("http1_only", "http2_only", "http2_keep_alive_interval", "http2_keep_alive_timeout"),
    *("http2_keep_alive_while_idle", "randomize_addresses", "default_content_type"),
)

T = TypeVar("T")


class Bucket:
    def __init__(self, name: str) -> None:
        self.name = name
        self.patience = PATIENCE
        self.unanswered = 0  # requests that got no answer, and so may still arrive
        # These two are learnt from the answers to conditional writes.
        self.wants_bare_tags = False
        self.keeps_versions = False

    @cached_property
    def client(self) -> S3Store:
        """It repeats nothing, since it would leave out conditional writes: `ObjectPath.request` does that."""
        endpoint = _endpoint()
        # Giving obstore one of these options makes it forget all that it took from the environment.
        options: Any = {name: os.environ.get(f"AWS_{name.upper()}") for name in _CLIENT_OPTIONS}
        options = {name: value for name, value in options.items() if value}
        return S3Store(
            self.name,
            config={"endpoint": endpoint} if endpoint else {},
            client_options=options | {"allow_http": endpoint.startswith("http://")},
            retry_config={"max_retries": 0},
        )

    def attempts(self) -> Iterator[None]:
        """Yields twice at least, and until its patience is over, with growing pauses between."""
        began, (pause, longest) = time.monotonic(), _PAUSES
        yield
        while pause == _PAUSES[0] or time.monotonic() - began < self.patience:
            time.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, longest)
            yield


@dataclass(frozen=True, order=True)
class ObjectPath:
    url: str
    bucket: Bucket = field(compare=False, repr=False)

    @classmethod
    def parse(cls, url: str) -> ObjectPath:
        """Errors never quote the URL, which may hold a secret by mistake."""
        bucket, *steps = [step for step in url.partition(":")[2].split("/") if step] or [""]
        if not _BUCKET.fullmatch(bucket) or "?" in url:
            raise InputError(
                "an s3:// URL must look like s3://BUCKET/PREFIX; "
                "the endpoint and credentials go in AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and the like"
            )
        if any(step in (".", "..") or not step.isprintable() for step in steps):
            raise InputError("an s3:// URL cannot hold . or .. as a step, nor control characters")
        return cls("/".join([f"s3://{bucket}", *steps]), Bucket(bucket))

    def __str__(self) -> str:
        return self.url

    __fspath__ = __str__

    def __truediv__(self, name: str) -> ObjectPath:
        return ObjectPath(f"{self.url}/{name}", self.bucket)

    @property
    def key(self) -> str:
        return "/".join(self.url.split("/")[3:])

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def parent(self) -> ObjectPath:
        return ObjectPath(self.url.rpartition("/")[0], self.bucket) if self.key else self

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1]

    def resolve(self) -> ObjectPath:
        return self

    def is_file(self) -> bool:
        try:
            self.request(lambda client: client.head(self.key))
        except FileNotFoundError:
            return False
        return True

    def exists(self) -> bool:
        return (bool(self.key) and self.is_file()) or bool(self.glob("*"))

    def glob(self, pattern: Literal["*", "*.parquet"]) -> list[ObjectPath]:
        """The objects directly below this prefix."""
        try:
            listed = self.request(lambda client: client.list_with_delimiter(self.key or None))["objects"]
        except FileNotFoundError:
            return []
        keys = [item["path"] for item in listed if item["path"] != self.key]  # not a folder's own marker
        return [self / key.rpartition("/")[2] for key in keys if key.endswith(pattern[1:])]

    def read_bytes(self) -> bytes:
        return self.request(lambda client: bytes(client.get(self.key).bytes()))

    def open(self, mode: Literal["rb"]) -> io.BytesIO:
        """The whole object in one request: a part is small, and a round trip is slow."""
        return io.BytesIO(self.read_bytes())

    def write_bytes(self, content: bytes) -> None:
        self.request(lambda client: client.put(self.key, content, use_multipart=False), "write to")

    def unlink(self, missing_ok: Literal[True]) -> None:
        with suppress(FileNotFoundError):
            self.request(lambda client: client.delete(self.key))

    def request(self, ask: Callable[[S3Store], T], action: Literal["read", "write to"] = "read") -> T:
        """Ask until the store gives a lasting answer. An attempt that failed may have been carried out."""
        for _ in self.bucket.attempts():
            try:
                return ask(self.bucket.client)
            except (BaseError, OSError, ValueError) as error:
                failure = error
            self.bucket.unanswered += bool(_UNANSWERED.search(_summary(failure)))
            if not _may_pass(failure):
                break
        is_missing = isinstance(failure, FileNotFoundError)
        if is_missing and action == "read":
            raise FileNotFoundError(2, "no such object") from failure
        cause = "the bucket does not exist" if is_missing else _cause(failure)
        raise ResultsError(f"cannot {action} {self}: {cause}") from failure


def _may_pass(error: Exception) -> bool:
    """Trouble on the way or in the store, or a conflict (409), which obstore takes for 'already exists'."""
    return isinstance(error, GenericError | AlreadyExistsError) and not _LASTING.search(_summary(error))


def _endpoint() -> str:
    names = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
    for name in filter(os.environ.get, names):
        if not re.fullmatch(
            r"https?://(\[[\da-fA-F:]+\]|[\w.-]+)(:\d{1,5})?(/[!-~]*)?", os.environ[name], re.ASCII
        ):
            raise InputError(f"{name} must look like https://HOST[:PORT]")
        return os.environ[name].rstrip("/")
    return ""


def _summary(error: Exception) -> str:
    """obstore's message has the server's XML and then a dump of Rust values, on many lines."""
    return str(error).partition("\n\nDebug source")[0]


def _cause(error: Exception) -> str:
    text = _summary(error)
    if "as Duration" in text:
        return "AWS_TIMEOUT and the other timeouts need a unit, as in 30s"
    if "NoSuchBucket" in text:
        return "the bucket does not exist"
    if isinstance(error, PermissionDeniedError | UnauthenticatedError) or "403 Forbidden" in text:
        return "access is denied; check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and the bucket's policy"
    hint = "" if os.environ.get("AWS_ACCESS_KEY_ID") else " (AWS_ACCESS_KEY_ID is not set)"
    if _endpoint() and _endpoint() in text and "error sending request" in text:
        way = " through AWS_PROXY_URL" if os.environ.get("AWS_PROXY_URL") else ""
        return f"cannot reach {_endpoint()}{way}{hint}"
    return printable(" ".join(text.split())[:400]) + hint
