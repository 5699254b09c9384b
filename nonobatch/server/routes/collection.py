"""The routes that page through a run's puzzles, and change them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from nonobatch.server import limits, parameters, schemas
from nonobatch.server.bodies import read_body
from nonobatch.server.parameters import Position
from nonobatch.server.responses import while_connected
from nonobatch.server.state import Server, State
from nonobatch.server.tasks.answers import as_json
from nonobatch.server.tasks.uploads import Body
from nonobatch.service.change import Accepted
from nonobatch.service.serve.browse import ListedPuzzle, PuzzlePage
from nonobatch.service.serve.folder import CHANGE_SECONDS

READING_SECONDS = 60.0
CHANGING_SECONDS = CHANGE_SECONDS + READING_SECONDS

ChangeQuery = Annotated[parameters.SeenVersion, Query()]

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
    is_verified = run.progress.ended and not run.progress.failure and run.request.settings["analyze"]
    task = partial(run.results.page, is_verified, **query.model_dump(mode="json"))
    return await _answer(server, task, READING_SECONDS)


@router.get("/puzzles/{position}", response_model=WholePuzzle)
async def show_puzzle(run_id: str, position: Position, server: State) -> Response:
    """One puzzle, in its latest version."""
    task = partial(server.runs.get(run_id).results.show, position)
    return await _answer(server, task, READING_SECONDS)


@dataclass(frozen=True, kw_only=True)
class AsPrinted:
    image: str | None  # a `data:` address; null unless it was read from a PDF or a picture that was sent


@router.get("/puzzles/{position}/printed", response_model=AsPrinted)
async def show_as_printed(run_id: str, position: Position, server: State) -> Response:
    """The part of the page that a printed puzzle was read from."""
    task = partial(server.runs.get(run_id).results.printed, position)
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
        task = partial(run.results.edit, position, query.version, partial(body.only_entry, None))
        return _json(await server.puzzles.call(partial(as_json, task), CHANGING_SECONDS))


@router.post("/puzzles/{position}/accept", response_model=WholePuzzle)
async def accept_fix(run_id: str, position: Position, server: State, query: ChangeQuery) -> Response:
    """Make the fix that this version of the puzzle is listed with."""
    task = partial(server.runs.get(run_id).results.accept, position, query.version)
    return await _answer(server, task, CHANGING_SECONDS)


@router.post("/puzzles/{position}/undo", response_model=WholePuzzle)
async def undo_change(run_id: str, position: Position, server: State, query: ChangeQuery) -> Response:
    """Take back the edit or the fix that made this version."""
    task = partial(server.runs.get(run_id).results.undo, position, query.version)
    return await _answer(server, task, READING_SECONDS)


@router.post("/fixes", response_model=Accepted)
async def accept_fixes(
    run_id: str, request: Request, server: State, query: Annotated[parameters.AcceptFixes, Query()]
) -> Response:
    """Accept every fix. It answers after a few seconds; repeat it from `next` until that is null."""
    task = partial(server.runs.get(run_id).results.accept_all, query.start)
    return await _answer_in_bulk(request, server, task)


@router.delete("/fixes", response_model=schemas.Undone)
async def undo_fixes(run_id: str, request: Request, server: State) -> Response:
    """Take back every accepted fix that was not edited afterwards."""
    return await _answer_in_bulk(request, server, server.runs.get(run_id).results.undo_all)


async def _answer(server: Server, task: Callable[[], object], seconds: float) -> Response:
    """The task goes on if its client leaves, since a kill would lose a change, or the cache of the run."""
    with server.puzzles.admission():
        return _json(await server.puzzles.call(partial(as_json, task), seconds))


async def _answer_in_bulk(request: Request, server: Server, task: Callable[[], object]) -> Response:
    with server.bulk.admission():
        calling = server.bulk.call(partial(as_json, task), limits.BULK_SECONDS)
        return _json(await while_connected(request, calling))


def _json(text: str) -> Response:
    return Response(text, media_type="application/json")
