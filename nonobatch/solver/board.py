"""The board: which values each cell may still take, held twice, by row and by column.

A line has one bit mask for each value, in `words` words of `WORD` bits. Kernels change `masks`
freely, then either `commit` the change, which puts it on the trail, or `roll_back` to `settled`.
"""

from __future__ import annotations

from array import array
from itertools import chain
from typing import ClassVar

from nonobatch.kernels import Bytes, Count, Ints, Struct, call, entry, inline, ints, kernel
from nonobatch.kernels.bits import count_bits, lowest_bit
from nonobatch.puzzle import UNKNOWN, Grid, Puzzle

WORD = 62  # two spare bits keep every sum and mask a positive int64
FULL = (1 << WORD) - 1
ROWS, COLUMNS = 0, 1
UNDECIDED = ord(UNKNOWN)  # a cell's value in `picture` while it has several

_CACHE_WORDS = 1 << 16


class Board(Struct):
    height: int
    width: int
    values: int  # colours, and blank
    words: int  # in one mask, which has room for two positions past the longest line
    is_narrow: int  # 1 in a `NarrowBoard`; a constant, so that other boards' kernels leave its code out
    first_block: Ints  # (lines + 1,): where each line's blocks begin in the arrays below
    length: Ints  # (blocks,)
    color: Ints  # (blocks,)
    window: Ints  # (blocks, words): the starts that a branch's decisions forbid
    starts: Ints  # (blocks, words): the starts found possible by the last `place_blocks`
    masks: Ints  # (lines, values, words)
    dirty: Ints  # (2, words): rows and columns that wait for line logic
    touched: Ints  # (2, words): rows and columns that may differ from `settled`
    scratch: Ints  # (most blocks in a line + 4, words)
    cache: Ints  # (lines, 2 ** cache_bits, 2, values, words): a line before and after line logic
    cache_bits: int
    picture: Bytes  # (height, width): values on their way to or from Python
    settled: Ints  # like `masks`, as of the last commit
    trail: Ints  # (entries, 2): an index into `settled`, and the word that it held
    trail_size: Count
    line_solves: Count
    removed: Count  # values that line logic has ruled out

    constants: ClassVar[dict[str, int]] = {"is_narrow": 0}
    puzzle: Puzzle

    @staticmethod
    def of(puzzle: Puzzle) -> Board:
        """A board on which everything is possible but for the given cells, with every line dirty."""
        clues, height, width, values = puzzle.clues, puzzle.height, puzzle.width, puzzle.colors + 1
        words = (max(height, width) + 1) // WORD + 1
        counts = array("q", [0, *map(len, clues)])
        length = array("q", list(chain.from_iterable(clues)))
        colors = array("q", chain.from_iterable(puzzle.clue_colors)) if values > 2 else ints(len(length))
        board = _SHAPES.get((values > 2, words), Board)(
            height=height,
            width=width,
            values=values,
            words=words,
            first_block=counts,
            length=length,
            color=colors,
            window=ints(len(length) * words),
            starts=ints(len(length) * words),
            masks=ints(len(clues) * values * words),
            dirty=ints(2 * words),
            touched=ints(2 * words),
            scratch=ints((max(counts) + 4) * words),
            cache=ints(2 * len(clues) * values * words),
            cache_bits=0,
            picture=array("B", bytes(height * width)),
        )
        board.puzzle = puzzle
        call(open_up, board)
        if puzzle.givens is not None:
            board.show(puzzle.givens)
            call(_fix_picture, board)
        return board

    def prepare_for_trials(self, few: bool = False) -> None:
        """Allocate what trials need, and line logic alone does not. A `few` of them repay no cache."""
        cells = self.height * self.width
        self.set(settled=ints(len(self.masks)), trail=ints(4 * cells * (self.values - 1)))
        memoryview(self.settled)[:] = memoryview(self.masks)
        self.set(touched=ints(2 * self.words))
        if not few:
            self.clear_cache()

    def clear_cache(self) -> None:
        entries = _CACHE_WORDS * self.words**2 // (2 * len(self.masks))
        bits = min(max(entries.bit_length() - 1, 2), max(self.height, self.width), 10)
        self.set(cache=ints(2 * len(self.masks) << bits), cache_bits=bits)

    def show(self, grid: Grid) -> None:
        """Put a grid where kernels can see it, in `picture`."""
        table = bytes.maketrans(self.puzzle.symbols.encode(), bytes(range(self.values)))
        memoryview(self.picture)[:] = "".join(grid).encode().translate(table)

    def grid(self) -> Grid:
        """The board as it stands, with `?` on each undecided cell."""
        call(draw_picture, self)
        return self.shown()

    def shown(self) -> Grid:
        table = self.puzzle.symbols.ljust(256, UNKNOWN).encode()
        cells, width = self.picture.tobytes().translate(table).decode(), self.width
        return tuple([cells[start : start + width] for start in range(0, len(cells), width)])


