"""Where the reasoning of one grade stalls.

Each grade's reasoning only gains from knowing more, so it ends in one state whatever the order of work.
A *core* is a set of cells that stay open even when all other cells are known. The reasoning can solve
the puzzle only once a cell of every core is given, or a line through it is changed.
"""

from __future__ import annotations

from collections.abc import Iterable

from nonobatch.editorial.board import DeductionBoard, Masks, count_open, lines_through, open_in
from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.editorial.kernels import EXACT, SIMPLE
from nonobatch.puzzle import Grid, Puzzle


class Reasoner:
    """Takes states, in the form of a board's cells, as far as `grade` goes. It changes none that it is given.

    A `solution` of the state saves lookahead the trials that cannot fail.
    """

    def __init__(self, puzzle: Puzzle, grade: str, clock: Clock, *, is_redrawn: bool = False) -> None:
        self.board = DeductionBoard(puzzle, clock, is_redrawn=is_redrawn)
        self.start = self.board.cells.copy()  # only the givens are known
        self.grade = grade

    def by_lines(self, state: Masks, lines: Iterable[int] | None = None) -> Masks:
        """Without lookahead. Unless `lines` is None, only those may have something to yield at first."""
        board = self.board
        board.restart(state, lines)
        while board.round(SIMPLE if self.grade == "simple" else EXACT):
            pass
        return board.cells.copy()

    def finish(self, state: Masks, solution: Masks | None, lines: Iterable[int] | None = None) -> Masks:
        state = self.by_lines(state, lines)
        if self.grade != "lookahead" or self.board.broken_line is not None:
            return state
        self.board.look_ahead(solution)
        return self.board.cells.copy()

    def give(self, state: Masks, cells: Iterable[int], solution: Masks, *, look_ahead: bool = True) -> Masks:
        """Go on from a state in which the lines have no more to yield, with these cells known too."""
        board = self.board
        if self.grade == "simple":
            state, cells = state.copy(), list(cells)
            state[cells] = solution[cells]
            return self.by_lines(state, self.lines_of(cells))
        board.cells[:] = state
        for cell in cells:
            board.narrow(cell, int(solution[cell]))
        if self.grade == "lookahead" and look_ahead:
            board.look_ahead(solution)
        return board.cells.copy()

    def core(self, state: Masks, solution: Masks, order: Iterable[int] | None = None) -> Masks:
        """A stalled state with as many more cells known as leave it stalled. Its open cells are a core."""
        for cell in open_in(state) if order is None else order:
            if state[cell] != solution[cell] and count_open(more := self.give(state, [cell], solution)):
                state = more
        return state

    def lines_of(self, cells: Iterable[int]) -> set[int]:
        return {line for cell in cells for line in lines_through(self.board.puzzle, cell)}


def stalled_picture(puzzle: Puzzle, solution: Grid, grade: str, clock: Clock) -> Grid | None:
    """The solution with `?` on each cell that the reasoning leaves open. None if time runs out."""
    reasoner = Reasoner(puzzle, grade, clock)
    try:
        reasoner.finish(reasoner.start, reasoner.board.masks(solution))
    except OutOfTimeError:
        return None
    return reasoner.board.grid()
