"""Exact line logic on bit masks.

The positions at which the next block may begin form a mask. Sliding them right over cells that
may be blank is one addition, whose carry runs through those cells. A forward pass keeps the starts
that the blocks before allow, and a backward pass those that the blocks after allow too. What is
left is exactly the starts of some full placement, so a cell may take a value exactly if one of
them covers it. A blank is imagined after the last cell, so that every line ends in a gap.
"""

from __future__ import annotations

from nonobatch.kernels import Ints, inline, kernel
from nonobatch.solver.board import FULL, WORD, Board, bit_of, line_length, mask_at, word_of


@inline
def place_blocks(board: Board, line: int, result: int) -> bool:
    """Write the line's possible values to `cache[result:]`, and its blocks' `starts`.

    False if the clue has no placement, and then both hold rubbish.
    """
    if board.is_narrow:
        return _place_in_one_word(board, line, result)
    return _place_forward(board, line) and _place_backward(board, line, result)


@inline
def gap_after(board: Board, line: int, block: int) -> int:
    """1 if a blank must follow the block, and 0 if the next one may touch it."""
    if board.values == 2 or block + 1 == board.first_block[line + 1]:
        return 1
    return 1 if board.color[block] == board.color[block + 1] else 0


@inline
def _slide_right(positions: int, blank: int) -> int:
    return positions | (((positions & blank) + blank) ^ blank)


@inline
def _slide_left(positions: int, blank: int) -> int:
    """Carries only run upwards, so this way takes doubling steps."""
    positions |= blank & (positions >> 1)
    blank &= blank >> 1
    positions |= blank & (positions >> 2)
    blank &= blank >> 2
    positions |= blank & (positions >> 4)
    blank &= blank >> 4
    positions |= blank & (positions >> 8)
    blank &= blank >> 8
    positions |= blank & (positions >> 16)
    blank &= blank >> 16
    return positions | blank & (positions >> 32)


@inline
def _runs(cells: int, length: int) -> int:
    """The positions where `length` of these cells begin in a row. No branch for short blocks."""
    cells &= cells >> (min(length, 2) - 1)
    cells &= cells >> (min(length, 4) - min(length, 2))
    cells &= cells >> (min(length, 8) - min(length, 4))
    done = 8
    while done < length:
        cells &= cells >> min(done, length - done)
        done *= 2
    return cells


@inline
def _covered(starts: int, length: int) -> int:
    starts |= starts << (min(length, 2) - 1)
    starts |= starts << (min(length, 4) - min(length, 2))
    starts |= starts << (min(length, 8) - min(length, 4))
    done = 8
    while done < length:
        starts |= starts << min(done, length - done)
        done *= 2
    return starts


@kernel
def _place_in_one_word(board: Board, line: int, result: int) -> bool:
    size, first, end = line_length(board, line), board.first_block[line], board.first_block[line + 1]
    blank, filled = board.masks[2 * line] | 1 << size, board.masks[2 * line + 1]
    ready = _slide_right(1, blank)
    for block in range(first, end):
        length = min(board.length[block], WORD)
        board.scratch[block - first] = ready
        starts = ready & _runs(filled, length) & (blank >> length) & ~board.window[block]
        board.starts[block] = starts
        ready = _slide_right(starts << (length + 1), blank)
    if not ready >> (size + 1):
        return False
    onward = _slide_left(2 << size, blank)
    gap_ends, may_fill = ready & onward, 0
    for block in range(end - 1, first - 1, -1):
        length = board.length[block]
        starts = board.starts[block] & (onward >> (length + 1))
        board.starts[block] = starts
        may_fill |= _covered(starts, length)
        onward = _slide_left(starts, blank)
        gap_ends |= board.scratch[block - first] & onward
    board.cache[result] = (gap_ends >> 1) & ((1 << size) - 1)
    board.cache[result + 1] = may_fill
    return True


# Longer lines and colours. `scratch` holds three working masks, then the ready positions of each gap.
_BLANK, _WORK, _ONWARD, _READY = range(4)


@inline
def _word_or_zero(board: Board, masks: Ints, at: int, word: int) -> int:
    return masks[at + word] if 0 <= word < board.words else 0


