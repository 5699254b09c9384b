"""The rows of the two tables. Columns are added but never changed.

All parts of a folder have the same columns, so new columns need a new format version and a step in
`migration.py`. An older nonobatch would otherwise add parts without them.

A row is a plain dict. The classes below give the stored columns, in order, and their types.
In a row that was read back from Parquet or JSON, lists stand for the tuples.
"""

from functools import cache
from typing import Annotated, Any, Literal, TypedDict

from nonobatch.puzzle import Clue, Grid
from nonobatch.verdict import Verdict

FORMAT_VERSION = 3
VERDICTS = tuple(verdict.value for verdict in Verdict)
MARK = b"nonobatch.format_version"  # in each part's metadata, so that it is known for one of ours

Table = Literal["results", "branches"]
TABLES: tuple[Table, ...] = ("results", "branches")

Clues = tuple[Clue, ...]
Int32 = Annotated[int, "int32"]


class Row(TypedDict):
    """A row of `results`. The columns that describe the puzzle are None if it could not be read."""

    position: int
    source: str
    name: str
    puzzle_id: str | None
    verdict: str  # the value of a `Verdict`
    message: str | None
    warning: str | None
    width: Int32 | None
    height: Int32 | None
    colors: Int32 | None
    solution: Grid | None
    second_solution: Grid | None
    solution_count: int
    exhausted: bool
    method: str | None
    cpu_seconds: float
    line_solves: int
    probes: int
    guesses: int
    conflicts: int
    max_depth: Int32
    branches: Int32
    cross_check: str | None
    ambiguity_map: Grid | None
    ambiguity_partial: bool | None
    grade: str | None
    difficulty: float | None
    fix: str | None
    fix_json: str | None
    analysis_complete: bool | None
    duplicate_of: int | None
    row_clues: Clues | None
    column_clues: Clues | None
    row_colors: Clues | None
    column_colors: Clues | None
    palette: tuple[str, ...] | None
    background: str | None
    givens: Grid | None
    goal: Grid | None
    title: str | None
    author: str | None
    copyright: str | None
    metadata: str | None  # a JSON object; None if the run's format does not carry it
    density: float | None
    engine: str | None
    work: float | None
    color_names: tuple[str, ...] | None


class BranchRow(TypedDict):
    """A row of `branches`."""

    position: int
    puzzle_id: str | None
    path: str
    parent: str | None
    depth: Int32
    worker: str
    outcome: str
    split_on: str | None
    solution_count: int
    method: str | None
    message: str | None
    cpu_seconds: float
    line_solves: int
    probes: int
    guesses: int
    conflicts: int
    max_depth: Int32


_STORED_TYPES: dict[Any, str] = {
    int: "int64",
    Int32: "int32",
    float: "float64",
    bool: "bool",
    str: "string",
    tuple[str, ...]: "strings",
    Clues: "clues",
}
_STORED_TYPES |= {annotation | None: stored for annotation, stored in _STORED_TYPES.items()}

RESULT_COLUMNS = {name: _STORED_TYPES[annotation] for name, annotation in Row.__annotations__.items()}
BRANCH_COLUMNS = {name: _STORED_TYPES[annotation] for name, annotation in BranchRow.__annotations__.items()}


@cache
def arrow_schema(table: Table) -> Any:
    import pyarrow as pa  # here, because workers make rows without it

    nested = {"strings": pa.list_(pa.string()), "clues": pa.list_(pa.list_(pa.int32()))}
    columns = RESULT_COLUMNS if table == "results" else BRANCH_COLUMNS
    fields = [(name, nested.get(kind) or pa.type_for_alias(kind)) for name, kind in columns.items()]
    return pa.schema(fields, metadata={MARK: str(FORMAT_VERSION)})
