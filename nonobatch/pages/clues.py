"""Tell a finished grid from an unfinished one, without reading a digit.

Whatever the type and the layout, lines with the same blocks have clues that look alike, and a line with
fewer blocks has no longer a clue. In a grid that is far from finished, one or the other nearly always fails.

A few missing cells need a closer look, which is possible if each number is printed in a cell of its own. The
other clues then show what each number looks like, and a missing cell spoils both a row's and a column's.
"""

import math
from collections import defaultdict
from itertools import chain, groupby
from typing import NamedTuple

import cv2
import numpy as np

from nonobatch.pages.cells import CELL, cell_middles, sample
from nonobatch.pages.perspective import Array

_DEEPEST_CLUE = 16  # cells
_FAINTEST_WRITING = 0.1  # how far a digit's stroke is from its cell's tone, as a share
_MOST_EMPTY = 0.6  # of the rows, or of the columns
_LEAST_FILLED = 0.06
_LEAST_WITH_CLUES = 0.6  # of the lines; with fewer, what is beside them is not clues
_ALIKE = 0.85  # the correlation of two prints of one number
_MOST_ODD = 0.03  # of the lines; and one is always allowed
_MOST_ON_EDGES = 0.1  # writing on the edges of cells, over that in their middles
_SAMPLES_A_NUMBER = 6
_CLEARLY_CLOSER, _CLEARLY_FURTHER = 0.03, 0.15  # in correlation
_INSET = 4  # pixels of a number's cell that are left out, and by which it may lie off centre


class _Clues(NamedTuple):
    """Of the rows, or of the columns as if they were rows. Each runs outwards from the grid."""

    printed: Array  # (lines * CELL, _DEEPEST_CLUE * CELL): the image
    lengths: Array  # (lines,): how many cells' width of it is writing
    blocks: list[list[int]]  # as read from the cells


def unfinished(gray: Array, corners: Array, filled: Array, *, is_colored: bool) -> str:
    """Why the puzzle seems not to be solved, or nothing."""
    if filled.mean() < _LEAST_FILLED:
        return f"only {filled.sum()} of its {filled.size} cells are filled"
    for noun, lines in (("row", filled), ("column", filled.T)):
        if (empty := ~lines.any(axis=1)).mean() > _MOST_EMPTY:
            return f"{empty.sum()} of its {len(lines)} {noun}s are empty"
    if is_colored:  # blocks of different colours may touch, so `filled` does not show them
        return ""
    sides = [_clues_beside(gray, corners, filled), _clues_beside(gray, corners[[0, 3, 2, 1]], filled.T)]
    sides = [side for side in sides if (side.lengths > 0).mean() >= _LEAST_WITH_CLUES]
    odd = sum((_too_long(side) | _unlike_its_twins(side)).sum() for side in sides)
    if odd > max(1, _MOST_ODD * sum(filled.shape)):
        return f"{odd} lines do not match the look of their clues"
    if len(sides) == 2 and all(map(_has_a_cell_for_each_number, sides)):
        crossings = np.argwhere(np.outer(*_mismatched(*sides)) & ~filled) + 1
        if len(crossings):
            return "row {} and column {} do not match the look of their clues".format(*crossings[0])
    return ""


def _clues_beside(gray: Array, corners: Array, rows: Array) -> _Clues:
    x, y = np.meshgrid(*((np.arange(side * CELL) + 0.5) / CELL for side in (_DEEPEST_CLUE, len(rows))))
    printed = sample(gray, corners, rows.shape[1], len(rows), -x, y).astype("f4")
    blocks = [[len(list(run)) for is_filled, run in groupby(row[::-1]) if is_filled] for row in rows.tolist()]
    return _Clues(printed, _lengths(printed), [clue or [0] for clue in blocks])


def _lengths(printed: Array) -> Array:
    """For each row, how many cells' width of writing runs outwards from the grid."""
    dark, middling, light = np.percentile(cell_middles(printed), [4, 50, 90], axis=(1, 3))
    marks = np.maximum(middling - dark, light - middling) / (light + 20)
    least = max(0.45 * np.median(marks[:, 0]), _FAINTEST_WRITING)
    return np.asarray((marks > least).cumprod(axis=1).sum(axis=1))


def _too_long(side: _Clues) -> Array:
    """Rows with more writing than blocks, and more than a row that needs at least as much room."""
    _, lengths, clues = side
    blocks, digits = np.array([(len(clue), len("".join(map(str, clue)))) for clue in clues]).T
    needs_as_much = (blocks >= blocks[:, None]) & (digits >= digits[:, None]) & (lengths > 0)
    return np.asarray((lengths > blocks) & (needs_as_much & (lengths < lengths[:, None])).any(axis=1))


