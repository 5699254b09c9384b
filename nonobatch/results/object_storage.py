"""A results folder in object storage. An object appears whole, and `lease.py` keeps to one writer.

A new writer fences the old one off by making its last announced change harmless. The name of a part or of
a log's entry is taken by an empty one, which stays for good, so that a late write, being conditional, fails.
The manifest is given a new tag, likewise. A removal is completed, and its name never used again.
Each of a folder's two locks is a lease of its own, which knows only the names that its holders write.
"""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from nonobatch.errors import ResultsError
from nonobatch.results.lease import LEASE_FILE, Lease, fetch, put_if
from nonobatch.results.manifest import MANIFEST
from nonobatch.results.object_path import ObjectPath
from nonobatch.results.parts import encode_part, read_part
from nonobatch.results.schema import TABLES

WRITER_PATIENCE = 120.0  # seconds for which a run waits out a store that is away


class ObjectStorage:
    def __init__(self, folder: ObjectPath, lock: str) -> None:
        self._folder = folder
        self._lease = Lease(folder, LEASE_FILE if lock == "run" else f"{LEASE_FILE}.{lock}")
        self._usual_patience = folder.bucket.patience
        self._failure: ResultsError | None = None

    def lock(self, patience: float, on_message: Callable[[str], None]) -> None:
        self._lease.is_held()  # a store that has never answered is not waited for
        self._folder.bucket.patience = WRITER_PATIENCE
        try:
            self._lease.take(patience, on_message)
        except BaseException:
            self._folder.bucket.patience = self._usual_patience
            raise
        if self._lease.pending:
            self._fence(*self._lease.pending)
            self._lease.pending = None

    def unlock(self) -> None:
        self._folder.bucket.patience = self._usual_patience
        self._lease.release()

    def is_locked(self) -> bool:
        return self._lease.is_held()

    def publish(self, name: str, content: bytes) -> None:
        self._put("publish", name, content, None)

    def replace(self, name: str, content: bytes) -> None:
        found = fetch(self._folder / name)  # before the announcement, so it is never a successor's
        content = _never_the_same(content) if name == MANIFEST else content
        self._put("replace", name, content, found.tag if found else None)

    def _put(self, kind: str, name: str, content: bytes, tag: str | None) -> None:
        # `_retire` fences a new part in both tables at once, so one announcement does for both.
        is_branches = kind == "publish" and name.startswith("branches/")
        with self._changing(kind, name.replace("branches/", "results/") if is_branches else name):
            if put_if(self._folder / name, content, tag) is None:
                raise ResultsError(f"{self._folder} is in use: another process has written its {name}")

    def remove(self, names: Sequence[str]) -> None:
        for name in names:
            file = self._folder / name
            if file.name in self._lease.retired:
                with self._changing("empty", name):
                    file.write_bytes(_empty(name))
            else:
                with self._changing("remove", name):
                    file.unlink(missing_ok=True)

    def is_free(self, name: str) -> bool:
        file = self._folder / name
        return file.name not in self._lease.retired and not file.is_file()

    def append_to_log(self, name: str, lines: Sequence[bytes]) -> None:
        """An object cannot grow, so each call makes one below the log's name, with a random name."""
        if lines:
            self.publish(f"{name}/{secrets.token_hex(16)}", b"\n".join(lines))

    def read_log(self, name: str) -> Iterator[bytes]:
        for entry in filter(None, map(fetch, (self._folder / name).glob("*"))):
            yield from filter(None, entry.content.split(b"\n"))

    def remove_log(self, name: str) -> None:
        if entries := (self._folder / name).glob("*"):  # before the announcement, so none is a successor's
            with self._changing("clear", name):
                self._clear(entries)

    def _clear(self, entries: list[ObjectPath]) -> None:
        for entry in entries:
            if entry.name in self._lease.retired:
                entry.write_bytes(b"")
            else:
                entry.unlink(missing_ok=True)

    @contextmanager
    def _changing(self, kind: str, name: str) -> Iterator[None]:
        """A request that has failed may yet land, so it stays announced, and nothing follows it."""
        if self._failure:
            raise self._failure
        try:
            self._lease.announce(kind, name)
            unanswered = self._folder.bucket.unanswered
            yield
            if (
                self._folder.bucket.unanswered > unanswered
                and kind != "replace"
                and name.endswith(".parquet")
            ):
                self._retire_name(name)  # the repeat has arrived, but the first attempt may yet follow it
        except ResultsError as error:
            self._failure = error
            raise
        self._lease.pending = None

    def _fence(self, kind: str, name: str) -> None:
        file = self._folder / name
        if name == MANIFEST:
            while (found := fetch(file)) and not put_if(file, _never_the_same(found.content), found.tag):
                pass
        elif kind == "clear":
            self._clear(file.glob("*"))
        elif kind != "replace":  # of an old part, whose tag is gone once we have migrated or removed it
            self._retire(kind, name)

    def _retire_name(self, name: str) -> None:
        if (last := name.rpartition("/")[2]) not in self._lease.retired:
            self._lease.retired.append(last)

    def _retire(self, kind: str, name: str) -> None:
        file = self._folder / name
        self._retire_name(name)
        if kind == "remove":
            file.unlink(missing_ok=True)
        elif kind == "empty":
            file.write_bytes(_empty(name))
        elif name.partition("/")[0] in TABLES:
            results, branches = (self._folder / table / file.name for table in TABLES)
            put_if(results, encode_part("results", []), None)
            if not read_part(results, ["position"]).num_rows:
                branches.write_bytes(encode_part("branches", []))
        else:
            put_if(file, b"", None)


def _empty(name: str) -> bytes:
    """The content of an object that only blocks a name. In the two tables it is a part with no rows."""
    return next((encode_part(table, []) for table in TABLES if name.startswith(f"{table}/")), b"")


def _never_the_same(json_text: bytes) -> bytes:
    """With random white space at its end. A tag is often a hash of the content, and must not come back."""
    return json_text.rstrip() + b"\n" + bytes(secrets.choice(b" \t") for _ in range(64)) + b"\n"
