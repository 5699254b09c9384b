"""Cells and clues as clauses, a line at a time, so that any line's clue can be switched off.

A variable says "this block starts at or before p". Blocks keep their order, a block that has started
and not ended colours the cell, and a cell between two blocks is blank.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np

from nonobatch.editorial.board import DeductionBoard, bits, cells_of
from nonobatch.editorial.clock import OutOfTimeError
from nonobatch.editorial.sat import FALSE, TRUE, Sat

_MOST_STARTS = 1_000_000  # of blocks, in all; keeps the clauses to about a gigabyte

Options = Mapping[int, int]  # of one cell: a literal for each value, by mask; the rest are impossible


class ClueFormula(Sat):
    """A SAT solver with a literal for each value that the board leaves to each of `cells`."""

    def __init__(self, board: DeductionBoard, cells: Iterable[int]) -> None:
        super().__init__()
        self.board = board
        self.cells = list(cells)
        self._options = {cell: self._choose_one(int(board.cells[cell])) for cell in self.cells}
        pairs = [pair for options in self._options.values() for pair in options.items()]
        self._values, self._literals = np.array(pairs, np.int64).reshape(-1, 2).T
        self._clues, self._colors = board.puzzle.clues, board.puzzle.clue_colors

    def has(self, cell: int, value: int) -> int:
        """The literal for a cell having a value, which is given as a mask."""
        return self._options[cell].get(value, FALSE)

    def values(self) -> tuple[int, ...]:
        """The mask of each of `cells` in the last model."""
        return tuple(self._values[self.which_hold(self._literals)].tolist())

    def line_options(self, line: int) -> list[Options]:
        cells = cells_of(self.board.puzzle, line)
        return [self._options.get(cell) or {int(self.board.cells[cell]): TRUE} for cell in cells]

    def require(self, switches: Mapping[int, int]) -> None:
        """Make each line meet its clue whenever its switch, a literal, holds."""
        readings = {}
        for line in switches:
            self.board.clock.check()
            readings[line] = self.board.read(line)
        if sum(sum(read.rightmost) - sum(read.leftmost) for read in readings.values() if read) > _MOST_STARTS:
            raise OutOfTimeError("too much of this grid is undecided for it to be analysed")
        for line, reading in readings.items():
            self.board.clock.check()
            if reading is None:
                self.add([[-switches[line]]])
            else:
                self._place_blocks(line, -switches[line], reading.leftmost, reading.rightmost)

    def _choose_one(self, mask: int) -> Options:
        self.board.clock.check()
        values = bits(mask)
        if len(values) <= 2:
            literal = self.variable() if len(values) == 2 else FALSE
            return dict(zip(values, (-literal, literal), strict=False))
        literals = self.variables(len(values))
        self.add([literals, *([-one, -other] for one, other in combinations(literals, 2))])
        return dict(zip(values, literals, strict=True))

    def _place_blocks(self, line: int, off: int, leftmost: Sequence[int], rightmost: Sequence[int]) -> None:
        cells, colors = self.line_options(line), self._colors[line]
        length, clauses = len(cells), []
        ended, ends = [TRUE] * (length + 1), 0  # by each place, for the block before; and its first end
        for block, (size, left, right) in enumerate(zip(self._clues[line], leftmost, rightmost, strict=True)):
            started = [FALSE] * left + self.variables(right - left) + [TRUE] * (length + 1 - right)
            gap, color = block > 0 and colors[block - 1] == colors[block], 1 << colors[block]
            clauses += [[-started[place], started[place + 1]] for place in range(left, right)]
            clauses += [[-started[place], ended[place - gap]] for place in range(left, right)]
            clauses += [[off, -ended[p], started[p], cells[p].get(1, FALSE)] for p in range(ends, right)]
            ended, ends = [FALSE] * size + started, left + size
            clauses += [
                [off, -started[p], ended[p], cells[p].get(color, FALSE)] for p in range(left, right + size)
            ]
        clauses += [[off, -ended[place], cells[place].get(1, FALSE)] for place in range(ends, length)]
        self.add(clauses)
