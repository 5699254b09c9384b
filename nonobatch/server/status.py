"""The server's runs in the JSON of `status --json`, with a few keys more."""

from __future__ import annotations

import socket
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from nonobatch.batch.encoding import FORMAT
from nonobatch.cluster.status import State
from nonobatch.results.schema import FORMAT_VERSION
from nonobatch.server.runs import Run
from nonobatch.server.state import Server
from nonobatch.service.status import ClusterStatus, RunOverview, Status, WorkerStatus
from nonobatch.verdict import Verdict
from nonobatch.version import VERSION

SKIPPED_LISTED = 1000


@dataclass(frozen=True, kw_only=True)
class ServedRun(Status):
    """One run in full."""

    require: str | None
    passed: bool | None  # as its puzzles now stand, once a run that is analysed has ended
    skipped: list[str]  # files that are not puzzles, once it has ended
    fixes: int  # puzzles that fail, whose fix is still sought
    cluster_run_id: str | None  # what `nonobatch status` calls it


@dataclass(frozen=True, kw_only=True)
class ListedRun(RunOverview):
    """The last three are None until a run that is analysed has ended."""

    require: str | None
    passed: bool | None
    flawed: int | None
    unchecked: int | None  # files that are not puzzles


@dataclass(frozen=True, kw_only=True)
class ServedRuns(ClusterStatus):
    """Every run of the server, oldest first, and every live worker."""

    runs: list[ListedRun]  # type: ignore[assignment]
    cluster: bool
    message: str | None  # why Redis cannot be read


def of_server(server: Server) -> ServedRuns:
    return ServedRuns(
        runs=[
            ListedRun(**_overview(run), flawed=run.progress.flawed, unchecked=run.progress.unchecked)
            for run in server.runs.all()
        ],
        workers=workers(server),
        cluster=server.cluster is not None,
        message=server.cluster.problem if server.cluster else None,
    )


def of_run(server: Server, run: Run) -> ServedRun:
    progress, message, longest = run.progress, run.problem, []
    if server.cluster and not progress.ended:
        reading = server.cluster.reading
        watched = reading.runs.get(progress.cluster_run or "") if reading else None
        message = server.cluster.problem or message
        if watched:
            message, longest = message or watched.message, watched.longest
    return ServedRun(
        **_overview(run),
        settings=run.request.settings,
        message=message,
        longest=longest,
        workers=workers(server),
        skipped=progress.skipped[:SKIPPED_LISTED],
        fixes=progress.fixes,
        cluster_run_id=progress.cluster_run,
    )


def workers(server: Server) -> list[WorkerStatus]:
    """With no cluster, this machine is the one worker."""
    if server.cluster:
        return server.cluster.reading.workers if server.cluster.reading else []
    machine = WorkerStatus(
        name=socket.gethostname(),
        processes=server.jobs,
        busy=server.jobs * any(run.is_active for run in server.runs.all()),
        version=VERSION,
        format_version=FORMAT,
        missing_engines=[],
    )
    return [machine]


def _state(run: Run) -> State:
    if run.progress.ended:
        return "cancelled" if run.progress.stop == Verdict.CANCELLED else "finished"
    if run.is_cancelled:
        return "stopping"
    return "running" if run.is_active else "queued"


def _overview(run: Run) -> dict[str, Any]:
    request, progress = run.request, run.progress
    return {
        "run_id": run.id,
        "name": request.name,
        "state": _state(run),
        "submitting": progress.total is None,
        "ended": progress.ended,
        "stop": progress.stop
        or (Verdict.CANCELLED.value if run.is_cancelled and not progress.ended else None),
        "created": _datetime(request.created),
        "deadline": None if request.deadline is None else _datetime(request.deadline),
        "version": request.version,
        "format_version": FORMAT_VERSION,
        "submitted": max(progress.read, progress.done),
        "done": progress.done,
        "collected": progress.collected,
        "hard": progress.hard,
        "reviews": progress.reviews,
        "counts": dict(sorted(progress.counts.items())),
        "puzzles_per_second": progress.rate if run.is_active or progress.ended else 0.0,
        "seconds_left": _seconds_left(run),
        "folder": run.id,
        "require": request.require,
        "passed": progress.passed,
    }


def _seconds_left(run: Run) -> float | None:
    progress = run.progress
    if progress.ended:
        return 0.0
    unfinished = (progress.total or 0) - progress.done
    # The rate so far says nothing about the hard puzzles and the reviews, which come last.
    if not (run.is_active and progress.rate > 0) or unfinished <= progress.hard + progress.reviews:
        return None
    left, deadline = unfinished / progress.rate, run.request.deadline
    return left if deadline is None else min(left, max(0.0, deadline - time.time()))


def _datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
