"""The routes that show the whole cluster, with the runs that other programs have given it."""

from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from nonobatch.server.cluster_watch import ClusterWatch
from nonobatch.server.errors import Refusal
from nonobatch.server.limits import BULK_SECONDS
from nonobatch.server.parameters import Position
from nonobatch.server.responses import json_response, while_connected
from nonobatch.server.state import Server, State
from nonobatch.service import cluster
from nonobatch.service.serve.status import Run
from nonobatch.service.status import BranchTree, HardPuzzle, WatchedRun, WorkerStatus, branch_tree

TREE_SECONDS = 10.0

router = APIRouter(prefix="/v1/cluster")


@dataclass(frozen=True, kw_only=True)
class ClusterRun:
    """A run in Redis."""

    run_id: str  # what `nonobatch status` calls it
    served_as: str | None  # its id under /v1/runs, if it is one of this server's
    name: str | None
    state: str
    ended: bool
    submitting: bool
    submitted: int
    done: int
    hard: int
    counts: dict[str, int]
    puzzles_per_second: float
    seconds_left: float | None
    message: str | None  # why no worker can do it
    longest: list[HardPuzzle]


@dataclass(frozen=True, kw_only=True)
class ClusterView:
    """As it was read within the last second. With no cluster, or with Redis away, the lists are empty."""

    cluster: bool
    message: str | None  # why Redis cannot be read
    workers: list[WorkerStatus]
    runs: list[ClusterRun]
    backlog: int  # puzzles that have no result
    hard: int
    puzzles_per_second: float


@router.get("", response_model=ClusterView)
async def show_cluster(server: State) -> Response:
    """The workers, the backlog, the rate, and every run in Redis with its slowest open puzzles."""
    reading = server.cluster.reading if server.cluster else None
    runs = [_described(server, run) for run in reading.runs.values()] if reading else []
    unfinished = [run for run in runs if not run.ended]
    view = ClusterView(
        cluster=server.cluster is not None,
        message=server.cluster.problem if server.cluster else None,
        workers=reading.workers if reading else [],
        runs=runs,
        backlog=sum(run.submitted - run.done for run in unfinished),
        hard=sum(run.hard for run in unfinished),
        puzzles_per_second=sum(run.puzzles_per_second for run in unfinished),
    )
    return json_response(asdict(view))


@router.get("/runs/{cluster_run_id}/puzzles/{position}/branches", response_model=BranchTree)
async def show_branches(cluster_run_id: str, position: Position, request: Request, server: State) -> Response:
    """The branches of a hard puzzle that has no verdict yet."""
    task = partial(branch_tree, cluster_run_id, position, broker=_watch(server, cluster_run_id).broker)
    with server.puzzles.admission():
        tree = await while_connected(request, server.puzzles.call(task, TREE_SECONDS))
    if tree is None:
        raise Refusal(404, f"the puzzle at position {position} has its verdict, or has not been found hard")
    return json_response(asdict(tree))


@router.post("/runs/{cluster_run_id}/cancel", status_code=204)
async def cancel_on_cluster(cluster_run_id: str, server: State) -> Response:
    """Stop any run on the cluster, as `nonobatch cancel` does."""
    if own := _own_run(server, cluster_run_id):
        await server.runs.cancel(own)
    else:
        task = partial(cluster.cancel, cluster_run_id, broker=_watch(server, cluster_run_id).broker)
        with server.bulk.admission():
            await server.bulk.call(task, BULK_SECONDS)
    return Response(status_code=204)


def _watch(server: Server, cluster_run_id: str) -> ClusterWatch:
    """Refuses a run that Redis has not listed, so that no client's text becomes part of a Redis key."""
    if server.cluster is None:
        raise Refusal(409, "this server has no cluster: start it with a broker")
    if server.cluster.reading is None:
        raise Refusal(503, server.cluster.problem or "Redis has not answered yet")
    if cluster_run_id not in server.cluster.reading.runs:
        raise Refusal(404, f"the cluster has no run {cluster_run_id[:80]!r}; GET /v1/cluster lists its runs")
    return server.cluster


def _own_run(server: Server, cluster_run_id: str) -> Run | None:
    return next((run for run in server.runs.all() if run.progress.cluster_run == cluster_run_id), None)


def _described(server: Server, run: WatchedRun) -> ClusterRun:
    """Not every key is passed on: `folder`, for one, would tell where the data is kept."""
    keys: dict[str, Any] = vars(run) | {"served_as": None}
    if own := _own_run(server, run.run_id):
        keys |= {"served_as": own.id, "name": own.request.name}
    return ClusterRun(**{field.name: keys[field.name] for field in fields(ClusterRun)})
