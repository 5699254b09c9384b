"""Seeded synthetic photographs and screenshots of solved grids. No code is shared with `render` or `scan`."""

import io
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nonobatch.puzzle import Grid, Puzzle

CLUE_STYLES = ("no clues", "loose clues", "ruled clues")
_CELL = 32


class Photograph(NamedTuple):
    image: Image.Image
    grid: Grid
    corners: np.ndarray
    style: str


def photograph(seed: int) -> Photograph:
    """A page on a table, turned up to 10 degrees, in perspective, blurred, noisy, unevenly lit, as JPEG."""
    random = np.random.default_rng(seed)
    grid, style = random_grid(random), CLUE_STYLES[seed % 3]
    page, corners = print_page(grid, style, random)
    view, size = _camera(page.shape, random)
    scene = cv2.warpPerspective(page.astype("f4"), view, size, borderValue=random.uniform(30, 220))
    scene = cv2.GaussianBlur(scene * _light(scene.shape, random), (0, 0), random.uniform(0.5, 1.6))
    scene += random.normal(0, random.uniform(2, 9), scene.shape)
    encoded = io.BytesIO()
    Image.fromarray(scene.clip(0, 255).astype("u1")).save(
        encoded, "JPEG", quality=int(random.integers(35, 90))
    )
    return Photograph(Image.open(encoded), grid, cv2.perspectiveTransform(corners[None], view)[0], style)


def screenshot(seed: int) -> Photograph:
    """A page scaled to 10 to 26 pixels a cell, in a window with a toolbar and a side panel."""
    random = np.random.default_rng(seed)
    grid, style = random_grid(random), CLUE_STYLES[seed % 3]
    page, corners = print_page(grid, style, random)
    zoom = random.uniform(10, 26) / _CELL
    page = cv2.resize(page, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    left, top = map(int, random.integers(100, 300, 2))
    window = Image.new(
        "L", (page.shape[1] + left + 200, page.shape[0] + top + 40), int(random.integers(30, 256))
    )
    pen = ImageDraw.Draw(window)
    pen.rectangle((0, 0, window.width, 50), 225)
    for button in range(8):
        pen.rectangle((10 + 70 * button, 10, 70 + 70 * button, 40), 250, 120)
        pen.text((10, 70 + 24 * button), f"Level {button + 1}", 128)
    window.paste(Image.fromarray(page), (left, top))
    return Photograph(window, grid, corners * zoom + (left, top), style)


def random_grid(random: np.random.Generator) -> Grid:
    """10 to 40 cells a side and 25% to 75% filled, from speckle to large blobs, reaching the border."""
    width = int(random.integers(10, 41))
    height = int(np.clip(width * random.uniform(0.6, 1.5), 10, 40))
    field = cv2.GaussianBlur(random.normal(size=(height, width)), (0, 0), random.choice([0.3, 1, 2, 3]))
    filled = field < np.quantile(field, random.uniform(0.25, 0.75))
    return tuple("".join(".#"[int(cell)] for cell in row) for row in filled)


def print_page(grid: Grid, style: str, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A page with a heading and the grid, and the grid's corners on it."""
    puzzle = Puzzle.from_grid(grid)
    depths = (0, 0) if style == "no clues" else (max(map(len, puzzle.rows)), max(map(len, puzzle.columns)))
    margins = random.integers(_CELL, 4 * _CELL, 4)
    left, top = (int(margin + depth * _CELL) for margin, depth in zip(margins, depths, strict=False))
    top += _CELL
    right, bottom = left + puzzle.width * _CELL, top + puzzle.height * _CELL
    page = Image.new("L", (right + int(margins[2]), bottom + int(margins[3])), int(random.integers(225, 256)))
    pen = ImageDraw.Draw(page)
    ink, rule = int(random.integers(10, 90)), int(random.integers(20, 150))
    pen.text((margins[0], 10), "Puzzle 17: last week's solution", 30, ImageFont.load_default(28))
    _shade(pen, grid, left, top, ink, crosses=random.random() < 0.25)
    if style != "no clues":
        _write_clues(pen, puzzle, left, top)
    across, down = depths if style == "ruled clues" else (0, 0)
    thin, heavy = int(random.integers(1, 3)), int(random.integers(2, 5))
    for column in range(-across, puzzle.width + 1):
        x, weight = left + column * _CELL, heavy if column % 5 == 0 or column == puzzle.width else thin
        pen.line((x, top - down * _CELL * (column >= 0), x, bottom), rule, weight)
    for row in range(-down, puzzle.height + 1):
        y, weight = top + row * _CELL, heavy if row % 5 == 0 or row == puzzle.height else thin
        pen.line((left - across * _CELL * (row >= 0), y, right, y), rule, weight)
    return np.asarray(page), np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)


def _shade(pen: ImageDraw.ImageDraw, grid: Grid, left: int, top: int, ink: int, *, crosses: bool) -> None:
    for row, cells in enumerate(grid):
        for column, cell in enumerate(cells):
            x, y = left + column * _CELL, top + row * _CELL
            if cell == "#":
                pen.rectangle((x, y, x + _CELL, y + _CELL), ink)
            elif crosses:
                pen.line((x + 8, y + 8, x + 24, y + 24), ink, 2)
                pen.line((x + 8, y + 24, x + 24, y + 8), ink, 2)


def _write_clues(pen: ImageDraw.ImageDraw, puzzle: Puzzle, left: int, top: int) -> None:
    font = ImageFont.load_default(20)
    for line, clue in enumerate(puzzle.clues):
        for place, length in enumerate(clue or (0,), -len(clue or (0,))):
            row, column = (line, place) if line < puzzle.height else (place, line - puzzle.height)
            pen.text((left + (column + 0.5) * _CELL, top + (row + 0.5) * _CELL), str(length), 20, font, "mm")


def _camera(shape: tuple[int, ...], random: np.random.Generator) -> tuple[np.ndarray, tuple[int, int]]:
    """A homography from the page, at 16 to 30 pixels a cell, and the size of the frame."""
    height, width = shape
    page = np.array([(0, 0), (width, 0), (width, height), (0, height)], "f4")
    angle = np.radians(random.uniform(-10, 10))
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    seen = (
        (page + random.uniform(-0.06, 0.06, (4, 2)) * (width, height)) @ turn * random.uniform(16, 30) / _CELL
    )
    seen += random.uniform(5, 120, 2) - seen.min(axis=0)
    frame = seen.max(axis=0) + random.uniform(5, 120, 2)
    return cv2.getPerspectiveTransform(page, seen.astype("f4")), (int(frame[0]), int(frame[1]))


def _light(shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
    """A lamp whose light falls off by up to half, and in a third of the pictures a soft-edged shadow."""
    y, x = np.meshgrid(*(np.linspace(0, 1, side, dtype="f4") for side in shape), indexing="ij")
    distance = (x - random.random()) ** 2 + (y - random.random()) ** 2
    light = 1 - random.uniform(0.2, 0.5) * distance / distance.max()
    if random.random() < 1 / 3:
        angle = random.uniform(0, 2 * np.pi)
        beyond = (x - 0.5) * np.cos(angle) + (y - 0.5) * np.sin(angle) - random.uniform(0, 0.25)
        light *= 1 - random.uniform(0.15, 0.35) * (1 + np.tanh(beyond / 0.03)) / 2
    return light
