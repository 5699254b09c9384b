"""The report, in a real browser."""

import random

import pypdfium2 as pdfium

import nonobatch
from nonobatch import solver
from nonobatch.batch import branches as work
from nonobatch.batch.units import Settings
from nonobatch.puzzle import Puzzle
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.reader import read_rows
from tests.batch.support import ListingAttempt
from tests.batch.test_fan_out import deliver, fan_out
from tests.report.reading import grid_on, marked_cells, names, open_replay, texts
from tests.report.support import AWKWARD_TITLES, SWITCH, solved_row, stored, unreadable_row


def test_the_summary_comes_first_and_each_flaw_has_its_place_and_fix(visit, magazine_report):
    page = visit(magazine_report)
    assert texts(page, "section:first-child h1") == ["4 of 42 puzzles need attention"]
    assert texts(page, ".tiles b") == ["38", "2", "2"]
    assert texts(page, ".card h3") == ["Apple", "Sun", "Teapot", "Whale"]
    assert texts(page, ".card .cause")[1] == "At least 2 solutions. 16 cells are ambiguous."
    assert "Row 11: 4 13 2 → 4 12 2" in texts(page, ".card .fix")[2]
    drawings = page.locator(".card").first.locator(".board-grid")
    for solution in (drawings.nth(1), drawings.nth(2)):
        assert marked_cells(solution) == [
            [7, 4],
            [7, 18],
            [10, 2],
            [10, 4],
            [16, 2],
            [16, 18],
        ]
    assert drawings.nth(1).inner_html() != drawings.nth(2).inner_html()
    assert texts(page, "#warnings .warning") == ["Duplicate of Duck (datasets/magazine/duck.non)"]
    assert sum(map(int, texts(page, "#time-plot b"))) == 42
    assert sum(map(int, texts(page, "#difficulty-plot b"))) == 38
    assert not texts(page, "#left-out, #unfinished")


def test_the_table_sorts_and_filters(visit, magazine_report):
    page = visit(magazine_report)
    assert page.locator("td img").evaluate_all("all => all.filter(image => image.naturalWidth).length") == 42
    page.click("th[data-key=cells]")
    assert names(page)[:3] == ["House", "Mug", "Quavers"]
    page.click("th[data-key=name]")
    page.click("th[data-key=name]")
    assert names(page)[0] == "Wine glass"
    page.fill("#search", "DUCK")
    assert names(page) == ["Duck facing right", "Duck"]
    page.fill("#search", "")
    page.select_option("#verdict", "unsolvable")
    assert names(page) == ["Whale", "Teapot"]


def test_titles_and_file_names_stay_text(report_on, tmp_path):
    count = len(AWKWARD_TITLES)
    rows = [solved_row(number, *SWITCH, name=title) for number, title in enumerate(AWKWARD_TITLES)]
    rows.append(unreadable_row(count, "bad.non", f"bad.non: line 3: {AWKWARD_TITLES[0]}"))
    rows.append(solved_row(count + 1, ["#"], name=AWKWARD_TITLES[1]) | {"duplicate_of": 0})
    page = report_on(stored(tmp_path / "<b id=intruder>'[x]*", rows))
    assert not texts(page, "#intruder")
    assert names(page)[:count] == texts(page, ".card h3")[:count] == AWKWARD_TITLES
    assert texts(page, ".card.invalid .cause") == [f"Line 3: {AWKWARD_TITLES[0]}."]
    assert page.title().startswith("<b id=intruder>")


def test_a_run_without_analysis_still_shows_where_solutions_differ(report_on, tmp_path):
    page = report_on(stored(tmp_path / "run", [solved_row(0, *SWITCH)]))
    tinted = marked_cells(page.locator(".card .board-grid").nth(1))
    assert tinted == [[1, 1], [1, 2], [2, 1], [2, 2]]
    assert "did not analyse" in page.text_content("#flawed") and not texts(page, ".fix")


