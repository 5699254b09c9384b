"""Colours as `#rrggbb`, and which ink can be read on them."""

import math
import re
from itertools import combinations

from nonobatch.errors import PuzzleError
from nonobatch.formats.colors import BLACK, WHITE
from nonobatch.puzzle import Puzzle
from nonobatch.text import printable

_ALIKE = 32  # a distance between colours, with each channel from 0 to 255


def shades(puzzle: Puzzle) -> list[str]:
    """The colour of each value, background first. Checked, since it ends up in markup."""
    return [_long_hex(color) for color in (puzzle.background, *puzzle.palette)]


def ink_on(color: str) -> str:
    """Black or white, whichever stands out on this colour."""
    red, green, blue = bytes.fromhex(color[1:])
    return BLACK if 0.299 * red + 0.587 * green + 0.114 * blue > 140 else WHITE


def look_alike(puzzle: Puzzle) -> tuple[str, str] | None:
    """Two colours of its clues that are nearly or quite the same."""
    colors = shades(puzzle)
    used = [colors[value] for value in sorted({value for line in puzzle.clue_colors for value in line})]
    for one, other in combinations(used, 2):
        if math.dist(bytes.fromhex(one[1:]), bytes.fromhex(other[1:])) < _ALIKE:
            return one, other
    return None


def _long_hex(color: str) -> str:
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", color):
        raise PuzzleError(f"the colour '{printable(color)}' is not of the form #rrggbb")
    return (color if len(color) == 7 else "#" + "".join(digit * 2 for digit in color[1:])).lower()
