"""Lift the marks beside a grid off their ground: rules, shading, and the coloured boxes of colour clues."""

from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from nonobatch.pages.digits import OTHER, probabilities, tile_of
from nonobatch.pages.lattice import CELL, Lattice, Page
from nonobatch.pages.perspective import Array, project

Place = TypeVar("Place", float, Array)

_FAINTEST = 0.2  # a mark's contrast with its ground, from 0 to 1
_FAINTEST_IN_BOX = 0.1
_PAINTED = 40  # levels by which a box differs from the paper
_WIDEST_DIGIT = 0.72  # of its height; a wider glyph that is no digit may be two that touch


class Glyph(NamedTuple):
    """In pixels of the band's view, so that x runs in the direction of reading."""

    left: int
    top: int
    width: int
    height: int
    tile: Array
    ink: Array  # how much of each channel it takes from the light
    chance: float = 0  # of being a digit
    digit: int = 0  # that it is most like

    @property
    def x(self) -> float:
        return self.left + self.width / 2

    @property
    def y(self) -> float:
        return self.top + self.height / 2


class Band(NamedTuple):
    """Where the clues of the rows are, or those of the columns. It takes in one more line at each end."""

    lattice: Lattice
    is_rows: bool
    depth: int  # in cells
    cell: tuple[int, int]
    glyphs: list[Glyph]
    grounds: Array  # (row, column, channel): the colour of each cell
    is_boxed: bool  # whether its numbers stand in coloured boxes
    frame: float  # how many pixels from the grid the lines between its clues end, if there are any
    uprights: Array  # the view with only its upright rules and its shading

    def has_rule_between(self, left: Glyph, right: Glyph) -> bool:
        if self.is_boxed:  # a dark box shows between light digits as a rule would
            return left.x // self.cell[0] != right.x // self.cell[0]
        between = self.uprights[int(left.y), left.left + left.width - 1 : right.left + 1]
        return len(between) > 2 and int(between.min()) < max(int(between[0]), int(between[-1])) - 40

    @property
    def pitch(self) -> int:
        """Pixels from line to line."""
        return self.cell[self.is_rows]

    @property
    def lines(self) -> int:
        return self.lattice.rows if self.is_rows else self.lattice.columns

    @property
    def origin(self) -> tuple[int, int]:
        return (-self.depth, -1) if self.is_rows else (-1, -self.depth)

    def line_at(self, x: Place, y: Place) -> Place:
        """Line n runs from n to n + 1."""
        return (y if self.is_rows else x) / self.pitch - 1

    def distance(self, x: Place, y: Place) -> Place:
        """From the grid, in pixels."""
        return self.depth * self.cell[not self.is_rows] - (x if self.is_rows else y)

    def to_page(self, points: Array) -> Array:
        return project(self.lattice.to_page, points / self.cell + self.origin)

    def from_page(self, points: Array) -> Array:
        return np.asarray((project(np.linalg.inv(self.lattice.to_page), points) - self.origin) * self.cell)


