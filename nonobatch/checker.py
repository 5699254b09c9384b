"""Recount a grid's blocks against the clues. This shares no code with any solver."""

from itertools import chain

from nonobatch.puzzle import UNKNOWN, Clue, Grid, Puzzle, blocks_of, columns_of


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
    if puzzle.colors > 1 or max(puzzle.width, puzzle.height) > _SPELT_SIDE:
        return not broken_lines(puzzle, grid)
    return _spell_grid(grid) == b"\4\10".join(map(_SPELT_CLUES.__getitem__, puzzle.clues))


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


# Counting blocks one by one costs more than solving an easy puzzle, so black and white compares
# spellings. A cell's byte is its own code plus twice the code before it: a block starts with 1, goes
# on with 3 and is closed by 2, a line ends in 4 and 8, and every other blank is 0 and is dropped.


def _spell_grid(grid: Grid) -> bytes:
    cells = ".\n.".join(chain(grid, columns_of(grid))).encode().translate(_CODES) + b"\0"
    number = int.from_bytes(cells)
    return (number | number >> 7).to_bytes(len(cells)).translate(None, b"\0")


class _SpeltClues(dict[Clue, bytes]):
    def __missing__(self, clue: Clue) -> bytes:
        if sum(clue) > _SPELT_SIDE:
            return b"too long"
        if len(self) > 1 << 16:
            self.clear()
        spelt = self[clue] = b"".join(map(_SPELT_BLOCKS.__getitem__, clue))
        return spelt


_SPELT_SIDE = 100
_CODES = bytes.maketrans(b".#\n", b"\0\1\4")
_SPELT_BLOCKS = {length: b"\1" + b"\3" * (length - 1) + b"\2" for length in range(1, _SPELT_SIDE + 1)}
_SPELT_CLUES = _SpeltClues()
