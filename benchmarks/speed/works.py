"""The sets of puzzles: read from the reference folder, or generated from fixed seeds."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from PIL import Image, ImageDraw

from nonobatch.formats import read_entries, write_puzzles
from nonobatch.formats.writing import WRITERS
from nonobatch.generation import Recipe, random_puzzles
from nonobatch.puzzle import Puzzle
from nonobatch.solver.logic import deduce

TOURNAMENT_LIKE = Recipe(25, 25, densities=(0.50, 0.35))


class Work(NamedTuple):
    name: str
    puzzles: dict[int, Puzzle]  # by position in the whole set
    path: Path | None = None  # a file or folder that holds exactly these

    def sample(self, size: int | None) -> Work:
        """Evenly spaced, since a tournament set gets harder as it goes."""
        positions = list(self.puzzles)
        if size is None or size >= len(positions):
            return self
        chosen = (positions[(2 * index + 1) * len(positions) // (2 * size)] for index in range(size))
        return Work(self.name, {position: self.puzzles[position] for position in chosen})

    def on_disk(self, scratch: Path) -> Path:
        if self.path is not None:
            return self.path
        write_puzzles(self.puzzles.values(), scratch / "puzzles.nonpack")
        return scratch / "puzzles.nonpack"


def made(name: str, puzzles: Iterable[Puzzle]) -> Work:
    """The goal is left out, so that no solver has a hint."""
    return Work(name, {position: replace(puzzle, goal=None) for position, puzzle in enumerate(puzzles)})


def read(path: Path, name: str = "") -> Work:
    """Files that have goals are not used as they are, since a goal is a hint."""
    puzzles = {index: entry.puzzle for index, entry in enumerate(read_entries([path])) if entry.puzzle}
    if any(puzzle.goal for puzzle in puzzles.values()):
        return made(name or path.stem, puzzles.values())
    return Work(name or path.stem, puzzles, path)


def random_work(name: str, recipe: Recipe, count: int) -> Work:
    return made(name, random_puzzles(recipe, count, seed=2718))


def picture_files(cache: Path, count: int) -> Work:
    """A folder with a file for each picture. It appears only when it is complete."""
    folder = cache / f"pictures-{count}"
    if not folder.exists():
        unfinished = Path(tempfile.mkdtemp(prefix="unfinished-", dir=cache))
        for index in range(count):
            rng = Random(f"picture/{index}")
            puzzle = line_solvable_picture(rng, rng.randint(15, 40), rng.randint(15, 40))
            (unfinished / f"{index:05}.non").write_text(WRITERS["non"].dumps(puzzle))
        unfinished.rename(folder)
    return read(folder, "pictures")


def line_solvable_picture(rng: Random, width: int, height: int, scale: int = 1) -> Puzzle:
    while True:
        image = _picture(rng, width, height).resize((width * scale, height * scale), Image.Resampling.NEAREST)
        cells = image.tobytes().decode()
        rows = [cells[first : first + image.width] for first in range(0, len(cells), image.width)]
        puzzle = Puzzle.from_grid(rows)
        if 0.3 <= cells.count("#") / len(cells) <= 0.7 and deduce(puzzle).solved:
            return replace(puzzle, goal=None)


def _picture(rng: Random, width: int, height: int) -> Image.Image:
    """Solid shapes, then holes and strokes over them. A pixel's value is its cell's character."""
    ink, paper = ord("#"), ord(".")
    image = Image.new("L", (width, height), paper)
    draw = ImageDraw.Draw(image)

    def box(least: float, most: float) -> tuple[float, float, float, float]:
        x, y = rng.uniform(0, width), rng.uniform(0, height)
        across, down = rng.uniform(least, most) * width, rng.uniform(least, most) * height
        return x - across, y - down, x + across, y + down

    for fill, shapes, least, most in ((ink, 7, 0.1, 0.3), (paper, 8, 0.02, 0.1)):
        for _ in range(shapes):
            (draw.ellipse if rng.random() < 0.7 else draw.rectangle)(box(least, most), fill=fill)
    for _ in range((width + height) // 8):
        left, top, right, bottom = box(0.05, 0.4)
        ends = (left, top, right, bottom) if rng.random() < 0.5 else (left, bottom, right, top)
        draw.line(ends, fill=rng.choice((ink, paper)), width=rng.randint(1, 2))
    return image