def look_beside(page: Page, lattice: Lattice, is_rows: bool, depth: int) -> Band:
    width, height = lattice.cell_size
    zoom = CELL / min(width, height)
    cell = round(width * zoom), round(height * zoom)
    box = (-depth, -1, 0, lattice.rows + 1) if is_rows else (-1, -depth, lattice.columns + 1, 0)
    seen = lattice.view(page.pixels, box, cell)
    red, green, blue = cv2.split(seen)
    gray = cv2.min(cv2.min(red, green), blue)
    # Whatever is as dark for more than a cell's length, across or down, is ground and no mark.
    spans = [1.2, 1.2]
    if (lattice.rows if is_rows else lattice.columns) == 1:  # a rule across a single line is no longer
        spans[is_rows] = 0.95
    level, upright = (
        cv2.morphologyEx(gray, cv2.MORPH_CLOSE, np.ones(shape, "u1"))
        for shape in ((1, int(spans[0] * cell[0]) | 1), (int(spans[1] * cell[1]) | 1, 1))
    )
    ground = cv2.erode(cv2.min(level, upright), np.ones((3, 3), "u1"))
    contrast = cv2.subtract(ground, gray).astype("f4") / np.maximum(ground, 128)
    cells = seen.reshape(-1, cell[1], seen.shape[1] // cell[0], cell[0], 3).swapaxes(1, 2)
    inset_x, inset_y = (round(0.09 * side) for side in cell)
    edges = cells[:, :, [inset_y + 1, inset_y + 2, -inset_y - 3, -inset_y - 2], inset_x:-inset_x:2]
    grounds = np.median(edges.reshape(*edges.shape[:2], -1, 3), axis=2)
    painted = grounds.min(axis=2) < 255 - _PAINTED
    is_boxed = _is_boxed(grounds, painted) if is_rows else _is_boxed(grounds.swapaxes(0, 1), painted.T)
    for row, column in np.ndindex(painted.shape) if is_boxed else ():
        own = contrast[row * cell[1] :, column * cell[0] :][: cell[1], : cell[0]]
        inside = np.s_[inset_y:-inset_y, inset_x:-inset_x]
        own[:] = 0
        own[inside] = _against(cells[row, column][inside], grounds[row, column])
    frame = _frame(level if is_rows else upright.T, cell[is_rows], cell[not is_rows])
    glyphs = _named(_glyphs(contrast, seen, page.noise))
    return Band(lattice, is_rows, depth, cell, glyphs, grounds, is_boxed, frame, upright)


def _is_boxed(grounds: Array, painted: Array) -> bool:
    """Light shading lies under all the clues, or under every other line. Boxes are dark, or vary."""
    nearest, is_painted = grounds[1:-1, -1], painted[1:-1, -1]
    if is_painted.mean() < 0.15:
        return False
    pairs = grounds[1:-1, -2:]
    return bool(
        (nearest.mean(axis=1) < 150).mean() > 0.15
        or np.ptp(nearest[is_painted], axis=0).max() > _PAINTED
        or (np.ptp(pairs, axis=1).max(axis=1) > _PAINTED).mean() > 0.15
    )


def _against(pixels: Array, ground: Array) -> Array:
    """The contrast of dark or light writing, by lightness, which JPEG keeps sharper than colour."""
    difference = (pixels - ground).astype("f4") @ np.array([0.3, 0.59, 0.11], "f4") / 255
    middle = difference[3:-3, 3:-3]
    contrast = np.maximum(difference if middle.max() > -middle.min() else -difference, 0)
    peak = contrast[3:-3, 3:-3].max()
    return np.asarray(contrast * (0.7 / peak if peak > _FAINTEST_IN_BOX else 1))


def _frame(rules: Array, pitch: int, step: int) -> float:
    """How far the rules between the lines reach, if nearly all of them end together."""
    if len(rules) <= 3 * pitch:  # there is one line
        return np.inf
    reach = pitch // 6
    between = np.array(
        [rules[y - reach : y + reach].min(axis=0) for y in range(2 * pitch, len(rules) - pitch, pitch)]
    )
    lengths = (between[:, ::-1] < 235).cumprod(axis=1).sum(axis=1)
    low, high = np.percentile(lengths, [25, 75])
    return float(lengths.max()) if low > 0.7 * step and high - low < 0.3 * step else np.inf


def _glyphs(contrast: Array, seen: Array, noise: float) -> list[tuple[Glyph, Array]]:
    """Each mark, with its ink. A faint outline finds it, and its own darkness then sets its edge."""
    found, strong = [], contrast[contrast > _FAINTEST]
    if len(strong):
        faintest = np.clip(0.3 * np.percentile(strong, 90), 0.6 * _FAINTEST, _FAINTEST)
    else:  # on paper, pale type may show through from the other side
        faintest = 1 if noise else max(_FAINTEST / 6, 0.3 * contrast.max())
    count, labels, boxes, _ = cv2.connectedComponentsWithStats((contrast > faintest).view("u1"))
    for label in range(1, count):
        left, top, width, height, area = boxes[label].tolist()
        if area < 8:
            continue
        window = np.s_[top : top + height, left : left + width]
        ink = contrast[window] * (labels[window] == label)
        if ink.max() < 1.5 * faintest:
            continue
        color = 1 - seen[window][ink > 0.8 * ink.max()].mean(axis=0) / 255
        for x, y, part in _pieces(ink):
            found.append((Glyph(left + x, top + y, part.shape[1], len(part), tile_of(part), color), part))
    return found


def _pieces(ink: Array) -> list[tuple[int, int, Array]]:
    """Glyphs that blur has joined come apart at a higher level. The strokes of one glyph must not."""
    count, labels, boxes, _ = cv2.connectedComponentsWithStats((ink > 0.5 * ink.max()).view("u1"))
    is_whole = (boxes[1:, 3] > 0.7 * boxes[1:, 3].max()) & (boxes[1:, 3] > 0.25 * CELL)
    if count > 2 and is_whole.all() and (len(ink) > 0.85 * CELL or ink.shape[1] > 0.95 * len(ink)):
        own = (cv2.dilate((labels == label).view("u1"), np.ones((3, 3), "u1")) for label in range(1, count))
        return [_cropped(ink * each) for each in own]
    return [_cropped(ink)]


def _cropped(ink: Array) -> tuple[int, int, Array]:
    x, y, width, height = cv2.boundingRect((ink >= 0.35 * ink.max()).view("u1"))
    return x, y, ink[y : y + height, x : x + width]


def _named(marks: list[tuple[Glyph, Array]]) -> list[Glyph]:
    """With their chances, and with digits that touch cut apart."""
    whole = _judged([glyph for glyph, _ in marks])
    cuts = [_cuts(glyph, ink) for glyph, (_, ink) in zip(whole, marks, strict=True)]
    halves = iter(_judged([half for own in cuts for half in own]))  # at once, which is much quicker
    glyphs: list[Glyph] = []
    for glyph, own in zip(whole, cuts, strict=True):
        best = max([(next(halves), next(halves)) for _ in own[::2]], key=_least_chance, default=())
        glyphs += best if best and _least_chance(best) >= 0.9 else [glyph]
    return glyphs


def _judged(glyphs: list[Glyph]) -> list[Glyph]:
    chances = probabilities([glyph.tile for glyph in glyphs])[:, :OTHER]
    return [
        glyph._replace(chance=float(own.max()), digit=int(own.argmax()))
        for glyph, own in zip(glyphs, chances, strict=True)
    ]


def _cuts(glyph: Glyph, ink: Array) -> list[Glyph]:
    """If it may be two digits, its left and right part at each of its narrowest places."""
    may_be_two = glyph.chance < 0.9 and _WIDEST_DIGIT < glyph.width / glyph.height < 2.1
    if not (may_be_two and glyph.height > 0.25 * CELL):
        return []
    weights, low, high = ink.sum(axis=0), round(0.25 * glyph.width), round(0.68 * glyph.width)
    pairs = []
    for cut in (low + np.argsort(weights[low:high])[:3]).tolist():
        parts = [(start, *_cropped(ink[:, start:end])) for start, end in ((0, cut), (cut + 1, None))]
        if all(len(part) > 0.65 * glyph.height for *_, part in parts):
            pairs += [
                Glyph(
                    glyph.left + start + x, glyph.top + y, part.shape[1], len(part), tile_of(part), glyph.ink
                )
                for start, x, y, part in parts
            ]
    return pairs


def _least_chance(glyphs: tuple[Glyph, ...]) -> float:
    return min(glyph.chance for glyph in glyphs)
