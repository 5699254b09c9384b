"""Opening one puzzle of the report, and replaying it."""

import pytest
from playwright.sync_api import expect

from nonobatch.rendering.report import replays
from nonobatch.results.reader import read_rows
from nonobatch.server.routes.results import REPORT_POLICY
from tests.browser.chromium import DEVICES, SIDEWAYS
from tests.report.reading import grid_on, marked_cells, marked_numbers, names, open_replay, table_row, texts
from tests.report.support import SWITCH, solved_row, stored, unreadable_row


def solution_of(folder, name):
    return next(row["solution"] for row in read_rows(folder) if row["name"] == name)


def test_every_row_opens_even_without_a_replay(report_on, tmp_path, monkeypatch):
    monkeypatch.setattr(replays, "MOST_REPLAYS", 1)
    grids = [["#" * (n + 1) + ".", "." * (n + 1) + "#"] for n in (0, 1, 70)]
    rows = [solved_row(n, grid, name=f"p{n}") for n, grid in enumerate(grids)]
    page = report_on(stored(tmp_path / "run", [*rows, unreadable_row(3, "bad", "no clues")]))
    assert page.locator("td.links a[href^='#replay']").count() == 1
    for n, grid in enumerate(grids):
        table_row(page, f"p{n}").locator(".verdict").click()
        assert grid_on(page, empty=".") == grid
        assert texts(page, "#board .board-row-clues text") == [str(len(grid[0]) - 1), "1"]
        page.click("#close")
        page.wait_for_selector("#board .board-grid", state="detached")
    table_row(page, "bad").locator(".verdict").click()
    expect(page.locator("#viewer-caption")).to_have_text("No clues.")


def test_the_replay_steps_both_ways_and_ends_at_the_solution(visit, magazine, magazine_report):
    page = visit(magazine_report)
    open_replay(page, "Bicycle")

    def after(button):
        page.click(f"#step-{button}")
        return grid_on(page), page.text_content("#sentence")

    first, second = after("on"), after("on")
    assert first[0] != second[0] and first[1] != second[1] and after("back") == first
    assert after("end")[0] == solution_of(magazine, "Bicycle")
    assert "only solution" in page.text_content("#ending")
    assert set("".join(after("start")[0])) == {"?"}
    page.keyboard.press("Escape")
    page.locator(".card", has_text="Whale").get_by_text("Replay").click()
    expect(page.locator("#viewer-name")).to_have_text("Whale")
    page.click("#step-end")
    assert "no solution" in page.text_content("#ending")


def test_arrow_keys_work_straight_after_a_replay_link(visit, magazine_report):
    page = visit(magazine_report)
    open_replay(page, "Anchor")
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert page.text_content("#step-count").startswith("Step 2 of")
    page.focus("#step")
    page.keyboard.press("ArrowRight")
    assert page.input_value("#step") == "3"


def test_after_back_the_controls_agree_with_the_table_and_the_board(visit, magazine_report):
    page = visit(magazine_report)
    page.fill("#search", "duck")
    page.select_option("#verdict", "unique")
    page.click("th[data-key=name]")
    open_replay(page, "Duck")
    page.click("#step-on")
    page.click("#step-on")
    board = grid_on(page)
    page.goto("about:blank")
    page.go_back()
    assert grid_on(page) == board and page.input_value("#step") == "2"
    assert page.text_content("#replayed option:checked").startswith("Duck (")
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    assert (page.input_value("#search"), page.input_value("#verdict")) == ("duck", "unique")
    assert names(page) == ["Duck", "Duck facing right"]
    assert page.get_attribute("th[data-key=name]", "aria-sort") == "ascending"


def test_the_viewer_works_in_the_servers_sandbox(browser, magazine_report):
    with browser.new_context(offline=True) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        headers = {"Content-Security-Policy": REPORT_POLICY, "Content-Type": "text/html"}
        page.route("**/*", lambda route: route.fulfill(body=magazine_report.read_bytes(), headers=headers))
        page.goto("http://localhost/report")  # answered by the route above
        open_replay(page, "House")
        page.click("#to-solution")
        expect(page.locator("#viewer-caption")).to_be_visible()
        page.click("#close")
        page.wait_for_url("**/report")
        assert not problems


def test_a_phone_shows_legible_clues_the_sentence_and_each_name_with_its_verdict(visit, magazine_report):
    page = visit(magazine_report, "phone")
    row = table_row(page, "Bicycle")
    row.scroll_into_view_if_needed()
    for part in (".name", ".verdict .badge"):
        expect(row.locator(part)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    open_replay(page, "Bicycle")
    page.click("#step-on")
    for part in ("#sentence", "#step-on", "#board .board-view"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    clue = page.locator("#board .board-clue text").first
    pixels = "text => text.getAttribute('font-size') * text.getScreenCTM().a"
    assert (before := clue.evaluate(pixels)) >= 11
    page.locator("#board").get_by_label("Zoom in").click()
    assert clue.evaluate(pixels) > before


def test_a_flaw_card_numbers_its_lines_and_marks_the_clue_at_fault(visit, magazine_report):
    card = visit(magazine_report).locator(".card", has_text="Teapot")
    card.scroll_into_view_if_needed()
    sheet = card.locator("figure").first
    assert marked_numbers(sheet.locator(".board-row-clues")) == ["4", "13", "2"]
    assert marked_numbers(sheet.locator(".board-row-numbers")) == ["11"]
    assert texts(sheet, ".board-column-numbers text")[:3] == ["1", "2", "3"]
    assert marked_cells(sheet.locator(".board-grid")) == []


@pytest.mark.parametrize("device", DEVICES)
def test_a_double_click_opens_a_row_and_its_ambiguous_cells_are_marked(report_on, tmp_path, device):
    page = report_on(stored(tmp_path / "run", [solved_row(0, *SWITCH)]), device)
    table_row(page, "puzzle").locator(".verdict").click()
    assert marked_cells(page.locator("#board .board-grid")) == [[1, 1], [1, 2], [2, 1], [2, 2]]
    page.keyboard.press("Escape")
    page.wait_for_selector("#board .board-grid", state="detached")
    table_row(page, "puzzle").locator(".size").click()
    page.wait_for_selector("#board .board-grid")
    # The second click lands on what has opened: on a laptop its backdrop, and on a phone perhaps Close.
    page.mouse.move(5, 700) if device == "laptop" else page.hover("#close")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.locator("#viewer").is_visible()


@pytest.mark.parametrize("device", DEVICES)
def test_a_large_puzzle_opens_on_its_picture(report_on, tmp_path, device):
    grid = ["." * 200] * 150 + ["." * 170 + "#" + "." * 29] + ["." * 200] * 49
    page = report_on(stored(tmp_path / "run", [solved_row(0, grid)]), device)
    table_row(page, "puzzle").locator(".verdict").click()
    expect(page.locator("#board .board-painted")).to_be_in_viewport()


def test_a_phone_held_sideways_shows_the_sentence(visit, magazine_report):
    page = visit(magazine_report)
    page.set_viewport_size(SIDEWAYS)
    open_replay(page, "Bicycle")
    page.click("#step-on")
    for part in ("#sentence", "#step-on", "#board .board-view"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
