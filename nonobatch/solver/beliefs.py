"""Belief propagation: how likely each value of each cell is.

A line counts its placements forward and backward, each weighted by what the crossing lines
believe about its cells, and sends every cell the odds that follow, leaving that cell's own
message out. Beliefs only order the search, so no verdict depends on their accuracy.
"""

from __future__ import annotations

import math

from nonobatch.kernels import Floats, Ints, Struct, entry, floats, inline, ints, kernel
from nonobatch.kernels.bits import lowest_bit, scramble
from nonobatch.solver.board import (
    WORD,
    Board,
    cell_step,
    count_undecided_in,
    first_cell,
    line_length,
    mask_at,
    may_be,
    undecided_cells,
)
from nonobatch.solver.line import gap_after
from nonobatch.solver.propagation import find_ranges, may_start

_DAMPING = 0.3  # the share of a message that stays as it was
_LEAST_RESIDUAL = 0.1  # a sweep skips a line whose `residual` is smaller
_HEAT = 1.8
_REINFORCEMENT = 3.0
_FLOOR = 1e-4  # of any message, so that a line can still overrule it
_LOG_RANGE = 680.0  # of a float64, with a margin


class Beliefs(Struct):
    to_rows: Floats  # (cells, values): each column's message to the row that crosses it
    to_columns: Floats  # (cells, values)
    residual: Floats  # (lines,): how far the messages to the line have moved since it was last updated
    seen: Ints  # like `Board.masks`: the lines as they were when their starts were found
    starts: Ints  # like `Board.starts`, which trials overwrite
    earliest: Ints  # (blocks,): the first possible start
    latest: Ints  # (blocks,)
    odds: Floats  # (values, side + 2): of each colour against blank, along the current line
    product: Floats  # (values, side + 2): of the odds before each position
    inverse: Floats  # (values, side + 2): one over that
    cover: Floats  # (values, side + 2): the weight that each colour gains at each position
    blank: Floats  # (side + 2,): 1 where the cell may be blank, else 0
    forward: Floats  # (most blocks, side + 2): the weight of all before a block's start
    weight: Floats  # (most blocks, side + 2): of the block itself, by start
    flow: Floats  # (side + 2,): weight on its way from one block to the next
    stride: int

    @staticmethod
    def of(board: Board) -> Beliefs:
        stride = max(board.height, board.width) + 2
        by_block, by_value = len(board.scratch) // board.words * stride, board.values * stride
        messages = board.height * board.width * board.values
        return Beliefs(
            to_rows=floats(messages),
            to_columns=floats(messages),
            earliest=ints(len(board.length)),
            latest=ints(len(board.length)),
            odds=floats(by_value),
            product=floats(by_value),
            inverse=floats(by_value),
            cover=floats(by_value),
            blank=floats(stride),
            forward=floats(by_block),
            weight=floats(by_block),
            flow=floats(stride),
            stride=stride,
            starts=ints(len(board.starts)),
            residual=floats(board.height + board.width),
            seen=ints(len(board.masks)),
        )


@entry
def reset_beliefs(board: Board, beliefs: Beliefs) -> int:
    for index in range(board.height * board.width * board.values):
        beliefs.to_rows[index] = beliefs.to_columns[index] = 1.0 / board.values
    for line in range(board.height + board.width):
        beliefs.residual[line] = _LEAST_RESIDUAL
    return 0


@kernel
def update_beliefs(board: Board, beliefs: Beliefs, sweeps: int) -> int:
    """Go on from the last messages. The board must be at a fixpoint of line logic."""
    for line in range(board.height + board.width):
        _catch_up(board, beliefs, line)
    for _ in range(sweeps):
        for line in range(board.height + board.width):
            if beliefs.residual[line] >= _LEAST_RESIDUAL:
                beliefs.residual[line] = 0.0
                undecided = count_undecided_in(board, line)
                if undecided:
                    _receive(board, beliefs, line, undecided)
                    _send(board, beliefs, line, _count_placements(board, beliefs, line))
                    board.line_solves += 1
    return 0


