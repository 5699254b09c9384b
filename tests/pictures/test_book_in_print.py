"""What a printer and a reader ask of a book, measured from the PDF itself."""

import ctypes
import math
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from pypdfium2 import raw
from reportlab.lib.units import mm

import nonobatch
from nonobatch import InputError, Puzzle
from nonobatch.rendering.book import plan
from nonobatch.rendering.book.key import key_of, on_bare_paper
from nonobatch.rendering.book.pdf import to_book
from nonobatch.rendering.colors import distance, marks_of
from nonobatch.rendering.fonts import Typesetter
from tests.pictures.test_book import MAGAZINE, slab, texts

CASES = Path(__file__).parents[1] / "cases"
MOST_CELLS = {"a4": (58, 83), "letter": (59, 77), "a5": (39, 56), "6x9": (40, 61)}  # as the manual says


def case(name):
    return next(nonobatch.read(CASES / name)).puzzle


def flag(across, down):
    """Two stripes, whose figure takes this many cells."""
    row = "a" * 12 + "b" * (across - 14)
    givens = ["a" + "?" * (across - 3)] * (down - 1)
    return Puzzle.from_grid([row] * (down - 1), palette=("#d02020", "#208020"), givens=givens)


def typeset(puzzles, paper, copyright=""):
    items = [plan.Item(number, puzzle, puzzle.goal, True) for number, puzzle in enumerate(puzzles, 1)]
    return to_book(
        plan.sections_of(items), "Long " * 40, paper, Typesetter(), copyright=copyright, links=False
    )


def measured(page):
    """The size of each piece of text, and the weight of each stroke and rectangle, in points."""
    sizes, weights, number, other = [], [], ctypes.c_float(), ctypes.c_float()
    for part in page.get_objects():
        scale = math.hypot(*part.get_matrix().get()[2:4])
        if part.type == raw.FPDF_PAGEOBJ_TEXT:
            raw.FPDFTextObj_GetFontSize(part, number)
            sizes.append(scale * number.value)
            continue
        is_stroked = ctypes.c_int()
        raw.FPDFPath_GetDrawMode(part, ctypes.c_int(), is_stroked)
        if is_stroked.value:
            raw.FPDFPageObj_GetStrokeWidth(part, number)
            weights.append(scale * number.value)
        shapes = []
        for index in range(raw.FPDFPath_CountSegments(part)):
            segment = raw.FPDFPath_GetPathSegment(part, index)
            shapes += [[]] * (raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO)
            raw.FPDFPathSegment_GetPoint(segment, number, other)
            shapes[-1].append((number.value, other.value))
        weights += [scale * np.ptp(shape, axis=0).min() for shape in shapes if len(shape) > 2]
    return sizes, weights


def grey(pdf, page, scale):
    return np.asarray(pypdfium2.PdfDocument(pdf)[page - 1].render(scale=scale).to_pil().convert("L"))


@pytest.mark.parametrize("name", plan.PAPERS)
def test_the_largest_puzzles_keep_a_printers_smallest_type_and_thinnest_line(name):
    paper, (across, down) = plan.PAPERS[name], MOST_CELLS[name]
    wordy = replace(slab(5, 5), title="Title " * 30, author="Author " * 30, copyright="Notice " * 30)
    puzzles = [wordy, flag(across, down), slab(down - 1, across - 1), case("white-on-navy.json")]
    assert all(plan.fits(puzzle, paper) for puzzle in puzzles)
    book = typeset(puzzles, paper, "All rights reserved")
    sizes, weights = zip(*map(measured, pypdfium2.PdfDocument(book.data)), strict=True)
    assert min(size for page in sizes for size in page) == pytest.approx(7, abs=0.001)
    assert min(weight for page in weights for weight in page) == pytest.approx(0.75, abs=0.001)
    assert "The colours of puzzle 2 red green" in texts(book.data)[book.puzzle_pages[2] + 1]


def test_links_and_bookmarks_are_only_there_if_asked_for():
    plain, linked = (nonobatch.book(slab(5, 5), jobs=1, **options).data for options in ({}, {"links": True}))
    assert b"/Annots" not in plain and b"/Outlines" not in plain
    assert b"/Annots" in linked and b"/Outlines" in linked


def test_large_print_has_large_numerals_and_names_what_no_longer_fits():
    made = nonobatch.book([slab(12, 12), slab(20, 20), slab(35, 35)], paper="a5", cell_size=8, jobs=1)
    assert [each.message.split(", ", 1)[1] for each in made.left_out] == [
        "too large for cells of 8 mm on a5 paper; it fits on a4, letter",
        "too large for cells of 8 mm on a5 paper; it fits with smaller cells",
    ]
    sizes, _ = measured(pypdfium2.PdfDocument(made.data)[made.puzzles[0].page - 1])
    assert np.median(sizes) > 13 and min(sizes) > 8.5


@pytest.mark.parametrize("options", [{"cell_size": 2.9}, {"cell_size": math.nan}, {"copyright": "c" * 2001}])
def test_bad_print_option_is_named(options):
    with pytest.raises(InputError, match="--" + next(iter(options)).replace("_", "-")):
        nonobatch.book(slab(5, 5), **options)


def test_command_puts_the_copyright_page_behind_the_title(command, tmp_path):
    options = ("--copyright", "© 2026 <Zoë>\n\nISBN 978-0", "--cell-size", 9, "--links", "--jobs", 1)
    assert command("book", MAGAZINE / "heart.non", *options, "-o", tmp_path / "a.pdf").returncode == 0
    pages = texts(tmp_path / "a.pdf")
    assert pages[2] == "© 2026 <Zoë> ISBN 978-0" and pages[3].startswith("Contents How to solve 4")
    assert b"/Annots" in (tmp_path / "a.pdf").read_bytes()


