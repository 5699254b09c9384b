"""Depth-first search, guided by beliefs, with probing at every node.

Beliefs alone lead to a solution of most puzzles, so the first descent is a *dive* that seldom
probes. From its first dead end the search probes at every node, which undoes the bad guesses.

A guess that fails, or whose solutions have all been reported, is ruled out one level up. So the
root only ever loses values that no unreported solution has, and a contradiction there is a proof
that none is left. Restarts follow Luby's sequence, which grows without bound, so they keep that.

Beliefs come from `sweeps` where the board fits `lanes`, and otherwise from `beliefs`. One struct is empty.
"""

from __future__ import annotations

import math
from array import array

from nonobatch.kernels import Count, Floats, Ints, Struct, call, entry, inline, ints, kernel
from nonobatch.kernels.bits import lowest_bit, scramble
from nonobatch.puzzle import Grid
from nonobatch.solver.attempt import Decision
from nonobatch.solver.beliefs import (
    Beliefs,
    likeliest,
    likelihood,
    perturb_beliefs,
    reset_beliefs,
    update_beliefs,
)
from nonobatch.solver.board import (
    WORD,
    Board,
    assign,
    count_undecided,
    may_be,
    rule_out,
    undecided_cells,
    undo,
)
from nonobatch.solver.lanes import Lanes, fits_lanes
from nonobatch.solver.probing import CONTRADICTION, DONE, PAUSED, Probes, note_changes, probe, settle
from nonobatch.solver.splitting import impose
from nonobatch.solver.sweeps import chance_of_filled, sweep_for_solution, sweep_quietly

SOLVED, EXHAUSTED, SWEPT = range(PAUSED + 1, PAUSED + 4)

_ROOT_SWEEPS = 10
_SWEEPS = 2  # below the root, where beliefs go on from the node before
_SWEEPS_IN_LANES = 3
_DIVE_SWEEPS = 1
_DIVE_STRIDE = 16  # guesses between rounds of probing
_CAUTION = 1.5  # the weight of a guess being right against its deciding much
_NOISE = 0.3  # added to scores after a restart
_LUBY_UNIT = 10  # failures
_NOISY_SWEEPS = 60  # that it takes to reach new beliefs after a restart
_SWEEPS_PER_FAILURE = 200  # instead, in lanes, where they are cheap and may solve the puzzle themselves
_TABLED_GAINS = 1024
_LOGS = array("d", map(math.log1p, range(_TABLED_GAINS)))


class Tree(Struct):
    guess: Ints  # (depth, 3): cell, value, and the size of the trail before it
    root: Ints  # like `Board.masks`: the root as of its last fixpoint
    logs: Floats  # (_TABLED_GAINS,): of one more than the index
    depth: Count
    dive_ended: Count  # 1 from the first dead end on
    closed: Count  # 1 if nothing is left to find under the present node
    restarts: Count
    failures_left: Count  # until the next restart
    noisy_sweeps_left: Count  # before the search goes on from a restart
    random: Count
    guesses: Count
    failures: Count
    max_depth: Count

    @staticmethod
    def of(board: Board, seed: int) -> Tree:
        root = ints(len(board.masks))
        memoryview(root)[:] = memoryview(board.masks)
        guess = ints(3 * board.height * board.width)
        return Tree(guess=guess, root=root, logs=_LOGS, failures_left=_LUBY_UNIT, random=seed)


