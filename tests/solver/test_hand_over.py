"""Paths that only hard puzzles reach, forced on puzzles small enough to check."""

import os
import random
from collections import Counter
from dataclasses import replace

import pytest

from nonobatch import solver
from nonobatch.generation import domino
from nonobatch.puzzle import Puzzle, columns_of
from nonobatch.solver import learning, stages
from nonobatch.solver.attempt import Decision, Progress
from tests.solver.forcing import by_automaton, holds, hurry, owed, stalling_puzzle
from tests.solver.oracle import random_picture

ROUNDS = int(os.environ.get("NONOBATCH_TEST_ROUNDS", 300)) // 6


def by_branches(puzzle, expected, rng, seen):
    """Split at random moments, let finished attempts hand on their clauses, and unite what is found."""
    found, waiting, splits, finished = set(), [()], rng.choice((0, 3, 10)), []
    while waiting:
        path = waiting.pop(rng.randrange(len(waiting)))
        known = sorted(found) if rng.random() < 0.5 else ()
        successor = rng.choice(finished).hand_on(path, known) if finished else None
        seen["handed on"] += successor is not None
        attempt = successor or solver.start(puzzle, max_solutions=10**6, decisions=path, known=known)
        while attempt.advance(0) is Progress.UNDECIDED:
            if splits and rng.random() < 0.3 and (decision := attempt.split()):
                splits -= 1
                waiting.append((*path, decision.opposite()))
                path = (*path, decision)
                found.update(attempt.solutions)
                seen[f"split during {attempt.method}"] += 1
        found.update(attempt.solutions)
        assert owed(puzzle, path, expected) <= set(attempt.solutions), (puzzle, path)
        finished.append(attempt)
        seen["took turns"] += attempt.method == "sat" and attempt.effort.guesses > 0
    return found


@pytest.mark.parametrize("colors", [1, 2, 4])
def test_counts_are_exact_when_search_and_clause_learning_take_turns_across_splits(monkeypatch, colors):
    rng, seen = random.Random(colors), Counter()
    for _ in range(ROUNDS):
        hurry(monkeypatch, rng)
        puzzle = stalling_puzzle(rng, colors)
        if (expected := by_automaton(puzzle)) is not None:
            assert by_branches(puzzle, expected, rng, seen) == expected, puzzle
    assert seen["took turns"]
    assert seen["split during sat"]
    assert seen["handed on"]


@pytest.mark.parametrize("side", [60, 61, 62, 63, 122, 123, 124, 125, 186])
@pytest.mark.parametrize("colors", [1, 32])
def test_counts_are_exact_where_a_line_ends_at_a_word_boundary(monkeypatch, side, colors):
    rng, seen = random.Random(side), Counter()
    palette = tuple(f"#0000{color:02x}" for color in range(colors))
    marks = "#" if colors == 1 else "aEF"
    for _ in range(max(ROUNDS // 12, 1)):
        hurry(monkeypatch, rng)
        rows = [
            "".join(rng.choice(marks) if rng.random() < 0.3 else "." for _ in range(7)).rjust(side, filler)
            for filler in rng.choices([".", ".", marks[-1]], k=6)
        ]
        puzzle = Puzzle.from_grid(rng.choice((rows, columns_of(rows))), palette=palette)
        if (expected := by_automaton(puzzle)) is not None:
            assert by_branches(puzzle, expected, rng, seen) == expected, puzzle
            seen["compared"] += 1
    assert seen["compared"]


def test_successor_rules_out_the_solutions_that_others_found_meanwhile():
    """Clause learning would otherwise come back with one of them for ever."""
    puzzle = Puzzle.from_grid(["#......", ".#.....", "..#....", "...#.##"])
    everything = by_automaton(puzzle)
    attempt = solver.start(puzzle, engine="sat", max_solutions=1000)
    for _ in range(3):
        attempt.advance(0)
    news = sorted(everything - set(attempt.solutions))
    assert len(news) > 2
    successor = attempt.hand_on((), news[1:])
    assert (successor.advance(1), set(successor.solutions)) == (Progress.EXHAUSTED, everything)


def leftmost_path(puzzle, depth):
    attempt = solver.start(puzzle, engine="sat")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learning, "_CLAUSES_A_STEP", 1)
        attempt.advance(0)
    return [attempt.split() for _ in range(depth)]


def test_deep_branch_does_not_search_an_unsolvable_puzzle_all_over_again(no_weighing):
    """It would last long enough to be split for the worker that has just finished, and so would its half."""
    puzzle = domino(9)
    (grid,) = solver.solve(puzzle).solutions
    givens = ["?" * puzzle.width] * puzzle.height
    givens[8] = grid[8].replace(".", "?").replace("#", ".", 1).replace("#", "?")
    puzzle = replace(puzzle, givens=givens)

    def line_solves_before_learning(path):
        attempt = solver.start(puzzle, decisions=path)
        while attempt.advance(0) is Progress.UNDECIDED and attempt.method != "sat":
            pass
        assert (attempt.method, attempt.solutions) == ("sat", [])
        return attempt.effort.line_solves

    assert 8 * line_solves_before_learning(leftmost_path(puzzle, 4)) < line_solves_before_learning(())


@pytest.mark.parametrize("engine", ["auto", "search"])
def test_search_ignores_decisions_only_while_clause_learning_can_cover_the_branch(monkeypatch, engine):
    rooks = Puzzle([[1]] * 6, [[1]] * 6)
    corner = [Decision("cell", row, row, 1, True) for row in range(3)]
    monkeypatch.setattr(stages, "_LARGEST_FORMULA", 0)
    attempt = solver.start(rooks, engine=engine, max_solutions=1000, decisions=corner)
    assert attempt.advance(60) is Progress.EXHAUSTED
    assert sum(all(grid[row][row] == "#" for row in range(3)) for grid in attempt.solutions) == 6
    assert len(attempt.solutions) < 360  # of 720: the branch's own, strays found first, and their images


def test_branch_without_a_solution_looks_for_one_elsewhere(no_weighing):
    puzzle = domino(9)
    (grid,) = solver.solve(puzzle).solutions
    (decision,) = leftmost_path(puzzle, 1)
    barren = decision.opposite() if holds(decision, grid) else decision
    assert solver.start(puzzle, max_solutions=1, decisions=[barren]).advance(60) is Progress.ENOUGH


@pytest.mark.parametrize("engine", ["auto", "search", "sat"])
@pytest.mark.parametrize("colors", [1, 32])
def test_single_line_of_any_length_is_its_own_solution(engine, colors):
    rng = random.Random(colors)
    for length in (1, 61, 62, 63, 992, 1000):
        for density in (0, 0.5, 1):
            row = random_picture(rng, length, 1, colors, density)
            for puzzle in (row, Puzzle.from_grid(columns_of(row.goal), palette=row.palette)):
                attempt = solver.solve(puzzle, engine=engine)
                assert (attempt.progress, attempt.solutions) == (Progress.EXHAUSTED, [puzzle.goal])
