"""The server's runs in the JSON of `status --json`, with a few keys more."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from nonobatch.server.state import Server
from nonobatch.service.serve.status import Run, this_machine
from nonobatch.service.status import ClusterStatus, RunOverview, Status, WorkerStatus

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
    progress, message, longest = run.progress, run.problem or run.progress.failure, []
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
    if server.cluster:
        return server.cluster.reading.workers if server.cluster.reading else []
    return [this_machine(server.jobs, server.runs.all())]


def _overview(run: Run) -> dict[str, Any]:
    return vars(run.overview()) | {"require": run.request.require, "passed": run.progress.passed}
