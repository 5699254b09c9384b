"""An engine written as a generator, which a slice of time may pause wherever it yields."""

from __future__ import annotations

import time
from abc import abstractmethod
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import TypeVar

from nonobatch.errors import EngineError
from nonobatch.puzzle import UNKNOWN, Grid, Puzzle, rows_of
from nonobatch.solver.attempt import Attempt, Effort
from nonobatch.solver.reasons import plain_fault

Result = TypeVar("Result")
Steps = Generator[None, None, Result]
Search = Generator[Grid | None, None, None]
Domains = list[int]  # for each cell, row by row, a mask of the values that it may take


@dataclass
class Meter:
    """What an engine's generator and its attempt tell each other."""

    until: float = 0.0  # the CPU clock at the end of this slice
    effort: Effort = Effort()  # noqa: RUF009


class Stepwise(Attempt):
    """The generator never refers to the attempt, so dropping one frees its memory and thread at once."""

    def __init__(self, puzzle: Puzzle, max_solutions: int, known: Iterable[Grid] = ()) -> None:
        super().__init__(puzzle, max_solutions, known)
        self._meter = Meter()
        self._failure: str | None = None
        self._search: Search | None = None

    @property
    def effort(self) -> Effort:
        return self._meter.effort

    @staticmethod
    @abstractmethod
    def _enumerate(puzzle: Puzzle, meter: Meter) -> Search:
        """Yield every solution, and None often between them. To return is to claim that there are no more."""

    def _is_plainly_unsolvable(self) -> bool:
        """Totals that disagree are a pigeonhole problem, which no search here would finish."""
        self.reason = plain_fault(self.puzzle)
        return bool(self.reason)

    def _work(self, until: float) -> bool:
        # A generator that has raised looks finished, and that must not pass for a proof.
        if self._failure is not None:
            raise EngineError(self._failure)
        if self._search is None:
            if self._is_plainly_unsolvable():
                return True
            self._search = self._enumerate(self.puzzle, self._meter)
        self._meter.until = until
        try:
            return self._resume(self._search)
        except BaseException as error:
            self._failure = str(error) or f"the {self.method} engine was interrupted"
            raise

    def _resume(self, search: Search) -> bool:
        for grid in search:
            if grid is not None and self._record(grid) and self._has_enough():
                search.close()
                return False
            if time.process_time() >= self._meter.until:
                return False
        return True


def given_domains(puzzle: Puzzle) -> Domains:
    masks = {symbol: 1 << value for value, symbol in enumerate(puzzle.symbols)}
    masks[UNKNOWN] = sum(masks.values())
    return [masks[cell] for cell in "".join(puzzle.givens or UNKNOWN * puzzle.width * puzzle.height)]


def cells_of_lines(puzzle: Puzzle) -> list[range]:
    """The cells of each row, then of each column."""
    width, size = puzzle.width, puzzle.width * puzzle.height
    rows = [range(first, first + width) for first in range(0, size, width)]
    return rows + [range(first, size, width) for first in range(width)]


def crossing_line(puzzle: Puzzle, line: int, position: int) -> tuple[int, int]:
    """The other line through a cell, and the cell's position in it."""
    return (puzzle.height + position, line) if line < puzzle.height else (position, line - puzzle.height)


def grid_of(puzzle: Puzzle, values: Iterable[int]) -> Grid:
    return rows_of("".join(map(puzzle.symbols.__getitem__, values)), puzzle.width)


def bits_of(mask: int) -> list[int]:
    bits = []
    while mask:
        bits.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return bits
