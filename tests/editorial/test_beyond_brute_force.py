"""The analysis against the main solver, on grids too large for brute force."""

import os
import random
from dataclasses import replace
from itertools import islice

import pytest

from benchmarks.ambiguous_pictures import ambiguous_pictures
from nonobatch import solver
from nonobatch.editorial.ambiguity import map_ambiguity
from nonobatch.editorial.board import DeductionBoard
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.repair import repair
from nonobatch.editorial.trials import Trials
from nonobatch.generation import domino
from nonobatch.puzzle import Puzzle
from nonobatch.solver.attempt import Progress
from nonobatch.solver.logic import deduce
from tests.solver.oracle import random_picture

ROUNDS = int(os.environ.get("NONOBATCH_TEST_ROUNDS", 300)) // 15


def all_solutions(puzzle, most=150):
    attempt = solver.solve(puzzle, most, engine="search")
    return attempt.solutions if attempt.progress is Progress.EXHAUSTED else []


@pytest.fixture(params=["cadical", "trials", "both"])
def _division_of_work(request, monkeypatch):
    """Small grids are CaDiCaL's. Give them to the fast solver too, with budgets that suffice or not."""
    if request.param != "cadical":
        for name in (
            "ambiguity.FEWEST_OPEN",
            "trials.FEWEST_OPEN",
            "repair.givens.FEWEST_OPEN",
            "regions._FEWEST_FOR_TRIALS",
        ):
            monkeypatch.setattr(f"nonobatch.editorial.{name}", 1)
        for name in ("ambiguity._SAMPLING_SWEEPS", "ambiguity._PROBING_BUDGET", "regions._AT_ONCE"):
            monkeypatch.setattr(f"nonobatch.editorial.{name}", 0)
    if request.param == "trials":
        monkeypatch.setattr("nonobatch.editorial.trials._WEIGHING_STEPS", 0)
        monkeypatch.setattr("nonobatch.editorial.ambiguity._CADICAL_CHARGE", 1000)
    if request.param == "both":
        monkeypatch.setattr("nonobatch.editorial.ambiguity._WINDOW_LINE_SOLVES", 1)
        for name in ("ambiguity._FIRST_SWEEPS", "ambiguity._FIRST_STEPS", "regions._SWEEPS"):
            monkeypatch.setattr(f"nonobatch.editorial.{name}", 5)
        for name in ("ambiguity._FIRST_LINE_SOLVES", "regions._LINE_SOLVES"):
            monkeypatch.setattr(f"nonobatch.editorial.{name}", 200)


def test_weighing_maps_and_fixes_a_puzzle_that_clause_learning_cannot():
    hard = domino(30)  # with a 2x2 swap beside it
    puzzle = Puzzle([*hard.rows, (), (1,), (1,)], [*hard.columns, (), (1,), (1,)])
    swaps = [("#.", ".#"), (".#", "#.")]
    corner = solver.solve(hard).solutions[0]
    solutions = [
        (
            *(row + "..." for row in corner),
            "." * puzzle.width,
            *(row.rjust(puzzle.width, ".") for row in swap),
        )
        for swap in swaps
    ]
    givens = ["?" * hard.width + "..."] * hard.height + ["." * (hard.width + 1) + "??"] * 3
    puzzle = replace(puzzle, givens=givens, goal=solutions[0])
    grid, partial = map_ambiguity(puzzle, solutions, Clock(60))
    assert ("".join(grid).count("?"), partial) == (4, False)
    assert len(repair(puzzle, solutions, Clock(60)).cells) == 1


@pytest.mark.usefixtures("_division_of_work")
@pytest.mark.parametrize(("width", "height", "colors", "density"), [(13, 13, 1, 0.4), (11, 11, 3, 0.25)])
def test_maps_are_exact_and_each_cell_of_a_smallest_fix_is_needed(width, height, colors, density):
    rng, compared = random.Random(colors), 0
    for _ in range(ROUNDS):
        puzzle = random_picture(rng, width, height, colors, density, symmetric=rng.random() < 0.3)
        if len(solutions := all_solutions(puzzle)) < 2:
            continue
        compared += 1
        cells = zip(*map("".join, solutions), strict=True)
        expected = "".join(values[0] if len(set(values)) == 1 else "?" for values in cells)
        grid, partial = map_ambiguity(puzzle, solutions[:2], Clock(600))
        assert ("".join(grid), partial) == (expected, False), puzzle
        fix = repair(puzzle, solutions[:2], Clock(600), patience=600)
        assert (all_solutions(fix.puzzle), fix.proven_smallest) == ([puzzle.goal], True)
        goal = "".join(puzzle.goal)
        for spared in fix.cells:
            kept = [row * width + column for row, column in fix.cells if (row, column) != spared]
            assert sum(all(one[cell] == goal[cell] for cell in kept) for one in map("".join, solutions)) > 1
    assert compared


@pytest.mark.parametrize("colors", [1, 2])
def test_weighing_refutes_a_value_only_if_no_solution_has_it(colors):
    rng, clock, refuted = random.Random(colors), Clock(600), 0
    for _ in range(ROUNDS):
        puzzle = random_picture(rng, 9, 9, colors, 0.3)
        board = DeductionBoard(puzzle, clock)
        board.settle()
        trials, solutions = Trials(puzzle, board.cells), all_solutions(puzzle)
        for cell in board.open_cells()[::4] if solutions else ():
            value = int(board.masks(puzzle.goal)[cell])
            differing = [grid for grid in solutions if board.masks(grid)[cell] != value]
            for grid in trials.refute([(cell, ~value)], 80, clock):
                assert differing == ([] if grid is None else [grid])
                refuted += grid is None and board.suppose(cell, ~value).broken_line is None
    assert refuted


def test_the_map_of_a_large_drawing_is_cadicals(monkeypatch):
    puzzle = next(islice(ambiguous_pictures(seed=1), 10, None))  # 64x59, with 485 cells open
    ours = map_ambiguity(puzzle, [puzzle.goal], Clock(600))
    monkeypatch.setattr("nonobatch.editorial.ambiguity.FEWEST_OPEN", 10_000)
    assert ours == map_ambiguity(puzzle, [puzzle.goal], Clock(600))
    assert ("".join(ours.grid).count("?"), ours.partial) == (475, False)


@pytest.mark.parametrize(("width", "height"), [(1, 130), (1000, 1), (63, 5), (4, 125)])
@pytest.mark.parametrize("colors", [1, 2, 32])
def test_line_logic_agrees_with_the_solvers_on_long_lines_and_many_colours(width, height, colors):
    rng = random.Random(width)
    for density in (0.2, 0.5, 0.95):
        puzzle = random_picture(rng, width, height, colors, density)
        board = DeductionBoard(puzzle, Clock(600))
        assert board.settle()
        assert board.grid() == deduce(puzzle).grid
