"""The query parameters of each route. They have the names and the defaults of the Python API's keywords."""

from collections.abc import Callable
from inspect import signature
from typing import Annotated, Any, Literal

from fastapi import Path
from pydantic import BaseModel, ConfigDict, Field

from nonobatch import book, render, repair, run
from nonobatch.server import limits
from nonobatch.service.serve.browse import Order
from nonobatch.verdict import Verdict

Grade = Literal["simple", "line", "lookahead"]
Word = Annotated[str, Field(max_length=40)]
NO_FILENAME = "upload"
LARGEST_COUNT = 10**12
Position = Annotated[int, Path(ge=0, le=LARGEST_COUNT, description="In the input, from 0.")]

_COORDINATE = r"-?[0-9]{1,6}(\.[0-9]{1,20})?"


def _default(function: Callable[..., object], keyword: str) -> Any:
    return signature(function).parameters[keyword].default


class Parameters(BaseModel):
    """An unknown name is refused, so that a mistyped setting is not silently ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Body(Parameters):
    filename: str = Field(
        NO_FILENAME, max_length=limits.MAX_NAME, description="The `source` of a body that is not multipart."
    )


class Upload(Body):
    format: Word | None = Field(
        None, description="Read the body as this format. By default its content decides."
    )
    columns_first: bool = Field(False, description="A file that does not say has its columns' clues first.")


READING = set(Upload.model_fields) - set(Body.model_fields)


class Quick(Body):
    """A request that is answered at once."""

    timeout: float = Field(
        limits.DEFAULT_PUZZLE_TIMEOUT, gt=0, le=limits.MAX_PUZZLE_TIMEOUT, description="CPU seconds."
    )


class OnePuzzle(Upload, Quick):
    number: int | None = Field(None, ge=1, le=LARGEST_COUNT, description="Which puzzle of a pack, from 1.")


class Solving(Parameters):
    max_solutions: int = Field(_default(run, "max_solutions"), ge=1, le=limits.MAX_SOLUTIONS)
    engine: Word = _default(run, "engine")
    cross_check: bool = False
    analyze: bool = Field(False, description="Grade, map ambiguous cells and suggest fixes.")
    analysis_timeout: float = Field(_default(run, "analysis_timeout"), gt=0, le=limits.MAX_RUN_TIMEOUT)


class Solve(OnePuzzle, Solving):
    pass


class Repair(OnePuzzle):
    require: Grade | None = Field(None, description="Repair until this reasoning solves it.")
    max_edits: int = Field(
        _default(repair, "max_edits"), ge=1, le=2000, description="Rewrite at most this many lines of clues."
    )
    pixels: bool = Field(False, description="Cure an ambiguity by changing the picture.")


class Hint(OnePuzzle):
    state: str | None = Field(None, description="The grid so far: rows of `?`, `.` and paint, joined by `/`.")
    axis: Literal["row", "column"] | None = None


class Render(OnePuzzle):
    to: Literal["svg", "png", "pdf"] = "svg"
    solution: bool = False
    scale: int = Field(_default(render, "scale"), ge=1, le=1000, description="The side of a cell, in pixels.")
    clues: bool = True
    paper: Literal["a4", "letter"] = "a4"


class Create(Quick):
    size: Word = Field(
        description="Cells across and down, as `20x15`; one number is the longer side.", examples=["20"]
    )
    colors: int = Field(1, ge=1, description="The most colours to use, not counting the background.")
    require: Grade = Field("line", description="The reasoning that must be enough to solve it.")
    title: str | None = Field(None, max_length=limits.MAX_NAME)


class Assess(OnePuzzle):
    require: Grade | None = Field(None, description="The grade to meet. With none, `stall` is line logic's.")
    analysis_timeout: float = Field(
        limits.DEFAULT_PUZZLE_TIMEOUT,
        gt=0,
        le=limits.MAX_PUZZLE_TIMEOUT,
        description="CPU seconds for all but the verdict; at most `timeout`.",
    )


class Convert(OnePuzzle):
    to: Word = Field(description="One of `/v1/formats`.", examples=["json"])


class Generate(Upload, Quick):
    count: int = Field(1, ge=1, le=limits.MAX_GENERATED)
    size: Word = Field("25x25", description="Cells across and down; one number makes a square.")
    density: Word = Field("0.5", description="The share of cells filled; `0.6-0.4` moves it evenly.")
    colors: int = Field(1, ge=1, description="Not counting the background.")
    seed: int = Field(0, description="The same seed gives the same puzzles.")
    unique: bool = False
    line_solvable: bool = False
    grade: Grade | None = Field(None, description="Make unique puzzles of exactly this grade.")
    to: Word = Field("jsonl", description="One of `/v1/formats`.")


class Scan(Quick):
    size: str = Field(pattern="^[0-9]{1,4}x[0-9]{1,4}$", description="Cells across and down, as `20x15`.")
    corners: str | None = Field(
        None,
        pattern=f"^{_COORDINATE}(,{_COORDINATE}){{7}}$",
        description="The grid's four corners, as `x,y,x,y,x,y,x,y` in the upright image's pixels.",
    )
    level: int | None = Field(None, description="Cells darker than this, from 1 to 254, are filled.")


class NewRun(Upload, Solving):
    timeout: float = Field(
        _default(run, "timeout"), gt=0, le=limits.MAX_RUN_TIMEOUT, description="CPU seconds a puzzle."
    )
    fan_out: int = Field(
        _default(run, "fan_out"),
        ge=1,
        le=LARGEST_COUNT,
        description="At most this many processes on one puzzle.",
    )
    require: Grade | None = Field(
        None, description="Pass only this grade or an easier one. Implies `analyze`."
    )
    strict: bool = Field(False, description="Fail if a file is not recognised. Implies `analyze`.")
    ignore: list[Annotated[str, Field(max_length=limits.MAX_NAME)]] = Field(
        [], max_length=100, description="Skip the files and folders that match this glob. May be repeated."
    )
    deadline: float | None = Field(None, gt=0, le=1e9, description="End the run within this many seconds.")
    name: str | None = Field(None, max_length=100, description="Shown in its status. By default, `filename`.")


class Retry(Parameters):
    position: int | None = Field(None, ge=0, le=LARGEST_COUNT, description="Only this puzzle.")
    timeout: float | None = Field(None, gt=0, le=limits.MAX_RUN_TIMEOUT, description="By default, the run's.")
    analysis_timeout: float | None = Field(None, gt=0, le=limits.MAX_RUN_TIMEOUT, description="Likewise.")
    deadline: float | None = Field(None, gt=0, le=1e9, description="End within this many seconds.")


class Results(Parameters):
    current: bool = Field(False, description="The puzzles as they now stand, and not as they were run.")
    to: Literal["jsonl", "csv", "parquet"] = "jsonl"
    cursor: int | None = Field(
        None,
        ge=0,
        le=LARGEST_COUNT,
        description="Give rows in order of arrival, and leave out this many. Otherwise they go by position.",
    )
    limit: int | None = Field(None, ge=1, le=LARGEST_COUNT, description="At most this many rows.")


class ListPuzzles(Parameters):
    offset: int = Field(0, ge=0, le=LARGEST_COUNT)
    limit: int = Field(50, ge=0, le=200, description="With 0, only the counts are given.")
    sort: Order = "flaws"
    descending: bool = False
    verdict: Verdict | None = None
    grade: Literal["simple", "line", "lookahead", "search"] | None = None
    ever_flawed: bool | None = Field(None, description="Whether it fails now, or did as it was uploaded.")
    flawed: bool | None = Field(None, description="Whether it fails now.")
    position: int | None = Field(None, ge=0, le=LARGEST_COUNT, description="Only this puzzle.")
    changed: bool | None = None
    warned: bool | None = None
    name: str | None = Field(None, max_length=200, description="Part of the name, in either case.")
    find: str | None = Field(None, max_length=200, description="Part of the name, the source or the author.")


class SeenVersion(Parameters):
    version: int = Field(
        ge=0,
        le=LARGEST_COUNT,
        description="The puzzle's `version` as you saw it: 409 if it has changed since.",
    )


class AcceptFixes(Parameters):
    start: int = Field(0, ge=0, le=LARGEST_COUNT, description="The `next` of the answer before.")


class Book(Parameters):
    title: str = Field(_default(book, "title"), max_length=limits.MAX_NAME)
    count: int | None = Field(None, ge=1, le=LARGEST_COUNT, description="Pick so many, from easy to hard.")
    paper: Literal["a4", "a5", "letter", "6x9"] = "a4"
    cell_size: float = Field(_default(book, "cell_size"), description="The smallest cell, in millimetres.")
    copyright: str = Field("", description="The text of a copyright page.")
    links: bool = Field(False, description="Add links and bookmarks, which printers may refuse.")
