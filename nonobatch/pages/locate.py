"""Find a grid of known size. Its outline is no guide, since clues, filled cells and other print touch it.

So find the lattice first, from the even spacing of its edges, and then the block of lattice cells that
looks most like a solved grid: ruled all round, and plain inside, where clue cells hold digits.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nonobatch.causes import Cause, prefixed
from nonobatch.errors import InputError
from nonobatch.pages.perspective import Array, find_straightening, project, rectangle

_CELL = 16  # pixels to a cell in the straightened lattice
_MIDDLE = slice(_CELL // 4, _CELL - _CELL // 4)
_SMALLEST_PITCH = 6
_SMALLEST_SHARE = 0.1  # of the picture's width and height
_MOST_SQUASH = 1.4  # cells are square, but seen at a slant
_CANDIDATES = 4
_LATTICES = 6
_CLEAR_EDGE = 0.02  # in the logarithm of brightness, from one pixel to the next


class _Comb(NamedTuple):
    """Evenly spaced lines in one direction."""

    score: float
    pitch: float
    start: int

    def gap(self, other: "_Comb") -> float:
        return abs(math.log(self.pitch / other.pitch))


class _Placing(NamedTuple):
    score: float
    corners: Array
    doubt: str


class _Evidence(NamedTuple):
    """What the lattice shows, each from 0 to 1."""

    uprights: Array  # (rows, columns + 1): an edge runs along this side of a cell
    levels: Array  # (rows + 1, columns)
    ruled: Array  # (rows, columns): edges run all round the cell
    plain: Array  # (rows, columns): nothing is written in it
    dark: Array  # (rows, columns): it may be filled, and lines seldom show between filled cells


def find_corners(gray: Array, width: int, height: int) -> Array:
    """The grid's corners in the image, clockwise from the top left. Refuses rather than guesses."""
    placings = []
    if (straightening := find_straightening(gray)) is not None:
        straightening, size = _framed(straightening, gray)
        straight = _warp(np.log(gray + np.float32(40)), straightening, size)
        pairings = _pairings(_combs(straight, width), _combs(straight.T, height))
        for across, down in pairings + _from_outline(straight, width, height):
            to_straight = np.diag([across.pitch, down.pitch, 1])
            to_straight[:2, 2] = [comb.start % comb.pitch - comb.pitch for comb in (across, down)]
            extent = max(int(size[0] / across.pitch) + 3, width), max(int(size[1] / down.pitch) + 3, height)
            placings.append(_place(gray, np.linalg.pinv(straightening) @ to_straight, extent, width, height))
    best = max(placings, key=lambda placing: placing.score, default=None)
    if best is None or best.doubt:
        raise not_found(width, height, best.doubt if best else "")
    return best.corners


def not_found(width: int, height: int, doubt: str) -> InputError:
    problem = f"no {width}x{height} grid found" + (f" ({doubt})" if doubt else "")
    return InputError(prefixed(problem, Cause("no_grid", "; check {--size}, or give {--corners}")))


def line_strength(image: Array, length: int) -> Array:
    """How strong an upright edge is at each pixel. Averaging along it first cancels noise and crosses."""
    return np.abs(cv2.blur(cv2.Sobel(image, cv2.CV_32F, 1, 0, ksize=1), (1, length)))


def _warp(image: Array, homography: Array, size: tuple[int, int]) -> Array:
    return cv2.warpPerspective(image, homography, size, borderValue=float(image.max()))


def _framed(straightening: Array, gray: Array) -> tuple[Array, tuple[int, int]]:
    """The homography shifted so that its view starts at the origin, and the size of that view."""
    reach = max(gray.shape)
    outline = np.clip(project(straightening, rectangle(*gray.shape[::-1])), -reach, reach)
    low = np.floor(outline.min(axis=0)) - 8
    width, height = outline.max(axis=0) - low + 8
    return np.array([[1, 0, -low[0]], [0, 1, -low[1]], [0, 0, 1]]) @ straightening, (int(width), int(height))


