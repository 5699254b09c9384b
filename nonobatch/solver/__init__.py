"""The solver: pure computation, with one module for each technique. `strategy` puts them in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from nonobatch.errors import EngineError
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.solver.attempt import ENGINES, Attempt, Decision

_STRATEGY_ENGINES = ("auto", "search", "sat")
NEED_OR_TOOLS = ("table", "regular")


def start(
    puzzle: Puzzle,
    *,
    engine: str = "auto",
    max_solutions: int = 2,
    decisions: Iterable[Decision] = (),
    known: Iterable[Grid] = (),
) -> Attempt:
    """An attempt at the branch that `decisions` select. It does nothing until it is advanced."""
    if engine in _STRATEGY_ENGINES:
        from nonobatch.solver.strategy import Strategy

        return Strategy(puzzle, max_solutions, known, decisions, engine)
    check_engine(engine)
    # These are imported only when chosen: OR-Tools is optional, and slow to load.
    if engine in NEED_OR_TOOLS:
        from nonobatch.solver.engines.cp_sat import Regular, Table

        return (Table if engine == "table" else Regular)(puzzle, max_solutions, known)
    from nonobatch.solver.engines.first_fail import FirstFail
    from nonobatch.solver.engines.pattern_sat import PatternSat

    return (PatternSat if engine == "patterns" else FirstFail)(puzzle, max_solutions, known)


def solve(puzzle: Puzzle, max_solutions: int = 2, timeout: float = 600.0, engine: str = "auto") -> Attempt:
    """Work on the whole puzzle in this process, for at most about `timeout` CPU seconds."""
    attempt = start(puzzle, engine=engine, max_solutions=max_solutions)
    attempt.advance(timeout)
    return attempt


def check_engine(name: str) -> None:
    """Raise `EngineError` unless this engine exists and is installed."""
    if name not in ENGINES:
        raise EngineError(f"there is no engine {name!r}; choose from {', '.join(ENGINES)}")
    if name in NEED_OR_TOOLS:
        try:
            import ortools.sat.python.cp_model  # noqa: F401
        except ImportError as error:
            raise EngineError(
                f'the {name} engine needs OR-Tools ({error}); in a checkout, run: pip install ".[cp]"'
            ) from None


def warm_up(announce: Callable[[], None] | None = None) -> None:
    """Load the kernels. `announce` is called first if they must be compiled."""
    from nonobatch import kernels
    from nonobatch.solver import strategy  # noqa: F401

    kernels.load(__name__, announce)