def test_colour_puzzles_keep_their_colours_and_have_a_key(report_on, tmp_path):
    row = solved_row(0, ["a..", ".ab"], [".a.", "a.b"], palette=("#cc0000", "#00aa00"))
    page = report_on(stored(tmp_path / "run", [row, solved_row(1, ["#"], palette=('"><b>',))]))
    page.click("td.links a[href='#replay-0']")
    page.click("#step-end")
    assert grid_on(page, {"#cc0000": "a", "#00aa00": "b"}) == row["solution"]
    assert page.locator(".card path[fill='#00aa00']").count() >= 3
    for board in ("#board", ".card figure:first-child"):
        assert texts(page, f"{board} .board-key") == ["blank", "colour a", "colour b"]
        swatch = page.locator(f"{board} .board-key i").last
        assert swatch.evaluate("swatch => getComputedStyle(swatch).backgroundColor") == "rgb(0, 170, 0)"


def test_the_largest_puzzle_is_shown_in_close_up(report_on, tmp_path):
    blank = "." * 1000
    one, other = "." * 998 + "#.", "." * 999 + "#"
    grids = ([blank] * 500 + pair + [blank] * 498 for pair in ([one, other], [other, one]))
    page = report_on(stored(tmp_path / "run", [solved_row(0, *grids)]))
    assert texts(page, "figcaption")[1] == "One solution: rows 493-516, columns 977-1000"
    tinted = marked_cells(page.locator(".card .board-grid").first)
    assert tinted == [[9, 23], [9, 24], [10, 23], [10, 24]]
    assert texts(page, ".card .board-row-numbers text")[0] == "493"
    assert (tmp_path / "page.html").stat().st_size < 100_000


def test_a_large_run_keeps_the_flawed_and_the_slowest_and_says_what_it_left_out(report_on, tmp_path):
    flawed, sound = solved_row(0, *SWITCH, name="flawed"), solved_row(0, ["#"])
    rows = [(flawed if n < 300 else sound) | {"position": n} for n in range(2998)]
    rows += [solved_row(2998, ["#"], name="slow", seconds=70), unreadable_row(2999, "rare", "empty")]
    page = report_on(stored(tmp_path / "run", rows))
    assert texts(page, "h1") == ["301 of 3,000 puzzles need attention"]
    assert texts(page, "#left-out li") == [
        "Details are shown for 200 of the 301 puzzles that need attention; 101 left out.",
        "The table lists 2,000 of the 3,000 puzzles, the flawed and the slowest; 1,000 left out.",
    ]
    assert texts(page, ".card h3")[-1] == "rare"
    late = page.locator("#puzzle-150")
    assert late.locator(".board-grid").count() == 0
    late.evaluate("card => card.scrollIntoView()")
    assert marked_cells(late.locator(".board-grid").nth(1)) == [[1, 1], [1, 2], [2, 1], [2, 2]]
    assert page.locator("#time-plot [title='50 s to 100 s: 1 puzzle']").count() == 1
    page.click("#page-on")
    assert page.text_content("#range") == "51\N{EN DASH}100 of 2,000"
    page.fill("#search", "slow")
    assert names(page) == ["slow"]


def test_the_tree_shows_every_branch_under_its_parent(report_on, tmp_path, monkeypatch):
    monkeypatch.setattr(work, "YOUNGEST_SPLIT", 0.0)
    monkeypatch.setattr(work, "SLICE", 1e-5)
    monkeypatch.setattr(solver, "start", ListingAttempt)
    puzzle, settings, rng = Puzzle([[1]] * 4, [[1]] * 4), Settings(max_solutions=100), random.Random(0)
    result = deliver(puzzle, fan_out(puzzle, settings, rng, most_splits=6), settings, rng)
    page = report_on(stored(tmp_path / "run", result.rows, result.branch_rows))
    depths = page.locator(".branch").evaluate_all("all => all.map(node => node.children.length - 1)")
    in_order = sorted(result.branch_rows, key=lambda branch: branch["path"].rstrip("/").split("/"))
    assert len(depths) > 2 and depths == [branch["depth"] for branch in in_order]
    assert texts(page, ".tree td .badge") == [branch["outcome"] for branch in in_order]
    assert texts(page, ".branch")[:2] == ["the whole puzzle", "row 1, column 1 is not filled"]


