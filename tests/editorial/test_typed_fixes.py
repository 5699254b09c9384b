"""A fix can be typed into the file, and what a command leaves out is said."""

import re
from dataclasses import replace

import pytest

import nonobatch
from nonobatch import Puzzle
from nonobatch.batch import encoding
from nonobatch.batch.units import Job
from nonobatch.rendering.report.cards import _fix_text
from nonobatch.service.convert import writable_formats

HEAD = "width 3\nheight 3\n"
LETTERS = "color r #ff0000\ncolor g #00aa00\ncolor b #0000ff\n"
WORDS = "color red ff0000 r\ncolor green 00aa00 g\ncolor blue 0000ff b\n"
CLUES = "rows\n3r\n1g\n3b\ncolumns\n1r 1g 1b\n1r 1g 1b\n1r 1b\n"
NAMES = {"r": "red", "g": "green", "b": "blue"}
SWITCH = Puzzle.from_grid(["#.", ".#"])


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (LETTERS + CLUES, "1g", "2g"),
        (
            WORDS + re.sub(r"(\d)([rgb])", lambda block: f"{NAMES[block[2]]} {block[1]}", CLUES),
            "green 1",
            "green 2",
        ),
    ],
)
def test_a_fix_has_the_files_own_colours(tmp_path, text, old, new):
    (file := tmp_path / "flag.non").write_text(HEAD + text)
    (flaw,) = nonobatch.verify(file, tmp_path / "checked", require="line", jobs=1).flaws
    fixes = [flaw.fix, *flaw.alternatives]
    assert f"row 2: {old} -> {new}" in fixes
    assert nonobatch.repair(file).changes == (flaw.fix,)
    (entry,) = nonobatch.read(file)
    assert (
        encoding.load_job(encoding.dump_job(Job(0, entry))).entry.puzzle.color_names
        == entry.puzzle.color_names
    )
    file.write_text(HEAD + text.replace(f"\n{old}\n", f"\n{new}\n"))
    assert nonobatch.solve(file).verdict == "unique"


def test_a_long_fix_is_shown_whole():
    assert _fix_text("give row 1, column 1 as filled; " * 40 + "the end").endswith("the end")


def test_equally_small_fixes_are_counted_but_after_a_typo_they_are_listed(command, tmp_path):
    typo = replace(Puzzle.from_grid(["##", "#."]), rows=((1,), (1,)), goal=None)
    nonobatch.write([SWITCH, typo], pack := tmp_path / "pack.jsonl")
    several, mistyped = command("verify", pack, "--jobs", 1).stdout.split("unsolvable")
    assert re.search(r"at least \d other fix(es are| is) equally small", several)
    assert "or, equally small" not in several and "or, equally small" in mistyped


def test_a_blank_grid_gets_a_warning_and_no_place_in_a_book(tmp_path):
    puzzles = [Puzzle.from_grid(["..", ".."], title="Snow"), Puzzle.from_grid(["##", "#."])]
    found = nonobatch.verify(puzzles, tmp_path, jobs=1)
    assert found.passed and [(each.name, "no filled cell" in each.message) for each in found.warnings] == [
        ("Snow", True)
    ]
    assert [(each.name, each.reason) for each in nonobatch.book(tmp_path).left_out] == [("Snow", "blank")]


@pytest.mark.parametrize("format", [each.name for each in writable_formats()])
def test_a_format_keeps_each_detail_or_says_that_it_does_not(format):
    details = {"title": "Cat", "author": "Ann", "copyright": "2026 Ann", "metadata": {"license": "CC0"}}
    puzzle = Puzzle.from_grid(["##", "#."], palette=("#cc0000",), **details)
    nonobatch.write(puzzle, format=format, on_message=(said := []).append)
    lost = re.findall(r"the (\w+) of 1 puzzle", "".join(said))
    holds_all = format in ("non", "nonpack", "xml", "json", "jsonl", "csv")
    assert lost == ([] if holds_all else ["title", "author", "copyright", "licence", "shades"])


def test_pixels_are_changed_in_a_large_grid():
    grid = [row.ljust(300, ".") for row in ["#", ".#", *[""] * 298]]
    found = nonobatch.repair(Puzzle.from_grid(grid), pixels=True)
    assert found.unique and len(found.cells) == 1
