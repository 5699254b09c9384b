"""What `verify` found of a folder holds for every command that is given it."""

import json
import shutil
from datetime import timedelta

import pytest

import nonobatch
from nonobatch.collection.store import add_versions
from nonobatch.collection.view import Collection
from nonobatch.service import verify as service
from tests.collection.puzzles import BOTH, HARD, HOOK, LETTER, RING, SWITCH, mirrored


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nonobatch.write([mirrored(LETTER, "Old letter")], "old/a.jsonl")


def verified(name, puzzles, **options):
    nonobatch.write(puzzles, f"{name}.jsonl")
    return nonobatch.verify(f"{name}.jsonl", name, jobs=1, **options)


def test_each_of_several_folders_keeps_its_grade_and_its_repeats():
    verified("c1", [RING, HARD], require="line", against="old")
    verified("c2", [LETTER, HOOK], require="line", against="old")
    verified("lax", [mirrored(HARD, "Allowed")])
    made = nonobatch.book(["c1", "c2", "lax"], jobs=1)
    assert {each.name for each in made.puzzles} == {"Ring", "Hook", "Allowed"}
    assert [(each.name, each.reason) for each in made.left_out] == [("Hard", "flawed"), ("Letter", "repeat")]
    said = []
    done = nonobatch.repair_all(["lax", "c1", "c2"], "fixed", jobs=1, on_message=said.append)
    assert [(change.position, change.name) for change in done.changes] == [(2, "Hard")]
    assert any("repeats the earlier" in line for line in said)
    for output in (None, "together"):
        found = nonobatch.verify(["c2", "lax", "c1"], output, jobs=1)
        assert [flaw.name for flaw in found.flaws] == ["Hard"] and found.flaws[0].fix
        assert [notice.name for notice in found.warnings] == ["Letter"]
    assert nonobatch.query("together", "flawed")["name"].to_pylist() == ["Hard"]
    assert nonobatch.verify(["c1", "lax"], require="lookahead", jobs=1).passed


@pytest.mark.parametrize(
    "options",
    [{"require": "line"}, {"strict": True}, {"deadline": timedelta(0)}],
    ids=lambda options: next(iter(options)),
)
def test_a_folder_that_failed_fails_again(tmp_path, options, command):
    nonobatch.write([RING, HARD], "june/a.jsonl")
    (tmp_path / "june/notes.bin").write_bytes(b"\0\1")
    first = nonobatch.verify("june", "c1", jobs=1, **options)
    shutil.copytree("c1", "copy")
    again = nonobatch.verify("c1", jobs=1)
    assert not first.passed and not again.passed and not nonobatch.verify(["c1", "copy"], jobs=1).passed
    assert again.as_json() | {"skipped": []} == first.as_json() | {"skipped": []}
    assert command("verify", "c1", "-j", 1).returncode == 1


def test_options_take_the_place_of_a_folders_own():
    verified("c1", [RING, HARD], require="line")
    assert nonobatch.verify("c1", require="lookahead", jobs=1).passed
    assert not verified("late", [RING], deadline=timedelta(0)).passed
    assert nonobatch.verify("late", timeout=60, jobs=1).passed


