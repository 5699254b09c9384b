"""Generated puzzles that are hard in known ways. n-Dom is slow only with the engines `sat` and `search`."""

from dataclasses import replace
from random import Random

from nonobatch.generation import random_puzzle
from nonobatch.puzzle import Puzzle


def endless(seed=0):
    """The solver of `faults.sabotage` never decides it. The real one needs a few seconds."""
    return replace(random_puzzle(80, 80, 0.35, 1, Random(seed)), title="endless", goal=None)


def mistyped(seed):
    """Random, with two rows' clues swapped. For a few seeds it takes seconds to prove unsolvable."""
    puzzle = random_puzzle(30, 30, 0.45, 1, Random(seed))
    rows = list(puzzle.rows)
    rows[9], rows[20] = rows[20], rows[9]
    return Puzzle(rows, puzzle.columns, title=f"mistyped {seed}")


def staircase(bars):
    """n-Dom, whose bars are all 3 cells long, with bars of any lengths. It is unique."""
    rows, columns = [], []
    for bar in bars:
        rows += [(bar, 1) if rows else (bar,), *[(1,)] * (bar - 2)]
        columns += [(1, bar) if columns else (bar,), *[(1,)] * (bar - 2)]
    return Puzzle([*rows, (1,)], [(1,), *columns[::-1]], title=f"{len(bars)} steps")


def orientations(puzzle):
    """A black and white puzzle, turned and mirrored in all eight ways."""
    rows, columns = puzzle.rows, puzzle.columns
    for _ in range(4):
        yield Puzzle(rows, columns, title=puzzle.title)
        yield Puzzle(columns, rows, title=puzzle.title)
        rows, columns = [clue[::-1] for clue in columns], rows[::-1]
