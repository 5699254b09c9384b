"""The page's shell and its editor, in a real browser against the real server."""

import io
import json
import re
from dataclasses import replace

import pytest
from PIL import Image
from playwright.sync_api import Error, expect

import nonobatch
from benchmarks.photographs import photograph
from nonobatch import Puzzle
from nonobatch.formats import read_one
from nonobatch.formats.reading import Reading
from nonobatch.formats.writing import WRITERS
from tests.browser.support import (
    ANCHOR,
    CORNER,
    DATASETS,
    HOUSE,
    REFUSED,
    SUN,
    TEAPOT,
    Editor,
    drop,
    scrolls_sideways,
)

HOSTILE = "</title><img src=x onerror=alert(1)><script>alert(2)</script> \"'&amp; ../${x}"

# Each answer waits until its function in `held` is called, even if the page aborts the request. That function
# gives the answer's verdict once the page has dealt with it: promises run before the next task does.
HOLD_ANSWERS = """() => {
  const { fetch } = window;
  window.held = [];
  window.fetch = (url, options) => new Promise((answer) => held.push(async () => {
    const text = await (await fetch(url, { ...options, signal: null })).text();
    answer({ ok: true, text: async () => text });
    await new Promise((nextTask) => setTimeout(nextTask));
    return JSON.parse(text).verdict;
  }));
}"""


@pytest.fixture
def editor(server, visit):
    return Editor(visit(server, "#/editor"))


def painted(editor):
    return editor.drawn(".board-painted")


def saved_puzzle(editor, format="json"):
    return read_one(editor.save(format).path(), Reading(format)).puzzle


def test_the_address_bar_holds_the_view(server, visit):
    page = visit(server)
    current = page.locator("#masthead [aria-current=page]")
    expect(current).to_have_text("Collections")
    page.get_by_role("link", name="Editor", exact=True).click()
    expect(page.locator("main > .editor")).to_be_visible()
    page.reload()
    expect(current).to_have_text("Editor")
    page.go_back()
    expect(current).to_have_text("Collections")
    page.goto(f"{server.url}/#/nowhere")
    expect(page.locator(".failure")).to_contain_text("There is no such view")


def test_click_drag_and_rectangle_paint_and_the_clues_follow(editor):
    editor.await_verdict("waiting")
    editor.drag((0, 0))
    editor.drag((0, 2), (0, 6))  # in one jump, which must leave no gap
    editor.press("Rectangle")
    editor.drag((2, 1), (6, 6), (3, 3))
    editor.press("Pen")
    editor.drag((0, 4))
    editor.drag((3, 3), button="right")
    assert [row[:8] for row in editor.picture()[:5]] == [
        "#.##.##.",
        "........",
        ".###....",
        ".##.....",
        "........",
    ]
    assert editor.clues("row")[:4] == ["1 2 2", "0", "3", "2"]
    assert editor.clues("column")[:4] == ["1", "2", "1 2", "1 1"]
    editor.await_verdict(nonobatch.solve(Puzzle.from_grid(editor.picture())).verdict)

    before = editor.surface.locator(".board-grid").bounding_box()
    editor.drag((9, 0), (9, 14))
    for column in (1, 3, 5):
        editor.drag((9, column))
    editor.drag((9, 7), (10, 7), (10, 9), (9, 9), release=False)  # the clue outgrows its room
    assert editor.surface.locator(".board-grid").bounding_box() == before
    editor.page.keyboard.press("Escape")
    editor.page.mouse.up()
    assert editor.clues("row")[9] == "1 1 1 9"


def test_every_kind_of_change_is_undone_and_redone(editor):
    page = editor.page
    editor.open(CORNER)

    def state():
        swatches = page.locator(".swatch").evaluate_all("all => all.map((each) => each.style.cssText)")
        return (
            editor.clues("row"),
            editor.clues("column"),
            editor.given(),
            editor.title.input_value(),
            swatches,
        )

    def type_clue():
        editor.press("Type clues")
        page.get_by_label("Row 3", exact=True).press_sequentially("1a 1b")

    states = [state()]
    for change in (
        lambda: editor.drag((2, 0), (2, 2)),
        lambda: (editor.press("Given cell"), editor.drag((0, 0))),
        lambda: (page.get_by_label("Width").fill("4"), page.keyboard.press("Tab")),
        lambda: editor.title.press_sequentially("ed"),
        lambda: editor.press("Add colour"),
        lambda: page.get_by_label("Change").fill("#123456"),
        type_clue,
        lambda: editor.press("Remove colour"),
        lambda: (editor.press("New"), editor.press("Start"), editor.replace_unsaved()),
    ):
        change()
        assert state() != states[-1]
        states.append(state())
    for earlier in states[-2::-1]:
        page.keyboard.press("Control+z")
        assert state() == earlier
    for later in states[1:]:
        page.keyboard.press("Control+Shift+z")
        assert state() == later
    expect(page.get_by_role("button", name="Redo")).to_be_disabled()


