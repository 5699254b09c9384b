"""A verified folder and served runs, as release 1.1 stored them, open whole and can be changed."""

import json
import shutil

import pytest

import nonobatch
from nonobatch.collection import store
from tests.release.sources import FIXTURES
from tests.server.support import ForkedServer

STORED = FIXTURES / "format2"
EDITED, PLAIN = sorted(folder.name for folder in (STORED / "served").iterdir())
PAGE = json.loads((STORED / "served.json").read_text())  # as the release gave it
GRADE_FLAG = " (--require line)"


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "served").rename(tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def essence(rows):
    names = ("position", "name", "version", "change", "change_message", "verdict", "flawed")
    return [[row[name] for name in names] for row in rows]


def test_a_verified_folder_keeps_its_grade_its_fixes_and_its_repeats(desk):
    before = contents(desk / "checked")
    fixes = {line["position"]: line for line in map(json.loads, (desk / "checked/fixes.jsonl").open())}
    found = nonobatch.verify("checked")
    assert {flaw.position: flaw.fix for flaw in found.flaws} == {
        at: each["fix"] for at, each in fixes.items()
    }
    assert [each.name for each in nonobatch.book("checked").left_out if each.reason == "repeat"] == ["Letter"]
    done = nonobatch.repair_all("checked", "fixed", jobs=1)
    for change, flaw in zip(done.changes, found.flaws, strict=True):
        assert change.message == flaw.fix
        assert all(
            nonobatch.solve(other.puzzle).solution == other.solution for other in change.repair.alternatives
        )
    assert contents(desk / "checked") == before, "reading migrates nothing"
    assert nonobatch.accept("checked", jobs=1) == 5
    again = nonobatch.verify("june.jsonl", "checked", require="line", jobs=1)
    assert not again.flaws and again.resumed == 7 and nonobatch.verify("checked").passed


def test_a_stored_fix_that_left_several_solutions_is_completed(desk):
    (both,) = [flaw for flaw in nonobatch.verify(f"data/{PLAIN}").flaws if flaw.name == "Both"]
    assert "several solutions" in both.warnings[-1]
    done = nonobatch.repair_all(f"data/{PLAIN}", "fixed", jobs=1)
    assert done.changes[2].message.startswith(f"{both.fix}; give") and nonobatch.verify("fixed", jobs=1)


@pytest.mark.parametrize("dies_in", [None, "_append", "_publish"])
def test_the_versions_of_a_served_run_survive_their_migration(desk, monkeypatch, dies_in):
    folder = desk / "data" / EDITED

    def rows():
        return nonobatch.load_results(folder, "current").to_pylist()

    before = rows()
    assert essence(before) == essence(PAGE["puzzles"])
    assert [row["fix"] for row in before] == [
        each["fix"] and each["fix"]["message"] for each in PAGE["puzzles"]
    ]
    if dies_in:
        step = getattr(store, dies_in)
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(store, dies_in, lambda *arguments: (step(*arguments), 1 / 0))
            nonobatch.undo(folder, 1)
        assert rows() == before
    nonobatch.accept(folder, 3)
    assert rows()[3]["version"] > PAGE["revision"]
    nonobatch.undo(folder, 3)
    assert rows() == before


def test_a_server_takes_up_the_runs_of_the_release(desk):
    progress = desk / "data" / PLAIN / ".server/progress.json"
    progress.unlink()  # as if it had been killed at work
    max((desk / "data" / PLAIN / "results").iterdir()).unlink()
    with ForkedServer(desk, "--jobs", "1") as server:
        page = server.http.get(f"/v1/runs/{EDITED}/puzzles?sort=position").json()
        # The release went on calling a puzzle a duplicate of one that had been changed.
        for ours, theirs in zip(page["puzzles"], PAGE["puzzles"], strict=True):
            assert ours["message"].removesuffix(GRADE_FLAG) == theirs["message"].removesuffix(GRADE_FLAG)
            assert (
                theirs | {"warnings": ours["warnings"], "message": ours["message"]}
            ).items() <= ours.items()
        assert (
            page["revision"] == PAGE["revision"]
            and (PAGE["totals"] | {"warned": 0}).items() <= page["totals"].items()
        )
        assert server.status(EDITED)["skipped"] == ["notes.bin"]
        assert server.http.post(f"/v1/runs/{EDITED}/fixes").json()["accepted"] == page["totals"]["fixable"]
        assert server.status(EDITED)["passed"] is True
        assert len(server.rows(PLAIN)) == 7
