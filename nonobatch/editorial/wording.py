"""Clues, cells and values as a person reads them. Rows and columns count from 1."""

import re
from collections.abc import Sequence
from itertools import groupby

from nonobatch.puzzle import BLANK, FILLED, Clue, Puzzle, symbols_for
from nonobatch.text import listed

_DECISION = re.compile(r"(cell|start)\((\d+),(\d+)\)(=|!=|<=|>)(\d+)")


def clue_text(puzzle: Puzzle, clue: Clue, colors: Clue) -> str:
    """Such as `3 2`, `3a 2b` in colour, or `0` for an empty line."""
    suffixes = [puzzle.symbols[color] if puzzle.colors > 1 else "" for color in colors]
    return " ".join(f"{size}{suffix}" for size, suffix in zip(clue, suffixes, strict=True)) or "0"


def clue_as_typed(puzzle: Puzzle, line: int) -> str:
    """With the colours' names in the puzzle's own file: `2r 1g`, or `red 2 green 1` if they are words."""
    clue, colors, names = puzzle.clues[line], puzzle.clue_colors[line], puzzle.color_names
    if not names:
        return clue_text(puzzle, clue, colors)
    are_letters = all(len(name) <= 1 and not name.isdigit() for name in names)
    blocks = zip(clue, (names[color - 1] for color in colors), strict=True)
    return (
        " ".join(f"{size}{name}" if are_letters else f"{name or 'black'} {size}" for size, name in blocks)
        or "0"
    )


def value_as_typed(puzzle: Puzzle, symbol: str) -> str:
    if symbol in (BLANK, FILLED) or not puzzle.color_names:
        return value_text(symbol)
    return f"colour {puzzle.color_names[puzzle.symbols.index(symbol) - 1] or 'black'}"


def block_text(puzzle: Puzzle, line: int, block: int) -> str:
    """Such as `the 3`, or `the 2nd 3` if the clue has several."""
    names = clue_text(puzzle, puzzle.clues[line], puzzle.clue_colors[line]).split()
    name = names[block]
    if names.count(name) == 1:
        return f"the {name}"
    number = names[: block + 1].count(name)
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"the {number}{ending} {name}"


def cell_text(row: int, column: int) -> str:
    return f"row {row + 1}, column {column + 1}"


def value_text(symbols: str) -> str:
    """Such as `filled`, `colour a` or `blank or colour b`."""
    return " or ".join(
        {BLANK: "blank", FILLED: "filled"}.get(symbol, f"colour {symbol}") for symbol in symbols
    )


def places_text(puzzle: Puzzle, line: int, places: Sequence[int]) -> str:
    """Cells of one line, such as `columns 2-4 and 9`."""
    runs = [[place + 1 for _, place in run] for _, run in groupby(enumerate(places), lambda p: p[1] - p[0])]
    spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"{'column' if line < puzzle.height else 'row'}{'s' * (len(places) > 1)} {listed(spans)}"


def outcome_text(is_unique: bool | None) -> str:
    """What is known of a puzzle after its fix."""
    return {
        True: "The result is proven unique.",
        False: "The result has several solutions: run repair on it too.",
        None: "The result has a solution, but time ran out before it was proven unique.",
    }[is_unique]


def decision_text(decision: str, height: int, colors: int) -> str:
    """A step of a branch's path in words, counting from 1."""
    if not (match := _DECISION.fullmatch(decision)):
        return decision or "the whole puzzle"
    line, item, value = int(match[2]), int(match[3]), int(match[5])
    if match[1] == "cell":
        verb = "is" if match[4] == "=" else "is not"
        return f"{cell_text(line, item)} {verb} {value_text(symbols_for(colors)[value])}"
    name = f"row {line + 1}" if line < height else f"column {line - height + 1}"
    return f"block {item + 1} of {name} starts {'by' if match[4] == '<=' else 'after'} cell {value + 1}"
