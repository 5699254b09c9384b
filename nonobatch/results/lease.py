"""One writer at a time in object storage, which has no locks: a lease, kept in an object.

Every change to it is a conditional write, so of two writers only one succeeds. The holder rewrites it
every few seconds, and whoever sees it stand still for `LEASE_SECONDS` may take it. No clocks are compared.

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
from typing import TYPE_CHECKING, Any, NamedTuple

from obstore.exceptions import AlreadyExistsError, PreconditionError

from nonobatch.errors import ResultsError
from nonobatch.results.location import in_use
from nonobatch.results.object_path import ObjectPath

if TYPE_CHECKING:
    from obstore import PutMode

LEASE_FILE = ".nonobatch.lease"
LEASE_SECONDS = 15.0
RENEWALS_A_LEASE = 8
LONG_DEAD = 3600.0  # seconds of age at which the wait is skipped, since no clock is that far out


class Version(NamedTuple):
    """An object as it was read."""

    content: bytes
    tag: str
    age: float


def fetch(file: ObjectPath) -> Version | None:
    try:
        with file.requesting() as client:
            answer = client.get(file.key)
            tag, modified = answer.meta["e_tag"], answer.meta["last_modified"]
            return Version(bytes(answer.bytes()), tag or "", time.time() - modified.timestamp())
    except FileNotFoundError:
        return None


def put_if(file: ObjectPath, content: bytes, tag: str | None) -> str | None:
    """Write if the object has this tag or, for None, does not exist. Returns the new tag, or else None."""
    mode: PutMode = "create" if tag is None else {"e_tag": tag}
    with file.requesting("write to") as client, suppress(AlreadyExistsError, PreconditionError):
        return client.put(file.key, content, mode=mode, use_multipart=False)["e_tag"] or ""
    found = fetch(file)  # the answer to a first try may have been lost, and the repeat then refused
    return found.tag if found and found.content == content else None


class Lease:
    def __init__(self, folder: ObjectPath, name: str) -> None:
        self.pending: list[str] | None = None  # a change that may be on its way: its kind, and a name
        self.retired: list[str] = []  # names of objects that such a change of an earlier writer may still hit
        self._folder = folder
        self._file = folder / name
        self._holder = secrets.token_hex(16)
        self._tag: str | None = None
        self._turn = threading.Lock()
        self._ended = threading.Event()

    def is_held(self) -> bool:
        found = fetch(self._file)
        return found is not None and bool(_fields(found).get("holder")) and found.age < 4 * LEASE_SECONDS

    def take(self, patience: float, on_message: Callable[[str], None]) -> None:
        """Afterwards `pending` is what the last holder left unsettled."""
        give_up = time.monotonic() + patience
        while not self._try_to_take(on_message):
            if time.monotonic() > give_up:
                raise in_use(self._folder)
        if any(put_if(self._file, self._content(None), wrong) is not None for wrong in (None, '"0"')):
            self._tag = None
            raise ResultsError(
                f"the store at {self._folder} ignores conditional writes, which keep a second writer out"
            )
        threading.Thread(target=self._keep_renewing, daemon=True).start()

    def announce(self, kind: str, name: str) -> None:
        """Record a change that is about to be made. Raises `ResultsError` if the lease is lost."""
        self.pending = [kind, name]
        if not self._write(self._holder):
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
            if (waited := time.monotonic() - began) > LEASE_SECONDS:
                break
            if waited > LEASE_SECONDS / 4 and not has_told:
                on_message(
                    f"The last writer of {self._folder} is silent. Taking over within {LEASE_SECONDS:.0f} s."
                )
                has_told = True
            time.sleep(LEASE_SECONDS / 30)
            found = fetch(self._file)
        earlier = _fields(found) if found else {}
        self.pending, self.retired = earlier.get("pending"), earlier.get("retired", [])
        self._tag = put_if(self._file, self._content(self._holder), found.tag if found else None)
        return self._tag is not None

    def _keep_renewing(self) -> None:
        while not self._ended.wait(LEASE_SECONDS / RENEWALS_A_LEASE):
            with suppress(ResultsError):
                if not self._write(self._holder):
                    return

    def _write(self, holder: str | None) -> bool:
        with self._turn:
            if holder and self._ended.is_set():
                return False
            while self._tag is not None:
                if (tag := put_if(self._file, self._content(holder), self._tag)) is not None:
                    self._tag = tag if holder else None
                    return True
                found = fetch(self._file)  # a write of ours that seemed to fail may have landed
                is_ours = found and found.tag != self._tag and _fields(found).get("holder") == self._holder
                self._tag = found.tag if found and is_ours else None
            return False

    def _content(self, holder: str | None) -> bytes:
        """Never the same twice, since a tag is often a hash of the content."""
        fields = {"holder": holder, "pending": self.pending, "retired": self.retired}
        return json.dumps(fields | {"nonce": secrets.token_hex(8)}).encode()


def _fields(lease: Version) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(fields := json.loads(lease.content), dict):
            return fields
    return {}
