"""The solution step by step, as a person would find it, and the next step from a part-solved grid."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from nonobatch.batch.units import Settings
from nonobatch.editorial import explain as logic
from nonobatch.editorial.explain.hint import hint as find_hint
from nonobatch.editorial.explain.hint import parse_state
from nonobatch.editorial.solving import find_solutions
from nonobatch.editorial.wording import cell_text, value_text
from nonobatch.errors import InputError, bad_option
from nonobatch.formats.reading import Reading
from nonobatch.output import OutputFile
from nonobatch.puzzle import UNKNOWN, Grid, Puzzle
from nonobatch.service.inputs import OnePuzzle, OnMessage, input_paths, one_puzzle, start_clock
from nonobatch.text import counted
from nonobatch.verdict import Verdict

Axis = Literal["row", "column"]

_LONGEST_STATE = 4 << 20  # characters; the largest grid, spaced out, is half this


@dataclass(frozen=True, kw_only=True)
class Step:
    """One deduction. Rows and columns count from 0 here, and from 1 in `message` and in JSON."""

    rule: str
    axis: str  # "row" or "column"; for a trial or a guess, the row of its cell
    index: int
    cells: tuple[tuple[int, int, str], ...]  # a row, a column, and the symbols that the cell may still take
    message: str

    def as_json(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "axis": self.axis,
            "number": self.index + 1,
            "cells": [
                {"row": row + 1, "column": column + 1, "values": values} for row, column, values in self.cells
            ],
            "message": self.message,
        }


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Every step, the grid that they lead to, and what that shows."""

    steps: tuple[Step, ...]
    grid: Grid  # with no solution, `?` marks the cells still open
    verdict: str  # unique, multiple or unsolvable
    message: str

    def as_json(self) -> list[dict[str, Any]]:
        return [step.as_json() for step in self.steps]


def explain(
    puzzle: OnePuzzle,
    *,
    timeout: float = Settings.timeout,
    number: int | None = None,
    format: str | None = None,
    columns_first: bool = False,
    on_message: OnMessage | None = None,
) -> Explanation:
    """Solve a puzzle step by step, naming the simplest rule for each step."""
    walkthrough = Walkthrough(puzzle, Reading(format, columns_first, number), timeout, on_message)
    steps = tuple(walkthrough.steps())
    verdict, message = walkthrough.ending()
    return Explanation(steps=steps, grid=walkthrough.grid(), verdict=verdict.value, message=message)


class Walkthrough:
    """An explanation in progress, for a caller that shows each step as soon as it is found."""

    def __init__(
        self, source: OnePuzzle, reading: Reading, timeout: float, on_message: OnMessage | None
    ) -> None:
        self.puzzle = one_puzzle(source, reading, on_message)
        self._explainer = logic.Explainer(self.puzzle, start_clock(timeout, on_message))
        self._rules: list[str] = []

    def steps(self) -> Iterator[Step]:
        for step in self._explainer.steps():
            self._rules.append(step.rule)
            yield public_step(self.puzzle, step)

    def grid(self) -> Grid:
        """As the steps so far leave it."""
        return self._explainer.board.grid()

    def ending(self) -> tuple[Verdict, str]:
        """What the steps show, once they have all been taken."""
        board, steps = self._explainer.board, counted(len(self._rules), "step")
        if board.broken_line is not None:
            line = self.puzzle.line_name(board.broken_line)
            return Verdict.UNSOLVABLE, f"After {steps}, {line} cannot be met: there is no solution."
        if board.open_cells():
            why = "only guesses are left, and search shows that all fail"
            return Verdict.UNSOLVABLE, f"After {steps} {why}: there is no solution."
        if "guess" not in self._rules:
            return Verdict.UNIQUE, f"Solved in {steps} with no guess, so the solution is unique."
        if len(find_solutions(self.puzzle, 2, board.clock)) > 1:
            return Verdict.MULTIPLE, f"Solved in {steps}. Other guesses lead to other solutions."
        why = "Search shows that no other guess would have worked"
        return Verdict.UNIQUE, f"Solved in {steps}. {why}: the solution is unique."


