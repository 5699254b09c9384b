"""Find the ruled grids on a page, at any angle and in perspective.

The lines of a grid are one piece of ink, and its light cells are holes in that piece. Holes of one size are
numbered outwards from a seed, and a homography is fitted to their centres.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from nonobatch.pages.perspective import Array, project, rectangle

CELL = 40  # pixels to a cell's height in a view

_SMALLEST_FIGURE = 30  # pixels a side
_SMALLEST_HOLE = 12  # square pixels
_FEWEST_HOLES = 6  # that make a lattice wherever they are; fewer must make up their whole figure
_LARGEST_LONE_HOLE = 300  # pixels a side; a larger one is a frame
_LINE, _SOLID = 0.88, 0.45  # ink is this much darker than the paper next to it, or than the page
_CLEAN_LINE = 0.95  # where there is no noise
_OFF_CENTRE = 0.13  # cells, by which a hole may miss its place
_MOST_CELLS = 260  # a side, with the clues


class Figure(NamedTuple):
    """One large piece of ink."""

    outline: Array  # (point, 2)
    holes: list[Array]


class Page(NamedTuple):
    pixels: Array  # RGB, evenly lit
    gray: Array  # the darkest channel, in which even yellow is dark
    noise: float  # in levels of grey; 0 for a page that never was on paper
    ink: Array  # 1 on lines and on filled areas
    figures: list[Figure]
    marks: Array  # the left, top, width and height of each piece of ink that could be a numeral


class Lattice(NamedTuple):
    """Cell (row, column) is the square from (column, row) to (column + 1, row + 1)."""

    to_page: Array  # the homography from there to pixels
    columns: int
    rows: int

    def part(self, top: int, left: int, rows: int, columns: int) -> "Lattice":
        return Lattice(self.to_page @ [[1, 0, left], [0, 1, top], [0, 0, 1]], columns, rows)

    def turned(self, quarters: int = 1) -> "Lattice":
        """As seen once the page is turned anticlockwise."""
        if not quarters:
            return self
        to_page = self.to_page @ [[0, -1, self.columns], [1, 0, 0], [0, 0, 1]]
        return Lattice(to_page, self.rows, self.columns).turned(quarters - 1)

    def corners(self, left: float = 0, top: float = 0) -> Array:
        """Clockwise from the top left, in pixels, with so many more cells to the left and above."""
        places = [(-left, -top), (self.columns, -top), (self.columns, self.rows), (-left, self.rows)]
        return project(self.to_page, np.array(places))

    @property
    def cell_size(self) -> tuple[float, float]:
        """The width and height, in pixels, of a cell in the middle."""
        middle = np.array([self.columns, self.rows]) / 2
        centre, right, below = project(self.to_page, middle + np.array([(0, 0), (1, 0), (0, 1)]))
        return float(np.linalg.norm(right - centre)), float(np.linalg.norm(below - centre))

    def view(
        self, image: Array, box: tuple[float, float, float, float], cell: tuple[int, int], outside: int = 255
    ) -> Array:
        """The image square on, from (left, top) to (right, bottom) in cells of this width and height."""
        left, top, right, bottom = box
        # A large cell is sampled more finely and then averaged, or thin lines would fall between samples.
        fine = max(1, round(self.cell_size[1] / cell[1]))
        across, down = cell[0] * fine, cell[1] * fine
        to_cells = [[1 / across, 0, left + 0.5 / across], [0, 1 / down, top + 0.5 / down], [0, 0, 1]]
        width, height = round((right - left) * cell[0]), round((bottom - top) * cell[1])
        seen = cv2.warpPerspective(
            image,
            self.to_page @ to_cells,
            (width * fine, height * fine),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=(outside,) * 3,
        )
        return seen if fine == 1 else cv2.resize(seen, (width, height), interpolation=cv2.INTER_AREA)


def prepare(pixels: Array) -> Page:
    red, green, blue = cv2.split(pixels)
    gray = cv2.min(cv2.min(red, green), blue)
    sample = gray[::7, ::3]
    is_flat = min(gray.shape) < _SMALLEST_FIGURE or (
        np.mean(sample[:, 1:] == sample[:, :-1]) > 0.5
        and (np.mean(sample == 255) > 0.1 or np.median(sample) < 100)
    )
    noise = 0.0
    if not is_flat:
        pixels = _evenly_lit(pixels)
        red, green, blue = cv2.split(pixels)
        gray = cv2.min(cv2.min(red, green), blue)
        noise = max(1.0, float(np.percentile(np.abs(np.diff(gray[::7, ::3].astype("i2"))), 70)))
    smooth = cv2.GaussianBlur(gray, (0, 0), 0.8) if noise > 1 else gray
    reach = max(7, max(gray.shape) // 300) | 1
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((reach, reach), "u1"))
    is_line = smooth < cv2.convertScaleAbs(paper, alpha=_LINE if noise else _CLEAN_LINE)
    if not noise:  # a pale line that runs along a filled cell is an edge, and no valley
        is_line |= gray < cv2.convertScaleAbs(cv2.dilate(gray, np.ones((5, 5), "u1")), alpha=_LINE)
    return _inked(pixels, gray, noise, (is_line | (smooth < 255 * _SOLID)).view("u1"))


def _evenly_lit(pixels: Array) -> Array:
    """Divided by the paper's colour nearby, which takes out shadows and the tint of the light."""
    zoom = 96 / max(pixels.shape)
    size = [max(1, round(side * zoom * 4)) for side in pixels.shape[1::-1]]
    small = cv2.dilate(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.ones((4, 4), "u1"))[
        ::4, ::4
    ]
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((25, 25), "u1"))
    paper = cv2.GaussianBlur(np.maximum(paper, paper.max() // 3 + 1), (0, 0), 1.5)
    return cv2.divide(pixels, cv2.resize(paper, pixels.shape[1::-1]), scale=255)


def healed(page: Page, gap: int) -> Page:
    """With lines that are dotted or very faint made whole."""
    smooth = cv2.GaussianBlur(page.gray, (0, 0), 1)
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((9, 9), "u1"))
    ink = cv2.max(page.ink, (cv2.subtract(paper, smooth) > 4 + 1.5 * page.noise).view("u1"))
    across, down = (
        cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones(shape, "u1")) for shape in ((1, gap | 1), (gap | 1, 1))
    )
    return _inked(page.pixels, page.gray, page.noise, cv2.max(across, down))


