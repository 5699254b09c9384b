"""Collections, in a real browser against the real server."""

import csv
import io
import zipfile

from playwright.sync_api import expect

import nonobatch
from tests.browser.support import (
    ANCHOR,
    HOUSE,
    MARKUP,
    REFUSED,
    button,
    drop,
    pick,
    saved,
    scrolls_sideways,
    verified,
)
from tests.cluster.puzzles import dom, noise, titled
from tests.conftest import ROOT
from tests.server.support import ENDLESS, ENDLESSLY, MULTIPLE, UNIQUE, UNSOLVABLE


def test_a_dropped_folder_is_mended_and_downloaded(server, visit, tmp_path):
    (folder := tmp_path / "June" / "hard").mkdir(parents=True)
    (folder / "two.non").write_bytes(MULTIPLE)
    (folder / "none.non").write_bytes(UNSOLVABLE)
    for number in range(101):  # a browser lists a folder by hundreds
        (folder.parent / f"good {number}.non").write_bytes(UNIQUE)
    page = visit(server)
    page.get_by_label("by line logic").check()
    drop(page, folder.parent)
    outcome = page.locator(".outcome h2")
    expect(outcome).to_have_text("2 of 103 puzzles do not pass")
    expect(page.locator("header p")).to_contain_text("by line logic")
    expect(page.locator("tbody .source").first).to_have_text("June/hard/none.non")
    expect(page.locator(".card figure")).to_have_count(4)

    card = page.get_by_role("article", name="two")
    shown = card.locator(".offer li").all_inner_texts()
    button(card, "Accept this fix").press("Enter")
    expect(card.locator(".fix li")).to_have_text(shown)
    expect(card).to_be_focused()
    expect(outcome).to_have_text("1 of 103 puzzles does not pass")
    button(card, "Undo the fix").click()
    button(page, "Accept all 2 fixes").click()
    expect(outcome).to_have_text("All 103 puzzles pass as mended")
    page.reload()
    expect(outcome).to_have_text("All 103 puzzles pass as mended")

    assert verified(page, tmp_path, "line").passed
    results = csv.DictReader(io.StringIO(saved(page, "Results").decode("utf-8-sig")))
    assert [row["verdict"] for row in results] == ["unique"] * 103
    assert b"June/hard/two.non" in saved(page, "Report")
    button(page, "Book").click()
    assert saved(page, "Make the book").startswith(b"%PDF")
    expect(page.locator(".toast")).to_contain_text("The book has")
    expect(page.locator(".book-notes", has_text="leaves out")).to_contain_text("good 1.non (Corner): repeats")
    button(page, "Undo all fixes").click()
    button(page, "Undo them").click()
    expect(outcome).to_have_text("2 of 103 puzzles do not pass")

    page.get_by_role("link", name="All collections").click()
    expect(page.locator(".runs li", has_text="June")).to_contain_text("Does not pass")


def test_the_address_holds_the_page_the_order_and_the_filter(server, visit):
    rows = server.rows(run := server.submit(list(noise(120, side=4))))
    flawed = [row["name"] for row in rows if row["verdict"] != "unique"]
    assert 10 <= len(flawed) <= 50
    page = visit(server, f"#/collections?run={run}")
    names, pages = page.locator("tbody .name"), page.get_by_label("Pages of puzzles")
    expect(names.nth(len(flawed) - 1)).to_have_text(flawed[-1])
    button(page.get_by_label("Pages of flaws"), "Next").click()
    expect(page.locator(".card h3")).to_have_text(flawed[5:10])
    for order in ("ascending", "descending"):
        button(page, "No.").click()
        expect(page.locator("th[aria-sort]")).to_have_attribute("aria-sort", order)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    button(pages, "Next").click()
    expect(names.first).to_have_text("noise 69")
    assert any("offset=50" in url for url in asked) and not any("flawed" in url for url in asked)
    page.get_by_label("Find").fill("NOISE 11")
    expect(names).to_have_count(11)
    page.get_by_role("combobox", name="Verdict").select_option("multiple")
    expected = [name for name in reversed(flawed) if name.startswith("noise 11")]
    assert 0 < len(expected) < 11
    expect(names).to_have_text(expected)
    page.reload()
    expect(names).to_have_text(expected)
    page.go_back()
    expect(names).to_have_count(11)
    page.go_back()
    expect(names.first).to_have_text("noise 69")
    expect(page.locator(".card h3")).to_have_text(flawed[5:10])
    link = page.get_by_role("link", name="Edit noise 69")
    expect(link).to_have_attribute("href", f"#/editor?run={run}&position=69")
    page.goto(f"{server.url}/#/collections?run={run}&page=99&sort=nonsense")
    expect(pages).to_contain_text("101\N{EN DASH}120 of 120")


