"""What the editor says of a puzzle: its verdict, its fixes and hints."""

import re

from playwright.sync_api import expect

import nonobatch
from nonobatch import Puzzle
from tests.browser.support import (
    ANCHOR,
    CORNER,
    HOUSE,
    SUN,
    TEAPOT,
)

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
        mended = editor.saved_puzzle()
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
    assert not editor.painted()
    wrong = (0, HOUSE.goal[0].index("."))
    editor.drag(wrong)
    editor.press("Cross")
    editor.drag((0, 9))
    assert (editor.painted(), editor.drawn(".board-blank")) == ({wrong}, {(0, 9)})
    editor.press("By row")
    editor.press("Erase 1 wrong cell")
    assert not editor.painted()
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
