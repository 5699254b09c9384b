"""Compare a file's goal with its clues. One that breaks them is only ever a warning."""

from nonobatch.checker import broken_lines, is_solution
from nonobatch.puzzle import Puzzle
from nonobatch.text import listed

_LINES_NAMED = 12


def goal_warning(puzzle: Puzzle) -> str:
    """Which lines the goal breaks; empty if it breaks none, or there is no goal."""
    if puzzle.goal is None or is_solution(puzzle, puzzle.goal):
        return ""
    lines = broken_lines(puzzle, puzzle.goal)
    if not lines:
        return "the goal differs from the given cells"
    rows = [line + 1 for line in lines if line < puzzle.height]
    columns = [line - puzzle.height + 1 for line in lines if line >= puzzle.height]
    named = [_listed(kind, numbers) for kind, numbers in (("row", rows), ("column", columns)) if numbers]
    return f"the goal breaks the clues of {' and of '.join(named)}"


def _listed(kind: str, numbers: list[int]) -> str:
    words = list(map(str, numbers[:_LINES_NAMED]))
    if len(numbers) > _LINES_NAMED:
        words.append(f"{len(numbers) - _LINES_NAMED} more")
    return f"{kind}{'s' * (len(words) > 1)} {listed(words)}"
