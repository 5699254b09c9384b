"""One writer at a time in object storage, which has no locks: a lease, kept in an object.

Every change to it is a conditional write, so of two writers only one succeeds. The holder rewrites it
every few seconds, and whoever sees it stand still for `LEASE_SECONDS` may take it. No clocks are compared.
A bucket with versioning keeps every rewrite, so there an old lease lasts longer, and records how long.

A holder that was only frozen may wake with a request on its way. So it first records that request in the
lease, which fails once the lease is lost. Its successor thus knows the one change that may still come.
"""

from __future__ import annotations

import json
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError

from nonobatch.errors import ResultsError
from nonobatch.results.location import in_use
from nonobatch.results.object_path import ObjectPath

if TYPE_CHECKING:
    from obstore import PutMode, PutResult
    from obstore.store import S3Store

LEASE_FILE = ".nonobatch.lease"
LEASE_SECONDS = 15.0
LONGEST_LEASE = 240.0
RENEWALS_A_LEASE = 8
LONG_DEAD = 3600.0  # seconds of age at which the wait is skipped, since no clock is that far out
_WRONG_REFUSALS = 6  # of a right tag, in its two spellings, after which the store is blamed


class Version(NamedTuple):
    """An object as it was read."""

    content: bytes
    tag: str
    age: float


def fetch(file: ObjectPath) -> Version | None:
    def get(client: S3Store) -> Version:
        answer = client.get(file.key)
        tag, modified = answer.meta["e_tag"], answer.meta["last_modified"]
        return Version(bytes(answer.bytes()), tag or "", time.time() - modified.timestamp())

    try:
        return file.request(get)
    except FileNotFoundError:
        return None


def put_if(file: ObjectPath, content: bytes, tag: str | None) -> str | None:
    """Write if the object has this tag or, for None, does not exist. Returns the new tag, or else None.

    A refusal is checked against the object. It may be our own write, whose answer was lost. Or the condition
    may still hold: the store then had a conflict between requests (409), or wants tags spelt the other way.
    """
    bucket, wrong_refusals = file.bucket, 0
    for _ in bucket.attempts():
        is_bare = bucket.wants_bare_tags ^ (wrong_refusals % 2 == 1)
        spelt = _bare(tag) if tag and is_bare else tag
        answer = file.request(partial(_put, file.key, content, spelt), "write to")
        if isinstance(answer, dict):
            bucket.wants_bare_tags = is_bare if tag else bucket.wants_bare_tags
            bucket.keeps_versions = answer["version"] not in (None, "", "null")
            return answer["e_tag"] or ""
        found = fetch(file)
        if found and found.content == content:
            return found.tag
        if (found and _bare(found.tag)) != (tag and _bare(tag)):
            return None
        wrong_refusals += isinstance(answer, PreconditionError)
        if wrong_refusals == _WRONG_REFUSALS:
            raise ResultsError(
                f"cannot write to {file}: the store refuses If-Match with the object's own ETag"
            )
    raise ResultsError(f"cannot write to {file}: the store keeps answering that requests conflict")


def _put(key: str, content: bytes, tag: str | None, client: S3Store) -> PutResult | BaseError:
    mode: PutMode = "create" if tag is None else {"e_tag": tag}
    try:
        return client.put(key, content, mode=mode, use_multipart=False)
    except (AlreadyExistsError, PreconditionError) as refusal:
        return refusal


def _bare(tag: str) -> str:
    return tag.removeprefix("W/").strip('"')


