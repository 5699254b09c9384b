"""Small pages, drawn with ReportLab's built-in fonts."""

import io

import pypdfium2
from reportlab.pdfgen.canvas import Canvas

from nonobatch import Puzzle

PICTURE = (
    "###..#####.#",
    "###.##....##",
    "##.###.###.#",
    "############",
    ".#####...##.",
    "##..#...#.##",
    "#####..#.#..",
)
PUZZLE = Puzzle.from_grid(PICTURE)
CELL, LEFT, TOP = 12, 80, 120


def pdf_of(*pages, **options):
    """Each page is a function of the canvas."""
    canvas = Canvas(file := io.BytesIO(), (260, 220), **options)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def image_of(page, dpi=200):
    return pypdfium2.PdfDocument(pdf_of(page))[0].render(dpi / 72).to_pil()


def rule(canvas, columns, rows, left=LEFT, top=TOP):
    canvas.setLineWidth(0.5)
    canvas.grid([left + CELL * n for n in range(columns + 1)], [top - CELL * n for n in range(rows + 1)])


def write(canvas, row, column, text, font="Helvetica", size=8):
    canvas.setFont(font, size)
    canvas.drawCentredString(LEFT + CELL * (column + 0.5), TOP - CELL * (row + 0.5) - 0.35 * size, str(text))


def fill(canvas, row, column, color="black"):
    canvas.setFillColor(color)
    canvas.rect(LEFT + CELL * column, TOP - CELL * (row + 1), CELL, CELL, stroke=0, fill=1)
    canvas.setFillColor("black")


def clues(canvas, puzzle=PUZZLE, font="Helvetica"):
    for line, clue in enumerate(puzzle.clues):
        for place, length in enumerate(clue, -len(clue)):
            write(
                canvas,
                *((line, place) if line < puzzle.height else (place, line - puzzle.height)),
                length,
                font,
            )


def puzzle_page(canvas, puzzle=PUZZLE, font="Helvetica"):
    clues(canvas, puzzle, font)
    rule(canvas, puzzle.width, puzzle.height)


def paint(canvas, picture):
    for row, cells in enumerate(picture):
        for column in (column for column, cell in enumerate(cells) if cell == "#"):
            fill(canvas, row, column)


def ids(entries):
    return [entry.puzzle.id if entry.puzzle else entry.message for entry in entries]
