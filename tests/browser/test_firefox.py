"""The main path of each view, and the report, in an ordinary Firefox."""

import pytest

from nonobatch import Puzzle, write
from tests.browser.firefox import FIREFOX, firefox


@pytest.mark.skipif(not FIREFOX, reason="needs firefox-esr or firefox on PATH")
def test_a_puzzle_is_checked_mended_and_reported(server, tmp_path):
    # It has two solutions until its middle cell, where a click on the grid lands, is erased.
    write(Puzzle.from_grid(["#..", ".#.", "..."]), file := tmp_path / "two.json")
    with firefox(tmp_path) as tab:
        tab.goto(server.url)
        tab.type("//input[@multiple]", str(file))
        tab.find("//*[@class='outcome failed']")
        tab.click("//a[.='Open in the editor']")
        tab.find("//*[@data-state='multiple']")
        tab.click("//*[@class='board-grid']")
        tab.find("//*[@data-state='unique']")
        tab.click("//button[.='Save to collection']")
        tab.find("//*[.='Unsaved'][@hidden]")
        tab.click("//a[.='← Collection']")
        tab.find("//h2[.='The puzzle passes as mended']")
        run = tab.evaluate("return location.hash").rpartition("run=")[2]
        tab.click("//a[.='Cluster']")
        tab.find("//h2[.='This server has no cluster']")
        assert not tab.error()

        tab.goto(f"{server.url}/v1/runs/{run}/report")
        tab.click("//td/a[.='Replay']")
        tab.find("//*[@id='board']//*[@class='board-grid']")
        tab.click("//button[.='End']")
        tab.find("//*[@id='ending'][contains(., 'only solution')]")
        assert not tab.error()
