"""Text and figures on the pages of a PDF. All vector; lengths are points, and y grows upwards."""

import io
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

from reportlab.lib.colors import CMYKColor, Color, HexColor
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from nonobatch.formats.colors import BLACK
from nonobatch.puzzle import Puzzle
from nonobatch.rendering import DOT, SMALLEST_TYPE, THINNEST_LINE
from nonobatch.rendering.fonts import Typesetter, width_of
from nonobatch.rendering.layout import Figure, clue_depths

GAP = 8 * mm
QUIET = "#666666"

_OVERHANG = 8  # a figure's border may lie outside its area, so that type and lines keep their size
_NON_ZERO_WINDING = 1  # overlapping boxes add up, where by default they would cancel
_SLACK_BEFORE = {"left": 0, "centre": 0.5, "right": 1}

Align = Literal["left", "centre", "right"]


class Area(NamedTuple):
    x: float
    top: float
    width: float
    height: float

    def below(self, height: float) -> "Area":
        return self._replace(top=self.top - height, height=self.height - height)

    def indented(self, width: float) -> "Area":
        return self._replace(x=self.x + width, width=self.width - width)

    def turned(self) -> "Area":
        """As a reader sees it who turns the page a quarter clockwise."""
        return Area(self.top - self.height, -self.x, self.height, self.width)

    def divide(self, across: int, down: int, gap: float = GAP) -> list["Area"]:
        width, height = (self.width + gap) / across, (self.height + gap) / down
        return [
            Area(self.x + column * width, self.top - row * height, width - gap, height - gap)
            for row in range(down)
            for column in range(across)
        ]


class Pages:
    def __init__(self, size: tuple[float, float], typesetter: Typesetter, title: str, links: bool) -> None:
        self.typesetter, self.has_links = typesetter, links
        self._file = io.BytesIO()
        # Left to itself, the canvas starts each page in Helvetica, which is not embedded.
        self.canvas = Canvas(self._file, size, initialFontName=typesetter.plain)  # type: ignore[arg-type]
        self.canvas.setTitle(_encodable(title))
        self.canvas.setAuthor("")
        self.canvas.setSubject("")
        self.canvas.setCreator("nonobatch")

    def finish(self) -> bytes:
        self.canvas.save()
        return self._file.getvalue()

    def bookmark(self, key: str, area: Area, caption: str | None = None, level: int = 0) -> None:
        """A place that links can lead to. With a caption, it is in the viewer's outline too."""
        if not self.has_links:
            return
        self.canvas.bookmarkHorizontalAbsolute(key, area.top)
        if caption is not None:
            self.canvas.addOutlineEntry(_encodable(caption), key, level)

    def link(self, key: str, area: Area) -> None:
        if self.has_links:
            self.canvas.linkRect("", key, (area.x, area.top - area.height, area.x + area.width, area.top))

    def text(
        self,
        text: str,
        area: Area,
        size: float,
        color: str = BLACK,
        *,
        align: Align = "left",
        bold: bool = False,
    ) -> float:
        """One line at the top of the area: set smaller if it is long, and cut short if that is not enough.

        Returns its width.
        """
        runs, baseline = self.typesetter.runs(text, bold=bold), area.top - size
        if width_of(runs, size) > area.width:
            size = max(SMALLEST_TYPE, 0.65 * size, 0.999 * area.width / width_of(runs, 1))
        while (width := width_of(runs, size)) > area.width and text:
            text = text[: min(len(text) - 1, int(len(text) * area.width / width))]
            runs = self.typesetter.runs(text + "\N{HORIZONTAL ELLIPSIS}", bold=bold)
        line = self.canvas.beginText(area.x + _SLACK_BEFORE[align] * (area.width - width), baseline)
        self.canvas.setFillColor(ink(color))
        for stretch, font in runs:
            line.setFont(font, size)
            line.textOut(stretch)
        self.canvas.drawText(line)
        return width

    def rule(self, area: Area, weight: float = THINNEST_LINE, color: str = BLACK) -> None:
        """A line along the top of the area."""
        self.canvas.setFillColor(ink(color))
        self.canvas.rect(area.x, area.top, area.width, -weight, stroke=0, fill=1)

    def polygon(self, corners: list[tuple[float, float]]) -> None:
        outline = self.canvas.beginPath()
        outline.moveTo(*corners[0])
        for corner in corners[1:]:
            outline.lineTo(*corner)
        self.canvas.setFillColor(ink(BLACK))
        self.canvas.drawPath(outline, stroke=0, fill=1)

    def paint(self, figure: Figure, area: Area, *, centred: bool = False, sideways: bool = False) -> None:
        canvas = self.canvas
        canvas.saveState()
        if sideways:
            canvas.rotate(90)
            area = area.turned()
        scale = min(DOT, (area.width + _OVERHANG) / figure.width, (area.height + _OVERHANG) / figure.height)
        canvas.translate(area.x + centred * (area.width - scale * figure.width) / 2, area.top)
        canvas.scale(scale, scale)
        for color, boxes in groupby(figure.boxes, key=lambda box: box.color):
            canvas.setFillColor(ink(color))
            outline = canvas.beginPath()  # one path, so that no seams show between neighbours
            for box in boxes:
                if box.is_triangle:
                    outline.moveTo(box.x, -box.y)
                    outline.lineTo(box.x + box.width, -box.y)
                    outline.lineTo(box.x, -box.y - box.height)
                    outline.close()
                else:
                    outline.rect(box.x, -box.y, box.width, -box.height)
            canvas.drawPath(outline, stroke=0, fill=1, fillMode=_NON_ZERO_WINDING)
        numbers, font = canvas.beginText(), self.typesetter.plain
        for (size, color, squeeze), labels in groupby(
            figure.labels, key=attrgetter("size", "color", "squeeze")
        ):
            numbers.setFillColor(ink(color))
            numbers.setFont(font, size)
            numbers.setHorizScale(100 * squeeze)
            for label in labels:
                numbers.setTextOrigin(label.x - squeeze * width_of([(label.text, font)], size) / 2, -label.y)
                numbers.textOut(label.text)
        canvas.drawText(numbers)
        canvas.restoreState()


def extent(puzzle: Puzzle, *, clues: bool = True) -> tuple[int, int]:
    """The cells that its figure takes, across and down."""
    left, top = clue_depths(puzzle) if clues else (0, 0)
    return left + puzzle.width, top + puzzle.height


def cell_size(puzzle: Puzzle, area: Area, *, clues: bool = True) -> float:
    across, down = extent(puzzle, clues=clues)
    return float(min(area.width / across, area.height / down))


def size_in_words(puzzle: Puzzle) -> str:
    return f"{puzzle.width} \N{MULTIPLICATION SIGN} {puzzle.height}"


def ink(color: str) -> Color:
    """Greys use black ink alone, since small type in four inks blurs on a press."""
    red, green, blue = bytes.fromhex(color[1:])
    return CMYKColor(0, 0, 0, 1 - red / 255) if red == green == blue else HexColor(color)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
