"""Short tries of the fast solver on a part-solved grid, before CaDiCaL is asked.

Sweeps and search find solutions far sooner than clause learning does, and probing refutes what is plainly
wrong. Every budget is work, so the same questions in the same order get the same answers.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from nonobatch.checker import is_solution
from nonobatch.editorial.board import DeductionBoard, Masks
from nonobatch.editorial.clock import Clock
from nonobatch.errors import EngineError
from nonobatch.kernels import call
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.solver.board import Board, domain, restrict
from nonobatch.solver.lanes import Lanes, fits_lanes
from nonobatch.solver.probing import PAUSED
from nonobatch.solver.propagation import propagate
from nonobatch.solver.search import EXHAUSTED, SOLVED, SWEPT, Searcher
from nonobatch.solver.sweeps import find_solution
from nonobatch.solver.weighing import step_work, weigh

FEWEST_OPEN = 150  # cells; on fewer, CaDiCaL is quick

_STEP, _PROBING_STEP = 100_000, 10_000  # line solves between readings of the clock
_WEIGHING_STEPS, _MOST_WEIGHING = 200, 10_000_000  # n-Dom needs under 170 steps; the most takes about 0.3 s


class Trials:
    """The solutions in which each cell has one of the values in its mask."""

    def __init__(self, puzzle: Puzzle, cells: Masks) -> None:
        self._puzzle = puzzle
        self._root = Board.of(puzzle)
        self._seed = 0
        self.can_sweep = fits_lanes(self._root)
        narrowed = (cells != 2 ** len(puzzle.symbols) - 1).nonzero()[0]
        self.narrow(zip(narrowed.tolist(), cells[narrowed].tolist(), strict=True))

    def narrow(self, masks: Iterable[tuple[int, int]]) -> None:
        """Keep these cells to these masks from now on. Some solution must be left."""
        _narrow(self._root, masks)

    def sweep(self, masks: Iterable[tuple[int, int]], sweeps: int, clock: Clock) -> Iterator[Grid]:
        """The solutions with these cells and masks that so many sweeps reach, perhaps with repeats.

        Finding none says nothing about the puzzle: sweeps fail on some, and take no colours or long lines.
        """
        if self.can_sweep and (board := self._board(masks, clock)):
            board.prepare_for_trials(few=True)
            lanes = Lanes.of(board, self._seed)
            while lanes.sweeps < sweeps:
                clock.check()
                before = board.line_solves
                grid = find_solution(board, lanes, min(sweeps - lanes.sweeps, 1000))
                clock.spend((board.line_solves - before) // 4)
                if grid:
                    yield self._checked(grid)

    def search(
        self, masks: Iterable[tuple[int, int]], line_solves: int, clock: Clock
    ) -> Iterator[Grid | None]:
        """Likewise by search. It ends with None if it has proved that there is no other."""
        if (board := self._board(masks, clock)) is None:
            yield None
            return
        searcher = Searcher(board, self._seed)
        while (before := board.line_solves) < line_solves:
            clock.check()
            outcome = searcher.advance(min(line_solves - before, _STEP // board.words**2))
            clock.spend((board.line_solves - before) // 4 + 50)
            if outcome == EXHAUSTED:
                yield None
                return
            if outcome in (SOLVED, SWEPT):
                yield self._checked(searcher.solution(outcome))

    def probe(self, clock: Clock) -> list[int]:
        """The masks that probing leaves: a search's root, as of its first guess."""
        board = self._board((), clock)
        assert board is not None
        searcher, outcome = Searcher(board, self._seed), PAUSED
        while outcome == PAUSED and not searcher.tree.guesses:
            clock.check()
            before = board.line_solves
            outcome = searcher.advance(_PROBING_STEP // board.words**2)
            clock.spend((board.line_solves - before) // 4 + 50)
        if searcher.tree.guesses:
            searcher.copy_root_to(board)
        return [
            call(domain, board, row, column) for row in range(board.height) for column in range(board.width)
        ]

    def _board(self, masks: Iterable[tuple[int, int]], clock: Clock) -> Board | None:
        clock.check()
        clock.spend(200 + self._root.width * self._root.height // 2)
        self._seed += 1
        board = Board.of(self._puzzle)
        memoryview(board.masks)[:] = memoryview(self._root.masks)
        return board if _narrow(board, masks) else None

    def _checked(self, grid: Grid) -> Grid:
        if not is_solution(self._puzzle, grid):
            raise EngineError("the analysis made a grid that breaks the clues; this is a bug")
        return grid


def probe_and_weigh(board: DeductionBoard, trials: Trials, clock: Clock) -> None:
    """Narrow a settled board that has a solution, within the budget of `clock`. `trials` are of its cells."""
    board.restart(board.cells & trials.probe(clock), ())
    work = min(_WEIGHING_STEPS * step_work(board.puzzle), _MOST_WEIGHING)
    while (before := len(board.open_cells())) >= FEWEST_OPEN:
        clock.check()
        clock.spend(work // 40)
        if (masks := weigh(board.puzzle, work, board.grid())) is None:
            raise EngineError("weighing refuted a puzzle that has a solution; this is a bug")
        board.restart(board.cells & masks)
        board.settle()
        if len(board.open_cells()) > 0.9 * before:  # another round would gain as little
            return


def _narrow(board: Board, masks: Iterable[tuple[int, int]]) -> bool:
    fits = all(call(restrict, board, *divmod(cell, board.width), mask) for cell, mask in masks)
    return fits and bool(call(propagate, board))