def public_step(puzzle: Puzzle, step: logic.Step) -> Step:
    axis, number = puzzle.line_name(step.line).split()
    cells = tuple((row, column, values) for row, column, values in step.cells)
    return Step(rule=step.rule, axis=axis, index=int(number) - 1, cells=cells, message=step.sentence)


@dataclass(frozen=True, kw_only=True)
class Hint:
    """Steps, or wrong cells, or neither if there is nothing to offer. Rows and columns count from 0."""

    steps: tuple[Step, ...]  # the last settles a cell; any before it rule out colours that it relies on
    wrong_cells: tuple[tuple[int, int], ...]
    grid: Grid  # with the step taken, or the wrong cells erased
    messages: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return {
            "steps": [step.as_json() for step in self.steps],
            "wrong_cells": [{"row": row + 1, "column": column + 1} for row, column in self.wrong_cells],
            "grid": list(self.grid),
        }


def hint(
    puzzle: OnePuzzle,
    state: str | Sequence[str] | None = None,
    *,
    axis: Axis | None = None,
    timeout: float = Settings.timeout,
    number: int | None = None,
    format: str | None = None,
    columns_first: bool = False,
    on_message: OnMessage | None = None,
) -> Hint:
    """Give the next step from `state`, the grid so far: its rows, or one text with `/` or line breaks."""
    if axis not in (None, "row", "column"):
        raise InputError(f"the axis must be 'row' or 'column', not {axis!r}")
    puzzle = one_puzzle(puzzle, Reading(format, columns_first, number), on_message)
    clock = start_clock(timeout, on_message)
    grid = _grid(state, puzzle)
    lines = {"row": range(puzzle.height), "column": range(puzzle.height, len(puzzle.clues)), None: None}
    found = find_hint(puzzle, grid, clock, lines[axis])
    steps = tuple(public_step(puzzle, step) for step in found.steps)
    if found.wrong:
        messages = [
            f"Wrong: {cell_text(row, column)} is marked {value_text(grid[row][column])}, "
            "but no solution has that with the rest of the grid."
            for row, column in found.wrong
        ]
    elif steps:
        messages = [f"[{step.rule}] {step.message}" for step in steps]
    elif UNKNOWN in "".join(found.grid):
        messages = [f"No {axis} decides another cell by itself."]
    else:
        messages = ["The puzzle is solved."]
    return Hint(steps=steps, wrong_cells=found.wrong, grid=found.grid, messages=tuple(messages))


def hint_from_file(
    puzzle: OnePuzzle,
    reading: Reading,
    state: str | None,
    *,
    apply: bool,
    axis: Axis | None,
    timeout: float,
    on_message: OnMessage | None,
) -> Hint:
    """`hint`, where `state` may also name a file, or be `-`. With `apply`, the file gets the new grid."""
    inputs, puzzle = input_paths(puzzle)[1], one_puzzle(puzzle, reading, on_message)
    text, path = (None, None) if state is None else _read_state(state, puzzle)
    found = hint(puzzle, text, axis=axis, timeout=timeout, on_message=on_message)
    if apply and path and text and found.grid != _grid(text, puzzle):
        cells = iter("".join(found.grid))  # only they change, so the file keeps its spacing
        marked = re.sub(r"[^\s/]", lambda _: next(cells), text)
        OutputFile(path, True, inputs).write_bytes(marked.encode())
    return found


def _grid(state: str | Sequence[str] | None, puzzle: Puzzle) -> Grid:
    if state is None:
        return (UNKNOWN * puzzle.width,) * puzzle.height
    return parse_state(state if isinstance(state, str) else "/".join(state), puzzle)


def _read_state(state: str, puzzle: Puzzle) -> tuple[str, Path | None]:
    """The state's text, and its file if it has one."""
    if not os.path.isfile(state) and set(state) <= set(puzzle.symbols + "?/ \r\n"):
        return state, None
    try:
        with open(
            sys.stdin.fileno() if state == "-" else state, encoding="utf-8-sig", errors="replace", newline=""
        ) as file:
            return file.read(_LONGEST_STATE), Path(state) if state != "-" and os.path.isfile(state) else None
    except OSError as error:
        problem = f"{state} is neither a file to read ({error.strerror}) nor rows of ?{puzzle.symbols}"
        raise bad_option("--state", problem) from None
