"""Which cells differ between any two solutions, without listing the solutions.

A cell differs between some two exactly if some solution differs there from the first. So ask for one:
an answer marks every cell on which it differs, and a refutation settles the cell and helps the rest.

Sampled solutions, probing and weighing answer for most cells. Sweeps, search and CaDiCaL then take turns
at the rest, on rising budgets: easy cells go first, so that a partial map shows the most.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random
from typing import NamedTuple

from nonobatch.editorial.board import DeductionBoard, with_symbols
from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.editorial.regions import Region, find_regions
from nonobatch.editorial.trials import FEWEST_OPEN, Trials, probe_and_weigh
from nonobatch.puzzle import UNKNOWN, Grid, Puzzle

_SAMPLING_SWEEPS = 2000  # a solution of a random puzzle takes about 40
_PROBING_BUDGET = 1.5
_FIRST_SWEEPS, _FIRST_LINE_SOLVES, _FIRST_CONFLICTS = 180, 40_000, 300  # a cell
_PATIENCE = 12  # cells in a row that a pass may fail to decide

_Method = Callable[[list[tuple[int, int]], int, Clock], Iterator[Grid | None]]


class AmbiguityMap(NamedTuple):
    grid: Grid  # the first solution, with `?` on each cell known to differ in another
    partial: bool  # time ran out, so other cells may differ too


def map_ambiguity(puzzle: Puzzle, solutions: Sequence[Grid], clock: Clock) -> AmbiguityMap:
    board, partial = DeductionBoard(puzzle, clock), False
    first = board.masks(solutions[0])
    varying: set[int] = set()
    try:
        for solution in solutions[1:]:
            varying.update((board.masks(solution) != first).nonzero()[0].tolist())
            clock.check()
        board.settle()
        _Questions(board, solutions[0], varying).answer_all()
    except OutOfTimeError:
        partial = True
    return AmbiguityMap(with_symbols(solutions[0], dict.fromkeys(varying, UNKNOWN)), partial)


class _Questions:
    """For each open cell that is not yet known to vary: does a solution differ there from the first?"""

    def __init__(self, board: DeductionBoard, first: Grid, varying: set[int]) -> None:
        self._board, self._solution, self._varying = board, first, varying
        self._first = board.masks(first)
        self._order = board.open_cells()
        Random(0).shuffle(self._order)  # neighbours fare alike, so a few cells in a row would tell little

    def answer_all(self) -> None:
        board, effort = self._board, 1
        if len(self._order) >= FEWEST_OPEN:
            trials = Trials(board.puzzle, board.cells)
            for grid in trials.sweep((), _SAMPLING_SWEEPS, board.clock):
                self._mark(grid)
            with suppress(OutOfTimeError):
                probe_and_weigh(board, trials, board.clock.budget(_PROBING_BUDGET))
            board.clock.check()
        regions: list[Region] = []
        while self._undecided():
            if len(board.open_cells()) >= FEWEST_OPEN:
                trials = Trials(board.puzzle, board.cells)
                if trials.can_sweep:
                    self._try_each(trials, trials.sweep, effort * _FIRST_SWEEPS)
                self._try_each(trials, trials.search, effort * _FIRST_LINE_SOLVES)
            undecided = set(self._undecided())
            regions = regions or [
                Region(board, cells) for cells in find_regions(board) if undecided.intersection(cells)
            ]
            for region in regions:
                self._ask_cadical(region, effort * _FIRST_CONFLICTS)
            effort *= 3

    def _undecided(self) -> list[int]:
        return list(filter(self._is_undecided, self._order))

    def _is_undecided(self, cell: int) -> bool:
        return cell not in self._varying and self._board.cells[cell] != self._first[cell]

    def _mark(self, grid: Grid) -> None:
        self._varying.update((self._board.masks(grid) != self._first).nonzero()[0].tolist())

    def _try_each(self, trials: Trials, method: _Method, budget: int) -> None:
        """One pass over the cells, which ends early once it decides too few of them."""
        patience = _PATIENCE
        for cell in filter(self._is_undecided, self._order):
            value = int(self._first[cell])
            patience -= 1
            for grid in islice(method([(cell, ~value)], budget, self._board.clock), 1):
                patience = min(patience + _PATIENCE // 2, 2 * _PATIENCE)
                if grid:
                    self._mark(grid)
                else:
                    self._board.narrow(cell, value)
                    trials.narrow([(cell, value)])
            if not patience:
                break
        self._order.reverse()  # so that the next pass begins with other cells

    def _ask_cadical(self, region: Region, conflicts: int) -> None:
        board, first = self._board, region.filling_of(self._solution)
        literals = dict(zip(region.cells, region.literals(first), strict=True))
        region.add([literal] for cell, literal in literals.items() if board.cells[cell] == self._first[cell])
        for cell in filter(self._is_undecided, region.cells):
            answer = region.solve([-literals[cell]], board.clock, conflicts)
            if answer:
                self._varying.update(region.differences(first, region.values()))
            elif answer is False:
                region.add([[literals[cell]]])
                board.narrow(cell, int(self._first[cell]))
