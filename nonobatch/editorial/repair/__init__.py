"""The smallest change that gives a flawed puzzle one solution, or brings it within a grade.

A puzzle always gets the same fix: every search here is limited by work, and starts from nothing that
depends on how the puzzle was solved before. Only a fix that is `cut_short` may differ another time.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from nonobatch.checker import is_solution
from nonobatch.editorial.board import open_in
from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.editorial.fix import MAX_EDITS
from nonobatch.editorial.regions import wrong_marks
from nonobatch.editorial.repair.givens import give_cells
from nonobatch.editorial.repair.pixels import change_pixels
from nonobatch.editorial.repair.result import MOST_ALTERNATIVES, Repair, places_of
from nonobatch.editorial.repair.rewrite import rewrite_lines
from nonobatch.editorial.repair.stalled_givens import give_until_solved
from nonobatch.editorial.solving import find_repeatably, find_solutions
from nonobatch.editorial.stall import Reasoner
from nonobatch.editorial.wording import cell_text
from nonobatch.puzzle import Grid, Puzzle

PATIENCE = 1.5  # once there is a fix, the seconds' worth of work for each stage of seeking a better one


def repair(
    puzzle: Puzzle,
    solutions: Sequence[Grid] | None,
    clock: Clock,
    *,
    patience: float = PATIENCE,
    max_edits: int = MAX_EDITS,
    pixels: bool = False,
    require: str | None = None,
) -> Repair | None:
    """Make all the changes after which the puzzle passes. None if that takes over `max_edits` lines.

    `solutions` are all that it has or at least two, if they are known.
    """
    clock = clock.part(clock.left)
    goal = puzzle.goal if puzzle.goal and is_solution(puzzle, puzzle.goal) else None
    if solutions is None:  # reasoning that solves a puzzle proves it unique, so the goal may be enough
        solutions = [goal] if goal and require else find_solutions(puzzle, 2, clock)
    if not solutions:
        fix = rewrite_lines(puzzle, max_edits, clock, patience)
        try:
            fix = fix and _follow_up(fix, clock, patience, pixels, require)
        except OutOfTimeError:  # the mistyped lines are worth knowing, and `unique` says that more is needed
            if require:
                raise
    elif len(solutions) == 1 and not require:
        fix = _no_fix(puzzle, solutions[0])
    elif goal or len(solutions) == 1:
        fix = _change_cells(puzzle, goal or solutions[0], True, clock, patience, pixels, require)
    else:
        (picture,) = find_repeatably(puzzle, 1, clock)
        fix = _change_cells(puzzle, picture, False, clock, patience, pixels, require)
    if fix is None:
        return None
    others = tuple(replace(other, require=require, stalled=()) for other in fix.alternatives)
    return replace(fix, alternatives=others, require=require, cut_short=clock.is_cut_short)


def _follow_up(fix: Repair, clock: Clock, patience: float, pixels: bool, require: str | None) -> Repair:
    """Rewritten lines, and then whatever cells the result still needs to be unique or of the grade."""

    def completed(first: Repair, clock: Clock, patience: float) -> Repair:
        puzzle, goal = first.puzzle, first.original.goal
        if not require and (first.unique or len(find_repeatably(puzzle, 2, clock)) == 1):
            return replace(first, unique=True, alternatives=())  # they are completed below
        picture = goal if goal and is_solution(puzzle, goal) else first.solution
        return _followed_by(first, _change_cells(puzzle, picture, True, clock, patience, pixels, require))

    best, others = completed(fix, clock, patience), []
    with suppress(OutOfTimeError):
        budget = clock.budget(patience)
        for other in fix.alternatives:
            others.append(replace(completed(other, budget, patience / 10), alternatives=()))
    return replace(best, alternatives=(*others, *best.alternatives)[:MOST_ALTERNATIVES])


def _followed_by(lines: Repair, cells: Repair) -> Repair:
    return replace(
        cells,
        kind=lines.kind,
        original=lines.original,
        proven_smallest=lines.proven_smallest and cells.proven_smallest,
        alternatives=tuple(_followed_by(lines, other) for other in cells.alternatives),
    )


def _change_cells(
    puzzle: Puzzle,
    picture: Grid,
    keep_picture: bool,
    clock: Clock,
    patience: float,
    pixels: bool,
    require: str | None,
) -> Repair:
    if not require:
        if pixels:
            return change_pixels(puzzle, picture, keep_picture, None, clock, patience)
        return give_cells(puzzle, picture, keep_picture, clock, patience)
    reasoner = Reasoner(puzzle, require, clock)
    state = reasoner.finish(reasoner.start, reasoner.board.masks(picture))
    if not (stalled := open_in(state)):
        return _no_fix(puzzle, picture)
    if pixels:
        fix = change_pixels(puzzle, picture, keep_picture, require, clock, patience)
    else:
        fix = give_until_solved(reasoner, state, picture, keep_picture, clock, patience)
    return replace(fix, stalled=places_of(stalled, puzzle))


def _no_fix(puzzle: Puzzle, solution: Grid) -> Repair:
    return Repair(kind="none", puzzle=replace(puzzle, goal=solution), original=puzzle, proven_smallest=True)


def advice_on_givens(puzzle: Puzzle, clock: Clock) -> list[str]:
    """Advice for a puzzle with no solution whose clues alone have one: the fewest givens to withdraw."""
    clues_alone = replace(puzzle, givens=None)
    with suppress(OutOfTimeError):
        if puzzle.givens is not None and find_solutions(clues_alone, 1, clock):
            wrong = [cell_text(*cell) for cell in wrong_marks(clues_alone, puzzle.givens, clock)]
            return [f"or keep the clues, and withdraw what is given at {' and at '.join(wrong)}"]
    return []
