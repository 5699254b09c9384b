"""The solver: pure computation, with one module for each technique. `strategy` puts them in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from nonobatch.errors import EngineError
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.solver.attempt import ENGINES, Attempt, Decision


def start(
    puzzle: Puzzle,
    *,
    engine: str = "auto",
    max_solutions: int = 2,
    decisions: Iterable[Decision] = (),
    known: Iterable[Grid] = (),
) -> Attempt:
    """An attempt at the branch that `decisions` select. It does nothing until it is advanced."""
    from nonobatch.solver.strategy import Strategy

    check_engine(engine)
    return Strategy(puzzle, max_solutions, known, decisions, engine)


def solve(puzzle: Puzzle, max_solutions: int = 2, timeout: float = 600.0, engine: str = "auto") -> Attempt:
    """Work on the whole puzzle in this process, for at most about `timeout` CPU seconds."""
    attempt = start(puzzle, engine=engine, max_solutions=max_solutions)
    attempt.advance(timeout)
    return attempt


def check_engine(name: str) -> None:
    if name not in ENGINES:
        raise EngineError(f"there is no engine {name!r}; choose from {', '.join(ENGINES)}")


def warm_up(announce: Callable[[], None] | None = None) -> None:
    """Load the kernels. `announce` is called first if they must be compiled."""
    from nonobatch.solver import native, strategy  # noqa: F401

    native.load(__name__, announce)
