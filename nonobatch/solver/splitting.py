"""Decisions: applying one to a board, and choosing the one that halves the work best.

Splitting a block's range moves its neighbours too, and so shrinks both halves, where fixing a cell
often leaves one half nearly whole. Each candidate is tried both ways, and the one whose halves both
lose the most starts is taken.
"""

from __future__ import annotations

import math

from nonobatch.solver.attempt import Decision
from nonobatch.solver.board import (
    FULL,
    ROWS,
    WORD,
    Board,
    low_bits,
    mark_dirty,
    restrict,
    roll_back,
)
from nonobatch.solver.native import call, entry
from nonobatch.solver.native.bits import count_bits, lowest_bit
from nonobatch.solver.propagation import cache_slot, propagate, solve_afresh

_CANDIDATES = 200


def impose(board: Board, decision: Decision) -> bool:
    """Apply the decision, to be propagated. False if it plainly cannot hold."""
    kind, line, item, value, holds = decision
    if kind == "cell":
        return bool(call(restrict, board, line, item, 1 << value if holds else ~(1 << value)))
    call(_limit_start, board, line, item, value, holds)
    return True


def choose_split(board: Board) -> Decision | None:
    """The board must be committed at a fixpoint, and is left as it was. None if it is complete."""
    call(_count_starts, board)
    blocks = [
        (call(_starts_left, board, block), line, block)
        for line in range(board.height + board.width)
        for block in range(board.first_block[line], board.first_block[line + 1])
    ]
    blocks.sort(key=lambda one: -(one[0] - 1) * board.length[one[2]])
    candidates = [
        Decision("start", line, block - board.first_block[line], call(_median_start, board, block), True)
        for starts, line, block in blocks[: max(_CANDIDATES // board.words**2, 4)]
        if starts > 1
    ]
    whole = call(_count_starts, board)
    return max(
        candidates,
        key=lambda one: math.prod(1 + whole - _freedom(board, side) for side in (one, one.opposite())),
        default=None,
    )


def _freedom(board: Board, decision: Decision) -> int:
    at = (board.first_block[decision.line] + decision.item) * board.words
    window = [board.window[at + word] for word in range(board.words)]
    impose(board, decision)
    freedom = call(_starts_after_trial, board)
    for word, forbidden in enumerate(window):
        board.window[at + word] = forbidden
    call(_forget_line, board, decision.line)
    return freedom


@entry
def _limit_start(board: Board, line: int, item: int, position: int, at_or_before: int) -> int:
    for word in range(board.words):
        early = low_bits(position + 1 - word * WORD)
        at = (board.first_block[line] + item) * board.words + word
        board.window[at] |= FULL ^ early if at_or_before else early
    _forget_line(board, line)
    side = ROWS if line < board.height else 1 - ROWS
    mark_dirty(board, side, line - side * board.height)
    return 0


@entry
def _forget_line(board: Board, line: int) -> int:
    """Cached results hold only for the windows that they were found under."""
    size = 2 * board.values * board.words << board.cache_bits
    for index in range(line * size, (line + 1) * size):
        board.cache[index] = 0
    return 0


@entry
def _starts_after_trial(board: Board) -> int:
    starts = _count_starts(board) if propagate(board) else 0
    roll_back(board)
    return starts


@entry
def _count_starts(board: Board) -> int:
    """The starts that all blocks have left, each weighted by its length. Brings `starts` up to date."""
    total = 0
    for line in range(board.height + board.width):
        solve_afresh(board, line, cache_slot(board, line))
        for block in range(board.first_block[line], board.first_block[line + 1]):
            total += _starts_left(board, block) * board.length[block]
    return total


@entry
def _starts_left(board: Board, block: int) -> int:
    count = 0
    for word in range(board.words):
        count += count_bits(board.starts[block * board.words + word])
    return count


@entry
def _median_start(board: Board, block: int) -> int:
    before = (_starts_left(board, block) - 1) // 2
    for word in range(board.words):
        starts = board.starts[block * board.words + word]
        while starts:
            if before == 0:
                return word * WORD + lowest_bit(starts)
            before -= 1
            starts &= starts - 1
    return 0
