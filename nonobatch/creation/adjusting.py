"""Change a picture's least certain cells until reasoning solves its puzzle.

Reasoning that settles every cell has also proved that there is one solution. Where it stalls, try a change
to each of the least certain open cells, and keep the one that settles most for the harm that it does. The
idea is from Batenburg, Henstra, Kosters and Palenstijn, "Constructing Simple Nonograms of Varying
Difficulty". Later changes can make earlier ones needless, so each is then taken back if that still solves.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nonobatch.causes import Cause
from nonobatch.creation.framing import Array, Rendering
from nonobatch.editorial.board import open_in
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.stall import Reasoner
from nonobatch.errors import InputError
from nonobatch.puzzle import Puzzle, rows_of, symbols_for

MOST_CHANGED = 0.2  # of the cells; past this it is another picture

# Changes count as slight up to this share of the filled cells (or the blank, if fewer), or this number.
_SLIGHT, _FEW_CHANGES = 0.06, 2
_CELLS_A_STEP = 40_000  # the trials of one step solve about this many cells in all
_TRIALS = 8, 48  # the fewest and most in a step
_NEARLY_AS_GOOD = 0.5  # of the best trial's worth
# A change's harm is the score that it loses, plus these.
_ANY_CHANGE = 0.15
_UNLIKE_NEIGHBOUR = 0.12  # for each neighbour that it differs from
_SPECK = 0.5  # if it differs from all four
_BREAK = 0.3  # if the cell is part of a thin line


class _Trial(NamedTuple):
    worth: float
    cell: int
    value: int
    open_cells: list[int]


def puzzle_of(picture: Array, shades: list[str]) -> Puzzle:
    """The puzzle whose goal is these values. `shades` starts with the background's."""
    symbols = np.frombuffer(symbols_for(len(shades) - 1).encode(), np.uint8)
    grid = rows_of(symbols[picture].tobytes().decode(), picture.shape[1])
    return Puzzle.from_grid(grid, palette=shades[1:], background=shades[0])


def adjust(renderings: Iterable[Rendering], require: str, clock: Clock) -> tuple[Rendering, Array]:
    """A rendering, and its picture changed so that `require`, or weaker reasoning, solves it.

    It is the first rendering that needs only slight changes, or else the one that needs fewest.
    """
    best: tuple[Rendering, Array] | None = None
    drawn = [each for each in renderings if np.ptp(each.picture)]
    if not drawn:
        advice = "every cell comes out the same; try a larger {--size}, or an image with more contrast"
        raise InputError(Cause("no_contrast", advice))
    for rendering in drawn:
        rarer = min(blank := int((rendering.picture == 0).sum()), rendering.picture.size - blank)
        slight = max(_FEW_CHANGES, _SLIGHT * rarer)
        if (picture := _adjusted(rendering, require, slight, clock)) is not None:
            return rendering, picture
    most = MOST_CHANGED * drawn[0].picture.size
    for rendering in reversed(drawn):  # the boldest tends to need fewest, which cuts the others short
        if (picture := _adjusted(rendering, require, most, clock)) is not None:
            best, most = (rendering, picture), int((picture != rendering.picture).sum())
    if best is None:
        advice = (
            "it does not meet {--require:{require}} even with {share:.0%} of its cells changed; "
            "try another {--size}, or a bolder image"
        )
        raise InputError(Cause("missed_grade", advice, require=require, share=MOST_CHANGED))
    return best


