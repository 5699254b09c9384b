"""Swap cells of a picture until its puzzle has exactly the grade that is wanted.

A picture's *miss* says how far it is from that. If the grade's reasoning stalls, the miss grows with the
cells left open, and a swap moves one of those. If the next weaker reasoning solves it too, the miss falls
as that needs more looks at lines, which leads towards pictures on which it stalls. A swap is kept unless
the miss grows. Swaps keep the number of cells of each colour, and so the density.

The three reasonings reach the same fixpoints as `editorial.grading`, which is too slow to call after every
swap. Here a line is one bit mask for each value, of the cells that may take it, and is solved as
`solver.line` explains. All three are sound, so a picture that one of them finishes is the only solution.
"""

from __future__ import annotations

from nonobatch.kernels import Count, Ints, Struct, entry, inline, kernel
from nonobatch.kernels.bits import count_bits, highest_bit, lowest_bit

SIMPLE, LINE, LOOKAHEAD = range(3)
LONGEST_SIDE = 60  # a line, and two places after it, fit in a word
RANDOM_STATES = 2**31 - 1  # of Park and Miller's generator, which gives the same numbers everywhere

_RANDOM_FACTOR = 48271
_STALLED = 1 << 40  # a miss above this is too hard, and one below it too easy
_TRIES_FOR_A_PARTNER = 64


class Picture(Struct):
    width: int
    height: int
    values: int  # the colours and the blank
    grade: int
    cells: Ints  # (height, width): the value of each
    blocks: Ints  # (lines,): how many each has
    length: Ints  # (lines, LONGEST_SIDE): of each block
    color: Ints  # (lines, LONGEST_SIDE)
    gap: Ints  # (lines, LONGEST_SIDE): 1 if a blank must follow
    masks: Ints  # (lines, values): the cells that may take each value
    saved: Ints  # (lines, values): `masks` before a trial
    stale: Ints  # (2,): masks of the rows and of the columns to look at again
    kept: Ints  # (values,): what a look leaves of its line
    ready: Ints  # (LONGEST_SIDE,): for each block, the places that those before it allow
    starts: Ints  # (LONGEST_SIDE,): for each block, where it may start
    open_cells: Ints  # (height * width,): where the reasoning stalls on the picture last kept
    open_count: Count
    miss: Count
    futile_swaps: Count  # since the miss last fell
    looks: Count  # at lines, in all
    random: Count


@entry
def begin(picture: Picture) -> int:
    """Take up new `cells`, and return their miss."""
    for line in range(picture.height + picture.width):
        _count_blocks(picture, line)
    picture.futile_swaps = 0
    _keep(picture, _measure(picture))
    return picture.miss


@entry
def improve(picture: Picture, patience: int, until: int) -> int:
    """Swap until the miss is 0, `patience` swaps in a row have not lowered it, or `looks` reach `until`."""
    while picture.miss and picture.futile_swaps < patience and picture.looks < until:
        picture.futile_swaps += 1
        first = second = _pick(picture, 1)
        for _ in range(_TRIES_FOR_A_PARTNER):
            if picture.cells[first] == picture.cells[second]:
                second = _pick(picture, _random_below(picture, 4))
        _swap(picture, first, second)
        miss = _measure(picture)
        if miss < picture.miss:
            picture.futile_swaps = 0
        if miss <= picture.miss:
            _keep(picture, miss)
        else:
            _swap(picture, first, second)
    return picture.miss


@kernel
def _random_below(picture: Picture, end: int) -> int:
    picture.random = picture.random * _RANDOM_FACTOR % RANDOM_STATES
    return picture.random * end >> 31


@kernel
def _pick(picture: Picture, prefers_open: int) -> int:
    if prefers_open and picture.open_count:
        return picture.open_cells[_random_below(picture, picture.open_count)]
    return _random_below(picture, picture.width * picture.height)


