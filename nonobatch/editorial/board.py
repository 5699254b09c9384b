"""A part-solved grid, and the reasoning that narrows it."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nonobatch.editorial import kernels
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.kernels import EXACT, NO_LINE, LineBuffers
from nonobatch.kernels import call, ints, load
from nonobatch.puzzle import UNKNOWN, Grid, Puzzle, rows_of

Masks = NDArray[np.int64]

_NO_LIMIT = 2**62
_LINES_A_CALL = 64  # so that the clock is read often, even on the largest grids


class Reading(NamedTuple):
    """What one line yields. Cells are masks, as on the board."""

    cells: list[int]
    simple: list[int]
    exact: list[int]
    leftmost: list[int]
    rightmost: list[int]


class Trial(NamedTuple):
    """Where line logic leads from one supposed value."""

    cell: int
    value: int  # as a mask
    cells: Masks
    broken_line: int | None


class DeductionBoard:
    """`cells` holds, row by row, a bit mask of the values that each cell may take (bit 0 is blank)."""

    def __init__(self, puzzle: Puzzle, clock: Clock, *, is_redrawn: bool = False) -> None:
        """`is_redrawn` leaves room for whatever clues `set_clue` may make."""
        self.puzzle = puzzle
        self.clock = clock
        self.broken_line: int | None = None
        self._buffers = buffers = _buffers_for(puzzle, is_redrawn)
        self.cells, self._draft, self._queue = (
            np.frombuffer(buffer, np.int64) for buffer in (buffers.cells, buffers.draft, buffers.queue)
        )
        self._changed = np.frombuffer(buffers.queued, np.bool_)
        self._stale = np.ones((2, len(self._queue)), np.bool_)  # for SIMPLE and EXACT: lines to read again
        self._first_block, *self._blocks = (
            np.frombuffer(buffer, np.int64)
            for buffer in (buffers.first_block, buffers.size, buffers.color, buffers.gap)
        )
        # What the clock is charged for a call of a kernel, and for each line that it reads.
        self._call_work = 6 + len(self.cells) // 400
        self._line_work = 1 + max(puzzle.width, puzzle.height) // 30
        self.cells[:] = self.masks(puzzle.givens) if puzzle.givens else 2 ** len(puzzle.symbols) - 1

    def masks(self, grid: Grid) -> Masks:
        """A grid in the form of `cells`."""
        symbols = self.puzzle.symbols
        table = np.full(256, 2 ** len(symbols) - 1, np.int64)
        table[list(symbols.encode())] = 1 << np.arange(len(symbols), dtype=np.int64)
        return table[np.frombuffer("".join(grid).encode(), np.uint8)]

    def symbols(self, mask: int) -> str:
        return "".join(symbol for value, symbol in enumerate(self.puzzle.symbols) if mask >> value & 1)

    def open_cells(self) -> list[int]:
        return open_in(self.cells)

    def grid(self, masks: Sequence[int] | Masks | None = None) -> Grid:
        """The cells, or others in their form, as text with `?` on those still open."""
        cells = self.cells if masks is None else np.asarray(masks)
        text = np.full(len(cells), ord(UNKNOWN), np.uint8)
        for value, symbol in enumerate(self.puzzle.symbols):
            text[cells == 1 << value] = ord(symbol)
        return rows_of(text.tobytes().decode(), self.puzzle.width)

    def restart(self, cells: Masks, lines: Iterable[int] | None = None) -> None:
        """Go on from other cells, of which only `lines` may have something to yield, unless that is None."""
        self.cells[:], self.broken_line, self._stale[:] = cells, None, lines is None
        for line in lines or ():
            self._stale[:, line] = True

    def set_clue(self, line: int, cells: Sequence[int]) -> None:
        """Give a line the clue of these settled cells. `puzzle` keeps the old one."""
        runs = [(len(list(run)), value) for value, run in groupby(cells) if value != 1]
        sizes, colors = [size for size, _ in runs], [color for _, color in runs]
        gaps = [int(color == after) for color, after in zip(colors, [*colors[1:], 0], strict=False)]
        first, end, last = (int(self._first_block[at]) for at in (line, line + 1, -1))
        more = len(runs) - (end - first)
        for blocks, new in zip(self._blocks, (sizes, colors, gaps), strict=True):
            blocks[end + more : last + more] = blocks[end:last]
            blocks[first : end + more] = new
        self._first_block[line + 1 :] += more
        self.clock.spend(12 + len(cells) // 4)

    def read(self, line: int) -> Reading | None:
        """None if the line's clue cannot be placed."""
        buffers, blocks = self._buffers, self._buffers.first_block[line + 1] - self._buffers.first_block[line]
        if not (length := call(kernels.read_line, buffers, line)):
            return None
        cells = [masks[:length].tolist() for masks in (buffers.line, buffers.simple, buffers.exact)]
        return Reading(
            *cells, *[starts[:blocks].tolist() for starts in (buffers.leftmost, buffers.rightmost)]
        )

    def round(self, strength: int) -> bool:
        """Read every line from the same grid, so that no order matters. True if that narrowed a cell."""
        lines = self._stale[strength].nonzero()[0]
        self._queue[: len(lines)], self._draft[:], self._changed[:] = lines, self.cells, False
        self.clock.spend(self._call_work + len(lines) * self._line_work)
        for first in range(0, len(lines), _LINES_A_CALL):
            self.clock.check()
            broken = call(
                kernels.sweep, self._buffers, first, min(first + _LINES_A_CALL, len(lines)), strength
            )
            if broken != NO_LINE:
                self.broken_line = broken
                return False
        self.cells[:], self._stale[strength] = self._draft, False
        self._stale |= self._changed
        return bool(self._changed.any())

    def settle(self) -> bool:
        """Take line logic as far as it goes. False if it shows that there is no solution."""
        while self.round(EXACT):
            pass
        return self.broken_line is None

    def suppose(self, cell: int, value: int, limit: int | None = None) -> Trial:
        """Follow a value through at most `limit` lines of a settled board, which is left as it is."""
        self.clock.check()
        self._draft[:] = self.cells
        self._draft[cell] &= value
        row, column = divmod(cell, self.puzzle.width)
        broken = call(kernels.follow, self._buffers, row, column, limit or _NO_LIMIT)
        changed = int(np.count_nonzero(self._draft != self.cells))
        self.clock.spend(self._call_work + changed * self._line_work)
        return Trial(cell, value, self._draft.copy(), None if broken == NO_LINE else broken)

    def narrow(self, cell: int, values: int) -> None:
        """Narrow a cell of a settled board, and settle it again."""
        trial = self.suppose(cell, values)
        self.cells[:], self.broken_line = trial.cells, trial.broken_line

    def failed_trials(self, solution: Grid | Masks | None, limit: int | None = None) -> Iterator[Trial]:
        """One pass over the open cells of a settled board. The values of `solution` cannot fail."""
        safe = np.zeros_like(self.cells)
        if solution is not None:
            safe |= solution if isinstance(solution, np.ndarray) else self.masks(solution)
        for cell in self.open_cells():
            for value in bits(int(self.cells[cell] & ~safe[cell])):
                if self.cells[cell] & value and self.cells[cell] != value:
                    trial = self.suppose(cell, value, limit)
                    if trial.broken_line is not None:
                        yield trial
                    elif limit is None:
                        # A value that a consistent trial implies cannot fail either, so skip it.
                        safe |= np.where(trial.cells & (trial.cells - 1), 0, trial.cells)

    def most_decisive(self, cells: Iterable[int], solution: Grid) -> int:
        """The one of `cells` whose value in `solution` takes line logic furthest."""
        values = self.masks(solution)
        implied = np.zeros(len(values), np.bool_)
        best, most = -1, -1
        for cell in cells:
            if not implied[cell]:  # a cell that follows from another cannot lead further
                after = self.suppose(cell, int(values[cell])).cells
                implied |= after == values
                if (gain := int(np.count_nonzero(after != self.cells))) > most:
                    best, most = cell, gain
        return best

    def look_ahead(self, solution: Grid | Masks | None) -> None:
        """Rule out values of a settled board that line logic refutes, until none is left."""
        progress = True
        while progress:
            progress = False
            for trial in self.failed_trials(solution):
                self.narrow(trial.cell, ~trial.value)
                if self.broken_line is not None:
                    return
                progress = True


