"""Paths that only hard puzzles reach, forced on puzzles small enough to check."""

import os
import random
from collections import Counter
from dataclasses import replace

import pytest

from nonobatch import solver
from nonobatch.puzzle import Puzzle, columns_of
from nonobatch.solver import learning, strategy, symmetry
from nonobatch.solver.attempt import Progress
from nonobatch.solver.engines.automaton_sat import AutomatonSat
from tests.solver.oracle import random_picture

ROUNDS = int(os.environ.get("NONOBATCH_TEST_ROUNDS", 300)) // 6
MOST = 80  # solutions


@pytest.fixture
def hurry(monkeypatch):
    """Make search and clause learning take turns from the start, a few steps at a time."""

    def draw(rng):
        monkeypatch.setattr(strategy, "_HEAD_START", rng.choice((0, 1, 20)))
        monkeypatch.setattr(strategy, "_ENCORE", rng.choice((0, 1)))
        monkeypatch.setattr(strategy, "_STEP", rng.choice((10, 300, 3000)))
        monkeypatch.setattr(strategy, "_SHARE_TO_PROVE", rng.choice((0.03, 1, 10)))
        monkeypatch.setattr(learning, "_CLAUSES_A_STEP", rng.choice((200, 50_000)))
        monkeypatch.setattr(symmetry, "_LEADING_FACTS", rng.choice((3, 2000)))

    return draw


def by_automaton(puzzle):
    """Every solution, from the engine that shares no reasoning with the strategy. None if too many."""
    attempt = AutomatonSat(puzzle, MOST)
    return set(attempt.solutions) if attempt.advance(600) is Progress.EXHAUSTED else None


def by_branches(puzzle, rng, seen):
    """Split at random moments, let finished attempts hand on their clauses, and unite what is found."""
    found, waiting, splits, finished = set(), [()], rng.choice((0, 3, 10)), []
    while waiting:
        path = waiting.pop(rng.randrange(len(waiting)))
        known = sorted(found) if rng.random() < 0.5 else ()
        heir = rng.choice(finished).hand_on(path, known) if finished else None
        seen["handed on"] += heir is not None
        attempt = heir or solver.start(puzzle, max_solutions=10**6, decisions=path, known=known)
        while attempt.advance(0) is Progress.UNDECIDED:
            if splits and rng.random() < 0.3 and (decision := attempt.split()):
                splits -= 1
                waiting.append((*path, decision.opposite()))
                path = (*path, decision)
                found.update(attempt.solutions)
                seen[f"split during {attempt.method}"] += 1
        found.update(attempt.solutions)
        finished.append(attempt)
        seen["took turns"] += attempt.method == "sat" and attempt.effort.guesses > 0
    return found


def stalling_puzzle(rng, colors):
    """Often symmetric; sometimes with a given cell, or with clues that two rows have swapped."""
    side = rng.randint(7, 11)
    density = rng.uniform(0.25, 0.4) if colors == 1 else rng.uniform(0.15, 0.3)
    puzzle = random_picture(rng, side, side, colors, density, symmetric=rng.random() < 0.6)
    if rng.random() < 0.2:
        row = rng.randrange(side)
        givens = ["?" * side] * side
        givens[row] = rng.choice(puzzle.symbols).center(side, "?")
        return replace(puzzle, givens=givens)
    if colors == 1 and rng.random() < 0.2:
        return replace(puzzle, rows=(puzzle.rows[1], puzzle.rows[0], *puzzle.rows[2:]))
    return puzzle


@pytest.mark.parametrize("colors", [1, 2, 4])
def test_counts_are_exact_when_search_and_clause_learning_take_turns_across_splits(hurry, colors):
    rng, seen = random.Random(colors), Counter()
    for _ in range(ROUNDS):
        hurry(rng)
        puzzle = stalling_puzzle(rng, colors)
        if (expected := by_automaton(puzzle)) is not None:
            assert by_branches(puzzle, rng, seen) == expected, puzzle
    assert seen["took turns"]
    assert seen["split during sat"]
    assert seen["handed on"]


@pytest.mark.parametrize("side", [60, 61, 62, 63, 122, 123, 124, 125, 186])
@pytest.mark.parametrize("colors", [1, 32])
def test_counts_are_exact_where_a_line_ends_at_a_word_boundary(hurry, side, colors):
    rng, seen = random.Random(side), Counter()
    palette = tuple(f"#0000{color:02x}" for color in range(colors))
    marks = "#" if colors == 1 else "aEF"
    for _ in range(max(ROUNDS // 12, 1)):
        hurry(rng)
        rows = [
            "".join(rng.choice(marks) if rng.random() < 0.3 else "." for _ in range(7)).rjust(side, filler)
            for filler in rng.choices([".", ".", marks[-1]], k=6)
        ]
        puzzle = Puzzle.from_grid(rng.choice((rows, columns_of(rows))), palette=palette)
        if (expected := by_automaton(puzzle)) is not None:
            assert by_branches(puzzle, rng, seen) == expected, puzzle
            seen["compared"] += 1
    assert seen["compared"]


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
