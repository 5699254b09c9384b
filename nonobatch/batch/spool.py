"""Queues that overflow to a temporary file, so that memory does not grow with the input."""

from __future__ import annotations

import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Generic, TypeVar

from nonobatch.batch.intake import chunks
from nonobatch.batch.units import Job
from nonobatch.errors import ResultsError

IN_MEMORY = 4 << 20
READ_AHEAD = 256 << 20  # bytes: about 200,000 puzzles of 25x25

T = TypeVar("T")


class Spool(Generic[T]):
    """First in, first out. The file has no name, so nothing else can reach the pickles in it."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        self._head = 0
        self._length = 0
        self.size = 0  # bytes in use, which are freed when the queue is empty

    def __len__(self) -> int:
        return self._length

    def push(self, item: T) -> None:
        try:
            self._file.seek(0, os.SEEK_END)
            self.size += self._file.write(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
            self._file.flush()
        except OSError as error:
            raise ResultsError(
                f"cannot queue puzzles in {tempfile.gettempdir()}: {error.strerror}; free space or set TMPDIR"
            ) from error
        self._length += 1

    def pop(self) -> T:
        self._file.seek(self._head)
        item: T = pickle.load(self._file)
        self._head = self._file.tell()
        self._length -= 1
        if not self._length:
            self._head = self.size = self._file.truncate(0) or 0
        return item

    def drain(self) -> Iterator[T]:
        while self:
            yield self.pop()

    def close(self) -> None:
        with suppress(OSError):  # on a full disk, closing tries the failed write again
            self._file.close()


class Backlog:
    """The chunks still to do, pickled. Reading ahead in idle moments tells a run its length early."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self._chunks = chunks(jobs)
        self._ahead: Spool[tuple[int, bytes]] = Spool()
        self._is_read = False
        self.waiting = 0  # jobs read ahead

    def read_ahead(self) -> bool:
        """Read one more chunk, if there is one and there is room for it."""
        if self._is_read or self._ahead.size > READ_AHEAD:
            return False
        if (chunk := next(self._chunks, None)) is None:
            self._is_read = True
            return False
        self._ahead.push((len(chunk.jobs), pickle.dumps(chunk, pickle.HIGHEST_PROTOCOL)))
        self.waiting += len(chunk.jobs)
        return True

    def take(self) -> bytes | None:
        if not self._ahead and not self.read_ahead():
            return None
        jobs, chunk = self._ahead.pop()
        self.waiting -= jobs
        return chunk

    def drain(self) -> Iterator[Job]:
        for _, chunk in self._ahead.drain():
            yield from pickle.loads(chunk).jobs
        for (jobs,) in self._chunks:
            yield from jobs

    def close(self) -> None:
        self._ahead.close()
