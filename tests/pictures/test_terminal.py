import io
import sys

import pytest

from nonobatch.puzzle import Puzzle
from nonobatch.rendering.terminal import draw, plain, show

HOOK = Puzzle.from_grid(["##.#", "....", ".###"])


def lines_of(*arguments, **options):
    return plain(draw(*arguments, **options)).split("\n")


def test_picture_stands_under_and_beside_its_clues():
    assert lines_of(HOOK, HOOK.goal) == [
        "    │   1   1",
        "    │ 1 1 1 1",
        "────┼────────",
        "2 1 │████ ·██",
        "  0 │ · · · ·",
        "  3 │ ·██████",
    ]


def test_long_column_clue_is_shown_whole():
    puzzle = Puzzle.from_grid(["#.", "..", "#.", "..", "##"])
    assert lines_of(puzzle, None)[:3] == ["  │ 1  ", "  │ 1  ", "  │ 1 1"]


@pytest.mark.parametrize("height", [9, 12, 120])
def test_wide_numbers_do_not_run_together(height):
    puzzle = Puzzle.from_grid(["###"] * height)
    assert lines_of(puzzle, puzzle.goal)[0].split()[1:] == [str(height)] * 3


def test_colours_can_be_told_apart_without_colour():
    flag = Puzzle.from_grid(["aab", "..b"], palette=("#cc0000", "#00c"))
    assert lines_of(flag, flag.goal) == [
        "      │ 1a 1a 2b",
        "──────┼─────────",
        "2a 1b │aaaaaabbb",
        "   1b │  ·  ·bbb",
        "a #cc0000  b #0000cc",
    ]
    assert "#ffffff on #cc0000" in {style for _, style in draw(flag, flag.goal)}


def test_undecided_and_highlighted_cells_differ_without_colour():
    lines = lines_of(HOOK, ["##??", "....", "????"], highlight=[(0, 0), (0, 2), (1, 1)])
    assert lines[3:5] == ["2 1 │▒▒██?? ?", "  0 │ · x · ·"]


def test_blank_puzzle_shows_only_its_givens():
    puzzle = Puzzle.from_grid(["#..", "..#"], givens=["#??", "?.?"])
    assert lines_of(puzzle, None)[2:] == ["1 │██ · ·", "1 │ · - ·"]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_wide_picture_reaches_a_legacy_terminal_unwrapped(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding=encoding))
    puzzle = Puzzle.from_grid(["#" * 200])
    show(draw(puzzle, puzzle.goal))
    assert sys.stdout.buffer.getvalue().splitlines()[-1] == b"200 |" + b"#" * 400


def test_colour_is_printed_only_where_it_is_wanted(monkeypatch, capsys):
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    show(picture := draw(HOOK, HOOK.goal))
    assert capsys.readouterr().out == plain(picture) + "\n"
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    show(picture)
    assert "\x1b[2m" in capsys.readouterr().out