def _adjusted(rendering: Rendering, require: str, most: float, clock: Clock) -> Array | None:
    """None if that takes more than `most` changes, or leaves no picture."""
    scores, shades, first = rendering.scores, rendering.shades, rendering.picture
    picture = first.copy()
    # Lookahead is too slow to try on every change. So adjust for line logic, which is stricter, and then
    # take back the changes that lookahead does not need.
    reasoning = "simple" if require == "simple" else "line"
    open_cells = _left_open(picture, shades, reasoning, clock)
    if open_cells and require == "lookahead" and not _left_open(picture, shades, require, clock):
        return picture
    failures = np.zeros(picture.size)  # how often a change to each cell has not helped
    while open_cells:
        trials = _try_changes(picture, rendering, open_cells, failures, reasoning, clock)
        if not trials or (picture != first).sum() + 1 > most:
            return None
        best, *others = sorted(trials, reverse=True)
        picture.flat[best.cell], open_cells = best.value, best.open_cells
        for trial in others:  # a large picture stalls in many places, which need not wait for each other
            if trial.worth > max(0, _NEARLY_AS_GOOD * best.worth) and trial.cell in open_cells:
                changed = picture.copy()
                changed.flat[trial.cell] = trial.value
                if len(left := _left_open(changed, shades, reasoning, clock)) < len(open_cells):
                    picture, open_cells = changed, left
    for grade in dict.fromkeys([reasoning, require]):
        _take_back(picture, scores, shades, grade, clock)
    return picture if np.ptp(picture) and (picture != first).sum() <= most else None


def _left_open(picture: Array, shades: list[str], reasoning: str, clock: Clock) -> list[int]:
    puzzle = puzzle_of(picture, shades)
    reasoner = Reasoner(puzzle, reasoning, clock)
    return open_in(reasoner.finish(reasoner.start, reasoner.board.masks(puzzle.goal or ())))


def _harm(picture: Array, scores: Array) -> Array:
    """(cells, values): what each change would cost the picture. A speck or a hole costs most."""
    has_value = picture[..., None] == np.arange(scores.shape[2])
    padded = np.pad(has_value, ((1, 1), (1, 1), (0, 0))).astype(int)
    alike = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    harm = scores.max(axis=2, keepdims=True) - scores + _ANY_CHANGE + _UNLIKE_NEIGHBOUR * (4 - alike)
    harm += _SPECK * (alike == 0)
    harm += _BREAK * ((alike * has_value).sum(axis=2, keepdims=True) <= 2)
    harm[picture != scores.argmax(axis=2)] = np.inf  # a cell changes once, so the search ends
    harm[has_value] = np.inf
    return np.asarray(harm.reshape(picture.size, -1))


def _try_changes(
    picture: Array, rendering: Rendering, open_cells: list[int], failures: Array, reasoning: str, clock: Clock
) -> list[_Trial]:
    """Try the least harmful changes that have seldom failed, and count new failures."""
    harm = _harm(picture, rendering.scores)
    values, harms = harm.argmin(axis=1), harm.min(axis=1)
    cells = sorted(
        (cell for cell in open_cells if harms[cell] < np.inf), key=(harms * (1 + failures)).__getitem__
    )
    enough = int(np.clip(_CELLS_A_STEP // picture.size, *_TRIALS))
    trials: list[_Trial] = []
    for cell in cells[: 3 * enough]:
        changed = picture.copy()
        changed.flat[cell] = values[cell]
        left = _left_open(changed, rendering.shades, reasoning, clock)
        gain = len(open_cells) - len(left)
        failures[cell] += gain <= 0
        worth = gain / harms[cell] ** 2 if gain > 0 else gain - harms[cell]
        trials.append(_Trial(worth, cell, values[cell], left))
        if len(trials) >= enough and max(trials).worth > 0:
            break
    return trials


def _take_back(picture: Array, scores: Array, shades: list[str], reasoning: str, clock: Clock) -> None:
    """Undo each change that is not needed, the most harmful first."""
    first = scores.argmax(axis=2)
    lost = (scores.max(axis=2) - np.take_along_axis(scores, picture[..., None], 2)[..., 0]).ravel()
    for cell in sorted(np.flatnonzero(picture != first), key=lambda cell: -lost[cell]):
        undone = picture.copy()
        undone.flat[cell] = first.flat[cell]
        if not _left_open(undone, shades, reasoning, clock):
            picture[:] = undone
