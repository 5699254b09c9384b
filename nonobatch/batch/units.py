"""The units of work and what comes of them. Local and cluster runs differ only in how these travel.

    Chunk      -> a row for each easy puzzle, and a root Branch for each hard one
    Branch     -> an Outcome for each split on the way, and a last one that closes it
    Conclusion -> the row of a hard puzzle, folded from all its outcomes
    Review     -> a row with its cross-check, its analysis or its fix

A row that still lacks a cross-check or an analysis travels on as a Review instead of being stored.

The transport opens a puzzle's Conclusion, once, as soon as the puzzle has enough distinct
solutions, has no open branch, or has spent its time. That only decides when to stop: the verdict
comes from the fold, which claims a proof only if the outcomes themselves cover the whole tree.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from nonobatch.errors import InputError
from nonobatch.puzzle import Grid
from nonobatch.results.row_tables import Rows
from nonobatch.results.schema import BranchRow as BranchRow
from nonobatch.results.schema import Row as Row
from nonobatch.solver.attempt import Decision, Effort
from nonobatch.tables.packed import AnyEntry, Table, entries_in, packed, table_of, unpacked

Path = tuple[Decision, ...]  # the decisions from the root; a branch's identity within its puzzle
Stop = Literal["timeout", "cancelled", "error"]
State = Literal["split", "exhausted", "enough"] | Stop  # how a branch ended


@dataclass(frozen=True)
class Settings:
    """What decides a run's results."""

    timeout: float = 600.0
    max_solutions: int = 2
    engine: str = "auto"
    cross_check: bool = False
    analyze: bool = False
    analysis_timeout: float = 10.0
    fan_out: int = 16

    def __post_init__(self) -> None:
        if not 0 < self.timeout < math.inf:
            raise InputError(f"the timeout must be a positive number of seconds, not {self.timeout}")
        if not 0 < self.analysis_timeout < math.inf:
            raise InputError(
                f"the analysis timeout must be a positive number of seconds, not {self.analysis_timeout}"
            )
        if self.max_solutions < 1:
            raise InputError(f"at least 1 solution must be asked for, not {self.max_solutions}")
        if self.fan_out < 1:
            raise InputError(f"the fan-out must be at least 1 process, not {self.fan_out}")


class Job(NamedTuple):
    position: int
    entry: AnyEntry
    duplicate_of: int | None = None
    first_try: Outcome | None = None  # of a hard puzzle: what its chunk spent and found
    row: Row | None = None  # if the puzzle has its verdict already, so that only a review is left to do


class Chunk(NamedTuple):
    single: tuple[Job, ...]
    table: Table | None = None  # of packed entries, with their `position` and `duplicate_of`

    @staticmethod
    def of(jobs: Iterable[Job]) -> Chunk:
        """With every job in the table that can be."""
        single, entries, positions, duplicates = [], [], [], []
        for job in jobs:
            if job.row is None and job.first_try is None and (entry := packed(job.entry)):
                entries.append(entry)
                positions.append(job.position)
                duplicates.append(job.duplicate_of)
            else:
                single.append(job)
        if not entries:
            return Chunk(tuple(single))
        return Chunk(tuple(single), table_of(entries) | {"position": positions, "duplicate_of": duplicates})

    @property
    def size(self) -> int:
        return len(self.single) + (len(self.table["position"]) if self.table else 0)

    @property
    def jobs(self) -> tuple[Job, ...]:
        """All of them, each with its `Puzzle`, which is slow to build."""
        if not self.table:
            return self.single
        jobs = [Job(job.position, unpacked(job.entry), job.duplicate_of) for job in self.packed_jobs()]
        return tuple(sorted([*jobs, *self.single], key=lambda job: job.position))

    def packed_jobs(self) -> Iterator[Job]:
        if self.table:
            yield from map(Job, self.table["position"], entries_in(self.table), self.table["duplicate_of"])


class Branch(NamedTuple):
    job: Job
    path: Path = ()
    known: tuple[Grid, ...] = ()  # solutions that the puzzle's outcomes hold so far


