"""What the editor's commands do first. It imports the solver, so commands import it late."""

from nonobatch import solver
from nonobatch.batch.work import COMPILING
from nonobatch.cli.console import say
from nonobatch.cli.options import check_timeout
from nonobatch.editorial.board import warm_up
from nonobatch.editorial.clock import Clock
from nonobatch.formats import read_one
from nonobatch.puzzle import Puzzle


def announce_compiling() -> None:
    say("Compiling the editor's tools. This happens once.")


def open_puzzle(file: str, number: int | None, format: str | None, timeout: float) -> tuple[Puzzle, Clock]:
    """The puzzle, and a clock that starts once the kernels are loaded."""
    check_timeout(timeout)
    entry = read_one(file, number=number, format=format)
    assert entry.puzzle is not None
    if entry.message:
        say(f"warning: {entry.message}")
    solver.warm_up(lambda: say(COMPILING))
    warm_up(announce_compiling)
    return entry.puzzle, Clock(timeout)