@kernel
def perturb_beliefs(board: Board, beliefs: Beliefs, progress: float, random: int) -> int:
    """One sweep with noise, in which cells also reinforce what they believe. Returns the next `random`.

    A hard puzzle is one whose beliefs settle on a wrong picture, and then on the same again. This
    forgets them at `progress` 0, and hardens them into some other picture as it rises to 1.
    """
    if progress == 0.0:
        reset_beliefs(board, beliefs)
    for cell in range(board.height * board.width):
        total = 0.0
        for at in range(cell * board.values, (cell + 1) * board.values):
            random = scramble(random ^ random >> 29 ^ at)
            noise = 1.0 + _HEAT * random / 2.0**62
            conviction = 1.0 + _REINFORCEMENT * progress * beliefs.to_rows[at] * beliefs.to_columns[at]
            beliefs.to_rows[at] *= noise * noise * conviction
            total += beliefs.to_rows[at]
        for at in range(cell * board.values, (cell + 1) * board.values):
            beliefs.to_rows[at] = max(beliefs.to_rows[at] / total, _FLOOR)
    for line in range(board.height + board.width):
        beliefs.residual[line] = _LEAST_RESIDUAL
    update_beliefs(board, beliefs, 1)
    return random


@inline
def _catch_up(board: Board, beliefs: Beliefs, line: int) -> None:
    changed = 0
    for index in range(mask_at(board, line, 0), mask_at(board, line + 1, 0)):
        changed |= beliefs.seen[index] ^ board.masks[index]
        beliefs.seen[index] = board.masks[index]
    if changed:
        find_ranges(board, line, beliefs.earliest, beliefs.latest)
        for index in range(board.first_block[line] * board.words, board.first_block[line + 1] * board.words):
            beliefs.starts[index] = board.starts[index]
        beliefs.residual[line] = _LEAST_RESIDUAL


@inline
def likelihood(board: Board, beliefs: Beliefs, cell: int, value: int) -> float:
    """In proportion to the value's probability, among the values that the cell may take."""
    return beliefs.to_rows[cell * board.values + value] * beliefs.to_columns[cell * board.values + value]


@inline
def likeliest(board: Board, beliefs: Beliefs, row: int, column: int) -> int:
    best, best_weight = -1, 0.0
    for value in range(board.values):
        if may_be(board, row, column, value):
            weight = likelihood(board, beliefs, row * board.width + column, value)
            if best < 0 or weight > best_weight:
                best, best_weight = value, weight
    return best


@inline
def _receive(board: Board, beliefs: Beliefs, line: int, undecided: int) -> None:
    size, first, step = line_length(board, line), first_cell(board, line), cell_step(board, line)
    incoming = beliefs.to_rows if line < board.height else beliefs.to_columns
    for position in range(size):
        beliefs.blank[position] = 1.0 if may_be(board, line, position, 0) else 0.0
    beliefs.blank[size] = 1.0
    for color in range(1, board.values):
        row = color * beliefs.stride
        for position in range(size + 1):
            beliefs.odds[row + position], beliefs.cover[row + position] = 1.0, 0.0
        for word in range(board.words):
            cells = undecided_cells(board, line, word) & board.masks[mask_at(board, line, color) + word]
            while cells:
                position = word * WORD + lowest_bit(cells)
                cells &= cells - 1
                at = (first + position * step) * board.values
                beliefs.odds[row + position] = incoming[at + color] / incoming[at]
    if undecided * -math.log(_FLOOR) * (board.values - 1) + size / 2 > _LOG_RANGE:
        _temper(board, beliefs, size)
    for color in range(1, board.values):
        row, product = color * beliefs.stride, 1.0
        for position in range(size + 1):
            beliefs.product[row + position], beliefs.inverse[row + position] = product, 1.0 / product
            product *= beliefs.odds[row + position]


@kernel
def _temper(board: Board, beliefs: Beliefs, size: int) -> None:
    """Flatten the odds along a long line just enough for their products to fit a float."""
    above = below = 0.0
    for position in range(size):
        high = low = 1.0
        for color in range(1, board.values):
            high = max(high, beliefs.odds[color * beliefs.stride + position])
            low = min(low, beliefs.odds[color * beliefs.stride + position])
        above += math.log(high)
        below -= math.log(low)
    power = (_LOG_RANGE - size / 2) / max(above, below, 1.0)
    if power < 1.0:
        for color in range(1, board.values):
            for index in range(color * beliefs.stride, color * beliefs.stride + size):
                beliefs.odds[index] **= power


