"""The local transport: child processes, fed by one loop in the parent with no threads."""

from __future__ import annotations

import math
import os
import pickle
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import TYPE_CHECKING, Any

from nonobatch.batch.execute import execute, warm_up
from nonobatch.batch.failures import failure_of
from nonobatch.batch.memory import limit_for, set_limit
from nonobatch.batch.units import Instructions, Job, Outcome, SetAside, Settings, UnitResult
from nonobatch.local.child import Child
from nonobatch.local.schedule import Schedule, Task
from nonobatch.system import is_frozen, usable_cores

if TYPE_CHECKING:  # it loads Arrow, which `solve` does not need
    from nonobatch.local.saved_verdicts import SavedVerdicts

TICK = 0.1
LAST_CALL = 0.6  # seconds before the deadline at which units are asked for what they have found
ROW_SECONDS = 1e-4  # kept back before the deadline, to write the row of each puzzle still waiting
FROZEN_AFTER = 15.0  # seconds of silence after which a child that a signal has stopped is replaced


def solve_locally(
    jobs: Iterable[Job],
    settings: Settings,
    *,
    processes: int | None = None,
    memory_limit: int | str | None = None,
    deadline: float | None = None,
    on_compile: Callable[[], None] | None = None,
    saved: SavedVerdicts | None = None,
    on_crash: Callable[[], None] = lambda: None,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> Generator[UnitResult, None, None]:
    """One row for each job, as they come. An empty result every tick lets the caller keep time."""
    size = processes or usable_cores()
    cancelled_by = math.inf
    with (
        closing(Schedule(jobs, settings, size, saved)) as schedule,
        closing(_Pool(schedule, settings, size, on_compile, limit_for(memory_limit, size), on_crash)) as pool,
    ):
        while True:
            if is_cancelled():
                schedule.is_past_deadline = True
                cancelled_by = min(cancelled_by, time.time() + LAST_CALL)
                if time.time() >= cancelled_by:
                    break
            if deadline is not None:
                left = deadline - time.time() - schedule.waiting * ROW_SECONDS
                schedule.is_past_deadline |= left < LAST_CALL
                if left <= 0:
                    break
            pool.dispatch()
            if not pool.running:
                break
            pool.listen(0.0 if schedule.read_ahead() else TICK)
            yield schedule.take_results()
        unfinished = list(pool.running.values())
        pool.close()
        yield schedule.take_results()
        yield from schedule.abandon(unfinished, "timeout" if cancelled_by == math.inf else "cancelled")


@dataclass
class _Pool:
    _schedule: Schedule
    _settings: Settings
    _size: int
    _on_compile: Callable[[], None] | None
    _memory_limit: int
    _on_crash: Callable[[], None]
    running: dict[Child, Task] = field(default_factory=dict)
    _idle: list[Child] = field(default_factory=list)

    def dispatch(self) -> None:
        while len(self.running) < self._size and (task := self._schedule.next_task()) is not None:
            child = self._idle.pop() if self._idle else self._start_child()
            self.running[child] = task
            child.tell(partial(_work, task.unit, self._settings, task.failure.strikes))

    def listen(self, seconds: float) -> None:
        """Answer the children that speak within this time, and give those that finish their next unit."""
        speaking = wait([child.pipe for child in self.running], seconds)
        for child in list(self.running):
            if child.pipe in speaking:
                self._answer(child)
            elif time.monotonic() - child.last_heard > FROZEN_AFTER and is_frozen(child.pid):
                child.kill()
        self.dispatch()

    def close(self) -> None:
        while self.running:
            self._idle.append(self.running.popitem()[0])
        while self._idle:
            self._idle.pop().end()

    def _start_child(self) -> Child:
        warm_up(self._on_compile, analyze=self._settings.analyze)
        return Child(partial(_prepare, self._settings, self._memory_limit))

    def _answer(self, child: Child) -> None:
        task = self.running[child]
        match child.hear():
            case ("check_in", seconds):
                is_process_idle = len(self.running) < self._size
                child.tell(self._schedule.check_in(task, seconds, is_process_idle))
            case ("split", outcome):
                child.tell(self._schedule.split(task, outcome))
            case ("exchange", (lemmas, cursor)):
                child.tell(self._schedule.exchange(task, lemmas, cursor))
            case ("done", result):
                self._idle.append(child)
                del self.running[child]
                self._schedule.finish(task, result)
            case _:
                del self.running[child]
                self._on_crash()
                self._schedule.fail(task, failure_of(child.end()))


def _prepare(settings: Settings, memory_limit: int, _: Connection) -> None:
    warm_up(analyze=settings.analyze)
    set_limit(memory_limit)


def _work(unit: bytes, settings: Settings, strikes: int, pipe: Connection) -> None:
    try:
        pipe.send(("done", execute(pickle.loads(unit), settings, _ParentHost(pipe), strikes)))
    except SetAside:
        pipe.send(("done", None))


class _ParentHost:
    """In a child: puts a unit's questions to the parent."""

    checkpoint = math.inf  # a split would save nothing from an interrupted run, which resumes at the root

    def __init__(self, pipe: Connection) -> None:
        self.name = f"{os.uname().nodename}:{os.getpid()}"
        self._pipe = pipe

    def check_in(self, cpu_seconds: float) -> Instructions:
        return Instructions(*self._ask("check_in", cpu_seconds))

    def commit_split(self, outcome: Outcome) -> bool:
        return bool(self._ask("split", outcome))

    def exchange(self, lemmas: bytes | None, cursor: int) -> tuple[list[bytes], int]:
        news, cursor = self._ask("exchange", (lemmas, cursor))
        return news, cursor

    def _ask(self, question: str, detail: object) -> Any:
        self._pipe.send((question, detail))
        return self._pipe.recv()
