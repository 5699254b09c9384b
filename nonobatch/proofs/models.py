"""A puzzle for other solvers: DIMACS clauses, and MiniZinc data.

Both come straight from the clues. The solver's own formula leaves out what line logic has decided, so whoever
used that would still be trusting us.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, count

from nonobatch.puzzle import UNKNOWN, Clue, Grid, Puzzle, cells_needed

Clause = list[int]


def to_cnf(puzzle: Puzzle, excluded: Grid | None = None) -> str:
    """A formula with exactly one model for each solution other than `excluded`."""
    width, height, cells = puzzle.width, puzzle.height, puzzle.width * puzzle.height
    variables = [[1 + cell + cells * color for color in range(puzzle.colors)] for cell in range(cells)]
    lines = [variables[start : start + width] for start in range(0, cells, width)]
    lines += [variables[start::width] for start in range(width)]
    numbers = count(cells * puzzle.colors + 1)
    true = next(numbers)
    clauses = [[true]] + [[-one, -other] for colors in variables for one, other in combinations(colors, 2)]
    for line, clue, colors in zip(lines, puzzle.clues, puzzle.clue_colors, strict=True):
        clauses += (clause for clause in _line(line, clue, colors, numbers, true) if true not in clause)
    if puzzle.givens:
        clauses += ([literal] for literal in _literals(puzzle, puzzle.givens, variables))
    comments = [
        f"A nonogram of {height} rows and {width} columns, each numbered from 0.",
        f"Variable 1 + {width} * row + column says that the cell is filled."
        if puzzle.colors == 1
        else f"Variable 1 + {width} * row + column + {cells} * (k - 1) says that the cell has colour k, "
        f"from 1 to {puzzle.colors}. A blank cell has none.",
        f"Variable {true} is true. Later ones say that a block starts at or before a position.",
    ]
    if excluded:
        clauses.append([-literal for literal in _literals(puzzle, excluded, variables)])
        comments += ["The last clause excludes this solution:", *excluded]
    return "".join(
        [
            *(f"c {comment}\n" for comment in comments),
            f"p cnf {next(numbers) - 1} {len(clauses)}\n",
            *(f"{' '.join(map(str, clause))} 0\n" for clause in clauses),
        ]
    )


def _line(
    cells: Sequence[list[int]], clue: Clue, colors: Clue, numbers: Iterator[int], true: int
) -> Iterator[Clause]:
    """An order encoding of block starts. Each block can move by `slack` from its earliest start."""
    if (slack := len(cells) - cells_needed(clue, colors)) < 0:
        yield [-true]
        return
    earliest = [cells_needed(clue[: block + 1], colors) - length for block, length in enumerate(clue)]
    order = [[next(numbers) for _ in range(slack)] for _ in clue]

    def started(block: int, position: int) -> int:
        if block == len(clue) or (moved := position - earliest[block]) < 0:
            return -true
        return order[block][moved] if moved < slack else true

    def ended(block: int, position: int) -> int:
        return true if block < 0 else started(block, position - clue[block])

    for block, start in enumerate(earliest):
        for moved, literal in enumerate(order[block]):
            yield [-literal, started(block, start + moved + 1)]
            if block:
                yield [-literal, order[block - 1][moved]]
        for position in range(start, start + slack + clue[block]):
            yield [-started(block, position), ended(block, position), cells[position][colors[block] - 1]]
    for block in range(len(clue) + 1):  # the blanks before each block, and after the last
        first = earliest[block - 1] + clue[block - 1] if block else 0
        for position in range(first, min(first + slack + 1, len(cells))):
            for colored in cells[position]:
                yield [-ended(block - 1, position), started(block, position), -colored]


def _literals(puzzle: Puzzle, grid: Grid, variables: list[list[int]]) -> Iterator[int]:
    for mark, colors in zip("".join(grid), variables, strict=True):
        if mark != UNKNOWN:
            value = puzzle.symbols.index(mark)
            yield from (each if color == value else -each for color, each in enumerate(colors, 1))


def to_dzn(puzzle: Puzzle, excluded: Grid | None = None) -> str:
    """Data for docs/nonogram.mzn. Clues are padded with 0, and a cell that is not stated is -1."""
    blocks, unknown = max(1, *map(len, puzzle.clues)), (UNKNOWN * puzzle.width,) * puzzle.height
    tables = {
        name: [[*clue, *[0] * (blocks - len(clue))] for clue in clues]
        for name, clues in (
            ("row_lengths", puzzle.rows),
            ("row_colors", puzzle.clue_colors[: puzzle.height]),
            ("column_lengths", puzzle.columns),
            ("column_colors", puzzle.clue_colors[puzzle.height :]),
        )
    }
    for name, grid in (("givens", puzzle.givens), ("excluded", excluded)):
        tables[name] = [list(map(puzzle.symbols.find, row)) for row in grid or unknown]
    sizes = {"height": puzzle.height, "width": puzzle.width, "colors": puzzle.colors, "blocks": blocks}
    text = [f"{name} = {size};\n" for name, size in sizes.items()]
    for name, table in tables.items():
        rows = " |\n  ".join(", ".join(map(str, row)) for row in table)
        text.append(f"{name} = [|\n  {rows} |];\n")
    return "".join(text)


MODELS = {"cnf": to_cnf, "dzn": to_dzn}  # by name, which is also the extension
