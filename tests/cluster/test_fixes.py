"""Fixes are sought by the cluster's workers, under the queue's rules."""

import subprocess
import sys
from dataclasses import replace

import pytest

import nonobatch
from tests.collection.puzzles import BOTH, HARD, RING, SWITCH, TYPO

PUZZLES = [RING, TYPO, SWITCH, HARD, BOTH]


def test_verify_and_repair_leave_every_search_to_the_workers(rig, monkeypatch):
    expected = nonobatch.verify(PUZZLES, require="line", jobs=1).flaws
    one = nonobatch.repair(BOTH, pixels=True)
    rig.start_workers()
    for name in ("service.execution.solve_locally", "service.repair.find_repair"):
        monkeypatch.setattr(f"nonobatch.{name}", None)
    assert nonobatch.verify(PUZZLES, rig.out, require="line", broker=rig.url).flaws == expected
    for number, source in enumerate([PUZZLES, rig.out]):
        done = nonobatch.repair_all(source, rig.folder / str(number), require="line", broker=rig.url)
        assert [change.message for change in done.changes] == [flaw.fix for flaw in expected]
    assert nonobatch.repair(BOTH, pixels=True, broker=rig.url) == one
    assert nonobatch.accept(rig.out, broker=rig.url) == 4
    nonobatch.write(PUZZLES, rig.folder / "june.jsonl")
    assert "3 mended" in rig.command("repair", rig.folder / "june.jsonl", "-o", rig.folder / "fixed").stderr
    assert rig.ledger.runs() == []


@pytest.mark.parametrize("place", ["--jobs=2", "--broker"])
def test_a_search_that_crashes_costs_only_its_own_fix(rig, place):
    nonobatch.write([TYPO, replace(HARD, title="fix crash"), SWITCH], source := rig.folder / "june.jsonl")
    if place == "--broker":
        rig.start_workers(sabotaged=True)
        rig.command("verify", source, "--require=line", "-o", rig.out, status=1)
    else:
        assert sabotaged("verify", source, "--require=line", "-o", rig.out, place).returncode == 1
    typo, hard, switch = nonobatch.verify(rig.out).flaws
    assert typo.fix and switch.fix and (hard.verdict, hard.fix) == ("unique", None)
    assert "the search for a fix failed: every attempt died" in hard.warnings[-1]


def sabotaged(*arguments):
    command = [sys.executable, "-m", "tests.faults.sabotage", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, timeout=300)
