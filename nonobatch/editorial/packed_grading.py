"""`grading.rate` for packed puzzles that line logic solves, with a line in a machine word.

It makes the same rounds and counts the same looks, so its ratings are the same. Like `kernels`, it uses
none of the solver's code. A line is two masks: the cells that may be blank, and those that may be filled.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator

from nonobatch.editorial.grading import EXACT_LOOK, MARKING_A_CELL, Rating, line_rating
from nonobatch.editorial.kernels import EXACT, SIMPLE
from nonobatch.kernels import Bytes, Count, Ints, Struct, call, entry, inline, ints, kernel
from nonobatch.kernels.bits import highest_bit, lowest_bit
from nonobatch.tables.packed import LONGEST_SIDE, MOST_CLUE_BYTES


class WordGrid(Struct):
    height: Count
    width: Count
    clues: Bytes  # packed: the rows, and then the columns
    first: Ints  # (lines + 1,): where each line's blocks begin in `clues`
    blank: Ints  # (lines,)
    filled: Ints  # (lines,)
    not_blank: Ints  # (lines,): what the present round has ruled out
    not_filled: Ints  # (lines,)
    stale: Ints  # (strengths, sides): a bit for each row or column that must be read again
    changed: Ints  # (sides,): likewise, those that the present round has changed
    after_earlier: Ints  # (blocks in a line,): the starts that the blocks before each one leave it
    rounds: Count
    stalls: Count
    simple_looks: Count
    exact_looks: Count


def rate_line_solvable(puzzles: Iterable[tuple[int, int, bytes]]) -> Iterator[Rating]:
    """Each puzzle is its height, its width and its packed clues, and is known to have a solution."""
    grid = WordGrid(
        clues=array("B", bytes(2 * MOST_CLUE_BYTES)),
        **{
            name: ints(2 * LONGEST_SIDE + 1)
            for name in ("first", "blank", "filled", "not_blank", "not_filled")
        },
        stale=ints(4),
        changed=ints(2),
        after_earlier=ints(LONGEST_SIDE),
    )
    buffer = memoryview(grid.clues)
    for height, width, clues in puzzles:
        buffer[: len(clues)] = clues
        if not call(_solve_in_rounds, grid, height, width):
            raise ValueError("line logic does not solve this puzzle")
        work = MARKING_A_CELL * height * width + grid.simple_looks + EXACT_LOOK * grid.exact_looks
        yield line_rating(grid.rounds, grid.stalls, work)


@entry
def _solve_in_rounds(grid: WordGrid, height: int, width: int) -> bool:
    _start(grid, height, width)
    while True:
        while _round(grid, SIMPLE):
            grid.rounds += 1
        unfinished = 0
        for line in range(height + width):
            if grid.blank[line] & grid.filled[line]:
                unfinished += _looks(grid, line)
        grid.exact_looks += unfinished
        if not unfinished or not _round(grid, EXACT):
            return unfinished == 0
        grid.stalls += 1


@kernel
def _start(grid: WordGrid, height: int, width: int) -> None:
    grid.height, grid.width = height, width
    at = ended = 0
    while ended < height + width:
        grid.first[ended + 1] = at + 1
        ended += 1 if grid.clues[at] == 0 else 0
        at += 1
    for line in range(height + width):
        grid.blank[line] = grid.filled[line] = (1 << (width if line < height else height)) - 1
    for strength in range(2):
        grid.stale[2 * strength], grid.stale[2 * strength + 1] = (1 << height) - 1, (1 << width) - 1
    grid.rounds = grid.stalls = grid.exact_looks = 0
    grid.simple_looks = at


@inline
def _looks(grid: WordGrid, line: int) -> int:
    """One for each block and one for the line, as its clue has bytes."""
    return grid.first[line + 1] - grid.first[line]


@kernel
def _round(grid: WordGrid, strength: int) -> bool:
    """Read every stale line from the same grid, and only then narrow it. True if that changed a cell."""
    for side in range(2):
        lines = grid.stale[2 * strength + side]
        while lines:
            _read_word(grid, side * grid.height + lowest_bit(lines), strength)
            lines &= lines - 1
    grid.changed[0] = grid.changed[1] = 0
    for side in range(2):
        lines = grid.stale[2 * strength + side]
        while lines:
            _narrow(grid, side, lowest_bit(lines))
            lines &= lines - 1
    for side in range(2):
        lines = grid.stale[2 * strength + side] = grid.changed[side]
        grid.stale[2 * (1 - strength) + side] |= lines
        while lines:
            grid.simple_looks += _looks(grid, side * grid.height + lowest_bit(lines))
            lines &= lines - 1
    return (grid.changed[0] | grid.changed[1]) != 0


@inline
def _narrow(grid: WordGrid, side: int, index: int) -> None:
    """Take what was ruled out of a row or column from it, and from the lines across."""
    line, across = side * grid.height + index, (1 - side) * grid.height
    not_blank, not_filled = grid.not_blank[line], grid.not_filled[line]
    if not_blank | not_filled:
        grid.changed[side] |= 1 << index
        grid.changed[1 - side] |= not_blank | not_filled
        grid.blank[line] &= ~not_blank
        grid.filled[line] &= ~not_filled
    while not_blank:
        grid.blank[across + lowest_bit(not_blank)] &= ~(1 << index)
        not_blank &= not_blank - 1
    while not_filled:
        grid.filled[across + lowest_bit(not_filled)] &= ~(1 << index)
        not_filled &= not_filled - 1


@inline
def _read_word(grid: WordGrid, line: int, strength: int) -> None:
    """Set the line's `not_blank` and `not_filled`. A blank is imagined after its last cell."""
    blank, filled = grid.blank[line], grid.filled[line]
    grid.not_blank[line] = grid.not_filled[line] = 0
    if not blank & filled:
        return
    length = grid.width if line < grid.height else grid.height
    first, end, gaps = grid.first[line], grid.first[line + 1] - 1, blank | 1 << length
    ready = _on_over(1, gaps)
    for block in range(first, end):
        size = int(grid.clues[block])
        grid.after_earlier[block - first] = ready
        ready = _on_over((ready & _room_for(size, filled) & gaps >> size) << (size + 1), gaps)
    # Where the rest of the clue can begin, if blanks come first.
    before_later = _back_over(2 << length, gaps)
    after_a_gap, may_be_filled, overlaps = ready & before_later, 0, 0
    for block in range(end - 1, first - 1, -1):
        size, ready = int(grid.clues[block]), grid.after_earlier[block - first]
        room = _room_for(size, filled)
        starts = ready & room & gaps >> size & before_later >> (size + 1)
        before_later = _back_over(starts, gaps)
        after_a_gap |= ready & before_later
        if strength == SIMPLE:
            leftmost, rightmost = lowest_bit(starts), highest_bit(starts)
            starts = room & ((2 << rightmost) - (1 << leftmost))
            overlaps |= max(0, (1 << (leftmost + size)) - (1 << rightmost))
        may_be_filled |= _cells_under(size, starts)
    grid.not_blank[line] = blank & (overlaps if strength == SIMPLE else ~(after_a_gap >> 1))
    grid.not_filled[line] = filled & ~may_be_filled


@inline
def _on_over(places: int, gaps: int) -> int:
    """These places, and those that they reach by moving on over gaps. A carry runs along each gap."""
    return places | (gaps ^ (gaps + (places & gaps)))


@inline
def _back_over(places: int, gaps: int) -> int:
    for doubling in range(6):
        places |= gaps & places >> (1 << doubling)
        gaps &= gaps >> (1 << doubling)
    return places


@inline
def _room_for(size: int, cells: int) -> int:
    """The places from which `size` of these cells follow one another."""
    while size > 1:
        cells &= cells >> (size >> 1)
        size -= size >> 1
    return cells


@inline
def _cells_under(size: int, starts: int) -> int:
    while size > 1:
        starts |= starts << (size >> 1)
        size -= size >> 1
    return starts
