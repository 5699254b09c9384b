"""What the writer of a results folder needs from the place that holds it, and how a disk provides that.

`folder.py` has the rules of what is written when. `object_storage.py` is the other implementation.

A folder has two locks, so that puzzles can be edited while a run still writes rows. The holder of "run"
writes the manifest and the two tables, and the holder of "changes" writes the versions and the fixes.
Whoever needs both takes "run" first.
"""

from __future__ import annotations

import fcntl
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, Protocol

from nonobatch.atomic import atomic_write, sync
from nonobatch.errors import ResultsError
from nonobatch.results.location import Location, in_use
from nonobatch.results.manifest import FIXES, MANIFEST, Manifest

Lock = Literal["run", "changes"]

# Seconds to wait for a lock. A run that was just killed lets go at once, and a change is brief.
LOCK_PATIENCE = {"run": 1.0, "changes": 10.0}
_FIX_START = b'{"position": 0, "fix": '


class Storage(Protocol):
    """Names are relative to the folder. Each change is durable once its call returns."""

    def lock(self, patience: float, on_message: Callable[[str], None]) -> None:
        """Become the one holder, or raise `ResultsError`. No earlier holder can do harm after this."""

    def unlock(self) -> None: ...

    def is_locked(self) -> bool:
        """Whether some writer is at work."""

    def publish(self, name: str, content: bytes) -> None:
        """Make a new file appear whole, or not at all. The name must be free."""

    def replace(self, name: str, content: bytes) -> None:
        """Like `publish`, but the file may exist. For the manifest, and for parts that are migrated."""

    def remove(self, names: Sequence[str]) -> None: ...

    def is_free(self, name: str) -> bool:
        """Whether a new part may take this name."""

    def append_to_log(self, name: str, lines: Sequence[bytes]) -> None:
        """A log keeps lines in no certain order, and a reader must expect one that a kill cut short."""

    def read_log(self, name: str) -> Iterator[bytes]:
        """The lines without their ends. This needs no lock."""

    def remove_log(self, name: str) -> None: ...


def storage_of(folder: Location, lock: Lock = "run") -> Storage:
    """Not locked, so only for reading."""
    if isinstance(folder, Path):
        return DiskStorage(folder, lock)
    from nonobatch.results.object_storage import ObjectStorage  # it needs the extra s3

    return ObjectStorage(folder, lock)


@contextmanager
def locked(
    folder: Location, lock: Lock = "run", on_message: Callable[[str], None] = lambda _: None
) -> Iterator[Storage]:
    storage = storage_of(folder, lock)
    try:
        with writing(folder):
            storage.lock(LOCK_PATIENCE[lock], on_message)
            yield storage
    finally:
        storage.unlock()


@contextmanager
def writing(folder: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ResultsError(
            f"cannot write to {folder}: {error.strerror or error}; "
            "stored results are safe, so fix that and repeat the command"
        ) from error


def write_manifest(storage: Storage, manifest: Manifest) -> None:
    storage.replace(MANIFEST, json.dumps(manifest, indent=2).encode() + b"\n")


def has_foreign_log(storage: Storage) -> bool:
    """Whether `fixes.jsonl` is a user's own file. Ours may begin with a line that a kill cut short."""
    first = next(filter(None, (line.strip(b"\0") for line in storage.read_log(FIXES))), b"")
    return not _FIX_START.startswith(re.sub(rb"\d+", b"0", first)[: len(_FIX_START)])


class DiskStorage:
    """A lock is an `flock` on a folder, so it needs no file and dies with its process."""

    def __init__(self, folder: Path, lock: Lock) -> None:
        self._folder = folder
        self._guarded = folder if lock == "run" else folder / "results"
        self._draft = folder / (".nonobatch.tmp" if lock == "run" else f".nonobatch.{lock}.tmp")
        self._lock: int | None = None

    def lock(self, patience: float, on_message: Callable[[str], None]) -> None:
        if self._folder.exists() and not self._folder.is_dir():
            raise ResultsError(f"{self._folder} is a file, but results need a folder")
        self._guarded.mkdir(parents=self._guarded == self._folder, exist_ok=True)
        self._lock = os.open(self._guarded, os.O_RDONLY)
        give_up = time.monotonic() + patience
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return self._draft.unlink(missing_ok=True)  # that of a holder who was killed
            if time.monotonic() > give_up:
                raise in_use(self._folder)
            time.sleep(0.05)

    def unlock(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def is_locked(self) -> bool:
        """This holds the lock for a moment, but a writer that starts just then waits longer than that."""
        try:
            descriptor = os.open(self._guarded, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            finally:
                os.close(descriptor)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def publish(self, name: str, content: bytes) -> None:
        if not self.is_free(name):
            raise ResultsError(f"{self._folder} is in use: another process has written its {name}")
        self.replace(name, content)

    def replace(self, name: str, content: bytes) -> None:
        file = self._folder / name
        if not file.parent.is_dir():
            file.parent.mkdir()
            sync(self._folder)
        with atomic_write(file, self._draft) as stream:
            stream.write(content)

    def remove(self, names: Sequence[str]) -> None:
        files = [self._folder / name for name in names]
        for file in files:
            file.unlink(missing_ok=True)
        for folder in {file.parent for file in files}:
            sync(folder)

    def is_free(self, name: str) -> bool:
        return not (self._folder / name).exists()

    def append_to_log(self, name: str, lines: Sequence[bytes]) -> None:
        if not lines:
            return
        with (self._folder / name).open("a+b", buffering=0) as file:
            size = file.tell()
            is_torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
            rest = b"\n" * is_torn + b"\n".join(lines) + b"\n"
            try:
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise
        if not size:
            sync(self._folder)

    def read_log(self, name: str) -> Iterator[bytes]:
        try:
            with (self._folder / name).open("rb") as lines:
                yield from filter(None, (line.rstrip(b"\n") for line in lines))
        except (FileNotFoundError, IsADirectoryError):
            pass
        except OSError as error:
            raise ResultsError(f"cannot read {self._folder / name}: {error.strerror}") from error

    def remove_log(self, name: str) -> None:
        if (self._folder / name).is_file():
            self.remove([name])
