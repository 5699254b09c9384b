"""Tell a puzzle's grid from the ruled cells round it, which hold clues, and see what its cells hold."""

from typing import NamedTuple

import numpy as np

from nonobatch.pages.lattice import Lattice, Page
from nonobatch.pages.perspective import Array

Block = tuple[int, int, int, int]  # top, left, rows and columns

_CELL = 20  # pixels
_CLOSER = 50  # for a second look at a mark that may be no numeral
_INSIDE = slice(3, _CELL - 3)  # clear of the lines
_CONTRAST = 30  # levels between a mark and its cell, and more on a noisy page


class Survey(NamedTuple):
    """Each is (row, column)."""

    ruled: Array  # has a line, or a filled neighbour, on all four sides
    written: Array  # holds a mark that is not the same when turned, as numerals are not
    crossed: Array  # holds a cross or a dot
    framed: Array  # holds a small square, by which a pale colour is given
    colors: Array  # and channel

    def part(self, top: int, left: int, rows: int, columns: int) -> "Survey":
        return Survey(*(each[top : top + rows, left : left + columns] for each in self))

    def turned(self, quarters: int) -> "Survey":
        return Survey(*(np.rot90(each, quarters) for each in self))


def survey(page: Page, lattice: Lattice) -> Survey:
    rows, columns = lattice.rows, lattice.columns
    ink = lattice.view(page.ink * 255, (-0.5, -0.5, columns + 0.5, rows + 0.5), (_CELL, _CELL), 0) > 25
    uprights, levels = _sides(ink), _sides(ink.T).T
    ruled = uprights[:, :-1] & uprights[:, 1:] & levels[:-1] & levels[1:]

    seen = lattice.view(page.pixels, (0, 0, columns, rows), (_CELL, _CELL))
    cells = seen.reshape(rows, _CELL, columns, _CELL, 3).swapaxes(1, 2)[:, :, _INSIDE, _INSIDE]
    rim = np.concatenate([cells[:, :, 0], cells[:, :, -1], cells[:, :, :, 0], cells[:, :, :, -1]], axis=2)
    colors = np.median(rim, axis=2)
    contrast = np.abs(cells - colors[:, :, None, None].astype("i2"))
    contrast = np.maximum(np.maximum(contrast[..., 0], contrast[..., 1]), contrast[..., 2])
    is_marked = (contrast[:, :, 2:-2, 2:-2] > _CONTRAST + page.noise).sum(axis=(2, 3)) >= 3
    is_ink = contrast > 0.3 * contrast.max(axis=(2, 3), keepdims=True)
    cell_width, cell_height = lattice.cell_size
    aspect = cell_width / cell_height
    is_tall = is_ink.any(axis=3).sum(axis=2) > 1.25 * aspect * is_ink.any(axis=2).sum(axis=2) + 1
    kinds = np.where(is_marked & ruled, "writing", "")
    for row, column in np.argwhere(is_marked & ruled & ~is_tall).tolist():
        inside = column + 0.15, row + 0.15, column + 0.85, row + 0.85
        closer = lattice.view(page.pixels, inside, (round(_CLOSER * aspect), _CLOSER))
        kinds[row, column] = _kind_of(np.abs(closer - colors[row, column].astype("i2")).max(axis=2))
    return Survey(ruled, kinds == "writing", kinds == "cross", kinds == "frame", colors)


def _sides(ink: Array) -> Array:
    """Whether each upright side of each cell is inked. `ink` has a margin of half a cell."""
    half = _CELL // 2
    blocks = ink[half:-half].reshape(-1, _CELL, ink.shape[1] // _CELL, _CELL)
    return np.asarray(blocks[:, _INSIDE, :, half - 4 : half + 4].any(axis=3).mean(axis=1) > 0.55)


def _kind_of(contrast: Array) -> str:
    is_ink = contrast >= 0.45 * contrast.max()
    (top, bottom), (left, right) = (np.flatnonzero(is_ink.any(axis=axis))[[0, -1]] for axis in (1, 0))
    mark, (height, width) = is_ink[top : bottom + 1, left : right + 1], contrast.shape
    is_central = max(abs((top + bottom + 1) / height - 1), abs((left + right + 1) / width - 1)) <= 0.3
    is_square = abs(len(mark) - mark.shape[1]) <= 1 + len(mark) // 7 or mark.shape == contrast.shape
    if not (is_central and is_square) or min(mark.shape) < 6:
        return "writing"
    y, x = np.meshgrid(*(np.linspace(-1, 1, each) for each in mark.shape), indexing="ij")
    outwards, aside = np.maximum(abs(x), abs(y)), abs(abs(x) - abs(y))
    if mark[outwards > 0.88].mean() > 0.8 and not mark[outwards < 0.45].any():
        return "frame"
    has_four_arms = all(mark[(x * a > 0.4) & (y * b > 0.4)].any() for a in (1, -1) for b in (1, -1))
    weights = mark * contrast[top : bottom + 1, left : right + 1]
    is_cross = mark[outwards < 0.4].any() and np.average(aside, weights=weights) < 0.23 + 0.6 / len(mark)
    return "cross" if has_four_arms and (is_cross or mark[np.hypot(x, y) < 0.8].all()) else "writing"


def with_neighbours(marks: Array) -> Array:
    """The marks that touch another, as clues do and a speck does not."""
    padded, (rows, columns) = np.pad(marks, 1).astype("u1"), marks.shape
    return np.asarray(marks & (sum(padded[y : y + rows, x : x + columns] for y, x in np.ndindex(3, 3)) > 1))


def best_block(ruled: Array, barred: Array) -> Block | None:
    """The rectangle with most ruled cells and no barred one."""
    scores = np.where(barred, -1e6, np.where(ruled, 1, -1.5))
    sums = np.pad(scores.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    best, block = 0.0, None
    for top in range(len(scores)):
        bands = sums[top + 1 :] - sums[top]
        gains = bands[:, 1:] - np.minimum.accumulate(bands, axis=1)[:, :-1]
        down, across = map(int, np.unravel_index(gains.argmax(), gains.shape))
        if gains[down, across] > best:
            left = int(bands[down, : across + 1].argmin())
            best, block = gains[down, across], (top, left, down + 1, across + 1 - left)
    return block
