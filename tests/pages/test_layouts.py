"""How a puzzle may stand on its page."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from nonobatch import Puzzle
from tests.pages.support import (
    CELL,
    LEFT,
    PUZZLE,
    TOP,
    clues,
    ids,
    pdf_of,
    puzzle_page,
    rule,
    write,
)


def on_a_panel(canvas):
    canvas.setFillColor("#b8d8f0")
    canvas.rect(15, 15, 230, 180, stroke=0, fill=1)
    canvas.setFillColor("black")
    puzzle_page(canvas)


def with_lines_between_clues(canvas):
    puzzle_page(canvas)
    canvas.lines([(LEFT + CELL * n, TOP, LEFT + CELL * n, TOP + 50) for n in range(13)])
    canvas.lines([(LEFT, TOP - CELL * n, LEFT - 55, TOP - CELL * n) for n in range(8)])


def with_caption_and_line_numbers(canvas):
    puzzle_page(canvas)
    canvas.drawString(LEFT, TOP + 56, "Puzzle 7, in 12 by 7")
    for line in range(12):
        write(canvas, 7, line, line + 1)
        write(canvas, line % 7, 12, line % 7 + 1)


def under_a_close_heading(canvas):
    puzzle_page(canvas)
    canvas.drawString(
        LEFT, TOP + CELL * max(map(len, PUZZLE.columns)) + 4, "Another puzzle for a rainy weekend"
    )


def with_commas(canvas):
    clues(canvas, replace(PUZZLE, rows=((),) * 7, goal=None))
    rule(canvas, 12, 7)
    for row, clue in enumerate(PUZZLE.rows):
        canvas.drawRightString(LEFT - 3, TOP - CELL * row - 9, ", ".join(map(str, clue)))


def on_a_dark_panel(canvas, color="#102050", grid=None):
    canvas.setPageSize((320, 320))
    canvas.setFillColor(color)
    canvas.rect(15, 15, 230, 180, stroke=0, fill=1)
    canvas.setFillColor("white")
    canvas.setStrokeColor("black" if grid else "white")
    canvas.rect(LEFT, TOP - 7 * CELL, 12 * CELL, 7 * CELL, stroke=0, fill=bool(grid))
    puzzle_page(canvas)


def on_a_red_panel(canvas):
    on_a_dark_panel(canvas, "#ff0000")


def white_on_a_dark_panel(canvas):
    on_a_dark_panel(canvas, grid="white")


def dotted_among_text(canvas):
    canvas.setFont("Times-Roman", 8)
    for y in (5, 15, 25, 175, 185, 195):
        canvas.drawString(
            5, y, "It is a fine day to solve 12 of 30 puzzles, or so I thought in 1999, at a pinch"
        )
    dotted(canvas)


def on_squared_paper(canvas):
    canvas.setStrokeGray(0.7)
    canvas.grid(range(8, 260, CELL), range(0, 220, CELL))
    canvas.setStrokeGray(0)
    puzzle_page(canvas)


def dotted(canvas):
    canvas.setDash(0.7, 1.3)
    puzzle_page(canvas)


def faint(canvas):
    canvas.setStrokeGray(0.95)
    puzzle_page(canvas)


def tiled(canvas):
    clues(canvas)
    for row, column in np.ndindex(7, 12):
        canvas.roundRect(LEFT + CELL * column + 1, TOP - CELL * (row + 1) + 1, CELL - 2, CELL - 2, 2)


def framed_only(canvas):
    clues(canvas)
    canvas.rect(LEFT, TOP - 7 * CELL, 12 * CELL, 7 * CELL)


def with_bold_lines_only(canvas):
    clues(canvas)
    canvas.grid([LEFT + CELL * n for n in (0, 5, 10, 12)], [TOP - CELL * n for n in (0, 5, 7)])


def mirrored(canvas):
    canvas.transform(-1, 0, 0, 1, 260, 0)
    puzzle_page(canvas)


def half_covered(canvas):
    puzzle_page(canvas)
    canvas.setFillColor("white")
    canvas.rect(LEFT + 50, 0, 200, TOP - 30, stroke=0, fill=1)


def scribbled(canvas):
    puzzle_page(canvas)
    for row, column in np.ndindex(7, 12):
        write(canvas, row, column, "k" * ((row * 5 + column) % 3 == 0))


def far_from_its_clues(canvas, gap):
    rule(canvas, 12, 7)
    for line, clue in enumerate(PUZZLE.clues):
        for place, length in enumerate(clue, -len(clue)):
            write(canvas, *((line, place - gap) if line < 7 else (place - gap, line - 7)), length)


@pytest.mark.parametrize("gap", [1, 1.5, 2, 2.5, 3])
def test_clues_that_stand_off_are_read_or_reported(read, gap):
    (entry,) = read(pdf_of(partial(far_from_its_clues, gap=gap)))
    assert entry.puzzle is None or entry.puzzle.id == PUZZLE.id


@pytest.mark.parametrize(
    "page",
    [
        on_squared_paper,
        faint,
        tiled,
        framed_only,
        with_bold_lines_only,
        clues,
        mirrored,
        half_covered,
        scribbled,
    ],
)
def test_an_awkward_grid_is_read_or_reported_but_never_skipped(read, page):
    entries = read(pdf_of(page))
    assert entries and all(entry.puzzle is None or entry.puzzle.id == PUZZLE.id for entry in entries)


@pytest.mark.parametrize(
    "page",
    [
        on_a_panel,
        with_lines_between_clues,
        with_caption_and_line_numbers,
        with_commas,
        under_a_close_heading,
        dotted,
        dotted_among_text,
        on_a_dark_panel,
        on_a_red_panel,
        white_on_a_dark_panel,
    ],
)
def test_layouts(read, page):
    assert ids(read(pdf_of(page))) == [PUZZLE.id]


def test_a_puzzle_in_the_corner_of_another(read):
    small = Puzzle.from_grid(["##.", ".##", "#.#"])

    def page(canvas):
        puzzle_page(canvas)
        canvas.transform(0.55, 0, 0, 0.55, 9, 79)
        puzzle_page(canvas, small)

    assert sorted(ids(read(pdf_of(page)))) == sorted([PUZZLE.id, small.id])
