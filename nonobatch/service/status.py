"""How the cluster, its runs and their hard puzzles stand. Each field of a status is a key of its JSON."""

from __future__ import annotations

import json
import pathlib
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from nonobatch.batch import encoding
from nonobatch.batch.fold import path_name
from nonobatch.batch.units import Path
from nonobatch.cluster.broker import Broker
from nonobatch.cluster.ledger import Ledger, UnknownRun
from nonobatch.cluster.status import NO_ROOM, RunStatus, State
from nonobatch.cluster.status import HardPuzzle as HardPuzzle
from nonobatch.cluster.status import WorkerStatus as WorkerStatus
from nonobatch.cluster.store import Store
from nonobatch.editorial.wording import decision_text

LONGEST_LISTED = 5
WATCH_SECONDS = 1.0
MOST_BRANCHES = 1000  # that are open, and as many that are closed


@dataclass(frozen=True, kw_only=True)
class RunOverview:
    """What can be said of any run, even one in a newer format."""

    run_id: str
    name: str | None = None
    state: State
    submitting: bool
    ended: bool
    stop: str | None
    created: datetime | None
    deadline: datetime | None
    version: str
    format_version: int
    submitted: int
    done: int
    collected: int
    hard: int
    reviews: int
    counts: dict[str, int]
    puzzles_per_second: float
    seconds_left: float | None
    folder: str | None


@dataclass(frozen=True, kw_only=True)
class Status(RunOverview):
    """One run in full, with the workers that might do it."""

    settings: dict[str, Any]
    message: str | None  # what holds the run up
    longest: list[HardPuzzle]
    workers: list[WorkerStatus]

    def as_json(self) -> dict[str, Any]:
        return asdict(self, dict_factory=_json_object)


@dataclass(frozen=True, kw_only=True)
class ClusterStatus:
    """Every run, oldest first, and every live worker."""

    runs: list[RunOverview]
    workers: list[WorkerStatus]

    def as_json(self) -> dict[str, Any]:
        return asdict(self, dict_factory=_json_object)


def status(run_id: str, *, broker: str) -> Status:
    """How one run stands."""
    with Ledger.open(broker) as ledger:
        return _of_run(ledger, run_id)


def cluster_status(*, broker: str) -> ClusterStatus:
    """List the cluster's runs and workers."""
    with Ledger.open(broker) as ledger:
        return _of_cluster(ledger)


def watch(
    run_id: str | None, *, broker: str, on_message: Callable[[str], None]
) -> Iterator[Status | ClusterStatus]:
    """A run's status until it has ended, or the cluster's for ever. It waits out a Redis that is away."""
    with Ledger.open(broker) as ledger:
        ledger.store.outlast_outages(on_message)
        while True:
            yield (now := _of_cluster(ledger) if run_id is None else _of_run(ledger, run_id))
            if isinstance(now, Status) and now.ended:
                return
            time.sleep(WATCH_SECONDS)
            ledger.store.reconnect()  # a demoted primary answers reads, but has no news


def _of_cluster(ledger: Ledger) -> ClusterStatus:
    return ClusterStatus(runs=list(map(_overview, ledger.runs())), workers=ledger.workers())


def _of_run(ledger: Ledger, run_id: str) -> Status:
    run = ledger.status(run_id, longest=LONGEST_LISTED)
    return Status(
        **vars(_overview(run)),
        settings=asdict(run.settings),
        message=ledger.hindrance(run),
        longest=run.longest,
        workers=ledger.workers(),
    )


def _overview(run: RunStatus) -> RunOverview:
    return RunOverview(
        run_id=run.run,
        name=run.name,
        state=run.state,
        submitting=run.submitting,
        ended=run.drained and not run.submitting,
        stop=run.stop,
        created=as_datetime(run.time("created_at")),
        deadline=as_datetime(run.time("deadline")),
        version=run.version,
        format_version=run.count("format"),
        submitted=run.count("submitted"),
        done=run.count("done"),
        collected=run.count("collected"),
        hard=run.hard,
        reviews=run.count("reviewing"),
        counts=run.verdicts,
        puzzles_per_second=run.rate,
        seconds_left=run.seconds_left,
        folder=run.folder,
    )


