"""The columns of the two tables. Within a format version, columns are added but never changed."""

from __future__ import annotations

from functools import cache
from typing import Any, Literal

FORMAT_VERSION = 1
VERDICTS = ("unique", "multiple", "solved", "unsolvable", "timeout", "invalid", "error", "cancelled")
MARK = b"nonobatch.format_version"  # in each part's metadata, so that it is known for one of ours

Row = dict[str, Any]
Table = Literal["results", "branches"]
TABLES: tuple[Table, ...] = ("results", "branches")

_EFFORT = {
    "cpu_seconds": "float64",
    "line_solves": "int64",
    "probes": "int64",
    "guesses": "int64",
    "conflicts": "int64",
    "max_depth": "int32",
}

RESULT_COLUMNS = {
    "position": "int64",
    "source": "string",
    "name": "string",
    "puzzle_id": "string",
    "verdict": "string",
    "message": "string",
    "warning": "string",
    "width": "int32",
    "height": "int32",
    "colors": "int32",
    "solution": "strings",
    "second_solution": "strings",
    "solution_count": "int64",
    "exhausted": "bool",
    "method": "string",
    **_EFFORT,
    "branches": "int32",
    "cross_check": "string",
    "ambiguity_map": "strings",
    "ambiguity_partial": "bool",
    "grade": "string",
    "difficulty": "float64",
    "fix": "string",
    "fix_json": "string",
    "analysis_complete": "bool",
    "duplicate_of": "int64",
    "row_clues": "clues",
    "column_clues": "clues",
    "row_colors": "clues",
    "column_colors": "clues",
    "palette": "strings",
    "background": "string",
    "givens": "strings",
    "goal": "strings",
    "title": "string",
    "author": "string",
    "copyright": "string",
}

BRANCH_COLUMNS = {
    "position": "int64",
    "puzzle_id": "string",
    "path": "string",
    "parent": "string",
    "depth": "int32",
    "worker": "string",
    "outcome": "string",
    "split_on": "string",
    "solution_count": "int64",
    "method": "string",
    "message": "string",
    **_EFFORT,
}


@cache
def arrow_schema(table: Table) -> Any:
    import pyarrow as pa  # here, because workers make rows without it

    nested = {"strings": pa.list_(pa.string()), "clues": pa.list_(pa.list_(pa.int32()))}
    columns = RESULT_COLUMNS if table == "results" else BRANCH_COLUMNS
    fields = [(name, nested.get(kind) or pa.type_for_alias(kind)) for name, kind in columns.items()]
    return pa.schema(fields, metadata={MARK: str(FORMAT_VERSION)})
