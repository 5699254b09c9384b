"""A key in S3 or a compatible store, with as much of `Path`'s interface as reading results needs.

The endpoint, region and credentials come from the usual AWS variables, which obstore reads. A missing
object is a `FileNotFoundError`. Any other failure is a `ResultsError`, lest it be taken for an absence.
"""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import Literal

from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import S3Store

from nonobatch.errors import InputError, ResultsError
from nonobatch.text import printable

PATIENCE = 5.0  # seconds for which a failed request is repeated

_BUCKET = re.compile(r"[a-z0-9][\w.-]*", re.ASCII | re.IGNORECASE)


class Bucket:
    def __init__(self, name: str) -> None:
        self.name = name
        self.patience = PATIENCE

    def be_patient(self, seconds: float) -> None:
        self.patience = seconds
        vars(self).pop("client", None)

    @cached_property
    def client(self) -> S3Store:
        endpoint = _endpoint()
        return S3Store(
            self.name,
            config={"endpoint": endpoint} if endpoint else {},
            client_options={"allow_http": endpoint.startswith("http://")},
            retry_config={
                "max_retries": 1000,
                "retry_timeout": timedelta(seconds=self.patience),
                "backoff": {
                    "init_backoff": timedelta(seconds=0.1),
                    "max_backoff": timedelta(seconds=2),
                    "base": 2,
                },
            },
        )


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
            with self.requesting() as client:
                client.head(self.key)
        except FileNotFoundError:
            return False
        return True

    def exists(self) -> bool:
        return (bool(self.key) and self.is_file()) or bool(self.glob("*"))

    def glob(self, pattern: Literal["*", "*.parquet"]) -> list[ObjectPath]:
        """The objects directly below this prefix."""
        try:
            with self.requesting() as client:
                listed = client.list_with_delimiter(self.key or None)["objects"]
        except FileNotFoundError:
            return []
        keys = [item["path"] for item in listed if item["path"] != self.key]  # not a folder's own marker
        return [self / key.rpartition("/")[2] for key in keys if key.endswith(pattern[1:])]

    def read_bytes(self) -> bytes:
        with self.requesting() as client:
            return bytes(client.get(self.key).bytes())

    def open(self, mode: Literal["rb"]) -> io.BytesIO:
        """The whole object in one request: a part is small, and a round trip is slow."""
        return io.BytesIO(self.read_bytes())

    def write_bytes(self, content: bytes) -> None:
        with self.requesting("write to") as client:
            client.put(self.key, content, use_multipart=False)

    def unlink(self, missing_ok: Literal[True]) -> None:
        with suppress(FileNotFoundError), self.requesting() as client:
            client.delete(self.key)

    @contextmanager
    def requesting(self, action: Literal["read", "write to"] = "read") -> Iterator[S3Store]:
        try:
            yield self.bucket.client
        except (BaseError, OSError, ValueError) as error:
            is_missing = isinstance(error, FileNotFoundError)
            if is_missing and action == "read":
                raise FileNotFoundError(2, "no such object") from error
            cause = "the bucket does not exist" if is_missing else _cause(error)
            raise ResultsError(f"cannot {action} {self}: {cause}") from error


def _endpoint() -> str:
    names = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
    for name in filter(os.environ.get, names):
        if not re.fullmatch(
            r"https?://(\[[\da-fA-F:]+\]|[\w.-]+)(:\d{1,5})?(/[!-~]*)?", os.environ[name], re.ASCII
        ):
            raise InputError(f"{name} must look like https://HOST[:PORT]")
        return os.environ[name].rstrip("/")
    return ""


def _cause(error: Exception) -> str:
    """obstore's message has the server's XML and a dump of Rust values, on many lines."""
    text = str(error).partition("\n\nDebug source")[0]
    if "NoSuchBucket" in text:
        return "the bucket does not exist"
    if isinstance(error, PermissionDeniedError | UnauthenticatedError) or "403 Forbidden" in text:
        return "access is denied; check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and the bucket's policy"
    hint = "" if os.environ.get("AWS_ACCESS_KEY_ID") else " (AWS_ACCESS_KEY_ID is not set)"
    if _endpoint() and _endpoint() in text and "error sending request" in text:
        return f"cannot reach {_endpoint()}{hint}"
    return printable(" ".join(text.split())[:400]) + hint
