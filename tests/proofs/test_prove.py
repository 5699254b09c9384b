"""`prove`, from its input to a folder that its own `check.py` accepts."""

import json
import subprocess
import sys

import pytest

import nonobatch
from nonobatch.generation import domino
from nonobatch.proofs import certificate
from nonobatch.puzzle import Puzzle
from tests.collection.puzzles import HARD, RING, SWITCH, TYPO
from tests.hard_puzzles import endless

COLORED = Puzzle.from_grid(["ab.", ".ba"], palette=("#000000", "#ff0000"))
GIVEN = Puzzle([(1,), (1,)], [(1,), (1,)], givens=("#?", "??"))
PUZZLES = [RING, TYPO, SWITCH, HARD, COLORED, GIVEN, domino(12)]
ONE, NONE, TWO = "exactly one solution", "no solution", "at least two solutions"
CLAIMS = [ONE, NONE, TWO, ONE, ONE, ONE, ONE]


def claims_in(folder):
    """What the folder's checker says, with no site-packages to import from."""
    command = [sys.executable, "-I", "-S", folder / "check.py", *sorted(folder.glob("*.json"))]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [line.partition(" has ")[2] for line in lines if ": PROVEN: " in line]


def test_each_verdict_gets_a_certificate_of_its_own_puzzle(tmp_path):
    summary = nonobatch.prove(PUZZLES, tmp_path, jobs=2)
    assert claims_in(tmp_path) == CLAIMS and not summary.unproven
    for proof, puzzle in zip(summary.proofs, PUZZLES, strict=True):
        (entry,) = nonobatch.read(proof.file)
        assert entry.puzzle.id == puzzle.id


def test_the_command_lists_what_it_cannot_prove(command, tmp_path):
    nonobatch.write([RING, endless()], source := tmp_path / "in")
    (source / "torn.non").write_text("width 2\nheight 2\nrows\n1\n")
    done = command("prove", source, "-o", tmp_path / "out", "--timeout=0.3", "--jobs=1")
    assert done.returncode == 1, done.stderr
    timeout, invalid = done.stdout.splitlines()
    assert "timeout, with no certificate" in timeout and "torn.non: invalid, with no certificate" in invalid
    assert claims_in(tmp_path / "out") == [ONE]


def test_a_proof_has_limits_of_time_and_size(tmp_path, monkeypatch):
    nonobatch.run([domino(30), RING], results := tmp_path / "results", jobs=1)
    (late,) = nonobatch.prove(results, tmp_path / "out", timeout=0.05, jobs=1).unproven
    assert (late.verdict, late.message) == ("unique", "no proof was found and checked in 0.05 CPU seconds")
    monkeypatch.setattr(certificate, "MAX_BYTES", 10)
    with pytest.raises(nonobatch.EngineError, match="over the limit"):
        certificate.certify(COLORED, [COLORED.goal], lambda: None)


def test_overwriting_leaves_no_stale_certificate_and_no_file_of_the_user_is_lost(tmp_path):
    first, second = nonobatch.prove([RING, SWITCH], tmp_path, jobs=1).proofs
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(nonobatch.InputError, match="is not empty"):
        nonobatch.prove(RING, tmp_path)
    nonobatch.prove(RING, tmp_path, overwrite=True, jobs=1)
    assert json.loads(first.file.read_text())["steps"] == [] and not second.file.exists()
    assert (tmp_path / "notes.txt").read_text() == "mine"