def test_an_unchecked_file_is_never_hidden_and_names_stay_text_on_a_phone(server, visit):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as files:
        files.writestr("good.json", nonobatch.write(titled(MARKUP + "w" * 90), format="json"))
        files.writestr(f"{MARKUP}.bin", b"\0\1")
    page = visit(server, device="phone")
    for strict, said in enumerate(
        ("The puzzle passes, but 1 file was not checked", "The collection does not pass")
    ):
        page.get_by_role("link", name="Collections", exact=True).tap()
        page.get_by_label("Fail if a file is not a puzzle").set_checked(bool(strict))
        pick(page, "<b>.zip", archive.getvalue())
        expect(page.locator(".outcome h2")).to_have_text(said)
        page.get_by_text("1 other file was not checked").tap()
        expect(page.locator(".unchecked li")).to_contain_text(MARKUP)
    expect(page.locator("tbody .name")).to_contain_text(MARKUP)
    expect(page.locator("h1")).to_have_text("<b>.zip")
    assert not scrolls_sideways(page)


def test_verdicts_arrive_and_a_run_is_cancelled_and_deleted(server, visit):
    page = visit(server, allow=[REFUSED])
    pick(page, "photo.bin", b"\0\1")
    expect(page.locator(".target .problem")).to_contain_text("photo.bin")
    run = server.submit([titled("Easy"), dom(30)], name="Night", engine="sat", require="line")
    page.reload()
    page.get_by_role("link", name="Night").click()
    expect(page.locator(".outcome")).to_contain_text("1 of 2 puzzles")
    expect(page.locator(".verdict-bar i")).to_have_class("unjudged")  # not yet green
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(button(page, "Mended collection")).to_be_disabled()
    server.http.put(f"/v1/runs/{run}/puzzles/0?version=0", content=MULTIPLE).raise_for_status()
    expect(page.locator(".legend li")).to_have_text(["1 several solutions"])  # as it now stands
    button(page, "Cancel").press("Enter")
    button(page, "Cancel the run").press("Enter")
    expect(page.locator(".outcome")).to_contain_text("1 of 2 puzzles got no verdict")

    page.get_by_role("link", name="All collections").click()
    button(page, "Delete Night").click()
    page.keyboard.press("Escape")
    assert server.status(run)["ended"]
    button(page, "Delete Night").click()
    button(page, "Delete the run").click()
    expect(page.get_by_role("link", name="Night")).to_have_count(0)
    page.go_back()
    expect(page.get_by_role("heading", name="There is no such run")).to_be_visible()
    page.get_by_role("link", name="Cluster").click()
    expect(page.get_by_role("heading", name="This server has no cluster")).to_be_visible()


def test_a_cancelled_run_says_so_though_every_puzzle_has_a_verdict(server, visit):
    run = server.submit(ENDLESS, **ENDLESSLY)
    server.wait(run, lambda status: status["hard"])
    server.http.post(f"/v1/runs/{run}/cancel").raise_for_status()
    assert [row["verdict"] for row in server.rows(run)] == ["multiple"]
    page = visit(server, f"#/collections?run={run}")
    expect(page.locator(".outcome")).to_contain_text("does not passThe run was cancelled")


def test_a_dropped_book_and_a_proof_show_their_flaws_as_printed(server, visit, tmp_path):
    nonobatch.book([HOUSE, ANCHOR], book := tmp_path / "book.pdf")
    page = visit(server, "#/collections?require=line")
    drop(page, book)
    expect(page.locator(".outcome h2")).to_have_text("1 of 2 puzzles does not pass")
    expect(page.locator(".card")).to_contain_text("Needs lookahead")
    expect(page.locator(".card").get_by_alt_text("The puzzle on its page")).to_be_visible()
    is_whole = "view => view.scrollWidth <= view.clientWidth"
    assert page.locator(".card .board-view").first.evaluate(is_whole)  # beside that third picture

    drop(page, ROOT / "tests" / "pages" / "cases" / "covered.pdf")
    button(page, "Check it").click()
    card = page.get_by_role("article", name="page 1, top")
    expect(card).to_contain_text("Row 1 has a gap")
    expect(card.get_by_alt_text("The puzzle on its page")).to_be_visible()
