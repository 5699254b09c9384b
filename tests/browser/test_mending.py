"""A run's puzzle in the editor, and saving it back while other tabs change the collection."""

from dataclasses import replace

from playwright.sync_api import expect

import nonobatch
from tests.browser.support import ANCHOR, AWAY, PAIR, REFUSED, TEAPOT, Editor, button, verified
from tests.cluster.puzzles import titled
from tests.server.support import MULTIPLE, ForkedServer


def stored(server, run, position=0):
    return server.http.get(f"/v1/runs/{run}/puzzles/{position}").raise_for_status().json()


def save(editor, outcome):
    editor.press("Save to collection")
    expect(editor.page.locator(".toast")).to_contain_text(outcome)
    editor.page.locator(".toast").click()


def test_the_page_agrees_with_verify_on_the_download_after_each_edit(server, visit, tmp_path):
    server.wait(run := server.submit([titled("Easy"), ANCHOR], require="line", name="July"))
    editor = Editor(page := visit(server))
    bar = page.locator(".runs li", has_text="July").get_by_role("img")
    expect(bar).to_have_accessible_name("One solution: 1, Not within the grade: 1")
    page.get_by_role("link", name="July").click()
    outcome = page.locator(".outcome h2")
    expect(outcome).to_have_text("1 of 2 puzzles does not pass")
    expect(page.locator(".legend li")).to_have_text(["1 one solution", "1 not within the grade"])

    page.get_by_role("link", name="Open in the editor").click()
    editor.press("Apply: Change the picture")
    page.get_by_role("link", name="← Collection").click()
    expect(page.locator(".unsaved")).to_contain_text("Your edit of Anchor is not saved")
    assert len(verified(page, tmp_path, "line").flaws) == 1
    page.get_by_role("link", name="Open it").click()
    save(editor, "where it passes")
    page.go_back()
    expect(outcome).to_have_text("All 2 puzzles pass as mended")
    expect(page.locator(".unsaved")).to_have_count(0)
    assert verified(page, tmp_path, "line").passed

    # Someone else spoils a puzzle, and this page is not touched.
    server.http.put(f"/v1/runs/{run}/puzzles/0?version=0", content=MULTIPLE).raise_for_status()
    expect(outcome).to_have_text("1 of 2 puzzles does not pass")
    expect(page.locator(".card h3")).to_have_text(["Easy", "Anchor"])
    assert len(verified(page, tmp_path, "line").flaws) == 1
    button(page, "Undo the change to Easy").click()
    button(page, "Go back").click()
    assert stored(server, run)["change"] == "edit"
    button(page, "Undo the change to Easy").click()
    button(page, "Undo it").click()
    expect(outcome).to_have_text("All 2 puzzles pass as mended")


def test_a_row_is_judged_by_the_requirement_of_its_run(server, visit):
    editor = Editor(page := visit(server, "#/editor?run=none&position=0", allow=[REFUSED]))
    expect(page.locator(".failure")).to_contain_text("Try again")
    for require, state in ((None, "unique"), ("simple", "too-hard"), ("lookahead", "unique")):
        server.wait(run := server.submit([ANCHOR], **{"require": require} if require else {}))
        page.goto(f"{server.url}/#/editor?run={run}&position=0")
        expect(page.get_by_label("Should be solvable by")).to_have_value(require or "")
        editor.await_verdict(state)
        assert stored(server, run)["flawed"] == (state == "too-hard") == bool(editor.stalled())


def test_save_never_overwrites_a_change_unseen(server, visit):
    server.wait(run := server.submit([PAIR], analyze=True))
    editor = Editor(page := visit(server, f"#/editor?run={run}&position=0", allow=[REFUSED]))
    editor.drag((0, 1))
    server.http.post(f"/v1/runs/{run}/fixes").raise_for_status()
    page.reload()  # the draft remembers the version that it began from
    editor.press("Save to collection")
    expect(page.locator("dialog")).to_contain_text("Pair has had a fix accepted")
    editor.press("Keep that")
    expect(editor.unsaved).to_be_hidden()
    assert editor.given() and stored(server, run)["change"] == "fix"

    editor.press("Undo")
    theirs = nonobatch.write(replace(PAIR, title="Theirs"), format="json")
    query = {"version": stored(server, run)["version"]}
    server.http.put(f"/v1/runs/{run}/puzzles/0", content=theirs, params=query).raise_for_status()
    editor.press("Save to collection")
    editor.press("Go back")
    expect(editor.unsaved).to_be_visible()
    assert stored(server, run)["name"] == "Theirs"
    editor.press("Save to collection")
    editor.press("Save mine")
    expect(editor.unsaved).to_be_hidden()
    assert stored(server, run)["puzzle"]["goal"] == ["##", ".#"]


