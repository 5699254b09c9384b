"""From the marks beside a grid to each line's clue, with a doubt wherever a reader might see it otherwise.

Neither totals nor solving ever correct a reading, since that would hide the misprint that is sought.
"""

from collections.abc import Callable
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from nonobatch.pages.digits import name_together
from nonobatch.pages.glyphs import Band, Glyph, look_beside
from nonobatch.pages.lattice import CELL, Lattice, Page
from nonobatch.pages.perspective import Array

_FIRST_DEPTH = 9  # cells
_NEXT = 2  # cells; a mark that is further from a numeral says nothing of how clues are spaced
_SPECK = 0.42  # of a digit's height; a smaller mark is dust, or a comma
_SMALLEST_DIGIT = 7  # pixels of the page; in fewer, a 5 can look just like a 6
_UNSURE = "has a numeral that cannot be read for sure"
GAP = "has a gap in its clue, where a number may be covered or missing"

IsForeign = Callable[[Array], bool]  # whether a point of the page belongs to another puzzle


class Number(NamedTuple):
    value: int
    ground: Array  # the colour of the cell that it stands in
    ink: Array


class Line(NamedTuple):
    numbers: list[Number]  # in the order of reading
    doubt: str = ""
    is_at_edge: bool = False  # one more number would not have fitted on the page
    reach: float = 0  # cells from the grid
    is_tight: bool = False  # two of its numbers are nearly as close as the digits of one


class Clues(NamedTuple):
    rows: list[Line]
    columns: list[Line]
    is_boxed: bool
    overruns: bool  # there are numbers beside a line that the grid does not have


class _Word(NamedTuple):
    """Glyphs that make one number, from left to right, and its edges' distances from the grid."""

    glyphs: list[Glyph]
    near: float
    far: float
    doubt: str = ""


class _Walk(NamedTuple):
    band: Band
    lines: list[list[_Word]]  # each from the grid outwards
    doubts: list[str]
    step: float  # pixels from number to number
    overruns: bool


def total_of(lines: list[Line]) -> int:
    return sum(number.value for line in lines for number in line.numbers)


def read_clues(page: Page, grid: Lattice, typed: Array, is_foreign: IsForeign = lambda _: False) -> Clues:
    """`typed` is the x, y and value of each digit in a PDF's text layer, which can only raise doubts."""
    walks = [_walk_far_enough(page, grid, is_rows, is_foreign) for is_rows in (True, False)]
    glyphs = [glyph for walk in walks for line in walk.lines for word in line for glyph in word.glyphs]
    is_crisp = not page.noise and min(grid.cell_size) >= 0.75 * CELL
    names = dict(zip(map(id, glyphs), name_together([glyph.tile for glyph in glyphs], is_crisp), strict=True))
    rows, columns = (_lines(page, walk, names, typed) for walk in walks)
    return Clues(rows, columns, any(w.band.is_boxed for w in walks), any(w.overruns for w in walks))


def _walk_far_enough(page: Page, grid: Lattice, is_rows: bool, is_foreign: IsForeign) -> _Walk:
    depth, length = _FIRST_DEPTH, grid.columns if is_rows else grid.rows
    while True:
        walk = _walk(look_beside(page, grid, is_rows, depth), is_foreign)
        reach = max((line[-1].far for line in walk.lines if line), default=0)
        if reach + 2.5 * walk.step < walk.band.distance(0, 0) or depth > 2 * length:
            return walk
        depth += depth * 2 // 3


