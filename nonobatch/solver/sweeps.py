"""Sweeps of belief propagation over `Lanes`: noisy ones look for a solution, and quiet ones guide search.

Plain belief propagation settles on odds, and always the same ones. In a noisy sweep each cell also has a
*field* that pushes it towards what it already believes, harder as a *run* of sweeps goes on (reinforcement:
Chavas, Furtlehner, Mézard and Zecchina, 2005). Noise shakes it out of wrong pictures, and its *habit*, a slow
average of its belief, pushes against a picture that has been tried for long.

Every few sweeps, `decimation` tries to make a solution of the beliefs. It does best while they are still
soft, so reinforcement is gentle. Most random puzzles need one run. Sweeps prove nothing.
"""

from __future__ import annotations

from nonobatch.kernels import call, entry, inline, kernel
from nonobatch.kernels.bits import scramble
from nonobatch.kernels.vectors import LANES, clip, load, rough_exp2, splat, store
from nonobatch.puzzle import Grid
from nonobatch.solver.board import COLUMNS, Board, draw_picture, roll_back, undo
from nonobatch.solver.decimation import decimate
from nonobatch.solver.lanes import (
    CHANCE,
    DECIDED,
    FIELD,
    HABIT,
    HEARD,
    NOISE_BITS,
    SENT,
    Lanes,
    answer,
    cell_at,
    fits_lanes,
    group_at,
    note_decided,
    pass_messages,
    plane,
    size_of,
)

# Fitted to generated puzzles of 25x25 to 40x40. Bounds are in log2 odds.
_FIRST_RUN, _LONGER_BY, _LONGEST_RUN = 36, 10, 300  # sweeps; a slower run solves what a quick one has not
_FIRST_DECIMATION, _DECIMATION_STRIDE = 0.4, 12  # a share of the run; sweeps from one to the next
_FIRST_REINFORCEMENT, _LAST_REINFORCEMENT = -0.01, 0.22  # the share of a belief that becomes its field
_SPARSE, _REINFORCEMENT_BY_SPARSENESS = 0.405, 14.0  # a density, and what each unit below it adds
_FIRST_NOISE, _LAST_NOISE = 0.72, 0.45
_FIELD_IN_BELIEF, _FIELD_BOUND, _MESSAGE_BOUND = 1.3, 2.5, 18.0
_HABIT_RATE, _HABIT_BOUND, _HABIT_IN_FIELD = 0.007, 1.5, 0.37
_MESSAGE_KEPT, _HABIT_KEPT, _NOISE_BETWEEN_RUNS = 0.1, 0.35, 1.8
_QUIET_TRUST, _QUIET_DAMPING, _QUIET_BOUND = 0.968, 0.2, 12.6  # without noise, messages must be held back
_LONGEST_BLOCKS = 2.5  # cells, on average

# Lanes are taken out while in use, since another thread may solve too.
_spare_lanes: list[Lanes] = []


def suits_sweeps(board: Board) -> bool:
    """Whether the board fits lanes and has the short blocks of a random grid, unlike most drawings."""
    return fits_lanes(board) and sum(board.length) <= _LONGEST_BLOCKS * len(board.length)


def first_solution(board: Board, sweeps: int) -> Grid | None:
    """`find_solution` from the start. Puzzles of one size take turns at the same lanes."""
    try:
        lanes = _spare_lanes.pop()
    except IndexError:
        lanes = None
    if lanes and (lanes.height, lanes.width) == (board.height, board.width):
        lanes.take_up(board, seed=1)
    else:
        lanes = Lanes.of(board, seed=1)
    solution = find_solution(board, lanes, sweeps)
    _spare_lanes.append(lanes)
    return solution


def find_solution(board: Board, lanes: Lanes, sweeps: int) -> Grid | None:
    """A solution other than the last one found, if this many more noisy sweeps reach one.

    The board must be prepared for trials, and committed at a fixpoint of line logic.
    """
    return board.shown() if call(sweep_for_solution, board, lanes, sweeps) else None


@entry
def sweep_for_solution(board: Board, lanes: Lanes, sweeps: int) -> bool:
    """Leaves the solution in the board's `picture`, and its cells as they are."""
    if not fits_lanes(board):
        return False
    note_decided(lanes, board)
    for _ in range(sweeps):
        if not lanes.age:
            _begin_run(lanes)
        run = min(_FIRST_RUN + _LONGER_BY * lanes.failed_runs, _LONGEST_RUN)
        _sweep_noisily(lanes, lanes.age / run)
        board.line_solves += board.height + board.width
        lanes.sweeps += 1
        lanes.age += 1
        is_due = lanes.age >= _FIRST_DECIMATION * run and (run - lanes.age) % _DECIMATION_STRIDE == 0
        if is_due and _gives_new_solution(lanes, board):
            lanes.age = 0  # the rest of the run would stay close to this solution
            return True
        if lanes.age == run:
            lanes.age = 0
            lanes.failed_runs += 1
    return False


