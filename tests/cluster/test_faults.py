"""Each fault on its own, on real processes. `test_chaos.py` mixes them."""

import os
import resource
import signal
import sys
from contextlib import closing

import pytest

from deploy.local_cluster import wait_for
from nonobatch.batch.units import Settings
from nonobatch.cluster.closing import end_stopped_run
from nonobatch.cluster.feeder import Feeder
from nonobatch.errors import BrokerError
from nonobatch.results.reader import read_table
from tests.cluster.forking import ForkedService
from tests.cluster.puzzles import dom, jobs_of, noise, titled, write_pack
from tests.cluster.rig import SHORT_LEASE, Gate, Link, journal_of, restart_forgetting, rows_in, verdicts_of
from tests.cluster.test_full_redis import fill
from tests.hard_puzzles import endless


@pytest.fixture
def gate(rig):
    return Gate(rig)


def test_a_puzzle_outlives_many_kills_of_its_process(rig, gate, easy, easy_verdicts):
    rig.start_workers(sabotaged=True, lease=600)  # so it is the parent that notices, not the lease
    run = rig.submit([gate.puzzle, *easy])
    for _ in range(8):
        os.kill(gate.wait_for_arrival(), signal.SIGKILL)
    gate.open()
    assert verdicts_of(rig.results(run)) == ["unique", *easy_verdicts]


def test_the_work_of_a_killed_worker_is_taken_over(rig, gate):
    (doomed,) = rig.start_workers(sabotaged=True)
    run = rig.submit([gate.puzzle])
    gate.wait_for_arrival()
    doomed.process.kill()
    (heir,) = rig.start_workers()
    assert rig.wait(run).verdicts == {"unique": 1}
    wait_for(lambda: "took back chunk:0" in heir.output(), "the reaper's message")


@pytest.mark.parametrize("whole_worker", [True, False])
def test_a_frozen_worker_that_wakes_after_its_lease_changes_nothing(rig, gate, whole_worker):
    (sleeper,) = rig.start_workers(sabotaged=True)
    run = rig.submit([gate.puzzle])
    child = gate.wait_for_arrival()
    os.kill(-sleeper.process.pid if whole_worker else child, signal.SIGSTOP)
    (heir,) = rig.start_workers()
    rig.wait(run)
    heir.stop()
    gate.open()
    sleeper.signal_all(signal.SIGCONT)
    wait_for(lambda: "no longer ours" in sleeper.output(), "the late commit")
    assert rig.ledger.status(run).verdicts == {"unique": 1}
    assert rig.wait(rig.submit([titled("next")])).verdicts == {"unique": 1}


def test_a_call_that_holds_the_gil_past_the_lease_keeps_its_unit(rig):
    rig.start_workers(sabotaged=True, processes=2)
    rig.submit([titled("hold the GIL:600")])
    (token,) = wait_for(lambda: rig.redis.ask("HKEYS", "nonobatch:claims"), "the claim")

    def expiry():
        return float(rig.redis.ask("ZSCORE", "nonobatch:leases", token))  # fails once the claim is taken back

    first = expiry()
    wait_for(lambda: expiry() > first + SHORT_LEASE + 1, "the lease to be renewed for longer than it lasts")


@pytest.mark.parametrize("stuck", [False, True])
def test_sigterm_hands_work_back_without_blame(rig, gate, stuck):
    (worker,) = rig.start_workers(sabotaged=True, lease=600)
    run = rig.submit([gate.puzzle if stuck else endless()])
    if stuck:
        gate.wait_for_arrival()
    else:
        rig.wait(run, lambda status: status.longest and status.longest[0].cpu_seconds > 0)
    worker.process.terminate()
    assert worker.process.wait(120) == 0
    assert rig.redis.ask("ZCARD", f"nonobatch:run:{run}:ready") == 1
    assert not rig.redis.ask(
        "EXISTS", "nonobatch:leases", "nonobatch:workers", f"nonobatch:run:{run}:strikes"
    )


