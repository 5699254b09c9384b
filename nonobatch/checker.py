"""Recount a grid's blocks against the clues. This shares no code with any solver."""

from itertools import chain

from nonobatch.puzzle import BLANK, UNKNOWN, Grid, Puzzle, blocks_of, columns_of


def is_solution(puzzle: Puzzle, grid: Grid) -> bool:
    """Whether the grid has the puzzle's size, meets every clue and keeps every given cell."""
    if len(grid) != puzzle.height or set(map(len, grid)) != {puzzle.width}:
        return False
    cells = "".join(grid)
    if cells.encode().translate(None, puzzle.symbols.encode()):
        return False
    if puzzle.givens is not None and any(
        given not in (UNKNOWN, cell) for given, cell in zip("".join(puzzle.givens), cells, strict=True)
    ):
        return False
    if puzzle.colors > 1:
        return not broken_lines(puzzle, grid)
    # In black and white a line's blocks are its words, once blanks are spaces.
    lines = "\n".join(chain(grid, columns_of(grid))).replace(BLANK, " ").split("\n")
    return tuple([tuple(map(len, line.split())) for line in lines]) == puzzle.clues


def broken_lines(puzzle: Puzzle, grid: Grid) -> list[int]:
    """The lines of a full grid of the puzzle's size that do not match their clues."""
    symbols = puzzle.symbols
    lines = zip(chain(grid, columns_of(grid)), puzzle.clues, puzzle.clue_colors, strict=True)
    return [
        line
        for line, (cells, clue, colors) in enumerate(lines)
        if list(blocks_of(cells))
        != [(size, symbols[color]) for size, color in zip(clue, colors, strict=True)]
    ]
