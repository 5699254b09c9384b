"""Change a few pixels of the picture, and so its clues, until a puzzle is unique or of a required grade.

An *obstacle* is a set of lines: those on which a rival solution differs from the picture, or those through
a core. It survives every change outside these lines. So a fix changes a pixel in each obstacle, which
guides the greedy search and bounds the exhaustive one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.editorial.repair.canvas import Canvas, Changes
from nonobatch.editorial.repair.result import MOST_ALTERNATIVES, Repair
from nonobatch.editorial.solving import find_repeatably
from nonobatch.errors import PuzzleError
from nonobatch.puzzle import Grid, Puzzle

_MOST_PICTURES = 16
# Each further pixel multiplies the exhaustive search a hundredfold, so it ends quickly or not at all.
_EXHAUSTIVE_SHARE = 0.4  # of the patience
_SWAPPING_SHARE = 0.25


def change_pixels(
    puzzle: Puzzle, picture: Grid, keep_picture: bool, require: str | None, clock: Clock, patience: float
) -> Repair:
    """Unless `keep_picture`, another solution takes the place of `picture` if it needs fewer pixels."""
    canvas = Canvas(puzzle, picture, require, clock)
    canvases, changes, proven = [canvas], _change_greedily(canvas), False
    with suppress(OutOfTimeError):
        canvas.use(clock.budget(patience))
        for fewer in _without_needless(canvas, changes):
            changes = fewer
        searching = clock.budget(_EXHAUSTIVE_SHARE * patience)
        canvas.use(searching)
        if not keep_picture:
            others = [
                each for each in find_repeatably(puzzle, _MOST_PICTURES + 1, searching) if each != picture
            ]
            canvases += [Canvas(puzzle, other, require, searching) for other in others]
        for size in range(1, len(changes)):
            if smaller := _search(canvases, size):
                canvas, changes = smaller
                break
        proven = len(canvases) <= _MOST_PICTURES
    ties = [(canvas, changes)]
    with suppress(OutOfTimeError):
        swapping = clock.budget(_SWAPPING_SHARE * patience)
        for each in canvases:
            each.use(swapping)
        for swapped in _swaps(canvas, changes):
            ties.append((canvas, swapped))
        for other in canvases if len(changes) == 1 else ():
            ties += [(other, found) for found in islice(other.finishing({}), 1)]
    return _least_harmful(ties, proven)


def _least_harmful(ties: Sequence[tuple[Canvas, Changes]], is_proven: bool) -> Repair:
    """Of the smallest fixes, the one that shows least, with the next as its alternatives."""
    fewest = min(len(changes) for _, changes in ties)
    smallest = [(canvas, changes) for canvas, changes in ties if len(changes) == fewest]
    distinct = {canvas.painted(changes): (canvas, changes) for canvas, changes in smallest}
    ranked = sorted(distinct.values(), key=lambda tie: tie[0].harm(tie[1]))[: MOST_ALTERNATIVES + 1]
    best, *others = [canvas.repair(changes, is_proven) for canvas, changes in ranked]
    return replace(best, alternatives=tuple(others))


def _change_greedily(canvas: Canvas) -> Changes:
    changes: Changes = {}
    while not canvas.passes(changes):
        if (better := canvas.most_helpful(changes)) is None:
            raise PuzzleError("found no pixels whose change repairs this puzzle; give cells away instead")
        changes = better
    return changes


def _without_needless(canvas: Canvas, changes: Changes) -> Iterator[Changes]:
    for cell in list(changes):
        if canvas.passes(others := _without(changes, cell)):
            yield (changes := others)


def _search(canvases: Sequence[Canvas], size: int) -> tuple[Canvas, Changes] | None:
    for canvas in canvases:
        if changes := _extend(canvas, {}, size):
            return canvas, changes
    return None


def _extend(canvas: Canvas, changes: Changes, more: int) -> Changes | None:
    """A fix that adds `more` pixels to `changes`, given that fewer will not do; None if there is none."""
    if more == 1:
        return next(canvas.finishing(changes), None)
    obstacles, apart = canvas.obstacles(changes), list[set[int]]()
    for lines in obstacles:
        if all(map(lines.isdisjoint, apart)):
            apart.append(lines)
    if len(apart) > 2 * more:  # a pixel lies in two lines
        return None
    for option in canvas.most_promising_first(obstacles[0], changes):
        if found := _extend(canvas, changes | option, more - 1):
            return found
    return None


def _swaps(canvas: Canvas, changes: Changes) -> Iterator[Changes]:
    """Fixes that differ in one pixel from the least harmful so far. The worst pixel is swapped first."""
    for cell in sorted(changes, key=lambda cell: -canvas.harm({cell: changes[cell]})):
        if canvas.passes(kept := _without(changes, cell)):
            yield (changes := kept)
            continue
        most = MOST_ALTERNATIVES + 1 if len(changes) == 1 else 3
        for swapped in islice(canvas.finishing(kept), most):
            yield swapped
            changes = min(changes, swapped, key=canvas.harm)


def _without(changes: Changes, cell: int) -> Changes:
    return {other: symbol for other, symbol in changes.items() if other != cell}
