"""Numerals and cells."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from PIL import Image, ImageOps

import nonobatch
from nonobatch import Puzzle
from tests.pages.support import (
    PICTURE,
    PUZZLE,
    clues,
    fill,
    ids,
    image_of,
    paint,
    pdf_of,
    puzzle_page,
    rule,
    write,
)

CASES = Path(__file__).with_name("cases")
ANSWERS = json.loads((CASES / "answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS)
def test_sound_pages_are_read_exactly(name):
    assert ids(nonobatch.read(CASES / name)) == [
        Puzzle.from_grid(each.split("/")).id for each in ANSWERS[name]
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("covered.pdf", "row 1 has a gap"),
        ("cut-off.pdf", "column 2, column 4"),
        ("split-over-pages.pdf", "split over pages"),
        ("solved-with-misprint.png", "row 2 is printed 1 8 beside blocks of 1 3"),
    ],
)
def test_faulty_pages_say_what_is_wrong(name, cause):
    *_, entry = nonobatch.read(CASES / name)
    assert entry.puzzle is None and cause in entry.message


def test_narrow_ones_in_running_text_and_a_puzzle_just_below_another():
    first, *_, last = (entry.puzzle for entry in nonobatch.read(CASES / "close-set.pdf"))
    assert first.rows[:5] == ((1, 1, 1), (1, 2, 1), (1, 2, 1), (4, 1), (1, 1, 2))
    assert last.columns[:3] == ((2, 2), (2, 2), (8,))


def test_digits_that_are_set_wide_and_a_heading_beside_a_turned_puzzle():
    wide, turned = (entry.puzzle for entry in nonobatch.read(CASES / "wide-set.pdf"))
    assert (wide.rows[11], turned.rows[0]) == ((14, 10, 4), (4, 2))


def test_rows_name_the_page_and_the_place():
    entries = list(nonobatch.read(CASES / "two-on-a-page.pdf"))
    assert [entry.name for entry in entries] == ["page 1, top left", "page 1, top right"]


@pytest.mark.parametrize("font", ["Times-Roman", "Courier-Bold", "Helvetica-Oblique"])
def test_fonts(read, font):
    assert ids(read(pdf_of(partial(puzzle_page, font=font)))) == [PUZZLE.id]


@pytest.mark.parametrize(("name", "angle"), [("a.png", 0), ("a.jpg", 90), ("a.webp", 187), ("a.tif", 305)])
def test_pictures_at_any_angle(read, name, angle):
    image = image_of(puzzle_page).rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert ids(read(image, name)) == [PUZZLE.id]


def test_a_screenshot_in_a_dark_theme(read):
    assert ids(read(ImageOps.invert(image_of(puzzle_page, 130).convert("RGB")), "a.png")) == [PUZZLE.id]


def test_given_cells(read):
    def page(canvas):
        fill(canvas, 0, 0)
        write(canvas, 0, 3, "\N{MULTIPLICATION SIGN}", size=12)
        puzzle_page(canvas)

    assert read(pdf_of(page))[0].puzzle.givens == ("#??.????????", *["?" * 12] * 6)


def test_a_solved_grid_is_a_puzzle_alone_and_an_answer_among_puzzles(read):
    def solved(canvas):
        paint(canvas, PICTURE)
        puzzle_page(canvas)

    assert read(pdf_of(solved))[0].puzzle.goal == PICTURE
    assert [entry.name[:6] for entry in read(pdf_of(solved, puzzle_page))] == ["page 2"]


def test_a_misprint_is_read_as_printed(read):
    misprinted = replace(PUZZLE, rows=((3, 6, 1), *PUZZLE.rows[1:]), goal=None)
    assert ids(read(pdf_of(partial(puzzle_page, puzzle=misprinted)))) == [misprinted.id]


@pytest.mark.parametrize(
    ("place", "instead", "cause"),
    [
        ((0, -3), "", "row 1 has a 3 in the PDF's text that is covered"),
        ((0, -2), "", "row 1 has a gap"),
        ((3, -1), "", "row 4 has a"),
        ((-1, 4), "k", "column 5 has a numeral that cannot be read"),
        ((2, 2), "R", "row 3, column 3 holds a mark"),
    ],
)
def test_what_is_covered_or_no_numeral_is_named(read, place, instead, cause):
    def page(canvas):
        clues(canvas)
        fill(canvas, *place, "white")
        write(canvas, *place, instead)
        rule(canvas, 12, 7)

    (entry,) = read(pdf_of(page))
    assert entry.puzzle is None and cause in entry.message


def test_one_numeral_printed_over_another_is_named(read):
    def page(canvas, digit):
        puzzle_page(canvas)
        write(canvas, 0, -3, digit)

    (entry,) = read(pdf_of(partial(page, digit=8)))  # which hides the 3 beneath it
    assert "row 1 has two numerals in one place" in entry.message
    (entry,) = read(image_of(partial(page, digit=1), 300), "a.png")
    assert "row 1 has a numeral that cannot be read" in entry.message


@pytest.mark.parametrize("dpi", [40, 55, 70, 90])
def test_a_coarse_picture_is_read_or_reported(read, dpi):
    image = image_of(puzzle_page, 360).convert("RGB")
    (entry,) = read(image.resize([side * dpi // 360 for side in image.size], Image.Resampling.BOX), "a.jpg")
    assert entry.puzzle is None or entry.puzzle.id == PUZZLE.id


def test_numerals_of_six_pixels_are_not_guessed_at(read):
    image = image_of(puzzle_page, 370).convert("RGB")
    (entry,) = read(image.resize([side // 5 for side in image.size], Image.Resampling.BOX), "a.png")
    assert "too few pixels high" in entry.message


@pytest.mark.parametrize("gray", [0.85, 1])
def test_pale_clues_are_read_and_white_ones_reported(read, gray):
    def page(canvas):
        canvas.setFillGray(gray)
        puzzle_page(canvas)

    if gray < 1:
        assert ids(read(image_of(page), "a.png")) == [PUZZLE.id]
    else:
        assert "in the PDF's text that is covered" in read(pdf_of(page))[0].message
