"""The routes that download what a run has found."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from nonobatch.server import parameters, schemas
from nonobatch.server.errors import Refusal
from nonobatch.server.limits import MAX_PUZZLE_TIMEOUT
from nonobatch.server.responses import TaskResponse
from nonobatch.server.state import State

ROW_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
# The report's scripts run, but in an origin of their own, from which they cannot call the server.
REPORT_POLICY = "sandbox allow-scripts allow-modals allow-downloads"

router = APIRouter(prefix="/v1/runs/{run_id}")


@router.get("/results", response_class=Response, responses=schemas.download(*ROW_TYPES.values()))
async def results(run_id: str, server: State, query: Annotated[parameters.Results, Query()]) -> Response:
    """The rows stored so far.

    To follow a run, start with `cursor=0`, and give each response's `Nonobatch-Cursor` header as the next
    cursor, until its `Nonobatch-Complete` header is `true`. A run that was given up ends with 409 instead.
    """
    run = server.runs.get(run_id)
    if run.is_cut_short and query.cursor == run.progress.collected:
        raise Refusal(409, f"{run.progress.failure}; retry it")
    job = partial(run.results.rows, **query.model_dump())
    return TaskResponse(server.bulk, job, ROW_TYPES[query.to], f"{run.id}.{query.to}")


@router.get("/report", response_class=Response, responses=schemas.download("text/html"))
async def report(run_id: str, server: State) -> Response:
    """The report on the puzzles so far, as they now stand, as one page."""
    response = TaskResponse(server.bulk, server.runs.get(run_id).results.report, "text/html")
    response.headers["Content-Security-Policy"] = REPORT_POLICY
    return response


@router.get("/verification", response_model=schemas.Verification)
async def verification(run_id: str, server: State) -> Response:
    """Whether every puzzle passes as it now stands, and the flaws of those that do not."""
    run = server.runs.get(run_id)
    if not run.request.settings["analyze"]:
        raise Refusal(409, "this run is not verified: submit it with analyze=true, or with require")
    job = partial(server.runs.ended(run_id).results.verification, run.progress.skipped)
    return TaskResponse(server.bulk, job, "application/json")


@router.get("/mended", response_class=Response, responses=schemas.download("application/zip"))
async def mended(run_id: str, server: State) -> Response:
    """Every puzzle in its latest version, a file each, with a list of changes and remaining flaws."""
    run = server.runs.ended(run_id)
    return TaskResponse(server.bulk, run.results.mended, "application/zip", f"{run.id}-mended.zip")


@router.get("/book", response_class=Response, responses=schemas.download("application/pdf"))
async def book(run_id: str, server: State, query: Annotated[parameters.Book, Query()]) -> Response:
    """The puzzles that pass in their latest version, typeset from easy to hard."""
    run = server.runs.ended(run_id)
    timeout = min(run.request.settings["timeout"], MAX_PUZZLE_TIMEOUT)  # if the run was not analysed
    job = partial(run.results.book, **query.model_dump(), timeout=timeout)
    return TaskResponse(server.bulk, job, "application/pdf", f"{run.id}.pdf")
