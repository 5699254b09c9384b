import io
import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import nonobatch
from nonobatch import Puzzle, pages
from nonobatch.errors import InputError
from nonobatch.pages import files
from tests.pages.support import (
    CELL,
    LEFT,
    PICTURE,
    PUZZLE,
    TOP,
    clues,
    fill,
    image_of,
    paint,
    pdf_of,
    puzzle_page,
    rule,
    write,
)

CASES = Path(__file__).with_name("cases")
ANSWERS = json.loads((CASES / "answers.json").read_text())


@pytest.fixture
def read(tmp_path):
    """The entries of a file, given as bytes or an image, that lies in a folder beside a good puzzle."""

    def read(content, name="page.pdf"):
        nonobatch.write([PUZZLE], tmp_path / "good.json", overwrite=True)
        if isinstance(content, bytes):
            (tmp_path / name).write_bytes(content)
        else:
            content.save(tmp_path / name)
        return [entry for entry in nonobatch.read(tmp_path) if entry.source.endswith(name)]

    return read


def ids(entries):
    return [entry.puzzle.id if entry.puzzle else entry.message for entry in entries]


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
    "picture",
    [
        "#..../##.../###../####./#####",
        "#####/####./###../##.../#....",
        "#####/.####/..###/...##/....#",
        "........../.#.#....../........../.###..#.../........../........../.#....#.../..........",
    ],
)
def test_triangles_and_grids_with_many_bare_lines_are_puzzles(read, picture):
    puzzle = Puzzle.from_grid(picture.split("/"))
    assert ids(read(pdf_of(partial(puzzle_page, puzzle=puzzle)))) == [puzzle.id]


@pytest.mark.parametrize(
    "page", [on_squared_paper, faint, tiled, framed_only, clues, mirrored, half_covered, scribbled]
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


@pytest.mark.parametrize("dpi", [40, 55, 70, 90])
def test_a_coarse_picture_is_read_or_reported(read, dpi):
    image = image_of(puzzle_page, 360).convert("RGB")
    (entry,) = read(image.resize([side * dpi // 360 for side in image.size], Image.Resampling.BOX), "a.jpg")
    assert entry.puzzle is None or entry.puzzle.id == PUZZLE.id


def test_numerals_of_six_pixels_are_not_guessed_at(read):
    image = image_of(puzzle_page, 370).convert("RGB")
    (entry,) = read(image.resize([side // 5 for side in image.size], Image.Resampling.BOX), "a.png")
    assert "too few pixels high" in entry.message


def sudoku(canvas, seed):
    random = np.random.default_rng(seed)
    rule(canvas, 9, 9)
    for row, column in np.argwhere(random.random((9, 9)) < 0.32):
        write(canvas, row, column, random.integers(1, 10))


def crossword(canvas, seed):
    black = np.pad(np.random.default_rng(seed).random((9, 11)) < 0.2, ((1, 0), (1, 0)), constant_values=True)
    rule(canvas, 11, 9)
    for number, (row, column) in enumerate(np.ndindex(9, 11)):
        if black[row + 1, column + 1]:
            fill(canvas, row, column)
        elif black[row, column + 1] or black[row + 1, column]:
            write(canvas, row - 0.25, column - 0.2, number // 3 + 1, size=4)


def table(canvas, seed):
    """Full of numbers, or with only its headings."""
    rule(canvas, 9, 8)
    for row, column in np.ndindex(8, 9):
        write(canvas, row, column, (row + 1) * (column + 1) if seed or not row * column else "", size=7)


def game_board(canvas, _):
    rule(canvas, 8, 8)
    for line in range(8):
        write(canvas, line, -1, line + 1)
        write(canvas, -1, line, "ABCDEFGH"[line])


def test_other_grids_make_no_row(read):
    kinds = {sudoku: 8, crossword: 4, table: 2, game_board: 1}
    drawn = [
        partial(lambda kind, seed, canvas: kind(canvas, seed), kind, seed)
        for kind in kinds
        for seed in range(kinds[kind])
    ]
    assert [(entry.name, entry.message) for entry in read(pdf_of(*drawn))] == []


def test_a_texture_makes_no_row(read):
    grain = np.random.default_rng(0).integers(0, 255, (300, 300), "u1")
    assert read(Image.fromarray(grain), "a.jpg") == []


def test_files_that_cannot_be_read_are_refused(read, monkeypatch):
    def refusal(content, name="page.pdf"):
        (entry,) = read(content, name)
        return entry.message

    assert "encrypted" in refusal(pdf_of(puzzle_page, encrypt="secret"))
    assert "damaged" in refusal(pdf_of(puzzle_page)[:300])
    assert "50 inches" in refusal(pdf_of(lambda canvas: canvas.setPageSize((9000, 9000))))
    image_of(puzzle_page).save(file := io.BytesIO(), "JPEG")
    assert "damaged" in refusal(file.getvalue()[:3000], "a.jpg")
    monkeypatch.setattr(files, "MAX_PAGES", 1)
    monkeypatch.setattr(files, "MAX_PIXELS", 1000)
    assert "2 pages, but the limit is 1" in refusal(pdf_of(puzzle_page, puzzle_page))
    assert "million pixels" in refusal(file.getvalue(), "a.jpg")


@pytest.mark.parametrize("filler", [b"", b"!" * 20], ids=["lost", "overwritten"])
def test_a_damaged_page_does_not_leave_the_others_to_pass(read, filler):
    data = pdf_of(puzzle_page, puzzle_page)
    start = data.rindex(b">>\nstream\n") + 20
    first, *_, last = read(data[:start] + filler + data[start + 20 :])
    assert first.puzzle.id == PUZZLE.id and "damaged" in last.message


def test_a_photograph_is_turned_as_a_viewer_shows_it(tmp_path):
    exif, sheet = Image.Exif(), Image.new("RGB", (1400, 1300), "white")
    exif[0x0112] = 3
    sheet.paste(image_of(puzzle_page))
    sheet.rotate(180).save(tmp_path / "a.jpg", exif=exif)
    assert [entry.name for entry in nonobatch.read(tmp_path / "a.jpg")] == ["page 1, top left"]


def test_without_the_extra_a_pdf_is_invalid(read, monkeypatch):
    monkeypatch.setattr(pages, "find_spec", lambda _: None)
    (entry,) = read(pdf_of(puzzle_page))
    assert entry.puzzle is None and 'pip install ".[scan]"' in entry.message


def test_a_named_pdf_without_puzzles_says_so(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf_of(lambda canvas: canvas.drawString(20, 20, "Dear reader")))
    with pytest.raises(InputError, match="shows no grid with clues"):
        list(nonobatch.read(tmp_path / "a.pdf"))