def test_a_worker_without_the_engine_leaves_its_run_to_one_that_has_it(rig):
    pytest.importorskip("ortools")
    (rig.folder / "sitecustomize.py").write_text("import sys; sys.modules['ortools'] = None")
    path = os.pathsep.join(filter(None, [str(rig.folder), os.environ.get("PYTHONPATH")]))
    rig.forks = False  # only a new interpreter reads that file
    (bare,) = rig.start_workers(sabotaged=True, PYTHONPATH=path)
    run = rig.submit([titled("one")], engine="table")
    wait_for(lambda: f"refusing run {run}: its engine, table" in bare.output(), "the refusal")
    assert rig.wait(rig.submit([titled("ordinary")])).verdicts == {"unique": 1}
    assert "No worker has the engine table" in rig.command("status", run).stdout
    rig.start_workers()
    assert rig.wait(run).verdicts == {"unique": 1}


def test_a_busy_and_an_idle_process_both_outlive_a_redis_restart(rig, gate, easy, easy_verdicts):
    (worker,) = rig.start_workers(sabotaged=True, processes=2)
    run = rig.submit([gate.puzzle])
    gate.wait_for_arrival()
    rig.redis.kill()
    wait_for(lambda: "cannot reach Redis" in worker.output(), "the worker to notice")
    rig.redis.start()
    assert verdicts_of(rig.results(rig.submit(easy))) == easy_verdicts
    gate.open()
    assert rig.wait(run).verdicts == {"unique": 1}
    assert "Traceback" not in worker.output()


def test_results_that_redis_forgot_after_collection_are_stored_once(rig, easy, easy_verdicts):
    run = rig.submit(easy)
    before = journal_of(rig.redis).stat().st_size
    rig.start_workers()
    rig.results(run)
    restart_forgetting(rig.redis, before)
    assert verdicts_of(rig.results(run)) == easy_verdicts


def test_chunks_that_redis_forgot_during_submission_are_sent_again(rig, easy):
    rig.ledger.create("r", Settings())
    feeder = Feeder(rig.ledger, "r", jobs_of(easy))
    feeder.feed(1)
    before = journal_of(rig.redis).stat().st_size
    assert feeder.feed(100)
    restart_forgetting(rig.redis, before)
    assert rig.ledger.status("r").state == "incomplete"
    wait_for(lambda: feeder.feed(100), "the feeder to catch up")
    rig.command("cancel", "r")
    assert [row["puzzle_id"] for row in rig.results("r")] == [puzzle.id for puzzle in easy]


def test_a_loss_too_old_to_make_good_is_an_error(rig, easy):
    rig.ledger.create("r", Settings())
    with pytest.raises(BrokerError, match="lost data"):
        Feeder(rig.ledger, "r", jobs_of(easy), submitted=50).feed(100)
    assert rig.ledger.status("r").state == "incomplete"


def test_a_deleted_queue_is_refilled(rig):
    (worker,) = rig.start_workers(lease=8)
    worker.signal_all(signal.SIGSTOP)
    rig.redis.ask("CLIENT", "KILL", "TYPE", "normal")  # or its waiting BRPOP would take the ticket
    run = rig.submit([titled("one")])
    rig.redis.ask("DEL", "nonobatch:tickets")
    worker.signal_all(signal.SIGCONT)
    assert rig.wait(run).verdicts == {"unique": 1}


def test_a_partitioned_worker_is_replaced_and_later_rejoins(rig, gate):
    link = rig.enter_context(closing(Link(rig.redis)))
    rig.start_workers(sabotaged=True, url=link.url)
    run = rig.submit([gate.puzzle])
    gate.wait_for_arrival()
    link.cut()
    gate.open()
    (heir,) = rig.start_workers()
    rig.wait(run)
    heir.stop()
    link.mend()
    assert rig.wait(rig.submit([titled("next")])).verdicts == {"unique": 1}
    assert rig.ledger.status(run).verdicts == {"unique": 1}


def test_a_full_redis_refuses_new_runs_but_drains_even_for_a_new_worker(rig, easy, easy_verdicts):
    run = rig.submit([*easy, dom(13)], engine="sat")
    rig.redis.ask("CONFIG", "SET", "maxmemory", 1)
    refusal = rig.command("submit", write_pack(rig.folder / "one.non", [titled("one")]), status=2)
    assert "is full" in refusal.stderr
    rig.start_workers(processes=2)
    assert verdicts_of(rig.results(run)) == [*easy_verdicts, "unique"]
    assert len(rig.ledger.runs()) == 1
    rig.command("purge", run)


