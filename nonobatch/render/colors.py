"""Colours as `#rrggbb`, and which ink can be read on them."""

import re

from nonobatch.errors import PuzzleError
from nonobatch.puzzle import Puzzle
from nonobatch.text import printable

BLACK = "#000000"
WHITE = "#ffffff"


def shades(puzzle: Puzzle) -> list[str]:
    """The colour of each value, background first. Checked, since it ends up in markup."""
    return [_long_hex(color) for color in (puzzle.background, *puzzle.palette)]


def ink_on(color: str) -> str:
    """Black or white, whichever stands out on this colour."""
    red, green, blue = bytes.fromhex(color[1:])
    return BLACK if 0.299 * red + 0.587 * green + 0.114 * blue > 140 else WHITE


def _long_hex(color: str) -> str:
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", color):
        raise PuzzleError(f"the colour '{printable(color)}' is not of the form #rrggbb")
    return (color if len(color) == 7 else "#" + "".join(digit * 2 for digit in color[1:])).lower()
