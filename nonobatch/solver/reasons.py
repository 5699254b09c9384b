"""The faults in a puzzle's clues that can be seen without solving it."""

from collections import Counter

from nonobatch.puzzle import Clue, Puzzle, cells_needed


def plain_fault(puzzle: Puzzle) -> str:
    """Why the clues cannot be met, or "" if each fits its line and the totals agree."""
    colors = puzzle.clue_colors
    for line, clue in enumerate(puzzle.clues):
        room, shape = (puzzle.width, "wide") if line < puzzle.height else (puzzle.height, "high")
        if (needed := cells_needed(clue, colors[line])) > room:
            return f"{puzzle.line_name(line)} needs {needed} cells but the grid is {room} {shape}"
    across = _totals(puzzle.rows, colors[: puzzle.height])
    down = _totals(puzzle.columns, colors[puzzle.height :])
    for color in range(1, puzzle.colors + 1):
        if across[color] != down[color]:
            which = f"in colour {puzzle.symbols[color]}, " if puzzle.colors > 1 else ""
            return f"{which}rows total {across[color]}, columns {down[color]}"
    return ""


def _totals(clues: tuple[Clue, ...], colors: tuple[Clue, ...]) -> Counter[int]:
    totals: Counter[int] = Counter()
    for clue, clue_colors in zip(clues, colors, strict=True):
        for length, color in zip(clue, clue_colors, strict=True):
            totals[color] += length
    return totals
