import sys
from collections import Counter
from dataclasses import replace
from itertools import combinations

import psutil
import pyarrow.parquet as pq
import pytest

import nonobatch
from nonobatch.editorial.duplicates import shape_key
from nonobatch.errors import InputError
from nonobatch.formats import read_entries, read_one
from nonobatch.generation import Recipe, domino, random_puzzles
from nonobatch.puzzle import Puzzle
from nonobatch.service.generate import as_many_as_possible
from nonobatch.solver.logic import deduce


def test_a_seed_repeats_and_another_differs(cli, command):
    arguments = ["generate", "--count", 3, "--size", "7x4", "--colors", 3, "--seed"]
    first, again, other = (
        run(*arguments, seed).stdout for run, seed in ((cli, 1), (command, 1), (command, 2))
    )
    assert first == again
    assert first.count("width 7\nheight 4\n") == 3
    assert first.split("goal")[-1] != other.split("goal")[-1]


def test_tournament_density_falls_from_a_half(command, tmp_path):
    assert (
        command("generate", "--count", 4, "--density", "tournament", "-o", tmp_path / "x.txt").returncode == 0
    )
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
        next(nonobatch.generate(1000, size=30, density=0.2, line_solvable=True, jobs=1))


def test_plain_grids_keep_their_seeds_and_nest_across_densities():
    def goal(**options):
        return "".join(next(nonobatch.generate(size=4, seed=3, **options)).goal)

    assert (goal(), goal(colors=3)) == ("#####...##..#...", "abaca...bc..a...")  # as every release draws them
    assert all(sparse in (".", dense) for sparse, dense in zip(goal(density=0.3), goal(), strict=True))


@pytest.mark.parametrize("grade", ["simple", "line", "lookahead"])
@pytest.mark.parametrize(
    ("size", "density", "colors"),
    [((6, 7), 0.5, 1), ((15, 12), 0.4, 1), ((60, 7), 0.55, 1), ((10, 11), 0.6, 3), ((9, 9), 0.75, 2)],
)
def test_verify_finds_graded_puzzles_unique_distinct_and_of_exactly_that_grade(
    tmp_path, grade, size, density, colors
):
    puzzles = list(nonobatch.generate(20, size=size, density=density, colors=colors, grade=grade, jobs=1))
    assert {sum(map(sum, each.rows)) for each in puzzles} == {round(density * size[0] * size[1])}
    checked = nonobatch.verify([replace(each, goal=None) for each in puzzles], tmp_path, jobs=1)
    rows = pq.read_table(tmp_path / "results").to_pylist()
    assert [(row["verdict"], row["grade"]) for row in rows] == [("unique", grade)] * 20
    assert not checked.warnings and len(set(map(shape_key, puzzles))) == 20


def test_a_recipe_makes_the_same_puzzles_whatever_the_jobs(command, tmp_path):
    arguments = ["--count", 40, "--size", 4, "--density", "0.5-0.4", "--grade", "simple", "--seed", 5]
    assert command("generate", *arguments, "--jobs", 3, "-o", tmp_path / "x.xml").returncode == 0
    puzzles = [entry.puzzle for entry in read_entries([tmp_path / "x.xml"])]
    assert [each.metadata["recipe_number"] for each in puzzles] == list(range(1, 41))
    assert list(nonobatch.generate(**puzzles[7].metadata["recipe"], jobs=1)) == puzzles


def test_the_share_of_a_child_that_dies_is_still_made():
    before = set(psutil.Process().children())
    puzzles = nonobatch.generate(600, size=12, grade="simple", jobs=2)
    first = next(puzzles)
    (set(psutil.Process().children()) - before).pop().kill()
    assert [first, *puzzles] == list(nonobatch.generate(600, size=12, grade="simple", jobs=1))
    assert set(psutil.Process().children()) == before


@pytest.mark.parametrize("wanted", [{}, {"grade": "line"}])
def test_no_puzzle_repeats_an_earlier_issue(tmp_path, wanted):
    may = list(nonobatch.generate(5, size=10, jobs=1, **wanted))
    nonobatch.write(may[:3], tmp_path / "may.nonpack")
    june = list(nonobatch.generate(5, size=10, against=tmp_path, jobs=2, **wanted))
    assert june[3:] == may[3:]
    assert not nonobatch.verify(june, against=tmp_path, analyze=False, jobs=1).warnings


def test_a_filter_that_runs_out_of_puzzles_keeps_those_that_it_made(command, tmp_path):
    done = command(
        "generate", "--count", 50, "--size", 2, "--density", 0.25, "--unique", "-o", tmp_path / "x.json"
    )
    assert done.returncode == 2 and "made 1 of 50 puzzles: every further 2x2 grid" in done.stderr
    assert len(list(read_entries([tmp_path / "x.json"]))) == 1


def test_puzzles_after_a_failed_draw_are_still_made():
    options, said = {"size": 8, "density": (0, 0.5), "grade": "line", "jobs": 1}, []
    puzzles = nonobatch.generate(2, **options)
    assert next(puzzles).title == "random-0-2"
    with pytest.raises(InputError, match=r"made 1 of 2 puzzles: found no 8x8 grid of density 0\.00"):
        next(puzzles)
    assert len(list(as_many_as_possible(nonobatch.generate(2, **options), said.append))) == 1
    assert said[-1].startswith("warning: made 1 of 2")


def test_the_domino_family_matches_the_published_clues(reference_puzzles):
    for n in (9, 12, 14, 16, 18, 20):
        assert domino(n) == read_one(reference_puzzles / "domino" / f"dom-{n:02}.non").puzzle


def test_a_range_of_dominoes_goes_to_a_folder(command, tmp_path):
    assert command("generate", "--domino", "2-4", "-o", tmp_path).returncode == 0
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
        ("--grade search", "one of simple, line, lookahead"),
        ("--grade line --size 61", "at most 60 cells"),
        ("--grade lookahead --line-solvable", "cannot be true"),
        ("--against nowhere", "nowhere"),
        ("--domino 5 --grade line", "cannot go with --domino"),
        ("--domino 0", "n from 1"),
        ("--domino 5 --size 9", "cannot go with --domino"),
    ],
)
def test_a_bad_option_gets_one_line(command, arguments, cause):
    result = command("generate", *arguments.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr
