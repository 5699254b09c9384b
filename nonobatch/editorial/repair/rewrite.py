"""Repair clues that have no solution, by rewriting as few lines as possible.

Each line's clue gets a switch, and MaxSAT turns off the fewest. Among the grids that then fit, those
whose lines are fewest edits from their clues are listed, one for each set of new clues, and ranked.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice
from typing import NamedTuple

from nonobatch.checker import broken_lines, is_solution
from nonobatch.editorial.board import DeductionBoard
from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.editorial.formula import ClueFormula
from nonobatch.editorial.repair.result import MOST_ALTERNATIVES, Repair, redrawn
from nonobatch.editorial.repair.surprise import surprise
from nonobatch.editorial.repair.typos import blocks_in, count_edits, distance, reads_as
from nonobatch.editorial.solving import find_repeatably
from nonobatch.puzzle import Grid, Puzzle

_MOST_CANDIDATES = 500
_LISTING = 3  # times the usual budget, to list candidates: the likeliest may be the last one found


class _Candidate(NamedTuple):
    puzzle: Puzzle  # with the new clues
    picture: Grid
    lines: tuple[int, ...]  # those rewritten
    edits: int  # numbers changed, dropped or added
    change: int  # by how much in all


def rewrite_lines(puzzle: Puzzle, most: int, clock: Clock, patience: float) -> Repair | None:
    """A fix for a puzzle with no solution; None if it provably takes more than `most` lines."""
    search = _Search(puzzle, clock)
    limits = search.formula.limits(search.rewritten, min(most, len(puzzle.clues)))
    fewest = search.formula.fewest(search.rewritten, limits, clock, patience)
    if fewest is None:
        return None
    candidates = [search.candidate()]
    search.formula.add([[limits[fewest.number]]])
    with suppress(OutOfTimeError):
        closest = search.closest(fewest.number, clock.budget(_LISTING * patience))
        for candidate in islice(closest, _MOST_CANDIDATES):
            candidates.append(candidate)
    best, *others = [
        Repair(
            kind="lines",
            puzzle=each.puzzle,
            original=puzzle,
            unique=unique,
            proven_smallest=fewest.proven or len(each.lines) == 1,
        )
        for each, unique in _choose(puzzle, candidates, clock, patience)
    ]
    return replace(best, alternatives=tuple(others))


class _Search:
    def __init__(self, puzzle: Puzzle, clock: Clock) -> None:
        self._puzzle = puzzle
        self.formula = ClueFormula(DeductionBoard(puzzle, clock), range(puzzle.width * puzzle.height))
        self.rewritten = self.formula.variables(len(puzzle.clues))
        self.formula.require({line: -literal for line, literal in enumerate(self.rewritten)})

    def candidate(self) -> _Candidate:
        """What the last model suggests."""
        self.formula.board.clock.spend(3 * len(self.formula.cells))
        picture = self.formula.board.grid(self.formula.values())
        repaired, lines = redrawn(self._puzzle, picture), broken_lines(self._puzzle, picture)
        costs = [distance(blocks_in(self._puzzle, line), blocks_in(repaired, line)) for line in lines]
        return _Candidate(repaired, picture, tuple(lines), *map(sum, zip(*costs, strict=True)))

    def closest(self, least: int, clock: Clock) -> Iterator[_Candidate]:
        """Every set of new clues that takes the fewest edits, among some that take more.

        Counting a line's edits takes many clauses, so a line counts as one edit until a model rewrites it.
        """
        formula, counted = self.formula, set[int]()
        costs, fewest = [[literal] for literal in self.rewritten], float("inf")
        for edits in count(least):
            limit = formula.limits([literal for line in costs for literal in line], edits)[edits]
            while formula.solve([limit], clock):
                yield (found := self.candidate())
                fewest = min(fewest, found.edits)
                formula.add(
                    [[-reads_as(formula, line, blocks_in(found.puzzle, line)) for line in found.lines]]
                )
                if found.edits > edits:
                    costs = [
                        count_edits(formula, line) if line in found.lines and line not in counted else cost
                        for line, cost in enumerate(costs)
                    ]
                    counted.update(found.lines)
                    limit = formula.limits([literal for line in costs for literal in line], edits)[edits]
            if fewest <= edits:
                return


def _choose(
    puzzle: Puzzle, candidates: list[_Candidate], clock: Clock, patience: float
) -> list[tuple[_Candidate, bool | None]]:
    """The fix and then its alternatives, each with whether it is unique.

    All edit equally few numbers. How much the numbers change only ranks them, since a typo may be far off.
    The fix is the one that restores the goal or else, of those that change least, the likeliest unique one.
    """
    least = min((len(each.lines), each.edits) for each in candidates)
    distinct = {(each.puzzle.clues, each.puzzle.clue_colors): each for each in candidates}
    ranked = [each for each in distinct.values() if (len(each.lines), each.edits) == least]
    ranked.sort(key=lambda each: each.change)
    with suppress(OutOfTimeError):
        ranking = clock.budget(patience)
        ranked = sorted(
            ranked, key=lambda each: (each.change, _implausibility(puzzle, each.picture, ranking))
        )
    restoring = [each for each in ranked if puzzle.goal and is_solution(each.puzzle, puzzle.goal)]
    if puzzle.goal and restoring:
        ranked.remove(restoring[0])
        ranked.insert(0, restoring[0]._replace(puzzle=replace(restoring[0].puzzle, goal=puzzle.goal)))
    is_unique: list[bool | None] = [None] * len(ranked)
    with suppress(OutOfTimeError):
        proving = clock.budget(_LISTING * patience)
        for at, each in enumerate(ranked):
            is_unique[at] = len(find_repeatably(each.puzzle, 2, proving)) == 1
            if is_unique.count(True) > MOST_ALTERNATIVES:
                break
    rated = list(zip(ranked, is_unique, strict=True))
    closest = [pair for pair in rated if pair[1] and pair[0].change == ranked[0].change]
    best = closest[0] if closest and not restoring else rated[0]
    others = [pair for pair in rated if pair is not best and (pair[1] or not best[1])]
    return [best, *others[:MOST_ALTERNATIVES]]


def _implausibility(puzzle: Puzzle, picture: Grid, clock: Clock) -> tuple[int, float, Grid]:
    clock.check()
    clock.spend(500 + puzzle.width * puzzle.height)
    off_goal = sum(map(str.__ne__, "".join(puzzle.goal or ()), "".join(picture)))
    return off_goal, round(surprise(picture), 6), picture
