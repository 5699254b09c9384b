"""Generated puzzles, as objects and as files."""

import random

from nonobatch.batch.units import Job
from nonobatch.formats.entry import Entry
from nonobatch.puzzle import Puzzle


def dom(n, title=None):
    """n-Dom: unique, with a `sat` proof that about doubles in length each time n grows by one or two."""
    rows = [(3,), (1,), *[(3, 1), (1,)] * (n - 1), (1,)]
    columns = [(1,), (1,), *[(1, 3), (1,)] * (n - 1), (3,)]
    return Puzzle(rows, columns, title=title or f"{n}-Dom")


def noise(count, side=8, seed=0, density=0.55):
    """Easy puzzles, of which some are unique and some are not."""
    rng = random.Random(seed)
    for number in range(count):
        grid = ["".join("#" if rng.random() < density else "." for _ in range(side)) for _ in range(side)]
        yield Puzzle.from_grid(grid, title=f"noise {number}")


def titled(title):
    return Puzzle.from_grid(["###", "#..", "##."], title=title)


def jobs_of(puzzles):
    return (Job(position, Entry("test", puzzle.title, puzzle)) for position, puzzle in enumerate(puzzles))


def write_pack(path, puzzles):
    with open(path, "w") as file:
        last = None
        for number, puzzle in enumerate(puzzles):
            if puzzle is not last:  # the longest packs repeat one puzzle
                last, text = puzzle, _as_text(puzzle)
            file.write("====\n" * (number > 0) + text)
    return path


def _as_text(puzzle):
    rows, columns = (
        "\n".join(",".join(map(str, clue)) or "0" for clue in clues)
        for clues in (puzzle.rows, puzzle.columns)
    )
    head = f'title "{puzzle.title}"\nwidth {puzzle.width}\nheight {puzzle.height}\n'
    return f"{head}rows\n{rows}\n\ncolumns\n{columns}\n"
