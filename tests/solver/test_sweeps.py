import math
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from nonobatch import solver
from nonobatch.checker import is_solution
from nonobatch.editorial.board import DeductionBoard
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.trials import Trials
from nonobatch.generation import random_puzzle
from nonobatch.kernels import call
from nonobatch.kernels.vectors import LANES
from nonobatch.puzzle import Puzzle, blocks_of
from nonobatch.solver import stages
from nonobatch.solver.attempt import Progress
from nonobatch.solver.board import Board, count_undecided
from nonobatch.solver.lanes import Lanes, answer
from nonobatch.solver.propagation import propagate
from nonobatch.solver.sweeps import find_solution
from tests.solver.forcing import MOST, by_automaton, stalling_puzzle


def after_line_logic(puzzle):
    board = Board.of(puzzle)
    assert call(propagate, board)
    board.prepare_for_trials()
    return board


def answer_by_listing(clue, odds):
    """The log2 odds of each cell, over every placement, weighted by the other cells' odds."""
    weights = [[0.0, 0.0] for _ in odds]
    for cells in product((0, 1), repeat=len(odds)):
        if tuple(size for size, _ in blocks_of("".join(".#"[cell] for cell in cells))) == clue:
            total = sum(cell * each for cell, each in zip(cells, odds, strict=True))
            for position, cell in enumerate(cells):
                weights[position][cell] += 2.0 ** (total - cell * odds[position])
    return [math.log2(max(filled, 1e-99) / max(blank, 1e-99)) for blank, filled in weights]


@pytest.mark.parametrize(("width", "height"), [(2, 2), (9, 8), (7, 10), (4, 11), (10, 17)])
def test_every_lane_answers_as_listing_the_placements_does(width, height):
    rng = Random(width)
    puzzle = random_puzzle(width, height, 0.25 if width > 2 else 0.5, 1, rng)
    lanes = Lanes.of(Board.of(puzzle), seed=0)
    for line, clue in enumerate(puzzle.clues):
        side = int(line >= height)
        if not clue or (size := (width, height)[side]) > 11:
            continue
        group, lane = divmod(lanes.slot[line], LANES)
        for at in range(size * LANES):
            lanes.odds[at] = 2 * rng.randint(-3, 3)  # the rough exponential is exact on their halves
        expected = answer_by_listing(clue, list(lanes.odds[lane : size * LANES : LANES]))
        call(answer, lanes, side, group)
        for got, wanted in zip(lanes.odds[lane : size * LANES : LANES], expected, strict=True):
            assert max(min(got, 20), -20) == pytest.approx(max(min(wanted, 20), -20), abs=0.09)


def test_an_empty_clue_marks_no_state_outside_its_own():
    lanes = Lanes.of(Board.of(Puzzle.from_grid(["#.", "#."])), seed=0)
    assert sum(lanes.is_final) == 3 * 2 + 1  # a line may end in its last block, or in blanks


def test_sweeps_alone_solve_most_random_puzzles_and_repeat():
    rng, solved = Random(1), 0
    for _ in range(6):
        puzzle = random_puzzle(rng.randint(9, 18), rng.randint(9, 18), 0.4, 1, rng)
        boards = [after_line_logic(puzzle) for _ in range(2)]
        undecided = call(count_undecided, boards[0])
        first, again = (find_solution(board, Lanes.of(board, seed=3), 120) for board in boards)
        assert first == again
        assert first is None or is_solution(puzzle, first)
        assert (call(count_undecided, boards[0]), boards[0].trail_size) == (undecided, 0)
        solved += first is not None
    assert solved >= 5


@pytest.mark.parametrize("size", [(9, 17), (18, 10)])
def test_used_lanes_behave_like_new_ones(size):
    rng = Random(2)
    boards = [after_line_logic(random_puzzle(*size, density, 1, rng)) for density in (0.3, 0.55, 0.2, 0.4)]
    used = Lanes.of(boards[-1], seed=0)
    for board in boards:
        for scratch in (used.odds, used.forward, used.backward):
            for at in range(len(scratch)):
                scratch[at] = math.nan
        used.take_up(board, seed=3)
        new = Lanes.of(board, seed=3)
        assert find_solution(board, used, 24) == find_solution(board, new, 24)
        assert (used.sweeps, used.cells.tobytes()) == (new.sweeps, new.cells.tobytes())


@pytest.mark.parametrize("seed", range(12))
def test_a_first_stage_of_sweeps_changes_no_set_of_solutions(monkeypatch, seed):
    monkeypatch.setattr(stages, "_FEWEST_TO_SWEEP", 1)
    monkeypatch.setattr(stages, "_LEAST_SHARE_TO_SWEEP", 0)
    monkeypatch.setattr(stages, "_FEWEST_FOR_WINDOWS", 1)
    monkeypatch.setattr("nonobatch.solver.sweeps._LONGEST_BLOCKS", math.inf)
    monkeypatch.setattr(stages, "_FIRST_SWEEPS", 40)
    puzzle = stalling_puzzle(Random(seed), colors=1)
    expected, attempt = by_automaton(puzzle), solver.solve(puzzle, MOST)
    if expected is None:
        assert len(attempt.solutions) >= MOST
    else:
        assert (attempt.progress, set(attempt.solutions)) == (Progress.EXHAUSTED, expected)


@pytest.mark.parametrize("density", [0.2, 0.4])
def test_a_large_random_puzzle_needs_no_probing(density):
    attempt = solver.solve(random_puzzle(22, 22, density, 1, Random(0)))
    assert (attempt.progress, attempt.method, attempt.effort.probes) == (Progress.ENOUGH, "search", 0)


def test_sweeps_choose_consistently_among_equally_good_fillings():
    """Every cell of this puzzle is as likely as every other, so no grid of the likelier values solves it."""
    puzzle = Puzzle(((1,),) * 12, ((1,),) * 12)
    board = after_line_logic(puzzle)
    assert is_solution(puzzle, find_solution(board, Lanes.of(board, seed=0), 24))


def sample_solutions(puzzle, sweeps):
    clock = Clock(600)
    return Trials(puzzle, DeductionBoard(puzzle, clock).cells).sweep((), sweeps, clock)


def test_samples_are_solutions_that_keep_given_cells_and_repeat():
    puzzle = random_puzzle(12, 10, 0.3, 1, Random(2))
    puzzle = replace(puzzle, givens=(puzzle.goal[0], *["?" * 12] * 9))
    samples = list(sample_solutions(puzzle, 150))
    assert len(set(samples)) > 1
    assert all(is_solution(puzzle, grid) for grid in samples)
    assert samples == list(sample_solutions(puzzle, 150))


def test_nothing_is_sampled_where_there_is_no_solution_or_no_lane():
    puzzle = random_puzzle(5, 5, 0.5, 1, Random(0))
    impossible = replace(puzzle, rows=((5,),) * 5, goal=None)
    for each in (impossible, random_puzzle(5, 5, 0.3, 2, Random(0)), random_puzzle(61, 2, 0.3, 1, Random(0))):
        assert not list(sample_solutions(each, 40))
