"""Call a function on many items, in child processes. A crash or a hang costs only the item at hand."""

from __future__ import annotations

import gc
from collections.abc import Callable, Generator, Iterable
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import NamedTuple, NoReturn, TypeVar

from nonobatch.batch import memory, timers
from nonobatch.batch.execute import warm_up
from nonobatch.batch.failures import failure_of
from nonobatch.batch.fold import describe
from nonobatch.local.child import Child
from nonobatch.local.pool import TICK
from nonobatch.system import usable_cores

Key = TypeVar("Key")
Item = TypeVar("Item")
Answer = TypeVar("Answer")

_GRACE = 10.0  # CPU seconds past its own limit, after which a call's process is ended


class Failed(NamedTuple):
    cause: str


def call_each(
    function: Callable[[Item], Answer],
    items: Iterable[tuple[Key, Item | None]],
    *,
    seconds: float,
    processes: int | None = None,
    memory_limit: int | str | None = None,
    on_compile: Callable[[], None] | None = None,
    go_on: Callable[[], bool] = lambda: True,
) -> Generator[tuple[Key, Answer | Failed | None], None, None]:
    """Each key with the answer for its item, as they come. An item that is None has the answer None.

    `function` must keep to `seconds` of CPU time itself. `go_on` is asked at least every tick.
    """
    size, waiting = processes or usable_cores(), iter(items)
    serve = partial(_serve, memory.limit_for(memory_limit, size))
    running: dict[Child, Key] = {}
    idle: list[Child] = []
    try:
        while go_on():
            if len(running) < size and (pair := next(waiting, None)):
                key, item = pair
                if item is None:
                    yield key, None
                    continue
                if not idle:
                    warm_up(on_compile)
                    idle.append(Child(serve))
                running[child := idle.pop()] = key
                child.tell((function, item, seconds))
                continue
            if not running:
                return
            speaking = wait([child.pipe for child in running], TICK)
            for child in [child for child in running if child.pipe in speaking]:
                message, key = child.hear(), running.pop(child)
                if message is None:
                    yield key, Failed(failure_of(child.end()).cause)
                else:
                    idle.append(child)
                    yield key, message[1]
    finally:
        for child in (*running, *idle):
            child.end()


def _serve(memory_limit: int, pipe: Connection) -> NoReturn:
    warm_up()
    memory.set_limit(memory_limit)
    timers.make_fatal()
    while True:
        function, item, seconds = pipe.recv()
        timers.start(1.25 * seconds + _GRACE)
        try:
            memory.enforce()
            answer = function(item)
        except Exception as error:
            answer = Failed(describe(error))
        memory.relax()
        timers.stop()
        pipe.send(("done", answer))
        gc.collect()  # a cycle may hold a solver's native memory, which the collector cannot weigh
