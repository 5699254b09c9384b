"""The solutions of an ambiguous puzzle, one independent region at a time.

Open cells that share no line, even through others, cannot affect each other. So the solutions are
every combination of each region's own, and maps and smallest fixes can be made region by region.
A *filling* is one solution of a region, and its *rivals* are the others.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from nonobatch.editorial.board import DeductionBoard, lines_through
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.formula import ClueFormula
from nonobatch.editorial.sat import TRUE
from nonobatch.editorial.trials import Trials
from nonobatch.puzzle import UNKNOWN, Grid, Puzzle

_PATIENCE = 5.0  # the budget to look for fewer wrong marks, once some are found
# In a region of this many cells, windows look for a rival first, and sweeps and search look for one that
# CaDiCaL does not find at once.
_FEWEST_FOR_TRIALS = 300
_WINDOW_LINE_SOLVES, _AT_ONCE, _SWEEPS, _LINE_SOLVES = 5000, 50, 240, 100_000

Filling = tuple[int, ...]  # a mask for each cell of a region


class Region(ClueFormula):
    """Open cells of a settled board, under the clues of the lines through them."""

    def __init__(self, board: DeductionBoard, cells: list[int], solution: Grid | None = None) -> None:
        """With any `solution` of the whole puzzle, rivals are also sought by windows."""
        super().__init__(board, cells)
        self._solution = solution
        self.require({line: TRUE for cell in cells for line in lines_through(board.puzzle, cell)})
        self._unlike: dict[Filling, int] = {}
        self._masks = board.cells.copy() if len(cells) >= _FEWEST_FOR_TRIALS else None  # `board` will change
        self._rival: Filling | None = None  # that the fast solver has found since the last `solve`

    def solve(self, assumptions: Sequence[int], clock: Clock, conflicts: int | None = None) -> bool | None:
        self._rival = None
        return super().solve(assumptions, clock, conflicts)

    def values(self) -> Filling:
        return self._rival or super().values()

    def filling_of(self, grid: Grid) -> Filling:
        return tuple(self.board.masks(grid)[self.cells].tolist())

    def literals(self, filling: Filling) -> list[int]:
        return list(map(self.has, self.cells, filling))

    def unlike(self, filling: Filling) -> int:
        """An assumption that rules this filling out."""
        if filling not in self._unlike:
            self._unlike[filling] = self.variable()
            self.add([[-self._unlike[filling], *(-literal for literal in self.literals(filling))]])
        return self._unlike[filling]

    def more_fillings(self, seen: list[Filling], clock: Clock) -> Iterator[Filling]:
        """Each filling that is not among `seen`, to which it is added."""
        while self.solve(list(map(self.unlike, seen)), clock):
            seen.append(self.values())
            yield seen[-1]

    def has_rival(
        self,
        filling: Filling,
        kept: Iterable[int],
        clock: Clock,
        conflicts: int | None = None,
        differing_at: int | None = None,
    ) -> bool | None:
        """Whether another filling agrees with this one on the `kept` cells. If so, `values` gives it.

        The answer comes sooner if the caller knows a cell on which any such rival differs.
        """
        values = dict(zip(self.cells, filling, strict=True))
        masks = [(cell, values[cell]) for cell in kept]
        assumptions = [self.has(*each) for each in masks]
        if rival := self._rival_by_windows(filling, masks, differing_at, clock):
            self._rival = rival
            return True
        if differing_at is None:
            assumptions.insert(0, self.unlike(filling))
        else:
            assumptions.append(-self.has(differing_at, values[differing_at]))
            masks.append((differing_at, ~values[differing_at]))
        if self._masks is not None:
            if (answer := self.solve(assumptions, clock, _AT_ONCE)) is not None:
                return answer
            trials = self._trials
            for grid in chain(trials.sweep(masks, _SWEEPS, clock), trials.search(masks, _LINE_SOLVES, clock)):
                if grid is None:
                    return False
                if (found := self.filling_of(grid)) != filling:
                    self._rival = found
                    return True
        return self.solve(assumptions, clock, conflicts)

    @cached_property
    def _trials(self) -> Trials:
        assert self._masks is not None
        return Trials(self.board.puzzle, self._masks)

    def _rival_by_windows(
        self, filling: Filling, masks: list[tuple[int, int]], differing_at: int | None, clock: Clock
    ) -> Filling | None:
        if self._masks is None or self._solution is None:
            return None
        start = self.board.masks(self._solution)
        start[self.cells] = filling
        wanted = np.zeros(len(start), np.bool_)
        wanted[self.cells if differing_at is None else differing_at] = True
        grid = self._trials.vary(masks, self.board.grid(start), wanted, _WINDOW_LINE_SOLVES, clock)
        return self.filling_of(grid) if grid else None

    def differences(self, one: Filling, other: Filling) -> list[int]:
        return [cell for cell, mine, theirs in zip(self.cells, one, other, strict=True) if mine != theirs]


def find_regions(board: DeductionBoard) -> Iterator[list[int]]:
    """The open cells, grouped."""
    on_line: dict[int, list[int]] = {}
    for cell in board.open_cells():
        board.clock.check()
        for line in lines_through(board.puzzle, cell):
            on_line.setdefault(line, []).append(cell)
    while on_line:
        cells: set[int] = set()
        waiting = {next(iter(on_line))}
        while waiting:
            board.clock.check()
            found = on_line.pop(waiting.pop())
            cells.update(found)
            waiting |= on_line.keys() & set(
                chain.from_iterable(lines_through(board.puzzle, c) for c in found)
            )
        yield sorted(cells)


def wrong_marks(puzzle: Puzzle, marks: Grid, clock: Clock) -> list[tuple[int, int]]:
    """The fewest marked cells to erase so that a solution has all the others. The puzzle must have one."""
    board = DeductionBoard(puzzle, clock)
    board.settle()
    masks = board.masks(marks)
    marked = {cell for cell, symbol in enumerate("".join(marks)) if symbol != UNKNOWN}
    wrong = {cell for cell in marked if not board.cells[cell] & masks[cell]}
    for cells in find_regions(board):
        if doubtful := sorted(marked.intersection(cells) - wrong):
            region = Region(board, cells)
            erased = [-region.has(cell, int(masks[cell])) for cell in doubtful]
            if not region.solve([-literal for literal in erased], clock):
                region.fewest(erased, region.limits(erased, len(erased)), clock, _PATIENCE)
                wrong.update(
                    cell for cell, literal in zip(doubtful, erased, strict=True) if region.holds(literal)
                )
    return [divmod(cell, puzzle.width) for cell in sorted(wrong)]
