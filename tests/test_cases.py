"""Small puzzles of the kinds that nonogram tools often get wrong, read from files as a user's are."""

import json

import pytest

import nonobatch
from nonobatch.solver.attempt import ENGINES


def non(rows, columns, extra=""):
    """A .non file from clues with `/` between lines."""
    sizes = f"width {columns.count('/') + 1}/height {rows.count('/') + 1}"
    return f"{sizes}/{extra}/rows/{rows}/columns/{columns}/".replace("/", "\n")


FILES = {
    "ambiguous.non": non("1 1/1 1/1", "1/1/0/3"),
    "misleading-goal.non": non("2/0/2", "1/1 1/1", 'goal "110000011"'),
    "needs-guessing.non": non("2/2 1/1 1", "1/2/1/1/2"),
    "six.non": non("1/1/1", "1/1/1/0"),
    "given.json": '{"rows":[[1],[1]],"columns":[[1],[],[1]],"givens":["#??","???"]}',
    "not-given.non": non("1/1", "1/0/1"),
    "colour.non": non("1a,1b/0/2b", "1a,1b/1b,1b", "color a #cc0000/color b #0000cc"),
    "zero.json": '{"rows":[[0],[3]],"columns":[[1],[1],[1]]}',
    "empty.json": '{"rows":[[],[3]],"columns":[[1],[1],[1]]}',
    "totals-differ.non": non("2/2", "1/1/1"),
    "totals-agree.non": non("2/0", "1/0/1"),
    "long-clue.non": non("1/0/1/0/2", "1 1 1/1"),
    "columns-first.non": "width 4\nheight 3\ncolumns\n1\n1,1\n1\n1,1\nrows\n2,1\n0\n3\n",
    "misprinted.non": non("1 1/2/3/1 1/2 1", "1 1/2 1/1 1/1 1/1 1", 'goal "1001001100001110101011001"'),
}
ANSWERS = {  # verdict, number of solutions, and the only one
    "ambiguous.non": ("multiple", 2, None),
    "misleading-goal.non": ("multiple", 2, None),
    "needs-guessing.non": ("unique", 1, "..##./##..#/.#..#"),
    "six.non": ("multiple", 6, None),
    "given.json": ("unique", 1, "#../..#"),
    "not-given.non": ("multiple", 2, None),
    "colour.non": ("unique", 1, "ab/../bb"),
    "zero.json": ("unique", 1, ".../###"),
    "empty.json": ("unique", 1, ".../###"),
    "totals-differ.non": ("unsolvable", 0, None),
    "totals-agree.non": ("unsolvable", 0, None),
    "long-clue.non": ("unique", 1, "#./../#./../##"),
    "columns-first.non": ("unique", 1, "##.#/..../.###"),
    "misprinted.non": ("unsolvable", 0, None),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def rows(folder, cli, tmp_path_factory):
    """Each file's row from one `verify`, which counts, analyses and cross-checks."""
    output = tmp_path_factory.mktemp("results") / "out"
    paths = [folder / name for name in FILES]
    done = cli("verify", *paths, "-o", output, "--max-solutions", 100, "--cross-check")
    assert done.returncode == 1, done.stderr
    return dict(zip(FILES, nonobatch.load_results(output).to_pylist(), strict=True))


def answer_in(row):
    assert row["exhausted"]
    only = "/".join(row["solution"]) if row["solution_count"] == 1 else None
    return row["verdict"], row["solution_count"], only


def test_verify_gives_every_verdict_count_and_solution(rows):
    assert {name: answer_in(row) for name, row in rows.items()} == ANSWERS
    assert {row["cross_check"] for row in rows.values() if row["verdict"] != "multiple"} == {"confirmed"}


@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_gives_the_same_answers(folder, engine):
    results = {name: nonobatch.solve(folder / name, max_solutions=100, engine=engine) for name in FILES}
    assert {name: answer_in(result.row) for name, result in results.items()} == ANSWERS


def test_ambiguity_is_located(rows):
    assert rows["ambiguous.non"]["ambiguity_map"] == ["??.#", "??.#", "...#"]


def test_clues_count_and_the_stored_picture_does_not(rows):
    row = rows["misleading-goal.non"]
    assert {"/".join(row["solution"]), "/".join(row["second_solution"])} == {"##./.../.##", ".##/.../##."}


def test_puzzle_that_stalls_line_logic_is_not_passed_as_line_solvable(rows):
    assert (rows["needs-guessing.non"]["method"], rows["needs-guessing.non"]["grade"]) == (
        "probe",
        "lookahead",
    )


def test_both_spellings_of_an_empty_line_are_one_puzzle(rows):
    assert rows["empty.json"]["puzzle_id"] == rows["zero.json"]["puzzle_id"]
    duplicates = {name: row["duplicate_of"] for name, row in rows.items() if row["duplicate_of"] is not None}
    assert duplicates == {"empty.json": rows["zero.json"]["position"]}


def test_totals_that_disagree_are_named(rows):
    assert "rows total 4, columns 3" in rows["totals-differ.non"]["message"]
    assert "rows total 12, columns 11" in rows["misprinted.non"]["message"]


def test_misprinted_puzzle_becomes_unique_with_one_clue_rewritten(folder, command, tmp_path):
    done = command("repair", folder / "misprinted.non", "--json", "-o", tmp_path / "fixed.non")
    fix = json.loads(done.stdout)
    assert (fix["lines_changed"], fix["proven_smallest"], fix["unique"]) == (1, True, True)
    result = nonobatch.solve(tmp_path / "fixed.non")
    assert (result.verdict, list(result.solution)) == ("unique", fix["solution"])


def test_each_equally_small_fix_of_a_typo_is_listed_once():
    found = nonobatch.repair(nonobatch.Puzzle(rows=[[2], [2]], columns=[[2], [1], []]))
    puzzles = [found.puzzle, *(other.puzzle for other in found.alternatives)]
    assert len(set(puzzles)) == len(puzzles) > 1


def test_colours_that_look_the_same_fail_however_the_puzzle_arrives(tmp_path):
    puzzle = nonobatch.Puzzle.from_grid(["ab", "b."], palette=("#010101", "black"), author="Ann")
    assert not nonobatch.verify([puzzle], tmp_path, jobs=1).passed
    (row,) = nonobatch.load_results(tmp_path).to_pylist()
    assert (row["verdict"], row["author"]) == ("invalid", "Ann")
    for use in (nonobatch.write, lambda puzzle: nonobatch.edit(tmp_path, 0, puzzle, jobs=1)):
        with pytest.raises(nonobatch.PuzzleError, match="cannot be told apart"):
            use(puzzle)
