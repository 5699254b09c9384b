"""Painting in the editor, by mouse, keyboard and touch, and undoing it."""

from playwright.sync_api import expect

import nonobatch
from nonobatch import Puzzle
from tests.browser.support import (
    CORNER,
    Editor,
    scrolls_sideways,
)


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
    assert editor.painted() == {(row, 1) for row in range(1, 6)}
    assert not scrolls_sideways(page)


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
