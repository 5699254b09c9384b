from dataclasses import replace
from functools import partial

import pytest

import nonobatch
from nonobatch import Puzzle
from nonobatch.pages.files import sheets
from nonobatch.pages.lattice import prepare
from nonobatch.pages.originals import Original, Originals
from nonobatch.pages.printed import read_page
from nonobatch.pages.reading import read_file
from nonobatch.rendering.book.plan import PAPERS
from tests.conftest import ROOT
from tests.pages.support import PICTURE, PUZZLE, paint, pdf_of, puzzle_page, rule
from tests.pictures.test_book_in_print import typeset

COLORED = Puzzle.from_grid(
    ["aabbc", "a.bcc", "ccab.", "bbbbb", "aa.cc"],
    palette=("#ffffe0", "#c00000", "#000000"),
    givens=["a?b?c", "?.???", *["?????"] * 3],
)
WIDE = Puzzle.from_grid(
    ["#" * 44, "##.#" * 11, "." * 44, "#" * 30 + "." + "#" * 13, "#" * 44],
    givens=["##" + "?" * 42, "??." + "?" * 41, *["?" * 44] * 3],
)


LONG_BLOCKS = Puzzle.from_grid(
    ["a" * n + "b" * (25 - n) for n in (10, 11, 12, 13, 14, 15)], palette=("#2060ff", "#4a4a38")
)


def answer_page(canvas, picture):
    paint(canvas, picture)
    rule(canvas, 12, len(picture))


def test_a_proof_is_held_to_its_originals(tmp_path):
    nonobatch.write([replace(PUZZLE, title="Fox"), replace(COLORED, title="Flag")], tmp_path / "sent.jsonl")
    swapped = replace(PUZZLE, rows=((5, 3, 1), *PUZZLE.rows[1:]), goal=None)
    wrong = (*PICTURE[:3], "#####.######", *PICTURE[4:])
    pages = (
        puzzle_page,
        partial(puzzle_page, puzzle=swapped),
        *(
            partial(answer_page, picture=p)
            for p in (PICTURE, wrong, [row[::-1] for row in PICTURE], PICTURE[:-1])
        ),
    )
    (tmp_path / "proof.pdf").write_bytes(pdf_of(*pages))
    said = []
    result = nonobatch.verify(
        tmp_path / "proof.pdf",
        tmp_path / "out",
        original=tmp_path / "sent.jsonl",
        jobs=1,
        on_message=said.append,
    )
    misprint, answer, mirrored, cropped = result.flaws
    assert not result.passed and (misprint.name[:6], answer.name[:6]) == ("page 2", "page 4")
    assert misprint.message.endswith("(Fox): row 1 is printed 5 3 1, not 3 5 1")
    assert answer.message.endswith("(Fox) in 1 cell: row 4, column 6")
    assert "this answer is a mirror image of the solution of" in mirrored.message
    assert "this answer lacks an edge of the solution of" in cropped.message
    assert any(line.endswith("(Flag) was not found in print") for line in said)
    assert not nonobatch.verify(tmp_path / "out").passed

    nonobatch.report(tmp_path / "out", tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count("As printed") == 4
    (tmp_path / "proof.pdf").write_bytes(pdf_of(puzzle_page))
    nonobatch.report(tmp_path / "out", tmp_path / "later.html")
    assert "As printed" not in (tmp_path / "later.html").read_text()


def test_a_folder_made_without_originals_does_not_pass_a_misprint_with_them(tmp_path):
    nonobatch.write([COLORED], tmp_path / "sent.json")
    (proof := tmp_path / "proof.pdf").write_bytes(pdf_of(puzzle_page))
    assert nonobatch.verify(proof, tmp_path / "out", jobs=1).passed
    assert not nonobatch.verify(tmp_path / "out", original=tmp_path / "sent.json", jobs=1).passed
    with pytest.raises(nonobatch.ResultsError):
        nonobatch.verify(proof, tmp_path / "out", original=tmp_path / "sent.json", jobs=1)


def test_no_proof_vouches_for_itself_or_for_the_next(tmp_path):
    nonobatch.write([PUZZLE], tmp_path / "sent" / "fox.json")
    swapped = partial(puzzle_page, puzzle=replace(PUZZLE, rows=((5, 3, 1), *PUZZLE.rows[1:]), goal=None))
    (first := tmp_path / "sent" / "first.pdf").write_bytes(pdf_of(swapped))
    (second := tmp_path / "second.pdf").write_bytes(pdf_of(swapped, lambda _: None))

    def flaw(proof, original):
        said = []
        (found,) = nonobatch.verify(proof, original=original, jobs=1, on_message=said.append).flaws
        assert "No printed answer was recognised, so none was checked." in said
        return found

    assert "row 1 is printed 5 3 1" in flaw(second, tmp_path / "sent").message
    assert "read from this same file" in flaw(first, first).message
    assert flaw(second, first).verdict != "invalid"  # a PDF that is named is taken at the user's word


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({"givens": None}, "the cell in row 1, column 1 is not given as in the original"),
        ({"row_colors": ((1, 3, 2), *COLORED.row_colors[1:])}, "row 1 has a number in another colour"),
        (
            {"rows": COLORED.rows[1:], "row_colors": COLORED.row_colors[1:], "givens": None},
            "the grid is 5x4, not 5x5",
        ),
    ],
)
def test_each_kind_of_difference_is_named(change, difference):
    originals = Originals([Original("fox", PUZZLE, None), Original("flag", COLORED, None)])
    assert f"the closest is flag: {difference}" in originals.misprint(replace(COLORED, goal=None, **change))


def test_no_swatch_of_a_key_is_taken_for_an_answer():
    (cottage,) = (entry.puzzle for entry in nonobatch.read(ROOT / "datasets" / "colour" / "cottage.non"))
    book = typeset([cottage], PAPERS["a5"])
    originals = Originals([Original("cottage", cottage, cottage.goal)])
    assert [each.doubt for each in read_file(book.data, originals)] == [""] and originals.answered


def test_a_digit_is_read_both_narrow_and_wide():
    (whale,) = (entry.puzzle for entry in nonobatch.read(ROOT / "datasets" / "magazine" / "whale.non"))
    whale = Puzzle.from_grid(whale.goal)
    book = typeset([whale], PAPERS["6x9"])
    (sheet,) = sheets(book.data, book.puzzle_pages[1])
    assert [each.doubt or each.puzzle.id for each in read_page(prepare(sheet.pixels))] == [whale.id]


def test_a_dark_answer_is_no_puzzle():
    assert read_file((ROOT / "tests" / "pages" / "cases" / "dark-answer.png").read_bytes()) == []


@pytest.mark.parametrize("paper", PAPERS)
def test_our_own_book_reads_back_exactly(tmp_path, paper):
    nonobatch.write([PUZZLE, COLORED, WIDE, LONG_BLOCKS], sent := tmp_path / "sent.jsonl")
    nonobatch.book(sent, tmp_path / "book.pdf", paper=paper, jobs=1)
    said = []
    result = nonobatch.verify(tmp_path / "book.pdf", original=sent, jobs=1, on_message=said.append)
    assert [flaw.message for flaw in result.flaws] == []
    assert result.passed and sum(result.counts.values()) == 4
    assert not [line for line in said if line.startswith("warning")]
