"""Long work that cannot split steps aside for verdicts, and stops with its run."""

import time

import pytest

from deploy.local_cluster import wait_for
from tests.cluster.puzzles import dom, titled
from tests.cluster.rig import children_of, verdicts_of

LONG_WORK = {
    "an analysis": (titled("analysis endless"), {"analyze": True, "analysis_timeout": 600}, b"review"),
    "a cross-check": (titled("check endless"), {"cross_check": True}, b"review"),
    "an engine that cannot split": (dom(40), {"engine": "first-fail"}, b"branch"),
}


def is_claimed(rig, kind):
    return any(kind in claim for claim in rig.redis.ask("HVALS", "nonobatch:claims"))


def occupy(rig, work):
    """A worker whose one process is on this work, and the work's run."""
    puzzle, settings, kind = LONG_WORK[work]
    (worker,) = rig.start_workers(sabotaged=True)
    run = rig.submit([puzzle], **settings)
    wait_for(lambda: is_claimed(rig, kind), "the claim")
    return worker, run


@pytest.mark.parametrize("work", LONG_WORK)
def test_a_small_run_passes_long_work_which_then_carries_on(rig, easy, easy_verdicts, work):
    worker, long_run = occupy(rig, work)
    processes = children_of(worker)
    assert verdicts_of(rig.results(rig.submit(easy))) == easy_verdicts
    wait_for(lambda: is_claimed(rig, LONG_WORK[work][2]), "the long work to be taken up again")
    assert not rig.ledger.status(long_run).finished and children_of(worker) == processes
    rig.command("purge", long_run)
    assert [key for key in rig.redis_keys() if long_run in key] == []


@pytest.mark.parametrize("work", ["an analysis", "a cross-check"])
@pytest.mark.parametrize("how", ["cancel", "deadline", "purge"])
def test_a_review_stops_with_its_run_and_the_verdict_stands(rig, work, how):
    worker, run = occupy(rig, work)
    assert rig.ledger.status(run).count("reviewing") == 1
    if how == "purge":
        rig.ledger.purge(run)
        wait_for(lambda: "no longer ours" in worker.output(), "the worker to stop")
        return
    rig.ledger.cancel(run) if how == "cancel" else rig.ledger.resume(run, time.time())
    assert rig.wait(run).count("reviewing") == 0  # by the worker's doing, as no client ends the run here
    (row,) = rig.results(run)
    assert row["verdict"] == "unique"
    assert (row["analysis_complete"], row["cross_check"]) in [(False, None), (None, "timeout")]


def test_a_worker_that_leaves_hands_its_review_back_unfinished(rig):
    worker, run = occupy(rig, "an analysis")
    worker.stop()
    rig.start_workers()  # not sabotaged
    (row,) = rig.results(run)
    assert (row["verdict"], row["analysis_complete"]) == ("unique", True)
