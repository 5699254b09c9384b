"""Puzzles and settings that force the paths of hard puzzles, and what each branch must then find."""

import re
from dataclasses import replace

from nonobatch.puzzle import Puzzle, columns_of
from nonobatch.solver import learning, stages, symmetry
from nonobatch.solver.attempt import Progress
from nonobatch.solver.engines.automaton_sat import AutomatonSat
from tests.solver.oracle import random_picture

MOST = 80  # solutions


def hurry(monkeypatch, rng):
    """Make search and clause learning take turns from the start, a few steps at a time."""
    monkeypatch.setattr(stages, "_FIRST_BUDGET", rng.choice((0, 1, 20)))
    monkeypatch.setattr(stages, "_BUDGET_AFTER_SOLUTION", rng.choice((0, 1)))
    monkeypatch.setattr(stages, "_STEP", rng.choice((10, 300, 3000)))
    monkeypatch.setattr(stages, "_SHARE_TO_PROVE", rng.choice((0.03, 1, 10)))
    monkeypatch.setattr(stages, "_LINE_SOLVES_BEFORE_WEIGHING", rng.choice((0, 20_000)))
    monkeypatch.setattr(stages, "_WEIGHING_PER_LINE_SOLVE", rng.choice((0.12, 30, 1000)))
    monkeypatch.setattr(stages, "_WEIGHING_STEP", rng.choice((1, 20_000)))
    monkeypatch.setattr(stages, "_FEWEST_FOR_WINDOWS", rng.choice((1, 100)))
    monkeypatch.setattr(learning, "_CLAUSES_A_STEP", rng.choice((200, 50_000)))
    monkeypatch.setattr(symmetry, "_LEADING_FACTS", rng.choice((3, 2000)))


def by_automaton(puzzle):
    """Every solution, from the engine that shares no reasoning with the strategy. None if too many."""
    attempt = AutomatonSat(puzzle, MOST)
    return set(attempt.solutions) if attempt.advance(600) is Progress.EXHAUSTED else None


def holds(fact, grid):
    blocks = list(re.finditer(r"([^.])\1*", (*grid, *columns_of(grid))[fact.line]))
    return (blocks[fact.item].start() <= fact.value) == fact.holds


def owed(puzzle, path, solutions):
    """What an exhausted branch must hold. The union over a tree hides a gap that another branch fills."""
    facts, transforms = symmetry.sort_key(puzzle), symmetry.symmetries(puzzle)

    def key(grid):
        return [holds(fact, grid) for fact in facts]

    inside = [grid for grid in solutions if all(holds(decision, grid) for decision in path)]
    orbits = [(grid, *[transform.of_grid(grid) for transform in transforms]) for grid in inside]
    return {grid for orbit in orbits if key(orbit[0]) == min(map(key, orbit)) for grid in orbit}


def stalling_puzzle(rng, colors):
    """Often symmetric, or not square; sometimes with a given cell, or clues that two rows have swapped."""
    width = rng.randint(7, 11)
    height = width if rng.random() < 0.7 else rng.randint(6, 11)
    density = rng.uniform(0.25, 0.4) if colors == 1 else rng.uniform(0.15, 0.3)
    puzzle = random_picture(rng, width, height, colors, density, symmetric=rng.random() < 0.6)
    if rng.random() < 0.15:
        puzzle = _with_all_eight_symmetries(rng, puzzle)
    if rng.random() < 0.2:
        givens = ["?" * puzzle.width] * puzzle.height
        row = rng.choice((puzzle.height // 2, rng.randrange(puzzle.height)))
        givens[row] = rng.choice(puzzle.symbols).center(puzzle.width, "?")
        return replace(puzzle, givens=givens)
    if colors == 1 and rng.random() < 0.2:
        return replace(puzzle, rows=(puzzle.rows[1], puzzle.rows[0], *puzzle.rows[2:]))
    return puzzle


def _with_all_eight_symmetries(rng, puzzle):
    side = rng.randint(5, 9)
    folded = [min(index, side - 1 - index) for index in range(side)]
    rows = ["".join(puzzle.goal[min(row, column)][max(row, column)] for column in folded) for row in folded]
    return Puzzle.from_grid(rows, palette=puzzle.palette)
