"""Queues that overflow to a temporary file, so that memory does not grow with the input."""

from __future__ import annotations

import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Generic, TypeVar

from nonobatch.errors import ResultsError

IN_MEMORY = 4 << 20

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
