"""The routes that take one puzzle and answer at once."""

import json
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from nonobatch.causes import with_parameter_names
from nonobatch.server import parameters, schemas
from nonobatch.server.bodies import read_body
from nonobatch.server.limits import MAX_PUZZLE_BODY, STOP_GRACE
from nonobatch.server.responses import while_connected
from nonobatch.server.schemas import UPLOAD, download
from nonobatch.server.state import State
from nonobatch.server.tasks import puzzles as tasks
from nonobatch.server.tasks.puzzles import FILE_TYPE, PICTURE_TYPES
from nonobatch.server.tasks.uploads import Body
from nonobatch.service.convert import writable_formats

WARNINGS_LISTED = 10  # proxies allow only a few kilobytes of headers
WARNING_LENGTH = 200

router = APIRouter(prefix="/v1")


def _add(
    task: Callable[..., tasks.Reply], takes: type[parameters.Quick], upload: Any = UPLOAD, **answers: Any
) -> None:
    async def route(request: Request, server: State, query: parameters.Quick) -> Response:
        """Give the body and the parameters to the task, in a warm process."""
        with server.puzzles.admission():
            data = await read_body(request, MAX_PUZZLE_BODY)
            reading = query.model_dump(include=parameters.READING)
            body = Body(data, request.headers.get("content-type", ""), query.filename, reading)
            call = partial(task, body, **query.model_dump(exclude={"filename", *reading}))
            found = await while_connected(request, server.puzzles.call(call, 2 * query.timeout + STOP_GRACE))
        warnings = [with_parameter_names(each)[:WARNING_LENGTH] for each in found.warnings[:WARNINGS_LISTED]]
        headers = {"Nonobatch-Warnings": json.dumps(warnings)} if warnings else None
        return Response(found.data, 200, headers, found.media_type)

    route.__annotations__["query"] = Annotated[takes, Query()]
    name = task.__name__
    router.post(f"/{name}", name=name, description=task.__doc__, openapi_extra=upload, **answers)(route)


_add(tasks.solve, parameters.Solve, response_model=schemas.Row)
_add(tasks.repair, parameters.Repair, response_model=schemas.Repair)
_add(tasks.hint, parameters.Hint, response_model=schemas.Hint)
_add(tasks.explain, parameters.OnePuzzle, response_model=schemas.Explanation)
_add(tasks.render, parameters.Render, response_class=Response, responses=download(*PICTURE_TYPES.values()))
_add(tasks.create, parameters.Create, response_model=schemas.Creation)
_add(tasks.assess, parameters.Assess, response_model=schemas.Assessment)
_add(tasks.convert, parameters.Convert, response_class=Response, responses=download(FILE_TYPE))
_add(
    tasks.generate,
    parameters.Generate,
    upload={"requestBody": UPLOAD["requestBody"] | {"required": False}},
    response_class=Response,
    responses=download(FILE_TYPE),
)
_add(tasks.scan, parameters.Scan, response_model=schemas.Scanned)


@router.get("/formats")
async def formats() -> schemas.Formats:
    """List the formats that `convert` writes."""
    return schemas.Formats(writable=writable_formats())
