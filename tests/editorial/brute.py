"""Slow, obvious answers about small puzzles, sharing no code with the editorial package."""

import random
from dataclasses import replace
from functools import cache, lru_cache
from itertools import groupby, product

from nonobatch.puzzle import Puzzle

PALETTE = ("#ff0000", "#0000ff", "#00ff00")

# Random grids seldom need more than the simple rules; these need full line logic.
NEED_LINE_LOGIC = [
    Puzzle.from_grid(picture.split("/"))
    for picture in (
        "##...###/##..####/..#...#./..#.#..#/##.###../.#...#../...#.#../.#.##...",
        ".#.###../#.##..../..###..#/#..#..##/######../##..##../#.....##/..#.##..",
        ".####..#/...#.##./...#.###/.....##./##....#./.#.#.#.#/.###.###/..#.#...",
        "..#...../.#...##./#.##..#./.#####.#/####..../##...##./.##..##./.#..#.##",
        "##..#.##/.#....../##...#../..###.##/...#.###/###.#..#/.#..#.##/..##....",
    )
]


def parse(rows, columns, **details):
    """A black and white puzzle from clues such as `1 1/0/2`."""
    rows, columns = (
        [tuple(int(n) for n in line.split() if n != "0") for line in text.split("/")]
        for text in (rows, columns)
    )
    return Puzzle(rows, columns, **details)


@cache
def runs(line):
    return tuple((len(list(run)), symbol) for symbol, run in groupby(line) if symbol != ".")


def lines_of(grid):
    return [*grid, *map("".join, zip(*grid, strict=True))]


@lru_cache(64)
def clues_of(puzzle):
    return tuple(
        tuple((size, puzzle.symbols[color]) for size, color in zip(clue, colors, strict=True))
        for clue, colors in zip(puzzle.clues, puzzle.clue_colors, strict=True)
    )


@cache
def lines_by_clue(length, symbols):
    table = {}
    for line in map("".join, product(symbols, repeat=length)):
        table.setdefault(runs(line), []).append(line)
    return table


def keeps(givens, grid):
    return all(
        given in ("?", cell) for given, cell in zip("".join(givens or ()), "".join(grid), strict=False)
    )


def solutions(puzzle):
    clues = clues_of(puzzle)
    rows = [lines_by_clue(puzzle.width, puzzle.symbols).get(clue, []) for clue in clues[: puzzle.height]]
    columns = [lines_by_clue(puzzle.height, puzzle.symbols).get(clue, []) for clue in clues[puzzle.height :]]
    grids = [()]
    for depth, options in enumerate(rows, 1):
        heads = [{tuple(column[:depth]) for column in column_options} for column_options in columns]
        grids = [(*grid, row) for grid in grids for row in options]
        grids = [grid for grid in grids if all(map(set.__contains__, heads, zip(*grid, strict=True)))]
    return [grid for grid in grids if keeps(puzzle.givens, grid)]


@cache
def every_grid(width, height, symbols):
    """Each grid, with its clues."""
    grids = product(map("".join, product(symbols, repeat=width)), repeat=height)
    return [(grid, tuple(map(runs, lines_of(grid)))) for grid in grids]


def random_puzzle(rng, width, height, colors=1, density=0.4, given=0.0):
    painted = "#" if colors == 1 else "abc"[:colors]
    grid = [
        "".join(rng.choice(painted) if rng.random() < density else "." for _ in range(width))
        for _ in range(height)
    ]
    givens = ["".join(cell if rng.random() < given else "?" for cell in row) for row in grid]
    return Puzzle.from_grid(grid, palette=PALETTE[:colors], givens=givens)


def assorted(seed, count, sides=(3, 6), density=(0.25, 0.55)):
    """Puzzles with a solution: a third in colour, a quarter with givens."""
    rng = random.Random(seed)
    for _ in range(count):
        size = rng.randint(*sides), rng.randint(*sides)
        yield random_puzzle(
            rng, *size, rng.choice((1, 1, 2)), rng.uniform(*density), rng.choice((0, 0, 0, 0.08))
        )


def mistype(rng, puzzle):
    """The puzzle with one number changed, recoloured, dropped or added, and no goal."""
    lines = [list(zip(*pair, strict=True)) for pair in zip(puzzle.clues, puzzle.clue_colors, strict=True)]
    line = rng.choice(lines)
    at = rng.randint(0, len(line))
    line[at : at + rng.randint(0, 1)] = [(rng.randint(1, 4), rng.randint(1, puzzle.colors))] * (
        rng.random() < 0.7
    )
    sizes, colors = ([tuple(block[part] for block in line) for line in lines] for part in (0, 1))
    height = puzzle.height
    return replace(
        puzzle,
        rows=sizes[:height],
        columns=sizes[height:],
        row_colors=colors[:height],
        column_colors=colors[height:],
        goal=None,
    )


def placements(puzzle, line, cells):
    """The fillings of a line that meet its clue and keep to `cells`, a set of symbols for each."""
    options = lines_by_clue(len(cells), puzzle.symbols).get(clues_of(puzzle)[line], [])
    return [option for option in options if all(map(set.__contains__, cells, option))]


def places_of(puzzle, line):
    if line < puzzle.height:
        return [(line, column) for column in range(puzzle.width)]
    return [(row, line - puzzle.height) for row in range(puzzle.height)]


def start_of(puzzle):
    """What is known before any step: the symbols that each cell may take."""
    givens = puzzle.givens or ["?" * puzzle.width] * puzzle.height
    return {
        (row, column): set(puzzle.symbols if given == "?" else given)
        for row, line in enumerate(givens)
        for column, given in enumerate(line)
    }


def line_logic(puzzle, known):
    """`known` at the fixpoint of line logic, or None on a contradiction."""
    known, before = dict(known), None
    while known != before:
        before = dict(known)
        for line in range(len(puzzle.clues)):
            places = places_of(puzzle, line)
            if not (options := placements(puzzle, line, [known[place] for place in places])):
                return None
            known.update(zip(places, map(set, zip(*options, strict=True)), strict=True))
    return known


def is_full(known):
    return all(len(symbols) == 1 for symbols in known.values())


def turns(grid):
    """The grid under all eight symmetries."""
    for _ in range(4):
        grid = tuple(map("".join, zip(*grid[::-1], strict=True)))
        yield from (grid, grid[::-1])
