"""Make a puzzle of the clues and cells that were seen, unless any of it is in doubt."""

from dataclasses import replace

import numpy as np

from nonobatch.errors import PuzzleError
from nonobatch.pages.grids import Survey
from nonobatch.pages.numerals import Clues, Line, total_of
from nonobatch.pages.originals import MOST_NAMED, beside_blocks
from nonobatch.pages.perspective import Array
from nonobatch.puzzle import BLANK, MAX_COLORS, UNKNOWN, Grid, Puzzle, symbols_for

_SOLVED = 0.8  # of the cells that the clues call for; with as many filled, the grid is an answer
_BLACK = np.zeros((1, 3))


class Doubt(PuzzleError):
    """What was printed cannot be read for sure, or contradicts itself."""


def assemble(clues: Clues, cells: Survey, noise: float) -> Puzzle:
    lines = clues.rows + clues.columns
    names = [f"row {n + 1}" for n in range(len(clues.rows))]
    names += [f"column {n + 1}" for n in range(len(clues.columns))]
    _check_lines(clues, names)
    for problem, places in (
        ("holds a mark that is not understood", cells.written),
        ("is not ruled", _unruled(cells)),
    ):
        for row, column in np.argwhere(places)[:1] + 1:
            raise Doubt(f"the cell in row {row}, column {column} {problem}")
    blocks = [[number for number in line.numbers if number.value] for line in lines]
    if not any(blocks):
        raise Doubt("every clue is 0")
    numbers = [number for line in blocks for number in line]
    if clues.is_boxed:
        palette, values = _palette(np.array([number.ground for number in numbers]), 4 + 25 * (noise > 0))
    else:
        palette, values = _inks(np.array([number.ink for number in numbers]))
    each_value, height = iter(values), len(clues.rows)
    lengths = tuple(tuple(number.value for number in line) for line in blocks)
    colors = tuple(tuple(next(each_value) for _ in line) for line in blocks)
    if len(palette) == 1:
        puzzle = Puzzle(lengths[:height], lengths[height:])
    else:
        shades = tuple("#" + bytes(color.round().clip(0, 255).astype("u1")).hex() for color in palette)
        puzzle = Puzzle(lengths[:height], lengths[height:], colors[:height], colors[height:], shades)
        _check_colors(puzzle, is_exact=clues.is_boxed and not noise)
    return _with_cells(puzzle, _cells(cells, palette, noise))


def _check_lines(clues: Clues, names: list[str]) -> None:
    lines = clues.rows + clues.columns
    across, down = map(total_of, (clues.rows, clues.columns))
    for noun, place, side in (
        ("rows", "at their left", clues.rows),
        ("columns", "above them", clues.columns),
    ):
        if across != down and sum(bool(line.numbers or line.doubt) for line in side) < 0.3 * len(side):
            raise Doubt(f"the {noun} have too few clues {place}; is the puzzle cut off, or split over pages?")
    is_read = not any(line.doubt for line in lines)
    prints_zero = any([number.value for number in line.numbers] == [0] for line in lines)

    def doubt_of(line: Line, is_short: bool) -> str:
        if line.doubt:
            return line.doubt
        if not line.numbers and (prints_zero or is_short):
            return "has no clue"
        if line.is_tight and is_short and (down - across) % 9 == 0:  # as when 12 is taken for 1 2
            return "has digits that may be one number or two"
        return "has a clue that may run off the page" if line.is_at_edge and is_short else ""

    doubts: dict[str, list[str]] = {}
    for index, (name, line) in enumerate(zip(names, lines, strict=True)):
        is_short = is_read and (across < down if index < len(clues.rows) else down < across)
        if doubt := doubt_of(line, is_short):
            doubts.setdefault(doubt, []).append(name)
    if doubts:
        raise Doubt("; ".join(_said_of(found, doubt) for doubt, found in doubts.items()))
    if clues.overruns and across != down:
        raise Doubt("there are clues beyond the end of the grid, so part of it is missing or too faint")


def _said_of(names: list[str], doubt: str) -> str:
    if len(names) == 1:
        return f"{names[0]} {doubt}"
    more = [f"{len(names) - MOST_NAMED} more"] * (len(names) > MOST_NAMED)
    *others, last = names[:MOST_NAMED] + more
    return f"each of {', '.join(others)} and {last} {doubt}"


def _unruled(cells: Survey) -> Array:
    """A faint line here and there does no harm, but a patch without any may be covered."""
    missing = ~cells.ruled
    return np.asarray(missing & (missing.mean() > 0.25))


