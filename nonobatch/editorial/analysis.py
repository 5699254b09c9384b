"""What an editor wants to know beyond the verdict."""

from collections.abc import Sequence
from typing import NamedTuple

from nonobatch.puzzle import Grid, Puzzle

GRADES = ("simple", "line", "lookahead", "search")


class Analysis(NamedTuple):
    """Each field is a column of the results."""

    ambiguity_map: Grid | None = None  # with several solutions: `?` on each cell that differs between two
    ambiguity_partial: bool | None = None  # time ran out, so unmarked cells may differ too
    grade: str | None = None  # of a unique puzzle: the weakest of `GRADES` that solves it
    difficulty: float | None = None
    fix: str | None = None  # for a person, such as "row 7: 3 2 -> 3 1"
    fix_json: str | None = None  # an object with `kind`, `lines_changed`, `cells`, `solution` and more
    analysis_complete: bool = False


def analyze(puzzle: Puzzle, solutions: Sequence[Grid], exhausted: bool, seconds: float) -> Analysis:
    """Analyse a puzzle that the solver has finished with, within `seconds` of CPU time."""
    return Analysis()
