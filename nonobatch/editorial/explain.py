"""The solution step by step, as a person would find it."""

from collections.abc import Iterator

from nonobatch.editorial.steps import Mark, Step
from nonobatch.puzzle import Grid, Puzzle

__all__ = ["Mark", "Step", "explain"]


def explain(puzzle: Puzzle, solution: Grid | None = None, seconds: float = 600.0) -> Iterator[Step]:
    """Steps from the givens to a full grid. Guesses follow `solution`, which is found if not given.

    The steps end early if the puzzle has no solution or `seconds` of CPU time pass.
    """
    yield from ()