def warm_up(announce: Callable[[], None] | None = None) -> None:
    """Load the kernels, which no puzzle should pay for. `announce` is called if they must be compiled."""
    load("nonobatch.editorial", announce)


def bits(mask: int) -> list[int]:
    """Each value in a mask, as a mask of its own."""
    return [1 << value for value in range(mask.bit_length()) if mask >> value & 1]


def open_in(state: Masks) -> list[int]:
    cells: list[int] = np.flatnonzero(state & (state - 1)).tolist()
    return cells


def count_open(state: Masks) -> int:
    return int(np.count_nonzero(state & (state - 1)))


def with_symbols(grid: Grid, changes: Mapping[int, str]) -> Grid:
    """The grid with a new symbol in each of these cells, which are numbered row by row."""
    symbols = list("".join(grid))
    for cell, symbol in changes.items():
        symbols[cell] = symbol
    return rows_of("".join(symbols), len(grid[0]))


def cells_of(puzzle: Puzzle, line: int) -> range:
    """The numbers of a line's cells."""
    if line < puzzle.height:
        return range(line * puzzle.width, (line + 1) * puzzle.width)
    return range(line - puzzle.height, puzzle.width * puzzle.height, puzzle.width)


def lines_through(puzzle: Puzzle, cell: int) -> tuple[int, int]:
    return cell // puzzle.width, puzzle.height + cell % puzzle.width


def _buffers_for(puzzle: Puzzle, is_redrawn: bool) -> LineBuffers:
    cells, lines, side = puzzle.width * puzzle.height, len(puzzle.clues), max(puzzle.width, puzzle.height)
    colors = puzzle.clue_colors
    gaps = [
        line[block : block + 1] == line[block + 1 : block + 2]
        for line in colors
        for block in range(len(line))
    ]
    table = bytes((side // 2 + 2) ** 2)  # blocks and shifts together cannot pass the line's length by much
    room = array("q", [0]) * (2 * cells if is_redrawn else 0)
    return LineBuffers(
        width=puzzle.width,
        height=puzzle.height,
        first_block=array("q", accumulate(map(len, colors), initial=0)),
        size=array("q", chain.from_iterable(puzzle.clues)) + room,
        color=array("q", [1 << color for color in chain.from_iterable(colors)]) + room,
        gap=array("q", gaps) + room,
        cells=ints(cells),
        draft=ints(cells),
        queue=ints(lines),
        queued=array("B", bytes(lines)),
        **{name: ints(side + 1) for name in ("line", "simple", "exact", "leftmost", "rightmost")},
        **{name: array("B", table) for name in ("fits", "head_fits", "tail_fits")},
    )
