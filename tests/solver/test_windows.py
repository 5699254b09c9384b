import random
from dataclasses import replace

import pytest

from nonobatch import solver
from nonobatch.kernels import call
from nonobatch.puzzle import Puzzle, columns_of
from nonobatch.solver.attempt import Progress
from nonobatch.solver.board import Board
from nonobatch.solver.propagation import propagate
from nonobatch.solver.windows import Windows, neighbour
from tests.solver.oracle import all_solutions, small_puzzle
from tests.solver.test_strategy import ROUNDS, padded


def after_line_logic(puzzle):
    board = Board.of(puzzle)
    assert call(propagate, board)
    board.prepare_for_trials(few=True)
    return board


def differences(one, other):
    return {cell for cell, (a, b) in enumerate(zip("".join(one), "".join(other), strict=True)) if a != b}


def test_neighbour_finds_a_swap():
    puzzle = Puzzle.from_grid(["#..##", ".#..#", "....#"])
    assert neighbour(after_line_logic(puzzle), puzzle.goal) == (".#.##", "#...#", "....#")


@pytest.mark.parametrize(("extra", "share"), [(0, 1), (58, 4), (120, 12)])
def test_windows_give_only_solutions_and_reach_nearly_every_cell_that_varies(extra, share):
    rng, reached, varying = random.Random(extra), 0, 0
    for _ in range(ROUNDS // share):
        small = small_puzzle(rng)
        solutions = {tuple("." * extra + row for row in grid) for grid in all_solutions(small)}
        if not solutions:
            continue
        board, first = after_line_logic(padded(small, extra)), min(solutions)
        windows, latest, seen, before = Windows.of(board, seed=1), first, set(), board.grid()
        for _ in range(8):
            wanted = bytes(cell not in seen for cell in range(len("".join(first))))
            if (grid := windows.vary(latest, wanted, 200)) is None:
                break
            assert grid in solutions
            assert differences(first, grid) - seen
            latest, seen = grid, seen | differences(first, grid)
        assert board.grid() == before
        reached += len(seen)
        varying += len(set().union(*(differences(first, grid) for grid in solutions)))
    assert reached >= 0.8 * varying


@pytest.mark.parametrize("is_turned", [False, True])
def test_windows_swap_specks_that_lie_far_apart(is_turned):
    picture, swapped = ["#" + "." * 69, "." * 69 + "#"], ("." * 69 + "#", "#" + "." * 69)
    if is_turned:
        picture, swapped = columns_of(picture), columns_of(swapped)
    puzzle = Puzzle.from_grid(picture)
    assert Windows.of(after_line_logic(puzzle), seed=1).vary(puzzle.goal, b"\1" * 140, 5000) == swapped


def test_windows_around_a_known_solution_spare_the_search():
    puzzle = Puzzle.from_grid(["." * row + "#" + "." * (11 - row) for row in range(12)])
    puzzle = replace(puzzle, givens=["???." + "?" * 8, *["?" * 12] * 11])  # so that it has no mirror image
    attempt = solver.start(puzzle, known=[puzzle.goal])
    assert (attempt.advance(600), attempt.method, attempt.effort.probes) == (Progress.ENOUGH, "search", 0)