class NarrowBoard(Board):
    """Black and white, up to 60 cells a side."""

    constants: ClassVar[dict[str, int]] = {"values": 2, "words": 1, "is_narrow": 1}


class WideBoard(Board):
    """Black and white, up to 122 cells a side."""

    constants: ClassVar[dict[str, int]] = {"values": 2, "words": 2}


class NarrowColorBoard(Board):
    """Any number of colours, up to 60 cells a side."""

    constants: ClassVar[dict[str, int]] = {"words": 1}


# By whether there are colours, and by words.
_SHAPES: dict[tuple[bool, int], type[Board]] = {
    (False, 1): NarrowBoard,
    (False, 2): WideBoard,
    (True, 1): NarrowColorBoard,
}


@inline
def mask_at(board: Board, line: int, value: int) -> int:
    return (line * board.values + value) * board.words


@inline
def line_length(board: Board, line: int) -> int:
    return board.width if line < board.height else board.height


@inline
def first_cell(board: Board, line: int) -> int:
    """Cells are numbered row by row."""
    return line * board.width if line < board.height else line - board.height


@inline
def cell_step(board: Board, line: int) -> int:
    return 1 if line < board.height else board.width


@inline
def word_of(board: Board, position: int) -> int:
    return 0 if board.words == 1 else position // WORD


@inline
def bit_of(board: Board, position: int) -> int:
    return 1 << (position - word_of(board, position) * WORD)


@inline
def may_be(board: Board, line: int, position: int, value: int) -> bool:
    return board.masks[mask_at(board, line, value) + word_of(board, position)] & bit_of(board, position) != 0


@inline
def undecided_cells(board: Board, line: int, word: int) -> int:
    once = twice = 0
    for value in range(board.values):
        mask = board.masks[mask_at(board, line, value) + word]
        twice |= once & mask
        once |= mask
    return twice


@entry
def domain(board: Board, row: int, column: int) -> int:
    """The values that a cell may take, one bit each."""
    values = 0
    for value in range(board.values):
        values |= may_be(board, row, column, value) << value
    return values


@inline
def count_undecided_in(board: Board, line: int) -> int:
    count = 0
    for word in range(board.words):
        count += count_bits(undecided_cells(board, line, word))
    return count


@entry
def count_undecided(board: Board) -> int:
    count = 0
    for row in range(board.height):
        count += count_undecided_in(board, row)
    return count


@entry
def totals_agree(board: Board) -> bool:
    """Whether rows and columns ask for as many cells of each colour. A search is slow to see this."""
    for color in range(1, board.values):
        surplus = 0
        for block in range(board.first_block[board.height + board.width]):
            if board.color[block] == color:
                surplus += board.length[block] * (1 if block < board.first_block[board.height] else -1)
        if surplus:
            return False
    return True


@inline
def mark_dirty(board: Board, side: int, index: int) -> None:
    board.dirty[side * board.words + word_of(board, index)] |= bit_of(board, index)


