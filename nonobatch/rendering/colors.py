"""Colours as `#rrggbb`, which ink can be read on them, and the marks that tell them apart in grey."""

import math
import re
from itertools import combinations, cycle, pairwise

from nonobatch.errors import PuzzleError
from nonobatch.formats.colors import BLACK, WHITE
from nonobatch.puzzle import Puzzle
from nonobatch.text import printable

_ALIKE = 32  # a distance between colours, with each channel from 0 to 255
_ALIKE_IN_GREY = 16

Mark = tuple[tuple[int, int], ...]  # the corners of a cell that hold a triangle, as (x, y) of 0 or 1

_CORNERS = ((0, 0), (1, 1), (1, 0), (0, 1))
_MARKS = [mark for count in (1, 2, 3, 4) for mark in combinations(_CORNERS, count)]


def shades(puzzle: Puzzle) -> list[str]:
    """The colour of each value, background first. Checked, since it ends up in markup."""
    return [_long_hex(color) for color in (puzzle.background, *puzzle.palette)]


def ink_on(color: str) -> str:
    """Black or white, whichever stands out on this colour."""
    return BLACK if _grey(color) > 140 else WHITE


def distance(one: str, other: str) -> float:
    return math.dist(bytes.fromhex(one[1:]), bytes.fromhex(other[1:]))


def used_values(puzzle: Puzzle) -> list[int]:
    return sorted({value for line in puzzle.clue_colors for value in line})


def marks_of(puzzle: Puzzle) -> dict[int, Mark]:
    """For each colour of its clues, darkest first, so that two which must share a mark differ in grey."""
    colors = shades(puzzle)
    values = sorted(used_values(puzzle), key=lambda value: _grey(colors[value]))
    return dict(zip(values, cycle(_MARKS))) if puzzle.colors > 1 else {}


def lost_in_grey(puzzle: Puzzle) -> set[int]:
    """The colours that need a mark in an answer: of two with nearly the same grey, one is enough."""
    greys = list(map(_grey, shades(puzzle)))
    values = sorted([0, *used_values(puzzle)], key=greys.__getitem__)
    return {
        lighter or darker
        for darker, lighter in pairwise(values)
        if greys[lighter] - greys[darker] < _ALIKE_IN_GREY
    }


def look_alike(puzzle: Puzzle) -> tuple[str, str] | None:
    """Two colours of its clues that are nearly or quite the same."""
    colors = shades(puzzle)
    pairs = combinations([colors[value] for value in used_values(puzzle)], 2)
    return next((pair for pair in pairs if distance(*pair) < _ALIKE), None)


def _grey(color: str) -> float:
    red, green, blue = bytes.fromhex(color[1:])
    return 0.299 * red + 0.587 * green + 0.114 * blue


def _long_hex(color: str) -> str:
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", color):
        raise PuzzleError(f"the colour '{printable(color)}' is not of the form #rrggbb")
    return (color if len(color) == 7 else "#" + "".join(digit * 2 for digit in color[1:])).lower()
