"""Turn a random grid into a picture whose puzzle has exactly one grade. `kernels` does the swapping."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from random import Random

from nonobatch.generation.kernels import LONGEST_SIDE, RANDOM_STATES, Picture, begin, improve
from nonobatch.kernels import call, ints, load

GRADES = ("simple", "line", "lookahead")  # as the kernels number them

# All limits count work and not time, so that a seed gives the same picture on every machine.
_MOST_GRIDS = 20
_MOST_LOOKS = 100_000_000  # at lines, for one picture: about ten seconds
_LOOKS_A_CALL = 1_000_000  # so that Ctrl-C is heard
_PATIENCE = 2000  # swaps in a row that gain nothing, after which a new grid is drawn


def graded_cells(
    width: int, height: int, colors: int, grade: str, draw: Callable[[], list[int]], rng: Random
) -> list[int] | None:
    """The values, row by row, of a picture made from a grid that `draw` gives. None if none is found."""
    lines = width + height
    picture = Picture(
        width=width,
        height=height,
        values=colors + 1,
        grade=GRADES.index(grade),
        blocks=ints(lines),
        stale=ints(2),
        kept=ints(colors + 1),
        open_cells=ints(width * height),
        random=rng.randrange(1, RANDOM_STATES),
        **{name: ints(lines * LONGEST_SIDE) for name in ("length", "color", "gap")},
        **{name: ints(lines * (colors + 1)) for name in ("masks", "saved")},
        **{name: ints(LONGEST_SIDE) for name in ("ready", "starts")},
    )
    for _ in range(_MOST_GRIDS):
        picture.set(cells=array("q", draw()))
        miss = call(begin, picture)
        while miss and picture.futile_swaps < _PATIENCE:
            if picture.looks >= _MOST_LOOKS:
                return None
            miss = call(improve, picture, _PATIENCE, picture.looks + _LOOKS_A_CALL)
        if not miss:
            return picture.cells.tolist()
    return None


def warm_up(announce: Callable[[], None] | None = None) -> None:
    """Load the kernels. `announce` is called first if they must be compiled."""
    load("nonobatch.generation", announce)
