"""The main path of each view, and the report, in an ordinary Firefox."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.support import LAPTOP, PATIENCE, Editor, button
from tests.server.support import MULTIPLE

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.mark.skipif(not FIREFOX, reason="needs firefox-esr or firefox on PATH")
def test_a_puzzle_is_checked_mended_and_reported(driver, server, tmp_path):
    (file := tmp_path / "two.non").write_bytes(MULTIPLE)
    # This channel speaks WebDriver BiDi, and so needs no patched build.
    with driver.firefox.launch(channel="moz-firefox", executable_path=FIREFOX, timeout=300_000) as browser:
        editor, problems = Editor(page := browser.new_page(**LAPTOP)), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(server.url)
        page.locator("input[multiple]").set_input_files(file)
        page.get_by_role("link", name="Open in the editor").click()
        editor.await_verdict("multiple")
        editor.drag((0, 0))
        editor.await_verdict("unique")
        editor.press("Save to collection")
        expect(editor.unsaved).to_be_hidden()
        page.get_by_role("link", name="← Collection").click()
        expect(page.locator(".outcome h2")).to_have_text("The puzzle passes as mended")
        run = page.url.rpartition("run=")[2]
        page.get_by_role("link", name="Cluster").click()
        expect(page.get_by_role("heading", name="This server has no cluster")).to_be_visible()

        page.goto(f"{server.url}/v1/runs/{run}/report")
        page.locator("td.links").get_by_text("Replay").click()
        button(page, "End").click()
        expect(page.locator("#ending")).to_contain_text("only solution")
    assert not problems
