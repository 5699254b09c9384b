"""Compare a file's goal with its clues. The result is only ever a warning: no verdict rests on it."""

from functools import lru_cache

from nonobatch.checker import broken_lines, is_solution
from nonobatch.puzzle import Clue, Grid, Puzzle, columns_of

_LINES_NAMED = 12
_CACHED_SIDE = 100
_CODES = bytes.maketrans(b".#\n", b"\0\1\4")


def goal_warning(puzzle: Puzzle) -> str:
    """Which lines the goal breaks; empty if it breaks none, or there is no goal."""
    if puzzle.goal is None or _plainly_fits(puzzle, puzzle.goal) or is_solution(puzzle, puzzle.goal):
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
    return f"{kind}s {', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else f"{kind} {words[0]}"


def _plainly_fits(puzzle: Puzzle, goal: Grid) -> bool:
    """The usual case without a loop over blocks, which would cost more than parsing the file did.

    Each cell becomes a byte that holds its own code and twice the code before it. Dropping the zero
    bytes leaves every block with exactly one blank after it, which is a form that clues give too.
    """
    if puzzle.colors > 1 or puzzle.givens or max(puzzle.width, puzzle.height) > _CACHED_SIDE:
        return False
    cells = ".\n.".join(goal + columns_of(goal)).encode().translate(_CODES) + b"\0"
    number = int.from_bytes(cells)
    blocks = (number | number >> 7).to_bytes(len(cells)).translate(None, b"\0")
    return blocks == b"\4\10".join(map(_coded, puzzle.clues))


@lru_cache(maxsize=1 << 15)
def _coded(clue: Clue) -> bytes:
    if sum(clue) > _CACHED_SIDE:
        return b"too long"
    return b"".join([b"\1" + b"\3" * (length - 1) + b"\2" for length in clue])
