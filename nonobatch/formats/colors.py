"""Blocks whose colours have names, as files give them, turned into a palette and numbers."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, combinations
from typing import Any

from nonobatch.errors import PuzzleError
from nonobatch.formats.clues import parse_length, without_padding, words_of
from nonobatch.formats.found import excerpt
from nonobatch.puzzle import BLANK, MAX_COLORS, Clue, Grid, Puzzle, rows_of, symbols_for

BLACK = "#000000"
WHITE = "#ffffff"
PLAIN = ""  # the name of the colour of a count that names none

Blocks = list[tuple[int, str]]

_UNSEEN_STEP = 2  # of 255, in each channel
_HEX = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})")
_NUMBERED = re.compile(r"([a-z]+)([0-9]{0,3})")
# X11's four steps of a hue, as the brightest channel. Its own table differs slightly in the other two.
_X11_BRIGHTNESS = {"1": 255, "2": 238, "3": 205, "4": 139}
_SUFFIXED = re.compile(r"([0-9]+)([^0-9?.+-]?)")
# For colours that a file uses and never describes: distinct, and none near white.
_SPARE = """
    000000 d62728 1f77b4 2ca02c ff7f0e 9467bd 8c564b e377c2 7f7f7f bcbd22 17becf 393b79 ad494a 637939
    e7ba52 7b4173 6baed6 fd8d3c 74c476 9e9ac8 8c6d31 d6616b 3182bd 31a354 e6550d 756bb1 636363 ce6dbd
    b5cf6b 843c39 005f5f 5254a3
"""
SPARE_SHADES = tuple(f"#{shade}" for shade in _SPARE.split())


def any_shade(text: str) -> str | None:
    """`#rrggbb` for hex digits or a colour's name in CSS or X11, such as `gray50` or `DarkOrange2`."""
    if match := _HEX.fullmatch(text.strip().lower()):
        return "#" + (match[1] if len(match[1]) == 6 else "".join(digit * 2 for digit in match[1]))
    from PIL import ImageColor

    if (match := _NUMBERED.fullmatch(text.lower().replace(" ", "").strip())) is None:
        return None
    name, number = match.groups()
    if name in ("gray", "grey") and number and int(number) <= 100:
        return "#" + f"{int(int(number) * 2.55 + 0.5):02x}" * 3
    if name not in ImageColor.colormap or (number and number not in _X11_BRIGHTNESS):
        return None
    channels = ImageColor.getrgb(name)[:3]
    scale = _X11_BRIGHTNESS[number] / max(*channels, 1) if number else 1
    return "#" + bytes(round(channel * scale) for channel in channels).hex()


def alike_colors(puzzle: Puzzle) -> str:
    """Which two of the background and the clues' colours look the same; empty if none do."""
    if puzzle.palette == (BLACK,) and puzzle.background == WHITE:
        return ""
    used = sorted(set(chain.from_iterable(puzzle.clue_colors)))
    shades = {"the background": puzzle.background} | {f"colour {at}": puzzle.palette[at - 1] for at in used}
    for (name, shade), (other, its_shade) in combinations(shades.items(), 2):
        if _are_alike(shade, its_shade):
            return f"{name} ({shade}) and {other} ({its_shade}) cannot be told apart; change one of them"
    return ""


def _are_alike(shade: str, other: str) -> bool:
    """Whether nobody could tell them apart. A `Puzzle` from Python may spell a shade in any way."""
    if not ((first := any_shade(shade)) and (second := any_shade(other))):
        return shade == other
    channels = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return all(abs(one - two) <= _UNSEEN_STEP for one, two in channels)


def paper_for(shades: Sequence[str]) -> str:
    """The background to put behind a transparent picture: white, unless that is one of its colours."""
    papers = (f"#{level:02x}{level:02x}{level:02x}" for level in (255, *range(192, 0, -2)))
    return next((paper for paper in papers if not any(_are_alike(paper, shade) for shade in shades)), WHITE)


def suffixed_block(word: str) -> tuple[int, str]:
    match = _SUFFIXED.fullmatch(word)
    return (parse_length(match[1]), match[2]) if match else (parse_length(word), PLAIN)


def suffixed_blocks(text: str) -> Blocks:
    """A clue such as `2a 1b`, where one character after a count names its colour."""
    return without_empty([suffixed_block(word) for word in words_of(text)])


def without_empty(blocks: Blocks) -> Blocks:
    without_padding([length for length, _ in blocks])
    return [block for block in blocks if block[0]]


class Palette:
    """The palette of the colours that the clues use: in declared order, then in order of name."""

    def __init__(self, rows: Sequence[Blocks], columns: Sequence[Blocks], shades: Mapping[str, str | None]):
        self._rows, self._columns = rows, columns
        used = {name for blocks in chain(rows, columns) for _, name in blocks}
        if len(used) > MAX_COLORS:
            raise PuzzleError(f"the clues use {len(used)} colours, but the limit is {MAX_COLORS}")
        names = [name for name in shades if name in used] + sorted(used - set(shades), key=str.swapcase)
        spare = (shade for shade in SPARE_SHADES if shade not in {shades.get(name) for name in names})
        self.shades = tuple(shades.get(name) or next(spare) for name in names) or (BLACK,)
        self._numbers = {name: number for number, name in enumerate(names, 1)}

    def symbol(self, name: str) -> str | None:
        """What stands for the colour in a grid, if the clues use it."""
        return symbols_for(len(self.shades))[self._numbers[name]] if name in self._numbers else None

    def puzzle(self, **details: Any) -> Puzzle:
        rows, row_colors = self._split(self._rows)
        columns, column_colors = self._split(self._columns)
        names = [name for name in self._numbers if len(self._numbers) > 1 or len(name) == 1]
        return Puzzle(
            rows, columns, row_colors, column_colors, self.shades, color_names=tuple(names), **details
        )

    def _split(self, lines: Sequence[Blocks]) -> tuple[tuple[Clue, ...], tuple[Clue, ...]]:
        return (
            tuple(tuple(length for length, _ in blocks) for blocks in lines),
            tuple(tuple(self._numbers[name] for _, name in blocks) for blocks in lines),
        )


def goal_of(cells: str, key: Mapping[str, str | None], width: int, height: int) -> tuple[Grid | None, str]:
    """The goal in the model's symbols, or else why it was left out."""
    if len(cells) != width * height:
        return None, f"the goal was left out: it has {len(cells)} cells, but the grid is {width}x{height}"
    if key is BLACK_AND_WHITE and not (raw := cells.encode()).translate(None, b"01"):
        cells = raw.translate(_BITS).decode()
    elif strange := [cell for cell in set(cells) if not key.get(cell)]:
        return None, f"the goal was left out: it holds {excerpt(min(strange))}, a colour that no clue has"
    else:
        cells = cells.translate({ord(cell): symbol for cell, symbol in key.items() if len(cell) == 1})
    return rows_of(cells, width), ""


BLACK_AND_WHITE = dict.fromkeys("0.-_", BLANK) | dict.fromkeys("1#Xx*", "#")
_BITS = bytes.maketrans(b"01", b".#")
