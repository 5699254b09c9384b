"""The tasks that take one puzzle. Each turns a body and the query's parameters into a whole response."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from nonobatch.errors import PuzzleError
from nonobatch.formats import Entry
from nonobatch.formats.reading import Reading, pick
from nonobatch.formats.writing import format_without_metadata
from nonobatch.puzzle import Puzzle
from nonobatch.server.errors import with_parameter_names
from nonobatch.server.tasks.uploads import Body
from nonobatch.service import convert as converting
from nonobatch.service import create as creating
from nonobatch.service import explain as explaining
from nonobatch.service import render as rendering
from nonobatch.service import repair as repairing
from nonobatch.service import solve as solving
from nonobatch.service.inputs import one_puzzle

PICTURE_TYPES = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
FILE_TYPE = "application/octet-stream"


class Answer(NamedTuple):
    data: bytes
    media_type: str = "application/json"
    warnings: tuple[str, ...] = ()


def solve(body: Body, *, number: int | None, **settings: Any) -> Answer:
    return _json_answer(solving.solve(_only_entry(body, number), **settings).row)


def repair(body: Body, *, number: int | None, **options: Any) -> Answer:
    messages: list[str] = []
    found = repairing.repair(_only_entry(body, number), on_message=messages.append, **options)
    puzzle = _puzzle_json(found.puzzle)
    return _json_answer(
        found.as_json() | {"puzzle": puzzle, "messages": list(map(with_parameter_names, messages))}
    )


def hint(body: Body, *, number: int | None, **options: Any) -> Answer:
    found = explaining.hint(_only_entry(body, number), **options)
    return _json_answer(found.as_json() | {"messages": found.messages})


def explain(body: Body, *, number: int | None, **options: Any) -> Answer:
    found = explaining.explain(_only_entry(body, number), **options)
    ending = {"grid": found.grid, "verdict": found.verdict, "message": found.message}
    return _json_answer({"steps": found.as_json()} | ending)


def render(body: Body, *, number: int | None, **options: Any) -> Answer:
    is_booklet = options["to"] == "pdf" and number is None
    drawn = rendering.render(body.entries() if is_booklet else _only_entry(body, number), **options)
    return Answer(drawn.data, PICTURE_TYPES[drawn.format], drawn.warnings)


def create(body: Body, **options: Any) -> Answer:
    made = creating.create(body.only_file(), **options)
    return _json_answer(
        {
            "puzzle": _puzzle_json(made.puzzle),
            "grade": made.grade,
            "changed": _cells_json(made.changed),
            "preview": base64.b64encode(made.preview).decode(),
            "warnings": made.warnings,
        }
    )


def assess(body: Body, *, number: int | None, **options: Any) -> Answer:
    puzzle = one_puzzle(_only_entry(body, number), Reading(), None)
    return _json_answer(solving.assess(puzzle, **options).as_json())


def convert(body: Body, *, number: int | None, to: str, timeout: float) -> Answer:
    """`timeout` is unused here: the server kills a process that overruns it."""
    entries = list(body.entries()) if number is None else [_only_entry(body, number)]
    puzzles = [entry.puzzle for entry in entries if entry.puzzle]
    if not puzzles:
        raise PuzzleError(entries[0].message if entries else "the body holds no puzzle")
    data = converting.write(puzzles, format=to)
    warnings = [f"left out: {entry.message}" for entry in entries if not entry.puzzle]
    warnings += [entry.message for entry in entries if entry.puzzle and entry.message]
    if any(puzzle.metadata for puzzle in puzzles) and format_without_metadata("", to):
        warnings.append(f"{to} cannot hold metadata, which was left out")
    return Answer(data, FILE_TYPE, tuple(warnings))


def scan(body: Body, *, size: str, corners: str | None, level: int | None, timeout: float) -> Answer:
    """`timeout` is unused here: the server kills a process that overruns it."""
    width, height = map(int, size.split("x"))
    numbers = list(map(float, corners.split(","))) if corners else []
    points = list(zip(numbers[::2], numbers[1::2], strict=True)) or None
    found = creating.scan(body.only_file(), (width, height), corners=points, level=level)
    return _json_answer(
        {
            "puzzle": _puzzle_json(found.puzzle),
            "unsure": _cells_json(found.unsure),
            "corners": found.corners,
            "level": found.level,
            "warnings": list(map(with_parameter_names, found.warnings)),
        }
    )


def solve_trivial_puzzles() -> None:
    """So that the first request does not wait for imports."""
    for text in (b'{"rows": [[1]], "columns": [[1]]}', b"width 1\nheight 1\nrows\n1\ncolumns\n1\n"):
        solve(Body(text, "", "", {}), number=None, analyze=True)


def _only_entry(body: Body, number: int | None) -> Entry:
    return pick(body.entries(), number, "the body")


def _puzzle_json(puzzle: Puzzle) -> Any:
    return json.loads(converting.write(puzzle, format="json"))


def _json_answer(value: object) -> Answer:
    return Answer(json.dumps(value).encode())


def _cells_json(cells: Iterable[tuple[int, int]]) -> list[dict[str, int]]:
    return [{"row": row + 1, "column": column + 1} for row, column in cells]
