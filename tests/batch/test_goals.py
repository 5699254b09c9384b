from dataclasses import replace

import pytest

import nonobatch
from nonobatch.batch import chunks
from nonobatch.results.reader import read_rows
from tests.batch.support import MULTIPLE, NEEDS_GUESSING, SIX_WAYS, UNIQUE, UNSOLVABLE, all_solutions

WITH_EACH_GOAL = [replace(SIX_WAYS, goal=grid) for grid in sorted(all_solutions(SIX_WAYS))]


def rows_of_a_run(puzzles, folder, **settings):
    nonobatch.run(puzzles, folder, jobs=1, **settings)
    return list(read_rows(folder))


@pytest.mark.parametrize("engine", ["auto", "search", "sat", "patterns", "first-fail"])
@pytest.mark.parametrize("max_solutions", [1, 2, 10])
def test_the_goal_is_the_first_solution_and_is_counted_once(engine, max_solutions):
    for puzzle in WITH_EACH_GOAL:
        result = nonobatch.solve(puzzle, engine=engine, max_solutions=max_solutions)
        assert result.solution == puzzle.goal != result.second_solution
        assert min(max_solutions, 6) <= result.solution_count <= 6


@pytest.mark.parametrize("first_try", [chunks.FIRST_TRY, 1e-9])
def test_a_run_stores_the_goal_as_the_solution(tmp_path, monkeypatch, first_try):
    monkeypatch.setattr(chunks, "FIRST_TRY", first_try)
    rows = rows_of_a_run(WITH_EACH_GOAL, tmp_path, max_solutions=10)
    assert [(tuple(row["solution"]), row["solution_count"]) for row in rows] == [
        (puzzle.goal, 6) for puzzle in WITH_EACH_GOAL
    ]


@pytest.mark.parametrize("max_solutions", [1, 2])
def test_a_goal_that_breaks_its_clues_changes_nothing(tmp_path, max_solutions):
    plain = [UNIQUE, MULTIPLE, UNSOLVABLE, NEEDS_GUESSING]
    wrong = [replace(puzzle, goal=["#" * puzzle.width] * puzzle.height) for puzzle in plain]
    rows = rows_of_a_run(plain + wrong, tmp_path, max_solutions=max_solutions)
    findings = [(row["verdict"], row["solution"], row["second_solution"]) for row in rows]
    assert findings[4:] == findings[:4]


def test_a_goal_that_breaks_a_given_cell_is_no_solution():
    first, second = sorted(all_solutions(MULTIPLE))[:2]
    result = nonobatch.solve(replace(MULTIPLE, goal=first, givens=second))
    assert (result.verdict, result.solution) == ("unique", second)


def test_line_logic_still_proves_a_puzzle_unique_when_one_solution_is_asked_for():
    (goal,) = all_solutions(UNIQUE)
    assert nonobatch.solve(replace(UNIQUE, goal=goal), max_solutions=1).verdict == "unique"
