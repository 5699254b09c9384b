"""A second opinion on `unique` and `unsolvable`, the two verdicts that no recount of a grid can confirm.

The second engine is not told the solution. It has to find the same one, and no other, so an engine
that rules out too much cannot confirm anything by accident.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from nonobatch import solver
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.solver.attempt import Attempt, Progress
from nonobatch.solver.engines.automaton_sat import AutomatonSat


class CrossCheck(NamedTuple):
    status: Literal["confirmed", "disagreed", "timeout"]
    engine: str  # the one that checked
    message: str = ""


def cross_check(puzzle: Puzzle, solutions: Sequence[Grid], engine: str, seconds: float) -> CrossCheck:
    """Check the claim of `engine` that these are all the solutions, within about this much CPU time.

    Raises `EngineError` if the puzzle is too large for the second engine.
    """
    attempt = _second_engine(puzzle, engine, len(solutions) + 1)
    progress = attempt.advance(seconds)
    if missed := [grid for grid in attempt.solutions if grid not in solutions]:
        found = "another solution" if solutions else "a solution"
        return CrossCheck("disagreed", attempt.method, f"it found {found}, {'/'.join(missed[0])}")
    if progress is Progress.UNDECIDED:
        return CrossCheck("timeout", attempt.method, f"not confirmed within {seconds:.3g} CPU seconds")
    if set(attempt.solutions) != set(solutions):
        return CrossCheck("disagreed", attempt.method, "it rules out the solution that was reported")
    return CrossCheck("confirmed", attempt.method)


def _second_engine(puzzle: Puzzle, first: str, max_solutions: int) -> Attempt:
    if first == "regular":  # the only one that uses the automata itself
        return solver.start(puzzle, engine="sat", max_solutions=max_solutions)
    return AutomatonSat(puzzle, max_solutions)