class Lease:
    def __init__(self, folder: ObjectPath, name: str) -> None:
        self.pending: list[str] | None = None  # a change that may be on its way: its kind, and a name
        self.retired: list[str] = []  # names of objects that such a change of an earlier writer may still hit
        self._folder = folder
        self._file = folder / name
        self._holder = secrets.token_hex(16)
        self._tag: str | None = None
        self._recorded: list[str] | None = None  # what the object is known to have as `pending`
        self._taken_at = self._written_at = time.monotonic()
        self._seconds = LEASE_SECONDS  # how long it lasts, as last written
        self._turn = threading.RLock()
        self._ended = threading.Event()

    def is_held(self) -> bool:
        found = fetch(self._file)
        return found is not None and bool(_fields(found).get("holder")) and found.age < 4 * _seconds(found)

    def take(self, patience: float, on_message: Callable[[str], None]) -> None:
        """Afterwards `pending` is what the last holder left unsettled."""
        give_up = time.monotonic() + patience
        while not self._try_to_take(on_message):
            if time.monotonic() > give_up:
                raise in_use(self._folder)
        self._taken_at = time.monotonic()
        if not self._write(self._holder):  # the store must accept the right tag, and refuse the wrong ones
            raise in_use(self._folder)
        released = partial(self._content, None, self.pending)
        if any(put_if(self._file, released(), wrong) is not None for wrong in (None, '"0"')):
            self._tag = None
            raise ResultsError(
                f"the store at {self._folder} ignores conditional writes, which keep a second writer out"
            )
        threading.Thread(target=self._keep_renewing, daemon=True).start()

    def announce(self, kind: str, name: str) -> None:
        """Record a change that is about to be made. Raises `ResultsError` if the lease is lost.

        A new name that is on record is not recorded again, as some stores take one write a second to a key.
        """
        with self._turn:
            self.pending = [kind, name]
            is_held = (kind == "publish" and self._recorded == self.pending) or self._write(self._holder)
        if not is_held:
            raise ResultsError(
                f"{self._folder} is in use: another nonobatch process took it over while this one was silent"
            )

    def release(self) -> None:
        self._ended.set()
        with suppress(ResultsError):  # it then runs out
            self._write(None)

    def _try_to_take(self, on_message: Callable[[str], None]) -> bool:
        """False as soon as the holder shows a sign of life, or another contender comes first."""
        first = found = fetch(self._file)
        began, has_told = time.monotonic(), False
        while first and found and _fields(found).get("holder") and found.age < LONG_DEAD:
            if found.content != first.content:
                return False
            if (waited := time.monotonic() - began) > (seconds := _seconds(found)):
                break
            if waited > seconds / 4 and not has_told:
                on_message(
                    f"The last writer of {self._folder} is silent. Taking over within {seconds:.0f} s."
                )
                has_told = True
            time.sleep(LEASE_SECONDS / 30)
            found = fetch(self._file)
        earlier = _fields(found) if found else {}
        self.pending, self.retired = earlier.get("pending"), earlier.get("retired", [])
        content = self._content(self._holder, self.pending)
        self._tag = put_if(self._file, content, found.tag if found else None)
        return self._tag is not None

    def _keep_renewing(self) -> None:
        while not self._ended.wait(self._until_renewal()):
            with suppress(ResultsError):
                if self._until_renewal() <= 0 and not self._write(self._holder):
                    return

    def _until_renewal(self) -> float:
        """An announcement renews the lease too."""
        return self._written_at + self._seconds / RENEWALS_A_LEASE - time.monotonic()

    def _write(self, holder: str | None) -> bool:
        with self._turn:
            if holder and self._ended.is_set():
                return False
            self._recorded, self._written_at, pending = None, time.monotonic(), self.pending
            if self._file.bucket.keeps_versions:
                self._seconds = min(
                    max(LEASE_SECONDS, (self._written_at - self._taken_at) / 10), LONGEST_LEASE
                )
            while self._tag is not None:
                if (tag := put_if(self._file, self._content(holder, pending), self._tag)) is not None:
                    self._tag, self._recorded = (tag, pending) if holder else (None, None)
                    return True
                found = fetch(self._file)  # a write of ours that seemed to fail may have landed
                is_ours = found and found.tag != self._tag and _fields(found).get("holder") == self._holder
                self._tag = found.tag if found and is_ours else None
            return False

    def _content(self, holder: str | None, pending: list[str] | None) -> bytes:
        """Never the same twice, since a tag is often a hash of the content."""
        fields = {
            "holder": holder,
            "pending": pending,
            "retired": self.retired,
            "seconds": self._seconds,
        }
        return json.dumps(fields | {"nonce": secrets.token_hex(8)}).encode()


def _seconds(lease: Version) -> float:
    return float(_fields(lease).get("seconds", LEASE_SECONDS))


def _fields(lease: Version) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(fields := json.loads(lease.content), dict):
            return fields
    return {}
