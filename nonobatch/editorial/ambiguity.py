"""Which cells differ between any two solutions, without listing the solutions.

A cell differs between some two exactly if some solution differs there from the first. So ask for one:
an answer marks every cell on which it differs, and a refutation settles the cell and helps the rest.

Sampled solutions, probing and weighing answer for many cells. Several methods then take turns at the rest,
and the next turn goes to the one that has lately needed least time for a cell. In a drawing, windows
find most of the cells that vary and weighing refutes the others; random grids need sweeps and CaDiCaL.
Only the order of work depends on the clock, so a whole map is always the same.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from random import Random
from typing import NamedTuple

import numpy as np

from nonobatch.editorial.board import DeductionBoard, with_symbols
from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.editorial.regions import Region, find_regions
from nonobatch.editorial.trials import FEWEST_OPEN, Flags, Trials, probe_and_weigh
from nonobatch.puzzle import UNKNOWN, Grid, Puzzle

_SAMPLING_SWEEPS = 2000  # a solution of a random puzzle takes about 40
_PROBING_BUDGET = 1.5
_WINDOW_LINE_SOLVES = 20_000  # a turn
# For one cell. Each pass over the cells triples these: easy cells go first, so a partial map shows the most.
_FIRST_SWEEPS, _FIRST_LINE_SOLVES, _FIRST_STEPS, _FIRST_CONFLICTS = 180, 40_000, 80, 300
# The share of its time that counts against a method. CaDiCaL keeps what it learns in a turn that fails.
_WINDOWS_CHARGE, _CADICAL_CHARGE = 0.5, 0.25
_FIRST_COST = 0.003  # seconds a cell; windows go first, and stay below this for most of a drawing

_Method = Callable[[list[tuple[int, int]], int, Clock], Iterator[Grid | None]]


class AmbiguityMap(NamedTuple):
    grid: Grid  # the first solution, with `?` on each cell known to differ in another
    partial: bool  # time ran out, so other cells may differ too


def map_ambiguity(puzzle: Puzzle, solutions: Sequence[Grid], clock: Clock) -> AmbiguityMap:
    questions, partial = _Questions(DeductionBoard(puzzle, clock), solutions[0]), False
    try:
        for solution in solutions[1:]:
            questions.mark(solution)
            clock.check()
        questions.answer_all()
    except OutOfTimeError:
        partial = True
    varying = questions.varies.nonzero()[0].tolist()
    return AmbiguityMap(with_symbols(solutions[0], dict.fromkeys(varying, UNKNOWN)), partial)


class _Questions:
    """For each open cell that is not yet known to vary: does a solution differ there from the first?

    Each method is a generator, which takes one turn for each `next`.
    """

    def __init__(self, board: DeductionBoard, first: Grid) -> None:
        self._board, self._solution, self._latest = board, first, first
        self._first = board.masks(first)
        self.varies = np.zeros(len(self._first), np.bool_)
        self._trials: Trials | None = None  # on few open cells, CaDiCaL works alone
        self._random = Random(0)

    def mark(self, solution: Grid) -> None:
        self.varies |= self._board.masks(solution) != self._first
        self._latest = solution

    def answer_all(self) -> None:
        self._board.settle()
        charges = self._start_trials() if len(self._board.open_cells()) >= FEWEST_OPEN else {}
        charges[self._ask_cadical()] = _CADICAL_CHARGE
        costs, left = dict.fromkeys(charges, _FIRST_COST), self._count_undecided()
        while left:
            method, began, before = min(costs, key=costs.__getitem__), time.process_time(), left
            next(method)
            left = self._count_undecided()
            spent = charges[method] * max(time.process_time() - began, 1e-5)
            costs[method] = (costs[method] + spent) / (1 + before - left)

    def _start_trials(self) -> dict[Iterator[None], float]:
        """Sample, probe and weigh. Returns the methods for what is left, with their charges."""
        board, trials = self._board, Trials(self._board.puzzle, self._board.cells)
        if trials.suits_sweeps:
            for grid in trials.sweep((), _SAMPLING_SWEEPS, board.clock):
                self.mark(grid)
        with suppress(OutOfTimeError):
            probe_and_weigh(board, trials, board.clock.budget(_PROBING_BUDGET))
        board.clock.check()
        if len(board.open_cells()) < FEWEST_OPEN:
            return {}
        trials = self._trials = Trials(board.puzzle, board.cells)
        charges = {self._try_windows(): _WINDOWS_CHARGE}
        if trials.can_sweep:
            charges[self._try_each(trials.sweep, _FIRST_SWEEPS)] = 1.0
        charges[self._try_each(trials.search, _FIRST_LINE_SOLVES)] = 1.0
        charges[self._try_each(trials.refute, _FIRST_STEPS)] = 1.0
        return charges

    def _undecided(self) -> Flags:
        undecided: Flags = (self._board.cells != self._first) & ~self.varies
        return undecided

    def _count_undecided(self) -> int:
        return int(np.count_nonzero(self._undecided()))

    def _passes(self, budget: int) -> Iterator[tuple[int, int]]:
        """The undecided cells, again and again, each with its budget."""
        for passes in count():
            cells = self._undecided().nonzero()[0].tolist()
            self._random.shuffle(cells)  # neighbours fare alike, so a few cells in a row would tell little
            for cell in cells:
                if not self.varies[cell] and self._board.cells[cell] != self._first[cell]:
                    yield cell, budget * 3**passes

    def _settle(self, cell: int) -> None:
        self._board.narrow(cell, value := int(self._first[cell]))
        if self._trials:
            self._trials.narrow([(cell, value)])

    def _look_near_latest(self) -> None:
        """A solution that was hard to find often has neighbours that decide further cells."""
        clock, wanted = self._board.clock, self._undecided()
        if grid := self._trials and self._trials.vary((), self._latest, wanted, _WINDOW_LINE_SOLVES, clock):
            self.mark(grid)

    def _try_windows(self) -> Iterator[None]:
        while True:
            self._look_near_latest()
            yield

    def _try_each(self, method: _Method, first_budget: int) -> Iterator[None]:
        for cell, budget in self._passes(first_budget):
            for grid in islice(method([(cell, ~int(self._first[cell]))], budget, self._board.clock), 1):
                if grid:
                    self.mark(grid)
                    self._look_near_latest()
                else:
                    self._settle(cell)
            yield

    def _ask_cadical(self) -> Iterator[None]:
        board, first = self._board, self._first
        groups = list(find_regions(board))
        group_of = {cell: number for number, cells in enumerate(groups) for cell in cells}
        regions: dict[int, Region] = {}
        told = board.cells == first  # the cells that every formula knows to be settled
        for cell, conflicts in self._passes(_FIRST_CONFLICTS):
            for other in ((board.cells == first) & ~told).nonzero()[0].tolist():
                told[other] = True
                if region := regions.get(group_of[other]):
                    region.add([[region.has(other, int(first[other]))]])
            if (number := group_of[cell]) not in regions:
                regions[number] = Region(board, groups[number])
            region = regions[number]
            answer = region.solve([-region.has(cell, int(first[cell]))], board.clock, conflicts)
            if answer:
                masks = first.copy()
                masks[region.cells] = region.values()
                self.mark(board.grid(masks))
                self._look_near_latest()
            elif answer is False:
                self._settle(cell)
            yield
