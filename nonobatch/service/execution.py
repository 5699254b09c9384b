"""Where a call's work is done, on local processes or on the cluster, and how it reports progress."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from nonobatch.batch.memory import limit_for
from nonobatch.batch.units import Job, Row, Settings, UnitResult
from nonobatch.causes import Cause
from nonobatch.errors import InputError
from nonobatch.kernels import COMPILING
from nonobatch.local.pool import solve_locally
from nonobatch.results.folder import PartBuffer
from nonobatch.results.location import Location
from nonobatch.service.inputs import (
    OnMessage,
    tell,
)


@dataclass(frozen=True, kw_only=True)
class Progress:
    """How far a run has come at one moment."""

    counts: dict[str, int]  # of finished puzzles, by verdict
    read: int = 0  # puzzles read so far
    total: int | None = None  # known once the input has been read to its end
    resumed: int = 0  # finished before this call began; `counts` includes them
    hard: int = 0  # unfinished puzzles that a first try left undecided
    reviews: int = 0  # puzzles that have their verdict, and wait for their cross-check or analysis
    fixes: int = 0  # puzzles that have their row and fail, whose fix is still sought
    proofs: int = 0  # puzzles that have their verdict, whose certificate is still being made
    crashes: int = 0  # processes that died at work on the run; their work is done again
    expired_leases: int = 0  # times that work was taken back from a silent worker

    @property
    def done(self) -> int:
        return sum(self.counts.values())


OnProgress = Callable[[Progress], None]


def after_verdicts(counts: dict[str, int], *, fixes: int = 0, proofs: int = 0) -> Progress:
    """The progress of a step that begins once every puzzle has its row."""
    size = sum(counts.values())
    return Progress(
        counts=counts, read=size, total=size, resumed=size, fixes=max(0, fixes), proofs=max(0, proofs)
    )


class Cancel(Exception):
    """Raised by a `progress` callback, it ends the run with a `cancelled` row for each unfinished puzzle."""


@dataclass
class Execution:
    """Where work is done, and who hears of it. None of this changes a result that is finished in time."""

    broker: str | None = None
    name: str | None = None
    jobs: int | None = None
    memory_limit: int | str | None = None
    deadline: float | None = None  # in seconds since the epoch
    progress: OnProgress | None = None
    on_message: OnMessage | None = None
    is_cancelled: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"at least 1 process is needed, not {self.jobs}")
        limit_for(self.memory_limit, 1)
        if self.broker and self.memory_limit is not None:
            advice = "{--memory-limit} has no effect with {--broker}: give it to the cluster's workers."
            self.say(Cause("ignored_option", advice))

    def say(self, message: str) -> None:
        tell(self.on_message, message)

    def report(self, progress: Progress) -> None:
        try:
            if self.progress is not None:
                self.progress(progress)
        except Cancel:
            self.is_cancelled = True

    def solve_locally(
        self, jobs: Iterable[Job], settings: Settings, **options: Any
    ) -> Generator[UnitResult, None, None]:
        return solve_locally(
            jobs,
            settings,
            processes=self.jobs,
            memory_limit=self.memory_limit,
            deadline=self.deadline,
            on_compile=lambda: self.say(COMPILING),
            is_cancelled=lambda: self.is_cancelled,
            **options,
        )


def epoch_seconds(deadline: datetime | timedelta | None) -> float | None:
    if isinstance(deadline, timedelta):
        return time.time() + deadline.total_seconds()
    return None if deadline is None else deadline.timestamp()


def work_on(
    jobs: Iterable[Job],
    settings: Settings,
    execution: Execution,
    store: Callable[[list[Row]], None],
    progress: Callable[[int, int], Progress],
    place: tuple[Location, str] | None = None,
) -> None:
    """Give jobs to the queue, and their rows to `store` instead of a results table. A row may come twice.

    `progress` is given how many jobs are done, and how many have been read. `place` is the folder that the
    rows are for, and their purpose: with its lock held, a cluster's work survives the death of this process.
    """
    read = done = 0

    def counted(job: Job) -> Job:
        nonlocal read
        read += 1
        return job

    if not execution.broker:
        buffer = PartBuffer(lambda rows, _: store(list(rows)))
        try:
            with closing(execution.solve_locally(map(counted, jobs), settings)) as results:
                for result in results:
                    buffer.add(result.all_rows, [])
                    if buffer.is_due:
                        buffer.flush()
                    execution.report(progress(done := done + len(result.all_rows), read))
        finally:
            buffer.flush()
        return
    from nonobatch.cluster.collector import place_of
    from nonobatch.cluster.ledger import Ledger
    from nonobatch.cluster.side_runs import solve_on_cluster

    with Ledger.open(execution.broker) as ledger:
        batches = solve_on_cluster(
            ledger,
            map(counted, jobs),
            settings,
            name=execution.name or (place[1] if place else "repair"),
            place=place and f"{place_of(place[0])} ({place[1]})",
            deadline=execution.deadline,
            is_cancelled=lambda: execution.is_cancelled,
            on_message=execution.say,
        )
        with closing(batches):
            for rows in batches:
                if rows:
                    store(rows)
                execution.report(progress(done := done + len(rows), read))