def _combs(straight: Array, cells: int) -> list[_Comb]:
    """For each pitch, the best run of `cells + 1` upright edges with no edges between them. Best first."""
    reach = max(9, straight.shape[1] // (4 * cells))  # an edge this long is no digit or cross
    unbroken = cv2.erode(line_strength(straight, reach), np.ones((reach, 1), np.uint8))
    profile = np.sqrt(unbroken.mean(axis=0))[None]
    teeth = np.arange(2 * cells + 1) / 2
    weights = np.where(teeth % 1, -1 / cells, 1 / (cells + 1))
    fits = []
    pitch = max(_SMALLEST_PITCH, _SMALLEST_SHARE * profile.size / cells)
    while (room := profile.size - int(pitch * cells) - 2) > 0:
        smooth = cv2.GaussianBlur(profile, (0, 0), pitch / 10, sigmaY=0.1)[0]
        scores = smooth[np.arange(room)[:, None] + np.rint(teeth * pitch).astype(int)] @ weights
        fits.append(_Comb(scores.max(), pitch, int(scores.argmax())))
        pitch *= 1 + min(0.01, 0.1 / cells)
    return sorted(fits, reverse=True)


def _pairings(across: list[_Comb], down: list[_Comb]) -> list[tuple[_Comb, _Comb]]:
    """Lattices to try: each likely comb with the best one the other way that makes cells nearly square."""

    def partners(comb: _Comb, others: list[_Comb]) -> list[_Comb]:
        return _distinct([other for other in others if comb.gap(other) < np.log(_MOST_SQUASH)])[:2]

    pairs = [(comb, other) for comb in _distinct(across) for other in partners(comb, down)]
    pairs += [(other, comb) for comb in _distinct(down) for other in partners(comb, across)]
    return sorted(set(pairs), key=lambda pair: -pair[0].score - pair[1].score)[:_LATTICES]


def _from_outline(straight: Array, width: int, height: int) -> list[tuple[_Comb, _Comb]]:
    """The lattice that spans all solid ink. A small or mostly black grid shows too few lines for a comb."""
    is_dark = (straight < (straight.min() + straight.max()) / 2).astype(np.uint8)
    thickness = max(_SMALLEST_PITCH, min(straight.shape) // (6 * max(width, height))) | 1  # over any line's
    solid = cv2.morphologyEx(is_dark, cv2.MORPH_OPEN, np.ones((thickness, thickness), np.uint8))
    left, top, across, down = cv2.boundingRect(solid)
    if min(across / width, down / height) < _SMALLEST_PITCH:
        return []
    pair = _Comb(0, (across - 1) / width, left), _Comb(0, (down - 1) / height, top)
    return [pair] if pair[0].gap(pair[1]) < np.log(_MOST_SQUASH) else []


def _distinct(combs: list[_Comb]) -> list[_Comb]:
    """The first few combs that fit well and differ in pitch."""
    chosen: list[_Comb] = []
    for comb in combs:
        if comb.score > 0.4 * combs[0].score and all(comb.gap(other) > 0.1 for other in chosen):
            chosen.append(comb)
    return chosen[:_CANDIDATES]


def _place(gray: Array, to_image: Array, extent: tuple[int, int], width: int, height: int) -> _Placing:
    """The best block of `width` by `height` cells in the lattice that `to_image` lays on the picture."""
    pitch = float(np.linalg.norm(np.diff(project(to_image, np.array(extent) / 2 + [[0, 0], [1, 0]]), axis=0)))
    if pitch > 1.5 * _CELL:  # or thin lines would fall between the samples
        gray = cv2.GaussianBlur(gray, (0, 0), 0.4 * pitch / _CELL)
    to_pixels = np.array([[_CELL, 0, -0.5], [0, _CELL, -0.5], [0, 0, 1]])
    lattice = _warp(gray, to_pixels @ np.linalg.pinv(to_image), (extent[0] * _CELL, extent[1] * _CELL))
    evidence = _gather_evidence(cv2.GaussianBlur(np.log(lattice + np.float32(40)), (0, 0), 0.8))
    scores = _score_blocks(evidence, width, height)
    top, left = _best(scores)
    block = np.s_[top : top + height, left : left + width]
    blanks = evidence.plain[block][~evidence.dark[block]]
    if blanks.size and blanks.mean() < 0.5:  # they are crossed, so a plain light cell is no sign of the grid
        scores = _score_blocks(evidence._replace(plain=evidence.plain * evidence.dark), width, height)
        top, left = _best(scores)
    corners = project(to_image, rectangle(width, height) + np.array([left, top]))
    size = np.linalg.norm(corners[2] - corners[0])  # a lattice twice too fine also fits, in a smaller block
    return _Placing(scores.max() * np.sqrt(size), corners, _doubt(evidence, scores, top, left, width, height))


def _best(scores: Array) -> tuple[int, int]:
    return divmod(int(scores.argmax()), int(scores.shape[1]))


def _score_blocks(evidence: _Evidence, width: int, height: int) -> Array:
    """For every block, by its top left cell, about how many of its cells look like a solved grid's."""
    covered = np.maximum(evidence.ruled, 0.9 * evidence.dark)
    likeness = _sums(covered * (1 + evidence.plain) / 2, height, width)
    # Clues usually stand above and to the left, so the lattice seldom goes on past the other two sides.
    padded = np.pad(covered, ((0, 1), (0, 1)))
    beyond = _sums(padded, height, 1)[:-1, width:] + _sums(padded, 1, width)[height:, :-1]
    # A grid has an edge along each side, and no strip of bare paper runs through it.
    uprights, levels = _sums(evidence.uprights, height, 1) / height, _sums(evidence.levels, 1, width) / width
    sides = [uprights[:, :-width], uprights[:, width:], levels[:-height], levels[height:]]
    columns = sliding_window_view(_sums(covered, height, 1) / height, width, axis=1).min(axis=2)
    rows = sliding_window_view(_sums(covered, 1, width) / width, height, axis=0).min(axis=2)
    soundness = np.clip(np.min([*sides, columns, rows], axis=0) / 0.6, 0.1, 1)
    return np.asarray((likeness - 0.35 * beyond) * soundness)


def _sums(values: Array, down: int, across: int) -> Array:
    """The sum over every block of this shape, by its top left cell."""
    totals = cv2.integral(values.astype(float))
    bands = totals[down:] - totals[:-down]
    return np.asarray(bands[:, across:] - bands[:, :-across])


def _gather_evidence(lattice: Array) -> _Evidence:
    cells = lattice.reshape(lattice.shape[0] // _CELL, _CELL, -1, _CELL)
    middles = cells[:, _MIDDLE, :, _MIDDLE]
    tone, unevenness = middles.mean(axis=(1, 3)), middles.std(axis=(1, 3))
    uprights, levels = (
        np.clip(sides / _CLEAR_EDGE, 0, 1) for sides in (_sides(lattice), _sides(lattice.T).T)
    )
    around = np.stack([uprights[:, :-1], uprights[:, 1:], levels[:-1], levels[1:]])
    contrast = max(float(np.ptp(np.percentile(tone, [0.5, 90]))), 0.5)
    dark = cv2.dilate(tone, np.ones((31, 31), np.uint8)) - tone > 0.45 * contrast
    plain = np.clip(1.3 - (unevenness - np.where(dark, _grain(unevenness, dark), 0)) / 0.05, 0, 1)
    return _Evidence(uprights, levels, np.sort(around, axis=0)[:2].mean(axis=0), plain, dark)


def _grain(unevenness: Array, dark: Array) -> float:
    """How uneven a filled cell is anyway, from noise or the strokes of a pencil."""
    return float(np.median(unevenness[dark])) if dark.any() else 0


def _sides(lattice: Array) -> Array:
    """For each upright side of each cell, how far its edge stands out from the slopes nearby."""
    rows = lattice.reshape(-1, _CELL, lattice.shape[1])[:, _MIDDLE]
    slopes = np.abs(np.median(np.gradient(rows, axis=2), axis=1))
    cells = np.pad(slopes, ((0, 0), (_CELL // 2, _CELL // 2))).reshape(len(rows), -1, _CELL)
    return np.asarray(cells[:, :, _MIDDLE].max(axis=2) - np.sort(cells, axis=2)[:, :, _CELL // 4])


def _doubt(evidence: _Evidence, scores: Array, top: int, left: int, width: int, height: int) -> str:
    """Why this block may not be the whole grid and nothing else."""
    covered = np.maximum(evidence.ruled, evidence.dark)
    block = covered[top : top + height, left : left + width]
    if block.mean() < 0.6 or min(block.mean(axis=0).min(), block.mean(axis=1).min()) < 0.4:
        return "the best fit has rows or columns with no grid lines"

    def share_alongside(cells: Array) -> Array:
        ring = np.pad(cells, 1)[top : top + height + 2, left : left + width + 2]
        return np.array([strip[1:-1].mean() for strip in (ring[0], ring[-1], ring[:, 0], ring[:, -1])])

    is_plain = evidence.plain > 0.8
    filled = share_alongside(evidence.dark & is_plain)
    more_picture = (share_alongside(covered) > 0.8) & (filled > 0.1) & (filled < 0.9)
    if more_picture.any() or share_alongside((evidence.ruled > 0.9) & is_plain).max() > 0.7:
        return "the grid in the picture seems to be larger"
    if _takes_in_clues(evidence, np.s_[top : top + height, left : left + width]):
        return "the best fit takes in a line of clues"
    if np.count_nonzero(scores > scores.max() - 0.1 * min(width, height)) > 1:
        return "it fits in more than one place"
    return ""


def _takes_in_clues(evidence: _Evidence, block: tuple[slice, slice]) -> bool:
    """Whether the first row or column is all writing, though the other light cells hold next to none."""
    written = evidence.plain[block] < 0.6
    if min(written.shape) < 2:
        return False
    others = written[1:, 1:][~evidence.dark[block][1:, 1:]]
    return bool(max(written[0].mean(), written[:, 0].mean()) > 0.7 and others.sum() <= 0.2 * others.size)
