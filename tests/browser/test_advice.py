"""Where a command would advise a flag, the page has a button."""

import re

from playwright.sync_api import expect

import nonobatch
from nonobatch import Puzzle
from tests.browser.support import ANCHOR, REFUSED, TEAPOT, Editor, button, drop, ruled_grid
from tests.cluster.puzzles import titled

COMMAND_WORDS = re.compile(r"--\w|`|\w_\w|\w=\w|curl|/v1/")


def test_a_run_that_was_stopped_or_short_of_time_is_taken_up_again(server, visit, device):
    server.wait(run := server.submit([titled("Easy")], analyze=True, deadline=1e-6))
    page = visit(server, f"#/collections?run={run}", device=device)
    button(page, "Carry on").click()
    expect(page.locator(".outcome h2")).to_have_text("The puzzle passes")

    server.wait(run := server.submit([ANCHOR], analyze=True, analysis_timeout=1e-9))
    page.goto(f"{server.url}/#/collections?run={run}")
    expect(page.locator("tbody .warning")).to_contain_text("This result is partial")
    expect(page.locator("main")).not_to_contain_text(COMMAND_WORDS)
    button(page, "Try for longer").click()
    button(page, "Try again").click()
    expect(page.locator("tbody .column-grade")).to_have_text("Lookahead")
    expect(button(page, "Try for longer")).to_have_count(0)


def test_refusals_name_no_command_and_lead_on(server, visit, device):
    editor = Editor(page := visit(server, "#/editor?run=none", device=device, allow=[REFUSED]))
    expect(page.locator(".failure p")).to_have_text("There is no run 'none'.")

    page.goto(f"{server.url}/#/editor")
    editor.choose("Open", ("empty.non", b""))
    expect(page.locator(".toast-error")).to_have_text("The file is empty.")
    editor.choose("Open", ("grid.png", ruled_grid()))
    expect(page.locator("dialog")).to_contain_text("not pixel art")
    expect(page.locator("dialog")).not_to_contain_text(COMMAND_WORDS)
    button(page.locator("dialog"), "From scan").click()
    expect(page.get_by_label("Cells across")).to_be_visible()
    editor.press("Cancel")

    editor.choose("Open", ("wide.nin", b"1 3\n3\n1\n1\n1\n"))
    editor.press("Swap the sizes")
    editor.await_verdict("unique")
    assert editor.picture() == ("###",)

    editor.open(TEAPOT)
    editor.press("Test-solve")
    editor.press("Easiest")
    expect(page.locator(".solving")).to_contain_text("so there is no hint.")
    editor.press("See the verdict and its fix")
    editor.await_verdict("unsolvable")


def test_the_cards_of_unreadable_files_name_no_flag(server, visit, tmp_path):
    files = {
        "grid.png": ruled_grid(),
        "wide.nin": b"1 3\n3\n1\n1\n1\n",
        "tall.cwd": b"3\n1\n3\n\n1\n1\n1\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        (entry,) = nonobatch.read(tmp_path / name)
        assert "--" in entry.message
    drop(page := visit(server), *(tmp_path / name for name in files))
    expect(page.locator(".card .badge")).to_have_text(["Unreadable"] * len(files))
    assert not COMMAND_WORDS.findall(page.locator("main").inner_text())


def test_a_fix_of_a_typo_that_also_gives_a_cell_can_be_taken_three_ways(server, visit):
    typo = Puzzle(rows=((1,), (1,), (), (3,)), columns=((1,), (1,), (), (1,), (1,)))
    assert (fix := nonobatch.repair(typo)).lines and fix.cells
    editor = Editor(visit(server, "#/editor"))
    editor.open(typo)
    for way, verdict, has_givens in (
        ("and give cells away", "unique", True),
        ("only", "multiple", False),
        ("and change the picture", "unique", False),
    ):
        editor.press(f"Apply: Rewrite clues {way}")
        editor.await_verdict(verdict)
        assert bool(editor.given()) == has_givens
        editor.press("Undo")