def digit_height(band: Band) -> float:
    near = [g for g in band.glyphs if band.distance(g.x, g.y) < 2 * CELL and g.height > 0.15 * CELL]
    return float(np.median([g.height for g in [g for g in near if g.chance > 0.9] or near] or [CELL // 2]))


def _walk(band: Band, is_foreign: IsForeign) -> _Walk:
    height = digit_height(band)
    marks: list[list[Glyph]] = [[] for _ in range(band.lines + 2)]
    for glyph in band.glyphs:
        if not _is_debris(band, glyph, height) and band.distance(glyph.x, glyph.y) < band.frame:
            marks[int(band.line_at(glyph.x, glyph.y) + 1)].append(glyph)
    words = _words_of_rows(band, marks, height) if band.is_rows else [_stacked(band, each) for each in marks]
    inner = words[1:-1]
    first = float(np.median([_middle(line[0]) for line in inner if line] or [0]))
    pairs = [
        pair
        for line in inner
        for pair in takewhile(lambda pair: pair[1].near - pair[0].far < 1.5 * CELL, pairwise(line[:3]))
        if all(map(_is_numeral, pair))
    ]
    step = float(np.median([_middle(b) - _middle(a) for a, b in pairs] or [band.cell[not band.is_rows]]))
    space = float(np.median([b.near - a.far for a, b in pairs] or [step - height]))
    start = float(np.median([line[0].near for line in inner if line] or [0]))

    def unbroken(line: list[_Word]) -> list[_Word]:
        ends = [start - space, *(word.far for word in line)]
        gaps = (word.near - end > space + 0.6 * step for word, end in zip(line, ends, strict=False))
        return line[: next((place for place, is_gap in enumerate(gaps) if is_gap), len(line))]

    def is_clue(word: _Word) -> bool:
        is_in_line = all(abs(band.line_at(g.x, g.y) % 1 - 0.5) < 0.3 for g in word.glyphs)
        return _is_numeral(word) and is_in_line and 0.7 < word.glyphs[0].height / height < 1.25

    lines = list(map(unbroken, inner))
    # A heading may stand as near as a clue would, but beyond every clue.
    clear = max(
        (w.far for line in lines for w in line if is_clue(w) and _letters_beside(band, w) < 3), default=0
    )
    lines = [[w for w in line if w.near < clear or _letters_beside(band, w) < 3] for line in lines]
    deepest = max((line[-1].far for line in lines if line), default=first)
    doubts = []
    for line, everything in zip(lines, inner, strict=True):
        beyond = everything[len(line) : len(line) + 1]
        beyond = [w for w in beyond if not is_foreign(band.to_page(np.array([w.glyphs[0].x, w.glyphs[0].y])))]
        limit = max(deepest, line[-1].far + space + 1.5 * step if line else 0)
        has_gap = any(is_clue(w) and w.near < limit and not _letters_beside(band, w) for w in beyond)
        # The stems of a letter can come apart in a scan, and look like ones.
        is_in_text = not band.is_rows and bool(line) and _letters_beside(band, line[-1], False) > 0
        is_in_text = is_in_text and all(g.width < 0.6 * g.height for g in line[-1].glyphs)
        doubts.append(GAP if has_gap else _UNSURE if is_in_text else "")
    overruns = any(
        is_clue(line[0]) and not _letters_beside(band, line[0])
        for line in map(unbroken, (words[0], words[-1]))
        if line
    )
    return _Walk(band, lines, doubts, step, overruns)


def _is_debris(band: Band, glyph: Glyph, height: float) -> bool:
    """Dust, a comma, or what is left of a rule or of the crossing of two."""
    thickness, length = sorted((glyph.width, glyph.height))
    is_between_lines = not 0.15 < band.line_at(glyph.x, glyph.y) % 1 < 0.85
    is_by_grid = band.distance(glyph.x, glyph.y) < 0.13 * CELL
    return (
        length <= _SPECK * height
        or (length < 0.7 * height and (is_between_lines or thickness <= 3))
        or (thickness <= 3 and (is_between_lines or is_by_grid))
    )


def _middle(word: _Word) -> float:
    return (word.near + word.far) / 2


def _is_numeral(word: _Word) -> bool:
    return all(glyph.chance > 0.5 for glyph in word.glyphs)


def _letters_beside(band: Band, word: _Word, in_corner_too: bool = True) -> int:
    """Any in the word itself count too."""
    own = word.glyphs[0]
    letters = [g for g in band.glyphs if g.chance < 0.2 and g.height > own.height / 2]
    if not in_corner_too:
        letters = [g for g in letters if 0 < band.line_at(g.x, g.y) < band.lines]
    return sum(abs(g.y - own.y) < own.height / 2 and abs(g.x - own.x) < 6 * own.height for g in letters)


def _word(band: Band, glyphs: list[Glyph], doubt: str = "") -> _Word:
    near = min(band.distance(glyph.left + glyph.width, glyph.top + glyph.height) for glyph in glyphs)
    far = max(band.distance(glyph.left, glyph.top) for glyph in glyphs)
    return _Word(sorted(glyphs, key=lambda glyph: glyph.x), near, far, doubt)


def _stacked(band: Band, marks: list[Glyph]) -> list[_Word]:
    """In a column, the digits of a number are those that stand side by side."""
    groups: list[list[Glyph]] = []
    for glyph in sorted(marks, key=lambda glyph: -glyph.y):
        if groups and groups[-1][0].y - glyph.y < 0.5 * max(glyph.height, groups[-1][0].height):
            groups[-1].append(glyph)
        else:
            groups.append([glyph])
    return [_word(band, group) for group in groups]


def _words_of_rows(band: Band, marks: list[list[Glyph]], height: float) -> list[list[_Word]]:
    """In a row only spacing tells 11 from 1 1. A narrow 1 has room round it, so centres count too."""
    rows = [sorted(row, key=lambda glyph: -glyph.x) for row in marks]
    digits = [glyph for row in rows[1:-1] for glyph in row[:4] if glyph.chance > 0.9]
    width = float(np.median([g.width for g in digits if g.width > 0.5 * height] or [round(0.6 * height)]))

    def is_apart(pitch: float, gap: float) -> bool:
        return pitch > 1.45 or gap > 0.62

    def are_ones(right: Glyph, left: Glyph) -> tuple[bool, bool]:
        return right.digit == 1, left.digit == 1

    def measured(right: Glyph, left: Glyph) -> tuple[float, float]:
        """From centre to centre in widths, and from edge to edge in heights."""
        return (right.x - left.x) / width, (right.left - left.left - left.width) / height

    pairs = [
        (*measured(*pair), are_ones(*pair))
        for row in rows[1:-1]
        for pair in pairwise(row[:8])
        if min(glyph.chance for glyph in pair) > 0.5 and pair[0].x - pair[1].x < _NEXT * band.cell[0]
    ]
    apart = [(pitch, gap) for pitch, gap, _ in pairs if is_apart(pitch, gap)] or [(1.7, 0.45)]
    usual = float(np.percentile([pitch for pitch, _ in apart], 70))
    plain = [(pitch, gap) for pitch, gap, ones in pairs if is_apart(pitch, gap) and not any(ones)]
    usual_gap = np.median(plain or apart, axis=0)[1]
    # In some fonts a 1 takes less room than the other digits. How much less shows where a space is beside it.
    saved = [0.0, 0.0]
    for side, kind in enumerate([(True, False), (False, True)] if usual < 2.2 else ()):
        if spaced := [pitch for pitch, gap, own in pairs if own == kind and gap > 0.76 * usual_gap]:
            saved[side] = float(np.clip(usual - np.median(spaced), -0.1, 0.3))

    def spacing(right: Glyph, left: Glyph) -> tuple[float, float]:
        pitch, gap = measured(right, left)
        return pitch + float(np.dot(saved, are_ones(right, left))), gap

    words = []
    for row in rows:
        groups, doubts = [row[:1]] * bool(row), [""]
        for right, left in pairwise(row):
            pitch, gap = spacing(right, left)
            is_joined = pitch < 0.66 * usual and pitch < 1.9 and gap < 0.62
            is_joined |= pitch < min(1.45, 0.83 * usual) and gap < 0.5
            is_joined |= pitch < min(1.7, 0.8 * usual) and gap < min(0.3, 0.6 * usual_gap)  # wide-set digits
            is_ruled = band.has_rule_between(left, right)
            if is_joined and not is_ruled:
                groups[-1].append(left)
            else:
                groups.append([left])
                is_like_others = pitch > 0.7 * usual or len(groups[-2]) > 1
                is_clear = is_ruled or (is_apart(pitch, gap) and is_like_others)
                doubts.append("" if is_clear else "has digits that may be one number or two")
        found = zip(groups, doubts, strict=False)
        words.append([_word(band, part, doubt) for group, doubt in found for part in _halved(group)])
    return words


def _halved(group: list[Glyph]) -> list[list[Glyph]]:
    """Two numbers of two digits nearly touch if each fills its cell. No clue has four."""
    pitches = [right.x - left.x for right, left in pairwise(group)]
    is_two = len(group) == 4 and pitches[1] > 1.15 * max(pitches[0], pitches[2])
    return [group[:2], group[2:]] if is_two else [group]


def _lines(page: Page, walk: _Walk, names: dict[int, int | None], typed: Array) -> list[Line]:
    band, lines = walk.band, []
    height, size = digit_height(band), np.array(page.gray.shape[::-1])
    is_tiny = height * min(band.lattice.cell_size) / CELL < _SMALLEST_DIGIT
    typed = np.column_stack([band.from_page(typed[:, :2]), typed[:, 2]]) if len(typed) else typed
    typed_lines = np.floor(band.line_at(typed[:, 0], typed[:, 1]))
    most_digits = max(2, len(str(band.lattice.columns if band.is_rows else band.lattice.rows)))
    outwards = np.array((-1, 0) if band.is_rows else (0, -1))

    def is_off_page(point: Array) -> bool:
        place = band.to_page(point)
        return bool((place < 0.6).any() or (place > size - 1.6).any())

    for index, (words, doubt) in enumerate(zip(walk.lines, walk.doubts, strict=True)):
        numbers = []
        for word in reversed(words):
            digits = [names[id(glyph)] for glyph in word.glyphs]
            is_odd = len(digits) > most_digits or (len(digits) > 1 and digits[0] == 0)
            if None in digits or is_odd or not all(_is_in_place(band, g, height) for g in word.glyphs):
                doubt, digits = _UNSURE, [0]
            x, y = np.mean([(glyph.x, glyph.y) for glyph in word.glyphs], axis=0) // band.cell
            ink = np.max([glyph.ink for glyph in word.glyphs], axis=0)
            numbers.append(Number(int("".join(map(str, digits))), band.grounds[int(y), int(x)], ink))
            doubt = doubt or word.doubt
        doubt = doubt or _against_text(walk, words, names, typed[typed_lines == index])
        if len(numbers) > 1 and not all(number.value for number in numbers):
            doubt = doubt or "has a 0 among its numbers"
        is_at_edge = False
        if words:
            last = words[-1].glyphs[0]
            edge = np.array((last.left, last.y) if band.is_rows else (last.x, last.top))
            is_at_edge = is_off_page(edge + outwards * walk.step) and words[-1].far + walk.step < band.frame
            if is_off_page(edge):
                doubt = "has a clue that is cut off by the edge of the page"
            elif is_tiny:
                doubt = "has numerals that are too few pixels high to be read"
        reach = words[-1].far / band.cell[not band.is_rows] if words else 0
        is_tight = band.is_rows and any(b.near - a.far < 0.42 * height for a, b in pairwise(words))
        lines.append(Line(numbers, doubt, is_at_edge, reach, is_tight))
    return lines


def _is_in_place(band: Band, glyph: Glyph, height: float) -> bool:
    """Of a digit's size, and not astride two lines."""
    start = band.line_at(glyph.left, glyph.top)
    end = band.line_at(glyph.left + glyph.width, glyph.top + glyph.height)
    line = np.floor((start + end) / 2)
    return bool(0.55 < glyph.height / height < 1.55 and start > line - 0.12 and end < line + 1.12)


def _against_text(walk: _Walk, words: list[_Word], names: dict[int, int | None], typed: Array) -> str:
    """A digit of the text layer that does not show was meant to; and one that shows must look like itself."""
    glyphs = [glyph for word in words for glyph in word.glyphs]
    reach = min(walk.band.frame, (words[-1].far if words else 0) + 1.1 * walk.step)
    meant: dict[int, set[int]] = {}
    for x, y, digit in typed[((far := walk.band.distance(typed[:, 0], typed[:, 1])) > 0) & (far < reach)]:
        over = [
            g for g in walk.band.glyphs if abs(g.x - x) <= g.width / 2 + 2 and abs(g.y - y) <= g.height / 2
        ]
        if not over:
            return f"has a {digit:.0f} in the PDF's text that is covered or off the page"
        meant.setdefault(id(min(over, key=lambda glyph: abs(glyph.x - x))), set()).add(int(digit))
    if any(len(meant.get(id(glyph), ())) > 1 for glyph in glyphs):
        return "has two numerals in one place in the PDF's text"
    is_other = any(id(glyph) in meant and names[id(glyph)] not in meant[id(glyph)] for glyph in glyphs)
    return "has a numeral that does not look like the one in the PDF's text" if is_other else ""
