"""The server's child processes.

The server has threads, so it must not fork. A *fork server* loads the solver once and forks for it. That
takes milliseconds, where a new interpreter takes a second, so a child whose client has gone can be killed.
A child answers each task with any number of `item`s, and then `done` or `error`.
"""

from __future__ import annotations

import asyncio
import os
import pickle
import socket
import sys
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from nonobatch.batch import memory
from nonobatch.errors import NonobatchError
from nonobatch.local.child import LENGTH, ForkServer, framed
from nonobatch.process import load_arrow_without_pandas
from nonobatch.server.errors import BUG, ProcessDied, Refusal

T = TypeVar("T")

TOKEN_VARIABLE = "NONOBATCH_TOKEN"
LOW_PRIORITY = 15  # added to the niceness of every process that is not answering for one puzzle
# Arrow and OpenCV would start a thread for each of the host's cores, whose stacks count as memory in use.
_FEW_THREADS = {"OMP_NUM_THREADS": "2", "OPENCV_FOR_THREADS_NUM": "2"}


class Launcher:
    """The fork server, which is started again if it dies."""

    def __init__(self, empty_folder: Path, *, limits_memory: bool) -> None:
        self.crashes = 0  # of its children
        self._folder = empty_folder
        self._process: ForkServer | None = None
        self._environment = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
        self._environment |= _FEW_THREADS
        if limits_memory:  # Arrow's own allocator reserves 1 GiB at once, which would count as used
            self._environment["ARROW_DEFAULT_MEMORY_POOL"] = "system"

    async def start_child(self, *, is_urgent: bool, memory_limit: int = 0) -> ForkedChild:
        near, far = socket.socketpair()
        with far:
            reader, writer = await asyncio.open_unix_connection(sock=near)
            if self._process is None or not self._process.is_alive:
                self.close()
                self._process = ForkServer(partial(_load, self._folder), self._environment)
            child = ForkedChild(self, self._process.start(far), reader, writer)
        try:
            await child.call(partial(_set_limits, is_urgent, memory_limit))
        except BaseException:
            child.kill()
            raise
        return child

    def close(self) -> None:
        if self._process is not None:
            self._process.close()
            self._process = None


class ForkedChild:
    """A child of the fork server, on a pipe that never blocks the server."""

    def __init__(
        self,
        parent: Launcher,
        kill: Callable[[], None],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self.is_busy = False
        self._launcher = parent
        self._kill = kill
        self._reader = reader
        self._writer = writer

    @property
    def is_alive(self) -> bool:
        return not (self._reader.at_eof() or self._reader.exception())

    async def call(self, task: Callable[[], T]) -> T:
        self._send(task, has_items=False)
        result: T = (await self._receive())[1]
        return result

    async def stream(self, task: Callable[[Callable[[T], None]], None]) -> AsyncIterator[T]:
        """The items that the task passes to its callback. The task waits while nobody reads them."""
        self._send(task, has_items=True)
        while (answer := await self._receive())[0] == "item":
            yield answer[1]

    def kill(self) -> None:
        self._kill()
        self._writer.transport.abort()

    async def end(self) -> None:
        """Kill it, and wait until it can write no more files."""
        self._kill()
        try:
            with suppress(OSError):
                while await self._reader.read(1 << 16):
                    pass
        finally:
            self._writer.transport.abort()

    def _send(self, task: Callable[..., object], *, has_items: bool) -> None:
        self.is_busy = True
        self._writer.write(framed(partial(_answer, task, has_items)))

    async def _receive(self) -> tuple[str, Any]:
        try:
            (length,) = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
            kind, value = pickle.loads(await self._reader.readexactly(length))
        except (asyncio.IncompleteReadError, OSError):
            self._launcher.crashes += 1
            raise ProcessDied("the process that worked on this died, perhaps for want of memory") from None
        self.is_busy = kind == "item"
        if kind == "error":
            raise value
        return kind, value


def _load(empty_folder: Path) -> None:
    """In the fork server: load all that its children need."""
    from nonobatch.server.tasks import answers, puzzles  # noqa: F401
    from nonobatch.service.inputs import load_solver

    os.chdir(empty_folder)  # in case an uploaded file's name were ever taken for a path
    load_arrow_without_pandas()
    load_solver(partial(print, file=sys.stderr))
    puzzles.solve_trivial_puzzles()


def _set_limits(is_urgent: bool, memory_limit: int) -> None:
    os.nice(0 if is_urgent else LOW_PRIORITY)
    memory.set_limit(memory_limit)


def _answer(task: Callable[..., object], has_items: bool, pipe: Connection) -> None:
    """In the child: do the task within the memory limit, and send what came of it."""
    try:
        memory.enforce()  # for each task afresh, since solving lifts the limit when it ends
        try:
            result = task(lambda item: pipe.send(("item", item))) if has_items else task()
        finally:
            memory.relax()
        pipe.send(("done", result))
    except NonobatchError as error:
        pipe.send(("error", error))
    except ConnectionError:
        raise  # the server has gone
    except MemoryError:
        pipe.send(
            ("error", Refusal(413, "this needs more memory than the server has for one request or run"))
        )
    except Exception:
        traceback.print_exc()
        pipe.send(("error", Refusal(500, BUG)))


class Pool:
    """Limits the processes at work, and the requests that use one or wait for one.

    An urgent pool reuses its processes. The other kind forks one of low priority for each request.
    """

    def __init__(
        self, parent: Launcher, processes: int, requests: int, *, is_urgent: bool, memory_limit: int
    ) -> None:
        self.requests = 0
        self._start = partial(parent.start_child, is_urgent=is_urgent, memory_limit=memory_limit)
        self._most_requests = requests
        self._turns = asyncio.Semaphore(processes)
        self._is_urgent = is_urgent
        self._idle: list[ForkedChild] = []

    @contextmanager
    def admission(self) -> Iterator[None]:
        """Ask before reading a body, so that the bodies in memory are bounded too."""
        if self.requests >= self._most_requests:
            raise Refusal(
                429, f"the server has {self.requests} such requests in hand already; try again soon"
            )
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1

    @asynccontextmanager
    async def child(self) -> AsyncIterator[ForkedChild]:
        """A process, which is killed if it is still at work when the block is left."""
        async with self._turns:
            while self._idle and not self._idle[-1].is_alive:
                self._idle.pop().kill()
            child = self._idle.pop() if self._idle else await self._start()
            try:
                yield child
            finally:
                if self._is_urgent and not child.is_busy:
                    self._idle.append(child)
                else:
                    child.kill()

    async def call(self, task: Callable[[], T], seconds: float | None) -> T:
        async with self.child() as child:
            return await within(seconds, child.call(task))


async def within(seconds: float | None, work: Awaitable[T]) -> T:
    try:
        return await asyncio.wait_for(work, seconds)
    except TimeoutError:
        raise Refusal(504, f"this was stopped by force after {seconds:g} seconds") from None
