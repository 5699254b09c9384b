"""Accepting, editing, undoing and retrying, from Python."""

import csv
import errno
import random
from dataclasses import replace
from datetime import timedelta

import pytest

import nonobatch
from nonobatch import InputError, Puzzle, ResultsError
from nonobatch.editorial.duplicates import shape_key
from nonobatch.results import storage
from tests.collection.puzzles import HARD, HOOK, RING, SWITCH, TYPO, mirrored


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "checked"


def current(folder, column):
    return nonobatch.load_results(folder, "current")[column].to_pylist()


def parts(folder):
    return {file: file.read_bytes() for file in (folder / "results").iterdir()}


def test_every_command_sees_the_changes_and_the_rows_stay_as_they_were_run(folder, tmp_path, command):
    nonobatch.verify([RING, TYPO, SWITCH, HARD], folder, require="line", jobs=1)
    as_run = parts(folder)
    assert nonobatch.accept(folder, 2, version=0) == 1 and nonobatch.accept(folder, 3) == 1
    row = nonobatch.edit(folder, 1, replace(HOOK, title=""))
    assert (row["name"], row["verdict"], row["change"], row["flawed"]) == ("Typo", "unique", "edit", False)
    assert nonobatch.verify(folder).passed and not nonobatch.query(folder, "flawed")
    assert len(nonobatch.book(folder).puzzles) == 4
    assert [bool(entry.puzzle.givens) for entry in nonobatch.read(folder)] == [False, False, True, True]
    assert "4 puzzles, all proven unique" in nonobatch.report(folder).path.read_text()
    done = nonobatch.repair_all(folder, tmp_path / "fixed")
    assert not done.changes and "Mended: 2. Replaced: 1." in done.log.read_text()
    assert command("convert", folder, "-o", tmp_path / "rows.csv").returncode == 0
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig") as rows:
        assert [row["verdict"] for row in csv.DictReader(rows)] == ["unique"] * 4
    assert parts(folder) == as_run
    assert nonobatch.undo(folder) == 2 and current(folder, "change") == [None, "edit", None, None]
    assert [flaw.name for flaw in nonobatch.verify(folder).flaws] == ["Switch", "Hard"]


def test_a_change_that_cannot_be_made_names_the_cause(folder):
    nonobatch.verify([RING, SWITCH], folder, jobs=1)
    nonobatch.accept(folder, 1)
    for change, cause in [
        (lambda: nonobatch.accept(folder, 0), "no fix"),
        (lambda: nonobatch.accept(folder, 2), "no row at position 2"),
        (lambda: nonobatch.accept(folder, version=0), "give its position"),
        (lambda: nonobatch.undo(folder, 0), "no change"),
        (lambda: nonobatch.undo(folder, 1, version=0), "changed since"),
        (lambda: nonobatch.edit(folder, 1, RING, version=0), "changed since"),
    ]:
        with pytest.raises(InputError, match=cause):
            change()
    assert current(folder, "version") == [0, 1]


def test_accepted_copies_are_still_duplicates_and_are_cross_checked(folder):
    nonobatch.verify([SWITCH, RING, SWITCH], folder, cross_check=True, engine="sat", jobs=1)
    assert nonobatch.accept(folder) == 2
    assert current(folder, "duplicate_of") == [None, None, 0]
    assert (current(folder, "cross_check"), current(folder, "engine")) == (["confirmed"] * 3, ["sat"] * 3)
    assert [notice.message for notice in nonobatch.verify(folder).warnings] == ["duplicate of Switch"]


def test_duplicates_are_those_of_the_puzzles_as_they_now_stand(folder):
    rng = random.Random(3)

    def drawn():
        puzzle = Puzzle.from_grid(["".join(rng.choices("#.", k=3)) for _ in range(2)])
        return rng.choice([puzzle, mirrored(puzzle, ""), Puzzle(puzzle.columns, puzzle.rows)])

    nonobatch.verify([drawn() for _ in range(12)], folder, jobs=1)
    for _ in range(15):
        position = rng.randrange(12)
        if current(folder, "change")[position] and rng.random() < 0.5:
            nonobatch.undo(folder, position)
        else:
            nonobatch.edit(folder, position, drawn(), jobs=1)
        shapes = [shape_key(entry.puzzle) for entry in nonobatch.read(folder)]
        firsts = [first if (first := shapes.index(shape)) < at else None for at, shape in enumerate(shapes)]
        assert current(folder, "duplicate_of") == firsts


def test_an_edit_that_fails_gets_a_fix_for_the_grade_that_is_now_required(folder):
    nonobatch.verify([RING], folder, require="line", jobs=1)
    assert nonobatch.edit(folder, 0, HARD)["has_fix"]
    assert nonobatch.verify([RING], folder, require="lookahead", jobs=1).passed
    (flaw,) = nonobatch.verify([RING], folder, require="simple", jobs=1).flaws
    assert flaw.name == "Hard" and nonobatch.accept(folder) == 1 and current(folder, "grade") == ["simple"]
    with pytest.raises(nonobatch.ResultsError, match="1 puzzle edited by hand"):
        nonobatch.verify([RING], folder, overwrite=True, jobs=1)
    assert current(folder, "name") == ["Hard"]
    for _ in ("the fix", "the edit"):
        nonobatch.undo(folder, 0)
    assert nonobatch.verify([RING], folder, overwrite=True, jobs=1) and current(folder, "name") == ["Ring"]


def test_a_full_disk_fails_only_the_change(folder, monkeypatch):
    nonobatch.verify([RING, SWITCH], folder, require="line", jobs=1)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(storage.os, "fsync", full)
        with pytest.raises(ResultsError, match="No space left"):
            nonobatch.accept(folder, 1)
        assert current(folder, "flawed") == [False, True] and len(nonobatch.book(folder).puzzles) == 1
    assert nonobatch.accept(folder, 1) == 1


def test_a_run_that_was_cut_short_is_carried_on(folder):
    nonobatch.verify([RING, SWITCH, HARD], folder, require="line", deadline=timedelta(0), jobs=1)
    as_run = parts(folder)
    assert nonobatch.retry(folder, 1) == 1 and current(folder, "verdict") == [
        "timeout",
        "multiple",
        "timeout",
    ]
    assert nonobatch.retry(folder) == 2 and nonobatch.retry(folder) == 0
    assert current(folder, "has_fix") == [False, True, True] and current(folder, "change") == [None] * 3
    with pytest.raises(InputError, match="no change"):
        nonobatch.undo(folder, 0)
    assert nonobatch.accept(folder) == nonobatch.undo(folder) == 2
    assert current(folder, "verdict") == ["unique", "multiple", "unique"] and parts(folder) == as_run


@pytest.mark.parametrize("require", [None, "line"])
def test_a_fix_is_sought_for_longer_and_a_shorter_try_loses_nothing(folder, require):
    (flaw,) = nonobatch.verify([TYPO], folder, require=require, analysis_timeout=1e-9, jobs=1).flaws
    assert flaw.fix is None
    nonobatch.retry(folder, analysis_timeout=60, deadline=timedelta(0))
    assert current(folder, "verdict") == ["unsolvable"]
    assert nonobatch.retry(folder, analysis_timeout=60) == 1
    assert nonobatch.accept(folder) == 1 and current(folder, "verdict") == ["unique"]
