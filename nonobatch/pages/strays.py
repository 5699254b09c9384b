"""Notice clues whose grid was not found, so that a puzzle is never passed over in silence.

Whatever became of the lines, the numerals of a nonogram stand in two bands that meet at a corner, with
nothing between the bands. Those of a table or a sudoku fill a rectangle, and a chart's axes are one deep.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from nonobatch.pages.digits import OTHER, probabilities, tile_of
from nonobatch.pages.lattice import Page, prepare
from nonobatch.pages.perspective import Array

_FEWEST_LINES = 4  # in each band
_FEWEST = 12  # numerals in all
_FEWEST_LIGHT = 8  # numerals on a dark panel
_DARK = 115
_MOST = 2500  # glyphs that are looked at
_LONGEST_WORD = 20  # letters
_REACH = 5  # digit heights between neighbours in one puzzle


class Stray(NamedTuple):
    corners: Array
    height: float  # of its digits


def stray_clues(page: Page, is_explained: Callable[[Array], bool]) -> Iterator[Stray]:
    if len(marks := _unexplained(page.marks, is_explained)) < _FEWEST:
        return
    marks = _without_text(marks, page)[:_MOST]
    groups = _groups(marks, _REACH / 2 - 0.5, page)
    for group in np.flatnonzero(np.bincount(groups) >= _FEWEST):
        own = marks[groups == group]
        for digits in _digits_each_way_up(own, page, is_light=False):
            if len(digits) >= max(_FEWEST, 0.3 * len(own)):
                height = float(np.median(digits[:, 2:].max(axis=1)))
                if _are_two_bands(_centres(digits), height) and not _number_cells(digits, height, page):
                    (left, top), (right, bottom) = (
                        digits[:, :2].min(axis=0),
                        (digits[:, :2] + digits[:, 2:]).max(axis=0),
                    )
                    yield Stray(
                        np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float), height
                    )
                    break


def _number_cells(digits: Array, height: float, page: Page) -> bool:
    """Whether they are the small numbers of a crossword, most of which are in its first row and column."""
    for outline, holes in page.figures:
        if len(holes) >= _FEWEST and all(
            cv2.pointPolygonTest(outline, centre, False) > 0 for centre in _centres(digits).tolist()
        ):
            return bool(3 < np.sqrt(np.median([cv2.contourArea(hole) for hole in holes])) / height < 7)
    return False


def dark_panels(page: Page, is_explained: Callable[[Array], bool]) -> Iterator[tuple[Array, Page]]:
    """The top left corner and the negative of each dark area that has light numerals on it."""
    for outline, holes in page.figures:
        if len(holes) < _FEWEST_LIGHT:
            continue
        left, top, width, height = cv2.boundingRect(outline)
        inside = cv2.fillPoly(np.zeros((height, width), "u1"), [outline - (left, top)], (1,))
        window = np.s_[top : top + height, left : left + width]
        is_dark = page.gray[window][::3, ::3] < _DARK
        if is_dark.sum() <= 0.5 * inside[::3, ::3].sum():
            continue
        marks = _unexplained(np.array([cv2.boundingRect(hole) for hole in holes]), is_explained)
        some = marks[:: 1 + len(marks) // 200]
        if any(len(digits) >= _FEWEST_LIGHT for digits in _digits_each_way_up(some, page, is_light=True)):
            negative = 255 - page.pixels[window]
            ground = np.median(negative[::3, ::3][is_dark], axis=0)
            # A channel in which the panel is as bright as white shows nothing, so another stands in.
            channels = np.where(ground < 64, ground.argmax(), range(3))
            negative = (negative[..., channels] * (255 / ground[channels]).astype("f4")).clip(0, 255).round()
            negative[inside == 0] = 255
            yield np.array([left, top]), prepare(negative.astype("u1", order="C"))


def _unexplained(marks: Array, is_explained: Callable[[Array], bool]) -> Array:
    """Those of a numeral's proportions that belong to no puzzle yet."""
    sizes = marks[:, 2:].max(axis=1)
    marks = marks[(sizes >= 6) & (sizes < 7 * marks[:, 2:].min(axis=1))]
    return np.asarray(marks.compress([not is_explained(centre) for centre in _centres(marks)], axis=0))


def _digits_each_way_up(marks: Array, page: Page, *, is_light: bool) -> Iterator[Array]:
    tones = [page.gray[y : y + height, x : x + width].astype("f4") for x, y, width, height in marks]
    inks = [each - each.min() if is_light else each.max() - each for each in tones]
    for quarters in range(4):
        tiles = [tile_of(np.ascontiguousarray(np.rot90(ink, quarters))) for ink in inks]
        yield marks[probabilities(tiles)[:, :OTHER].max(axis=1) > 0.7]


def _without_text(marks: Array, page: Page) -> Array:
    """Words go, and the numbers among them. Cells that are drawn apart go too, but not their clues."""
    words = _groups(marks, 0.14, page)
    lengths = np.bincount(words)[words]
    marks, is_long = marks[lengths <= _LONGEST_WORD], lengths[lengths <= _LONGEST_WORD] > 2
    phrases = _groups(marks, 0.35, page)
    is_prose = np.bincount(phrases, is_long)[phrases] > 0.5 * np.bincount(phrases)[phrases]
    return np.asarray(marks[~is_long & ~is_prose])


def _centres(marks: Array) -> Array:
    return np.asarray(marks[:, :2] + marks[:, 2:] / 2)


def _groups(marks: Array, margin: float, page: Page) -> Array:
    """A number for each, shared by those that touch once they have grown by this share of their size."""
    shrink = 2 if margin < 1 else 6
    canvas = np.zeros([side // shrink + 1 for side in page.gray.shape], "u1")
    grown = margin * marks[:, 2:].max(axis=1, keepdims=True)
    boxes = (np.hstack([marks[:, :2] - grown, marks[:, :2] + marks[:, 2:] + grown]) / shrink).round().clip(0)
    for left, top, right, bottom in boxes.astype(int).tolist():
        canvas[top:bottom, left:right] = 1
    x, y = (_centres(marks) / shrink).astype(int).T
    return np.asarray(cv2.connectedComponents(canvas)[1][y, x])


def _are_two_bands(centres: Array, height: float) -> bool:
    points = centres @ (1, 1j)
    offsets = points[:300, None] - points
    nearest = offsets[np.arange(len(offsets)), np.where(offsets == 0, np.inf, np.abs(offsets)).argmin(axis=1)]
    points = points * np.exp(-1j * np.angle(((nearest / np.abs(nearest).clip(1)) ** 4).sum()) / 4)

    def lines(places: Array) -> int:
        return 1 + int((np.diff(np.sort(places)) > 0.9 * height).sum())

    for turned in (points * 1j**quarters for quarters in range(4)):
        turned = turned[np.argsort(turned.real)]
        for split in np.flatnonzero(np.diff(turned.real) > 0.5 * height) + 1:
            left, top = turned[:split], turned[split:]
            if (
                np.percentile(left.imag, 4, method="higher")
                > np.percentile(top.imag, 96, method="lower") + height / 2
            ):
                rows, columns = lines(left.imag), lines(top.real)
                if min(rows, columns) >= _FEWEST_LINES and lines(top.imag) > 1 and len(left) > rows:
                    return True
    return False
