"""The types of bodies and responses, for /openapi.json. The service layer makes the values."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from nonobatch.service import solve
from nonobatch.service.convert import Format
from nonobatch.service.solve import Cell, row_types
from nonobatch.verdict import Verdict

_columns: dict[str, Any] = {name: (kind, ...) for name, kind in row_types().items()}
Row = create_model("Row", __doc__="A row of the results.", **_columns)


class Error(BaseModel):
    error: str
    code: str
    options: list[str]  # the parameters that `error` names


class Health(BaseModel):
    status: Literal["ok"]
    version: str


@dataclass(frozen=True)
class CellValues(Cell):
    values: str


class Line(BaseModel):
    axis: Literal["row", "column"]
    number: int


class Step(Line):
    rule: str
    cells: list[CellValues]
    message: str


class Explanation(BaseModel):
    steps: list[Step]
    grid: list[str]
    verdict: Verdict
    message: str


class Hint(BaseModel):
    steps: list[Step]
    wrong_cells: list[Cell]
    grid: list[str]
    messages: list[str]


class ChangedLine(Line):
    old_clue: list[int]
    old_colors: list[int]
    new_clue: list[int]
    new_colors: list[int]


class Changes(BaseModel):
    message: str
    lines_changed: int
    lines: list[ChangedLine]
    cells: list[CellValues]
    drawn_over: list[str] | None = Field(None, description="The earlier picture, if pixels were changed.")


class Alternative(Changes):
    difference: str
    solution: list[str] | None = Field(None, description="Left out if it is the same as the fix's.")


class Repair(Changes):
    kind: str
    solution: list[str]
    unique: bool | None
    proven_smallest: bool
    require: str | None
    stalled: list[Cell]
    alternatives: list[Alternative]
    cut_short: bool
    puzzle: dict[str, Any] = Field(description="The repaired puzzle, in nonobatch's JSON format.")
    messages: list[str]


class Creation(BaseModel):
    puzzle: dict[str, Any] = Field(description="In nonobatch's JSON format.")
    grade: str
    changed: list[Cell]
    preview: str = Field(description="A PNG, in Base64.")
    warnings: list[str]


class Stall(BaseModel):
    require: str
    solved: bool
    grid: list[str]
    cells: list[Cell]
    broken_line: Line | None


@dataclass(frozen=True, kw_only=True)
class Assessment(solve.Assessment):
    """`flawed` is by the rule of `verify`. It is `complete` if a longer analysis could add nothing."""

    stall: Stall | None  # type: ignore[assignment]


class Scanned(BaseModel):
    puzzle: dict[str, Any] = Field(description="In nonobatch's JSON format.")
    unsure: list[Cell]
    corners: list[tuple[float, float]]
    level: int
    warnings: list[str]


class Formats(BaseModel):
    writable: list[Format]


class Notice(BaseModel):
    position: int
    source: str
    name: str
    number: int | None
    message: str


class Flaw(Notice):
    verdict: Verdict
    grade: str | None
    ambiguity_partial: bool
    fix: str | None
    repairable: bool
    analysis_complete: bool | None
    warnings: list[str]
    proven_smallest: bool | None
    alternatives: list[str]
    cells: list[Cell]
    stalled: list[Cell]


class Verification(BaseModel):
    passed: bool
    failure: str | None
    counts: dict[str, int]
    flaws: list[Flaw]
    warnings: list[Notice]
    unconfirmed: int
    input_unfinished: bool
    skipped: list[str]
    unchecked: int
    unrecognized: int | None
    unopened: int


class Undone(BaseModel):
    undone: int


_BYTES = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"file": {"type": "array", "items": _BYTES}}, "required": ["file"]}
_EXAMPLE = '{"rows": [[2], [1]], "columns": [[2], [1]]}'

# The routes read their bodies as streams, so FastAPI cannot tell what they take.
UPLOAD = {
    "requestBody": {
        "required": True,
        "description": "A file in any format that nonobatch reads, or a form of such files.",
        "content": {
            "application/octet-stream": {"schema": _BYTES, "example": _EXAMPLE},
            "multipart/form-data": {"schema": _FORM},
        },
    }
}


def download(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {} for media_type in media_types}}}
