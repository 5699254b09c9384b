"""Short tries of the fast solver on a part-solved grid, before CaDiCaL is asked.

Windows, sweeps and search find solutions far sooner than clause learning does. Probing refutes what is
plainly wrong, and weighing what fails by counting, at which clause learning is slowest. Every budget is work,
so the same questions in the same order get the same answers.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nonobatch.checker import is_solution
from nonobatch.editorial.board import DeductionBoard, Masks
from nonobatch.editorial.clock import Clock
from nonobatch.errors import EngineError
from nonobatch.kernels import call
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.solver.board import WORD, Board, count_undecided, restrict
from nonobatch.solver.lanes import Lanes, fits_lanes
from nonobatch.solver.probing import PAUSED
from nonobatch.solver.propagation import propagate
from nonobatch.solver.search import EXHAUSTED, SOLVED, SWEPT, Searcher
from nonobatch.solver.sweeps import find_solution, suits_sweeps
from nonobatch.solver.weighing import Weigher, can_weigh, step_work, weigh
from nonobatch.solver.windows import Windows

Flags = NDArray[np.bool_]  # one for each cell

FEWEST_OPEN = 150  # cells; on fewer, CaDiCaL is quick

_STEP, _PROBING_STEP = 100_000, 10_000  # line solves between readings of the clock
_WEIGHING_STEP = 500_000  # work between readings of the clock
_WEIGHING_STEPS, _MOST_WEIGHING = 200, 10_000_000  # n-Dom needs under 170 steps; the most takes about 0.3 s


class Trials:
    """The solutions in which each cell has one of the values in its mask."""

    def __init__(self, puzzle: Puzzle, cells: Masks) -> None:
        self._puzzle = puzzle
        self._root = Board.of(puzzle)
        self._seed = 0
        self.can_sweep = fits_lanes(self._root)
        self.suits_sweeps = suits_sweeps(self._root)
        self._windows: Windows | None = None
        self.narrow(())  # line logic is quicker at most of the cells than naming them is
        narrowed = (cells != _masks_of(self._root)).nonzero()[0]
        self.narrow(zip(narrowed.tolist(), cells[narrowed].tolist(), strict=True))

    def narrow(self, masks: Iterable[tuple[int, int]]) -> None:
        """Keep these cells to these masks from now on. Some solution must be left."""
        _narrow(self._root, masks)
        self._windows = None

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
        """As `sweep`, but by search. It ends with None if it has proved that there is no other."""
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

    def refute(self, masks: Iterable[tuple[int, int]], steps: int, clock: Clock) -> Iterator[Grid | None]:
        """As `search`, but by so many steps of weighing, which seldom finds a solution.

        Weighing with a value supposed refutes far more than weighing the open grid rules out. It is sound
        as on any puzzle with given cells.
        """
        if (board := self._board(masks, clock)) is None:
            yield None
        elif can_weigh(self._puzzle, call(count_undecided, board)):
            weigher, work = Weigher(board), steps * self._step_work
            while (before := weigher.work) < work and not (weigher.is_finished or weigher.is_stalled):
                clock.check()
                weigher.advance(min(work - before, _WEIGHING_STEP))
                clock.spend((weigher.work - before) // 40)
            if weigher.is_finished:
                yield None if weigher.is_unsolvable else self._checked(board.grid())

    def vary(
        self, masks: Sequence[tuple[int, int]], solution: Grid, wanted: Flags, line_solves: int, clock: Clock
    ) -> Grid | None:
        """By windows, a solution with these cells and masks that differs from this one on wanted cells."""
        clock.check()
        windows = None if masks else self._windows
        if windows is None:
            board = self._board(masks, clock)
            assert board is not None, "the solution must have those masks"
            board.prepare_for_trials(few=bool(masks))
            windows = Windows.of(board, self._seed)
            if not masks:  # the next call goes on with its cache of lines, and its random numbers
                self._windows = windows
        before = windows.board.line_solves
        grid = windows.vary(solution, wanted.tobytes(), line_solves)
        clock.spend((windows.board.line_solves - before) // 4 + len(wanted) // 10)
        return grid and self._checked(grid)

    @cached_property
    def _step_work(self) -> int:
        return step_work(self._puzzle)

    def probe(self, clock: Clock) -> Masks:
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
        return _masks_of(board)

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


def _masks_of(board: Board) -> Masks:
    """The fast solver's board in the form of a `DeductionBoard`'s cells."""
    rows = np.frombuffer(board.masks, np.int64).reshape(-1, board.values, board.words)[: board.height]
    word, bit = np.divmod(np.arange(board.width), WORD)
    masks: Masks = ((rows[:, :, word] >> bit & 1) << np.arange(board.values)[:, None]).sum(axis=1).ravel()
    return masks


def _narrow(board: Board, masks: Iterable[tuple[int, int]]) -> bool:
    fits = all(call(restrict, board, *divmod(cell, board.width), mask) for cell, mask in masks)
    return fits and bool(call(propagate, board))