@inline
def rule_out(board: Board, row: int, column: int, value: int) -> None:
    """The cell must have another value left."""
    board.masks[mask_at(board, row, value) + word_of(board, column)] &= ~bit_of(board, column)
    board.masks[mask_at(board, board.height + column, value) + word_of(board, row)] &= ~bit_of(board, row)
    mark_dirty(board, ROWS, row)
    mark_dirty(board, COLUMNS, column)


@inline
def assign(board: Board, row: int, column: int, value: int) -> None:
    """The value must still be possible."""
    if board.values == 2:
        rule_out(board, row, column, 1 - value)
    else:
        for other in range(board.values):
            if other != value:
                rule_out(board, row, column, other)


@entry
def restrict(board: Board, row: int, column: int, allowed: int) -> bool:
    """Keep only these of a cell's values. If that would leave none, return False and change nothing."""
    values = domain(board, row, column)
    if not values & allowed:
        return False
    for value in range(board.values):
        if (values & ~allowed) >> value & 1:
            rule_out(board, row, column, value)
    return True


@inline
def roll_back(board: Board) -> None:
    """Forget everything since the last commit."""
    size = board.values * board.words
    for group in range(2 * board.words):
        lines = board.touched[group] | board.dirty[group]
        board.touched[group] = board.dirty[group] = 0
        while lines:
            at = (first_line(board, group) + lowest_bit(lines)) * size
            lines &= lines - 1
            for index in range(size):
                board.masks[at + index] = board.settled[at + index]


@kernel
def commit(board: Board) -> None:
    """Make the changes since the last commit stay until an `undo`. No line may be dirty."""
    size = board.values * board.words
    for group in range(2 * board.words):
        lines = board.touched[group]
        board.touched[group] = 0
        while lines:
            at = (first_line(board, group) + lowest_bit(lines)) * size
            lines &= lines - 1
            for index in range(at, at + size):
                if board.settled[index] != board.masks[index]:
                    board.trail[board.trail_size] = index
                    board.trail[board.trail_size + 1] = board.settled[index]
                    board.trail_size += 2
                    board.settled[index] = board.masks[index]


@entry
def undo(board: Board, trail_size: int) -> int:
    """Go back to when the trail had this size. The lines that change are left in `touched`."""
    roll_back(board)
    while board.trail_size > trail_size:
        board.trail_size -= 2
        index = board.trail[board.trail_size]
        board.masks[index] = board.settled[index] = board.trail[board.trail_size + 1]
        line = index // (board.values * board.words)
        side = ROWS if line < board.height else COLUMNS
        line -= side * board.height
        board.touched[side * board.words + word_of(board, line)] |= bit_of(board, line)
    return 0


@inline
def first_line(board: Board, group: int) -> int:
    """The line for bit 0 of this word of `dirty` or `touched`."""
    return group * WORD if group < board.words else board.height + (group - board.words) * WORD


@inline
def low_bits(count: int) -> int:
    return (1 << min(max(count, 0), WORD)) - 1


@entry
def open_up(board: Board) -> int:
    """Make everything possible and every line dirty. `first_block` comes in as counts of blocks."""
    for line in range(board.height + board.width):
        board.first_block[line + 1] += board.first_block[line]
        for value in range(board.values):
            for word in range(board.words):
                cells = low_bits(line_length(board, line) - word * WORD)
                board.masks[mask_at(board, line, value) + word] = cells
    if board.values == 2:
        for block in range(board.first_block[board.height + board.width]):
            board.color[block] = 1
    for word in range(board.words):
        board.dirty[word] = low_bits(board.height - word * WORD)
        board.dirty[board.words + word] = low_bits(board.width - word * WORD)
    return 0


@entry
def _fix_picture(board: Board) -> int:
    for row in range(board.height):
        for column in range(board.width):
            value = board.picture[row * board.width + column]
            if value != UNDECIDED:
                restrict(board, row, column, 1 << value)
    return 0


@entry
def draw_picture(board: Board) -> int:
    for row in range(board.height):
        for column in range(board.width):
            values = domain(board, row, column)
            board.picture[row * board.width + column] = (
                UNDECIDED if values & (values - 1) else lowest_bit(values)
            )
    return 0