def test_colours_and_given_cells_reach_the_saved_file(editor):
    editor.open(replace(CORNER, metadata={"issue": 7}))
    editor.press("Add colour")
    editor.drag((0, 1), (0, 2))
    editor.press("Given cell")
    editor.drag((0, 2))
    editor.drag((2, 2))
    editor.await_verdict("unique")
    saved, palette = saved_puzzle(editor), ("#000000", "#d62f2f")
    assert editor.picture(palette) == ("abb", "a..", "...")
    assert saved == Puzzle.from_grid(
        editor.picture(palette), palette=palette, givens=("??b", "???", "??."), title="Corner"
    )
    assert saved.metadata == {"issue": 7}
    editor.press("Save as")
    expect(editor.page.locator("option[value=nin]")).to_have_text(".nin: cannot hold colours")


def test_typed_clues_are_solved_and_a_typo_hides_the_verdict(editor):
    page = editor.page
    editor.open(CORNER)
    editor.press("Type clues")
    page.get_by_label("Row 1", exact=True).select_text()
    page.keyboard.type("3\n1, 1\n0\n2\n1\n1")
    editor.await_verdict("unsolvable")
    editor.drag((0, 0))  # it would replace the clues
    assert editor.clues("row") == ["3", "1 1", "0"]
    page.get_by_label("Column 3", exact=True).fill("2")
    editor.await_verdict("unique")
    assert editor.picture() == ("###", "#.#", "...")
    page.get_by_label("Column 3", exact=True).fill("2x")
    expect(editor.panel).to_contain_text("Column 3: there is no colour x")
    editor.await_verdict("waiting")
    page.get_by_label("Column 3", exact=True).fill("2")
    editor.await_verdict("unique")
    editor.drag((2, 0))
    assert editor.picture() == ("###", "#.#", "#..")

    page.context.grant_permissions(["clipboard-write"])
    page.evaluate("navigator.clipboard.writeText('1\\r\\n2\\r\\n1 1\\r\\n')")
    page.get_by_label("Row 3", exact=True).press("Control+v")
    assert editor.clues("row") == ["3", "1 1", "1", "2", "1 1"]


def test_ambiguous_cells_are_marked_and_one_click_cures_them(editor):
    mapped = nonobatch.solve(SUN, analyze=True).row["ambiguity_map"]
    editor.open(SUN)
    for fix in ("Give cells away", "Change the picture"):
        editor.await_verdict("multiple")
        expect(editor.panel).to_contain_text("16 cells are ambiguous")
        assert editor.ambiguous() == {(r, c) for r in range(15) for c in range(15) if mapped[r][c] == "?"}
        editor.press(f"Apply: {fix}")
        editor.await_verdict("unique")
        assert not editor.ambiguous()
        mended = saved_puzzle(editor)
        assert nonobatch.find_stall(mended).solved
        assert (mended.clues == SUN.clues) == (fix == "Give cells away") == (mended.givens is not None)
        editor.press("Undo")


def test_a_stall_and_a_mistyped_clue_are_shown_with_their_fixes(editor):
    editor.open(ANCHOR)
    expect(editor.panel.locator(".grade")).to_contain_text("lookahead")
    editor.await_verdict("too-hard")
    expect(editor.panel).to_contain_text("Line logic stalls")
    assert editor.stalled() == set(nonobatch.find_stall(ANCHOR).cells)
    editor.press("Apply: Give cells away")
    expect(editor.panel.locator(".grade")).to_contain_text(re.compile("simple|line"))

    editor.save("json")
    editor.open(TEAPOT)
    editor.await_verdict("unsolvable")
    expect(editor.panel).to_contain_text("Row 11: 4 13 2 → 4 12 2")
    editor.press("Apply: Rewrite clues")
    editor.await_verdict("unique")
    assert editor.picture() == TEAPOT.goal


def test_a_late_answer_is_never_shown_beside_a_newer_grid(editor):
    page = editor.page
    editor.open(Puzzle.from_grid(["#.", ".."]))
    editor.await_verdict("unique")
    page.evaluate(HOLD_ANSWERS)

    editor.drag((1, 1), release=False)  # two solutions
    assert editor.panel.locator(".verdict").get_attribute("data-state") == "checking"
    page.mouse.up()
    editor.drag((0, 1))  # one again
    assert page.evaluate("held[0]()") == "multiple"
    assert editor.panel.locator(".verdict").get_attribute("data-state") == "checking"
    assert not editor.ambiguous()
    page.evaluate("held[1]()")
    editor.await_verdict("unique")