def test_an_empty_or_unfinished_run_is_not_called_sound(report_on, tmp_path):
    with ResultsFolder(tmp_path / "run", Settings()) as results:
        assert texts(report_on(results.path), "h1") == ["No results yet"]
        results.write_part([solved_row(0, ["#"])], [])
        page = report_on(results.path)
        assert "so far" in page.text_content("h1") and "in progress" in page.text_content("#unfinished")
    assert "is unfinished" in report_on(results.path).text_content("#unfinished")


def test_unchecked_uniqueness_is_not_called_proven(report_on, tmp_path):
    page = report_on(stored(tmp_path / "run", [solved_row(0, ["#"]) | {"verdict": "solved"}]))
    assert texts(page, "h1") == ["1 puzzle solved, 1 not checked for uniqueness"]


def test_a_partial_analysis_is_shown_with_its_message(report_on, tmp_path):
    partial = {"analysis_complete": False, "message": "the analysis was cut short"}
    rows = [solved_row(0, *SWITCH), solved_row(1, ["#"]), solved_row(2, ["#"]) | {"verdict": "unsolvable"}]
    page = report_on(stored(tmp_path / "run", [row | partial for row in rows]))
    limits = "(its limits are --analysis-timeout and --timeout)"
    assert texts(page, "p.warning") == [f"This result is partial: {partial['message']} {limits}"] * 3


def test_only_an_earlier_report_is_replaced_unasked(command, tmp_path):
    page = stored(tmp_path, []) / "report.html"
    page.write_text("mine")
    assert (command("report", tmp_path).returncode, page.read_text()) == (2, "mine")
    assert command("report", tmp_path, "--overwrite").returncode == 2  # the user has not named the file
    (tmp_path / "report.html").unlink()
    assert command("report", tmp_path).returncode == command("report", tmp_path).returncode == 0
    assert "No results yet" in page.read_text()


def test_the_filter_agrees_with_the_headline(report_on, tmp_path):
    rows = [solved_row(0, *SWITCH, name="two"), solved_row(1, ["#"]) | {"verdict": "solved"}]
    page = report_on(stored(tmp_path / "run", rows))
    assert texts(page, "h1") == ["1 of 2 puzzles needs attention"]
    page.select_option("#verdict", "flawed")
    assert names(page) == ["two"]


def test_unchecked_files_are_named(report_on, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "one.non").write_text("width 1\nheight 1\nrows\n1\ncolumns\n1\n")
    (folder / "photo.bin").write_bytes(b"\0\1")
    nonobatch.run(folder, tmp_path / "run", jobs=1)
    assert texts(report_on(tmp_path / "run"), "#unchecked li") == [str(folder / "photo.bin")]


def test_a_printed_table_has_every_row_and_its_headings_on_each_page(report_on, tmp_path):
    rows = [solved_row(n, ["#"], name=f"Number{n}x", author="A. N. Author") for n in range(60)]
    printed = pdfium.PdfDocument(report_on(stored(tmp_path / "run", rows)).pdf())
    sheets = [text for sheet in printed if "Number" in (text := sheet.get_textpage().get_text_bounded())]
    assert len(sheets) > 1 and all("Verdict" in text and "CPU" in text for text in sheets)
    assert all(row["name"] in "".join(sheets) for row in rows)


def test_a_large_run_keeps_the_whole_replay_of_its_hardest_puzzle(report_on, magazine, tmp_path):
    (bicycle,) = (row for row in read_rows(magazine) if row["name"] == "Bicycle")
    rows = [bicycle | {"position": 0}, *(solved_row(n, ["#"]) for n in range(1, 250))]
    open_replay(page := report_on(stored(tmp_path / "run", rows)), "Bicycle")
    page.click("#step-end")
    assert "only solution" in page.text_content("#ending")
    assert page.locator("#replayed option").count() == 200