def _palette(colors: Array, tolerance: float) -> tuple[Array, list[int]]:
    """The distinct colours, and each one's number from 1."""
    centres: list[Array] = []
    left = colors
    while len(left):
        is_near = np.abs(left - left[0]).max(axis=1) <= tolerance
        centres.append(np.median(left[is_near], axis=0))
        left = left[~is_near & (np.abs(left - centres[-1]).max(axis=1) > tolerance)]
    palette = np.array(centres)
    apart = np.abs(palette[:, None] - palette).max(axis=2) + 255 * np.eye(len(palette))
    if len(palette) > MAX_COLORS or (tolerance > 10 and apart.min() < 1.5 * tolerance):
        raise Doubt("the colours of the clues cannot be told apart for sure")
    return palette, (np.abs(colors[:, None] - palette).max(axis=2).argmin(axis=1) + 1).tolist()


def _inks(inks: Array) -> tuple[Array, list[int]]:
    """Thin strokes come out pale, so numerals are compared by hue alone."""
    hues = 255 * (1 - inks / inks.max(axis=1, keepdims=True).clip(1e-3))
    if np.ptp(hues, axis=0).max() < 75:
        if (strength := inks.max(axis=1)).min() < 0.5 * np.percentile(strength, 75):
            raise Doubt("some numerals are much paler than others, so they may be of another colour")
        return _BLACK, [1] * len(inks)
    return _palette(hues, 45)


def _check_colors(puzzle: Puzzle, is_exact: bool) -> None:
    """Unless the colours are exact, one that has more cells across than down may have been misjudged."""
    excess = np.zeros(puzzle.colors + 1, int)
    for line, (clue, colors) in enumerate(zip(puzzle.clues, puzzle.clue_colors, strict=True)):
        np.add.at(excess, list(colors), np.array(clue, int) * (1 if line < puzzle.height else -1))
    if excess.any() and not is_exact:
        shade = puzzle.palette[np.flatnonzero(excess)[0] - 1]
        raise Doubt(f"the clues in {shade} add up differently across and down, or their colour was misjudged")


def _cells(cells: Survey, palette: Array, noise: float) -> Grid:
    """With `?` on each cell that is left as paper."""
    colors = cells.colors
    lightness = colors.min(axis=2)
    paper = np.median(colors[lightness >= lightness.max() - 25], axis=0)
    paper = paper if paper.min() > 150 else np.full(3, 255)
    from_paper = np.abs(colors - paper).max(axis=2)
    if len(palette) == 1:
        values = np.ones(lightness.shape, int)
        is_painted = from_paper > 0.5 * paper.max()
        is_unsure = ~is_painted & (from_paper > (0.22 if noise else 0.12) * paper.max())
    else:
        distances = np.abs(colors[:, :, None] - palette).max(axis=3)
        values, nearest = distances.argmin(axis=2) + 1, distances.min(axis=2)
        is_painted = cells.framed | ((nearest < from_paper) & (from_paper > 20))
        is_unsure = np.where(is_painted, nearest, from_paper) > 50
    for row, column in np.argwhere(is_unsure | (cells.framed & ~is_painted))[:1] + 1:
        raise Doubt(f"the cell in row {row}, column {column} is neither blank nor of a colour of the clues")
    symbols = np.array(list(symbols_for(len(palette))))[values]
    return tuple(map("".join, np.where(is_painted, symbols, np.where(cells.crossed, BLANK, UNKNOWN))))


def _with_cells(puzzle: Puzzle, cells: Grid) -> Puzzle:
    """A few painted cells are givens. If nearly all are painted, they are the answer and must fit."""
    painted = sum(cell not in (BLANK, UNKNOWN) for row in cells for cell in row)
    total = sum(map(sum, puzzle.rows))
    is_under_way = painted < total and {BLANK, UNKNOWN} <= set("".join(cells))  # some crossed, some open
    if painted < _SOLVED * total or is_under_way:
        return replace(puzzle, givens=cells)
    goal = tuple(row.replace(UNKNOWN, BLANK) for row in cells)
    shown = Puzzle.from_grid(goal, palette=puzzle.palette)
    lines = zip(puzzle.clues, puzzle.clue_colors, shown.clues, shown.clue_colors, strict=True)
    if wrong := [line for line, parts in enumerate(lines) if parts[:2] != parts[2:]]:
        raise Doubt(beside_blocks(puzzle, shown, wrong))
    return replace(puzzle, goal=goal)
