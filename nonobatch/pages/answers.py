"""Find printed answers that nearly match a solution.

Answers are small, and often have a frame but no lines, so their cells cannot be counted. Instead each framed
picture is sampled at the size of every solution of its shape, each way up and mirrored.
"""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from nonobatch.pages.lattice import Figure, Lattice, Page
from nonobatch.pages.originals import Original, Originals, listed
from nonobatch.pages.perspective import Array, rectangle
from nonobatch.puzzle import BLANK
from nonobatch.text import counted

_SAMPLES = 5  # to a cell's side, of which the middle three count
_MOST_WRONG = 0.25  # of the cells that are not of the commonest shade
_MARGIN = 25  # levels by which another colour must be nearer than the right one


def frames(found: Iterable[Figure]) -> Iterator[Array]:
    """The corners, clockwise, of each figure that is a quadrilateral."""
    for figure in found:
        hull = cv2.convexHull(figure.outline)
        corners = cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True)
        # A frame runs all along the sides, where a drawing only touches them.
        if len(corners) == 4 and cv2.contourArea(figure.outline) > 0.93 * cv2.contourArea(corners):
            yield np.roll(corners[:, 0], -corners[:, 0].sum(axis=1).argmin(), axis=0)


def wrong_answer(page: Page, corners: Array, originals: Originals) -> str:
    """What is wrong with the picture within these corners, if it is plainly meant as an answer."""
    if not (matches := list(_matches(page, corners, originals.all))):
        exact = (match for match in _matches(page, corners, _cropped(originals.all)) if not len(match[0]))
        cut_off = next(exact, None)
        return f"this answer lacks an edge of the solution of {cut_off[2].name}" if cut_off else ""
    wrong, is_mirrored, (name, puzzle, _) = min(matches, key=lambda match: (len(match[0]), match[1]))
    originals.answered.add(puzzle.id)
    if is_mirrored:
        return f"this answer is a mirror image of the solution of {name}"
    cells = listed(f"row {row}, column {column}" for row, column in wrong + 1)
    return (
        cells and f"this answer differs from the solution of {name} in {counted(len(wrong), 'cell')}: {cells}"
    )


def _matches(
    page: Page, corners: Array, originals: Iterable[Original]
) -> Iterator[tuple[Array, int, Original]]:
    """For each near match: its wrong cells, whether it is mirrored, and whose answer it is."""
    width, height = (float(np.linalg.norm(corners[end] - corners[0])) for end in (1, 3))
    views: dict[tuple[int, int], Array] = {}
    for original in originals:
        for quarters in range(4) if (grid := original.solution or ()) else ():
            columns, rows = (len(grid[0]), len(grid))[:: -1 if quarters % 2 else 1]
            if abs(np.log(width / columns * rows / height)) < 0.2 and width / columns >= 2:
                if (columns, rows) not in views:
                    views[columns, rows] = _sampled(page, corners, columns, rows)
                view = np.rot90(views[columns, rows], quarters)
                for is_mirrored, colors in enumerate((view, view[:, ::-1])):
                    if (wrong := _wrong_cells(colors, original)) is not None:
                        yield wrong, is_mirrored, original


def _cropped(originals: Iterable[Original]) -> Iterator[Original]:
    """Each solution without one of its outer lines, unless that is blank. Tiny ones would match by chance."""
    for original in originals:
        if (grid := original.solution) and min(len(grid), len(grid[0])) > 5:
            for rest in (
                grid[1:],
                grid[:-1],
                tuple(row[1:] for row in grid),
                tuple(row[:-1] for row in grid),
            ):
                if len("".join(rest).replace(BLANK, "")) < len("".join(grid).replace(BLANK, "")):
                    yield original._replace(solution=rest)


def _sampled(page: Page, corners: Array, columns: int, rows: int) -> Array:
    to_page = cv2.getPerspectiveTransform(rectangle(columns, rows).astype("f4"), corners.astype("f4"))
    seen = Lattice(to_page, columns, rows).view(page.pixels, (0, 0, columns, rows), (_SAMPLES, _SAMPLES))
    return np.asarray(
        np.median(seen.reshape(rows, _SAMPLES, columns, _SAMPLES, 3)[:, 1:-1, :, 1:-1], axis=(1, 3))
    )


def _wrong_cells(colors: Array, original: Original) -> Array | None:
    """Or None, if too many are wrong for this to be the puzzle's answer. Print may use any shades."""
    symbols = original.puzzle.symbols
    values = np.array([[symbols.index(cell) for cell in row] for row in original.solution or ()])
    used, values = np.unique(values, return_inverse=True)
    shades = np.array([np.median(colors[values == value], axis=0) for value in range(len(used))])
    if np.ptp(shades, axis=0).max() < 2 * _MARGIN:
        return None
    # In a swatch or some other picture, most of the solution's colours fall on one shade, and prove nothing.
    counts = np.bincount(values.ravel())
    detail = counts[np.abs(shades - shades[counts.argmax()]).max(axis=1) > _MARGIN].sum()
    if detail < (values.size - counts.max()) / 2:
        return None
    distances = np.abs(colors[:, :, None] - shades).max(axis=3)
    own = np.take_along_axis(distances, values[..., None], axis=2)[..., 0]
    is_wrong = (own > distances.min(axis=2) + _MARGIN) | (own > 4 * _MARGIN)
    is_near = is_wrong.sum() <= _MOST_WRONG * detail
    return np.argwhere(is_wrong) if is_near else None
