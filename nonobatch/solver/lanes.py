"""Belief propagation for black and white, with one line in each lane of a vector.

Rows do not depend on each other, and nor do columns, so a *group* of lines can be counted at once. A clue
is spelt as states: a blank, its first block's cells, a blank, and so on. Each cell moves a line on by one
state, but a blank state may also repeat. That is the same code for every clue, given a 1 or 0 for each state.

Messages are log2 odds of "filled". They only guide, so they are rough: single floats, and no exact logarithm.
"""

from __future__ import annotations

from array import array
from random import Random

from nonobatch.kernels import Count, Ints, Singles, Struct, call, entry, inline, ints, kernel, singles
from nonobatch.kernels.bits import lowest_bit
from nonobatch.kernels.vectors import LANES, clip, load, rough_exp2, rough_log2, splat, store, transpose
from nonobatch.solver.board import WORD, Board, line_length, undecided_cells

# The planes of `Lanes.cells`. Each side has its own, in which a line is a column: (crossing slot, slot).
HEARD = 0  # the crossing line's message
SENT = 1  # this line's
DECIDED = 2  # plus or minus `_CERTAIN` on a decided cell, and otherwise 0
FIELD, HABIT, CHANCE = 3, 4, 5  # see `sweeps`
_PLANES = 6

_CERTAIN = 1000.0
_STRONGEST = 18.0  # log2 odds; what a decided cell counts for
_FLOOR = 1e-18  # of any weight. No product of two is subnormal, which is slow on some processors
_RESCALE_MASK = 3  # weights are rescaled at every fourth cell

RANKS = 30
NOISE_BITS = 11
_DRAW = Random(0).random
_NOISE = array("f", [2 * _DRAW() - 1 for _ in range((1 << NOISE_BITS) + WORD * LANES)])