class Searcher:
    """A search that can be paused, and the state that it keeps meanwhile."""

    def __init__(self, board: Board, seed: int) -> None:
        """The board must be at a fixpoint of line logic, and is the searcher's from now on."""
        board.prepare_for_trials()
        self.board, self.probes, self.tree = board, Probes.of(board), Tree.of(board, seed % (1 << 60))
        if fits_lanes(board):
            self.beliefs, self.lanes = Beliefs(), Lanes.of(board, seed)
        else:
            self.beliefs, self.lanes = Beliefs.of(board), Lanes()
            call(reset_beliefs, board, self.beliefs)

    def advance(self, line_solves: int) -> int:
        limit = self.board.line_solves + line_solves
        return call(search, self.board, self.probes, self.beliefs, self.lanes, self.tree, limit)

    def solution(self, outcome: int) -> Grid:
        return self.board.grid() if outcome == SOLVED else self.board.shown()

    def narrow(self, decision: Decision) -> None:
        call(restart, self.board, self.probes, self.tree)
        if not fits_lanes(self.board):  # a block's range can shrink while its line's cells stay as they are
            self.beliefs.seen[decision.line * self.board.values * self.board.words] = -1
        if not (self.tree.closed or (impose(self.board, decision) and call(settle, self.board, self.probes))):
            self.tree.closed = 1

    def copy_root_to(self, board: Board) -> None:
        memoryview(board.masks)[:] = memoryview(self.tree.root)


@entry
def search(board: Board, probes: Probes, beliefs: Beliefs, lanes: Lanes, tree: Tree, work_limit: int) -> int:
    """Go on until SOLVED (the board is complete), SWEPT (`picture` is a solution), EXHAUSTED or PAUSED."""
    while board.line_solves <= work_limit:
        if tree.closed:
            if tree.depth == 0:
                return EXHAUSTED
            tree.dive_ended = 1
            _take_back_guess(board, probes, tree)
            continue
        if tree.failures_left <= 0:
            restart(board, probes, tree)
            tree.failures_left = _LUBY_UNIT * _luby(tree.restarts + 1)
            in_lanes = _SWEEPS_PER_FAILURE * tree.failures_left
            tree.noisy_sweeps_left = in_lanes if fits_lanes(board) else _NOISY_SWEEPS
        if tree.noisy_sweeps_left:
            if _sweep_after_restart(board, beliefs, lanes, tree):
                return SWEPT
            continue
        outcome = DONE
        if tree.dive_ended or tree.depth % _DIVE_STRIDE == 0:
            outcome = probe(board, probes, work_limit, tree.depth == 0)
        if outcome == PAUSED:
            break
        if outcome == CONTRADICTION:
            tree.closed = 1
            tree.failures += 1
            tree.failures_left -= 1
        elif not count_undecided(board):
            tree.closed = 1
            tree.failures_left = 1 << 62  # no more restarts: other solutions are likeliest nearby
            return SOLVED
        else:
            _guess(board, probes, beliefs, lanes, tree)
    return PAUSED


@entry
def restart(board: Board, probes: Probes, tree: Tree) -> int:
    if tree.depth:
        undo(board, tree.guess[2])
        note_changes(board, probes)
        tree.depth = tree.closed = 0
    tree.restarts += 1
    probes.rows_done = 0
    return 0


@inline
def _sweep_after_restart(board: Board, beliefs: Beliefs, lanes: Lanes, tree: Tree) -> bool:
    """A few of the noisy sweeps that are left. True if they put a solution in the board's `picture`."""
    if not fits_lanes(board):
        progress = 1.0 - tree.noisy_sweeps_left / _NOISY_SWEEPS
        tree.random = perturb_beliefs(board, beliefs, progress, tree.random)
        tree.noisy_sweeps_left -= 1
        return False
    sweeps = min(tree.noisy_sweeps_left, _NOISY_SWEEPS)
    tree.noisy_sweeps_left -= sweeps
    return sweep_for_solution(board, lanes, sweeps)


