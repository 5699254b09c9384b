"""Make puzzles: random grids from a seed, perhaps filtered or of one grade, and the n-Dom family."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any, NamedTuple

from nonobatch.errors import InputError, bad_option
from nonobatch.formats.colors import BLACK, SPARE_SHADES
from nonobatch.generation.graded import GRADES, graded_cells
from nonobatch.generation.kernels import LONGEST_SIDE
from nonobatch.puzzle import MAX_COLORS, MAX_SIDE, Puzzle, rows_of, symbols_for

MAX_DOMINO = (MAX_SIDE - 1) // 2

# How long one puzzle is searched for before a filter is given up as hopeless.
_CELLS_DRAWN = 4_000_000
_FEWEST_DRAWS, _MOST_DRAWS = 20, 20_000
_SECONDS_A_DRAW = 600.0


def random_puzzle(width: int, height: int, density: float, colors: int, rng: Random) -> Puzzle:
    """A grid with this share of its cells filled, each in any of the colours, and its clues."""
    _check(width, height, density, colors)
    return _puzzle_of(_random_cells(width * height, density, colors, rng), width, colors)


def _random_cells(size: int, density: float, colors: int, rng: Random) -> list[int]:
    cells = [0] * size
    for cell in rng.sample(range(size), round(density * size)):
        cells[cell] = 1 if colors == 1 else rng.choice(range(1, colors + 1))
    return cells


def _puzzle_of(cells: list[int], width: int, colors: int, **details: Any) -> Puzzle:
    grid = rows_of(bytes(cells).decode().translate(symbols_for(colors)), width)
    return Puzzle.from_grid(grid, palette=(BLACK,) if colors == 1 else SPARE_SHADES[:colors], **details)


def domino(n: int) -> Puzzle:
    """n-Dom: unique, untouched by line logic, and ever harder for search. It is 2n + 1 cells a side."""
    if not 1 <= n <= MAX_DOMINO:
        raise InputError(f"n-Dom needs n from 1 to {MAX_DOMINO}, not {n}")
    rows = ((3,), (1,), *((3, 1), (1,)) * (n - 1), (1,))
    columns = ((1,), (1,), *((1, 3), (1,)) * (n - 1), (3,))
    return Puzzle(rows, columns, title=f"{n}-Dom")


def dominoes(first: int, last: int) -> Iterator[Puzzle]:
    for n in (first, min(last, MAX_DOMINO + 1)):
        domino(n)  # refuses a bad range now, not when it is reached
    return map(domino, range(first, last + 1))


class Recipe(NamedTuple):
    width: int
    height: int
    densities: tuple[float, float] = (0.5, 0.5)  # of the first puzzle and of the last
    colors: int = 1
    unique: bool = False
    line_solvable: bool = False
    grade: str | None = None

    @property
    def filter(self) -> str:
        """What each puzzle must be, in words, or nothing."""
        if self.grade:
            return f"of grade {self.grade}"
        return "line-solvable" if self.line_solvable else "unique" if self.unique else ""


@dataclass(frozen=True)
class Series:
    """Puzzles whose density moves evenly. Each has a random stream of its own, so any process can draw it."""

    recipe: Recipe
    count: int
    seed: int

    def __post_init__(self) -> None:
        width, height, densities, colors, _, line_solvable, grade = self.recipe
        for density in densities:
            _check(width, height, density, colors)
        if grade is None:
            return
        if grade not in GRADES:
            raise bad_option("--grade", f"is {grade!r}, but must be one of {', '.join(GRADES)}")
        if max(width, height) > LONGEST_SIDE:
            raise bad_option("--grade", f"makes at most {LONGEST_SIDE} cells a side, not {width}x{height}")
        if line_solvable and grade == "lookahead":
            raise bad_option("--line-solvable", "cannot be true of a puzzle of grade lookahead")

    def density(self, index: int) -> float:
        first, last = self.recipe.densities
        return first + (last - first) * index / max(1, self.count - 1)

    def puzzle(self, index: int, redraw: int = 0) -> Puzzle | None:
        """None if the search for one that passes the filter is given up. Each `redraw` gives another."""
        width, height, _, colors, _, _, grade = self.recipe
        rng = Random(f"{self.seed}/{index}" + f"/{redraw}" * bool(redraw))
        draw = partial(_random_cells, width * height, self.density(index), colors, rng)
        puzzle_of = partial(_puzzle_of, width=width, colors=colors, title=f"random-{self.seed}-{index + 1}")
        if grade:
            cells = graded_cells(width, height, colors, grade, draw, rng)
            return None if cells is None else puzzle_of(cells, metadata=self._metadata(index))
        for _ in range(max(_FEWEST_DRAWS, min(_MOST_DRAWS, _CELLS_DRAWN // (width * height)))):
            puzzle = puzzle_of(draw())
            if not self.recipe.filter or _passes(puzzle, self.recipe.line_solvable):
                return puzzle
        return None

    def _metadata(self, index: int) -> dict[str, object]:
        """The keywords of `generate` that make this series again, and the puzzle's number in it."""
        width, height, (first, last), colors, _, _, grade = self.recipe
        recipe = {
            "count": self.count,
            "size": f"{width}x{height}",
            "density": first if first == last else [first, last],
            "colors": colors,
            "seed": self.seed,
            "grade": grade,
        }
        return {"recipe": recipe, "recipe_number": index + 1}


def random_puzzles(recipe: Recipe, count: int, seed: int) -> Iterator[Puzzle]:
    """A series as it is first drawn, in this process. It may hold repeats."""
    return filter(None, map(Series(recipe, count, seed).puzzle, range(count)))


def _passes(puzzle: Puzzle, line_solvable: bool) -> bool:
    from nonobatch import solver
    from nonobatch.solver.attempt import Progress
    from nonobatch.solver.logic import deduce

    if (solved := deduce(puzzle).solved) or line_solvable:
        return solved
    # The grid is one solution already, and a second is most often a small change to it.
    attempt = solver.start(puzzle, known=[puzzle.goal] if puzzle.goal else [])
    return attempt.advance(_SECONDS_A_DRAW) is Progress.EXHAUSTED and len(attempt.solutions) == 1


def _check(width: int, height: int, density: float, colors: int) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise InputError(f"the size is {width}x{height}, but each side must be 1 to {MAX_SIDE} cells")
    if not 0 <= density <= 1:
        raise InputError(f"the density must be from 0 to 1, not {density}")
    if not 0 < colors <= MAX_COLORS:
        raise InputError(f"the number of colours must be 1 to {MAX_COLORS}, not {colors}")
