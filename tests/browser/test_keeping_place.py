"""The user keeps their place in a long run, and can find a puzzle in it."""

from playwright.sync_api import expect

from tests.browser.support import CORNER, PAIR, Editor, button


def test_reload_back_and_the_editors_link_return_to_the_same_row(server, long_run, visit, device):
    page = visit(server, f"#/collections?run={long_run}&sort=name", device=device)
    link = page.get_by_role("link", name="Edit noise 30")
    link.scroll_into_view_if_needed()
    expect(link).to_be_in_viewport()
    page.reload()
    expect(link).to_be_in_viewport()
    for come_back in (page.go_back, page.get_by_role("link", name="← Collection").click):
        link.click()
        expect(page.get_by_label("Title")).to_be_in_viewport()
        come_back()
        expect(link).to_be_in_viewport()
    expect(page.locator("tbody .name").nth(3)).to_have_text("noise 2")  # after Anchor, and not noise 10


def test_a_row_keeps_its_place_though_the_flaws_above_it_have_changed(server, visit):
    server.wait(run := server.submit([PAIR, *[CORNER] * 20], analyze=True))
    editor = Editor(page := visit(server, f"#/collections?run={run}", device="phone"))
    link = page.get_by_role("link", name="Edit Pair")
    link.scroll_into_view_if_needed()
    before = link.bounding_box()["y"], page.locator(".card").bounding_box()["height"]
    link.click()
    editor.press("Apply: Change the picture")
    editor.press("Save to collection")
    expect(editor.unsaved).to_be_hidden()
    page.go_back()
    expect(link).to_be_in_viewport()
    assert page.locator(".card").bounding_box()["height"] < before[1] - 100
    assert abs(link.bounding_box()["y"] - before[0]) < 20


def test_find_the_filters_and_a_rows_link_lead_to_a_flaw(server, long_run, visit, device):
    page = visit(server, f"#/collections?run={long_run}&sort=name", device=device)
    names, cards = page.locator("tbody .name"), page.locator(".card h3")
    button(page, "Reverse").click()
    expect(names.first).to_have_text("noise 59")
    page.get_by_label("Find").fill("ann ames ")
    expect(cards).to_have_text(["Anchor"])
    expect(names).to_have_text(["Anchor"])
    expect(page.get_by_label("Find")).to_be_in_viewport()
    page.get_by_label("Find").fill("JUNE.non")
    expect(names).to_have_count(50)
    page.get_by_role("combobox", name="Verdict").select_option("Too hard")
    expect(names.last).to_have_text("Anchor")
    assert set(page.locator("tbody .badge").all_inner_texts()) == {"Too hard"}
    button(page, "Show the flaw of Anchor").click()
    expect(cards).to_have_text(["Anchor"])
    expect(cards).to_be_in_viewport()
    button(page, "Show every flaw").click()
    expect(cards).to_have_count(5)
    expect(page.get_by_label("Find")).to_have_value("")