def test_gutter_grows_with_the_pages():
    def margins(blank_lines):
        book = typeset([slab(5, 5)], plan.PAPERS["a5"], "a" + "\n" * blank_lines + "b")
        page = book.puzzle_pages[1]
        inked = np.flatnonzero((grey(book.data, page, 4 / mm) < 250).any(axis=0)) / 4
        return (inked[0], 148 - inked[-1])[:: 1 if page % 2 else -1]

    assert margins(0) == pytest.approx((18, 11), abs=0.5)
    assert margins(65_000) == pytest.approx((22.4, 6.6), abs=0.5)  # over 700 pages
    assert [plan.extra_gutter(pages) / mm for pages in (150, 151, 301)] == pytest.approx([0, 1.1, 2.2])


def test_colours_of_one_grey_differ_by_their_marks_and_have_a_key():
    berry = case("red-green.json")
    one = Puzzle.from_grid(["ab"], palette=berry.palette)
    made = nonobatch.book(berry, jobs=1)
    assert "red green" in texts(made.data)[made.puzzles[0].page]
    books = [
        typeset([puzzle], plan.PAPERS["a5"])
        for puzzle in (one, Puzzle.from_grid(["ba"], palette=one.palette))
    ]
    for pages in ("puzzle_pages", "answer_pages"):
        first, second = (grey(book.data, getattr(book, pages)[1], 3).astype(int) for book in books)
        assert (abs(first - second) > 100).sum() > 8


def test_white_paint_is_printed_in_a_colour_that_shows():
    made = nonobatch.book(CASES / "white-on-navy.json", jobs=1)
    assert "light blue (for white) yellow" in texts(made.data)[made.puzzles[0].page]
    pale = Puzzle.from_grid(["abc"], palette=("#ffffff", "#fffff0", "#70b0f0"), background="#000030")
    assert min(distance(*pair) for pair in combinations(("#ffffff", *on_bare_paper(pale).palette), 2)) > 90


def test_every_colour_of_a_full_palette_has_its_own_name_and_the_first_fifteen_their_own_mark():
    reds = tuple(f"#{255 - 2 * step:02x}0000" for step in range(32))
    puzzle = Puzzle.from_grid([nonobatch.puzzle.COLOR_SYMBOLS], palette=reds)
    assert len({entry.words for entry in key_of(puzzle, 300, 7).entries}) == 32
    assert len(set(list(marks_of(puzzle).values())[:15])) == 15


def test_credits_carry_licences_and_say_which_puzzles_were_changed(tmp_path):
    apple = next(nonobatch.read(MAGAZINE / "apple.non")).puzzle
    sent = [
        replace(apple, author="Al", copyright="", metadata={"license": "CC-BY-4.0"}),
        replace(slab(5, 5), metadata={"Licence": {"name": "GPL-2.0"}}),
    ]
    nonobatch.verify(sent, tmp_path / "checked", jobs=1)
    nonobatch.repair_all(tmp_path / "checked", tmp_path / "fixed", jobs=1)
    nonobatch.accept(tmp_path / "checked", 0)
    for folder in ("fixed", "checked"):
        made = nonobatch.book(tmp_path / folder, jobs=1)
        assert (
            "Al Puzzle 2. Licence: CC-BY-4.0 · Changed from the original "
            "Unnamed authors Puzzle 1. Licence: GPL-2.0 Every"
        ) in texts(made.data)[made.puzzles[-1].answer_page + 1]


def test_a_puzzle_repaired_alone_says_so_too(command, tmp_path):
    assert command("repair", MAGAZINE / "apple.non", "-o", tmp_path / "a.json").returncode == 0
    assert next(nonobatch.read(tmp_path / "a.json")).puzzle.metadata["adapted"] is True


def test_count_opens_with_a_single_dot_only_to_make_up_the_number():
    dot = Puzzle.from_grid(["#"], title="Dot")
    puzzles = [dot, slab(5, 5), slab(9, 9)]
    assert [each.name for each in nonobatch.book(puzzles, count=2, jobs=1).puzzles] == ["Slab 5", "Slab 9"]
    assert len(nonobatch.book(puzzles, count=3, jobs=1).puzzles) == 3


@pytest.mark.parametrize("colors", [1, 8])
def test_narrow_numbers_marks_and_givens_read_back_from_the_smallest_cells(tmp_path, colors):
    palette = ("#d02020", "#208020", "#ffd000", "#2040c0", "#ffffff", "#000000", "#f090c0", "#60d0d0")[
        :colors
    ]
    random, symbols = np.random.default_rng(0), list(nonobatch.puzzle.symbols_for(colors))
    grid = [
        "".join(random.choice(symbols, 30).repeat(random.choice([2, 10, 14, 18], 30)))[:34] for _ in range(12)
    ]
    givens = ["".join(cell if random.random() < 0.1 else "?" for cell in row) for row in grid]
    puzzle = Puzzle.from_grid(grid, palette=palette, givens=givens)
    book, page = typeset([puzzle], plan.PAPERS["a5"]), pypdfium2.PdfDocument.new()
    page.import_pages(pypdfium2.PdfDocument(book.data), [book.puzzle_pages[1] - 1])
    page.save(tmp_path / "a.pdf")
    (entry,) = nonobatch.read(tmp_path / "a.pdf")
    assert entry.puzzle and entry.puzzle.id == puzzle.id, entry.message
