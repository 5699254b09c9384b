"""How the search for repeats scales, on random grids and on pictures of overlapping ellipses.

python -m benchmarks.repeats [EARLIER] [PICTURES]

Random grids: index EARLIER of them, then look up near copies and strangers. Ellipses have few different
clues, as real pictures do: PICTURES a side and then ten times as many, in the index alone and as commands.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nonobatch
from nonobatch.editorial.repeats import RepeatIndex
from nonobatch.puzzle import Puzzle

SIDES = (5, 10, 15, 20, 30)
LOOKED_UP = 500
PIXELS = 2
PICTURE_SIDE = 15


def random_grid(rng: random.Random, side: int) -> list[str]:
    return ["".join(rng.choices(".#", k=side)) for _ in range(side)]


def ellipses(rng: random.Random, side: int) -> list[str]:
    shapes = [
        [side * rng.uniform(*share) for share in ((0.2, 0.8), (0.2, 0.8), (0.1, 0.35), (0.1, 0.35))]
        for _ in range(rng.randint(2, 4))
    ]

    def is_filled(x: float, y: float) -> bool:
        return any(((x - cx) / rx) ** 2 + ((y - cy) / ry) ** 2 <= 1 for cx, cy, rx, ry in shapes)

    return ["".join(".#"[is_filled(x + 0.5, y + 0.5)] for x in range(side)) for y in range(side)]


def disguised(rng: random.Random, grid: list[str]) -> list[str]:
    """Mirrored, with a blank column added and, unless it is tiny, a few pixels changed."""
    cells = [[".", *reversed(row)] for row in grid]
    for row in rng.sample(cells, PIXELS if len(grid) >= 10 else 0):
        column = rng.randrange(1, len(row))
        row[column] = "#" if row[column] == "." else "."
    return list(map("".join, cells))


def random_grids(count: int) -> None:
    rng = random.Random(1)
    grids = [random_grid(rng, SIDES[number % len(SIDES)]) for number in range(count)]
    earlier = list(map(Puzzle.from_grid, grids))
    RepeatIndex([]).find(earlier[0])  # so that compiling is not timed
    began = time.process_time()
    index = RepeatIndex(enumerate(earlier))
    print(f"indexed {count:,} in {time.process_time() - began:.1f} CPU s")
    new = {
        "copies": [disguised(rng, grid) for grid in grids[:LOOKED_UP]],
        "strangers": [random_grid(rng, len(grid)) for grid in grids[:LOOKED_UP]],
    }
    for kind, pictures in new.items():
        puzzles = list(map(Puzzle.from_grid, pictures))
        began = time.process_time()
        found = [puzzle for puzzle in puzzles if index.find(puzzle)]
        each = 1000 * (time.process_time() - began) / len(puzzles)
        print(f"{kind}: {len(found)} of {len(puzzles)} reported, {each:.1f} ms each")


def index_seconds(earlier: list[Puzzle], new: list[Puzzle]) -> float:
    began = time.process_time()
    index = RepeatIndex(enumerate(earlier))
    repeats = sum(index.find(puzzle) is not None for puzzle in new)
    print(f"{repeats:,} of {len(new):,} pictures are repeats")
    return time.process_time() - began


def command_seconds(folder: str, *arguments: str) -> float:
    before = os.times()
    done = subprocess.run([sys.executable, "-m", "nonobatch", *arguments], cwd=folder, capture_output=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr.decode())
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def seconds_for(count: int) -> dict[str, float]:
    rng = random.Random(2)
    earlier, new = ([Puzzle.from_grid(ellipses(rng, PICTURE_SIDE)) for _ in range(count)] for _ in range(2))
    commands = {
        "verify --against": "verify new.nonpack --against earlier.nonpack",
        "book": "book new.nonpack --count 20 -o book.pdf",
        "copies of one, against themselves": "verify copies.nonpack --against copies.nonpack",
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, puzzles in {"earlier": earlier, "new": new, "copies": new[:1] * count}.items():
            nonobatch.write(puzzles, Path(folder, f"{name}.nonpack"))
        seconds = {name: command_seconds(folder, *line.split()) for name, line in commands.items()}
    return {"the index alone": index_seconds(earlier, new)} | seconds


def main(earlier: int = 50_000, pictures: int = 300) -> None:
    random_grids(earlier)
    few, many = seconds_for(pictures), seconds_for(10 * pictures)
    for name in few:
        print(f"{name}: {few[name]:.2f} and {many[name]:.2f} CPU s, {many[name] / few[name]:.1f} times")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