def _inked(pixels: Array, gray: Array, noise: float, ink: Array) -> Page:
    contours, family = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    parents = np.zeros(0, int) if family is None else family[0, :, 3]
    outer = np.flatnonzero(parents < 0)
    boxes = np.array([cv2.boundingRect(contours[index]) for index in outer.tolist()], "i8").reshape(-1, 4)
    large = outer[boxes[:, 2:].min(axis=1) >= _SMALLEST_FIGURE].tolist()
    found = {index: Figure(contours[index][:, 0], []) for index in large}
    for index in np.flatnonzero(np.isin(parents, large)).tolist():
        found[parents[index]].holes.append(contours[index])
    marks = boxes[boxes[:, 2:].max(axis=1) < max(ink.shape) / 12]
    return Page(pixels, gray, noise, ink, list(found.values()), marks)


def lattices(figure: Figure) -> Iterator[Lattice]:
    """Each covers the whole figure. There are several if cells of several sizes are ruled together."""
    boxes = []
    for hole in figure.holes:
        if (area := cv2.contourArea(hole)) >= _SMALLEST_HOLE:
            (x, y), (width, height), angle = cv2.minAreaRect(hole)
            if area > 0.72 * width * height and max(width, height) < 2.6 * min(width, height):
                is_level = -45 < (angle + 90) % 180 - 90 <= 45
                sides = (width, height) if is_level else (height, width)
                boxes.append((x, y, *sides, np.radians((angle + 45) % 90 - 45)))
    left = np.array(boxes).reshape(-1, 5)
    for attempt in range(4):
        if len(left) < (_FEWEST_HOLES if attempt else 1):
            return
        sizes = np.log(left[:, 2] * left[:, 3])
        some = np.sort(sizes)[:: 1 + len(sizes) // 200]
        commonest = some[(np.abs(some[:, None] - some) < 0.12).sum(axis=1).argmax()]
        is_alike = np.abs(sizes - commonest) < 0.5
        to_page, fits = _fit(left[is_alike])
        holes = left[is_alike][fits]
        lattice = None if to_page is None else _covering(to_page, figure.outline, holes[:, :2])
        if lattice and not _are_many(lattice, holes):
            lattice = None if attempt else _fitted_to_outline(lattice, holes, figure.outline)
        if lattice:
            yield lattice
            is_alike[is_alike] = fits
        left = left[~is_alike]


def _are_many(lattice: Lattice, holes: Array) -> bool:
    places = project(np.linalg.pinv(lattice.to_page), holes[:, :2])
    return bool(len(holes) >= _FEWEST_HOLES and np.ptp(places, axis=0).min() > 0.5)


def _fitted_to_outline(lattice: Lattice, holes: Array, outline: Array) -> Lattice | None:
    """If the figure ends, squarely, where the cells do. A letter with a hole does not."""
    places, size = (
        project(np.linalg.pinv(lattice.to_page), outline),
        np.array([lattice.columns, lattice.rows]),
    )
    misses = np.abs(places[:, None] - rectangle(*size)).max(axis=2).min(axis=0)
    if holes[:, 2:4].max() > _LARGEST_LONE_HOLE or np.sort(misses)[2] > 0.1 + 0.02 * size.max():
        return None
    low, high = places.min(axis=0), places.max(axis=0)
    half_line = np.median([*-low, *(high - size)])
    (left, top), (across, down) = low + half_line, (high - low - 2 * half_line) / size
    return lattice._replace(to_page=lattice.to_page @ [[across, 0, left], [0, down, top], [0, 0, 1]])


def _fit(boxes: Array) -> tuple[Array | None, Array]:
    """The homography from cells to pixels, and which of the holes lie in their places by it."""
    centres, fits = boxes[:, :2], np.zeros(len(boxes), bool)
    angle = np.angle(np.exp(4j * boxes[:, 4]).sum()) / 4
    axes = np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
    sides = np.median(boxes[:, 2:4], axis=0)
    some = centres[:: 1 + len(centres) // 150]
    offsets = (centres - some[:, None]) @ axes.T / sides
    steps = []
    for axis in (0, 1):
        along, aside = offsets[..., axis], offsets[..., 1 - axis]
        is_next = (along > 0.8) & (along < 1.7) & (np.abs(aside) < 0.35)
        steps.append(np.median(offsets[is_next], axis=0) if is_next.any() else 1.08 * np.eye(2)[axis])
    basis = (np.array(steps) * sides) @ axes
    # The seed has most neighbours, and of such holes it is the nearest to the middle.
    crowd = (np.abs(offsets).max(axis=2) < 2.9).sum(axis=1)
    remoteness = np.linalg.norm(some - np.median(centres, axis=0), axis=1)
    seed = some[np.argmax(crowd - remoteness / (remoteness.max() + 1))]
    to_page = np.vstack([np.column_stack([*basis, seed]), (0, 0, 1)])
    for reach in (1, 2, 3, 4, 6, 8, 12, 17, 25, 40, 70, _MOST_CELLS, _MOST_CELLS):
        places = project(np.linalg.pinv(to_page), centres)
        whole = places.round()
        miss = np.abs(places - whole).max(axis=1)
        fits = (miss < (0.22 if reach < 6 else _OFF_CENTRE)) & (np.abs(whole).max(axis=1) <= reach)
        terms = np.column_stack([whole[fits], np.ones(fits.sum())])
        if not len(terms):
            return None, fits
        if len(terms) >= 4 and np.linalg.matrix_rank(terms) == 3:
            to_page = np.vstack([np.linalg.lstsq(terms, centres[fits])[0].T, (0, 0, 1)])
            if len(terms) >= 12 and np.ptp(whole[fits], axis=0).min() >= 3:
                fitted = cv2.findHomography(whole[fits], centres[fits])[0]
                to_page = to_page if fitted is None else fitted
        elif np.ptp(whole[fits], axis=0).min() == 0:  # holes in one line correct only the steps along it
            to_page[:2] += np.linalg.lstsq(terms, centres[fits] - project(to_page, whole[fits]))[0].T
    span = np.ptp(whole[fits], axis=0) + 1
    if fits.mean() < 0.3 and fits.sum() < 0.1 * span.prod():  # a few holes of any texture fit by chance
        return None, fits
    return to_page @ [[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]], fits


def _covering(to_page: Array, outline: Array, centres: Array) -> Lattice | None:
    places, holes = (project(np.linalg.pinv(to_page), points) for points in (outline, centres))
    reach = 2 + np.sqrt(len(holes))  # a few holes in a large photograph do not make all of it a grid
    places = places.clip(holes.min(axis=0) - 2 * reach, holes.max(axis=0) + 2 * reach)
    (left, top), (right, bottom) = np.ceil(places.min(axis=0) - 0.3), np.floor(places.max(axis=0) + 0.3)
    if min(right - left, bottom - top) < 1 or max(right - left, bottom - top) > _MOST_CELLS:
        return None
    return Lattice(to_page, 0, 0).part(int(top), int(left), int(bottom - top), int(right - left))
