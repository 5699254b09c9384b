"""From an image to a grid, and to the overlay on which a person can check it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from nonobatch.causes import Cause, prefixed
from nonobatch.errors import InputError, bad_option
from nonobatch.pages.cells import CELL, MARGIN, Cells, flatten, read_cells, to_gray
from nonobatch.pages.clues import unfinished
from nonobatch.pages.comparison import Comparison, compare_with_clues
from nonobatch.pages.fit import looks_inverted, misfit
from nonobatch.pages.lattice import Lattice, Page, prepare
from nonobatch.pages.locate import find_corners, not_found
from nonobatch.pages.perspective import Array
from nonobatch.pages.printed import Printed, read_page
from nonobatch.puzzle import BLANK, FILLED, UNKNOWN, Grid, Puzzle
from nonobatch.text import counted

MAX_SIDE = 200

_CLEAR_COLOR = 60  # between a pixel's strongest and weakest channel
_MOST_UNSURE = 0.3  # of the cells
_MOST_GIVEN = 0.15  # of the cells that the clues call for
_SLIP = 4  # pixels by which a corner that is placed by hand may be off
_WORKING_SIDES = 900, 1600  # the image's longer side is brought into this range, or above it for a large grid
_FILLED_MARK = "#00d26a"
_UNSURE_MARK = "#ff6a00"
_OUTLINE = "#0077ff"

Point = tuple[float, float]


class Scan(NamedTuple):
    puzzle: Puzzle
    grid: Grid
    unsure: list[tuple[int, int]]  # (row, column), from 0
    corners: list[Point]  # in the image's pixels, clockwise from the top left
    level: int
    flat: Array  # the grid seen square on
    warnings: list[str]


def scan(
    pixels: Array,
    width: int,
    height: int,
    *,
    corners: Sequence[Point] | None = None,
    level: int | None = None,
) -> Scan:
    """Read a grid from RGB or grey pixels. With given corners, a doubt is a warning and not a refusal."""
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise bad_option("--size", f"is {width}x{height}, but scan reads 1 to {MAX_SIDE} cells a side")
    if level is not None and not 0 < level < 255:
        raise bad_option("--level", f"is {level}, but must be 1 to 254")
    (low, high), shape = _WORKING_SIDES, pixels.shape[:2]
    zoom = min(max(max(shape), low), max(high, 24 * max(width, height))) / max(shape)
    size = [max(1, round(side * zoom)) for side in shape[::-1]]
    working = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
    working = np.dstack([working] * 3) if working.ndim == 2 else working
    gray = to_gray(working)
    given = None if corners is None else _checked(corners, shape) - 0.5  # OpenCV counts from a pixel's middle
    page = prepare(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3))
    printed = _printed_grid(page, width, height, given)
    if printed and printed.grid and printed.puzzle and _is_unsolved(printed.puzzle):
        return _unsolved(page, printed.grid, printed.puzzle)
    if given is None:
        found, is_fitted = _locate(working, gray, width, height), True
    else:
        found, is_fitted = _fitted(working, gray, (given + 0.5) * zoom - 0.5, width, height, _SLIP * zoom)
    flat = flatten(working, gray, found, width, height)
    cells = read_cells(flat, level)
    warnings: list[str] = []
    if doubt := misfit(gray, found, to_gray(flat), cells.filled):
        if corners is None:
            raise not_found(width, height, doubt)
        misfits = "{--size:{width}x{height}} may not fit these corners: {doubt}"
        warnings.append(Cause("misfit", misfits, width=width, height=height, doubt=doubt))
    _check_reading(cells, is_level_given=level is not None)
    if level is None and looks_inverted(gray, found, cells.filled):
        advice = (
            "the grid lies on a ground as dark as its dark cells, so the light cells may be the filled ones; "
            "if so, invert the image, and if not, give {--level:{level}}"
        )
        raise InputError(Cause("inverted", advice, level=cells.level))
    grid = tuple("".join(FILLED if cell else BLANK for cell in row) for row in cells.filled)
    on_page, compared = (found + 0.5) / zoom, Comparison(Puzzle.from_grid(grid))
    if cells.is_colored:
        warnings.append("the filled cells are of several colours, which were all read as black")
    else:
        compared = compare_with_clues(page, on_page - 0.5, compared.puzzle)
    if compared.unread:
        warnings.append(
            f"the printed clues of {counted(compared.unread, 'line')} could not be read and compared"
        )
    doubt = compared.mismatch
    if not doubt and compared.unread != 0:
        doubt = unfinished(gray, found, cells.filled, is_colored=cells.is_colored)
    if doubt:
        problem = f"the puzzle does not look solved: {doubt}"
        if corners is None and level is None:
            advice = "; to go on all the same, give {--level:{level}}"
            raise InputError(prefixed(problem, Cause("unsolved", advice, level=cells.level)))
        warnings.append(problem + "; the printed clues were kept" * bool(compared.mismatch))
    unsure = cells.unsure.copy()
    for place in compared.crossings:
        unsure[place] = True
    for slip in () if is_fitted else _SLIP * zoom * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]):
        moved = read_cells(flatten(working, gray, found + slip, width, height), level)
        unsure |= moved.filled != cells.filled
    return Scan(
        puzzle=compared.puzzle,
        grid=grid,
        unsure=[(row, column) for row, column in np.argwhere(unsure).tolist()],
        corners=[(x, y) for x, y in on_page.round(1).tolist()],
        level=cells.level,
        flat=flat,
        warnings=warnings,
    )


def _printed_grid(page: Page, width: int, height: int, corners: Array | None) -> Printed | None:
    """The only printed puzzle of this size, or the one at these corners."""
    found = [
        each
        for each in read_page(page)
        if each.grid
        and (each.grid.columns, each.grid.rows) == (width, height)
        and (corners is None or each.covers(corners.mean(axis=0)))
    ]
    return found[0] if len(found) == 1 else None


def _is_unsolved(puzzle: Puzzle) -> bool:
    """With more than a few cells marked, someone has begun it, and their marks are no givens."""
    marked = sum(cell != UNKNOWN for row in puzzle.givens or () for cell in row)
    return puzzle.goal is None and marked <= _MOST_GIVEN * sum(map(sum, puzzle.rows))


def _unsolved(page: Page, lattice: Lattice, puzzle: Puzzle) -> Scan:
    marks = puzzle.givens or (UNKNOWN * puzzle.width,) * puzzle.height
    box = -MARGIN, -MARGIN, puzzle.width + MARGIN, puzzle.height + MARGIN
    note = "the grid is not solved, so the puzzle was read from its printed clues"
    return Scan(
        puzzle=puzzle,
        grid=tuple("".join(BLANK if cell in (BLANK, UNKNOWN) else FILLED for cell in row) for row in marks),
        unsure=[],
        corners=[(x, y) for x, y in (lattice.corners() + 0.5).round(1).tolist()],
        level=128,
        flat=lattice.view(page.pixels, box, (CELL, CELL)),
        warnings=[note + ", and its marked cells as givens" * bool(puzzle.givens)],
    )


def _fitted(
    pixels: Array, gray: Array, given: Array, width: int, height: int, slip: float
) -> tuple[Array, bool]:
    """The corners of the grid that these were aimed at, and whether it was found."""
    cell = np.linalg.norm(given[1] - given[0]) / width
    left, top = (given.min(axis=0) - 3 * cell - slip).clip(0).astype(int)
    right, bottom = (given.max(axis=0) + 3 * cell + slip).clip(1).astype(int)
    near = np.s_[top:bottom, left:right]
    with suppress(InputError):
        if min(gray[near].shape) > 1:
            found = _locate(pixels[near], gray[near], width, height) + np.array([left, top])
            if np.abs(found - given).max() < max(1.5 * slip, cell / 2):
                return found, True
    return given, False


def _locate(pixels: Array, gray: Array, width: int, height: int) -> Array:
    try:
        return find_corners(gray, width, height)
    except InputError:
        # A pale colour can be as light as the grid lines, and hide them. Darkened, it counts as filled.
        chroma = cv2.subtract(pixels.max(axis=2), gray)
        if (chroma > _CLEAR_COLOR).mean() < 0.01:
            raise
        return find_corners(np.where(chroma > _CLEAR_COLOR, gray // 4, gray), width, height)


def _check_reading(cells: Cells, *, is_level_given: bool) -> None:
    if not cells.filled.any():
        hint = "raise {--level}" if is_level_given else "`nonobatch verify` says why"
        raise InputError(Cause("all_blank", f"no cell is filled, and no printed clues could be read; {hint}"))
    if cells.filled.all():
        advice = "every cell looks filled; check {--size} and {--corners}, or give a lower {--level}"
        raise InputError(Cause("all_filled", advice))
    if not is_level_given and (not 0 < cells.level < 255 or cells.unsure.mean() > _MOST_UNSURE):
        problem = "filled and blank cells cannot be told apart, as too many are in between; "
        advice = "give {--level}, such as 128 for black cells alone or 220 for grey ones too"
        raise InputError(Cause("no_contrast", problem + advice))


def draw_overlay(result: Scan) -> Image.Image:
    """The flattened picture, numbered, with dots on cells read as filled and frames on unsure ones."""
    image = ImageOps.expand(Image.fromarray(result.flat), (CELL, CELL, 0, 0), "white")
    pen = ImageDraw.Draw(image)
    origin = (MARGIN + 1) * CELL
    width, height = len(result.grid[0]), len(result.grid)

    def square(row: int, column: int, inset: int) -> tuple[int, int, int, int]:
        x, y = origin + column * CELL, origin + row * CELL
        return x + inset, y + inset, x + CELL - 1 - inset, y + CELL - 1 - inset

    pen.rectangle((origin - 1, origin - 1, origin + width * CELL, origin + height * CELL), None, _OUTLINE, 2)
    for row, cells in enumerate(result.grid):
        for column, cell in enumerate(cells):
            if cell == FILLED:
                pen.ellipse(square(row, column, CELL // 3), _FILLED_MARK)
    for row, column in result.unsure:
        pen.rectangle(square(row, column, 0), None, _UNSURE_MARK, 3)
    font = ImageFont.load_default(11)
    for line in range(max(width, height)):
        along = origin + (line + 0.5) * CELL
        for place, count in (((along, CELL / 2), width), ((CELL / 2, along), height)):
            if line < count:
                pen.text(place, str(line + 1), "black", font, anchor="mm")
    return image


def _checked(corners: Sequence[Point], shape: tuple[int, ...]) -> Array:
    """The corners clockwise from the top left, in whatever order they came."""
    if len(corners) != 4 or any(len(corner) != 2 for corner in corners):
        raise bad_option("--corners", "must be four points")
    points = np.array(corners, float)
    height, width = shape
    if not np.all((points >= -0.05 * max(shape)) & (points <= 1.05 * np.array([width, height]))):
        raise bad_option("--corners", f"must lie in the image, which is {width}x{height} pixels")
    hull = cv2.convexHull(points.astype("f4"))
    if len(hull) < 4 or cv2.contourArea(hull) < 4:
        raise bad_option(
            "--corners", "must be the four corners of a grid, but these do not make a convex shape"
        )
    x, y = (points - points.mean(axis=0)).T
    points = points[np.argsort(np.arctan2(y, x))]
    sides = np.roll(points, -1, axis=0) - points
    return np.roll(points, -np.argmax(sides[:, 0] / np.linalg.norm(sides, axis=1)), axis=0)
