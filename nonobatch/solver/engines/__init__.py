"""Engines that share no deduction with the main solver, for second opinions and for comparison.

None of them splits, so none is ever handed a branch of its own making. Given decisions all the
same, each covers the whole puzzle, which includes the branch.
"""

from __future__ import annotations

from collections.abc import Iterable

from nonobatch.errors import EngineError
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.solver.attempt import Attempt

NEED_OR_TOOLS = ("table", "regular")


def start(engine: str, puzzle: Puzzle, max_solutions: int, known: Iterable[Grid]) -> Attempt:
    """Each engine is imported only when chosen: OR-Tools is optional, and slow to load."""
    if engine in NEED_OR_TOOLS:
        from nonobatch.solver.engines.cp_sat import Regular, Table

        return (Table if engine == "table" else Regular)(puzzle, max_solutions, known)
    if engine == "patterns":
        from nonobatch.solver.engines.pattern_sat import PatternSat

        return PatternSat(puzzle, max_solutions, known)
    from nonobatch.solver.engines.first_fail import FirstFail

    return FirstFail(puzzle, max_solutions, known)


def require_or_tools(engine: str) -> None:
    try:
        import ortools.sat.python.cp_model  # noqa: F401
    except ImportError as error:
        raise EngineError(
            f'the {engine} engine needs OR-Tools ({error}); in a checkout, run: pip install ".[cp]"'
        ) from None