@kernel
def sweep_quietly(lanes: Lanes, board: Board, sweeps: int) -> None:
    """Go on from the last messages, without fields, and work out each cell's CHANCE."""
    note_decided(lanes, board)
    lanes.age = 0
    for _ in range(sweeps):
        for side in range(2):
            for group in range(lanes.groups[side]):
                _tell_quietly(lanes, side, group)
                _send(lanes, side, group, _QUIET_DAMPING, _QUIET_BOUND)
            pass_messages(lanes, side)
        board.line_solves += board.height + board.width
    cells, area, first = lanes.cells, lanes.stride * lanes.stride, plane(lanes, COLUMNS, 0)
    for at in range(first, first + area, LANES):
        odds = rough_exp2(load(cells, at + HEARD * area) + load(cells, at + SENT * area))
        store(cells, at + CHANCE * area, odds / (odds + 1.0))


@inline
def chance_of_filled(lanes: Lanes, row: int, column: int) -> float:
    """For an undecided cell, as of the last quiet sweep."""
    return lanes.cells[plane(lanes, COLUMNS, CHANCE) + cell_at(lanes, COLUMNS, row, column)]


@inline
def _sweep_noisily(lanes: Lanes, progress: float) -> None:
    reinforcement = _FIRST_REINFORCEMENT + progress * (_last_reinforcement(lanes) - _FIRST_REINFORCEMENT)
    noise = _FIRST_NOISE + progress * (_LAST_NOISE - _FIRST_NOISE)
    for side in range(2):
        for group in range(lanes.groups[side]):
            _tell_noisily(lanes, side, group, reinforcement, noise)
            _send(lanes, side, group, 0.0, _MESSAGE_BOUND)
        pass_messages(lanes, side)


@inline
def _last_reinforcement(lanes: Lanes) -> float:
    """A sparse puzzle has so many solutions that beliefs must be forced to pick one. In case that is what
    fails, every fourth run is gentle."""
    sparseness = _SPARSE - lanes.filled_cells / (lanes.height * lanes.width)
    if sparseness < 0 or lanes.runs % 4 == 0:
        return _LAST_REINFORCEMENT
    return _LAST_REINFORCEMENT + _REINFORCEMENT_BY_SPARSENESS * sparseness


@inline
def _somewhere_in_noise(lanes: Lanes) -> int:
    lanes.random = scramble(lanes.random ^ lanes.random >> 29 ^ 1)
    return lanes.random >> (62 - NOISE_BITS)


@inline
def _begin_run(lanes: Lanes) -> None:
    lanes.runs += 1
    cells, area = lanes.cells, lanes.stride * lanes.stride
    for side in range(2):
        for at in range(plane(lanes, side, 0), plane(lanes, side, 0) + area, LANES):
            noise = _NOISE_BETWEEN_RUNS * load(lanes.noise, _somewhere_in_noise(lanes))
            store(cells, at + HEARD * area, load(cells, at + HEARD * area) * _MESSAGE_KEPT + noise)
            store(cells, at + SENT * area, splat(0.0))
            store(cells, at + FIELD * area, splat(0.0))
            store(cells, at + HABIT * area, load(cells, at + HABIT * area) * _HABIT_KEPT)


@inline
def _tell_noisily(lanes: Lanes, side: int, group: int, reinforcement: float, noise: float) -> None:
    cells, area, first = lanes.cells, lanes.stride * lanes.stride, plane(lanes, side, 0)
    somewhere = _somewhere_in_noise(lanes)
    for position in range(size_of(lanes, side)):
        at = first + group_at(lanes, side, group, position)
        heard = load(cells, at + HEARD * area)
        belief = heard + load(cells, at + SENT * area) + _FIELD_IN_BELIEF * load(cells, at + FIELD * area)
        habit = load(cells, at + HABIT * area)
        habit += _HABIT_RATE * (clip(belief, _HABIT_BOUND) - habit)
        shake = noise * load(lanes.noise, somewhere + position * LANES)
        field = clip(reinforcement * belief + shake - _HABIT_IN_FIELD * habit, _FIELD_BOUND)
        store(cells, at + FIELD * area, field)
        store(cells, at + HABIT * area, habit)
        store(lanes.odds, position * LANES, heard + field + load(cells, at + DECIDED * area))


@inline
def _tell_quietly(lanes: Lanes, side: int, group: int) -> None:
    cells, area, first = lanes.cells, lanes.stride * lanes.stride, plane(lanes, side, 0)
    for position in range(size_of(lanes, side)):
        at = first + group_at(lanes, side, group, position)
        told = _QUIET_TRUST * load(cells, at + HEARD * area)
        store(lanes.odds, position * LANES, told + load(cells, at + DECIDED * area))


@inline
def _send(lanes: Lanes, side: int, group: int, damping: float, bound: float) -> None:
    """`damping` is the share of the last message that stays."""
    answer(lanes, side, group)
    for position in range(size_of(lanes, side)):
        at = plane(lanes, side, SENT) + group_at(lanes, side, group, position)
        message = clip(load(lanes.odds, position * LANES), bound)
        if damping:
            message += damping * (load(lanes.cells, at) - message)
        store(lanes.cells, at, message)


@inline
def _gives_new_solution(lanes: Lanes, board: Board) -> bool:
    mark, difference = board.trail_size, 0
    if decimate(lanes, board):
        for row in range(board.height):
            difference |= lanes.found[row] ^ board.masks[2 * row + 1]
            lanes.found[row] = board.masks[2 * row + 1]
        draw_picture(board)
    undo(board, mark)
    roll_back(board)  # no line has changed, so none need count as touched
    return difference != 0
