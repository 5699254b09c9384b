"""Opening files, pictures and scans in the editor, and saving from it."""

import io
from dataclasses import replace

from PIL import Image
from playwright.sync_api import expect

import nonobatch
from benchmarks.photographs import photograph
from nonobatch import Puzzle
from nonobatch.formats.writing import WRITERS
from tests.browser.support import (
    CORNER,
    DATASETS,
    HOUSE,
    REFUSED,
    Editor,
    drop,
)


def test_colours_and_given_cells_reach_the_saved_file(editor):
    editor.open(replace(CORNER, metadata={"issue": 7}))
    editor.press("Add colour")
    editor.drag((0, 1), (0, 2))
    editor.press("Given cell")
    editor.drag((0, 2))
    editor.drag((2, 2))
    editor.await_verdict("unique")
    saved, palette = editor.saved_puzzle(), ("#000000", "#d62f2f")
    assert editor.picture(palette) == ("abb", "a..", "...")
    assert saved == Puzzle.from_grid(
        editor.picture(palette), palette=palette, givens=("??b", "???", "??."), title="Corner"
    )
    assert saved.metadata == {"issue": 7}
    editor.press("Save as")
    expect(editor.page.locator("option[value=nin]")).to_have_text(".nin: cannot hold colours")


def test_a_dropped_picture_becomes_a_puzzle(server, visit):
    editor = Editor(visit(server, "#/editor", allow=[REFUSED]))
    editor.choose("From picture", ("notes.png", b"not an image"))
    expect(editor.page.get_by_role("alert")).to_contain_text("Not an image that can be read")
    editor.press("Cancel")
    drawing = DATASETS / "drawings" / "hedgehog.png"
    drop(editor.page, drawing)
    editor.page.get_by_label("Longer side").fill("12")
    editor.press("Use this")
    editor.await_verdict("unique")
    assert editor.picture() == nonobatch.create(drawing, 12).puzzle.goal


def test_a_scan_is_read_within_dragged_corners_at_a_chosen_level(server, visit):
    editor = Editor(page := visit(server, "#/editor", allow=[REFUSED]))
    photo, file = photograph(1), io.BytesIO()
    photo.image.save(file, "JPEG")
    editor.choose("From scan", ("page.jpg", file.getvalue()))
    expect(page.get_by_role("alert")).to_be_visible()  # it is not 15x15
    box = page.locator(".frame img").bounding_box()
    scale = box["width"] / photo.image.width
    for handle, (x, y) in zip(page.locator(".corner").all(), photo.corners.tolist(), strict=True):
        handle.hover()
        page.mouse.down()
        page.mouse.move(box["x"] + x * scale, box["y"] + y * scale)
        page.mouse.up()
    page.get_by_label("Cells across").fill(str(len(photo.grid[0])))
    with page.expect_request(lambda request: f"x{len(photo.grid)}&corners=" in request.url):
        page.get_by_label("Cells down").fill(str(len(photo.grid)))
    expect(page.get_by_role("button", name="Use this")).to_be_enabled()
    chosen = page.get_by_label("Level").input_value()
    page.get_by_label("Level").fill("1")
    expect(page.locator(".preview .board-grid, .reading .problem")).to_be_visible()
    expect(page.locator(".preview .board-painted")).to_have_count(0)
    page.get_by_label("Level").fill(chosen)
    editor.press("Use this")
    assert editor.picture() == photo.grid


def test_it_saves_in_every_format_and_as_pictures(editor):
    editor.open(HOUSE)
    for name in WRITERS:
        (entry,) = nonobatch.read(editor.save(name).path())
        assert entry.puzzle.clues == HOUSE.clues, name
    picture = editor.save("Solution as PNG")
    assert (picture.suggested_filename, Image.open(picture.path()).format) == ("house.png", "PNG")
    assert editor.save("Puzzle as SVG").path().read_bytes() == nonobatch.render(HOUSE).data
    assert editor.save("Puzzle and answer as PDF").path().read_bytes().startswith(b"%PDF")


def test_a_dropped_pack_offers_its_puzzles_and_a_bad_file_changes_nothing(server, visit, tmp_path):
    editor = Editor(page := visit(server, "#/editor", allow=[REFUSED]))
    (pack := tmp_path / "two.nonpack").write_bytes(nonobatch.write([CORNER, HOUSE]))
    drop(page, pack)
    page.get_by_label("2 puzzles in two.nonpack").select_option(label="House (10\N{MULTIPLICATION SIGN}10)")
    page.locator("dialog").get_by_role("button", name="Open").click()
    expect(editor.title).to_have_value("House")
    editor.choose("Open", ("bad.non", b"width 2\nheight 2\nrows\nx\n"))
    expect(page.locator(".toast-error")).to_contain_text("bad.non")
    for paths in ([tmp_path], [pack, DATASETS / "magazine" / "sun.non"]):
        page.locator(".toast").click()
        drop(page, *paths)
        expect(page.locator(".toast-error")).to_contain_text("one file at a time")
    assert editor.picture() == HOUSE.goal
