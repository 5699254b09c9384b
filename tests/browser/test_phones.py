"""What belongs together is on a small screen together."""

import io

from playwright.sync_api import expect

from benchmarks.photographs import screenshot
from nonobatch.formats import read_one
from tests.browser.support import DATASETS, REFUSED, Editor

IS_ON_TOP = """(element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  const isOn = (share) => element.contains(document.elementFromPoint(x + width * share, y + height / 2));
  return [0.1, 0.5, 0.9].every(isOn);
}"""
MARK_IS_IN_VIEW = """(surface) => {
  const grid = surface.querySelector(".board-grid");
  const mark = grid.querySelector(".board-marked-cells[stroke='#00a862']").getPointAtLength(0);
  const { x, y } = new DOMPoint(mark.x + 8, mark.y + 8).matrixTransform(grid.getScreenCTM());
  return grid.contains(document.elementFromPoint(x, y));
}"""


def test_no_button_is_covered_and_a_hint_is_seen_with_its_cells(server, visit, device):
    editor = Editor(page := visit(server, "#/editor", device=device))
    editor.open(read_one(DATASETS / "magazine" / "bicycle.non").puzzle)
    (remove := page.get_by_label("Remove colour")).scroll_into_view_if_needed()
    assert remove.evaluate(IS_ON_TOP)
    editor.press("Test-solve")
    upright, words = page.viewport_size, page.locator(".solving .words p").first
    for size in (upright, {"width": upright["height"], "height": upright["width"]}):
        page.set_viewport_size(size)
        with page.expect_response("**/v1/hint?*"):
            editor.press("Easiest")
        expect(page.locator(".solving")).to_have_attribute("aria-busy", "false")
        expect(words).to_be_in_viewport(ratio=0.9)
        assert editor.surface.evaluate(MARK_IS_IN_VIEW)


def test_what_is_said_of_a_scan_is_beside_its_button(server, visit, device):
    editor = Editor(page := visit(server, "#/editor", device=device, allow=[REFUSED]))
    screenshot(17).image.save(file := io.BytesIO(), "PNG")
    editor.choose("From scan", ("grid.png", file.getvalue()))
    expect(page.locator(".reading p").last).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="Use this")).to_be_in_viewport(ratio=1)
