"""The fewest cells to give away so that one grade's reasoning solves a puzzle.

Regions share no line, so each is done alone. A greedy choice is quick and always ends. It is then shrunk
by implicit hitting sets: find fewer cells that hit every core seen so far, and either they solve the
region or they show a new core.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from nonobatch.editorial.board import Masks, count_open, open_in
from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.editorial.regions import Region, find_regions
from nonobatch.editorial.repair.givens import MOST_FILLINGS, Given, fix_of_givens
from nonobatch.editorial.repair.result import Repair
from nonobatch.editorial.sat import Sat
from nonobatch.editorial.stall import Reasoner
from nonobatch.puzzle import Grid


def give_until_solved(
    reasoner: Reasoner, stalled: Masks, picture: Grid, keep_picture: bool, clock: Clock, patience: float
) -> Repair:
    """Unless `keep_picture`, another solution takes the place of `picture` if it needs fewer cells."""
    board = reasoner.board
    board.cells[:], solution = stalled, board.masks(picture)
    regions = sorted(find_regions(board), key=len)
    choices = [_Choice(reasoner, stalled, solution, cells) for cells in regions]
    board.clock = clock.budget(patience)
    for choice in choices:
        with suppress(OutOfTimeError):
            choice.shrink(keep_picture)
    is_proven = all(choice.proven for choice in choices)
    return fix_of_givens(board, picture, choices, is_proven, clock, patience)


class _Choice:
    """For one region: a filling, and cells with which the reasoning finds it."""

    def __init__(self, reasoner: Reasoner, stalled: Masks, solution: Masks, region: list[int]) -> None:
        self._reasoner = reasoner
        self._region = region
        self._stalled = stalled[region]
        self._solution = solution
        self._ties: list[Given] = []  # as few cells, for other fillings
        self._cells = self._give_greedily(solution)
        self.proven = len(self._cells) == 1

    @property
    def given(self) -> Given:
        return self._given(self._solution, self._cells)

    @property
    def _state(self) -> Masks:
        """The stall, with the other regions solved. It is not kept, as there may be thousands of regions."""
        state = self._solution.copy()
        state[self._region] = self._stalled
        return state

    def shrink(self, keep_picture: bool) -> None:
        if not self.proven:
            for cells in self._fewer(self._solution, self._cells, len(self._cells)):
                self._cells = cells
        for solution in () if keep_picture else self._other_solutions():
            if solution is None:
                return
            cells = self._give_greedily(solution)
            cells = [cells, *self._fewer(solution, cells, len(self._cells))][-1]
            if len(cells) < len(self._cells):
                self._solution, self._cells, self._ties = solution, cells, []
            elif len(cells) == len(self._cells):
                self._ties.append(self._given(solution, cells))
            if len(self._cells) == 1:
                self.proven = True
                if self._ties:
                    return
        self.proven = True

    def alternatives(self, clock: Clock) -> Iterator[Given]:
        """Other fillings that take as few cells, and then the choices that differ in one cell."""
        yield from self._ties
        reasoner, solution = self._reasoner, self._solution
        reasoner.board.clock = clock
        for dropped in self._cells:
            kept = [cell for cell in self._cells if cell != dropped]
            state = reasoner.give(self._state, kept, solution)
            for cell in _painted_first(open_in(reasoner.core(state, solution)), solution):
                if cell != dropped and not count_open(reasoner.give(state, [cell], solution)):
                    yield self._given(solution, [*kept, cell])

    def _given(self, solution: Masks, cells: list[int]) -> Given:
        return Given(self._region, tuple(solution[self._region].tolist()), cells)

    def _give_greedily(self, solution: Masks) -> list[int]:
        reasoner, state, cells = self._reasoner, self._state, list[int]()
        while left := open_in(state):
            implied, outcomes = np.zeros(len(state), np.bool_), {}
            for cell in _painted_first(left, solution):
                if not implied[cell]:  # a cell that follows from another cannot lead further
                    after = reasoner.give(state, [cell], solution, look_ahead=False)
                    implied |= after == solution
                    outcomes[cell] = count_open(after)
            cells.append(min(outcomes, key=outcomes.__getitem__))
            state = reasoner.give(state, cells[-1:], solution)
        return cells

    def _fewer(self, solution: Masks, cells: list[int], below: int) -> Iterator[list[int]]:
        """Ever smaller choices. When they end, none is smaller than both the last and `below`."""
        reasoner, clock = self._reasoner, self._reasoner.board.clock
        for cell in list(cells):
            others = [other for other in cells if other != cell]
            if others and not count_open(reasoner.give(self._state, others, solution)):
                yield (cells := others)
        if (below := min(below, len(cells))) == 1:
            return
        sat = Sat()
        given = dict(zip(self._region, sat.variables(len(self._region)), strict=True))
        limits = sat.limits(list(given.values()), below)
        sat.prefer(-literal for literal in given.values())
        turn = 0
        while below > 1 and sat.solve([limits[below - 1]], clock):
            cells = [cell for cell, literal in given.items() if sat.holds(literal)]
            state = reasoner.give(self._state, cells, solution)
            while left := open_in(state):  # cores that share no cell raise the bound soonest
                turn += 1
                core = open_in(reasoner.core(state, solution, _shuffled(left, turn)))
                sat.add([[given[cell] for cell in core]])
                cells.append(_painted_first(core, solution)[0])
                state = reasoner.give(state, cells[-1:], solution)
            if len(cells) < below:
                below = len(cells)
                yield cells

    def _other_solutions(self) -> Iterator[Masks | None]:
        """The solution with each other filling of the region, and then None if there are too many."""
        board, solution = self._reasoner.board, self._solution
        board.cells[:] = self._state
        seen = [tuple(solution[self._region].tolist())]
        others = Region(board, self._region).more_fillings(seen, board.clock)
        for filling in islice(others, MOST_FILLINGS):
            other = solution.copy()
            other[self._region] = filling
            yield other
        if next(others, None):
            yield None


def _painted_first(cells: list[int], solution: Masks) -> list[int]:
    """In print, a painted cell is plainer to see than a mark for a blank one."""
    return sorted(cells, key=lambda cell: solution[cell] == 1)


def _shuffled(cells: list[int], turn: int) -> list[int]:
    """Another order each turn, so that the cores differ, but the same orders in every run."""
    return sorted(cells, key=lambda cell: hash((turn, cell)))
