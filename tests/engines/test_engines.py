import subprocess
import sys
import threading
import time
from dataclasses import replace
from random import Random

import pytest

from nonobatch import solver
from nonobatch.errors import EngineError
from nonobatch.generation import domino, random_puzzle
from nonobatch.puzzle import Puzzle
from nonobatch.solver.attempt import Decision, Progress
from nonobatch.solver.engines import cp_search
from tests.solver.oracle import all_solutions, small_puzzle

ENGINES = ("patterns", "table", "regular", "first-fail")
each_engine = pytest.mark.parametrize("engine", ENGINES)


def permutations(side):
    return Puzzle([(1,)] * side, [(1,)] * side)


def in_shortest_slices(attempt):
    while attempt.advance(0.0) is Progress.UNDECIDED:
        pass
    return attempt


def wait_for_threads(count):
    deadline = time.monotonic() + 60
    while threading.active_count() > count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@each_engine
def test_every_solution_is_found_as_by_brute_force(engine):
    rng, counts = Random(engine), set()
    for _ in range(150):
        puzzle = small_puzzle(rng)
        if len(expected := all_solutions(puzzle)) > 200:
            continue
        attempt = solver.solve(puzzle, 1000, engine=engine)
        assert (attempt.progress, set(attempt.solutions)) == (Progress.EXHAUSTED, expected), puzzle
        assert attempt.method == engine
        counts.add(min(len(expected), 3))
    assert counts == {0, 1, 2, 3}


@each_engine
@pytest.mark.parametrize(
    ("asked", "found", "progress"),
    [(1, 1, Progress.ENOUGH), (119, 119, Progress.ENOUGH), (121, 120, Progress.EXHAUSTED)],
)
def test_counting_stops_where_asked(engine, asked, found, progress):
    attempt = in_shortest_slices(solver.start(permutations(5), engine=engine, max_solutions=asked))
    assert (len(attempt.solutions), attempt.progress) == (found, progress)


@each_engine
def test_a_branch_is_covered_and_known_solutions_count_once(engine):
    expected = all_solutions(permutations(3))
    known = [min(expected)]
    decisions = [Decision("cell", 0, 0, 1, True)]
    attempt = solver.start(permutations(3), engine=engine, max_solutions=9, decisions=decisions, known=known)
    assert attempt.advance(60) is Progress.EXHAUSTED
    assert attempt.solutions[0] == known[0]
    assert {grid for grid in expected if grid[0][0] == "#"} <= set(attempt.solutions) <= expected


@each_engine
def test_the_shortest_slices_add_up_to_a_proof(engine):
    attempt = in_shortest_slices(solver.start(domino(5), engine=engine))
    assert (attempt.progress, len(attempt.solutions)) == (Progress.EXHAUSTED, 1)
    assert attempt.effort.conflicts > 0


@each_engine
def test_running_out_of_time_is_no_proof(engine):
    assert solver.solve(domino(25), timeout=0.2, engine=engine).progress is Progress.UNDECIDED


@each_engine
@pytest.mark.parametrize(
    ("puzzle", "reason"),
    [
        (Puzzle([(1,)] * 30, [(1,)] * 31), "rows total 30, columns 31"),
        (Puzzle([(2**31 - 1,)], [(1,)]), "row 1 needs 2147483647 cells but the grid is 1 wide"),
    ],
)
def test_plain_faults_are_named_without_a_search(engine, puzzle, reason):
    attempt = solver.solve(puzzle, engine=engine)
    assert (attempt.progress, attempt.solutions, attempt.reason) == (Progress.EXHAUSTED, [], reason)


@pytest.mark.parametrize("engine", ["patterns", "table", "first-fail"])
def test_too_many_patterns_is_an_error_every_time_and_never_a_proof(engine):
    attempt = solver.start(random_puzzle(80, 80, 0.5, 1, Random(0)), engine=engine)
    for _ in range(2):
        with pytest.raises(EngineError, match=f"too many line patterns for the {engine} engine: row 1 alone"):
            attempt.advance(60)


def test_too_many_states_is_an_error():
    with pytest.raises(EngineError, match="regular engine would need about"):
        solver.solve(random_puzzle(200, 200, 0.5, 1, Random(0)), engine="regular")


@pytest.mark.parametrize("engine", ["patterns", "table", "first-fail"])
def test_patterns_that_givens_rule_out_are_not_counted(engine):
    puzzle = random_puzzle(60, 60, 0.5, 1, Random(0))
    assert solver.solve(replace(puzzle, givens=puzzle.goal), engine=engine).solutions == [puzzle.goal]


def test_cp_sat_ends_with_its_attempt():
    before = threading.active_count()
    attempt = solver.solve(domino(25), timeout=0.5, engine="regular")
    del attempt
    assert threading.active_count() <= before


def test_cp_sat_stops_when_unattended_and_then_claims_no_proof(monkeypatch):
    monkeypatch.setattr(cp_search, "_UNATTENDED_SECONDS", 0.01)
    before = threading.active_count()
    attempt = solver.start(permutations(6), engine="regular", max_solutions=1000)
    while not attempt.solutions:
        attempt.advance(0.0)
    wait_for_threads(before)
    assert attempt.advance(600) is Progress.EXHAUSTED
    assert len(attempt.solutions) == 720


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=180)


def test_python_exits_cleanly_while_cp_sat_is_at_work():
    done = run_python(
        "from nonobatch import solver\n"
        "from nonobatch.generation import domino\n"
        "kept = solver.solve(domino(25), timeout=0.5, engine='regular')"
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_without_or_tools_its_engines_name_the_install_command_and_the_rest_work():
    done = run_python(
        "import sys; sys.modules['ortools'] = None\n"
        "from nonobatch import solver\n"
        "from nonobatch.generation import domino\n"
        "from nonobatch.solver.cross_check import CrossCheck\n"
        "puzzle = domino(3)\n"
        "for engine in 'patterns', 'first-fail':\n"
        "    solutions = solver.solve(puzzle, engine=engine).solutions\n"
        "    print(CrossCheck(puzzle, solutions, engine).advance(60).status)\n"
        "solver.check_engine('table')"
    )
    assert done.stdout.split() == ["confirmed"] * 2
    assert "EngineError: the table engine needs OR-Tools" in done.stderr
    assert 'pip install ".[cp]"' in done.stderr
