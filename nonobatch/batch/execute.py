"""The one way in which a process works on a unit, on any transport."""

from __future__ import annotations

import math
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from nonobatch import solver
from nonobatch.batch import memory, solver_cache
from nonobatch.batch.branches import work_branch
from nonobatch.batch.chunks import FIRST_TRY, work_chunk
from nonobatch.batch.failures import conclude
from nonobatch.batch.reviews import seconds_for, work_review
from nonobatch.batch.units import (
    Branch,
    Chunk,
    Conclusion,
    Host,
    Instructions,
    Job,
    Outcome,
    Review,
    Row,
    Settings,
    Unit,
    UnitResult,
)
from nonobatch.formats.entry import Entry
from nonobatch.puzzle import Puzzle
from nonobatch.solver.attempt import ENGINES

GRACE = 15.0  # CPU seconds past a unit's limit, after which the system ends its process
CHECKPOINT = 60.0  # CPU seconds; see `Host.checkpoint`
SHORTEST_CHECKPOINT = 1.0
HUNG_AFTER = 60.0  # seconds by the clock, beyond four times the limit, for a process that uses no CPU

_LONGEST_TIMER = 1e7  # seconds; a timer refuses much more
_TIMER_SIGNALS = (signal.SIGPROF, signal.SIGALRM)


def warm_up(announce: Callable[[], None] | None = None, *, analyze: bool = True) -> None:
    """Compile or load the kernels. Call this before forking and before claiming work."""
    announce_once = cache(announce) if announce else None
    solver.warm_up(announce_once)
    if analyze:
        from nonobatch.editorial import analysis

        analysis.warm_up(announce_once)


def checked(settings: Settings, *, is_local: bool = True) -> Settings:
    """The settings, if their engine exists. On a cluster only the workers need its extra installed."""
    if is_local or settings.engine not in ENGINES:
        solver.check_engine(settings.engine)
    return settings


def execute(unit: Unit, settings: Settings, host: Host, strikes: int = 0) -> UnitResult | Outcome:
    """Work on a unit in a process that is there for nothing else, and may be ended if the unit hangs.

    Raises `SetAside` if the unit makes way for another.
    """
    _load_engines(settings.engine, settings.cross_check)
    if isinstance(unit, Chunk) and unit.size > 1:
        import nonobatch.batch.line_tables  # noqa: F401 (no limit must strike while NumPy loads)
    if memory.is_half_used():  # a puzzle must not run out for what others have left behind
        free_solvers()
    guarded = _GuardedHost(host, _seconds_allowed(unit, settings), strikes)
    try:
        guarded.impose_limits()
        if isinstance(unit, Chunk):
            return work_chunk(unit, settings)
        if isinstance(unit, Branch):
            return work_branch(unit, settings, guarded)
        if isinstance(unit, Review):
            return work_review(unit, settings, guarded)
        return conclude(unit, settings)
    except MemoryError:  # outside a solver, so no one puzzle is known to be the cause
        os._exit(memory.OUT_OF_MEMORY_STATUS)
    finally:
        _lift_limits()


def free_solvers() -> None:
    """Drop the solvers that this process has kept for more of their puzzles, and return their memory."""
    solver_cache.clear()
    memory.give_back()


def work_alone(job: Job, settings: Settings) -> Row:
    """A puzzle from start to finish in the caller's own process, on one attempt that never splits."""
    outcomes: tuple[Outcome, ...] = ()
    if job.entry.puzzle is not None:
        warm_up(analyze=settings.analyze)
        _load_engines(settings.engine, settings.cross_check)
        outcomes = (work_branch(Branch(job), settings, NoTransport()),)
    result = conclude(Conclusion(job, outcomes), settings)
    while result.reviews:
        result = work_review(result.reviews[0], settings, NoTransport())
    return result.rows[0]


@cache
def _load_engines(engine: str, cross_check: bool) -> None:
    """Solve a puzzle of one cell, so that no real puzzle's limit pays for importing an engine."""
    puzzle = Puzzle(((1,),), ((1,),))
    if engine != "auto":
        work_chunk(Chunk((Job(0, Entry("", "", puzzle)),)), Settings(engine=engine))
    if cross_check:
        from nonobatch.solver.cross_check import CrossCheck

        CrossCheck(puzzle, [("#",)], engine).advance(FIRST_TRY)


def _seconds_allowed(unit: Unit, settings: Settings) -> float:
    if isinstance(unit, Review):
        return seconds_for(unit, settings)
    # A chunk that overruns is cut into single puzzles, and each of those gets the whole timeout.
    return FIRST_TRY if isinstance(unit, Chunk) and unit.size > 1 else settings.timeout


class _GuardedHost:
    """A host, the memory limit, and timers that end this process if its unit stops checking in.

    Native code cannot be interrupted, but the default action of a timer's signal works even there.
    `failures` reads which signal it was.
    """

    def __init__(self, host: Host, seconds: float, strikes: int) -> None:
        self.name = host.name
        self.checkpoint = host.checkpoint
        if strikes:  # a branch whose process has died before splits sooner, so that each death loses less
            self.checkpoint = max(SHORTEST_CHECKPOINT, CHECKPOINT / 4**strikes)
        self._host = host
        self._allowed = self._left = seconds
        for number in _TIMER_SIGNALS:  # undo any handler or mask that this process has inherited
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _TIMER_SIGNALS)

    def impose_limits(self) -> None:
        memory.enforce()
        seconds = min(self._left + GRACE, _LONGEST_TIMER)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, 4 * seconds + HUNG_AFTER)

    def check_in(self, cpu_seconds: float) -> Instructions:
        with self._without_limits():
            told = self._host.check_in(cpu_seconds)
            self._left = max(0.0, self._allowed - told.puzzle_seconds)
        return told

    def commit_split(self, outcome: Outcome) -> bool:
        with self._without_limits():
            return self._host.commit_split(outcome)

    def exchange(self, lemmas: bytes | None, cursor: int) -> tuple[list[bytes], int]:
        with self._without_limits():
            return self._host.exchange(lemmas, cursor)

    @contextmanager
    def _without_limits(self) -> Iterator[None]:
        """Waiting for the transport is no fault of the unit's."""
        _lift_limits()
        yield
        self.impose_limits()


def _lift_limits() -> None:
    memory.relax()
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.setitimer(signal.ITIMER_REAL, 0)


class NoTransport:
    """The host of a unit that nothing interrupts or splits."""

    name = ""
    checkpoint = math.inf
    _seconds = 0.0

    def check_in(self, cpu_seconds: float) -> Instructions:
        self._seconds += cpu_seconds
        return Instructions(puzzle_seconds=self._seconds)

    def commit_split(self, outcome: Outcome) -> bool:
        return False

    def exchange(self, lemmas: bytes | None, cursor: int) -> tuple[list[bytes], int]:
        return [], cursor
