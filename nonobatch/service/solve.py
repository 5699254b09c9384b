"""One puzzle, in this process: its verdict, where reasoning stalls, and what an editor shows of it.

The editorial modules need NumPy, which `solve` does not, so they load only when they are asked for.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any, cast, get_type_hints

from nonobatch.batch.execute import checked, work_alone
from nonobatch.batch.units import Job, Settings
from nonobatch.checker import is_solution
from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.formats import Entry
from nonobatch.formats.reading import Reading
from nonobatch.kernels import COMPILING
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.results import flaws
from nonobatch.results.flaws import check_require
from nonobatch.results.schema import Row
from nonobatch.service.inputs import OnePuzzle, OnMessage, PathName, one_entry, one_puzzle, start_clock
from nonobatch.verdict import Verdict


@dataclass(frozen=True)
class Result:
    """What became of one puzzle. The fields are columns of the results, and `row` holds them all."""

    verdict: str
    solution: Grid | None
    second_solution: Grid | None
    solution_count: int
    exhausted: bool
    message: str | None
    method: str | None
    cpu_seconds: float
    row: dict[str, Any] = field(repr=False)


def solve(
    puzzle: Puzzle | Entry | PathName,
    *,
    timeout: float = Settings.timeout,
    max_solutions: int = Settings.max_solutions,
    engine: str = Settings.engine,
    cross_check: bool = False,
    analyze: bool = False,
    analysis_timeout: float = Settings.analysis_timeout,
    number: int | None = None,
    format: str | None = None,
    columns_first: bool = False,
) -> Result:
    """Solve one puzzle in this process. Of a file that holds several, `number` picks it."""
    settings = checked(Settings(timeout, max_solutions, engine, cross_check, analyze, analysis_timeout))
    entry = one_entry(puzzle, Reading(format, columns_first, number))
    return _result(dict(work_alone(Job(0, entry), settings)), settings)


def solve_on_processes(
    entry: Entry, settings: Settings, *, jobs: int | None, on_message: OnMessage
) -> Result:
    """Solve one puzzle in child processes, among which a hard one is split."""
    from nonobatch.local.pool import solve_locally

    results = solve_locally(
        [Job(0, entry)], checked(settings), processes=jobs, on_compile=lambda: on_message(COMPILING)
    )
    (row,) = [row for result in results for row in result.rows]
    return _result(dict(row), settings)


def row_types() -> dict[str, Any]:
    """The type of each key of `Result.row`."""
    return get_type_hints(Row) | {"verdict": Verdict}


def _result(row: dict[str, Any], settings: Settings) -> Result:
    row["engine"] = settings.engine
    return Result(**{column.name: row[column.name] for column in fields(Result)[:-1]}, row=row)


@dataclass(frozen=True, kw_only=True)
class Stall:
    """How far the reasoning gets. Rows and columns count from 0."""

    require: str
    puzzle: Puzzle = field(repr=False)
    grid: Grid = field(repr=False)  # `?` on each of `cells`
    cells: tuple[tuple[int, int], ...] = field(repr=False)  # those left open
    broken_line: int | None  # an index of `Puzzle.clues` that cannot be met: there is no solution

    @property
    def solved(self) -> bool:
        """Whether the reasoning solves the puzzle, which proves it unique."""
        return not self.cells and self.broken_line is None

    def as_json(self) -> dict[str, Any]:
        from nonobatch.editorial.repair.result import line_json

        return {
            "require": self.require,
            "solved": self.solved,
            "grid": list(self.grid),
            "cells": [{"row": row + 1, "column": column + 1} for row, column in self.cells],
            "broken_line": None if self.broken_line is None else line_json(self.puzzle, self.broken_line),
        }


def find_stall(
    puzzle: OnePuzzle,
    *,
    require: str = "line",
    timeout: float = Settings.timeout,
    number: int | None = None,
    format: str | None = None,
    columns_first: bool = False,
    on_message: OnMessage | None = None,
) -> Stall:
    """Take the reasoning of one grade as far as it goes, and say which cells it leaves open."""
    from nonobatch.editorial.board import open_in
    from nonobatch.editorial.stall import Reasoner

    check_require(require or "")
    chosen = one_puzzle(puzzle, Reading(format, columns_first, number), on_message)
    reasoner = Reasoner(chosen, require, start_clock(timeout, on_message))
    board = reasoner.board
    goal = board.masks(chosen.goal) if chosen.goal and is_solution(chosen, chosen.goal) else None
    cells = tuple(divmod(cell, chosen.width) for cell in open_in(reasoner.finish(reasoner.start, goal)))
    return Stall(
        require=require, puzzle=chosen, grid=board.grid(), cells=cells, broken_line=board.broken_line
    )


@dataclass(frozen=True)
class Cell:
    """Rows and columns count from 1."""

    row: int
    column: int


def numbered_cells(cells: Iterable[tuple[int, int]]) -> list[Cell]:
    return [Cell(row + 1, column + 1) for row, column in cells]


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """A puzzle as an editor shows it. Each field is a key of its JSON."""

    verdict: Verdict
    flawed: bool  # by the rule of `verify`, so also if it was not graded in time
    message: str
    solution: Grid | None
    grade: str | None
    difficulty: float | None
    ambiguous: list[Cell]
    ambiguity_partial: bool  # other cells may differ too
    stall: dict[str, Any] | None  # as `Stall.as_json`; None if time ran out
    complete: bool  # a longer analysis could add nothing


def assess(source: OnePuzzle, *, require: str | None, timeout: float, analysis_timeout: float) -> Assessment:
    """The verdict; then, as far as `analysis_timeout` allows, the stall and the grade or ambiguous cells."""
    from nonobatch.editorial.ambiguity import map_ambiguity
    from nonobatch.editorial.analysis import analyze

    puzzle = one_puzzle(source, Reading(), None)
    result = solve(puzzle, timeout=timeout)
    row = cast(Row, result.row)
    clock, stall = Clock(min(analysis_timeout, timeout)), None
    with suppress(OutOfTimeError):
        stall = find_stall(puzzle, require=require or "line", timeout=min(analysis_timeout, timeout))
    solutions = [grid for grid in (result.solution, result.second_solution) if grid]
    if result.verdict == Verdict.UNIQUE:
        analysis = analyze(puzzle, solutions, result.exhausted, clock)
        row["grade"], row["difficulty"] = analysis.grade, analysis.difficulty
    elif result.verdict == Verdict.MULTIPLE:
        grid, row["ambiguity_partial"] = map_ambiguity(puzzle, solutions, clock)
        row["ambiguity_map"] = grid
    is_partial = flaws.may_have_more_cells(row)
    lacks_grade = result.verdict == Verdict.UNIQUE and row["grade"] is None
    return Assessment(
        verdict=Verdict(result.verdict),
        flawed=flaws.is_flawed(row, require),
        message=flaws.cause(row),
        solution=result.solution,
        grade=row["grade"],
        difficulty=row["difficulty"],
        ambiguous=numbered_cells(flaws.ambiguous_cells(row)),
        ambiguity_partial=is_partial,
        stall=None if stall is None else stall.as_json(),
        complete=not (lacks_grade or is_partial or stall is None),
    )
