"""What belongs together is on a small screen together."""

from playwright.sync_api import expect

from nonobatch.formats import read_one
from tests.browser.chromium import SIDEWAYS
from tests.browser.support import DATASETS, REFUSED, Editor, button, ruled_grid, scrolls_sideways

IS_ON_TOP = """(element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  const shares = Array.from({ length: 9 }, (_, at) => (at + 1) / 10);
  const isOn = (across, down) =>
    element.contains(document.elementFromPoint(x + width * across, y + height * down));
  return shares.every((across) => shares.every((down) => isOn(across, down)));
}"""
MARK_IS_IN_VIEW = """(surface) => {
  const grid = surface.querySelector(".board-grid");
  const mark = grid.querySelector(".board-marked-cells[stroke='#00a862']").getPointAtLength(0);
  const { x, y } = new DOMPoint(mark.x + 8, mark.y + 8).matrixTransform(grid.getScreenCTM());
  return grid.contains(document.elementFromPoint(x, y));
}"""


def each_way_up(page, device):
    yield
    if device == "phone":
        page.set_viewport_size(SIDEWAYS)
        yield


def test_no_button_is_covered_and_a_hint_is_seen_with_its_cells(server, visit, device):
    editor = Editor(page := visit(server, "#/editor", device=device))
    editor.open(read_one(DATASETS / "magazine" / "bicycle.non").puzzle)
    (remove := page.get_by_label("Remove colour")).scroll_into_view_if_needed()
    assert remove.evaluate(IS_ON_TOP)
    editor.press("Test-solve")
    words = page.locator(".solving .words p").first
    for _ in each_way_up(page, device):
        with page.expect_response("**/v1/hint?*"):
            editor.press("Easiest")
        expect(page.locator(".solving")).to_have_attribute("aria-busy", "false")
        expect(words).to_be_in_viewport(ratio=0.9)
        assert editor.surface.evaluate(MARK_IS_IN_VIEW)
        assert page.locator(".solving").evaluate(IS_ON_TOP)


def test_what_is_said_of_a_scan_is_beside_its_button(server, visit, device):
    editor = Editor(page := visit(server, "#/editor", device=device, allow=[REFUSED]))
    editor.choose("From scan", ("grid.png", ruled_grid()))
    page.get_by_label("Cells across").fill("10")
    page.get_by_label("Cells down").fill("11")
    button(page, "Top left corner").press("ArrowRight")  # corners that were moved are taken on trust
    warning = page.locator(".reading .note", has_text="10x11 cells may not fit these corners")
    expect(button(page, "Use this")).to_be_enabled()
    for _ in each_way_up(page, device):
        for part in (warning, button(page, "Use this")):
            expect(part).to_be_in_viewport(ratio=0.99)


def test_the_table_has_room_for_names_either_way_up(server, long_run, visit):
    page = visit(server, f"#/collections?run={long_run}&name=Anchor", device="phone")
    name = page.locator("tbody .name")
    for _ in each_way_up(page, "phone"):
        assert name.evaluate("name => name.scrollHeight < 2 * parseFloat(getComputedStyle(name).fontSize)")
        assert not scrolls_sideways(page)
