import json

import pytest

from nonobatch.formats import read_one, write_puzzles
from nonobatch.puzzle import Puzzle
from tests.editorial import brute

RING = brute.parse("3/1 1/3", "3/1 1/3")
MISTYPED = brute.parse("3/1 2/3", "3/1 1/3", title="Ring", author="A model")
AMBIGUOUS = brute.parse("1 1/1 1/1", "1/1/0/3")


@pytest.fixture
def saved(tmp_path):
    def save(puzzle):
        write_puzzles([puzzle], tmp_path / "puzzle.json")
        return tmp_path / "puzzle.json"

    return save


def test_repair_shows_the_fix_and_writes_a_puzzle_with_its_details(command, saved, tmp_path):
    done = command("repair", saved(MISTYPED), "-o", tmp_path / "fixed.non")
    assert done.stdout.splitlines()[:3] == [
        "The puzzle has no solution. Rewrite 1 line (proven smallest):",
        "  row 2: 1 2 -> 1 1",
        "The result is proven unique.",
    ]
    written = read_one(tmp_path / "fixed.non").puzzle
    assert (written.id, written.title, written.author) == (RING.id, "Ring", "A model")


def test_repair_mends_a_colour(command, saved):
    puzzle = Puzzle(
        [(1, 1), (), (2,)], [(1, 1), (1, 1)], [(1, 2), (), (1,)], [(1, 2), (2, 2)], brute.PALETTE[:2]
    )
    fix = json.loads(command("repair", saved(puzzle), "--json").stdout)
    assert (fix["message"], fix["lines_changed"], fix["solution"]) == (
        "row 3: 2a -> 2b",
        1,
        ["ab", "..", "bb"],
    )


@pytest.mark.parametrize(
    ("name", "flags", "kind"),
    [("a.json", [], "givens"), ("b.json", ["--pixels"], "pixels"), ("c.nin", [], "pixels")],
)
def test_repair_makes_an_ambiguous_puzzle_unique_in_any_format(command, saved, tmp_path, name, flags, kind):
    done = command("repair", saved(AMBIGUOUS), "--json", "-o", tmp_path / name, *flags)
    fix = json.loads(done.stdout)
    assert (fix["kind"], len(fix["cells"]), fix["proven_smallest"]) == (kind, 1, True)
    assert brute.solutions(read_one(tmp_path / name).puzzle) == [tuple(fix["solution"])]
    assert ("cannot hold given cells" in done.stderr) == name.endswith(".nin")


def test_repair_keeps_within_max_edits_and_then_writes_nothing(command, saved, tmp_path):
    done = command("repair", saved(brute.parse("9/9", "1/1")), "--max-edits", 1, "-o", tmp_path / "fixed.non")
    assert done.returncode == 2 and "--max-edits" in done.stderr
    assert not (tmp_path / "fixed.non").exists()


def test_repair_replaces_a_file_only_when_told_to(command, saved):
    path = saved(MISTYPED)
    (fixed := path.with_name("fixed.non")).write_text("earlier")
    assert "--overwrite" in command("repair", path, "-o", fixed).stderr
    assert command("repair", path, "-o", fixed, "--overwrite").returncode == 0
    assert read_one(fixed).puzzle.id == RING.id
    assert "is also an input" in command("repair", path, "-o", path, "--overwrite").stderr
    assert read_one(path).puzzle == MISTYPED


@pytest.mark.parametrize(
    ("puzzle", "ending"),
    [
        (RING, "with no guess, so the solution is unique."),
        (AMBIGUOUS, "Other guesses lead to other solutions."),
        (MISTYPED, "row 2 cannot be met: there is no solution."),
    ],
)
def test_explain_ends_with_what_the_steps_show(command, saved, puzzle, ending):
    done = command("explain", saved(puzzle))
    assert done.returncode == 0 and done.stdout.rstrip().endswith(ending)


def test_explain_draws_the_grid_every_few_steps(command, saved):
    steps = [json.loads(line) for line in command("explain", saved(RING), "--json").stdout.splitlines()]
    assert [(step["rule"], step["axis"], step["number"]) for step in steps[:2]] == [
        ("full", "row", 1),
        ("full", "row", 3),
    ]
    assert command("explain", saved(RING), "--every", 2).stdout.count("┼") == len(steps) // 2 + 1


def test_hint_changes_the_state_only_with_apply(command, saved, tmp_path):
    state = tmp_path / "state.txt"
    state.write_text("###\n???\n???\n")
    assert command("hint", saved(RING), "--state", state).stdout.startswith("[full] Row 3 (3)")
    assert state.read_text() == "###\n???\n???\n"
    done = command("hint", saved(RING), "--state", state, "--columns", "--apply")
    assert done.stdout == state.read_text() == "###\n#??\n#??\n"


def test_hint_points_out_a_wrong_cell_and_apply_erases_it(command, saved):
    done = command("hint", saved(RING), "--state", "#??/?#?/???", "--apply")
    assert "Wrong: row 2, column 2 is marked filled" in done.stderr
    assert done.stdout == "#??\n???\n???\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["hint", "--state", "???/???"], "2 rows"),
        (["hint", "--state", "???/??/???"], "row 2 of the state has 2 cells"),
        (["hint", "--state", "missing.txt"], "missing.txt"),
        (["hint", "--rows", "--columns"], "not both"),
        (["explain", "--timeout", "0"], "--timeout"),
        (["explain", "--timeout", "1e-12"], "time ran out"),
        (["repair", "-o", "fixed.unheard-of"], "format"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(command, saved, arguments, cause):
    done = command(*arguments, saved(RING))
    assert done.returncode == 2 and cause in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_repair_never_replaces_a_pack_with_one_puzzle(command, tmp_path):
    pack = tmp_path / "pack.nonpack"
    text = "====\n".join(["width 2\nheight 1\nrows\n2\ncolumns\n1\n0\n"] * 3)
    pack.write_text(text)
    (copy := tmp_path / "copy.nonpack").write_text(text)
    done = command("repair", copy, "--puzzle", 2, "-o", pack, "--overwrite")
    assert (done.returncode, pack.read_text()) == (2, text)
    assert "holds several puzzles" in done.stderr and "nonobatch convert" in done.stderr