@inline
def _take_back_guess(board: Board, probes: Probes, tree: Tree) -> None:
    tree.depth -= 1
    cell, value = tree.guess[3 * tree.depth], tree.guess[3 * tree.depth + 1]
    undo(board, tree.guess[3 * tree.depth + 2])
    note_changes(board, probes)
    rule_out(board, cell // board.width, cell % board.width, value)
    tree.closed = not settle(board, probes)


@inline
def _guess(board: Board, probes: Probes, beliefs: Beliefs, lanes: Lanes, tree: Tree) -> None:
    if tree.depth == 0:
        for index in range((board.height + board.width) * board.values * board.words):
            tree.root[index] = board.masks[index]
    sweeps = _SWEEPS_IN_LANES if fits_lanes(board) else _SWEEPS
    if not tree.depth:
        sweeps = _ROOT_SWEEPS
    elif not tree.dive_ended:
        sweeps = _DIVE_SWEEPS
    if fits_lanes(board):
        sweep_quietly(lanes, board, sweeps)
    else:
        update_beliefs(board, beliefs, sweeps)
    cell = _choose(board, probes, beliefs, lanes, tree)
    value = _likeliest(board, beliefs, lanes, cell // board.width, cell % board.width)
    at = 3 * tree.depth
    tree.guess[at], tree.guess[at + 1], tree.guess[at + 2] = cell, value, board.trail_size
    tree.depth += 1
    tree.guesses += 1
    tree.max_depth = max(tree.max_depth, tree.depth)
    assign(board, cell // board.width, cell % board.width, value)
    tree.closed = not settle(board, probes)


@kernel
def _choose(board: Board, probes: Probes, beliefs: Beliefs, lanes: Lanes, tree: Tree) -> int:
    """The cell whose likeliest value is both likely and expected to decide much."""
    best_cell, best_score = -1, 0.0
    noise = _NOISE / 2.0**62 if tree.restarts else 0.0
    for row in range(board.height):
        for word in range(board.words):
            cells = undecided_cells(board, row, word)
            while cells:
                column = word * WORD + lowest_bit(cells)
                cells &= cells - 1
                tree.random = scramble(tree.random ^ tree.random >> 29 ^ column)
                score = _score(board, probes, beliefs, lanes, tree, row, column) + noise * tree.random
                if best_cell < 0 or score > best_score:
                    best_cell, best_score = row * board.width + column, score
    return best_cell


@inline
def _score(
    board: Board, probes: Probes, beliefs: Beliefs, lanes: Lanes, tree: Tree, row: int, column: int
) -> float:
    cell, guess = row * board.width + column, _likeliest(board, beliefs, lanes, row, column)
    total, other_gain = 0.0, 1 << 40
    for value in range(board.values):
        if board.values == 2 or may_be(board, row, column, value):
            total += _likelihood(board, beliefs, lanes, row, column, value)
            if value != guess:
                other_gain = min(other_gain, probes.gain[cell * board.values + value])
    chance, gain = (
        _likelihood(board, beliefs, lanes, row, column, guess) / total,
        probes.gain[cell * board.values + guess],
    )
    expected = chance * _log_gain(tree, gain) + (1.0 - chance) * _log_gain(tree, other_gain)
    return expected + _CAUTION * 2.0 * (chance - 1.0) / (chance + 1.0)  # close to its logarithm, and quick


@inline
def _likeliest(board: Board, beliefs: Beliefs, lanes: Lanes, row: int, column: int) -> int:
    if fits_lanes(board):
        return int(chance_of_filled(lanes, row, column) > 0.5)
    return likeliest(board, beliefs, row, column)


@inline
def _likelihood(board: Board, beliefs: Beliefs, lanes: Lanes, row: int, column: int, value: int) -> float:
    if fits_lanes(board):
        return chance_of_filled(lanes, row, column) if value else 1.0 - chance_of_filled(lanes, row, column)
    return likelihood(board, beliefs, row * board.width + column, value)


@inline
def _log_gain(tree: Tree, gain: int) -> float:
    return tree.logs[gain] if gain < _TABLED_GAINS else math.log(1.0 + gain)


@inline
def _luby(index: int) -> int:
    """1, 1, 2, 1, 1, 2, 4, ... from index 1 (Luby, Sinclair and Zuckerman, 1993)."""
    while True:
        power = 1
        while 2 * power - 1 < index:
            power *= 2
        if index == 2 * power - 1:
            return power
        index -= power - 1
