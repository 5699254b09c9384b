"""The tasks that take one puzzle. Each turns a body and the query's parameters into a whole response.

A task's name and docstring are its route's. Where it ignores `timeout`, the server still kills it in time.
"""

from __future__ import annotations

import base64
import json
from typing import Any, NamedTuple

from nonobatch.causes import warnings_among, with_parameter_names
from nonobatch.puzzle import Puzzle
from nonobatch.server.tasks.uploads import Body
from nonobatch.service import convert as converting
from nonobatch.service import create as creating
from nonobatch.service import explain as explaining
from nonobatch.service import generate as generating
from nonobatch.service import render as rendering
from nonobatch.service import repair as repairing
from nonobatch.service import solve as solving

PICTURE_TYPES = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
FILE_TYPE = "application/octet-stream"


class Reply(NamedTuple):
    data: bytes
    media_type: str = "application/json"
    warnings: tuple[str, ...] = ()


def solve(body: Body, *, number: int | None, **settings: Any) -> Reply:
    """Solve one puzzle, and return its row."""
    return _json_reply(solving.solve(body.only_entry(number), **settings).row)


def repair(body: Body, *, number: int | None, **options: Any) -> Reply:
    """Find the smallest fix for a puzzle with no solution, or with several."""
    messages: list[str] = []
    found = repairing.repair(body.only_entry(number), on_message=messages.append, **options)
    puzzle = _puzzle_json(found.puzzle)
    return _json_reply(
        found.as_json() | {"puzzle": puzzle, "messages": list(map(with_parameter_names, messages))}
    )


def hint(body: Body, *, number: int | None, **options: Any) -> Reply:
    """Give the next step from a part-solved grid, or point out a wrong cell."""
    found = explaining.hint(body.only_entry(number), **options)
    return _json_reply(found.as_json() | {"messages": found.messages})


def explain(body: Body, *, number: int | None, **options: Any) -> Reply:
    """Solve a puzzle step by step, naming the simplest rule for each step."""
    found = explaining.explain(body.only_entry(number), **options)
    ending = {"grid": found.grid, "verdict": found.verdict, "message": found.message}
    return _json_reply({"steps": found.as_json()} | ending)


def render(body: Body, *, number: int | None, **options: Any) -> Reply:
    """Draw a puzzle or its solution as SVG or PNG, or a collection as a PDF with answer pages."""
    is_booklet = options["to"] == "pdf" and number is None
    drawn = rendering.render(body.entries() if is_booklet else body.only_entry(number), **options)
    return Reply(drawn.data, PICTURE_TYPES[drawn.format], drawn.warnings)


def create(body: Body, **options: Any) -> Reply:
    """Turn an image into a puzzle that has one solution and needs no guessing."""
    made = creating.create(body.only_file(), **options)
    return _json_reply(
        {
            "puzzle": _puzzle_json(made.puzzle),
            "grade": made.grade,
            "changed": solving.numbered_cells(made.changed),
            "preview": base64.b64encode(made.preview).decode(),
            "warnings": made.warnings,
        }
    )


def assess(body: Body, *, number: int | None, **options: Any) -> Reply:
    """Give the verdict, the grade, the ambiguous cells and where reasoning stalls, but no fix."""
    return _json_reply(solving.assess(body.only_entry(number), **options))


def convert(body: Body, *, number: int | None, to: str, timeout: float) -> Reply:
    """Write the body's readable puzzles in another format."""
    entries = list(body.entries()) if number is None else [body.only_entry(number)]
    data, warnings = converting.convert_entries(entries, to)
    return Reply(data, FILE_TYPE, tuple(warnings))


def generate(body: Body, *, to: str, **options: Any) -> Reply:
    """Make random puzzles, perhaps of one grade. They repeat none in the body, which may be empty."""
    messages: list[str] = []
    made = generating.generate_entries(
        body.entries() if body.data else (), on_message=messages.append, **options
    )
    data, warnings = converting.convert_entries(list(made), to)
    return Reply(data, FILE_TYPE, (*warnings_among(messages), *warnings))


def scan(body: Body, *, size: str, corners: str | None, level: int | None, timeout: float) -> Reply:
    """Read a puzzle from a picture of its solved grid."""
    width, height = map(int, size.split("x"))
    numbers = list(map(float, corners.split(","))) if corners else []
    points = list(zip(numbers[::2], numbers[1::2], strict=True)) or None
    found = creating.scan(body.only_file(), (width, height), corners=points, level=level)
    return _json_reply(
        {
            "puzzle": _puzzle_json(found.puzzle),
            "unsure": solving.numbered_cells(found.unsure),
            "corners": found.corners,
            "level": found.level,
            "warnings": list(map(with_parameter_names, found.warnings)),
        }
    )


def solve_trivial_puzzles() -> None:
    """So that the first request does not wait for imports, nor for a compiler."""
    generating.warm_up()
    for text in (b'{"rows": [[1]], "columns": [[1]]}', b"width 1\nheight 1\nrows\n1\ncolumns\n1\n"):
        solve(Body(text, "", "", {}), number=None, analyze=True)


def _puzzle_json(puzzle: Puzzle) -> Any:
    return json.loads(converting.write(puzzle, format="json"))


def _json_reply(value: object) -> Reply:
    return Reply(json.dumps(value, default=vars).encode())
