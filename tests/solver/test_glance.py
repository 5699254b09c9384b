import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from nonobatch.puzzle import Puzzle
from nonobatch.solver.glance import glance
from nonobatch.solver.logic import deduce
from tests.solver.oracle import random_picture


def by_a_board_of_its_own(puzzle):
    deduction = deduce(puzzle)
    return (deduction.grid, deduction.line_solves) if deduction.solved else None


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
    assert list(map(glance, puzzles)) == expected
    assert 50 < expected.count(None) < 250


def test_threads_do_not_share_a_board():
    puzzles = list(mixed_puzzles(100)) * 5
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(glance, puzzles)) == list(map(by_a_board_of_its_own, puzzles))


@pytest.mark.parametrize(
    "puzzle",
    [
        Puzzle([[61]], [[1]] * 61),
        Puzzle([[255]], [[1]]),
        Puzzle([[257]], [[1]]),
        Puzzle([[1] * 3700], [[1]]),
        Puzzle([[1] * 4000], [[1]]),
        Puzzle([[1]], [[1]], givens=["."]),
        Puzzle.from_grid(["ab"], palette=("#ff0000", "#0000ff")),
    ],
)
def test_what_does_not_fit_the_board_is_left_to_the_full_solver(puzzle):
    assert glance(puzzle) is None


def test_the_most_blocks_that_fit_the_largest_grid_fit_the_board():
    puzzle = Puzzle.from_grid(["#." * 29 + "##", ".#" * 29 + ".#"] * 29 + ["#" * 60] * 2)
    assert glance(puzzle)[0] == puzzle.goal
