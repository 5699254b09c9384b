"""The grid that is printed as a puzzle's answer, and what a reader must be told about it."""

from typing import NamedTuple

from nonobatch.checker import is_solution
from nonobatch.puzzle import Grid, Puzzle


class Answer(NamedTuple):
    grid: Grid | None  # meets every clue
    warning: str = ""  # empty only if the grid is proven to be the one solution


def find_answer(puzzle: Puzzle, timeout: float) -> Answer:
    """Solve the puzzle. Among several solutions the author's goal is preferred, if it is one of them."""
    from nonobatch.solver import solve
    from nonobatch.solver.attempt import Progress

    attempt = solve(puzzle, max_solutions=2, timeout=timeout)
    goal = [puzzle.goal] if puzzle.goal and is_solution(puzzle, puzzle.goal) else []
    grids = list(dict.fromkeys(goal + attempt.solutions))
    if len(grids) > 1:
        return Answer(grids[0], "more than one solution")
    if attempt.progress is Progress.EXHAUSTED:
        return Answer(grids[0]) if grids else Answer(None, "no solution")
    if grids:
        return Answer(grids[0], "not proven unique in the time allowed")
    return Answer(None, "not solved in the time allowed")