def _unlike_its_twins(side: _Clues) -> Array:
    """Rows whose nearest number looks unlike that of the last row that has the same blocks."""
    printed, lengths, clues = side
    nearest = cv2.GaussianBlur(printed[:, :CELL], (0, 0), 0.8).reshape(-1, CELL, CELL)
    is_unlike, last = np.zeros(len(clues), bool), dict[tuple[int, ...], int]()
    for row in np.flatnonzero(lengths).tolist():
        if (twin := last.get(clue := tuple(clues[row]))) is not None:
            likeness = cv2.matchTemplate(
                nearest[twin], nearest[row, _INSET:-_INSET, _INSET:-_INSET], cv2.TM_CCOEFF_NORMED
            )
            is_unlike[row] = likeness.max() < _ALIKE
        last[clue] = row
    return is_unlike


def _has_a_cell_for_each_number(side: _Clues) -> bool:
    """Whether the writing leaves a gap wherever one cell of a clue meets the next."""
    lines = side.printed.reshape(-1, CELL, _DEEPEST_CLUE * CELL)
    writing = lines[:, _INSET:-_INSET].std(
        axis=1
    )  # a ruled line between two numbers is even, so it adds none
    half = CELL // 2
    round_edges = [
        writing[line, CELL * place - half : CELL * place + half]
        for line, length in enumerate(side.lengths)
        for place in range(1, length)
    ]
    if not round_edges:
        return True
    usual = np.mean(round_edges, axis=0) - np.percentile(writing, 25)  # less the noise
    return bool(usual[half - 2 : half + 3].min() <= _MOST_ON_EDGES * usual.max())


def _mismatched(rows: _Clues, columns: _Clues) -> tuple[Array, Array]:
    """Rows, and columns, with too much or too little writing, or a number that looks like another."""
    is_odd, prints, numbers, lines = list[bool](), [], [], []
    for side in (rows, columns):
        cells = cv2.GaussianBlur(side.printed, (0, 0), 0.8).reshape(-1, CELL, _DEEPEST_CLUE, CELL)
        for line, blocks in enumerate(side.blocks):
            blocks, length = blocks[:_DEEPEST_CLUE], int(side.lengths[line])
            for place, number in enumerate(blocks[:length]):
                cell = cells[line, :, place]
                prints.append(cell[:, ::-1] if side is rows else cell.T[::-1])  # upright
                numbers.append(number)
                lines.append(len(is_odd))
            is_odd.append(length not in (0, len(blocks)))
    odd = np.array(is_odd)
    odd[np.array(lines)[_looks_like_another(np.array(prints), np.array(numbers), ~odd[lines])]] = True
    return odd[: len(rows.blocks)], odd[len(rows.blocks) :]


def _looks_like_another(prints: Array, numbers: Array, is_trusted: Array) -> Array:
    """For each print of a number, whether it is more like a sample of another number than of its own."""
    places = defaultdict(list)
    for place in np.flatnonzero(is_trusted):
        places[numbers[place]].append(place)
    spread = (own[:: math.ceil(len(own) / _SAMPLES_A_NUMBER)] for own in places.values())
    samples = np.fromiter(chain.from_iterable(spread), int)
    side = CELL - 2 * _INSET
    windows = np.lib.stride_tricks.sliding_window_view(prints, (side, side), axis=(1, 2))
    middles = _normalised(windows[samples, _INSET, _INSET])
    likeness = np.full((len(prints), len(samples)), -1.0)
    for down, across in np.ndindex(windows.shape[1:3]):
        likeness = np.maximum(likeness, _normalised(windows[:, down, across]) @ middles.T)
    likeness[samples, range(len(samples))] = -1  # a sample is no evidence for itself
    is_own = numbers[:, None] == numbers[samples]
    own, other = (np.where(which, likeness, -1).max(axis=1, initial=-1) for which in (is_own, ~is_own))
    if not (own > -1).any():
        return np.zeros(len(prints), bool)
    usual = np.median(own[own > -1])
    is_unlike_its_own = (other > own + _CLEARLY_CLOSER) | (own < usual - _CLEARLY_FURTHER)
    return np.asarray(np.where(own > -1, is_unlike_its_own, other > usual))


def _normalised(squares: Array) -> Array:
    """Each as a vector whose product with another is their correlation."""
    vectors = squares.reshape(len(squares), squares.shape[1] * squares.shape[2])
    vectors = vectors - vectors.mean(axis=1, keepdims=True)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6))
