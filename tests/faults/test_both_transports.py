"""One suite of faults, which local processes and a cluster's workers must survive in the same way."""

import sys
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from deploy.local_cluster import wait_for
from tests.cluster.forking import ForkedService
from tests.cluster.puzzles import dom, titled, write_pack
from tests.cluster.rig import Rig, rows_in, verdicts_of

FINE = [titled(f"fine {number}") for number in range(4)]
SLOW = ("--engine", "sat")  # on which a large n-Dom never ends


@pytest.fixture(params=["local", "cluster"])
def run(request):
    """Runs puzzles on one sabotaged process, and gives their rows.

    With `deadline_after`, the run's deadline comes a second after its progress has shown that text.
    """

    def run(puzzles, *options, impatient_with="", deadline_after=None):
        environment, deadline = {"IMPATIENT_WITH": impatient_with}, datetime.now(UTC) + timedelta(hours=1)
        where = ["--jobs", "1"]
        if request.param == "cluster":
            rig.start_redis().start_workers(sabotaged=True, lease=600, **environment)
            where = ["--broker", rig.url]
        if deadline_after:
            (clock := rig.folder / "clock").touch()
            environment["CLOCK_AHEAD"] = str(clock)
            options += ("--deadline", deadline.isoformat())
        pack = write_pack(rig.folder / "in.nonpack", puzzles)
        words = [sys.executable, "-m", "tests.faults.sabotage", "run", pack, "-o", rig.out, *where, *options]
        command = ForkedService(
            [*map(str, words)], rig.folder / "run.log", NONOBATCH_BROKER="", **environment
        )
        rig.callback(command.kill)
        if deadline_after:
            wait_for(lambda: deadline_after in command.output() or not command.is_running, deadline_after)
            assert command.is_running, command.output()
            if request.param == "cluster":  # where only the clock of Redis counts
                rig.ledger.resume(rig.ledger.runs()[0].run, time.time() + 1)
            else:
                clock.write_text(str(deadline.timestamp() - time.time() - 1))
        assert command.process.wait(300) == 0, command.output()
        return rows_in(rig.out)

    with Rig(forks=True) as rig:
        yield run


def test_a_faulty_solver_costs_only_its_own_puzzles_row(run, tmp_path):
    faulty = [titled(trick) for trick in ("raise", "crash", "exhaust memory", f"crash once:{tmp_path}/once")]
    rows = run([*FINE, *faulty, *FINE])
    assert verdicts_of(rows) == ["unique"] * 4 + ["error"] * 3 + ["unique"] * 5
    raised, crashed, killed = (row["message"] for row in rows[4:7])
    assert "ZeroDivisionError" in raised and "signal 6" in crashed and "want of memory" in killed
    assert (tmp_path / "once").exists()


def test_a_branch_that_always_crashes_costs_only_its_own_row(run):
    too_large_to_cache = dom(60, "branch crash")
    rows = run([too_large_to_cache, *FINE], *SLOW)
    assert verdicts_of(rows) == ["error"] + ["unique"] * 4 and "signal 6" in rows[0]["message"]


def test_a_solver_that_never_returns_is_stopped_with_a_timeout(run):
    rows = run([*FINE, titled("burn:600"), *FINE], "--timeout", 0.5, impatient_with="work")
    assert verdicts_of(rows) == ["unique"] * 4 + ["timeout"] + ["unique"] * 4
    assert "stopped by force" in rows[4]["message"]


def test_a_solver_that_hangs_without_working_does_not_hold_up_the_run(run):
    (row,) = run([titled("hold the GIL:600")], "--timeout", 0.01, impatient_with="sleep")
    assert row["verdict"] == "error" and "hung" in row["message"]


def test_a_faulty_analysis_leaves_the_verdict_and_the_cross_check_alone(run):
    tricks = ["analysis crash", "analysis raise", "analysis burn:600", "analysis endless"]
    options = ("--analyze", "--cross-check", "--analysis-timeout", 0.5)
    rows = run([*map(titled, tricks), *FINE], *options, impatient_with="work")
    assert {(row["verdict"], row["cross_check"]) for row in rows} == {("unique", "confirmed")}
    assert [row["analysis_complete"] for row in rows] == [False] * 4 + [True] * 4
    for row, cause in zip(rows, ["signal 6", "ZeroDivision", "by force", "ran out of time"], strict=False):
        assert cause in row["message"]


def test_a_faulty_cross_check_leaves_the_verdict_alone_but_a_disagreement_does_not(run):
    tricks = ["check crash", "check raise", "check endless", "check disagree", "fine"]
    rows = run(list(map(titled, tricks)), "--analyze", "--cross-check", "--timeout", 1)
    assert verdicts_of(rows) == ["unique", "unique", "unique", "error", "unique"]
    assert [row["cross_check"] for row in rows] == ["error", "error", "timeout", "disagreed", "confirmed"]
    assert rows[0]["grade"] == rows[1]["grade"] == rows[4]["grade"] is not None


@pytest.mark.parametrize("title", ["analysis endless", "check endless"])
def test_every_verdict_comes_before_a_long_review_which_a_deadline_then_stops(run, title):
    hard = replace(dom(12), title="burn:0.6")  # outlasts its first try on any machine
    options = ("--analyze", "--cross-check", "--analysis-timeout", 600)
    puzzles = [*[titled(title)] * 3, *FINE, hard, dom(5)]
    rows = run(puzzles, *options, deadline_after="left for cross-check or analysis")
    assert verdicts_of(rows) == ["unique"] * 9
    assert [row["analysis_complete"] for row in rows[:3]] == [False] * 3


def test_a_deadline_gives_every_puzzle_a_row_even_one_that_hangs(run):
    rows = run([dom(60), titled("hold the GIL:600"), *FINE * 50], *SLOW, "--deadline", "2s")
    assert verdicts_of(rows[:2]) == ["timeout"] * 2 and set(verdicts_of(rows)) <= {"timeout", "unique"}
    assert all("deadline" in row["message"] for row in rows if row["verdict"] == "timeout")
