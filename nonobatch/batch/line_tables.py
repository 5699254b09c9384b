"""A chunk's table through line logic, the recount and grading, to a table of rows.

The rows are those that each puzzle would get alone from `fold.result_row` and `reviews`, but for the time.
"""

from __future__ import annotations

from operator import mul
from typing import Any

from nonobatch.batch.units import Settings, cpu_time
from nonobatch.solver.attempt import Effort
from nonobatch.solver.line_only import solve_by_lines
from nonobatch.tables.packed import Table, packed_id, take
from nonobatch.tables.recount import packed_clues_of
from nonobatch.text import encodable
from nonobatch.verdict import Verdict

_AS_THEY_ARE = (
    *("position", "duplicate_of", "height", "width", "row_clues", "column_clues"),
    *("goal", "palette", "background", "metadata"),
)
_USERS_TEXT = ("source", "name", "title", "author", "copyright")
_SOLVED_BY_LINES: dict[str, Any] = Effort()._asdict() | {
    "verdict": Verdict.UNIQUE.value,
    "colors": 1,
    "solution_count": 1,
    "exhausted": True,
    "method": "line",
    "branches": 1,
}


def finish_line_solvable(table: Table, settings: Settings) -> tuple[Table, Table]:
    """The rows of the puzzles that line logic alone solves, and the table of the others.

    The rows share their part of the time in proportion to their line solves.
    """
    began, count = cpu_time(), len(table["position"])
    answers = _recounted_answers(table)
    solved, others = (
        take(table, answers),
        take(table, (index for index in range(count) if index not in answers)),
    )
    rows = _rows_of(solved)
    rows["solution"] = [grid for grid, _ in answers.values()]
    rows["line_solves"] = [line_solves for _, line_solves in answers.values()]
    if settings.analyze and answers:
        from nonobatch.editorial.grading import Rating
        from nonobatch.editorial.packed_grading import rate_line_solvable

        rows |= zip(Rating._fields, zip(*rate_line_solvable(_puzzles_in(solved)), strict=True), strict=True)
        rows["analysis_complete"] = [True] * len(answers)
    rate = (cpu_time() - began) * len(answers) / count / max(sum(rows["line_solves"]), 1)
    rows["cpu_seconds"] = [rate * line_solves for line_solves in rows["line_solves"]]
    return rows, others


def _puzzles_in(table: Table) -> list[tuple[int, int, bytes]]:
    clues = map(bytes.__add__, table["row_clues"], table["column_clues"])
    return list(zip(table["height"], table["width"], clues, strict=True))


def _recounted_answers(table: Table) -> dict[int, tuple[bytes, int]]:
    """The grid and the line solves, by place in the table."""
    puzzles = _puzzles_in(table)
    answers = {index: answer for index, answer in enumerate(solve_by_lines(puzzles)) if answer}
    counted = packed_clues_of(
        [grid for grid, _ in answers.values()],
        [table["height"][index] for index in answers],
        [table["width"][index] for index in answers],
    )
    return {
        index: answer
        for (index, answer), clues in zip(answers.items(), counted, strict=True)
        if clues == puzzles[index][2]
    }


def _rows_of(table: Table) -> Table:
    """`results.rows.row_of`, and what all these rows have in common."""
    heights, widths, row_clues = table["height"], table["width"], table["row_clues"]
    rows: Table = {name: [value] * len(heights) for name, value in _SOLVED_BY_LINES.items()}
    rows |= {name: table[name] for name in _AS_THEY_ARE}
    rows |= {name: list(map(encodable, table[name])) for name in _USERS_TEXT}
    rows["message"] = rows["warning"] = [encodable(message) or None for message in table["message"]]
    rows["puzzle_id"] = list(map(packed_id, heights, widths, row_clues, table["column_clues"]))
    rows["density"] = [
        sum(clues) / cells for clues, cells in zip(row_clues, map(mul, heights, widths), strict=True)
    ]
    return rows
