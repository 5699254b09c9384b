"""The page's shell: its addresses, and its defence against markup."""

import json
import re
from dataclasses import replace

import pytest
from playwright.sync_api import Error, expect

import nonobatch
from tests.browser.support import (
    CORNER,
    HOUSE,
)

HOSTILE = "</title><img src=x onerror=alert(1)><script>alert(2)</script> \"'&amp; ../${x}"


def test_the_address_bar_holds_the_view(server, visit):
    page = visit(server)
    current = page.locator("#masthead [aria-current=page]")
    expect(current).to_have_text("Collections")
    page.get_by_role("link", name="Editor", exact=True).click()
    expect(page.locator("main > .editor")).to_be_visible()
    page.reload()
    expect(current).to_have_text("Editor")
    page.go_back()
    expect(current).to_have_text("Collections")
    page.goto(f"{server.url}/#/nowhere")
    expect(page.locator(".failure")).to_contain_text("There is no such view")


def test_a_hostile_title_stays_text(editor):
    page = editor.page
    editor.choose(
        "Open", (f"{HOSTILE[:30]}.nonpack", nonobatch.write([replace(CORNER, title=HOSTILE), HOUSE]))
    )
    expect(page.locator("dialog option").first).to_contain_text(HOSTILE)
    page.locator("dialog").get_by_role("button", name="Open").click()
    expect(page).to_have_title(f"{HOSTILE} · nonobatch")
    page.reload()
    expect(editor.title).to_have_value(HOSTILE)
    download = editor.save("json")
    assert re.fullmatch(r"[\w-]+\.json", download.suggested_filename)
    assert json.loads(download.path().read_bytes())["title"] == HOSTILE
    assert page.locator("main img, body script").count() == 0


def test_the_policy_refuses_markup(server, visit):
    page = visit(server, allow=["Trusted"])
    assert "unsafe" not in server.http.get("/").headers["content-security-policy"]
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("() => { document.body.innerHTML = '<b>'; }")
