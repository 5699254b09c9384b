"""The next step from a part-solved grid."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from nonobatch.causes import Cause
from nonobatch.editorial.board import lines_through, with_symbols
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.explain import Explainer, Step
from nonobatch.editorial.regions import wrong_marks
from nonobatch.editorial.solving import find_solutions
from nonobatch.errors import InputError, PuzzleError
from nonobatch.puzzle import FILLED, UNKNOWN, Grid, Puzzle, rows_of


class Hint(NamedTuple):
    grid: Grid  # with the step taken, or the wrong cells erased
    steps: tuple[Step, ...] = ()  # the last settles a cell; any before it rule out colours that it relies on
    wrong: tuple[tuple[int, int], ...] = ()  # rows and columns, from 0


def hint(puzzle: Puzzle, state: Grid, clock: Clock, only: range | None = None) -> Hint:
    """With `only`, the step must come from these lines. There is none if they offer none."""
    pairs = list(zip("".join(state), "".join(puzzle.givens or state), strict=True))
    merged = rows_of("".join(given if mark == UNKNOWN else mark for mark, given in pairs), puzzle.width)
    current = replace(puzzle, givens=merged)
    keeps_givens = all(UNKNOWN in (mark, given) or mark == given for mark, given in pairs)
    if not (keeps_givens and (solutions := find_solutions(current, 1, clock))):
        if not find_solutions(puzzle, 1, clock):
            advice = "the puzzle has no solution, so there is no hint; try `nonobatch repair`"
            raise PuzzleError(Cause("no_solution", advice))
        wrong = wrong_marks(puzzle, state, clock)
        erased = {row * puzzle.width + column: UNKNOWN for row, column in wrong}
        return Hint(with_symbols(state, erased), wrong=tuple(wrong))
    steps = []
    for step in Explainer(current, clock, solutions[0]).steps(only):
        steps.append(step)
        if settled := {r * puzzle.width + c: values for r, c, values in step.cells if len(values) == 1}:
            return Hint(with_symbols(merged, settled), _needed(puzzle, steps))
    return Hint(merged)


def parse_state(text: str, puzzle: Puzzle) -> Grid:
    """A grid from rows of symbols, parted by line breaks or `/`."""
    rows = tuple(row for part in text.replace("/", "\n").splitlines() if (row := "".join(part.split())))
    if len(rows) != puzzle.height:
        raise InputError(f"the state has {len(rows)} rows, but the puzzle has {puzzle.height}")
    painted = f"{FILLED} filled" if puzzle.colors == 1 else f"{puzzle.symbols[1:]} colours"
    for number, row in enumerate(rows, 1):
        if strange := [symbol for symbol in row if symbol not in puzzle.symbols + UNKNOWN]:
            raise InputError(
                f"row {number} of the state holds {strange[0]!r}; use ? unknown, . blank, {painted}"
            )
        if len(row) != puzzle.width:
            raise InputError(
                f"row {number} of the state has {len(row)} cells, but the puzzle has {puzzle.width}"
            )
    return rows


def _needed(puzzle: Puzzle, steps: list[Step]) -> tuple[Step, ...]:
    """The last step, after those that marked a cell on its line or on the line of another such step."""
    needed = [steps[-1]]
    for step in reversed(steps[:-1]):
        touched = {
            line
            for mark in step.cells
            for line in lines_through(puzzle, mark.row * puzzle.width + mark.column)
        }
        if any(later.rule == "trial" or later.line in touched for later in needed):
            needed.append(step)
    return tuple(reversed(needed))
