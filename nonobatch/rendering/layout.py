"""Where everything in a puzzle's picture goes. SVG, PNG and PDF only paint what is laid out here.

Coordinates are whole pixels from the top left, so that lines are crisp and even at every scale.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from nonobatch.formats.colors import BLACK, WHITE
from nonobatch.puzzle import BLANK, FILLED, UNKNOWN, Grid, Puzzle
from nonobatch.rendering import DEFAULT_CELL, DOT, SMALLEST_RULED_CELL, SMALLEST_TYPE, THINNEST_LINE
from nonobatch.rendering.colors import Mark, ink_on, shades

_DIGIT_HEIGHT = 0.73  # as a share of the type size
_DIGIT_WIDTH = 0.64  # the widest among the fonts that may be used
_CROSS_BASELINE = 0.82  # of a cell, from its top
_RULE = "#9a9a9a"
_CLUE_PAPER = "#f2f2f2"
_PRINTED_RULE, _PRINTED_CLUE_PAPER = "#808080", "#e5e5e5"  # a press loses tints under 10%
_PRINTED_LINE = round(THINNEST_LINE / DOT)
_CLUE_MARK, _CELL_MARK = 0.34, 0.26  # a triangle's side, as a share of the cell's
_UNDECIDED = "#c9ced6"
_HIGHLIGHT = "#e0115f"
_HIGHLIGHTED = {FILLED: "#a30d45", BLANK: "#ffd1e1", UNKNOWN: "#ff7fae"}


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    color: str
    is_triangle: bool = False  # the half at (x, y), and its sides may be negative. Only in print


class Label(NamedTuple):
    x: float  # the middle
    y: float  # the baseline
    text: str
    size: float
    color: str
    squeeze: float = 1  # its width, as a share of the font's own. Only in print


class Figure(NamedTuple):
    """Boxes, painted in order, and labels on top."""

    width: int
    height: int
    boxes: list[Box]
    labels: list[Label]


def clue_depths(puzzle: Puzzle) -> tuple[int, int]:
    """How many cells the clues take to the left of the grid, and above it."""
    return max(1, *map(len, puzzle.rows)), max(1, *map(len, puzzle.columns))


def lay_out(
    puzzle: Puzzle,
    grid: Grid | None = None,
    *,
    clues: bool = True,
    highlight: Collection[tuple[int, int]] = (),
    cell: int = DEFAULT_CELL,
    ruled: bool = True,
    for_print: bool = False,
    marks: Mapping[int, Mark] | None = None,
) -> Figure:
    """The figure of `grid`, or of the blank puzzle with its givens. `highlight` is (row, column) from 0.

    `for_print` keeps to a printer's smallest type and thinnest line. `marks` tell colours apart in grey.
    """
    left, top = clue_depths(puzzle) if clues else (0, 0)
    sheet = _Sheet(puzzle, cell, left, top, for_print, marks or {})
    width, height = sheet.x(puzzle.width) + sheet.border, sheet.y(puzzle.height) + sheet.border
    boxes, labels = sheet.clues() if clues else ([], [])
    boxes += sheet.cells(grid)
    if grid is None:
        boxes += sheet.squares()
        labels += sheet.crosses()
    boxes += sheet.cell_marks(grid or puzzle.givens or ())
    boxes += sheet.highlights(grid, highlight)
    if cell < SMALLEST_RULED_CELL:
        labels = []
    else:
        boxes += sheet.rules() if ruled else sheet.frame()
    return Figure(width, height, [Box(0, 0, width, height, WHITE), *boxes], labels)


def lay_out_row(puzzle: Puzzle, cell: int, marks: Mapping[int, Mark]) -> Figure:
    """A puzzle of one row for print, with no column clues: its givens if it has any, or else its goal."""
    sheet = _Sheet(puzzle, cell, clue_depths(puzzle)[0], 0, True, marks)
    boxes, labels = sheet.clues()
    boxes = [box for box in boxes if box.y + box.height > sheet.y(0)]
    labels = [label for label in labels if label.y > sheet.y(0)]
    return Figure(
        sheet.x(puzzle.width) + sheet.border,
        sheet.y(1) + sheet.border,
        [
            *boxes,
            *sheet.cells(None if puzzle.givens else puzzle.goal),
            *sheet.cell_marks(puzzle.givens or puzzle.goal or ()),
            *sheet.rules(),
        ],
        [*labels, *sheet.crosses()],
    )


def lay_out_swatch(color: str, mark: Mark, side: int) -> Figure:
    """One colour with its mark, for a key."""
    whole = side + 2 * _PRINTED_LINE
    cell = Box(_PRINTED_LINE, _PRINTED_LINE, side, side, color)
    return Figure(
        whole, whole, [Box(0, 0, whole, whole, _PRINTED_RULE), cell, *_triangles(cell, mark, _CLUE_MARK)], []
    )


def _triangles(cell: Box, mark: Mark, share: float) -> Iterator[Box]:
    side = round(share * cell.width)
    for right, low in mark:
        x, y = cell.x + right * cell.width, cell.y + low * cell.height
        yield Box(x, y, -side if right else side, -side if low else side, ink_on(cell.color), True)


@dataclass(frozen=True)
class _Sheet:
    """Rows and columns count from the grid's corner, so those of the clues are negative."""

    puzzle: Puzzle
    cell: int
    left: int
    top: int
    for_print: bool = False
    marks: Mapping[int, Mark] = field(default_factory=dict)

    @property
    def thin(self) -> int:
        """In cells too small for a book, lines of a printer's weight would hide the numbers."""
        return max(1, self.cell // 28, min(_PRINTED_LINE, self.cell // 8) * self.for_print)

    @property
    def thick(self) -> int:
        return max(1, round(self.cell / 13), (self.thin + 2) * self.for_print)

    @property
    def rule_color(self) -> str:
        return _PRINTED_RULE if self.for_print else _RULE

    @property
    def border(self) -> int:
        return self.thick if self.cell >= SMALLEST_RULED_CELL else 0

    def x(self, column: int) -> int:
        return self.border + (self.left + column) * self.cell

    def y(self, row: int) -> int:
        return self.border + (self.top + row) * self.cell

    def box(self, row: int, column: int, color: str, across: int = 1, down: int = 1) -> Box:
        return Box(self.x(column), self.y(row), across * self.cell, down * self.cell, color)

    def label(self, row: int, column: int, text: str, color: str) -> Label:
        widest = self.cell * 0.8 / (_DIGIT_WIDTH * len(text))  # the type in which it just fits
        size, squeeze = min(0.58 * self.cell, widest), 1.0
        if self.for_print:  # in a small cell, two digits are made narrower and keep their height
            size = max(size, min(SMALLEST_TYPE / DOT, 0.83 * self.cell))
            squeeze = min(1, (self.cell - 3 * self.thin) / (_DIGIT_WIDTH * len(text) * size))
        baseline = self.y(row) + (self.cell + _DIGIT_HEIGHT * size) / 2
        return Label(self.x(column) + self.cell / 2, baseline, text, size, color, squeeze)

    def clues(self) -> tuple[list[Box], list[Label]]:
        puzzle, colors = self.puzzle, shades(self.puzzle)
        tint = _PRINTED_CLUE_PAPER if self.for_print else _CLUE_PAPER
        boxes = [
            self.box(0, -self.left, tint, self.left, puzzle.height),
            self.box(-self.top, 0, tint, puzzle.width, self.top),
        ]
        labels = []
        for line, (clue, values) in enumerate(zip(puzzle.clues, puzzle.clue_colors, strict=True)):
            blocks = list(zip(clue, values, strict=True)) or [(0, 0)]
            for place, (length, value) in enumerate(blocks, -len(blocks)):
                row, column = (line, place) if line < puzzle.height else (place, line - puzzle.height)
                paper = tint
                if value and puzzle.colors > 1:
                    paper = colors[value]
                    boxes.append(self.box(row, column, paper))
                labels.append(self.label(row, column, str(length), ink_on(paper)))
                if mark := self.marks.get(value):
                    boxes += _triangles(boxes[-1], mark, self._room_for_mark(labels[-1]))
        return boxes, labels

    def _room_for_mark(self, label: Label) -> float:
        """As a share of the cell. A triangle that touched the number would change its shape."""
        across_and_down = label.size * (_DIGIT_WIDTH * len(label.text) * label.squeeze + _DIGIT_HEIGHT)
        return min(_CLUE_MARK, 0.95 - across_and_down / self.cell / 2)

    def cells(self, grid: Grid | None) -> Iterator[Box]:
        puzzle = self.puzzle
        colors = dict(zip(puzzle.symbols, shades(puzzle), strict=True))
        colors[UNKNOWN] = _UNDECIDED
        unpainted = BLANK if grid else BLANK + UNKNOWN
        yield self.box(0, 0, colors[BLANK], puzzle.width, puzzle.height)
        runs = []
        for row, symbols in enumerate(grid or puzzle.givens or ()):
            column = 0
            for symbol, run in groupby(symbols):
                length = len(list(run))
                if symbol not in unpainted:
                    runs.append(self.box(row, column, colors[symbol], length))
                column += length
        yield from sorted(runs, key=lambda run: run.color)  # so that each colour is painted as one shape

    def cell_marks(self, grid: Grid) -> Iterator[Box]:
        for value, mark in self.marks.items():
            own, color = self.puzzle.symbols[value], shades(self.puzzle)[value]
            for row, symbols in enumerate(grid):
                for column in (column for column, symbol in enumerate(symbols) if symbol == own):
                    yield from _triangles(self.box(row, column, color), mark, _CELL_MARK)

    def crosses(self) -> Iterator[Label]:
        """A cross on each cell that is given as blank."""
        ink = ink_on(shades(self.puzzle)[0])
        for row, column, symbol in self._givens():
            if symbol == BLANK:
                x, baseline = self.x(column) + self.cell / 2, self.y(row) + _CROSS_BASELINE * self.cell
                yield Label(x, baseline, "\N{MULTIPLICATION SIGN}", self.cell, ink)

    def squares(self) -> Iterator[Box]:
        """A small square in each cell that is given a colour, or a pale one would pass for an empty cell."""
        colors = dict(zip(self.puzzle.symbols, shades(self.puzzle), strict=True))
        weight = max(self.thin, round(self.cell / 13))
        for row, column, symbol in self._givens():
            if symbol not in (UNKNOWN, BLANK, FILLED) and self.cell >= SMALLEST_RULED_CELL:
                yield self._inset(row, column, self.cell // 4, ink_on(colors[symbol]))
                yield self._inset(row, column, self.cell // 4 + weight, colors[symbol])

    def _givens(self) -> Iterator[tuple[int, int, str]]:
        for row, symbols in enumerate(self.puzzle.givens or ()):
            yield from ((row, column, symbol) for column, symbol in enumerate(symbols))

    def _inset(self, row: int, column: int, inset: int, color: str) -> Box:
        side = self.cell - 2 * inset
        return Box(self.x(column) + inset, self.y(row) + inset, side, side, color)

    def highlights(self, grid: Grid | None, cells: Collection[tuple[int, int]]) -> Iterator[Box]:
        """A tint in black and white; in colour a frame, which leaves the cell's own colour in view."""
        for row, column in sorted(cells):
            symbol = grid[row][column] if grid else BLANK
            if self.puzzle.colors == 1 or symbol == UNKNOWN:
                yield self.box(row, column, _HIGHLIGHTED[symbol])
                continue
            own = shades(self.puzzle)[self.puzzle.symbols.index(symbol)]
            for color, inset in ((_HIGHLIGHT, 0), (WHITE, self.cell // 6), (own, self.cell // 4)):
                yield self._inset(row, column, inset, color)

    def frame(self) -> list[Box]:
        weight, color = _PRINTED_LINE if self.for_print else self.thin, self.rule_color
        x, y, width, height, *_ = self.box(0, 0, color, self.puzzle.width, self.puzzle.height)
        level = [
            Box(x - weight, edge, width + 2 * weight, weight, color) for edge in (y - weight, y + height)
        ]
        return level + [Box(edge, y, weight, height, color) for edge in (x - weight, x + width)]

    def rules(self) -> list[Box]:
        """Thin lines between cells; over them, heavy ones round the edge and after every fifth cell."""
        width, height = self.puzzle.width, self.puzzle.height
        upright = self._lines(self.left, width, self.top, height)
        level = self._lines(self.top, height, self.left, width)
        lines = [*upright, *(Box(line.y, line.x, line.height, line.width, line.color) for line in level)]
        return sorted(lines, key=lambda line: line.color == BLACK)

    def _lines(self, clues: int, cells: int, crossing_clues: int, crossing_cells: int) -> Iterator[Box]:
        """The lines of one direction, as if upright. None enters the corner between the clues."""
        for line in range(-clues, cells + 1):
            is_heavy = line in (-clues, cells) or (line >= 0 and line % 5 == 0)
            weight, color = (self.thick, BLACK) if is_heavy else (self.thin, self.rule_color)
            skipped = crossing_clues if line < 0 else 0
            origin = self.border - weight // 2
            length = (crossing_clues + crossing_cells - skipped) * self.cell + weight
            yield Box(
                origin + (clues + line) * self.cell, origin + skipped * self.cell, weight, length, color
            )
