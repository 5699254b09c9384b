"""The routes that download what a run has found."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from nonobatch.server import parameters, schemas
from nonobatch.server.errors import Refusal
from nonobatch.server.responses import TaskResponse
from nonobatch.server.state import State
from nonobatch.server.tasks import collection
from nonobatch.server.tasks import results as tasks

ROW_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
# The report's scripts run, but in an origin of their own, from which they cannot call the server.
REPORT_POLICY = "sandbox allow-scripts allow-modals allow-downloads"

router = APIRouter(prefix="/v1/runs/{run_id}")


@router.get("/results", response_class=Response, responses=schemas.download(*ROW_TYPES.values()))
async def results(run_id: str, server: State, query: Annotated[parameters.Results, Query()]) -> Response:
    """The rows stored so far.

    To follow a run, start with `cursor=0`, and give each response's `Nonobatch-Cursor` header as the next
    cursor, until its `Nonobatch-Complete` header is `true`.
    """
    run = server.runs.get(run_id)
    task = partial(tasks.rows, run.folder.path, run.final_rows, **query.model_dump())
    headers = {"Content-Disposition": f'attachment; filename="{run.id}.{query.to}"'}
    return TaskResponse(server.bulk, task, ROW_TYPES[query.to], headers)


@router.get("/report", response_class=Response, responses=schemas.download("text/html"))
async def report(run_id: str, server: State) -> Response:
    """The report on the puzzles so far, as they now stand, as one page."""
    run = server.runs.get(run_id)
    task = partial(tasks.report, run.folder.path, run.final_rows)
    return TaskResponse(server.bulk, task, "text/html", {"Content-Security-Policy": REPORT_POLICY})


@router.get("/verification", response_model=schemas.Verification)
async def verification(run_id: str, server: State) -> Response:
    """Whether every puzzle passes as it now stands, and the flaws of those that do not."""
    run = server.runs.get(run_id)
    if not run.request.settings["analyze"]:
        raise Refusal(409, "this run is not verified: submit it with analyze=true, or with require")
    if not run.progress.ended:
        raise Refusal(409, "this run has not ended yet")
    task = partial(collection.verification, run.folder.path, run.final_rows, run.progress.skipped)
    return TaskResponse(server.bulk, task, "application/json", {})
