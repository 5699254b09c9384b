"""Files that cannot be read, or only in part."""

import io

import pytest
from PIL import Image

import nonobatch
from nonobatch import pages
from nonobatch.errors import InputError
from nonobatch.pages import files
from tests.pages.support import (
    PUZZLE,
    image_of,
    pdf_of,
    puzzle_page,
)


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


@pytest.mark.parametrize(("left", "is_cut"), [(20, False), (60, True)])
def test_a_page_is_read_as_it_will_be_trimmed(read, left, is_cut):
    (entry,) = read(pdf_of(puzzle_page, trimBox=(left, 9, 251, 211)))
    assert "cut off" in entry.message if is_cut else entry.puzzle.id == PUZZLE.id
