"""The routes that page through a run's puzzles, change them, and download them as they now stand."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from nonobatch.server import limits, parameters, schemas
from nonobatch.server.bodies import read_body
from nonobatch.server.errors import Refusal
from nonobatch.server.parameters import Position
from nonobatch.server.responses import TaskResponse, while_connected
from nonobatch.server.runs import Run
from nonobatch.server.state import Server, State
from nonobatch.server.tasks import collection as tasks
from nonobatch.server.tasks.results import Emit
from nonobatch.server.tasks.uploads import Body
from nonobatch.service.change import Accepted
from nonobatch.service.serve.browse import ListedPuzzle, PuzzlePage

READING_SECONDS = 60.0

ChangeQuery = Annotated[parameters.Change, Query()]

router = APIRouter(prefix="/v1/runs/{run_id}")


@dataclass(frozen=True, kw_only=True)
class WholePuzzle(ListedPuzzle):
    """One of a run's puzzles in its latest version, with that version's row."""

    row: schemas.Row  # type: ignore[valid-type]


@router.get("/puzzles", response_model=PuzzlePage)
async def list_puzzles(
    run_id: str, server: State, query: Annotated[parameters.ListPuzzles, Query()]
) -> Response:
    """A page of the puzzles that have a row so far, and counts over all of them."""
    run = server.runs.get(run_id)
    is_verified = run.progress.ended and run.request.settings["analyze"]
    task = partial(tasks.page, run.folder.path, run.final_rows, is_verified, **query.model_dump(mode="json"))
    return await _answer(server, task, READING_SECONDS)


@router.get("/puzzles/{position}", response_model=WholePuzzle)
async def show_puzzle(run_id: str, position: Position, server: State) -> Response:
    """One puzzle, in its latest version."""
    task = partial(tasks.show, server.runs.get(run_id).folder.path, position)
    return await _answer(server, task, READING_SECONDS)


@router.put("/puzzles/{position}", response_model=WholePuzzle, openapi_extra=schemas.UPLOAD)
async def replace_puzzle(
    run_id: str, position: Position, request: Request, server: State, query: ChangeQuery
) -> Response:
    """Put an edited puzzle in this one's place. It is solved and analysed, and kept whatever its verdict."""
    run = server.runs.get(run_id)
    with server.puzzles.admission():
        data = await read_body(request, limits.MAX_PUZZLE_BODY)
        body = Body(data, request.headers.get("content-type", ""), "the body", {})
        task = partial(tasks.edit, run.folder.path, position, query.version, body)
        return _json(await server.puzzles.call(task, limits.CHANGE_SECONDS + READING_SECONDS))


@router.post("/puzzles/{position}/accept", response_model=WholePuzzle)
async def accept_fix(run_id: str, position: Position, server: State, query: ChangeQuery) -> Response:
    """Make the fix that this version of the puzzle is listed with."""
    run = server.runs.get(run_id)
    task = partial(tasks.accept, run.folder.path, position, query.version)
    return await _answer(server, task, limits.CHANGE_SECONDS + READING_SECONDS)


@router.post("/puzzles/{position}/undo", response_model=WholePuzzle)
async def undo_change(run_id: str, position: Position, server: State, query: ChangeQuery) -> Response:
    """Take back the edit or the fix that made this version."""
    task = partial(tasks.undo, server.runs.get(run_id).folder.path, position, query.version)
    return await _answer(server, task, READING_SECONDS)


@router.post("/fixes", response_model=Accepted)
async def accept_fixes(
    run_id: str, request: Request, server: State, query: Annotated[parameters.AcceptFixes, Query()]
) -> Response:
    """Accept every fix. It answers after a few seconds; repeat it from `next` until that is null."""
    run = server.runs.get(run_id)
    task = partial(tasks.accept_all, run.folder.path, query.start)
    return await _answer_in_bulk(request, server, task)


@router.delete("/fixes", response_model=schemas.Undone)
async def undo_fixes(run_id: str, request: Request, server: State) -> Response:
    """Take back every accepted fix that was not edited afterwards."""
    task = partial(tasks.undo_all, server.runs.get(run_id).folder.path)
    return await _answer_in_bulk(request, server, task)


@router.get("/mended", response_class=Response, responses=schemas.download("application/zip"))
async def mended(run_id: str, server: State) -> Response:
    """Every puzzle in its latest version, a file each, with a list of changes and remaining flaws."""
    run = _ended(server, run_id)
    task = partial(tasks.mended, run.folder.path, run.final_rows)
    return _download(server, task, "application/zip", f"{run.id}-mended.zip")


@router.get("/book", response_class=Response, responses=schemas.download("application/pdf"))
async def book(run_id: str, server: State, query: Annotated[parameters.Book, Query()]) -> Response:
    """The puzzles that pass in their latest version, typeset from easy to hard."""
    run = _ended(server, run_id)
    timeout = min(run.request.settings["timeout"], limits.MAX_PUZZLE_TIMEOUT)  # if the run was not analysed
    task = partial(tasks.book, run.folder.path, run.final_rows, query.model_dump() | {"timeout": timeout})
    return _download(server, task, "application/pdf", f"{run.id}.pdf")


def _download(server: Server, task: Callable[[Emit], None], media_type: str, name: str) -> Response:
    return TaskResponse(
        server.bulk, task, media_type, {"Content-Disposition": f'attachment; filename="{name}"'}
    )


def _ended(server: Server, run_id: str) -> Run:
    if not (run := server.runs.get(run_id)).progress.ended:
        raise Refusal(409, "this run has not ended yet")
    return run


async def _answer(server: Server, task: Callable[[], str], seconds: float) -> Response:
    """The task goes on if its client leaves, since a kill would lose a change, or the cache of the run."""
    with server.puzzles.admission():
        return _json(await server.puzzles.call(task, seconds))


async def _answer_in_bulk(request: Request, server: Server, task: Callable[[], str]) -> Response:
    with server.bulk.admission():
        return _json(await while_connected(request, server.bulk.call(task, limits.BULK_SECONDS)))


def _json(text: str) -> Response:
    return Response(text, media_type="application/json")
