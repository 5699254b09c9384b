"""Large drawn pictures with several solutions, from fixed seeds.

Drawings are ambiguous where they have thin slanting strokes, scattered specks or dithered shading.
Each picture here has solid shapes, and some of each of those.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from random import Random

from PIL import Image, ImageDraw

from nonobatch.puzzle import Puzzle
from nonobatch.solver.logic import deduce

_FEWEST_OPEN = 150  # cells that line logic leaves


def ambiguous_pictures(seed: int) -> Iterator[Puzzle]:
    """35 to 100 cells wide and 35 to 60 high, each with its picture as its goal. There is no last one."""
    for index in count():
        rng = Random(f"ambiguous/{seed}/{index}")
        puzzle = Puzzle.from_grid(_drawing(rng, rng.randint(35, 100), rng.randint(35, 60)))
        if "".join(deduce(puzzle).grid or ()).count("?") >= _FEWEST_OPEN and _has_a_swap(puzzle):
            yield puzzle


def _has_a_swap(puzzle: Puzzle) -> bool:
    """Whether two specks can change columns. The choice of pictures must not depend on the solver."""
    assert puzzle.goal is not None
    rows = ["." * (puzzle.width + 4)] * 2
    rows = [*rows, *(f"..{row}.." for row in puzzle.goal), *rows]
    for top in range(2, puzzle.height + 1):
        for left in range(2, puzzle.width + 1):
            square = [row[left - 1 : left + 3] for row in rows[top - 1 : top + 3]]
            sides = square[0][1:3] + square[3][1:3]
            if sides == "...." and sorted(square[1:3]) == [".#..", "..#."]:
                return True
    return False


def _drawing(rng: Random, width: int, height: int) -> list[str]:
    image = Image.new("L", (width, height), 255)
    pen = ImageDraw.Draw(image)

    def box(least: float, most: float) -> tuple[float, float, float, float]:
        x, y = rng.uniform(0, width), rng.uniform(0, height)
        across, down = rng.uniform(least, most) * width, rng.uniform(least, most) * height
        return x - across, y - down, x + across, y + down

    for _ in range(rng.randint(3, 7)):
        pen.ellipse(box(0.08, 0.28), fill=0)
    for _ in range(rng.randint(0, 2)):
        pen.ellipse(box(0.05, 0.15), fill=rng.randint(120, 220))
    for _ in range(rng.randint(2, 6)):
        pen.ellipse(box(0.03, 0.1), fill=255)
    for _ in range(rng.randint(2, 6)):
        pen.arc(box(0.08, 0.35), begin := rng.uniform(0, 360), begin + rng.uniform(90, 360), fill=0)
    for _ in range(rng.randint(0, 25)):
        pen.point((rng.randrange(width), rng.randrange(height)), fill=0)
    cells = "".join("." if value else "#" for value in image.convert("1").convert("L").tobytes())
    return [cells[first : first + width] for first in range(0, len(cells), width)]