@inline
def _count_placements(board: Board, beliefs: Beliefs, line: int) -> float:
    """The weight of all placements. Fills `cover`, whose running sum is each colour's share of it."""
    first, end, size = board.first_block[line], board.first_block[line + 1], line_length(board, line)
    flow, blank, stride = beliefs.flow, beliefs.blank, beliefs.stride
    # `flow[low:high + 1]` is the weight of the placements so far, by the first position left free.
    low = high = 0
    flow[0] = 1.0
    for block in range(first, end):
        length, row, own = board.length[block], _color_row(board, beliefs, block), (block - first) * stride
        earliest, latest, reach = beliefs.earliest[block], beliefs.latest[block], 0.0
        for position in range(high + 1, latest + 1):
            flow[position] = 0.0
        for position in range(low, latest + 1):
            reach += flow[position]
            beliefs.forward[own + position] = reach
            reach *= blank[position]
        advance = length + gap_after(board, line, block)
        for start in range(earliest, latest + 1):
            weight = beliefs.product[row + start + length] * beliefs.inverse[row + start]
            weight = weight if may_start(board, beliefs.starts, block, start) else 0.0
            beliefs.weight[own + start] = weight
            flow[start + advance] = weight * beliefs.forward[own + start]
        low, high = earliest + advance, latest + advance
    # Now `flow[low:high + 1]` is the weight of the rest of the line, by the next block's start.
    low = size + 1
    flow[low], high, total = 1.0, low, 0.0
    for block in range(end - 1, first - 1, -1):
        length, row, own = board.length[block], _color_row(board, beliefs, block), (block - first) * stride
        earliest, latest = beliefs.earliest[block], beliefs.latest[block]
        advance, reach = length + gap_after(board, line, block), 0.0
        for position in range(earliest + advance, low):
            flow[position] = 0.0
        for position in range(high, earliest + advance - 1, -1):
            reach = reach * blank[position] + flow[position]
            flow[position] = reach
        total = 0.0
        for start in range(earliest, latest + 1):
            onward = beliefs.weight[own + start] * flow[start + advance]
            flow[start] = onward
            share = onward * beliefs.forward[own + start]
            beliefs.cover[row + start] += share
            beliefs.cover[row + start + length] -= share
            total += share
        low, high = earliest, latest
    return total


@inline
def _color_row(board: Board, beliefs: Beliefs, block: int) -> int:
    return (1 if board.values == 2 else board.color[block]) * beliefs.stride


@inline
def _send(board: Board, beliefs: Beliefs, line: int, total: float) -> None:
    if not 0.0 < total < math.inf:
        return
    size, first, step = line_length(board, line), first_cell(board, line), cell_step(board, line)
    outgoing = beliefs.to_columns if line < board.height else beliefs.to_rows
    cover, stride, scale = beliefs.cover, beliefs.stride, 1.0 / total
    for color in range(1, board.values):
        running = 0.0
        for position in range(size):
            running += cover[color * stride + position]
            cover[color * stride + position] = running * scale
    for word in range(board.words):
        cells = undecided_cells(board, line, word)
        while cells:
            position = word * WORD + lowest_bit(cells)
            cells &= cells - 1
            rest, weight = 1.0, 1e-30
            for color in range(1, board.values):
                share = max(cover[color * stride + position], 0.0)
                rest -= share
                cover[color * stride + position] = share / beliefs.odds[color * stride + position]
                weight += cover[color * stride + position]
            cover[position] = max(rest, 0.0)
            part = (1.0 - _DAMPING) / (weight + cover[position])
            at, change = (first + position * step) * board.values, 0.0
            for value in range(board.values):
                message = _DAMPING * outgoing[at + value] + part * cover[value * stride + position]
                change = abs(message - outgoing[at + value])
                outgoing[at + value] = max(message, _FLOOR)
            beliefs.residual[position + (board.height if line < board.height else 0)] += change
            beliefs.residual[line] += change * _DAMPING
