"""The colours in which a puzzle is printed, and the key that names them for a reader of a grey page."""

import colorsys
from collections import Counter
from dataclasses import replace
from string import ascii_letters
from typing import NamedTuple

from reportlab.lib.units import mm

from nonobatch.formats.colors import BLACK, WHITE
from nonobatch.puzzle import Puzzle
from nonobatch.rendering import DOT, THINNEST_LINE
from nonobatch.rendering.colors import Mark, distance, marks_of, shades, used_values
from nonobatch.rendering.fonts import Typesetter, width_of
from nonobatch.rendering.layout import lay_out_swatch
from nonobatch.rendering.pages import Area, Pages

_TOO_PALE = 70  # a colour this near to white does not show on paper
_DISTINCT = 100  # how far a stand-in should be from the puzzle's other colours
_STAND_INS = ("#70b0f0", "#f090c0", "#70c070", "#f09030", BLACK, "#8040c0", "#805020", "#008080", "#606060")
_HUES = {15: "red", 42: "orange", 70: "yellow", 165: "green", 195: "teal", 255: "blue", 300: "purple"}
_HUES |= {340: "pink", 361: "red"}  # each by the angle at which it ends

_ABOVE = 4 * mm
_SWATCH = 4.5 * mm
_LINE = 6 * mm
_SPACE = 1.2 * mm


class _Entry(NamedTuple):
    x: float
    line: int
    color: str
    mark: Mark
    words: str


class Key(NamedTuple):
    entries: list[_Entry]
    size: float  # of the type

    @property
    def height(self) -> float:
        return float(_ABOVE + _SWATCH + _LINE * self.entries[-1].line) if self.entries else 0

    def draw(self, pages: Pages, area: Area) -> None:
        for x, line, color, mark, words in self.entries:
            place = area.below(_ABOVE + line * _LINE).indented(x)
            pages.paint(lay_out_swatch(color, mark, int((_SWATCH - 2 * THINNEST_LINE) / DOT)), place)
            pages.text(
                words, place.indented(_SWATCH + _SPACE).below(_SWATCH / 2 - 0.65 * self.size), self.size
            )


def key_of(puzzle: Puzzle, width: float, size: float) -> Key:
    """In as many lines of this width as it needs. A puzzle of one colour has no entries."""
    if puzzle.colors == 1:
        return Key([], size)
    printed = on_bare_paper(puzzle)
    own, colors, marks = shades(puzzle), shades(printed), marks_of(printed)
    names = {value: _name(colors[value]) for value in marks}
    totals, seen = Counter(names.values()), Counter[str]()
    entries, x, line = [], 0.0, 0
    for value, name in names.items():
        words = f"{name} {ascii_letters[seen[name]].swapcase()}" if totals[name] > 1 else name
        words += f" (for {_name(own[value])})" * (own[value] != colors[value])
        seen[name] += 1
        needed = _SWATCH + 2 * _SPACE + width_of(Typesetter().runs(words), size)
        if x and x + needed > width:
            x, line = 0, line + 1
        entries.append(_Entry(x, line, colors[value], marks[value], words))
        x += needed + _SPACE
    return Key(entries, size)


def on_bare_paper(puzzle: Puzzle) -> Puzzle:
    """A pencil shows neither on a dark background nor in white, so only the answer has those."""
    if puzzle.colors == 1:
        return replace(puzzle, background=WHITE, palette=(BLACK,))
    colors, used = shades(puzzle), used_values(puzzle)
    for value in used:
        if distance(colors[value], WHITE) < _TOO_PALE:
            room = {each: min(distance(each, colors[other]) for other in used) for each in _STAND_INS}
            colors[value] = max(_STAND_INS, key=lambda each: min(room[each], _DISTINCT))
    return replace(puzzle, background=WHITE, palette=tuple(colors[1:]))


def _name(color: str) -> str:
    """What a reader would look for in a box of pencils."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in bytes.fromhex(color[1:])))
    if saturation < 0.15 or value < 0.15:
        greys = {0.2: "black", 0.4: "dark grey", 0.7: "grey", 0.9: "light grey", 2: "white"}
        return next(name for limit, name in greys.items() if value < limit)
    name = next(name for end, name in _HUES.items() if 360 * hue < end)
    if name == "orange" and value < 0.75:
        return "brown"
    if value < 0.45:
        return f"dark {name}"
    if saturation < 0.55 and value > 0.75:
        return {"red": "pink", "orange": "beige"}.get(name, f"light {name}")
    return name