def test_test_solving_with_marks_hints_and_the_explanation(editor):
    page = editor.page
    editor.open(HOUSE)
    editor.press("Test-solve")
    panel = page.get_by_role("region", name="Test-solve")
    assert not painted(editor)
    wrong = (0, HOUSE.goal[0].index("."))
    editor.drag(wrong)
    editor.press("Cross")
    editor.drag((0, 9))
    assert (painted(editor), editor.drawn(".board-blank")) == ({wrong}, {(0, 9)})
    editor.press("By row")
    editor.press("Erase 1 wrong cell")
    assert not painted(editor)
    editor.press("Start again")

    state = None
    for axis in ("row", "column"):
        expected = nonobatch.hint(HOUSE, state, axis=axis)
        editor.press(f"By {axis}")
        expect(panel).to_contain_text(expected.steps[-1].message)
        state = expected.grid
        assert editor.picture() == tuple(row.replace("?", ".") for row in state)
    page.keyboard.press("Control+z")
    assert editor.picture() != tuple(row.replace("?", ".") for row in state)

    steps = nonobatch.explain(HOUSE).steps
    for button, step in (("Step through the solution", 0), ("Next", 1), ("Back", 0)):
        editor.press(button)
        expect(panel).to_contain_text(steps[step].message)
    page.get_by_label("Step", exact=True).press("End")
    expect(panel.get_by_role("heading", name="Solved", exact=True)).to_be_visible()
    assert editor.picture() == HOUSE.goal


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


def test_each_tabs_unsaved_work_survives_a_reload_and_the_closing_of_every_tab(editor):
    def new_tab():
        (page := editor.page.context.new_page()).goto(address)
        return Editor(page)

    address = editor.page.url
    editor.open(CORNER)
    expect(editor.unsaved).to_be_hidden()
    editor.drag((2, 2))
    editor.page.get_by_label("Should be solvable by").select_option("simple")
    editor.page.reload()
    expect(editor.unsaved).to_be_visible()
    expect(editor.page.get_by_label("Should be solvable by")).to_have_value("simple")
    other = new_tab()
    other.drag((1, 1))
    other.page.goto("about:blank")
    editor.page.bring_to_front()
    editor.page.reload()
    assert editor.picture() == ("##.", "#..", "..#")
    editor.page.goto("about:blank")

    last = new_tab()
    assert last.picture() == ("##.", "##.", "..#")
    last.press("Bring it back")
    last.replace_unsaved()
    assert last.picture() == ("##.", "#..", "..#")
    expect(last.page.locator(".other-drafts .note")).to_have_count(0)
    for _ in range(3):
        last.press("Undo")
    assert last.picture() == CORNER.goal


def test_the_keyboard_paints_and_zooms(editor):
    editor.open(Puzzle.from_grid(["...."] * 4))
    editor.surface.focus()
    keyboard = editor.page.keyboard
    for key in ("Space", "ArrowDown", "Shift+End", "Delete", "Home", "g", "ArrowDown"):
        keyboard.press(key)
    editor.page.get_by_role("button", name="Rectangle").press("Enter")
    editor.surface.focus()
    for key in ("Space", "ArrowRight", "ArrowDown", "Space"):
        keyboard.press(key)
    assert editor.picture() == ("#...", "###.", "##..", "##..")
    assert editor.given() == {(1, 0)}
    expect(editor.page.locator("[aria-live]")).to_have_text("Row 4, column 2: filled")
    grid = editor.surface.locator(".board-grid")
    width = grid.bounding_box()["width"]
    keyboard.press("+")
    assert grid.bounding_box()["width"] > width
    editor.drag((0, 3))
    assert editor.picture()[0] == "#..#"
    editor.press("Zoom out")
    assert grid.bounding_box()["width"] == width


def test_one_finger_paints_on_a_phone_and_two_do_not(server, visit):
    editor = Editor(page := visit(server, "#/editor", device="phone"))
    screen = page.context.new_cdp_session(page)

    def touch(kind, *cells):
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(editor.places(*cells))]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    for step in (("touchStart", (1, 1)), ("touchMove", (3, 1)), ("touchMove", (5, 1)), ("touchEnd",)):
        touch(*step)
    for step in (("touchStart", (8, 8)), ("touchStart", (8, 8), (10, 10)), ("touchEnd",)):
        touch(*step)
    editor.await_verdict("unique")
    editor.press("Scroll")
    page.touchscreen.tap(*editor.places((12, 12))[0])
    assert painted(editor) == {(row, 1) for row in range(1, 6)}
    assert not scrolls_sideways(page)


def test_a_hostile_title_stays_text(editor):
    page = editor.page
    editor.choose(
        "Open", (f"{HOSTILE[:30]}.nonpack", nonobatch.write([replace(CORNER, title=HOSTILE), HOUSE]))
    )
    expect(page.locator("dialog option").first).to_contain_text(HOSTILE)
    page.locator("dialog").get_by_role("button", name="Open").click()
    expect(page).to_have_title(f"{HOSTILE} · nonobatch")
    page.reload()
    expect(editor.title).to_have_value(HOSTILE)
    download = editor.save("json")
    assert re.fullmatch(r"[\w-]+\.json", download.suggested_filename)
    assert json.loads(download.path().read_bytes())["title"] == HOSTILE
    assert page.locator("main img, body script").count() == 0


def test_the_policy_refuses_markup(server, visit):
    page = visit(server, allow=["Trusted"])
    assert "unsafe" not in server.http.get("/").headers["content-security-policy"]
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("() => { document.body.innerHTML = '<b>'; }")
