"""The smallest change that gives a flawed puzzle one solution."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from nonobatch.batch.units import Settings
from nonobatch.editorial.repair import MAX_EDITS, advice_on_givens
from nonobatch.editorial.repair import repair as find_fix
from nonobatch.editorial.repair.fix import Fix
from nonobatch.errors import InputError, PuzzleError
from nonobatch.formats import write_puzzles
from nonobatch.formats.output import refuse_to_replace
from nonobatch.formats.reading import Reading
from nonobatch.formats.writing import WRITERS, output_format
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.results.flaws import check_require
from nonobatch.service.inputs import (
    OnePuzzle,
    OnMessage,
    noting_keywords,
    one_puzzle,
    refuse_to_replace_pack,
    start_clock,
    tell,
)
from nonobatch.text import counted

_ADVICE_SHARE = 0.1  # of the time limit, to look for givens to withdraw


@dataclass(frozen=True, kw_only=True)
class Repair:
    """A repaired puzzle, and how it differs from the original. Rows and columns count from 0."""

    kind: Literal["none", "lines", "givens", "pixels"]
    puzzle: Puzzle = field(repr=False)  # its goal is a solution
    original: Puzzle = field(repr=False)
    cells: tuple[tuple[int, int], ...]  # given away or changed
    unique: bool | None  # None if time ran out before that was known
    proven_smallest: bool
    alternatives: tuple[Repair, ...] = field(default=(), repr=False)  # some that are equally small
    require: str | None = None
    stalled: tuple[tuple[int, int], ...] = field(default=(), repr=False)  # left open by that reasoning
    cut_short: bool = False  # by the time limit, so another try may find another fix

    @property
    def solution(self) -> Grid:
        return self._fix.solution

    @property
    def lines(self) -> tuple[int, ...]:
        """The lines whose clues differ, as indices of `Puzzle.clues`."""
        return tuple(self._fix.lines)

    @property
    def changes(self) -> tuple[str, ...]:
        """Each changed cell, then each changed clue, in words."""
        return (*self._fix.cell_changes(), *self._fix.line_changes())

    def instead_of(self, other: Repair) -> str:
        """This fix in words, less what it shares with the other: for listing `alternatives`."""
        return self._fix.instead_of(other._fix)

    def as_json(self) -> dict[str, Any]:
        return self._fix.as_json()

    @property
    def _fix(self) -> Fix:
        width = self.original.width
        return Fix(
            self.kind,
            self.original,
            self.puzzle,
            self.unique,
            self.proven_smallest,
            tuple(row * width + column for row, column in self.cells),
            tuple(other._fix for other in self.alternatives),
            self.require,
            tuple(row * width + column for row, column in self.stalled),
            self.cut_short,
        )


def repair_of(fix: Fix) -> Repair:
    return Repair(
        kind=fix.kind,
        puzzle=fix.repaired,
        original=fix.original,
        cells=tuple(fix.places),
        unique=fix.unique,
        proven_smallest=fix.proven_smallest,
        alternatives=tuple(
            repair_of(replace(other, require=fix.require, stalled=())) for other in fix.alternatives
        ),
        require=fix.require,
        stalled=tuple(divmod(cell, fix.original.width) for cell in fix.stalled),
        cut_short=fix.cut_short,
    )


@noting_keywords()
def repair(
    puzzle: OnePuzzle,
    *,
    require: str | None = None,
    max_edits: int = MAX_EDITS,
    pixels: bool = False,
    timeout: float = Settings.timeout,
    number: int | None = None,
    format: str | None = None,
    columns_first: bool = False,
    on_message: OnMessage | None = None,
) -> Repair:
    """Find the smallest fix for a puzzle with no solution, with several, or harder than `require`.

    No solution: rewrite at most `max_edits` lines of clues. Otherwise, and then if need be: give cells
    away or, with `pixels`, change the picture.
    """
    check_options(require, max_edits)
    original = one_puzzle(puzzle, Reading(format, columns_first, number), on_message)
    clock = start_clock(timeout, on_message)
    fix = find_fix(original, None, clock, max_edits=max_edits, pixels=pixels, require=require)
    has_no_solution = fix is None or fix.kind == "lines"
    advice = advice_on_givens(original, clock.part(_ADVICE_SHARE * timeout)) if has_no_solution else []
    if fix is None:
        raise PuzzleError("; ".join([too_many_lines(max_edits), *advice]))
    for sentence in advice:
        tell(on_message, f"Make the fix that follows, {sentence}.")
    return repair_of(fix)


def check_options(require: str | None, max_edits: int) -> None:
    check_require(require)
    if max_edits < 1:
        raise InputError(f"max_edits must be at least 1, not {max_edits}")


def too_many_lines(max_edits: int) -> str:
    return f"rewriting {counted(max_edits, 'line')} cannot give this puzzle a solution; raise --max-edits"


def repair_to_file(
    puzzle: OnePuzzle,
    output: Path | None,
    *,
    overwrite: bool,
    require: str | None,
    max_edits: int,
    pixels: bool,
    timeout: float,
    number: int | None,
    format: str | None,
    columns_first: bool,
    on_message: OnMessage | None,
) -> Repair:
    """`repair` with a fix that the format of `output` can hold, and write the puzzle there, if anywhere."""
    holds_givens = output is None or _check_output(output, overwrite)
    found = repair(
        puzzle,
        require=require,
        max_edits=max_edits,
        pixels=pixels or not holds_givens,
        timeout=timeout,
        number=number,
        format=format,
        columns_first=columns_first,
        on_message=on_message,
    )
    if output:
        write_puzzles([found.puzzle], output)
    if found.cells and not holds_givens and not pixels:
        why = f"The format of {output} cannot hold given cells (.json can)"
        tell(on_message, f"{why}, so pixels were changed instead.")
    return found


def _check_output(output: Path, overwrite: bool) -> bool:
    """Refuse a bad destination before any work is done. True if its format can hold given cells."""
    if not overwrite:
        refuse_to_replace(str(output))
    else:
        refuse_to_replace_pack(output)
    return WRITERS[output_format(str(output), None)].holds_givens