def as_datetime(seconds: float | None) -> datetime | None:
    """To the second, and short of the year 9999, where a datetime ends."""
    return None if seconds is None else datetime.fromtimestamp(int(min(seconds, 2e11)), UTC)


def _json_object(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in fields}


@dataclass(frozen=True, kw_only=True)
class WatchedRun(RunOverview):
    is_own: bool  # it is collected into the monitor's folder
    message: str | None  # what holds the run up
    longest: list[HardPuzzle]
    crashes: int
    expired_leases: int


class Reading(NamedTuple):
    runs: dict[str, WatchedRun]
    workers: list[WorkerStatus]
    open_units: int
    memory: int | None  # bytes that Redis uses; None if it does not tell this user
    memory_limit: int | None

    @property
    def runs_waiting_for_room(self) -> int:
        return sum(run.message == NO_ROOM for run in self.runs.values())


class Monitor:
    """Reads the whole cluster, again and again, for a program that keeps its own runs in `folder`."""

    def __init__(self, broker: str, folder: pathlib.Path) -> None:
        from nonobatch.cluster.collector import place_of  # it loads Arrow, which `status` does not need

        self._ledger = Ledger(Store(Broker.parse(broker)))
        self._own_place = place_of(folder) + "/"

    def read(self) -> Reading:
        store = self._ledger.store
        memory = store.info("memory")
        open_units: Any = store.ask(lambda client: client.scard(store.key("backlog")))
        return Reading(
            runs={run.run: self._watched(run) for run in self._ledger.runs()},
            workers=self._ledger.workers(),
            open_units=open_units,
            memory=memory.get("used_memory"),
            memory_limit=memory.get("maxmemory") or None,
        )

    def _watched(self, run: RunStatus) -> WatchedRun:
        message = None
        if run.readable and not _overview(run).ended:
            with suppress(UnknownRun):
                run = self._ledger.status(run.run, longest=LONGEST_LISTED)
                message = self._ledger.hindrance(run)
        return WatchedRun(
            **vars(_overview(run)),
            is_own=(run.folder or "").startswith(self._own_place),
            message=message,
            longest=run.longest,
            crashes=run.count("crashes"),
            expired_leases=run.count("expired_leases"),
        )


@dataclass(frozen=True, kw_only=True)
class LiveBranch:
    path: str
    parent: str | None
    decision: str  # the last of its path, in words
    state: str  # `waiting`, `working`, or an `outcome` of the table `branches`
    worker: str | None
    cpu_seconds: float
    solution_count: int


@dataclass(frozen=True, kw_only=True)
class BranchTree:
    position: int
    name: str
    cpu_seconds: float
    open_branches: int
    closed_branches: int
    branches: list[LiveBranch]  # each is followed by its descendants


def branch_tree(run_id: str, position: int, *, broker: str) -> BranchTree | None:
    """None unless the puzzle is hard and has no verdict yet."""
    with Ledger.open(broker) as ledger:
        answer = ledger.store.script("branches", run=run_id, position=str(position), most=MOST_BRANCHES)
    if answer is None:
        return None
    header, entry = json.loads(answer[0]), encoding.load_job(answer[1]).entry
    assert entry.puzzle is not None
    height, colors = entry.puzzle.height, entry.puzzle.colors
    branches: dict[Path, LiveBranch] = {}

    def add(path: Path, state: str, worker: str | None, seconds: float, solutions: int = 0) -> None:
        branches[path] = LiveBranch(
            path=path_name(path),
            parent=path_name(path[:-1]) if path else None,
            decision=decision_text(str(path[-1]) if path else "", height, colors),
            state=state,
            worker=worker,
            cpu_seconds=seconds,
            solution_count=solutions,
        )

    for outcome in map(encoding.load_outcome, answer[2]):
        solutions = len(outcome.solutions) + outcome.omitted
        add(outcome.path, outcome.state, outcome.worker, outcome.cpu_seconds, solutions)
    for branch in header["open"]:
        worker = branch.get("worker")
        add(encoding.load_path(branch["path"]), "working" if worker else "waiting", worker, branch["seconds"])
    return BranchTree(
        position=position,
        name=entry.name,
        cpu_seconds=header["cpu_seconds"],
        open_branches=header["open_count"],
        closed_branches=header["closed_count"],
        branches=[branches[path] for path in sorted(branches)],
    )
