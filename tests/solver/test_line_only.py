import os
import random
import subprocess
import sys

import pytest

from nonobatch.puzzle import Puzzle
from nonobatch.solver.line_only import solve_by_lines
from nonobatch.solver.logic import deduce
from tests.conftest import ROOT
from tests.solver.oracle import random_picture


def by_one_board(puzzles):
    series = [(each.height, each.width, b"\0".join([*map(bytes, each.clues), b""])) for each in puzzles]
    return list(solve_by_lines(series))


def by_a_board_of_its_own(puzzle):
    deduction = deduce(puzzle)
    return ("".join(deduction.grid).encode(), deduction.line_solves) if deduction.solved else None


def mixed_puzzles(count):
    """Few sizes, so that one puzzle's lines meet what the last one left in the cache."""
    rng = random.Random(5)
    for _ in range(count):
        width, height = rng.choices((1, 2, 5, 59, 60), (1, 2, 5, 1, 1), k=2)
        puzzle = random_picture(rng, width, height, density=rng.choice((0, 0.4, 0.7, 0.9, 1)))
        yield (
            Puzzle(puzzle.rows[::-1], puzzle.columns[1:] + puzzle.columns[:1])
            if rng.random() < 0.2
            else puzzle
        )


def test_the_shared_board_remembers_nothing_of_earlier_puzzles():
    puzzles = list(mixed_puzzles(300))
    expected = list(map(by_a_board_of_its_own, puzzles))
    assert by_one_board(puzzles) == expected
    assert 50 < expected.count(None) < 250


@pytest.mark.parametrize(
    "puzzle",
    [
        Puzzle([[61]], [[1]] * 61),
        Puzzle([[1]] * 61, [[61]]),
        Puzzle([[255]], [[1]]),
        Puzzle([[1] * 3717], [[1]]),  # fills the room for clues to the last byte
        Puzzle([[1] * 3718], [[1]]),
        Puzzle([[1] * 30] * 60, [[1] * 29 + [62]] * 60),
        Puzzle([[1] * 4000], [[1]]),
    ],
)
def test_what_does_not_fit_the_board_is_left_to_the_full_solver(puzzle):
    assert by_one_board([puzzle]) == [None]


def test_the_most_blocks_that_fit_the_largest_grid_fit_the_board():
    puzzle = Puzzle.from_grid(["#." * 29 + "##", ".#" * 29 + ".#"] * 29 + ["#" * 60] * 2)
    assert by_one_board([puzzle])[0][0].decode() == "".join(puzzle.goal)


def test_clues_that_do_not_fit_leave_nothing_behind():
    rng, puzzles = random.Random(6), []
    for _ in range(300):
        width, height = rng.choices((1, 2, 3, 60), (4, 4, 4, 1), k=2)
        clues = list(random_picture(rng, width, min(height, 180 // width), density=0.8).clues)
        if rng.random() < 0.5:
            lengths = rng.choices((1, 2, 59, 60, 61, 62, 63, 64, 128, 255), k=rng.choice((0, 1, 2, 31, 200)))
            clues[rng.randrange(len(clues))] = lengths
        puzzles.append(Puzzle(clues[:-width], clues[-width:]))
    seen = by_one_board(puzzles)
    assert seen == list(map(by_a_board_of_its_own, puzzles))
    assert 100 < seen.count(None) < 200


def test_the_board_has_room_for_every_index():
    """Compiled kernels check none, so the extreme cases run once more as plain Python."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", "fit"]
    settings = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    child = subprocess.run(command, env=settings, cwd=ROOT, capture_output=True, text=True)
    assert child.returncode == 0, child.stdout