def test_a_verify_that_died_before_it_had_its_findings_is_no_pass(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(service, "_findings", lambda *_: 1 / 0)
        verified("c1", [LETTER], against="old")
    assert "interrupted" in nonobatch.verify("c1").failure
    assert nonobatch.verify("c1.jsonl", "c1", against="old", jobs=1).warnings


def test_stored_paths_are_relative_to_where_verify_ran(tmp_path, monkeypatch):
    nonobatch.write([mirrored(LETTER, "Old letter"), RING], "inbox/a.jsonl")
    monkeypatch.chdir("inbox")
    nonobatch.verify(".", "../c3", jobs=1)
    monkeypatch.chdir("../old")
    assert [each.name for each in nonobatch.book("../c3", against=".").left_out] == ["Old letter"]
    assert [each.name for each in nonobatch.verify("../c3", against=".").warnings] == ["Old letter"]
    assert not nonobatch.book("../c3", against="../inbox").left_out, "a puzzle is no repeat of itself"


def test_every_door_gives_the_same_whole_fix(command):
    (flaw,) = verified("c1", [BOTH]).flaws
    one = nonobatch.repair(BOTH)
    assert flaw.fix == one.as_json()["message"] and one.lines and one.cells and one.unique
    assert command("repair", "c1.jsonl", "-o", "one.json").returncode == 0
    for source in ("c1", "c1.jsonl"):
        (change,) = nonobatch.repair_all(source, f"{source}-fixed/", jobs=1).changes
        assert change.repair == one
    nonobatch.accept("c1")
    for path in ("one.json", "c1-fixed", "c1.jsonl-fixed", "c1"):
        assert [entry.puzzle.id for entry in nonobatch.read(path)] == [one.puzzle.id]
    assert nonobatch.solve(one.puzzle).verdict == "unique"


def test_a_stored_fix_is_applied_and_then_verified(tmp_path):
    """The log is altered, as no search would alter it: first to the other diagonal, then to no fix at all."""
    verified("c1", [SWITCH], require="line")
    log = tmp_path / "c1/fixes.jsonl"
    stored = log.read_text()
    assert '\\"column\\": 2, \\"values' in stored
    log.write_text(stored.replace('\\"column\\": 2, \\"values', '\\"column\\": 1, \\"values'))
    assert nonobatch.repair_all("c1", "a", jobs=1).changes[0].repair.puzzle.givens == ("#?", "??")
    log.write_text(stored.replace('\\"values\\": \\"#', '\\"values\\": \\"?'))
    (change,) = nonobatch.repair_all("c1", "b", jobs=1).changes
    assert change.outcome == "beyond_repair" and "does not pass: multiple" in change.message
    assert change.file.exists()


def test_progress_tells_verdicts_from_fixes():
    seen = []
    verified("c1", [RING, HARD, SWITCH], require="line", progress=seen.append)
    seeking = [each for each in seen if each.fixes]
    assert all(each.done == each.total == 3 for each in seeking) and seen[-1].fixes == 0
    many = [SWITCH] * 40
    verified("c2", many, require="line", progress=seen.append)
    assert any(0 < each.fixes <= 40 == each.done for each in seen)


def test_changes_in_a_folder_do_not_make_its_input_pass():
    verified("c1", [RING, SWITCH])
    nonobatch.accept("c1")
    again = nonobatch.verify("c1.jsonl", "c1", jobs=1)
    assert not again.passed and "input still has 1 flawed puzzle" in again.failure
    assert (alone := nonobatch.verify("c1")).passed
    assert again.as_json() | {"passed": True, "failure": None} == alone.as_json()
    assert "nonobatch repair c1 -o fixed/" in again.failure
    nonobatch.repair_all("c1", "fixed/", jobs=1)
    assert nonobatch.verify("fixed", jobs=1).passed


def test_a_repeat_is_one_until_it_is_redrawn():
    def repeats():
        listed = [row["position"] for row in Collection("c1").rows() if row["repeat"]]
        left_out = nonobatch.book("c1").left_out
        assert listed == [each.position for each in left_out if each.reason == "repeat"]
        return listed

    nonobatch.write([HOOK, HARD], "old/b.jsonl")
    verified("c1", [RING, LETTER, HARD, nonobatch.Puzzle.from_grid(["###"])], require="line", against="old")
    nonobatch.accept("c1", 2, jobs=1)
    nonobatch.edit("c1", 1, mirrored(LETTER, "A new title"), jobs=1)
    assert repeats() == [1, 2]
    nonobatch.edit("c1", 1, nonobatch.Puzzle.from_grid(["##", "#."]), jobs=1)
    assert repeats() == [2] and [each.name for each in nonobatch.verify("c1", "c2", jobs=1).warnings] == [
        "Hard"
    ]
    nonobatch.undo("c1", 1)
    assert repeats() == [1, 2]

    nonobatch.edit("c1", 0, HOOK, jobs=1)
    nonobatch.verify("c1.jsonl", "c1", against="old", jobs=1)
    assert repeats() == [0, 1, 2]
    nonobatch.undo("c1", 0)
    assert repeats() == [1, 2]


def test_an_edit_leaves_the_other_puzzles_their_numbers():
    verified("c1", [RING, SWITCH])
    nonobatch.edit("c1", 0, BOTH)
    found = [(flaw.number, flaw.repairable) for flaw in nonobatch.verify("c1").flaws]
    assert found == [(None, False), (2, True)]


def test_the_advice_to_repair_names_the_folders_grade(command):
    verified("c1", [HARD], require="line")
    assert "repair c1.jsonl --require line -o" in command("verify", "c1").stderr


def test_a_row_whose_file_is_in_the_output_is_kept_and_given_to_no_other_puzzle():
    nonobatch.write([RING], "june/fixed/")
    nonobatch.write([SWITCH], "june/b.jsonl")
    nonobatch.verify("june/fixed", "c1", jobs=1)
    done = nonobatch.repair_all(["c1", "june"], "june/fixed", overwrite=True, jobs=1)
    assert done.written == 2 and [change.name for change in done.changes] == ["Switch"]


def test_only_a_cross_check_can_pass_a_puzzle_that_engines_disagreed_on():
    nonobatch.run([RING, HOOK], "c1", cross_check=True, jobs=1)
    disagreement = {"verdict": "error", "cross_check": "disagreed", "message": "sat disagrees"}
    row, _ = (collection := Collection("c1")).rows()
    add_versions(collection, [row | disagreement | {"change": "retry"}])
    (failure,) = nonobatch.repair_all("c1", "fixed", jobs=1).failures
    assert failure.message == "sat disagrees"
    assert [each.name for each in nonobatch.book("c1", jobs=1).left_out] == ["Ring"]
    assert [flaw.name for flaw in nonobatch.verify("c1", "c2", jobs=1).flaws] == ["Ring"]
    assert nonobatch.verify("c1", cross_check=True, jobs=1).passed


def test_a_retry_that_finds_no_fix_keeps_the_one_that_was_known(tmp_path, monkeypatch):
    (flaw,) = verified("c1", [HARD], require="line").flaws
    log = tmp_path / "c1/fixes.jsonl"
    log.write_text(json.dumps(json.loads(log.read_text()) | {"message": "time ran out"}) + "\n")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(service, "seek_fixes", lambda *_, **__: 1 / 0)
        nonobatch.retry("c1", jobs=1)
    (row,) = Collection("c1").rows()
    assert (row["version"], row["fix"], row["fix_sought"]) == (1, flaw.fix, False)
    nonobatch.retry("c1", jobs=1)
    (row,) = Collection("c1").rows()
    assert (row["fix"], row["fix_message"], row["fix_sought"]) == (flaw.fix, None, True)
