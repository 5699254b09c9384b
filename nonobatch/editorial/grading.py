"""How hard a puzzle is: the weakest reasoning that solves it, and how much of that it takes.

Everything counted here is a fixpoint or a number of simultaneous rounds, so neither the order of
work, nor the clock, nor turning the puzzle over can change it.
"""

from typing import NamedTuple

import numpy as np

from nonobatch.editorial.board import DeductionBoard, Masks
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.kernels import EXACT, SIMPLE
from nonobatch.puzzle import Grid, Puzzle

GRADES = ("simple", "line", "lookahead", "search")

_MIDDLE = {"simple": 30, "line": 80, "lookahead": 200, "search": 200}  # the amount that scores x.5
_ROUNDS_A_STALL = 10

# Work is counted in looks at one block of a clue. The weights are a judgement, not a measurement of people.
MARKING_A_CELL = 0.25
EXACT_LOOK = 3  # at a line, with exact logic, as a multiple of a simple look
_PER_STALLED_CELL = 15  # each cell that line logic leaves open
_PER_SEARCHED_CELL = 45  # on top of that, each that looking ahead leaves open too


class Rating(NamedTuple):
    grade: str
    difficulty: float  # 1.x for the first of `GRADES`, up to 4.x for the last
    work: float  # for a person: it grows with the size, where `difficulty` follows the hardest step


def rate(puzzle: Puzzle, solution: Grid, clock: Clock) -> Rating:
    board = DeductionBoard(puzzle, clock)
    looks = np.array([len(clue) + 1 for clue in puzzle.clues])

    def look_at_lines_of(cells: Masks) -> int:
        grid = cells.reshape(puzzle.height, puzzle.width)
        return int(looks[np.concatenate([grid.any(1), grid.any(0)])].sum())

    def advance(strength: int) -> int:
        """One round. The work of a new look at each line that it changed, which is 0 if it changed none."""
        before = board.cells.copy()
        return look_at_lines_of(before ^ board.cells) if board.round(strength) else 0

    rounds = stalls = 0
    work = MARKING_A_CELL * len(board.open_cells()) + int(looks.sum())
    while True:
        while spent := advance(SIMPLE):
            rounds, work = rounds + 1, work + spent
        # A person who is stuck does not know which line will yield, and so studies all that are unfinished.
        work += EXACT_LOOK * look_at_lines_of(board.cells & (board.cells - 1))
        if not board.open_cells() or not (spent := advance(EXACT)):
            break
        stalls, work = stalls + 1, work + spent
    if not (after_lines := len(board.open_cells())):
        return line_rating(rounds, stalls, work)
    board.look_ahead(solution)
    after_trials = len(board.open_cells())
    work += _PER_STALLED_CELL * after_lines + _PER_SEARCHED_CELL * after_trials
    return _rating("search", after_trials, work) if after_trials else _rating("lookahead", after_lines, work)


def line_rating(rounds: int, stalls: int, work: float) -> Rating:
    """Of a puzzle that took so many rounds of simple logic, and so many of exact logic in between."""
    return _rating("line" if stalls else "simple", rounds + _ROUNDS_A_STALL * stalls, work)


def _rating(grade: str, amount: int, work: float) -> Rating:
    thousandths = 1000 * amount // (amount + _MIDDLE[grade])
    return Rating(grade, (1000 * (GRADES.index(grade) + 1) + thousandths) / 1000, work)
