"""A picture whose pixels may be changed, and how much each change would show."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from nonobatch.editorial.board import cells_of, grid_of
from nonobatch.editorial.repair.result import Repair, places_of, redrawn
from nonobatch.puzzle import BLANK, UNKNOWN, Grid, Puzzle

Changes = dict[int, str]  # a new symbol for each of some cells

_AROUND = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))  # clockwise
_RESHAPING = 8


class Drawing:
    def __init__(self, puzzle: Puzzle, picture: Grid) -> None:
        self.puzzle = puzzle
        self.pixels = "".join(picture)
        self._given = {cell for cell, symbol in enumerate("".join(puzzle.givens or ())) if symbol != UNKNOWN}
        self._harms: dict[tuple[int, str], int] = {}

    def painted(self, changes: Changes) -> Grid:
        pixels = list(self.pixels)
        for cell, symbol in changes.items():
            pixels[cell] = symbol
        return grid_of("".join(pixels), self.puzzle.width)

    def cells_in(self, lines: Iterable[int]) -> set[int]:
        return {cell for line in lines for cell in cells_of(self.puzzle, line)}

    def options(self, cells: Iterable[int], changes: Changes) -> list[Changes]:
        """Every change of one of `cells` that is neither given nor changed yet, the least harmful first."""
        free, symbols = sorted(set(cells) - changes.keys() - self._given), self.puzzle.symbols
        options = [{cell: symbol} for cell in free for symbol in symbols if symbol != self.pixels[cell]]
        return sorted(options, key=self.harm)

    def harm(self, changes: Changes) -> int:
        for change in changes.items():
            if change not in self._harms:
                self._harms[change] = self._harm(*change)
        return sum(map(self._harms.__getitem__, changes.items()))

    def _harm(self, cell: int, new: str) -> int:
        """Least on an outline, where as many neighbours have the new colour as the old one.

        A change that makes or removes a speck or a hole, or cuts or joins strokes, shows far more. It is
        one around which the old or the new colour does not lie in exactly one arc.
        """
        width, height = self.puzzle.width, self.puzzle.height
        row, column = divmod(cell, width)
        places = [(row + down, column + right) for down, right in _AROUND]
        ring = [
            self.pixels[r * width + c] if 0 <= r < height and 0 <= c < width else BLANK for r, c in places
        ]
        old = self.pixels[cell]
        arcs = [sum(ring[at] == each != ring[at - 1] for at in range(len(ring))) for each in (old, new)]
        return abs(ring.count(old) - ring.count(new)) + _RESHAPING * (arcs != [1, 1])

    def fix(self, changes: Changes, is_proven: bool) -> Repair:
        return Repair(
            kind="pixels",
            puzzle=redrawn(self.puzzle, self.painted(changes)),
            original=self.puzzle,
            cells=places_of(changes, self.puzzle),
            proven_smallest=is_proven or len(changes) == 1,
            _drawn_over=self.painted({}),
        )


def least_harmful(ties: Sequence[tuple[Drawing, Changes]], is_proven: bool, most_others: int) -> Repair:
    """Of equally small fixes, the one that shows least, with the next as its alternatives."""
    distinct = {drawing.painted(changes): (drawing, changes) for drawing, changes in ties}
    ranked = sorted(distinct.values(), key=lambda tie: tie[0].harm(tie[1]))[: most_others + 1]
    best, *others = [drawing.fix(changes, is_proven) for drawing, changes in ranked]
    return replace(best, alternatives=tuple(others))
