"""Line logic to a fixpoint: solve each changed line, and pass what it rules out to the lines across.

Trials meet the same few states of a line again and again, so results are cached by line.
"""

from __future__ import annotations

from nonobatch.kernels import Ints, entry, inline, kernel
from nonobatch.kernels.bits import count_bits, highest_bit, lowest_bit, scramble
from nonobatch.solver.board import WORD, Board, bit_of, commit, first_line, mask_at, roll_back, word_of
from nonobatch.solver.line import place_blocks

_NO_PLACEMENT = -1


@entry
def propagate(board: Board) -> bool:
    """Work off the dirty lines. False on a contradiction, which leaves the board half changed."""
    if board.is_narrow:
        return _propagate_in_one_word(board)
    busy = True
    while busy:
        busy = False
        for group in range(2 * board.words):
            lines = board.dirty[group]
            board.dirty[group] = 0
            board.touched[group] |= lines
            while lines:
                busy = True
                if not _revise(board, first_line(board, group) + lowest_bit(lines)):
                    return False
                lines &= lines - 1
    return True


@kernel
def commit_if_consistent(board: Board) -> bool:
    """Propagate the changes since the last commit. On a contradiction, roll them back."""
    if propagate(board):
        commit(board)
        return True
    roll_back(board)
    return False


@inline
def cache_slot(board: Board, line: int) -> int:
    size, code = board.values * board.words, 0
    for index in range(size):
        code = scramble(code ^ code >> 31 ^ board.masks[line * size + index])
    return ((line << board.cache_bits) + (code >> (62 - board.cache_bits))) * 2 * size


@inline
def solve_afresh(board: Board, line: int, slot: int) -> None:
    size = board.values * board.words
    for index in range(size):
        board.cache[slot + index] = board.masks[line * size + index]
    if not place_blocks(board, line, slot + size):
        board.cache[slot + size] = _NO_PLACEMENT


@kernel
def find_ranges(board: Board, line: int, earliest: Ints, latest: Ints) -> None:
    """Bring the line's `starts` up to date, and note the first and last of each block."""
    solve_afresh(board, line, cache_slot(board, line))
    for block in range(board.first_block[line], board.first_block[line + 1]):
        for word in range(board.words):
            starts = board.starts[block * board.words + word]
            if starts:
                latest[block] = word * WORD + highest_bit(starts)
        for word in range(board.words - 1, -1, -1):
            starts = board.starts[block * board.words + word]
            if starts:
                earliest[block] = word * WORD + lowest_bit(starts)


@inline
def may_start(board: Board, starts: Ints, block: int, position: int) -> bool:
    return starts[block * board.words + word_of(board, position)] & bit_of(board, position) != 0


@inline
def _solved(board: Board, line: int) -> int:
    """Where in the cache the line's masks after line logic are."""
    size, slot, difference = board.values * board.words, cache_slot(board, line), 0
    for index in range(size):
        difference |= board.cache[slot + index] ^ board.masks[line * size + index]
    if difference:
        solve_afresh(board, line, slot)
    board.line_solves += 1
    return slot + size


@inline
def _revise(board: Board, line: int) -> bool:
    result = _solved(board, line)
    if board.cache[result] == _NO_PLACEMENT:
        return False
    is_row = line < board.height
    position = line if is_row else line - board.height
    keep, crossing_word = ~bit_of(board, position), word_of(board, position)
    for value in range(board.values):
        for word in range(board.words):
            at = mask_at(board, line, value) + word
            lost = board.masks[at] ^ board.cache[result + value * board.words + word]
            if lost:
                board.masks[at] ^= lost
                board.dirty[word + (board.words if is_row else 0)] |= lost
                board.removed += count_bits(lost)
                first = word * WORD + (board.height if is_row else 0)
                while lost:
                    board.masks[mask_at(board, first + lowest_bit(lost), value) + crossing_word] &= keep
                    lost &= lost - 1
    return True


@inline
def _propagate_in_one_word(board: Board) -> bool:
    """The same with the queue in registers: all dirty lines of one side, then all of the other."""
    masks, side, here, across = board.masks, 0, 0, board.height
    lines, crossing = board.dirty[0], board.dirty[1]
    board.dirty[0] = board.dirty[1] = 0
    while lines | crossing:
        board.touched[side] |= lines
        while lines:
            position = lowest_bit(lines)
            lines &= lines - 1
            line = here + position
            result = _solved(board, line)
            blank, filled = board.cache[result], board.cache[result + 1]
            if blank == _NO_PLACEMENT:
                board.touched[1 - side] |= crossing
                return False
            now_blank = masks[2 * line + 1] ^ filled
            lost = now_blank | (masks[2 * line] ^ blank)
            masks[2 * line], masks[2 * line + 1] = blank, filled
            crossing |= lost
            board.removed += count_bits(lost)
            while lost:
                cell = lowest_bit(lost)
                lost &= lost - 1
                masks[2 * (across + cell) + (now_blank >> cell & 1)] &= ~(1 << position)
        lines, crossing, side, here, across = crossing, 0, 1 - side, across, here
    return True
