"""No work is changed or lost without a word."""

from playwright.sync_api import expect

from deploy.local_cluster import wait_for
from tests.browser.support import CORNER, DATASETS, HOUSE, PAIR, Editor, button, drop
from tests.cluster.puzzles import titled


def test_a_mistyped_clue_stays_until_it_is_corrected(server, visit, device):
    editor = Editor(page := visit(server, "#/editor", device=device))
    editor.open(CORNER)
    editor.press("Type clues")
    first, second = (page.get_by_label(f"Row {number}", exact=True) for number in (1, 2))
    assert not first.get_attribute("inputmode")  # the number pad of iOS has no space
    first.fill("2 l")
    second.fill("")
    second.fill("1")
    page.reload()
    expect(first).to_have_value("2 l")
    editor.await_verdict("waiting")
    editor.press("Save as")
    expect(page.locator(".toast-error")).to_contain_text("Not saved. Row 1")
    expect(editor.unsaved).to_be_visible()
    editor.press("Test-solve")
    expect(page.locator(".solving h2")).to_have_text("A clue cannot be read")
    editor.press("Type clues")
    first.fill("2")
    editor.await_verdict("unique")


def test_a_paste_keeps_its_good_lines_and_half_a_puzzle_gets_no_fix(server, visit):
    editor = Editor(page := visit(server, "#/editor"))
    editor.press("Type clues")
    page.context.grant_permissions(["clipboard-write"])
    page.evaluate("navigator.clipboard.writeText('1\\n2 x\\n3 1')")
    page.get_by_label("Row 1", exact=True).press("Control+v")
    assert editor.clues("row")[:3] == ["1", "0", "3 1"]
    expect(page.locator("[aria-invalid=true]")).to_have_value("2 x")
    page.get_by_label("Row 2", exact=True).fill("2")
    expect(editor.panel).to_contain_text("The columns have no clues")


def test_unsaved_work_is_replaced_only_by_consent_and_test_solving_survives_a_reload(server, visit, device):
    editor = Editor(page := visit(server, "#/editor", device=device))
    editor.open(CORNER)
    editor.title.fill("Mine")
    editor.save("nin")
    expect(page.locator(".toast-error")).to_contain_text("the title of 1 puzzle")
    page.locator(".toast").click()
    editor.choose("Open", DATASETS / "magazine" / "house.non")
    editor.press("Go back")
    expect(editor.title).to_have_value("Mine")
    editor.choose("Open", DATASETS / "magazine" / "house.non")
    editor.replace_unsaved()
    assert editor.picture() == HOUSE.goal

    editor.press("Add colour")
    page.get_by_label("Change").fill("#000000")
    expect(page.locator(".toast-error")).to_contain_text("Another colour has that shade")
    expect(page.get_by_label("Change")).to_have_value("#d62f2f")
    editor.press("Test-solve")
    page.reload()
    expect(page.get_by_role("region", name="Test-solve")).to_be_visible()
    assert not editor.drawn(".board-painted")


def test_a_picture_is_not_called_saved_if_the_file_cannot_give_it_back(server, visit):
    editor = Editor(page := visit(server, "#/editor"))
    editor.drag((0, 0))
    editor.await_verdict("unique")
    editor.save("nin")
    expect(editor.unsaved).to_be_hidden()
    editor.drag((1, 1))  # the clues now fit the other diagonal too
    editor.save("nin")
    expect(page.locator(".toast-error")).to_contain_text("no place for the picture")
    expect(editor.unsaved).to_be_visible()
    editor.save("non")
    expect(editor.unsaved).to_be_hidden()


def test_a_double_click_presses_one_button_and_a_drop_on_a_run_is_offered_its_own(server, visit):
    server.wait(run := server.submit([PAIR, titled("Easy")], require="line"))
    page = visit(server, f"#/collections?run={run}")
    held = []
    page.route("**/fixes?*", lambda route: held.append(route), times=1)
    button(page, "Accept 1 fix").dblclick()
    expect(button(page, "Stop")).to_be_visible()
    wait_for(lambda: page.evaluate("true") and held, "the request")  # a call lets the route's handler run
    held[0].fulfill(json={"accepted": 0, "left": 1, "next": 0})  # as if that round had ended early
    expect(page.locator(".outcome h2")).to_have_text("All 2 puzzles pass as mended")
    button(page, "Undo all fixes").click()
    button(page, "Go back").click()

    drop(page, DATASETS / "magazine" / "house.non")
    button(page, "Check it").click()
    expect(page.locator("h1")).to_have_text("house.non")
    expect(page.locator("header p")).to_contain_text("by line logic")
    assert server.status(run)["passed"]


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
