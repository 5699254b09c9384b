"""The benchmark's figures mean something only if its peers are right and its checks can fail."""

import json
import subprocess
import sys
import time
from random import Random

import pytest

from benchmarks.speed import plain, report, solvers
from benchmarks.speed.figures import CADICAL, OURS, Figures, Measurement, mismatches
from tests.conftest import ROOT
from tests.solver.oracle import all_solutions, small_puzzle


def measured(solver, *verdicts, cpu_seconds=1.0):
    return Measurement("set", solver, cpu_seconds, 0, 0, None, list(range(len(verdicts))), list(verdicts))


@pytest.mark.parametrize("decide", [plain.cadical, plain.cp_sat])
def test_plain_peers_agree_with_brute_force(decide):
    rng, seen = Random(4), set()
    for puzzle in (small_puzzle(rng) for _ in range(100)):
        if puzzle.colors == 1 and puzzle.givens is None:
            seen.add(expected := plain.VERDICTS[min(2, len(all_solutions(puzzle)))])
            assert decide(puzzle.rows, puzzle.columns, time.process_time() + 600) == expected, puzzle
    assert len(seen) == 3


def test_only_verdicts_that_cannot_both_be_right_are_a_mismatch():
    ours = measured(OURS, "unique", "unique", "multiple", "error", "unsolvable")
    theirs = measured(CADICAL, "timeout", "multiple", "solved", "timeout", "solved")
    found = [text.partition(":")[0] for text in mismatches([ours, theirs], {})]
    assert found == ["set, puzzle 2", "set, puzzle 4", "set, puzzle 5"]
    assert mismatches([measured(OURS, "multiple")], {"set": "unique"})


@pytest.mark.parametrize(
    ("verdict", "theirs", "is_full", "outcome"),
    [
        ("unique", 15.1, True, "met"),
        ("unique", 14.9, True, "**missed**"),
        ("timeout", 99.0, True, "**missed**"),
        ("unique", 99.0, False, "not judged: sample or stand-in"),
    ],
)
def test_a_target_is_met_only_by_the_whole_work_all_decided(verdict, theirs, is_full, outcome):
    both = [measured(OURS, verdict), measured(CADICAL, "unique", cpu_seconds=theirs)]
    assert (
        report.markdown([Figures("tournament", "", is_full, both, [])])
        .splitlines()[2]
        .endswith(f"| {outcome} |")
    )


def test_a_commands_time_includes_its_children():
    spin = "import time\nwhile time.process_time() < 0.2: pass"
    cost, _ = solvers.timed("sh", "-c", '"$0" -c "$1"; true', sys.executable, spin)
    assert cost.cpu_seconds >= 0.19


def test_a_peer_that_disagrees_fails_the_benchmark(tmp_path):
    peer = tmp_path / "peer"
    peer.write_text("#!/bin/sh\necho multiple\n")
    peer.chmod(0o755)
    options = ["--section", "first", "pictures", "--sample", "2", "--pbnsolve", peer, "-o", tmp_path]
    once = "from benchmarks.speed import sections; sections._REPEATS = 1"
    program = f"{once}; import runpy; runpy.run_module('benchmarks.speed', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", program, *options], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert "MISMATCH: pictures, puzzle 2: nonobatch says unique" in done.stdout
    assert json.loads((tmp_path / "first.json").read_text())["mismatches"] == []
    assert "<svg" in (tmp_path / "solved.svg").read_text()
