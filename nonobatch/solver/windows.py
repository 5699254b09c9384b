"""From one solution to others, a *window* at a time: keep the picture outside some rows and columns,
and solve the inside again with one cell changed.

Drawings mostly vary in patches, and a patch takes microseconds where the whole puzzle takes milliseconds.
A window is a band around a *wanted* cell, one that the caller would like to see change, and perhaps other
bands, since specks trade places over any distance. Each new solution is the start for the next window, so
changes add up to pictures far from the first.

A line outside the window stays as it is in a solution, and line logic reads every other line, so a
completed board meets all the clues. This only ever adds solutions: a window that fails proves nothing.
"""

from __future__ import annotations

import sys
from array import array

from nonobatch.kernels import Bytes, Count, Ints, Struct, call, entry, inline, ints, kernel
from nonobatch.kernels.bits import count_bits, highest_bit, lowest_bit, scramble
from nonobatch.puzzle import Grid
from nonobatch.solver.board import (
    COLUMNS,
    ROWS,
    WORD,
    Board,
    bit_of,
    count_undecided,
    domain,
    draw_picture,
    low_bits,
    mark_dirty,
    mask_at,
    restrict,
    undecided_cells,
    undo,
    word_of,
)
from nonobatch.solver.propagation import commit_if_consistent

# Fitted to generated drawings. Half of the windows span the grid one way.
_BREADTH, _BREADTH_IF_SPANNING = 50, 30  # the most lines in the band around the cell
_OTHER_BANDS, _OTHER_BREADTH = 2, 6  # at most, on each side
_WINDOW_WORK, _COMPLETION_WORK = 4000, 30_000  # line solves
_NEIGHBOUR_WORK, _MOST_NEIGHBOUR_WORK = 30, 100_000  # line solves: for each undecided cell, and in all
_FAILURES = 30  # in one completion
_ROW_NOISE = 8  # cells


class Windows(Struct):
    asked: Bytes  # (height, width): 1 on the wanted cells, on their way from Python
    wanted: Ints  # (height, words): those that have not changed yet
    changed: Ints  # (lines, words): those that have. They stay so, and one solution then shows them all
    solution: Ints  # like `Board.masks`: the latest
    inside: Ints  # (2, words): the window's rows, and its columns
    guess: Ints  # (depth, 3): cell, value as a mask, and the size of the trail before it
    random: Count

    board: Board

    @staticmethod
    def of(board: Board, seed: int) -> Windows:
        """The board must be prepared for trials, and committed at a fixpoint of line logic."""
        windows = Windows(
            wanted=ints(board.height * board.words),
            changed=ints((board.height + board.width) * board.words),
            solution=ints(len(board.masks)),
            inside=ints(2 * board.words),
            guess=ints(3 * board.height * board.width),
            random=seed,
        )
        windows.board = board
        return windows

    def vary(self, solution: Grid, wanted: bytes, line_solves: int, enough: int = sys.maxsize) -> Grid | None:
        """A solution that differs from this one on as many wanted cells as that work finds, or on `enough`.

        The board must allow the solution, and have no decisions about where blocks start.
        """
        board = self.board
        board.show(solution)
        self.set(asked=array("B", wanted))
        return board.shown() if call(_vary, board, self, board.line_solves + line_solves, enough) else None


def neighbour(board: Board, solution: Grid) -> Grid | None:
    """Any other solution, if a short look finds one. The board is as for `Windows.of` and `vary`."""
    line_solves = min(_NEIGHBOUR_WORK * call(count_undecided, board), _MOST_NEIGHBOUR_WORK) // board.words**2
    return Windows.of(board, seed=1).vary(solution, b"\1" * len(board.picture), line_solves, enough=1)


@entry
def _vary(board: Board, windows: Windows, work_limit: int, enough: int) -> bool:
    """From the solution in the board's `picture` to another there. The board's cells stay as they are."""
    wanted = left = _take_up(board, windows)
    mark = board.trail_size
    while left and wanted - left < enough and board.line_solves < work_limit:
        _choose_window(board, windows, _wanted_cell(board, windows, _random_below(windows, left)))
        if _keep_outside(board, windows) and _change_a_cell(board, windows):
            left -= _move(board, windows)
        undo(board, mark)
    return left < wanted


@inline
def _take_up(board: Board, windows: Windows) -> int:
    """Turn `picture` and `asked` into masks. Returns how many undecided cells are wanted."""
    for at in range(mask_at(board, board.height + board.width, 0)):
        windows.solution[at] = windows.changed[at // board.values] = 0
    for at in range(board.height * board.words):
        windows.wanted[at] = 0
    wanted = 0
    for row in range(board.height):
        for column in range(board.width):
            cell, word, bit = row * board.width + column, word_of(board, column), bit_of(board, column)
            value = board.picture[cell]
            windows.solution[mask_at(board, row, value) + word] |= bit
            across = mask_at(board, board.height + column, value) + word_of(board, row)
            windows.solution[across] |= bit_of(board, row)
            if windows.asked[cell] and undecided_cells(board, row, word) & bit:
                windows.wanted[row * board.words + word] |= bit
                wanted += 1
    return wanted


@kernel
def _random_below(windows: Windows, bound: int) -> int:
    windows.random = scramble(windows.random ^ windows.random >> 29 ^ 1)
    return (windows.random >> 31) * bound >> 31


@inline
def _wanted_cell(board: Board, windows: Windows, number: int) -> int:
    at = 0
    while number >= count_bits(windows.wanted[at]):
        number -= count_bits(windows.wanted[at])
        at += 1
    cells = windows.wanted[at]
    for _ in range(number):
        cells &= cells - 1
    return at // board.words * board.width + at % board.words * WORD + lowest_bit(cells)


@inline
def _choose_window(board: Board, windows: Windows, cell: int) -> None:
    spanned = _random_below(windows, 4)  # a side, or neither
    most = _BREADTH_IF_SPANNING if spanned <= COLUMNS else _BREADTH
    for side in range(2):
        for word in range(board.words):
            windows.inside[side * board.words + word] = low_bits(WORD if side == spanned else 0)
        line, breadth = cell % board.width if side else cell // board.width, 2 + _random_below(windows, most)
        for _ in range(1 + _random_below(windows, 1 + _OTHER_BANDS)):
            first = line - _random_below(windows, breadth)
            for word in range(board.words):
                band = low_bits(first + breadth - word * WORD) & ~low_bits(first - word * WORD)
                windows.inside[side * board.words + word] |= band
            line = _random_below(windows, board.width if side else board.height)
            breadth = 1 + _random_below(windows, _OTHER_BREADTH)


@inline
def _keep_outside(board: Board, windows: Windows) -> bool:
    for line in range(board.height + board.width):
        side = ROWS if line < board.height else COLUMNS
        index = line - side * board.height
        group, bit = side * board.words + word_of(board, index), bit_of(board, index)
        board.touched[group] |= bit
        if windows.inside[group] & bit:
            mark_dirty(board, side, index)
        for word in range(board.words):
            free = windows.inside[(1 - side) * board.words + word] if windows.inside[group] & bit else 0
            free &= ~windows.changed[line * board.words + word]
            for value in range(board.values):
                at = mask_at(board, line, value) + word
                board.masks[at] &= windows.solution[at] | free
    return commit_if_consistent(board)


@inline
def _change_a_cell(board: Board, windows: Windows) -> bool:
    """Complete the board with some wanted cell changed. Each that fails is kept, which helps the next."""
    limit, first_row = board.line_solves + _WINDOW_WORK, _random_below(windows, board.height)
    for turn in range(board.height):
        row = (first_row + turn) % board.height
        for word in range(board.words):
            wanted = windows.wanted[row * board.words + word]
            while wanted & undecided_cells(board, row, word):
                wanted &= undecided_cells(board, row, word)
                cell = row * board.width + word * WORD + lowest_bit(wanted)
                same, mark = 1 << board.picture[cell], board.trail_size
                if _try_cell(board, cell, ~same) and _complete(board, windows):
                    return True
                undo(board, mark)
                if board.line_solves > limit or not _try_cell(board, cell, same):
                    return False
    return False


@inline
def _complete(board: Board, windows: Windows) -> bool:
    """A short depth-first search. It paints cells, which decides more than leaving them blank."""
    guess, top, failures, limit = windows.guess, 0, 0, board.line_solves + _COMPLETION_WORK // board.words
    while board.line_solves < limit:
        cell = _next_cell(board, windows)
        if cell < 0:
            return True
        values = domain(board, cell // board.width, cell % board.width)
        same_paint = values & (1 << board.picture[cell]) & ~1
        allowed = same_paint or 1 << highest_bit(values)
        guess[top], guess[top + 1], guess[top + 2] = cell, allowed, board.trail_size
        top += 3
        while not _try_cell(board, cell, allowed):
            failures += 1
            if not top or failures == _FAILURES:
                return False
            top -= 3
            cell, allowed = guess[top], ~guess[top + 1]
            undo(board, guess[top + 2])
    return False


@kernel
def _try_cell(board: Board, cell: int, allowed: int) -> bool:
    return restrict(board, cell // board.width, cell % board.width, allowed) and commit_if_consistent(board)


@inline
def _next_cell(board: Board, windows: Windows) -> int:
    """In a row that is nearly done; if possible, one that is painted in the latest solution."""
    best, fewest = -1, 2 * WORD
    for row in range(board.height):
        for word in range(board.words):
            cells = undecided_cells(board, row, word)
            count = count_bits(cells) + _random_below(windows, _ROW_NOISE) if cells else fewest
            if count < fewest:
                painted = cells & ~windows.solution[mask_at(board, row, 0) + word]
                best, fewest = row * board.width + word * WORD + lowest_bit(painted or cells), count
    return best


@inline
def _move(board: Board, windows: Windows) -> int:
    """Take the completed board as the latest solution. Returns how many wanted cells it changes."""
    count = 0
    for row in range(board.height):
        for word in range(board.words):
            cells = windows.wanted[row * board.words + word]
            for value in range(board.values):
                at = mask_at(board, row, value) + word
                cells &= ~(board.masks[at] & windows.solution[at])
            windows.wanted[row * board.words + word] ^= cells
            windows.changed[row * board.words + word] |= cells
            while cells:
                column = board.height + word * WORD + lowest_bit(cells)
                windows.changed[column * board.words + word_of(board, row)] |= bit_of(board, row)
                cells &= cells - 1
                count += 1
    for at in range(mask_at(board, board.height + board.width, 0)):
        windows.solution[at] = board.masks[at]
    draw_picture(board)
    return count