def test_what_is_called_saved_is_what_the_server_has(server, visit):
    server.wait(run := server.submit([PAIR], analyze=True))
    editor = Editor(page := visit(server, f"#/editor?run={run}&position=0", allow=[REFUSED, "ERR_FAILED"]))
    page.get_by_label("Author").fill("")
    save(editor, "where it does not pass yet")
    expect(page.get_by_label("Author")).to_have_value(stored(server, run)["puzzle"]["author"])

    editor.drag((0, 1))
    page.route("**/puzzles/0?*", lambda route: (route.fetch(), route.abort()), times=1)  # the answer is lost
    save(editor, "The server is away")
    expect(editor.unsaved).to_be_visible()
    save(editor, "where it passes")  # with no question about its own earlier Save

    before = stored(server, run)
    editor.press("Type clues")
    page.get_by_label("Row 1", exact=True).fill("1x")
    save(editor, "Not saved. Row 1")
    editor.press("New")
    editor.press("Start")
    editor.replace_unsaved()
    save(editor, "Not saved: the grid is empty")
    assert stored(server, run) == before

    page.get_by_role("link", name="← Collection").click()
    button(page, "Discard it").click()
    button(page, "Discard the edit").click()
    expect(page.locator(".unsaved")).to_have_count(0)
    page.go_back()
    expect(editor.title).to_have_value("Pair")


def test_with_a_token_and_a_server_that_stops_in_mid_edit(tmp_path, visit):
    with ForkedServer(tmp_path, "--jobs", "1", token="sesame") as server:
        server.wait(run := server.submit([PAIR, TEAPOT], analyze=True))
        editor = Editor(page := visit(server, f"#/editor?run={run}&position=0", allow=[REFUSED, AWAY]))
        listing = page.context.new_page()
        listing.goto(f"{server.url}/#/collections?run={run}")
        for tab, token in ((listing, "sesame"), (page, "wrong"), (page, "sesame")):
            tab.bring_to_front()  # or it gets a frame a second
            tab.get_by_label("Token", exact=True).fill(token)
            tab.keyboard.press("Enter")
            if token == "wrong":
                expect(page.get_by_role("alert")).to_have_text("That token is not right.")
        editor.await_verdict("multiple")
        accept = button(listing.get_by_role("article", name="Teapot"), "Accept this fix")
        accept.wait_for()

        top_of_view = "document.querySelector('#view').offsetTop"
        before = page.evaluate(top_of_view)
        server.crash()
        accept.press("Enter")
        editor.drag((0, 1))
        expect(editor.panel).to_contain_text("Not checked")
        save(editor, "The server is away")
        editor.drag((1, 0))
        for tab in (page, listing):
            expect(tab.locator("#away")).to_be_visible()
        assert page.evaluate(top_of_view) == before
        expect(listing.locator(".outcome h2")).to_have_text("2 of 2 puzzles do not pass")

        server.start()
        editor.await_verdict("unique")
        expect(page.locator("#away")).to_be_hidden()
        page.reload()
        save(editor, "where it passes")
        assert stored(server, run)["puzzle"]["goal"] == ["##", "##"]
        listing.bring_to_front()
        accept.click()
        expect(listing.locator(".outcome h2")).to_have_text("All 2 puzzles pass as mended")
        assert verified(listing, tmp_path).passed


def test_the_start_up_link_lets_a_stranger_in_and_leaves_the_address(server, long_run, visit):
    token = (server.data / ".nonobatch.token").read_text().strip()
    page = visit(server, "healthz", allow=[REFUSED, "favicon", "404"])
    page.set_extra_http_headers({"X-Forwarded-For": "192.0.2.1"})  # as through a proxy
    page.goto(f"{server.url}/#token={token}")
    expect(page.locator(".runs li").first).to_be_visible()
    assert token not in page.url
    page.evaluate("sessionStorage.clear()")
    page.reload()
    expect(page.get_by_label("Token", exact=True)).to_be_visible()
    page.goto(f"{server.url}/#token={token}")  # into a tab that is open already
    expect(page.locator(".runs li").first).to_be_visible()
    expect(page.get_by_label("Token", exact=True)).to_be_hidden()
