import subprocess
import sys
from dataclasses import replace
from random import Random

import pytest

from nonobatch import solver
from nonobatch.generation import domino, random_puzzle
from nonobatch.puzzle import Puzzle
from nonobatch.solver.attempt import ENGINES, Progress
from nonobatch.solver.cross_check import CrossCheck
from nonobatch.solver.engines.automaton_sat import AutomatonSat
from tests.solver.oracle import all_solutions, small_puzzle


def test_the_automaton_engine_finds_what_brute_force_finds():
    rng = Random(1)
    for _ in range(400):
        puzzle = small_puzzle(rng)
        if len(expected := all_solutions(puzzle)) <= 200:
            attempt = AutomatonSat(puzzle, 1000)
            assert (attempt.advance(60), set(attempt.solutions)) == (Progress.EXHAUSTED, expected), puzzle


@pytest.mark.parametrize("first", ["auto", "regular"])
def test_true_claims_are_confirmed_and_false_ones_caught(first):
    rng, seen = Random(2), set()
    for _ in range(200):
        puzzle = small_puzzle(rng)
        solutions = sorted(all_solutions(puzzle))
        for claim in ([], solutions[:1], [("." * puzzle.width,) * puzzle.height]):
            status = CrossCheck(puzzle, claim, first).advance(60).status
            assert status == ("confirmed" if claim == solutions else "disagreed"), (puzzle, claim)
            seen.add((len(claim), status))
    assert len(seen) == 4


def test_a_disagreement_shows_the_solution_that_was_missed():
    check = CrossCheck(Puzzle([(1,), (1,)], [(1,), (1,)]), [("#.", ".#")], "auto").advance(60)
    assert check == ("disagreed", "automaton", "it found another solution, .#/#.")


@pytest.mark.parametrize("first", ENGINES)
def test_no_engine_checks_itself_or_its_twin(first):
    check = CrossCheck(Puzzle([(1,)], [(1,)]), [("#",)], first).advance(60)
    assert check[:2] == ("confirmed", "sat" if first == "regular" else "automaton")


def test_the_check_loads_none_of_the_main_solver():
    code = (
        "import sys; from nonobatch.generation import domino\n"
        "from nonobatch.solver.cross_check import CrossCheck\n"
        "print(CrossCheck(domino(4), [], 'auto').advance(60).status, *sys.modules)"
    )
    words = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    shared = ("line", "propagation", "probing", "symmetry", "encoding", "engines.patterns")
    assert words[0] == "disagreed"
    assert not {f"nonobatch.solver.{name}" for name in shared} & set(words)


def test_running_out_of_time_confirms_nothing():
    assert CrossCheck(domino(25), [], "auto").advance(0.05) is None


@pytest.mark.parametrize("rows", [[(1,)] * 30, [(2**31 - 1,)]])
def test_totals_that_disagree_need_no_search(rows):
    assert CrossCheck(Puzzle(rows, [(1,)] * 31), [], "auto").advance(60).status == "confirmed"


def test_a_large_colour_puzzle_with_givens_is_checked():
    puzzle = random_puzzle(60, 60, 0.8, 4, Random(3))
    givens = ["?" * 60] * 60
    while len(found := solver.solve(replace(puzzle, givens=givens)).solutions) > 1:
        assert (
            CrossCheck(replace(puzzle, givens=givens), found[:1], "auto").advance(120).status == "disagreed"
        )
        row = next(row for row in range(60) if found[0][row] != found[1][row])
        givens[row] = puzzle.goal[row]
    assert replace(puzzle, givens=givens).givens
    assert CrossCheck(replace(puzzle, givens=givens), found, "auto").advance(120).status == "confirmed"
