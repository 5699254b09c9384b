"""Symmetry: a reflection or rotation that maps the clues and givens onto themselves maps every
solution to a solution. So a solution's images come free, and a proof need only look at the grids
that come first among their images in one fixed order (Crawford, Ginsberg, Luks and Roy, 1996).
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, TypeVar

from nonobatch.puzzle import Grid, Puzzle, columns_of

Line = TypeVar("Line", str, tuple[int, ...])


class Transform(NamedTuple):
    """Applied in this order."""

    transpose: bool
    mirror: bool  # left to right
    flip: bool  # top to bottom

    def of_grid(self, grid: Grid) -> Grid:
        return _turn(columns_of(grid) if self.transpose else grid, self.mirror, self.flip)

    def source(self, row: int, column: int, height: int, width: int) -> tuple[int, int]:
        """The cell that lands here, for a grid that keeps its shape."""
        row, column = height - 1 - row if self.flip else row, width - 1 - column if self.mirror else column
        return (column, row) if self.transpose else (row, column)

    def keeps(self, rows: Sequence[Line], columns: Sequence[Line]) -> bool:
        across, down = (columns, rows) if self.transpose else (rows, columns)
        return rows == _turn(across, self.mirror, self.flip) and columns == _turn(
            down, self.flip, self.mirror
        )


_TRANSFORMS = [Transform(*flags) for flags in product((False, True), repeat=3)][1:]


def symmetries(puzzle: Puzzle) -> list[Transform]:
    """Every transform, the identity aside, that leaves the puzzle as it is. With it they form a group."""
    return [
        transform
        for transform in _TRANSFORMS
        if transform.keeps(puzzle.rows, puzzle.columns)
        and transform.keeps(puzzle.row_colors or (), puzzle.column_colors or ())
        and (puzzle.givens is None or transform.of_grid(puzzle.givens) == puzzle.givens)
    ]


def _turn(lines: Sequence[Line], reverse_each: bool, reverse_order: bool) -> tuple[Line, ...]:
    ordered = lines[::-1] if reverse_order else lines
    return tuple([line[::-1] for line in ordered] if reverse_each else ordered)
