"""A picture whose pixels may be changed: what still keeps it from passing, and how much a change shows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nonobatch.editorial.board import Masks, cells_of, count_open, open_in, with_symbols
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.regions import find_regions
from nonobatch.editorial.repair.result import Repair, places_of, redrawn
from nonobatch.editorial.solving import find_repeatably
from nonobatch.editorial.stall import Reasoner
from nonobatch.puzzle import BLANK, UNKNOWN, Grid, Puzzle

# To choose a pixel, the greedy search estimates the gain from many changes, both in an obstacle's lines and
# on open cells. It then compares the best few exactly, by solving the puzzle from the start.
_MOST_ESTIMATED = 200
_MOST_COMPARED = 12

_AROUND = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))  # clockwise
_RESHAPING = 8

Changes = dict[int, str]  # a new symbol for each of some cells


class _Trial(NamedTuple):
    changes: Changes
    state: Masks  # where the reasoning stalls; line logic, if only uniqueness is asked for
    rival: Masks | None


class Canvas:
    """One board serves for every set of changes: only the clues of changed lines are replaced."""

    def __init__(self, puzzle: Puzzle, picture: Grid, require: str | None, clock: Clock) -> None:
        clock.check()
        clock.spend(puzzle.width * puzzle.height)
        self.puzzle, self._picture = puzzle, picture
        self.pixels = "".join(picture)
        self._given = {cell for cell, symbol in enumerate("".join(puzzle.givens or ())) if symbol != UNKNOWN}
        self._harms: dict[tuple[int, str], int] = {}
        self._require = require
        self._reasoner = Reasoner(puzzle, require or "line", clock, is_redrawn=True)
        self._board = self._reasoner.board
        self._solution = self._board.masks(picture)
        self._drawn: Changes = {}
        self._last: _Trial | None = None

    def painted(self, changes: Changes) -> Grid:
        return with_symbols(self._picture, changes)

    def use(self, clock: Clock) -> None:
        self._board.clock = clock

    def passes(self, changes: Changes) -> bool:
        outcome = self._try(changes)
        return not count_open(outcome.state) if self._require else outcome.rival is None

    def obstacles(self, changes: Changes) -> list[set[int]]:
        """Some obstacles of a picture that does not pass, the smallest first."""
        reasoner, (_, state, rival) = self._reasoner, self._try(changes)
        self._board.cells[:] = state
        found = []
        for region in list(find_regions(self._board)):
            if rival is not None:
                cells = [cell for cell in region if rival[cell] != self._solution[cell]]
            else:
                alone = self._solution.copy()
                alone[region] = state[region]
                cells = open_in(reasoner.core(alone, self._solution))
            found += [reasoner.lines_of(cells)] if cells else []
        return sorted(found, key=len)

    def finishing(self, changes: Changes) -> Iterator[Changes]:
        """Every fix that adds one pixel to `changes`, which are no fix. The least harmful come first."""
        cells = set.intersection(*map(self.cells_in, self.obstacles(changes)))
        stalled = self._try(changes)
        for option in self._options(cells, changes):
            if self._require and self._estimate(stalled, changes | option, look_ahead=True):
                continue
            if self.passes(changes | option):
                yield changes | option

    def most_promising_first(self, lines: set[int], changes: Changes) -> list[Changes]:
        stalled = self._try(changes)
        options = self._options(self.cells_in(lines), changes)
        return sorted(options, key=lambda option: self._estimate(stalled, changes | option))

    def most_helpful(self, changes: Changes) -> Changes | None:
        """With the one more pixel that lets the lines yield most. None if no pixel is left to change."""
        needed = self._options(self.cells_in(self.obstacles(changes)[0]), changes)[:_MOST_ESTIMATED]
        stalled = self._try(changes)
        others = [
            option for option in self._options(set(open_in(stalled.state)), changes) if option not in needed
        ]
        options = needed + others[:_MOST_ESTIMATED] if self._require else needed
        options.sort(key=lambda option: self._estimate(stalled, changes | option))

        def left_open(option: Changes) -> tuple[int, int, bool]:
            """Among equals, painting beats erasing: fuller lines have fewer placements."""
            self._draw(changes | option)
            left = count_open(self._reasoner.by_lines(self._reasoner.start))
            return left, self.harm(option), BLANK in option.values()

        return changes | min(options[:_MOST_COMPARED], key=left_open) if options else None

    def cells_in(self, lines: Iterable[int]) -> set[int]:
        return {cell for line in lines for cell in cells_of(self.puzzle, line)}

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

    def repair(self, changes: Changes, is_proven: bool) -> Repair:
        return Repair(
            kind="pixels",
            puzzle=redrawn(self.puzzle, self.painted(changes)),
            original=self.puzzle,
            cells=places_of(changes, self.puzzle),
            proven_smallest=is_proven or len(changes) == 1,
            _drawn_over=self._picture,
        )

    def _options(self, cells: set[int], changes: Changes) -> list[Changes]:
        """Every change of one of `cells` that is neither given nor changed yet, the least harmful first."""
        self._board.clock.spend(4 * len(cells) * self.puzzle.colors)
        free, symbols = sorted(cells - changes.keys() - self._given), self.puzzle.symbols
        options = [{cell: symbol} for cell in free for symbol in symbols if symbol != self.pixels[cell]]
        return sorted(options, key=self.harm)

    def _estimate(self, stalled: _Trial, changes: Changes, *, look_ahead: bool = False) -> int:
        """A lower bound on the cells left open after one more change: it goes on from the old stall."""
        self._draw(changes)
        state = stalled.state.copy()
        (cell,) = changes.keys() - stalled.changes.keys()
        is_open = state[cell] & (state[cell] - 1)
        state[cell] = self._solution[cell] | (state[cell] if is_open else 0)
        lines = self._reasoner.lines_of([cell])
        if look_ahead:
            return count_open(self._reasoner.finish(state, self._solution, lines))
        return count_open(self._reasoner.by_lines(state, lines))

    def _try(self, changes: Changes) -> _Trial:
        self._draw(changes)
        if self._last is None or self._last.changes != changes:
            state, rival = self._reasoner.finish(self._reasoner.start, self._solution), None
            if not self._require and count_open(state):
                picture = self.painted(changes)
                found = find_repeatably(redrawn(self.puzzle, picture), 2, self._board.clock)
                rival = next((self._board.masks(grid) for grid in found if grid != picture), None)
            self._last = _Trial(changes, state, rival)
        return self._last

    def _draw(self, changes: Changes) -> None:
        cells = {cell for cell, _ in changes.items() ^ self._drawn.items()}
        for cell in cells:
            self._solution[cell] = 1 << self.puzzle.symbols.index(changes.get(cell, self.pixels[cell]))
        self._drawn = changes
        for line in self._reasoner.lines_of(cells):
            places = cells_of(self.puzzle, line)
            self._board.set_clue(line, self._solution[places.start : places.stop : places.step].tolist())
