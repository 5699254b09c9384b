"""The report as an editor uses it: against a required grade, and for each author."""

import json
import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

import nonobatch
from nonobatch import InputError, Puzzle
from nonobatch.batch.units import Settings
from nonobatch.rendering.report.page import make_page
from nonobatch.results.folder import ResultsFolder
from tests.conftest import ROOT
from tests.report.reading import names, texts
from tests.report.support import AWKWARD_TITLES, SWITCH, solved_row, stored

MAGAZINE = ROOT / "datasets" / "magazine"
HOUSE = MAGAZINE / "house.non"
SQUARE = Puzzle.from_grid(["##", "##"])
AUTHORS = ["Ann Ames", "ann ames", "../" + AWKWARD_TITLES[0], None]


def test_what_verify_failed_is_not_reported_as_sound(report_on, tmp_path):
    assert not nonobatch.verify([MAGAZINE / "anchor.non", HOUSE], tmp_path / "run", require="line", jobs=1)
    page = report_on(tmp_path / "run")
    assert texts(page, "h1") == ["1 of 2 puzzles needs attention"]
    assert texts(page, ".card h3") == ["Anchor"] and texts(page, ".card .badge") == ["unique", "too hard"]
    assert "stalls" in page.text_content(".card .stall") and texts(page, ".card .fix")
    page.select_option("#verdict", "flawed")
    assert names(page) == ["Anchor"]
    assert nonobatch.query(tmp_path / "run", "flawed")["name"].to_pylist() == ["Anchor"]


def test_a_failure_that_is_no_puzzles_fault_is_not_reported_as_a_pass(tmp_path):
    nonobatch.write(SQUARE, tmp_path / "june/a.non")
    (tmp_path / "june/b.bin").write_bytes(bytes(range(256)))
    assert not nonobatch.verify(tmp_path / "june", tmp_path / "run", strict=True, jobs=1)
    html = make_page(tmp_path / "run").html
    assert "<h1>1 puzzle checked, but verify failed" in html and "does not allow 1 skipped file" in html
    assert nonobatch.verify(tmp_path / "june", tmp_path / "run", jobs=1)
    assert "<h1>1 puzzle, proven unique" in make_page(tmp_path / "run").html
    with ResultsFolder(tmp_path / "part", Settings()) as unfinished:
        unfinished.write_part([solved_row(0, ["#"])], [])
    assert not nonobatch.verify(tmp_path / "part", tmp_path / "again", jobs=1)
    assert "others went unchecked" in make_page(tmp_path / "again").html


def test_repeats_of_earlier_issues_are_shown_but_not_named_to_their_author(report_on, tmp_path):
    puzzles = [SQUARE, replace(next(nonobatch.read(HOUSE)).puzzle, title="Hut", author="Ann")]
    nonobatch.verify(puzzles, tmp_path / "run", against=HOUSE, jobs=1)
    page = report_on(tmp_path / "run")
    assert texts(page, "#warnings .warning") == [f"Repeats the earlier {HOUSE} (House)"]
    page.fill("#search", "repeat")
    assert names(page) == ["Hut"] and texts(page, "td .badge") == ["unique", "repeat"]
    pages = nonobatch.report(tmp_path / "run", by_author=True).pages
    hers, others = (Path(pages[author]).read_text() for author in ("Ann", ""))
    assert "Repeats a puzzle of an earlier issue" in hers and "house.non" not in hers
    assert "earlier issue" not in others
    nonobatch.verify(puzzles, tmp_path / "run", jobs=1)
    assert "earlier issue" not in make_page(tmp_path / "run").html


def test_the_fullest_row_and_every_link_of_the_menu_fit_the_window(report_on, tmp_path):
    row = solved_row(0, ["ab" * 20] * 30, name="Balloon" * 9, palette=("#cc0000", "#00aa00"))
    row |= {"author": "Featherstonehaugh" * 3, "grade": "lookahead", "difficulty": 3.5, "work": 123456.0}
    row |= {"method": "search", "duplicate_of": 0}
    manifest = stored(tmp_path / "run", [row]) / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"require": "line"}))
    page = report_on(tmp_path / "run")
    assert texts(page, "td.links a") == ["Flaw", "Replay"]
    for width, part in product((1280, 1024, 360), ("html", "nav", "#puzzles .scroll")):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator(part).evaluate("part => part.scrollWidth == part.clientWidth"), (width, part)


