"""What an editor wants to know beyond the verdict: where the flaw is, its fix, and how hard the puzzle is."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from nonobatch.editorial.ambiguity import map_ambiguity
from nonobatch.editorial.board import warm_up
from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.editorial.fix import MAX_EDITS
from nonobatch.editorial.grading import rate
from nonobatch.editorial.repair import advice_on_givens, repair
from nonobatch.editorial.repair.result import fix_of
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.text import counted

__all__ = ["Analysis", "analyze", "warm_up"]


class Analysis(NamedTuple):
    """Each field is a column of the results."""

    ambiguity_map: Grid | None = None  # with several solutions: `?` on each cell that differs between two
    ambiguity_partial: bool | None = None  # time ran out, so unmarked cells may differ too
    grade: str | None = None  # of a unique puzzle: the weakest grade that solves it
    difficulty: float | None = None
    fix: str | None = None  # for a person, such as "row 7: 3 2 -> 3 1"
    fix_json: str | None = None  # an object with `kind`, `lines_changed`, `cells`, `solution` and more
    analysis_complete: bool = False
    work: float | None = None


def analyze(puzzle: Puzzle, solutions: Sequence[Grid], exhausted: bool, clock: Clock) -> Analysis:
    """Analyse a puzzle that the solver has finished with."""
    if len(solutions) > 1:
        # The map may take any time that is left, so the fix goes first, on half of it.
        fixed = suggest_fix(puzzle, solutions, clock.part(clock.left / 2))
        grid, partial = map_ambiguity(puzzle, solutions, clock)
        complete = fixed.analysis_complete and not partial
        return fixed._replace(ambiguity_map=grid, ambiguity_partial=partial, analysis_complete=complete)
    if not solutions:
        return suggest_fix(puzzle, solutions, clock) if exhausted else Analysis()
    with suppress(OutOfTimeError):
        grade, difficulty, work = rate(puzzle, solutions[0], clock)
        # Logic that fills the grid shows it unique. A puzzle that needs search may not be.
        if exhausted or grade != "search":
            return Analysis(grade=grade, difficulty=difficulty, work=work, analysis_complete=True)
    return Analysis()


def suggest_fix(
    puzzle: Puzzle,
    solutions: Sequence[Grid] | None,
    clock: Clock,
    require: str | None = None,
    max_edits: int = MAX_EDITS,
    pixels: bool = False,
) -> Analysis:
    """Seek a fix with `repair`, and give it as the columns of a result row."""
    is_unsolvable = solutions is not None and not solutions
    advice = advice_on_givens(puzzle, clock.part(clock.left / 2)) if is_unsolvable else []
    try:
        found = repair(puzzle, solutions, clock, max_edits=max_edits, pixels=pixels, require=require)
    except OutOfTimeError:
        return Analysis(fix="; ".join(advice) or None)
    if found is None:
        return Analysis(fix="; ".join([too_many_lines(max_edits), *advice]), analysis_complete=True)
    fix = fix_of(found)
    summary = "; ".join([fix.message or "none is needed: with time to grade it, it passes", *advice])
    return Analysis(fix=summary, fix_json=json.dumps(fix.as_json()), analysis_complete=not fix.cut_short)


def too_many_lines(max_edits: int) -> str:
    return f"more than {counted(max_edits, 'line')} must be rewritten"
