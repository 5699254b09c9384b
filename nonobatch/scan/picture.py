"""From an image file to a grid, and to the overlay on which a person can check it."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps, UnidentifiedImageError

from nonobatch.errors import InputError
from nonobatch.puzzle import BLANK, FILLED, Grid
from nonobatch.scan.cells import CELL, MARGIN, flatten, read_cells
from nonobatch.scan.fit import misfit
from nonobatch.scan.locate import find_corners, not_found
from nonobatch.scan.perspective import Array

MAX_PIXELS = 80_000_000
MAX_SIDE = 200

_WORKING_SIDES = 900, 1600  # the image's longer side is brought into this range, or above it for a large grid
# Pillow knows others, of which some, like PostScript, are programs that it would have Ghostscript run.
_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "PPM")
_FILLED_MARK = "#00d26a"
_UNSURE_MARK = "#ff6a00"
_OUTLINE = "#0077ff"

Point = tuple[float, float]


class Scan(NamedTuple):
    grid: Grid
    unsure: list[tuple[int, int]]  # (row, column), from 0
    corners: list[Point]  # in the image's pixels, clockwise from the top left
    level: int
    flat: Array  # the grid seen square on
    doubt: str  # why the size may be wrong; only given corners get past that


def open_gray(path: Path) -> Array:
    """The image in 8-bit grey, upright as a viewer shows it, with anything transparent as white."""
    too_large = InputError(f"{path}: the image is past the limit of {MAX_PIXELS // 10**6} million pixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                raise too_large
            image = ImageOps.exif_transpose(stored)
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: not an image that can be read; use PNG, JPEG, TIFF, WebP or BMP") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    if image.mode.startswith(("I", "F")):  # deeper than 8 bits, which Pillow would clip
        deep = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        return np.asarray(cv2.convertScaleAbs(deep, alpha=255 / max(float(deep.max()), 1e-6)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.getchannel("L") if image.mode == "LAB" else image.convert("L"))


def scan(
    gray: Array, width: int, height: int, *, corners: Sequence[Point] | None = None, level: int | None = None
) -> Scan:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise InputError(f"--size is {width}x{height}, but scan reads 1 to {MAX_SIDE} cells a side")
    low, high = _WORKING_SIDES
    zoom = min(max(max(gray.shape), low), max(high, 24 * max(width, height))) / max(gray.shape)
    size = [max(1, round(side * zoom)) for side in gray.shape[::-1]]
    working = cv2.resize(gray, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
    # OpenCV counts from the middle of the first pixel, and people from its corner.
    found = find_corners(working, width, height) if corners is None else _checked(corners, gray) * zoom - 0.5
    flat = flatten(working, found, width, height)
    cells = read_cells(flat, level)
    if (doubt := misfit(working, found, flat, cells.filled)) and corners is None:
        raise not_found(width, height, doubt)
    return Scan(
        grid=tuple("".join(FILLED if cell else BLANK for cell in row) for row in cells.filled),
        unsure=[(row, column) for row, column in np.argwhere(cells.unsure).tolist()],
        corners=[(x, y) for x, y in ((found + 0.5) / zoom).round(1).tolist()],
        level=cells.level,
        flat=flat,
        doubt=doubt,
    )


def draw_overlay(result: Scan) -> Image.Image:
    """The flattened picture, numbered, with dots on cells read as filled and frames on unsure ones."""
    image = ImageOps.expand(Image.fromarray(result.flat).convert("RGB"), (CELL, CELL, 0, 0), "white")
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


def _checked(corners: Sequence[Point], gray: Array) -> Array:
    """The corners clockwise from the top left, in whatever order they came."""
    points = np.array(corners, float)
    height, width = gray.shape
    if not np.all((points >= -0.05 * max(gray.shape)) & (points <= 1.05 * np.array([width, height]))):
        raise InputError(f"--corners must lie in the image, which is {width}x{height} pixels")
    hull = cv2.convexHull(points.astype("f4"))
    if len(hull) < 4 or cv2.contourArea(hull) < 4:
        raise InputError("--corners must be the four corners of a grid, but these do not make a convex shape")
    x, y = (points - points.mean(axis=0)).T
    points = points[np.argsort(np.arctan2(y, x))]
    sides = np.roll(points, -1, axis=0) - points
    return np.roll(points, -np.argmax(sides[:, 0] / np.linalg.norm(sides, axis=1)), axis=0)