@pytest.fixture
def contributions(tmp_path):
    """Each author has a flawed puzzle, and a sound one that duplicates the first author's."""
    rows = []
    for n, author in enumerate(AUTHORS):
        flawed = solved_row(2 * n, *SWITCH, name=f"work-{n}-flawed")
        sound = solved_row(2 * n + 1, ["#"], name=f"work-{n}-sound") | {"duplicate_of": 1 if n else None}
        rows += [row | {"author": author} for row in (flawed, sound)]
    return stored(tmp_path / "run", rows)


def test_the_table_shows_and_filters_by_author(report_on, contributions):
    page = report_on(contributions)
    assert texts(page, "td.author")[::2] == [author or "" for author in AUTHORS]
    assert "by Ann Ames" in page.text_content(".card header") and not texts(page, "#intruder")
    page.fill("#search", "bold")
    assert names(page) == ["work-2-flawed", "work-2-sound"]


def test_an_authors_page_holds_only_their_puzzles(visit, contributions):
    pages = nonobatch.report(contributions, by_author=True).pages
    assert {Path(file).parent for file in pages.values()} == {contributions / "authors"}
    assert len({str(file).lower() for file in pages.values()}) == len(AUTHORS)
    for n, author in enumerate(AUTHORS):
        file = Path(pages[author or ""])
        html = file.read_text(encoding="utf-8")
        assert set(re.findall(r"work-(\d)", html)) == {str(n)}
        assert ("Ann Ames" in html) == (n == 0)
        page = visit(file)
        assert texts(page, "h1") == ["1 of 2 puzzles needs attention"] and not texts(page, "#intruder")
        puzzles, sheets, cards, replays = map(json.loads, texts(page, "script[type='application/json']"))
        assert [puzzle["position"] for puzzle in puzzles] == [2 * n, 2 * n + 1]
        assert {*sheets} == {*cards, *replays} == {str(2 * n), str(2 * n + 1)}


def test_pages_by_author_need_authors_and_a_folder_and_replace_only_reports(command, contributions, tmp_path):
    with pytest.raises(InputError, match="names an author"):
        nonobatch.report(stored(tmp_path / "nameless", [solved_row(0, ["#"])]), by_author=True)
    with pytest.raises(InputError, match="name a folder"):
        nonobatch.report(contributions, tmp_path / "page.html", by_author=True)
    done = command("report", contributions, "--by-author", "-o", tmp_path / "post")
    assert done.returncode == 0 and len(list((tmp_path / "post").glob("*.html"))) == len(AUTHORS)
    (mine := tmp_path / "post/no-author.html").write_text("mine")
    with pytest.raises(InputError, match="overwrite"):
        nonobatch.report(contributions, tmp_path / "post", by_author=True)
    assert mine.read_text() == "mine"


def test_pages_of_authors_who_have_left_the_run_go_and_other_files_stay(contributions, tmp_path):
    authors = Path(nonobatch.report(contributions, by_author=True).path)
    (authors / "sent.html").write_bytes((authors / "no-author.html").read_bytes())
    (authors / "mine-0123456789abcdef.html").write_text("mine")
    kept = {authors / "sent.html", authors / "mine-0123456789abcdef.html"}
    july = stored(tmp_path / "july", [solved_row(0, ["#"]) | {"author": "Ann Ames"}])
    before = set(authors.glob("*.html"))
    with pytest.raises(InputError, match="exists; pass --overwrite"):  # she has a page in both runs
        nonobatch.report(july, authors, by_author=True)
    nonobatch.report(july, authors, by_author=True, overwrite=True)
    assert set(authors.glob("*.html")) == before
    (hers,) = nonobatch.report(july, by_author=True).pages.values()
    nonobatch.edit(july, 0, nonobatch.Puzzle.from_grid(["#"], author="Bo"))
    (his,) = nonobatch.report(july, by_author=True).pages.values()
    assert his.exists() and not hers.exists()
    (edited := authors / "no-author.html").write_text(edited.read_text() + "a note")
    nonobatch.run(SQUARE, contributions, overwrite=True, jobs=1)
    assert set(authors.glob("*.html")) == {edited, *kept}
