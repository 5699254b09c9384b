"""Make puzzles: random grids from a seed, and the n-Dom family."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from nonobatch.errors import InputError
from nonobatch.formats.colors import BLACK, SPARE_SHADES
from nonobatch.puzzle import BLANK, MAX_COLORS, MAX_SIDE, Puzzle, symbols_for

TOURNAMENT_DENSITIES = (0.50, 0.35)
MAX_DOMINO = (MAX_SIDE - 1) // 2

_DRAWS = 10_000  # for one puzzle, before a filter is given up as hopeless
_SECONDS_A_DRAW = 10.0


def random_puzzle(width: int, height: int, density: float, colors: int, rng: Random) -> Puzzle:
    """A grid with this share of its cells filled, each in any of the colours, and its clues."""
    _check(width, height, density, colors)
    inks = symbols_for(colors)[1:]
    cells = [BLANK] * (width * height)
    for cell in rng.sample(range(len(cells)), round(density * len(cells))):
        cells[cell] = inks if colors == 1 else rng.choice(inks)
    grid = ["".join(cells[start : start + width]) for start in range(0, len(cells), width)]
    return Puzzle.from_grid(grid, palette=(BLACK,) if colors == 1 else SPARE_SHADES[:colors])


def domino(n: int) -> Puzzle:
    """n-Dom: unique, untouched by line logic, and ever harder to prove. It is 2n + 1 cells a side."""
    if not 1 <= n <= MAX_DOMINO:
        raise InputError(f"n-Dom needs n from 1 to {MAX_DOMINO}, not {n}")
    rows = ((3,), (1,), *((3, 1), (1,)) * (n - 1), (1,))
    columns = ((1,), (1,), *((1, 3), (1,)) * (n - 1), (3,))
    return Puzzle(rows, columns, title=f"{n}-Dom")


def random_puzzles(
    count: int,
    width: int,
    height: int,
    *,
    densities: tuple[float, float] = (0.5, 0.5),
    colors: int = 1,
    seed: int = 0,
    unique: bool = False,
    line_solvable: bool = False,
) -> Iterator[Puzzle]:
    """Puzzles whose density moves evenly from the first to the second. Each has a stream of its own."""
    for density in densities:
        _check(width, height, density, colors)
    first, last = densities
    for index in range(count):
        rng = Random(f"{seed}/{index}")
        density = first + (last - first) * index / max(1, count - 1)
        draws = (random_puzzle(width, height, density, colors, rng) for _ in range(_DRAWS))
        puzzle = next((puzzle for puzzle in draws if _passes(puzzle, unique, line_solvable)), None)
        if puzzle is None:
            wanted = "line-solvable" if line_solvable else "unique"
            raise InputError(
                f"none of {_DRAWS} random {width}x{height} grids of density {density:.2f} was {wanted}; "
                "raise the density, add colours or make the grid smaller"
            )
        yield replace(puzzle, title=f"random-{seed}-{index + 1}")


def _passes(puzzle: Puzzle, unique: bool, line_solvable: bool) -> bool:
    return not (unique or line_solvable)


def _check(width: int, height: int, density: float, colors: int) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise InputError(f"the size is {width}x{height}, but each side must be 1 to {MAX_SIDE} cells")
    if not 0 <= density <= 1:
        raise InputError(f"the density must be from 0 to 1, not {density}")
    if not 0 < colors <= MAX_COLORS:
        raise InputError(f"the number of colours must be 1 to {MAX_COLORS}, not {colors}")
