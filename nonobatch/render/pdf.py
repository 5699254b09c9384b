"""A collection as a booklet: numbered puzzles, one or two to a page, then their answers. All vector."""

import io
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from reportlab.lib.colors import CMYKColor, Color, HexColor
from reportlab.lib.pagesizes import A4, LETTER
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from nonobatch.puzzle import Puzzle
from nonobatch.render.answers import Answer
from nonobatch.render.colors import BLACK
from nonobatch.render.fonts import Typesetter, width_of
from nonobatch.render.layout import Figure, clue_depths, lay_out

PAPERS = {"a4": A4, "letter": LETTER}

_MARGIN = 16 * mm
_GAP = 8 * mm
_HEADING = 14 * mm
_CAPTION = 9 * mm
_LARGEST_CELL = 8 * mm
_COMFORTABLE_CELL = 4.5 * mm  # puzzles share a page only if their cells stay this large
_LEGIBLE_CELL = 2.5 * mm
_ANSWERS_ACROSS, _ANSWERS_DOWN = 3, 4
_DOT = 0.25  # points to one pixel of the layout, and so the thinnest line
_NON_ZERO_WINDING = 1  # overlapping boxes add up, where by default they would cancel
_QUIET = "#666666"
_ALARM = "#c1121f"


class Item(NamedTuple):
    name: str
    puzzle: Puzzle
    answer: Answer


class _Area(NamedTuple):
    x: float
    top: float
    width: float
    height: float

    def below(self, height: float) -> "_Area":
        return self._replace(top=self.top - height, height=self.height - height)

    def divide(self, across: int, down: int) -> list["_Area"]:
        width, height = (self.width + _GAP) / across, (self.height + _GAP) / down
        return [
            _Area(self.x + column * width, self.top - row * height, width - _GAP, height - _GAP)
            for row in range(down)
            for column in range(across)
        ]


def to_pdf(
    items: Sequence[Item], typesetter: Typesetter, *, paper: str = "a4", answers_only: bool = False
) -> tuple[bytes, list[str]]:
    """The booklet, and a warning for each thing in it that will not print well."""
    booklet = _Booklet(PAPERS[paper], typesetter)
    if not answers_only:
        booklet.add_puzzles(items)
    booklet.add_answers(items)
    for item in items:
        if complaint := typesetter.complaint(item.name if answers_only else item.name + _credit(item.puzzle)):
            booklet.warnings.append(f"{item.name}: {complaint}")
    booklet.canvas.save()
    return booklet.file.getvalue(), booklet.warnings


