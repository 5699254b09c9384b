"""The routes that start, show, stop and remove runs."""

import asyncio
import hashlib
import json
import shutil
import time
from dataclasses import replace
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response

from nonobatch.errors import ResultsError
from nonobatch.server import parameters, schemas, status
from nonobatch.server.bodies import save_body
from nonobatch.server.errors import Refusal
from nonobatch.server.limits import BULK_SECONDS, MAX_RUN_BODY
from nonobatch.server.responses import json_response, while_connected
from nonobatch.server.state import Server, State
from nonobatch.server.tasks.uploads import prepare_run
from nonobatch.service.serve import work
from nonobatch.service.serve.browse import sign_of_changes
from nonobatch.service.serve.status import Run
from nonobatch.service.serve.storage import RunFolder, RunRequest
from nonobatch.version import VERSION

router = APIRouter(prefix="/v1/runs")


@router.post("", status_code=202, response_model=status.ServedRun, openapi_extra=schemas.UPLOAD)
async def submit(
    request: Request,
    server: State,
    query: Annotated[parameters.NewRun, Query()],
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
) -> Response:
    """Accept a collection as a run. A repeated `Idempotency-Key` gives the same run."""
    server.runs.check_room(idempotency_key)
    with server.bulk.admission():
        draft = server.data.draft()
        try:
            asked = await _prepare(request, server, query, idempotency_key, draft)
            run = await server.runs.accept(draft, asked)
        finally:
            await asyncio.to_thread(shutil.rmtree, draft.path, ignore_errors=True)
    return json_response(status.of_run(server, run).as_json(), 202, {"Location": f"{router.prefix}/{run.id}"})


@router.get("", response_model=status.ServedRuns)
async def list_runs(server: State) -> Response:
    """Every run, oldest first, and every live worker."""
    for run in server.runs.all():
        await _catch_up(server, run)
    return json_response(status.of_server(server).as_json())


@router.get("/{run_id}", response_model=status.ServedRun)
async def show(run_id: str, server: State) -> Response:
    """How one run stands."""
    await _catch_up(server, run := server.runs.get(run_id))
    return json_response(status.of_run(server, run).as_json())


@router.post("/{run_id}/cancel", status_code=202, response_model=status.ServedRun)
async def cancel(run_id: str, server: State) -> Response:
    """Stop a run. By the time that it has `ended`, each puzzle with no result has a `cancelled` row."""
    await server.runs.cancel(run := server.runs.get(run_id))
    return json_response(status.of_run(server, run).as_json(), 202)


@router.post("/{run_id}/retry", status_code=202, response_model=status.ServedRun)
async def retry(run_id: str, server: State, query: Annotated[parameters.Retry, Query()]) -> Response:
    """Carry on with the puzzles of an ended run that lack a verdict, a grade or a fix, perhaps for longer."""
    run = server.runs.get(run_id)
    if query.position is not None and query.position >= (run.progress.total or 0):
        raise Refusal(404, f"this run has no row at position {query.position}, or none yet")
    await server.runs.retry(run, **query.model_dump())
    return json_response(status.of_run(server, run).as_json(), 202)


@router.delete("/{run_id}", status_code=204)
async def remove(run_id: str, server: State) -> Response:
    """Stop a run, and delete its upload and its results."""
    await server.runs.remove(server.runs.get(run_id))
    return Response(status_code=204)


async def _catch_up(server: Server, run: Run) -> None:
    """Any process may change a run's puzzles, so its status looks for changes before it says `passed`."""
    if (progress := run.progress).ended and progress.changes != sign_of_changes(run.folder.path):
        task = partial(work.as_it_stands, run.folder, run.request, progress)
        try:
            now = await server.puzzles.call(task, BULK_SECONDS)
        except ResultsError:  # the folder has been moved or damaged
            now = replace(progress, passed=progress.passed and False)
        if run.progress is progress:
            run.progress = now


async def _prepare(
    request: Request, server: Server, query: parameters.NewRun, key: str | None, draft: RunFolder
) -> RunRequest:
    settings = work.settings_of(query.model_dump())
    reading = query.model_dump(include={*parameters.READING, "ignore"})
    await save_body(request, MAX_RUN_BODY, draft.body)
    upload = (draft, request.headers.get("content-type", ""), query.filename)
    task = partial(prepare_run, *upload, settings=settings, reading=reading, is_local=server.cluster is None)
    files = await while_connected(request, server.bulk.call(task, BULK_SECONDS))
    # Defaults are left out, so that a later release's new parameters do not change the digest.
    given = json.dumps([files, query.model_dump(exclude_defaults=True)], sort_keys=True)
    return RunRequest(
        settings=settings,
        reading=reading,
        name=query.name or (None if query.filename == parameters.NO_FILENAME else query.filename),
        require=query.require,
        strict=query.strict,
        created=(now := time.time()),
        deadline=None if query.deadline is None else now + query.deadline,
        idempotency_key=key,
        digest=hashlib.sha256(given.encode()).hexdigest(),
        version=VERSION,
    )
