"""What a search for a fix gives: the repaired puzzle beside its original."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from nonobatch.checker import is_solution
from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.editorial.fix import Fix, Kind
from nonobatch.editorial.solving import find_solutions
from nonobatch.editorial.wording import cell_text, clue_as_typed, value_as_typed
from nonobatch.puzzle import Grid, Puzzle

MOST_ALTERNATIVES = 8
_PICTURE_SECONDS = 1.0

Places = tuple[tuple[int, int], ...]


@dataclass(frozen=True, kw_only=True)
class Repair:
    """A repaired puzzle, and how it differs from the original. Rows and columns count from 0."""

    kind: Kind
    puzzle: Puzzle = field(repr=False)  # its goal is a solution
    original: Puzzle = field(repr=False)
    cells: Places = ()  # given away or changed
    unique: bool | None = True  # None if time ran out before that was known
    proven_smallest: bool  # no fix of this kind changes fewer lines, or cells
    alternatives: tuple[Repair, ...] = field(default=(), repr=False)  # some that are equally small
    require: str | None = None  # the grade that `puzzle` is within
    stalled: Places = field(default=(), repr=False)  # left open by that grade, once the clues had a solution
    cut_short: bool = False  # by the time limit, so another try may find another fix
    _drawn_over: Grid | None = field(default=None, repr=False)  # the picture before pixels were changed

    @property
    def solution(self) -> Grid:
        assert self.puzzle.goal is not None
        return self.puzzle.goal

    @property
    def lines(self) -> tuple[int, ...]:
        """The lines whose clues differ, as indices of `Puzzle.clues`."""
        old, new = (zip(each.clues, each.clue_colors, strict=True) for each in (self.original, self.puzzle))
        return tuple(line for line, (was, now) in enumerate(zip(old, new, strict=True)) if was != now)

    @property
    def changes(self) -> tuple[str, ...]:
        """Each changed cell, then each changed clue, in words."""
        return (*_cell_changes(self), *line_changes(self))

    def instead_of(self, other: Repair) -> str:
        """This fix in words, less what it shares with the other: for listing `alternatives`."""
        mine, theirs = _steps(self), _steps(other)
        if mine == theirs:
            return "the same, on another of the solutions"
        new, dropped = (
            [step for step in one if step not in two] for one, two in ((mine, theirs), (theirs, mine))
        )
        if len(new) == len(mine) or not (new and dropped):
            return "; ".join(mine)
        return f"{'; '.join(new)} (in place of: {'; '.join(dropped)})"

    def as_json(self) -> dict[str, Any]:
        return fix_of(self).as_json()


def fix_of(repair: Repair) -> Fix:
    def keys(one: Repair) -> dict[str, Any]:
        return {
            "message": "; ".join(_steps(one)),
            "lines": [_line_change(one, line) for line in one.lines],
            "cells": [{"row": r + 1, "column": c + 1, "values": one.solution[r][c]} for r, c in one.cells],
        }

    def alternative(other: Repair) -> dict[str, Any]:
        pictures = {"solution": other.solution, "drawn_over": other._drawn_over}
        return (
            keys(other)
            | {"lines_changed": len(other.lines), "difference": other.instead_of(repair)}
            | {name: grid and list(grid) for name, grid in pictures.items() if grid != own[name]}
        )

    own = {"solution": repair.solution, "drawn_over": repair._drawn_over}
    return Fix(
        kind=repair.kind,
        **keys(repair),
        solution=list(repair.solution),
        unique=repair.unique,
        proven_smallest=repair.proven_smallest,
        require=repair.require,
        stalled=[{"row": row + 1, "column": column + 1} for row, column in repair.stalled],
        alternatives=list(map(alternative, repair.alternatives)),
        cut_short=repair.cut_short,
        drawn_over=repair._drawn_over and list(repair._drawn_over),
    )


def repair_by(fix: Fix, original: Puzzle) -> Repair:
    """Apply a stored fix. A new search might find a different one from the one that the user saw."""
    others = [_with_picture(repair_by(other, original)) for other in fix.others()]
    return Repair(
        kind=fix.kind,
        puzzle=fix.apply(original),
        original=original,
        cells=tuple((cell["row"] - 1, cell["column"] - 1) for cell in fix.cells),
        unique=fix.unique,
        proven_smallest=fix.proven_smallest,
        alternatives=tuple(filter(None, others)),
        require=fix.require,
        stalled=tuple((cell["row"] - 1, cell["column"] - 1) for cell in fix.stalled),
        cut_short=fix.cut_short,
        _drawn_over=tuple(fix.drawn_over) if fix.drawn_over else None,
    )


def _with_picture(other: Repair) -> Repair | None:
    """Format 2 stored no pictures of alternatives, so those that differ from the fix's must be solved."""
    if is_solution(other.puzzle, other.solution):
        return other
    with suppress(OutOfTimeError):
        for picture in find_solutions(other.puzzle, 1, Clock(_PICTURE_SECONDS)):
            return replace(other, puzzle=replace(other.puzzle, goal=picture))
    return None


def places_of(cells: Iterable[int], puzzle: Puzzle) -> Places:
    """The row and column of each of these cells, which are numbered row by row."""
    return tuple(divmod(int(cell), puzzle.width) for cell in sorted(cells))


def line_changes(repair: Repair) -> list[str]:
    """Such as `row 7: 3 2 -> 3 1`."""
    old, new = repair.original, repair.puzzle
    return [
        f"{old.line_name(line)}: {clue_as_typed(old, line)} -> {clue_as_typed(new, line)}"
        for line in repair.lines
    ]


def _cell_changes(repair: Repair) -> list[str]:
    form = "make {} {}" if repair._drawn_over else "give {} as {}"
    return [
        form.format(cell_text(r, c), value_as_typed(repair.original, repair.solution[r][c]))
        for r, c in repair.cells
    ]


def _steps(repair: Repair) -> list[str]:
    """What a person must do. Changed pixels imply their clues, and rewritten clues their pixels."""
    if repair.kind != "lines":
        return _cell_changes(repair)
    return line_changes(repair) + ([] if repair._drawn_over else _cell_changes(repair))


def _line_change(repair: Repair, line: int) -> dict[str, Any]:
    change = line_json(repair.original, line)
    for name, puzzle in (("old", repair.original), ("new", repair.puzzle)):
        change |= {f"{name}_clue": list(puzzle.clues[line]), f"{name}_colors": list(puzzle.clue_colors[line])}
    return change


def line_json(puzzle: Puzzle, line: int) -> dict[str, Any]:
    """How every JSON output names a line."""
    axis, number = puzzle.line_name(line).split()
    return {"axis": axis, "number": int(number)}


def redrawn(puzzle: Puzzle, picture: Grid) -> Puzzle:
    """The puzzle with the clues of `picture`, and all else kept."""
    drawn = Puzzle.from_grid(picture, palette=puzzle.palette)
    changed = ("rows", "columns", "row_colors", "column_colors", "goal")
    return replace(puzzle, **{name: getattr(drawn, name) for name in changed})
