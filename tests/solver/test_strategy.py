import os
import random
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from nonobatch import solver
from nonobatch.generation import domino
from nonobatch.puzzle import Puzzle
from nonobatch.solver.attempt import Progress
from tests.conftest import ROOT
from tests.hard_puzzles import endless
from tests.solver.oracle import all_solutions, random_picture, small_puzzle

ENGINES = ["auto", "search", "sat"]
ALL = 10**6
ROUNDS = int(os.environ.get("NONOBATCH_TEST_ROUNDS", 300))


def padded(puzzle, extra):
    """The same puzzle with empty columns on its left, so that it straddles a word boundary."""
    empty, height = ((),) * extra, puzzle.height
    return replace(
        puzzle,
        columns=empty + puzzle.columns,
        row_colors=puzzle.clue_colors[:height],
        column_colors=empty + puzzle.clue_colors[height:],
        givens=puzzle.givens and tuple("?" * extra + row for row in puzzle.givens),
        goal=None,
    )


def solve_by_splitting(puzzle, engine, rng, extra_splits=12):
    """Split at every chance, sometimes keeping the warm attempt's half waiting, and unite what is found."""
    found, waiting = set(), [()]
    while waiting:
        path = waiting.pop(rng.randrange(len(waiting)))
        known = sorted(found) if rng.random() < 0.5 else ()
        attempt = solver.start(puzzle, engine=engine, max_solutions=ALL, decisions=path, known=known)
        while attempt.advance(0) is Progress.UNDECIDED:
            if extra_splits and (decision := attempt.split()):
                extra_splits -= 1
                waiting.append((*path, decision.opposite()))
                path = (*path, decision)
        found.update(attempt.solutions)
    return found, extra_splits < 12


@pytest.mark.parametrize("engine", ENGINES)
def test_solutions_and_counts_match_brute_force(engine):
    rng = random.Random(1)
    for _ in range(ROUNDS):
        puzzle = small_puzzle(rng)
        expected = all_solutions(puzzle)
        for wanted in (1, 2, 3, 200):
            attempt = solver.solve(puzzle, wanted, engine=engine)
            assert set(attempt.solutions) <= expected
            if attempt.progress is Progress.EXHAUSTED:
                assert set(attempt.solutions) == expected, puzzle
            else:
                assert attempt.progress is Progress.ENOUGH
                assert len(attempt.solutions) >= wanted


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("extra", [0, 58, 120])
def test_branches_cover_every_solution_on_every_board_shape(engine, extra):
    rng, splits = random.Random(extra), 0
    for _ in range(ROUNDS // 3):
        puzzle = small_puzzle(rng)
        if len(expected := all_solutions(puzzle)) < 60:
            found, was_split = solve_by_splitting(padded(puzzle, extra), engine, rng)
            assert {tuple(row[extra:] for row in grid) for grid in found} == expected, puzzle
            splits += was_split
    assert splits


@pytest.mark.parametrize(("side", "colors", "density"), [(14, 1, 0.42), (12, 3, 0.3)])
def test_search_and_clause_learning_count_alike_beyond_brute_force(side, colors, density):
    rng, compared = random.Random(side), 0
    for _ in range(ROUNDS // 8):
        puzzle = random_picture(rng, side, side, colors, density, symmetric=rng.random() < 0.5)
        searched, learnt = (solver.solve(puzzle, 40, engine=engine) for engine in ("search", "sat"))
        if min(len(searched.solutions), len(learnt.solutions)) < 40:
            assert searched.progress is learnt.progress is Progress.EXHAUSTED
            assert set(searched.solutions) == set(learnt.solutions) >= {puzzle.goal}
            compared += 1
    assert compared


def test_proof_that_search_cannot_finish_goes_to_clause_learning(no_weighing):
    attempt = solver.solve(domino(11))
    assert (attempt.progress, len(attempt.solutions), attempt.method) == (Progress.EXHAUSTED, 1, "sat")


def test_running_out_of_time_is_undecided():
    assert solver.solve(endless(), timeout=0.05).progress is Progress.UNDECIDED


def test_largest_grid_is_solved_past_line_logic():
    rows = ["#" * 1000] * 997 + ["." * 1000, "." * 998 + "#.", "." * 998 + ".#"]
    attempt = solver.solve(Puzzle.from_grid(rows), max_solutions=5)
    assert (attempt.progress, len(attempt.solutions)) == (Progress.EXHAUSTED, 2)


def test_threads_may_load_the_kernels_at_once():
    program = """if True:
        from concurrent.futures import ThreadPoolExecutor
        import nonobatch
        from nonobatch.generation import domino
        results = ThreadPoolExecutor(8).map(nonobatch.solve, [domino(5)] * 40)
        print({result.verdict for result in results})"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "{'unique'}\n"


def test_ctrl_c_during_clause_learning_is_a_keyboard_interrupt():
    """The signal is sent until it lands inside a call to CaDiCaL, which the child then says."""
    program = """if True:
        import signal, traceback
        from nonobatch import solver
        from nonobatch.generation import domino
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for _ in range(20):
            attempt = solver.start(domino(25), engine="sat")
            attempt.advance(0.1)
            try:
                print("working", flush=True)
                attempt.advance(60)
            except KeyboardInterrupt as interrupt:
                if traceback.extract_tb(interrupt.__traceback__)[-1].name == "solve_limited":
                    print("interrupted in CaDiCaL")
                    break"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as child:
        while (line := child.stdout.readline()) == "working\n":
            time.sleep(0.1)
            child.send_signal(signal.SIGINT)
    assert line == "interrupted in CaDiCaL\n"


@pytest.mark.parametrize(
    ("rows", "columns", "reason"),
    [
        ([(2,), (2,)], [(1,), (1,), (1,)], "rows total 4, columns 3"),
        ([(2, 1), ()], [(1,), (1,), (1,)], "row 1 needs 4 cells but the grid is 3 wide"),
        ([(1,)] * 40, [(1,)] * 41, "rows total 40, columns 41"),
        ([(2,), ()], [(1,), (), (1,)], ""),
    ],
)
def test_plain_faults_are_named(rows, columns, reason):
    attempt = solver.solve(Puzzle(rows, columns))
    assert (attempt.progress, attempt.solutions, attempt.reason) == (Progress.EXHAUSTED, [], reason)


def test_kernels_stay_in_bounds_when_interpreted():
    """Compiled kernels check no index, so the same tests run once more as plain Python."""
    settings = os.environ | {"NUMBA_DISABLE_JIT": "1", "NONOBATCH_TEST_ROUNDS": "45"}
    chosen = (
        "brute_force and not beyond or (board_shape and (auto or sat) and not 120) or plain_faults or windows"
    )
    files = [__file__, ROOT / "tests/solver/test_windows.py"]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files, "-k", chosen]
    child = subprocess.run(command, env=settings, cwd=ROOT, capture_output=True, text=True)
    assert child.returncode == 0, child.stdout