class Lanes(Struct):
    """Lines are sorted into *slots* by their slack, so that a group's lines need about the same states."""

    height: int
    width: int
    stride: int  # slots on a side; a multiple of LANES
    states: int  # room for the longest line's
    slot: Ints  # (lines,)
    groups: Ints  # (2,): how many on each side have an undecided cell
    slack: Ints  # (2 * stride / LANES,): the most of any line in the group
    last_state: Ints  # (2 * stride / LANES,)
    seen: Ints  # (height, 2): the cells that DECIDED has as blank, and as filled
    is_blank: Singles  # (2 * stride / LANES, states, LANES)
    is_final: Singles  # the same: whether a line may end in the state
    cells: Singles  # (2, _PLANES, stride, stride)
    odds: Singles  # (states, LANES): by position, what a group is told, and then what it answers
    forward: Singles  # (states, states, LANES): by position and state, the weight of the ways to get there
    backward: Singles  # (states, LANES)
    # The rest is for `sweeps` and `decimation`.
    filled_cells: Count  # in any solution
    noise: Singles  # uniform from -1 to 1, and read from random places
    ranked: Ints  # (RANKS, height): the undecided cells, by how certain their beliefs are
    likely: Ints  # (height,): those that are believed to be filled
    found: Ints  # (height,): the filled cells of the last solution
    random: Count
    runs: Count
    failed_runs: Count
    age: Count  # sweeps since the run began
    sweeps: Count  # noisy ones, in all

    @staticmethod
    def of(board: Board, seed: int) -> Lanes:
        """The board must be black and white, in one word, and at a fixpoint of line logic."""
        side = max(board.height, board.width)
        stride, states = -(-side // LANES) * LANES, side + 3
        lanes = Lanes(
            height=board.height,
            width=board.width,
            stride=stride,
            states=states,
            slot=ints(board.height + board.width),
            groups=ints(2),
            slack=ints(2 * stride // LANES),
            last_state=ints(2 * stride // LANES),
            seen=ints(2 * board.height),
            is_blank=singles(2 * stride * states),
            is_final=singles(2 * stride * states),
            cells=singles(2 * _PLANES * stride * stride),
            odds=singles(states * LANES),
            forward=singles(states * states * LANES),
            backward=singles(states * LANES),
            noise=_NOISE,
            ranked=ints(RANKS * board.height),
            likely=ints(board.height),
            found=ints(board.height),
        )
        lanes.take_up(board, seed)
        return lanes

    def take_up(self, board: Board, seed: int) -> None:
        """Start afresh on a board of the same size, which is much quicker than making new lanes."""
        call(_lay_out, self, board, seed % (1 << 60))


@inline
def fits_lanes(board: Board) -> bool:
    return board.is_narrow != 0


@inline
def plane(lanes: Lanes, side: int, which: int) -> int:
    return (side * _PLANES + which) * lanes.stride * lanes.stride


@inline
def size_of(lanes: Lanes, side: int) -> int:
    """The length of the side's lines."""
    return lanes.height if side else lanes.width


@inline
def group_at(lanes: Lanes, side: int, group: int, position: int) -> int:
    """Where in a plane the group's cells at this position are."""
    return lanes.slot[position + (0 if side else lanes.height)] * lanes.stride + group * LANES


@inline
def cell_at(lanes: Lanes, side: int, row: int, column: int) -> int:
    across, down = lanes.slot[row], lanes.slot[lanes.height + column]
    return across * lanes.stride + down if side else down * lanes.stride + across


@inline
def _clear(lanes: Lanes) -> None:
    """All that is read before it is written."""
    lanes.filled_cells = lanes.runs = lanes.failed_runs = lanes.age = lanes.sweeps = 0
    lanes.groups[0] = lanes.groups[1] = 0
    for group in range(2 * lanes.stride // LANES):
        lanes.slack[group] = lanes.last_state[group] = 0
    for row in range(lanes.height):
        lanes.seen[2 * row] = lanes.seen[2 * row + 1] = lanes.found[row] = 0
    for at in range(0, 2 * lanes.stride * lanes.states, LANES):
        store(lanes.is_blank, at, splat(0.0))
        store(lanes.is_final, at, splat(0.0))
    for at in range(0, 2 * _PLANES * lanes.stride * lanes.stride, LANES):
        store(lanes.cells, at, splat(0.0))


@entry
def _lay_out(lanes: Lanes, board: Board, seed: int) -> int:
    _clear(lanes)
    lanes.random = seed
    for block in range(board.first_block[board.height]):
        lanes.filled_cells += board.length[block]
    for side in range(2):
        first, count = side * board.height, size_of(lanes, 1 - side)
        for line in range(first, first + count):  # `odds` holds the keys to sort by, with decided lines last
            key = _slack(board, line) if undecided_cells(board, line, 0) else lanes.states
            lanes.odds[line - first] = key * count + line - first
        for line in range(first, first + count):
            slot = 0
            for other in range(count):
                slot += lanes.odds[other] < lanes.odds[line - first]
            lanes.slot[line] = slot
            if undecided_cells(board, line, 0):
                lanes.groups[side] = max(lanes.groups[side], slot // LANES + 1)
                _spell(lanes, board, line, side * lanes.stride + slot)
    note_decided(lanes, board)
    return 0


@kernel
def _slack(board: Board, line: int) -> int:
    slack = line_length(board, line) + 1
    for block in range(board.first_block[line], board.first_block[line + 1]):
        slack -= board.length[block] + 1
    return slack


@inline
def _spell(lanes: Lanes, board: Board, line: int, slot: int) -> None:
    group, state = slot // LANES, 0
    at = group * lanes.states * LANES + slot % LANES
    lanes.is_blank[at] = 1.0
    for block in range(board.first_block[line], board.first_block[line + 1]):
        state += board.length[block] + 1
        lanes.is_blank[at + state * LANES] = 1.0
    lanes.is_final[at + state * LANES] = lanes.is_final[at + max(state - 1, 0) * LANES] = 1.0
    lanes.slack[group] = max(lanes.slack[group], _slack(board, line))
    lanes.last_state[group] = max(lanes.last_state[group], state)


@kernel
def note_decided(lanes: Lanes, board: Board) -> None:
    """Bring DECIDED up to date with the board."""
    for row in range(board.height):
        blank, filled = board.masks[2 * row], board.masks[2 * row + 1]
        changed = (lanes.seen[2 * row] ^ (blank & ~filled)) | (lanes.seen[2 * row + 1] ^ (filled & ~blank))
        lanes.seen[2 * row], lanes.seen[2 * row + 1] = blank & ~filled, filled & ~blank
        while changed:
            column = lowest_bit(changed)
            changed &= changed - 1
            odds = _CERTAIN * ((filled >> column & 1) - (blank >> column & 1))
            for side in range(2):
                lanes.cells[plane(lanes, side, DECIDED) + cell_at(lanes, side, row, column)] = odds


@kernel
def pass_messages(lanes: Lanes, side: int) -> None:
    """What this side has SENT becomes what the other has HEARD."""
    source, target, stride = plane(lanes, side, SENT), plane(lanes, 1 - side, HEARD), lanes.stride
    for own in range(0, lanes.groups[side] * LANES, LANES):
        for other in range(0, lanes.groups[1 - side] * LANES, LANES):
            transpose(lanes.cells, source + other * stride + own, target + own * stride + other, stride)


@entry
def answer(lanes: Lanes, side: int, group: int) -> int:
    """Replace each cell's `odds` by those that follow from the clue and the line's other cells."""
    group += side * (lanes.stride // LANES)
    _count_forward(lanes, group, size_of(lanes, side))
    _count_backward(lanes, group, size_of(lanes, side))
    return 0


@inline
def _count_forward(lanes: Lanes, group: int, size: int) -> None:
    """Row `position + 1` of `forward` is for the cells up to `position`. Only a band of states can matter."""
    forward, is_blank, step = lanes.forward, lanes.is_blank, lanes.states * LANES
    clue, slack, last = group * step, lanes.slack[group], lanes.last_state[group]
    store(forward, 0, splat(1.0))
    store(forward, LANES, splat(0.0))
    scale = splat(1.0)
    for position in range(size):
        half = clip(load(lanes.odds, position * LANES), _STRONGEST) * 0.5
        store(lanes.odds, position * LANES, half)
        filled = rough_exp2(half) * scale
        to_blank = rough_exp2(half * -1.0) * scale - filled
        at, end = max(position + 1 - slack, 0) * LANES, min(position + 1, last) * LANES
        row, total = position * step, splat(0.0)
        before = load(forward, row + at - LANES) if at else splat(0.0)
        while at <= end:
            blank, same = load(is_blank, clue + at), load(forward, row + at)
            weight = (before + blank * same) * (filled + blank * to_blank) + _FLOOR
            store(forward, row + step + at, weight)
            total += weight
            before = same
            at += LANES
        store(forward, row + step + at, splat(0.0))
        scale = 1.0 / total if position & _RESCALE_MASK == _RESCALE_MASK else splat(1.0)


@inline
def _count_backward(lanes: Lanes, group: int, size: int) -> None:
    """`backward` holds, by state, the weight of the ways to finish the line after `position`."""
    forward, backward, is_blank, step = lanes.forward, lanes.backward, lanes.is_blank, lanes.states * LANES
    clue, slack, last = group * step, lanes.slack[group], lanes.last_state[group]
    for state in range(last + 1):
        store(backward, state * LANES, load(lanes.is_final, clue + state * LANES))
    scale, position = splat(1.0), size
    while position:
        position -= 1
        half = load(lanes.odds, position * LANES)
        filled, unfilled = rough_exp2(half) * scale, rough_exp2(half * -1.0) * scale
        to_blank = unfilled - filled
        first, at = max(position + 1 - slack, 0) * LANES, min(position + 1, last) * LANES
        row, after, total = (position + 1) * step, splat(0.0), splat(0.0)
        if_blank = if_filled = splat(_FLOOR * _FLOOR)
        while at >= first:
            blank, onward = load(is_blank, clue + at), load(backward, at)
            through = onward * load(forward, row + at)
            if_blank += blank * through
            if_filled += through - blank * through
            same = onward * (filled + blank * to_blank) + _FLOOR
            store(backward, at, after + blank * same)
            total += same
            after = same
            at -= LANES
        if first:
            store(backward, at, after)
        store(lanes.odds, position * LANES, rough_log2(if_filled / if_blank * (unfilled / filled)))
        scale = 1.0 / total if position & _RESCALE_MASK == 0 else splat(1.0)
