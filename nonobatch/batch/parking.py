"""First tries that ran out of time, kept warm in case their root branch comes to the same process."""

from nonobatch.batch.units import Settings
from nonobatch.puzzle import Puzzle
from nonobatch.solver.attempt import Attempt

MOST_CELLS = 10_000  # over all attempts, whose memory grows with their grids
MOST_ATTEMPTS = 16

_parked: dict[tuple[Puzzle, Settings], Attempt] = {}


def park(attempt: Attempt, settings: Settings) -> None:
    _parked[attempt.puzzle, settings] = attempt
    while len(_parked) > MOST_ATTEMPTS or sum(one.width * one.height for one, _ in _parked) > MOST_CELLS:
        del _parked[next(iter(_parked))]


def unpark(puzzle: Puzzle, settings: Settings) -> Attempt | None:
    """An unsplit attempt at the whole puzzle, which holds every solution that it has found."""
    return _parked.pop((puzzle, settings), None)
