"""The datasets are what their READMEs say."""

import re

import pytest

from nonobatch.checker import broken_lines
from nonobatch.formats import read_one
from nonobatch.solver import solve
from nonobatch.solver.attempt import Progress
from tests.conftest import ROOT

MAGAZINE, COLOUR = ROOT / "datasets" / "magazine", ROOT / "datasets" / "colour"


def stated(folder):
    rows = re.findall(
        r"^\| `(.+)` \| (\d+x\d+) \|(?: (\d+) \|)? (\w+) \| (\w*) \|$",
        (folder / "README.md").read_text(),
        re.M,
    )
    return [pytest.param(folder / name, *facts, id=name) for name, *facts in rows]


def magazine(name):
    return read_one(MAGAZINE / f"{name}.non").puzzle


@pytest.mark.parametrize("folder", [MAGAZINE, COLOUR], ids=["magazine", "colour"])
def test_readme_lists_every_file(folder):
    assert sorted(row.values[0] for row in stated(folder)) == sorted(folder.glob("*.non"))


@pytest.mark.parametrize(("path", "size", "colors", "verdict", "by_lines"), stated(MAGAZINE) + stated(COLOUR))
def test_puzzle_has_the_stated_verdict(path, size, colors, verdict, by_lines):
    puzzle = read_one(path).puzzle
    assert puzzle.title
    assert (f"{puzzle.width}x{puzzle.height}", puzzle.colors) == (size, int(colors or 1))
    attempt = solve(puzzle, max_solutions=100)
    assert attempt.progress is Progress.EXHAUSTED
    assert ["unsolvable", "unique", "multiple"][min(len(attempt.solutions), 2)] == verdict
    assert (puzzle.goal in attempt.solutions) == (verdict != "unsolvable")
    if verdict == "unique":
        assert (attempt.method == "line") == (by_lines == "yes")


def test_ambiguous_pictures_have_the_stated_solutions():
    first, second = map("".join, solve(magazine("apple"), max_solutions=100).solutions)
    assert sum(a != b for a, b in zip(first, second, strict=True)) == 6
    assert len(solve(magazine("sun"), max_solutions=100).solutions) == 16


@pytest.mark.parametrize(("name", "row", "typed"), [("teapot", 11, (4, 13, 2)), ("whale", 14, (22, 6))])
def test_mistyped_pictures_are_wrong_in_the_stated_row_alone(name, row, typed):
    puzzle = magazine(name)
    assert broken_lines(puzzle, puzzle.goal) == [row - 1]
    assert puzzle.rows[row - 1] == typed


def test_duplicate_is_a_mirror_image():
    duck, copy = magazine("duck").goal, magazine("mirrored-duck").goal
    assert duck != copy == tuple(row[::-1] for row in duck)