@inline
def _down(board: Board, masks: Ints, at: int, word: int, shift: int) -> int:
    """One word of the mask at `at`, shifted towards position 0."""
    while shift >= WORD:
        word, shift = word + 1, shift - WORD
    above = _word_or_zero(board, masks, at, word + 1) & ((1 << shift) - 1)
    return _word_or_zero(board, masks, at, word) >> shift | above << (WORD - shift)


@inline
def _up(board: Board, masks: Ints, at: int, word: int, shift: int) -> int:
    while shift >= WORD:
        word, shift = word - 1, shift - WORD
    below = _word_or_zero(board, masks, at, word - 1) >> (WORD - shift)
    return (_word_or_zero(board, masks, at, word) << shift) & FULL | below


@inline
def _slide_words_right(board: Board, at: int) -> None:
    carry = 0
    for word in range(board.words):
        slid = _slide_right(board.scratch[at + word] | carry, board.scratch[word])
        board.scratch[at + word], carry = slid & FULL, slid >> WORD


@inline
def _slide_words_left(board: Board, at: int) -> None:
    carry = 0
    for word in range(board.words - 1, -1, -1):
        slid = _slide_left(board.scratch[at + word] | carry << WORD, board.scratch[word])
        board.scratch[at + word], carry = slid & FULL, slid & 1


@kernel
def _place_forward(board: Board, line: int) -> bool:
    words, scratch, size = board.words, board.scratch, line_length(board, line)
    work, ready = _WORK * words, _READY * words
    for word in range(words):
        scratch[word] = board.masks[mask_at(board, line, 0) + word]
        scratch[ready + word] = 0
    scratch[word_of(board, size)] |= bit_of(board, size)
    scratch[ready] = 1
    _slide_words_right(board, ready)
    for block in range(board.first_block[line], board.first_block[line + 1]):
        length, gap = board.length[block], gap_after(board, line, block)
        if length > size:
            return False
        for word in range(words):
            scratch[work + word] = board.masks[mask_at(board, line, board.color[block]) + word]
        done = 1
        while done < length:
            for word in range(words):
                scratch[work + word] &= _down(board, scratch, work, word, min(done, length - done))
            done *= 2
        for word in range(words):
            starts = scratch[ready + word] & scratch[work + word] & ~board.window[block * words + word]
            if gap:
                starts &= _down(board, scratch, _BLANK, word, length)
            board.starts[block * words + word] = starts
        ready += words
        for word in range(words):
            scratch[ready + word] = _up(board, board.starts, block * words, word, length + gap)
        _slide_words_right(board, ready)
    return scratch[ready + word_of(board, size + 1)] & bit_of(board, size + 1) != 0


@kernel
def _place_backward(board: Board, line: int, result: int) -> bool:
    words, scratch, size = board.words, board.scratch, line_length(board, line)
    first, end = board.first_block[line], board.first_block[line + 1]
    work, onward = _WORK * words, _ONWARD * words
    for index in range(board.values * words):
        board.cache[result + index] = 0
    for word in range(words):
        scratch[onward + word] = 0
    scratch[onward + word_of(board, size + 1)] = bit_of(board, size + 1)
    for block in range(end - 1, first - 2, -1):
        _slide_words_left(board, onward)
        ready = (_READY + block + 1 - first) * words
        for word in range(words):
            slid_over = scratch[ready + word] & scratch[word] & _down(board, scratch, onward, word, 1)
            board.cache[result + word] |= slid_over
        if block < first:
            break
        length, gap = board.length[block], gap_after(board, line, block)
        for word in range(words):
            board.starts[block * words + word] &= _down(board, scratch, onward, word, length + gap)
            scratch[work + word] = scratch[onward + word] = board.starts[block * words + word]
        done = 1
        while done < length:
            for word in range(words - 1, -1, -1):
                scratch[work + word] |= _up(board, scratch, work, word, min(done, length - done))
            done *= 2
        for word in range(words):
            board.cache[result + board.color[block] * words + word] |= scratch[work + word]
            if gap:
                board.cache[result + word] |= _up(board, scratch, onward, word, length)
    board.cache[result + word_of(board, size)] &= ~bit_of(board, size)
    return True
