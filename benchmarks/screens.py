"""Seeded screenshots of the kinds that mislead `scan`. Each comes with its puzzle's true solution."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.photographs import CLUE_STYLES, Photograph, random_grid
from nonobatch.puzzle import Grid, Puzzle

_PAPERS = ("#ffffff", "#ffffff", "#dddddd", "#fff6e0", "#e8f0fa")
_INKS = ("#000000", "#ff0000", "#1f5fd0", "#2ca02c", "#ffe000", "#ff9a2a", "#f7a8c8", "#7fd0f0", "#5a3414")


def unsolved(seed: int) -> Photograph:
    """Clues and an empty grid; a third have a few given cells."""
    random = np.random.default_rng(seed)
    grid = random_grid(random)
    is_given = random.random(_filled(grid).shape) < random.choice([0, 0, 0.04])
    return _screen(grid, _filled(grid) & is_given, CLUE_STYLES[1 + seed % 2], random, crosses=0)


def unfinished(seed: int) -> Photograph:
    """Clues and a grid with 20% to 70% of its cells decided, in patches."""
    random = np.random.default_rng(seed)
    grid = random_grid(random)
    field = cv2.GaussianBlur(random.normal(size=_filled(grid).shape), (0, 0), 2)
    is_decided = field < np.quantile(field, random.uniform(0.2, 0.7))
    crosses = is_decided * random.integers(2)
    return _screen(grid, _filled(grid) & is_decided, CLUE_STYLES[1 + seed % 2], random, crosses=crosses)


def nearly_finished(seed: int) -> Photograph:
    """Clues and a grid that lacks one to four of its filled cells."""
    random = np.random.default_rng(seed)
    grid = random_grid(random)
    shown = _filled(grid)
    shown[*random.permutation(np.argwhere(shown))[: random.integers(1, 5)].T] = False
    return _screen(grid, shown, CLUE_STYLES[1 + seed % 2], random, crosses=0)


def coloured(seed: int) -> Photograph:
    """Filled in one to four colours, pale ones among them."""
    random = np.random.default_rng(seed)
    grid = random_grid(random)
    inks = tuple(random.choice(_INKS, random.integers(1, 5), replace=False))
    field = cv2.GaussianBlur(random.normal(size=_filled(grid).shape), (0, 0), 3)
    values = 1 + np.digitize(field, np.quantile(field, np.arange(1, len(inks)) / len(inks)))
    return _screen(grid, values * _filled(grid), CLUE_STYLES[seed % 3], random, seed % 4 == 0, inks)


def mostly_black(seed: int) -> Photograph:
    """80% to 96% filled, in the black of the grid lines."""
    random = np.random.default_rng(seed)
    field = cv2.GaussianBlur(
        random.normal(size=_filled(random_grid(random)).shape), (0, 0), random.choice([0.3, 1, 3])
    )
    filled = field < np.quantile(field, random.uniform(0.8, 0.96))
    grid = tuple("".join(".#"[int(cell)] for cell in row) for row in filled)
    return _screen(grid, filled, CLUE_STYLES[seed % 3], random, seed % 2, rule="#000000")


def dark_theme(seed: int) -> Photograph:
    """Light cells on a dark ground, which `scan` does not read, and must not read as their negative."""
    random = np.random.default_rng(seed)
    grid = random_grid(random)
    style = CLUE_STYLES[seed % 3]
    return _screen(grid, _filled(grid), style, random, seed % 2, ("#e8e8e8",), "#808080", "#202226")


KINDS = (unsolved, unfinished, nearly_finished, coloured, mostly_black, dark_theme)
TO_REFUSE = (unfinished, nearly_finished, dark_theme)


def _filled(grid: Grid) -> np.ndarray:
    return np.array([[cell == "#" for cell in row] for row in grid])


def _screen(
    grid: Grid,
    shown: np.ndarray,
    style: str,
    random: np.random.Generator,
    crosses: np.ndarray | int,
    inks: tuple[str, ...] = ("#000000",),
    rule: str = "",
    paper: str = "",
) -> Photograph:
    """`shown` has each cell's ink, from 1, and `crosses` says which of the others have a cross."""
    puzzle, cell = Puzzle.from_grid(grid), int(random.integers(14, 29))
    across, down = (
        (0, 0) if style == "no clues" else (max(map(len, puzzle.rows)), max(map(len, puzzle.columns)))
    )
    margins = random.integers(10, 90, 4).tolist()
    left, top = margins[0] + across * cell, margins[1] + down * cell
    right, bottom = left + puzzle.width * cell, top + puzzle.height * cell
    writing, rule = "#dddddd" if paper else "#000000", rule or str(random.choice(["#000000", "#808080"]))
    image = Image.new("RGB", (right + margins[2], bottom + margins[3]), paper or str(random.choice(_PAPERS)))
    pen, inset = ImageDraw.Draw(image), int(random.choice([0, cell // 4]))
    for row, column in np.ndindex(shown.shape):
        x, y = left + column * cell, top + row * cell
        if shown[row, column]:
            pen.rectangle((x, y, x + cell, y + cell), inks[int(shown[row, column]) - 1])
        elif np.broadcast_to(crosses, shown.shape)[row, column]:
            pen.line((x + inset, y + inset, x + cell - inset, y + cell - inset), writing)
            pen.line((x + inset, y + cell - inset, x + cell - inset, y + inset), writing)
    font = ImageFont.load_default(round(0.6 * cell))
    for line, clue in enumerate(puzzle.clues if across else ()):
        for place, length in enumerate(clue or (0,), -len(clue or (0,))):
            row, column = (line, place) if line < puzzle.height else (place, line - puzzle.height)
            pen.text(
                (left + (column + 0.5) * cell, top + (row + 0.5) * cell), str(length), writing, font, "mm"
            )
    across, down = (across, down) if style == "ruled clues" else (0, 0)
    for column in range(-across, puzzle.width + 1):
        pen.line(
            (left + column * cell, top - down * cell * (column >= 0), left + column * cell, bottom), rule
        )
    for row in range(-down, puzzle.height + 1):
        pen.line((left - across * cell * (row >= 0), top + row * cell, right, top + row * cell), rule)
    return Photograph(
        image, grid, np.array([(left, top), (right, top), (right, bottom), (left, bottom)]), style
    )
