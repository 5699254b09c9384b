"""Make puzzles: random grids from a seed, and the n-Dom family."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import NamedTuple

from nonobatch.errors import InputError
from nonobatch.formats.colors import BLACK, SPARE_SHADES
from nonobatch.puzzle import BLANK, MAX_COLORS, MAX_SIDE, Puzzle, rows_of, symbols_for

MAX_DOMINO = (MAX_SIDE - 1) // 2

# How long one puzzle is searched for before a filter is given up as hopeless.
_CELLS_DRAWN = 4_000_000
_FEWEST_DRAWS, _MOST_DRAWS = 20, 20_000
_SECONDS_A_DRAW = 600.0


def random_puzzle(width: int, height: int, density: float, colors: int, rng: Random) -> Puzzle:
    """A grid with this share of its cells filled, each in any of the colours, and its clues."""
    _check(width, height, density, colors)
    inks = symbols_for(colors)[1:]
    cells = [BLANK] * (width * height)
    for cell in rng.sample(range(len(cells)), round(density * len(cells))):
        cells[cell] = inks if colors == 1 else rng.choice(inks)
    grid = rows_of("".join(cells), width)
    return Puzzle.from_grid(grid, palette=(BLACK,) if colors == 1 else SPARE_SHADES[:colors])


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


def random_puzzles(recipe: Recipe, count: int, seed: int) -> Iterator[Puzzle]:
    """A collection whose density moves evenly. Each puzzle is drawn from a random stream of its own."""
    for density in recipe.densities:  # now, not when the first puzzle is asked for
        _check(recipe.width, recipe.height, density, recipe.colors)
    return _drawn(recipe, count, seed)


def _drawn(recipe: Recipe, count: int, seed: int) -> Iterator[Puzzle]:
    first, last = recipe.densities
    for index in range(count):
        density = first + (last - first) * index / max(1, count - 1)
        puzzle = _draw(recipe, density, Random(f"{seed}/{index}"))
        yield replace(puzzle, title=f"random-{seed}-{index + 1}")


def _draw(recipe: Recipe, density: float, rng: Random) -> Puzzle:
    """The first draw that passes the filters."""
    width, height = recipe.width, recipe.height
    draws = max(_FEWEST_DRAWS, min(_MOST_DRAWS, _CELLS_DRAWN // (width * height)))
    for _ in range(draws):
        puzzle = random_puzzle(width, height, density, recipe.colors, rng)
        if not (recipe.unique or recipe.line_solvable) or _passes(puzzle, recipe.line_solvable):
            return puzzle
    raise InputError(
        f"none of {draws} random {width}x{height} grids of density {density:.2f} was "
        f"{'line-solvable' if recipe.line_solvable else 'unique'}; raise the density or make the grid smaller"
    )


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
