"""Make an ambiguous puzzle unique by giving a few cells away.

A *rival* is any solution but the picture. Each rival must differ from it on a given cell. A greedy choice is
quick and always ends. It is then shrunk by implicit hitting sets: find fewer cells that hit every
rival seen so far, and either they leave no rival or they show a new one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, Protocol

from nonobatch.editorial.board import DeductionBoard
from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.editorial.regions import Filling, Region, find_regions
from nonobatch.editorial.repair.result import MOST_ALTERNATIVES, Repair, places_of
from nonobatch.editorial.sat import Sat
from nonobatch.editorial.trials import FEWEST_OPEN, Trials, probe_and_weigh
from nonobatch.puzzle import UNKNOWN, Grid, Puzzle

_RIVAL_BUDGET = 2000  # conflicts; if a rival is neither found nor refuted by then, another cell is given
MOST_FILLINGS = 100  # of one region, to try as its picture
_MOST_RIVALS = 300
# A region this large that needs more cells than this has too many fillings to list, and hitting sets seldom
# shrink its choice. They get short turns there, for as long as each gains a cell.
_LOOSE_REGION, _LOOSE_GIVENS, _LOOSE_TURN = 400, 6, 0.15
_MOST_TO_HIT = 10  # given cells; a turn is too short to find a smaller choice than more of them
_ALTERNATIVES_SHARE = 0.1  # of the patience


class Given(NamedTuple):
    """What a fix makes of one region."""

    region: list[int]
    filling: Filling
    cells: list[int]


class Choice(Protocol):
    @property
    def given(self) -> Given: ...

    def alternatives(self, clock: Clock) -> Iterator[Given]: ...


def give_cells(puzzle: Puzzle, picture: Grid, keep_picture: bool, clock: Clock, patience: float) -> Repair:
    """Unless `keep_picture`, another solution takes the place of `picture` if it needs fewer cells."""
    board = DeductionBoard(puzzle, clock)
    board.settle()
    with suppress(OutOfTimeError):  # only to break regions up
        if len(board.open_cells()) >= FEWEST_OPEN:
            probe_and_weigh(board, Trials(puzzle, board.cells), clock.budget(patience))
        else:
            board.clock = clock.budget(patience)
            board.look_ahead(picture)
    board.clock = clock
    choices = [_Choice(Region(board, cells, picture), picture, keep_picture) for cells in find_regions(board)]
    shrinking = clock.budget(patience)
    for choice in sorted(choices, key=lambda choice: len(choice.region.cells)):
        with suppress(OutOfTimeError):
            choice.shrink(shrinking)
    return fix_of_givens(board, picture, choices, all(choice.proven for choice in choices), clock, patience)


def fix_of_givens(
    board: DeductionBoard,
    picture: Grid,
    choices: Sequence[Choice],
    is_proven: bool,
    clock: Clock,
    patience: float,
) -> Repair:
    """The choices of all regions as one fix. Each of its alternatives differs in one region."""
    puzzle, chosen = board.puzzle, [choice.given for choice in choices]

    def fix(parts: Sequence[Given]) -> Repair:
        solution, givens = board.masks(picture), board.masks(puzzle.givens or (UNKNOWN * len(board.cells),))
        for part in parts:
            solution[part.region] = part.filling
        cells = [cell for part in parts for cell in part.cells]
        givens[cells] = solution[cells]
        repaired = replace(puzzle, givens=board.grid(givens.tolist()), goal=board.grid(solution.tolist()))
        return Repair(
            kind="givens",
            puzzle=repaired,
            original=puzzle,
            cells=places_of(cells, puzzle),
            proven_smallest=is_proven,
        )

    others: list[Repair] = []
    with suppress(OutOfTimeError):
        budget = clock.budget(_ALTERNATIVES_SHARE * patience)
        for at, choice in enumerate(choices[:MOST_ALTERNATIVES]):
            for other in islice(choice.alternatives(budget), max(1, MOST_ALTERNATIVES // len(choices))):
                if len(other.cells) == len(chosen[at].cells):
                    others.append(fix([*chosen[:at], other, *chosen[at + 1 :]]))
    return replace(fix(chosen), alternatives=tuple(others))


class _Choice:
    """For one region: a filling, and cells that are proven to leave no other."""

    def __init__(self, region: Region, picture: Grid, keep_picture: bool) -> None:
        self.region = region
        self._keep_picture = keep_picture
        self.filling = region.filling_of(picture)
        self.cells: list[int] = []
        self._seen = [self.filling]
        self._least = 0  # no fewer cells will do
        self._give_greedily(picture)

    @property
    def proven(self) -> bool:
        return len(self.cells) <= self._least

    @property
    def given(self) -> Given:
        return Given(self.region.cells, self.filling, self.cells)

    def alternatives(self, clock: Clock) -> Iterator[Given]:
        """Other fillings that the same cells force, and then the choices that differ in one cell."""
        region = self.region
        for filling in () if self._keep_picture else self._seen[:MOST_ALTERNATIVES]:
            if filling != self.filling and region.has_rival(filling, self.cells, clock) is False:
                yield Given(region.cells, filling, self.cells)
        for dropped in self.cells:
            kept = [cell for cell in self.cells if cell != dropped]
            if not region.has_rival(self.filling, kept, clock, differing_at=dropped):
                continue
            options = [cell for cell in region.differences(self.filling, region.values()) if cell != dropped]
            while options:
                cell = options.pop(0)
                if region.has_rival(self.filling, [*kept, cell], clock, differing_at=dropped):
                    differing = set(region.differences(self.filling, region.values()))
                    options = [cell for cell in options if cell in differing]
                else:
                    yield Given(region.cells, self.filling, [*kept, cell])

    def _give_greedily(self, picture: Grid) -> None:
        region, board = self.region, self.region.board
        values = dict(zip(region.cells, self.filling, strict=True))
        while (answer := region.has_rival(self.filling, self.cells, board.clock, _RIVAL_BUDGET)) is not False:
            if answer:
                self._least = 1
                self._seen.append(region.values())
                options = region.differences(self.filling, self._seen[-1])
            elif not (options := [cell for cell in region.cells if board.cells[cell] != values[cell]]):
                return  # line logic has finished the region
            painted_first = sorted(options, key=lambda cell: values[cell] == 1)
            self.cells.append(cell := board.most_decisive(painted_first, picture))
            board.narrow(cell, values[cell])

    def shrink(self, clock: Clock) -> None:
        for cell in list(self.cells) if not self.proven else ():
            others = [other for other in self.cells if other != cell]
            if self.region.has_rival(self.filling, others, clock, _RIVAL_BUDGET, differing_at=cell) is False:
                self.cells = others
        if self.proven:
            return
        if len(self.region.cells) >= _LOOSE_REGION and len(self.cells) > _LOOSE_GIVENS:
            self._shrink_by_turns(clock)
            return
        listed = not self._keep_picture and self._list_fillings(clock)
        settled = [
            self._hit_rivals(filling, clock) for filling in (list(self._seen) if listed else [self.filling])
        ]
        if all(settled) and (self._keep_picture or listed):
            self._least = len(self.cells)

    def _shrink_by_turns(self, clock: Clock) -> None:
        before = len(self.cells) + 1
        while len(self.cells) < min(before, _MOST_TO_HIT + 1) and not self.proven:
            before = len(self.cells)
            with suppress(OutOfTimeError):
                if self._hit_rivals(self.filling, clock.budget(_LOOSE_TURN)) and self._keep_picture:
                    self._least = len(self.cells)

    def _list_fillings(self, clock: Clock) -> bool:
        """True if `_seen` now holds them all."""
        more = self.region.more_fillings(self._seen, clock)
        while len(self._seen) <= MOST_FILLINGS:
            if not next(more, None):
                return True
        return False

    def _hit_rivals(self, filling: Filling, clock: Clock) -> bool:
        """Take this filling if fewer cells force it. True if it is proven that fewer still would not."""
        region, sat = self.region, Sat()
        given = dict(zip(region.cells, sat.variables(len(region.cells)), strict=True))
        limits = sat.limits(list(given.values()), len(self.cells))
        sat.prefer(-literal for literal in given.values())

        def hit(rival: Filling) -> list[int]:
            return [given[cell] for cell in region.differences(filling, rival)]

        sat.add(hit(rival) for rival in self._seen if rival != filling)
        for _ in range(_MOST_RIVALS):
            if self.proven or not sat.solve([limits[len(self.cells) - 1]], clock):
                return True
            cells = [cell for cell, literal in given.items() if sat.holds(literal)]
            if region.has_rival(filling, cells, clock):
                sat.add([hit(region.values())])
            else:
                self.filling, self.cells = filling, cells
        return False
