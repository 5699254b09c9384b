"""Slow and obvious twins of the solver, which share no code with it."""

from functools import cache, lru_cache
from itertools import groupby, product

from nonobatch.puzzle import Puzzle, symbols_for


def blocks(values):
    return tuple((len(list(run)), value) for value, run in groupby(values) if value)


@cache
def lines_by_clue(length, colors):
    table = {}
    for values in product(range(colors + 1), repeat=length):
        table.setdefault(blocks(values), []).append(values)
    return table


def placements(clue, colors, length, palette_size):
    return lines_by_clue(length, palette_size).get(tuple(zip(clue, colors, strict=True)), [])


@lru_cache(300)  # each engine is given the same puzzles
def all_solutions(puzzle):
    """Row by row, keeping the grids whose columns so far begin some placement."""
    height, width = puzzle.height, puzzle.width
    options = [
        placements(clue, colors, width if line < height else height, puzzle.colors)
        for line, (clue, colors) in enumerate(zip(puzzle.clues, puzzle.clue_colors, strict=True))
    ]
    prefixes = [{line[:n] for line in column for n in range(height + 1)} for column in options[height:]]
    grids = [()]
    for row in options[:height]:
        longer = ((*grid, line) for grid in grids for line in row)
        grids = [grid for grid in longer if all(map(set.__contains__, prefixes, zip(*grid, strict=True)))]
    texts = {tuple("".join(puzzle.symbols[value] for value in row) for row in grid) for grid in grids}
    givens = "".join(puzzle.givens or ()) or "?" * (width * height)
    return frozenset(
        text for text in texts if all(g in ("?", c) for g, c in zip(givens, "".join(text), strict=True))
    )


def random_picture(rng, width, height, colors=1, density=0.4, symmetric=False):
    marks = symbols_for(colors)
    cells = [
        [rng.choice(marks[1:]) if rng.random() < density else "." for _ in range(width)]
        for _ in range(height)
    ]
    if symmetric:
        moves = [lambda r, c: (r, width - 1 - c), lambda r, c: (height - 1 - r, width - 1 - c)]
        if width == height:
            moves += [lambda r, c: (c, r), lambda r, c: (c, width - 1 - r)]
        for move in rng.sample(moves, rng.randint(1, 2)):
            for row, column in product(range(height), range(width)):
                to_row, to_column = move(row, column)
                cells[to_row][to_column] = cells[row][column]
    palette = tuple(f"#0000{color:02x}" for color in range(colors))
    return Puzzle.from_grid(["".join(row) for row in cells], palette=palette)


def small_puzzle(rng):
    """Any kind: in colour, with givens that may be wrong, symmetric, or with two rows' clues swapped."""
    colors = rng.choice((1, 1, 1, 2, 3))
    side = 7 if colors == 1 else 5
    width = rng.randint(1, side) if rng.random() < 0.3 else side
    height = rng.randint(1, side) if rng.random() < 0.3 else side
    puzzle = random_picture(rng, width, height, colors, rng.uniform(0.15, 0.45), symmetric=rng.random() < 0.4)
    order, givens = list(range(height)), None
    if rng.random() < 0.25:
        one, other = rng.randrange(height), rng.randrange(height)
        order[one], order[other] = order[other], order[one]
    if rng.random() < 0.2:
        givens = tuple(
            "".join(rng.choice((cell, cell, *puzzle.symbols)) if rng.random() < 0.05 else "?" for cell in row)
            for row in puzzle.goal
        )
    rows, row_colors = [puzzle.rows[n] for n in order], [puzzle.clue_colors[n] for n in order]
    return Puzzle(
        rows, puzzle.columns, row_colors, puzzle.clue_colors[height:], puzzle.palette, givens=givens
    )
