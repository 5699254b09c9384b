"""One small puzzle of each kind that an editor meets."""

from dataclasses import replace

from nonobatch import Puzzle
from tests.editorial import brute

RING = brute.parse("3/1 1/3", "3/1 1/3", title="Ring")
LETTER = Puzzle.from_grid(["####", "#...", "###.", "#..."], title="Letter")
HOOK = Puzzle.from_grid(["##.", "#..", "###"], title="Hook")
SWITCH = brute.parse("1/1", "1/1", title="Switch")
TYPO = brute.parse("1/1", "1/0/0", title="Typo")
HARD = brute.parse("2/2 1/1 1", "1/2/1/1/2", title="Hard")  # unique, but it needs lookahead
BOTH = brute.parse("1/1/1/1", "1/1/1/2", title="Both")  # ambiguous once its typo is corrected


def mirrored(puzzle, title):
    rows = tuple(clue[::-1] for clue in puzzle.rows)
    return replace(puzzle, rows=rows, columns=puzzle.columns[::-1], goal=None, title=title)