class _Booklet:
    def __init__(self, paper: tuple[float, float], typesetter: Typesetter) -> None:
        self.typesetter = typesetter
        self.file = io.BytesIO()
        # Left to itself, the canvas starts each page in Helvetica, which is not embedded.
        self.canvas = Canvas(self.file, paper, initialFontName=typesetter.plain)  # type: ignore[arg-type]
        self.canvas.setTitle("Nonograms")
        self.canvas.setAuthor("")
        self.canvas.setSubject("")
        self.canvas.setCreator("nonobatch")
        self.page = _Area(
            _MARGIN, paper[1] - _MARGIN, paper[0] - 2 * _MARGIN, paper[1] - 2 * _MARGIN - 4 * mm
        )
        self.warnings: list[str] = []

    def add_puzzles(self, items: Sequence[Item]) -> None:
        halves = self.page.divide(1, 2)
        done = 0
        while done < len(items):
            pair = items[done : done + 2]
            cell = min(_cell_size(item.puzzle, halves[0].below(_HEADING), clues=True) for item in pair)
            for area in halves if len(pair) == 2 and cell >= _COMFORTABLE_CELL else [self.page]:
                self._puzzle(done + 1, items[done], area)
                done += 1
            self._end_page()

    def add_answers(self, items: Sequence[Item]) -> None:
        areas = self.page.below(_HEADING).divide(_ANSWERS_ACROSS, _ANSWERS_DOWN)
        for first in range(0, len(items), len(areas)):
            self._text("Answers", self.page, 16)
            for number, area in zip(range(first, len(items)), areas, strict=False):
                self._answer(number + 1, items[number], area)
            self._end_page()

    def _puzzle(self, number: int, item: Item, area: _Area) -> None:
        puzzle, heading = item.puzzle, f"{number}. {item.name}"
        self.canvas.bookmarkHorizontalAbsolute(str(number), area.top)
        self.canvas.addOutlineEntry(heading.encode(errors="replace").decode(), str(number))
        self._text(heading, area, 14)
        size = f"{puzzle.width} \N{MULTIPLICATION SIGN} {puzzle.height}"
        self._text(size + _credit(puzzle), area.below(6.5 * mm), 8, _QUIET)
        area = area.below(_HEADING)
        cell = _cell_size(puzzle, area, clues=True)
        if cell < _LEGIBLE_CELL:
            self.warnings.append(
                f"{item.name}: its cells are only {cell / mm:.1f} mm wide; use SVG for a larger print"
            )
        self._paint(lay_out(puzzle, cell=max(8, int(cell / _DOT))), area, centred=True)

    def _answer(self, number: int, item: Item, area: _Area) -> None:
        self._text(f"{number}. {item.name}", area, 9)
        if item.answer.warning:
            self._text(f"Warning: {item.answer.warning}", area.below(4.2 * mm), 8, _ALARM)
        if item.answer.grid:
            area = area.below(_CAPTION)
            cell = max(1, int(_cell_size(item.puzzle, area, clues=False) / _DOT))
            figure = lay_out(item.puzzle, item.answer.grid, clues=False, cell=cell, ruled=False)
            self._paint(figure, area, centred=False)

    def _end_page(self) -> None:
        self.canvas.setFont(self.typesetter.plain, 8)
        self.canvas.setFillColor(_ink(_QUIET))
        middle = self.page.x + self.page.width / 2
        self.canvas.drawCentredString(middle, 12 * mm, str(self.canvas.getPageNumber()))
        self.canvas.showPage()

    def _text(self, text: str, area: _Area, size: float, color: str = BLACK) -> None:
        """One line at the top of the area: set smaller if it is long, and cut short if that is not enough."""
        runs = self.typesetter.runs(text)
        line = self.canvas.beginText(area.x, area.top - size)
        size = max(0.65 * size, min(size, 0.999 * area.width / width_of(runs, 1)))
        while (width := width_of(runs, size)) > area.width:
            text = text[: min(len(text) - 1, int(len(text) * area.width / width))]
            runs = self.typesetter.runs(text + "\N{HORIZONTAL ELLIPSIS}")
        self.canvas.setFillColor(_ink(color))
        for stretch, font in runs:
            line.setFont(font, size)
            line.textOut(stretch)
        self.canvas.drawText(line)

    def _paint(self, figure: Figure, area: _Area, *, centred: bool) -> None:
        canvas = self.canvas
        scale = min(_DOT, area.width / figure.width, area.height / figure.height)
        canvas.saveState()
        canvas.translate(area.x + centred * (area.width - scale * figure.width) / 2, area.top)
        canvas.scale(scale, scale)
        for color, boxes in groupby(figure.boxes, key=lambda box: box.color):
            canvas.setFillColor(_ink(color))
            outline = canvas.beginPath()  # one path, so that no seams show between neighbours
            for box in boxes:
                outline.rect(box.x, -box.y, box.width, -box.height)
            canvas.drawPath(outline, stroke=0, fill=1, fillMode=_NON_ZERO_WINDING)
        for (color, size), labels in groupby(figure.labels, key=lambda label: (label.color, label.size)):
            canvas.setFillColor(_ink(color))
            canvas.setFont(self.typesetter.plain, size)
            for label in labels:
                canvas.drawCentredString(label.x, -label.y, label.text)
        canvas.restoreState()


def _cell_size(puzzle: Puzzle, area: _Area, *, clues: bool) -> float:
    left, top = clue_depths(puzzle) if clues else (0, 0)
    return float(min(_LARGEST_CELL, area.width / (left + puzzle.width), area.height / (top + puzzle.height)))


def _credit(puzzle: Puzzle) -> str:
    return "".join(f" \N{MIDDLE DOT} {part}" for part in (puzzle.author, puzzle.copyright) if part)


def _ink(color: str) -> Color:
    """Greys use black ink alone, since small type in four inks blurs on a press."""
    red, green, blue = bytes.fromhex(color[1:])
    return CMYKColor(0, 0, 0, 1 - red / 255) if red == green == blue else HexColor(color)