@kernel
def _swap(picture: Picture, first: int, second: int) -> None:
    picture.cells[first], picture.cells[second] = picture.cells[second], picture.cells[first]
    _count_blocks(picture, first // picture.width)
    _count_blocks(picture, second // picture.width)
    _count_blocks(picture, picture.height + first % picture.width)
    _count_blocks(picture, picture.height + second % picture.width)


@kernel
def _count_blocks(picture: Picture, line: int) -> None:
    is_row = line < picture.height
    cell, step = (line * picture.width, 1) if is_row else (line - picture.height, picture.width)
    block, last = line * LONGEST_SIDE - 1, 0
    for place in range(_size(picture, line)):
        value = picture.cells[cell + place * step]
        if value and value == last:
            picture.length[block] += 1
        elif value:
            if block >= line * LONGEST_SIDE and picture.color[block] != value:
                picture.gap[block] = 0
            block += 1
            picture.length[block], picture.color[block], picture.gap[block] = 1, value, 1
        last = value
    picture.blocks[line] = block + 1 - line * LONGEST_SIDE


@kernel
def _keep(picture: Picture, miss: int) -> None:
    picture.miss, picture.open_count = miss, 0
    for row in range(picture.height):
        columns = _open_in(picture, row)
        while columns:
            picture.open_cells[picture.open_count] = row * picture.width + lowest_bit(columns)
            picture.open_count += 1
            columns &= columns - 1


@kernel
def _measure(picture: Picture) -> int:
    """Solve the picture's clues from an empty grid, and return its miss."""
    for line in range(picture.height + picture.width):
        for value in range(picture.values):
            picture.masks[line * picture.values + value] = (1 << _size(picture, line)) - 1
    if picture.grade != SIMPLE:
        before = picture.looks
        if not _reason(picture, picture.grade - 1):
            return _STALLED - (picture.looks - before)
    left_open = _reason(picture, picture.grade)
    return _STALLED + left_open if left_open else 0


@kernel
def _reason(picture: Picture, grade: int) -> int:
    """Take this reasoning as far as it goes, and count the cells left open."""
    picture.stale[0], picture.stale[1] = (1 << picture.height) - 1, (1 << picture.width) - 1
    _settle(picture, grade)
    while grade == LOOKAHEAD and _try_each_cell(picture):
        pass
    left_open = 0
    for row in range(picture.height):
        left_open += count_bits(_open_in(picture, row))
    return left_open


@kernel
def _try_each_cell(picture: Picture) -> bool:
    """Rule out each value from which line logic reaches a contradiction. True if there was one."""
    progress, size = False, (picture.height + picture.width) * picture.values
    for row in range(picture.height):
        for column in range(picture.width):
            for value in range(picture.values):
                is_possible = picture.masks[row * picture.values + value] >> column & 1
                if not is_possible or value == picture.cells[row * picture.width + column]:
                    continue
                for at in range(size):
                    picture.saved[at] = picture.masks[at]
                for other in range(picture.values):
                    if other != value:
                        _rule_out(picture, row, column, other)
                is_consistent = _settle(picture, LINE)
                for at in range(size):
                    picture.masks[at] = picture.saved[at]
                if not is_consistent:
                    picture.stale[0] = picture.stale[1] = 0
                    _rule_out(picture, row, column, value)
                    _settle(picture, LINE)
                    progress = True
    return progress


@kernel
def _rule_out(picture: Picture, row: int, column: int, value: int) -> None:
    picture.masks[row * picture.values + value] &= ~(1 << column)
    picture.masks[(picture.height + column) * picture.values + value] &= ~(1 << row)
    picture.stale[0] |= 1 << row
    picture.stale[1] |= 1 << column


@kernel
def _settle(picture: Picture, grade: int) -> bool:
    """Look at the stale rows, then the stale columns, and so on. False if a clue cannot be placed."""
    axis = 0
    while picture.stale[0] | picture.stale[1]:
        own, crossing = axis * picture.height, (1 - axis) * picture.height
        while picture.stale[axis]:
            number = lowest_bit(picture.stale[axis])
            picture.stale[axis] &= picture.stale[axis] - 1
            if not _look(picture, own + number, grade):
                return False
            for value in range(picture.values):
                at = (own + number) * picture.values + value
                lost = picture.masks[at] & ~picture.kept[value]
                picture.masks[at] ^= lost
                picture.stale[1 - axis] |= lost
                while lost:
                    picture.masks[(crossing + lowest_bit(lost)) * picture.values + value] &= ~(1 << number)
                    lost &= lost - 1
        axis = 1 - axis
    return True


@kernel
def _look(picture: Picture, line: int, grade: int) -> bool:
    """Fill `kept` with what the line's clue allows. False if it cannot be placed."""
    picture.looks += 1
    size, first, at = _size(picture, line), line * LONGEST_SIDE, line * picture.values
    blank = picture.masks[at] | 1 << size  # a blank is imagined after the last cell
    ready = _slide_right(1, blank)
    for block in range(picture.blocks[line]):
        length, gap = picture.length[first + block], picture.gap[first + block]
        starts = ready & _runs(picture.masks[at + picture.color[first + block]], length)
        if gap:
            starts &= blank >> length
        picture.ready[block], picture.starts[block] = ready, starts
        ready = _slide_right(starts << (length + gap), blank)
    if not ready >> (size + 1):
        return False
    for value in range(picture.values):
        picture.kept[value] = 0
    onward = _slide_left(2 << size, blank)
    blanks, painted = ready & (onward >> 1), 0
    for block in range(picture.blocks[line] - 1, -1, -1):
        length, gap = picture.length[first + block], picture.gap[first + block]
        color = picture.color[first + block]
        starts = picture.starts[block] & (onward >> (length + gap))
        onward = _slide_left(starts, blank)
        blanks |= picture.ready[block] & (onward >> 1) | (starts << length) * gap
        if grade == SIMPLE:  # it knows only the block's leftmost and rightmost start
            left, right = lowest_bit(starts), highest_bit(starts)
            painted |= ((1 << (left + length)) - 1) >> right << right
            starts = _runs(picture.masks[at + color], length) & ((2 << right) - (1 << left))
        picture.kept[color] |= _covered(starts, length)
    picture.kept[0] = ~painted if grade == SIMPLE else blanks
    return True


@inline
def _size(picture: Picture, line: int) -> int:
    return picture.width if line < picture.height else picture.height


@inline
def _open_in(picture: Picture, row: int) -> int:
    once = twice = 0
    for at in range(row * picture.values, (row + 1) * picture.values):
        twice |= once & picture.masks[at]
        once |= picture.masks[at]
    return twice


@inline
def _slide_right(places: int, blank: int) -> int:
    return places | (((places & blank) + blank) ^ blank)


@inline
def _slide_left(places: int, blank: int) -> int:
    for doubling in range(6):
        places |= blank & (places >> (1 << doubling))
        blank &= blank >> (1 << doubling)
    return places


@inline
def _runs(cells: int, length: int) -> int:
    """The places where `length` of these cells begin in a row. Short blocks take no branch."""
    cells &= cells >> (min(length, 2) - 1)
    cells &= cells >> (min(length, 4) - min(length, 2))
    for _ in range(4, length):
        cells &= cells >> 1
    return cells


@inline
def _covered(starts: int, length: int) -> int:
    starts |= starts << (min(length, 2) - 1)
    starts |= starts << (min(length, 4) - min(length, 2))
    for _ in range(4, length):
        starts |= starts << 1
    return starts
