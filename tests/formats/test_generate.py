import sys
from collections import Counter
from itertools import combinations

import pytest

from nonobatch.errors import InputError
from nonobatch.formats import read_entries, read_one
from nonobatch.generation import Recipe, domino, random_puzzles
from nonobatch.puzzle import Puzzle
from nonobatch.solver.logic import deduce


def test_a_seed_repeats_and_another_differs(cli):
    arguments = ["generate", "--count", 3, "--size", "7x4", "--colors", 3, "--seed"]
    first, again, other = (cli(*arguments, seed).stdout for seed in (1, 1, 2))
    assert first == again
    assert first.count("width 7\nheight 4\n") == 3
    assert first.split("goal")[-1] != other.split("goal")[-1]


def test_tournament_density_falls_from_a_half(cli, tmp_path):
    assert cli("generate", "--count", 4, "--density", "tournament", "-o", tmp_path / "x.txt").returncode == 0
    filled = [sum(map(sum, entry.puzzle.rows)) for entry in read_entries([tmp_path / "x.txt"])]
    assert filled == [312, 281, 250, 219]


def test_the_filters_agree_with_listing_every_grid():
    def clues_of(cells):
        text = "".join("#" if cell in cells else "." for cell in range(16))
        return Puzzle.from_grid([text[start : start + 4] for start in range(0, 16, 4)]).clues

    solutions = Counter(map(clues_of, combinations(range(16), 6)))
    plain = Recipe(4, 4, (6 / 16, 6 / 16))
    recipes = plain, plain._replace(unique=True), plain._replace(line_solvable=True)
    unfiltered, unique, easy = (list(random_puzzles(recipe, 200, seed=1)) for recipe in recipes)
    assert max(solutions[puzzle.clues] for puzzle in unfiltered) > 1
    assert {solutions[puzzle.clues] for puzzle in unique + easy} == {1}
    assert all(deduce(puzzle).solved for puzzle in easy)
    assert not all(deduce(puzzle).solved for puzzle in unique)


def test_a_hopeless_filter_gives_up_with_advice(monkeypatch):
    monkeypatch.setattr(sys.modules["nonobatch.generation"], "_MOST_DRAWS", 20)
    with pytest.raises(InputError, match="raise the density"):
        next(random_puzzles(Recipe(30, 30, (0.2, 0.2), line_solvable=True), 1, seed=0))


def test_the_domino_family_matches_the_published_clues(reference_puzzles):
    for n in (9, 12, 14, 16, 18, 20):
        assert domino(n) == read_one(reference_puzzles / "domino" / f"dom-{n:02}.non").puzzle


def test_a_range_of_dominoes_goes_to_a_folder(cli, tmp_path):
    assert cli("generate", "--domino", "2-4", "-o", tmp_path).returncode == 0
    assert [(entry.name, entry.puzzle.width) for entry in read_entries([tmp_path])] == [
        ("2-Dom", 5),
        ("3-Dom", 7),
        ("4-Dom", 9),
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--size 10by10", "--size must look like"),
        ("--size 2000", "1 to 1000"),
        ("--density 50", "from 0 to 1"),
        ("--colors 33", "1 to 32"),
        ("--domino 0", "n from 1"),
        ("--domino 5 --size 9", "cannot go with --domino"),
    ],
)
def test_a_bad_option_gets_one_line(cli, arguments, cause):
    result = cli("generate", *arguments.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr
