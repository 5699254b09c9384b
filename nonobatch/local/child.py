"""Child processes, for the local pool and for the server. Each dies with its parent.

A child does one *task* after another. A task is a function that the parent sends pickled through a private
pipe. It is called with the child's end of that pipe, on which it may ask questions and sends its answer.
"""

from __future__ import annotations

import ctypes
import gc
import os
import pickle
import signal
import socket
import struct
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from nonobatch.batch import memory
from nonobatch.causes import Cause
from nonobatch.errors import NonobatchError
from nonobatch.process import tune_process

Result = TypeVar("Result")

LENGTH = struct.Struct("!i")  # precedes each pickle on a `Connection`

_ORDER = struct.Struct("!Q")  # a child's number; it is started if a pipe comes with it, and else killed
_PR_SET_PDEATHSIG = 1
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_PIPE_DESCRIPTOR = 3  # in a child that is a new program


class Child:
    def __init__(
        self, first_task: Callable[[Connection], None], environment: Mapping[str, str] | None = None
    ) -> None:
        """A child with an `environment` of its own is a new program, with nothing of its parent's."""
        # A fork is quicker, but it would inherit, held for ever, any lock that another thread holds.
        can_fork = environment is None and threading.active_count() == 1
        # An interrupt must not reach a newborn child, which would run the parent's clean-up.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        try:
            self.pipe, far_end = Pipe()
            with far_end:
                self.pid = _fork(far_end) if can_fork else _spawn(far_end, environment or os.environ)
        except OSError as error:
            advice = "cannot start a process: {why}; try fewer {--jobs}"
            raise NonobatchError(Cause("no_process", advice, why=error.strerror)) from error
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self.tell(first_task)

    def tell(self, message: object) -> None:
        """Send a task, or the answer to a question."""
        self.last_heard = time.monotonic()
        try:
            self.pipe.send(message)
        except OSError:
            self.kill()  # the next read finds it dead

    def hear(self) -> tuple[str, Any] | None:
        """The child's next message, or None if it has died."""
        try:
            message: tuple[str, Any] = self.pipe.recv()
        except (EOFError, OSError):
            return None
        return message

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)

    def end(self) -> int | None:
        """Kill the child if it still lives. Its exit code is unknown to a program that ignores SIGCHLD."""
        self.kill()
        self.pipe.close()
        try:
            return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        except ChildProcessError:
            return None


def map_in_children(
    function: Callable[[int], Result], count: int, jobs: int
) -> Generator[Result, None, None]:
    """`map(function, range(count))`, for calls that give the same in any process.

    The children take the numbers in turn, and each runs ahead until its pipe is full. If one dies, this
    process does its share, and so raises whatever error ended it.
    """
    jobs, children = min(jobs, count), []
    try:
        for first in range(jobs if jobs > 1 else 0):
            children.append(Child(partial(_send_each, function, range(first, count, jobs))))
        for number in range(count):
            message = children[number % jobs].hear() if children else None
            yield message[1] if message else function(number)
    finally:
        for child in children:
            child.end()


def _send_each(function: Callable[[int], object], numbers: range, pipe: Connection) -> None:
    for number in numbers:
        pipe.send(("done", function(number)))


def framed(message: object) -> bytes:
    """What `Connection.send` would write, for a parent that must not block."""
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


class ForkServer:
    """A child that calls `load` once, and then forks children for a parent that has threads."""

    def __init__(self, load: Callable[[], None], environment: Mapping[str, str]) -> None:
        self._child = Child(partial(_take_orders, load), environment)
        self._orders = socket.socket(fileno=os.dup(self._child.pipe.fileno()))
        self._numbers = count()

    @property
    def is_alive(self) -> bool:
        return not self._child.pipe.poll()  # it never speaks, so there is only the pipe's end to read

    def start(self, far_end: socket.socket) -> Callable[[], None]:
        """Fork a child that takes its tasks from this socket. Returns a function that kills it."""
        self._order(number := next(self._numbers), far_end.fileno())
        return partial(self._order, number)

    def close(self) -> None:
        with self._orders, suppress(OSError):
            self._orders.shutdown(socket.SHUT_WR)  # it kills its children and leaves
            self._child.pipe.poll(2)
        self._child.end()

    def _order(self, number: int, *descriptors: int) -> None:
        with suppress(OSError):  # if the fork server is dead, so is the child, which its pipe will show
            socket.send_fds(self._orders, [_ORDER.pack(number)], descriptors)


def _take_orders(load: Callable[[], None], pipe: Connection) -> None:
    load()
    orders = socket.socket(fileno=os.dup(pipe.fileno()))
    children: dict[int, int] = {}  # not reaped until they are killed, so that no process id is reused
    try:
        while (order := socket.recv_fds(orders, _ORDER.size, 1))[0]:
            (number,), descriptors = _ORDER.unpack(order[0]), order[1]
            if descriptors:
                with Connection(descriptors[0]) as far_end:
                    children[number] = _fork(far_end)
            elif number in children:
                os.kill(pid := children.pop(number), signal.SIGKILL)
                os.waitpid(pid, 0)
    finally:
        for pid in children.values():
            os.kill(pid, signal.SIGKILL)


def _fork(pipe: Connection) -> int:
    parent = os.getpid()
    if (pid := os.fork()) == 0:
        _child_main(pipe, parent)
    return pid


def _spawn(pipe: Connection, environment: Mapping[str, str]) -> int:
    """A new interpreter on this module. Unlike multiprocessing's, it does not import the user's script."""
    search_path = os.pathsep.join(
        [str(Path(__file__).parents[2]), *map(os.path.abspath, filter(None, sys.path))]
    )
    return os.posix_spawn(
        sys.executable,
        [sys.executable, "-P", "-m", __name__, str(os.getpid())],
        {**environment, "PYTHONPATH": search_path},
        file_actions=[(os.POSIX_SPAWN_DUP2, pipe.fileno(), _PIPE_DESCRIPTOR)],
    )


def _child_main(pipe: Connection, parent: int) -> NoReturn:
    try:
        _detach(pipe, parent)
        while True:
            if not pipe.poll(memory.IDLE_SECONDS):
                from nonobatch.batch.execute import free_solvers  # NumPy must load after `tune_process`

                free_solvers()
            pipe.recv()(pipe)
            gc.collect()  # a cycle may hold a solver's native memory, which the collector cannot weigh
    except (EOFError, ConnectionError):
        pass  # the parent has gone
    except BaseException:
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(1)


def _detach(pipe: Connection, parent: int) -> None:
    """Die with the parent, leave Ctrl-C to it, and hold neither its folder's lock nor its other pipes."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    if os.getppid() != parent:
        os._exit(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    gc.freeze()  # the parent's objects are never finalised here, so their closed files cannot be misused
    os.closerange(3, pipe.fileno())
    os.closerange(pipe.fileno() + 1, min(os.sysconf("SC_OPEN_MAX"), 1 << 16))


if __name__ == "__main__":
    tune_process()
    _child_main(Connection(_PIPE_DESCRIPTOR), int(sys.argv[1]))