class Outcome(NamedTuple):
    """What one branch came to. Time and effort are this branch's own, not its ancestors'."""

    path: Path
    state: State
    split_on: Decision | None = None  # the children add this decision, and its opposite, to `path`
    solutions: tuple[Grid, ...] = ()
    method: str = ""
    effort: Effort = Effort()
    cpu_seconds: float = 0.0
    worker: str = ""
    message: str = ""
    omitted: int = 0  # further solutions, which were found but left out of `solutions` to save room


class Conclusion(NamedTuple):
    job: Job
    outcomes: tuple[Outcome, ...]  # in any order, perhaps with repeats
    stop: Stop | None = None  # why branches may be missing: time spent, deadline, cancel, crashes
    solution_count: int = 0  # distinct over all branches, if the transport counted those that they omit
    charged: float | None = None  # seconds of the timeout that the branches took, if not all their CPU time


class Review(NamedTuple):
    """A decided puzzle that waits for its cross-check, its analysis or its fix."""

    row: Row
    branch_rows: list[BranchRow]
    seconds: float  # what is left of the puzzle's timeout


Unit = Chunk | Branch | Conclusion | Review


@dataclass
class UnitResult:
    """What any unit but a branch produced, to be committed as one step."""

    rows: list[Row] = field(default_factory=list)
    branch_rows: list[BranchRow] = field(default_factory=list)
    hard: list[Job] = field(default_factory=list)  # each becomes a root Branch
    rest: list[Job] = field(default_factory=list)  # not started
    reviews: list[Review] = field(default_factory=list)
    pieces: int = 2  # `rest` becomes this many new chunks
    tables: list[Table] = field(default_factory=list)  # of more rows

    @property
    def all_rows(self) -> Rows:
        return Rows(self.rows, self.tables)

    def add(self, other: UnitResult) -> None:
        self.tables += other.tables
        self.rows += other.rows
        self.branch_rows += other.branch_rows
        self.hard += other.hard
        self.rest += other.rest
        self.reviews += other.reviews


class SetAside(Exception):
    """The unit gives up its process unfinished, and goes back into the queue as it was."""


class Instructions(NamedTuple):
    """A transport's answer to a working unit."""

    stop: bool = False  # the puzzle is decided, the run is over, or this unit is no longer ours
    split: bool = False  # another process could take half
    make_way: bool = False  # more urgent work waits for this process
    puzzle_seconds: float = 0.0  # what all of a puzzle's branches have been charged; see `sharing`
    lemma_partners: int = 0  # other processes on the puzzle, if it is time to exchange lemmas with them


class Host(Protocol):
    """The transport, as a working unit sees it."""

    @property
    def name(self) -> str:
        """The worker's name in the `branches` table."""

    @property
    def checkpoint(self) -> float:
        """CPU seconds after which a branch splits unasked, so that a lost process costs little."""

    def check_in(self, cpu_seconds: float) -> Instructions:
        """Called between slices, with the CPU time used since the last call."""

    def commit_split(self, outcome: Outcome) -> bool:
        """Close the branch and open both children, keeping the `split_on` one. False means stop."""

    def exchange(self, lemmas: bytes | None, cursor: int) -> tuple[list[bytes], int]:
        """Read the puzzle's log of lemmas past `cursor`, and then add these. Also gives the new cursor.

        The log keeps only its latest entries, and may lose any.
        """


SLICE = 0.25  # CPU seconds between a unit's check-ins


def in_pieces(jobs: Sequence[Job], pieces: int) -> list[Chunk]:
    size = max(1, -(-len(jobs) // pieces))
    return [Chunk(tuple(jobs[start : start + size])) for start in range(0, len(jobs), size)]


def cpu_time() -> float:
    """This process's CPU time, finely enough for a puzzle that takes microseconds."""
    # While a CPU timer is armed, Linux updates the process's clock only at ticks, or when a thread's is read.
    time.thread_time()
    return time.process_time()
