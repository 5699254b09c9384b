"""Know a kakuro, whose sums stand above and to the left of empty cells as a nonogram's clues do."""

import cv2
import numpy as np

from nonobatch.pages.lattice import CELL, Lattice, Page, lattices
from nonobatch.pages.perspective import Array, project

_CONTRAST = 40  # levels of grey
_ASIDE = 4  # pixels from a diagonal, to be clear of it
_FEWEST_SUMS = 6
_LEAST_SHARE = 0.1  # of the cells that the sums span


def is_in_kakuro(page: Page, point: Array) -> bool:
    """Among its sums, since a nonogram may be ruled together with it."""
    for figure in page.figures:
        if cv2.pointPolygonTest(cv2.convexHull(figure.outline), point.tolist(), False) < 0:
            continue
        for lattice in (each.turned(quarters) for each in lattices(figure) for quarters in (0, 1)):
            if len(sums := np.argwhere(_holds_a_sum(page, lattice))) >= _FEWEST_SUMS:
                place = project(np.linalg.pinv(lattice.to_page), point).ravel()[::-1]
                is_among = ((sums.min(axis=0) <= place) & (place <= sums.max(axis=0) + 1)).all()
                if is_among and len(sums) >= _LEAST_SHARE * (np.ptp(sums, axis=0) + 1).prod():
                    return True
    return False


def _holds_a_sum(page: Page, lattice: Lattice) -> Array:
    """Whether each cell has a line from top left to bottom right, and a mark on one side of it only.

    A cross has marks on both sides, a slash for a blank on neither, and a filled triangle has no line.
    """
    rows, columns = lattice.rows, lattice.columns
    seen = lattice.view(page.gray, (0, 0, columns, rows), (CELL, CELL))
    cells = seen.reshape(rows, CELL, columns, CELL).swapaxes(1, 2).reshape(-1, CELL, CELL)
    cells = cells[:, _ASIDE:-_ASIDE, _ASIDE:-_ASIDE].astype("i2")
    ground = np.median(cells, axis=(1, 2), keepdims=True)
    is_ink = np.abs(cells - ground) > _CONTRAST + page.noise
    y, x = np.indices(cells.shape[1:])
    has_line = (is_ink & (abs(x - y) <= 2)).any(axis=2).mean(axis=1) > 0.9
    less, more = np.sort([is_ink[:, side].mean(axis=1) for side in (x - y > _ASIDE, y - x > _ASIDE)], axis=0)
    sums = has_line & (less < 0.01) & (more > 0.02) & (more < 0.5)
    return np.asarray(sums.reshape(rows, columns))