def test_submit_waits_at_the_watermark_until_there_is_room(rig, easy):
    fill(rig)
    command = rig.spawn("submit", write_pack(rig.folder / "easy.nonpack", easy))
    wait_for(lambda: "nearly full" in command.output(), "submit to wait")
    rig.redis.ask("DEL", "ballast")
    assert command.process.wait(120) == 0
    assert rig.ledger.runs()[0].count("submitted") == 300


def test_a_killed_submit_leaves_a_run_that_never_shows_as_finished(rig):
    fill(rig)  # so that it cannot finish before the kill
    command = rig.spawn("submit", write_pack(rig.folder / "many.nonpack", [titled("same")] * 1000))
    run = wait_for(lambda: [s.run for s in rig.ledger.runs() if s.count("submitted")], "the first chunk")[0]
    command.kill()
    rig.redis.ask("DEL", "ballast")
    rig.start_workers()
    rig.redis.ask("HSET", f"nonobatch:run:{run}", "fed_at", 0)  # as after the wait for a silent submitter
    assert "is incomplete" in rig.command("collect", run, "-o", rig.out, "--wait", status=2).stderr
    assert "incomplete (its submission stopped half-way)" in rig.command("status", run).stdout
    assert len(rows_in(rig.out)) == rig.ledger.status(run).count("submitted")


DYING_COLLECTOR = """
import itertools, os, sys
from nonobatch.cli import main
from nonobatch.cluster.store import Store

last, steps = int(sys.argv.pop(1)), itertools.count()

def mortal(step):
    return lambda *args, **options: os._exit(9) if next(steps) == last else step(*args, **options)

os.rename, script = mortal(os.rename), Store.script
Store.script = lambda self, name, **request: (
    mortal(script) if name in ("bind", "amend", "trim") else script)(self, name, **request)
main()
"""


def finished_run(rig, puzzles):
    run = rig.submit(puzzles, deadline=0)
    end_stopped_run(rig.ledger, run)
    return run


def test_a_collector_may_be_killed_before_any_of_its_steps(rig):
    for step in range(30):
        run, rig.out = finished_run(rig, noise(30)), rig.folder / f"out{step}"
        arguments = ["collect", run, "-o", str(rig.out), "--broker", rig.url]
        dying = [sys.executable, "-c", DYING_COLLECTOR, str(step), *arguments]
        if (status := ForkedService(dying, rig.folder / "collect.log").process.wait()) != 9:
            break
        assert len(rig.results(run)) == 30
    assert status == 0
    assert step >= 6


def test_a_second_collector_is_turned_away_while_the_first_runs(rig, easy, easy_verdicts):
    run = rig.submit(easy)
    first = rig.spawn("collect", run, "-o", rig.out, "--wait")
    rig.wait(run, lambda status: status.folder)
    assert "in use" in rig.command("collect", run, "-o", rig.out, status=2).stderr
    assert str(rig.out) in rig.command("collect", run, "-o", rig.folder / "other", status=2).stderr
    assert not (rig.folder / "other").exists()
    rig.start_workers()
    assert first.process.wait(120) == 0
    assert verdicts_of(rows_in(rig.out)) == easy_verdicts


def test_a_full_disk_leaves_the_results_in_redis(rig):
    run = finished_run(rig, noise(2000))

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    assert "cannot write" in rig.cli("collect", run, "-o", rig.out, status=2, preexec_fn=fill_disk).stderr
    assert read_table(rig.out).num_rows == 0
    assert len(rig.results(run)) == 2000


def test_a_folder_may_move_but_is_never_mixed_overwritten_or_silently_short(rig):
    run, other, moved = finished_run(rig, noise(30)), finished_run(rig, noise(5)), rig.folder / "moved"
    rig.results(run)
    rig.out.rename(moved)
    rig.command("collect", run, "-o", moved, "--overwrite")
    assert "--overwrite" in rig.command("collect", other, "-o", moved, status=2).stderr
    assert len(rows_in(moved)) == 30
    rig.command("collect", other, "-o", moved, "--overwrite")
    assert len(rows_in(moved)) == 5
    assert "collected earlier" in rig.command("collect", run, "-o", moved, "--overwrite", status=2).stderr
