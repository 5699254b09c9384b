"""What `repair`, `explain` and `hint` do first. It imports the solver, so commands import it late."""

from nonobatch import solver
from nonobatch.cli.console import say
from nonobatch.editorial.board import warm_up
from nonobatch.editorial.clock import Clock
from nonobatch.errors import InputError
from nonobatch.formats import read_one
from nonobatch.puzzle import Puzzle


def open_puzzle(file: str, number: int | None, format: str | None, timeout: float) -> tuple[Puzzle, Clock]:
    """The puzzle, and a clock that starts once the kernels are loaded."""
    if not timeout > 0:
        raise InputError("--timeout must be more than 0 seconds")
    entry = read_one(file, number=number, format=format)
    assert entry.puzzle is not None
    if entry.message:
        say(f"warning: {entry.message}")
    solver.warm_up(lambda: say("Compiling the solver; this happens once."))
    warm_up(lambda: say("Compiling the editor's tools; this happens once."))
    return entry.puzzle, Clock(timeout)
