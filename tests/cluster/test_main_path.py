"""Collections in, Parquet out, through a real Redis and real workers."""

import json
import signal
import subprocess
import sys
import time

import nonobatch
from deploy.local_cluster import ROOT, Service, wait_for
from nonobatch.cluster.claims import heartbeat
from nonobatch.results.reader import read_table
from tests.cluster.puzzles import dom, noise, titled, write_pack
from tests.cluster.rig import rows_in, verdicts_of
from tests.hard_puzzles import endless

ENDLESS = endless()


def test_submit_work_collect_purge(rig, easy, easy_verdicts):
    rig.forks = False  # everything here starts as a user would start it
    pack = write_pack(rig.folder / "easy.nonpack", easy)
    (rig.folder / "broken.non").write_text("width 2\nheight 2\nrows\n1\nx\n")
    (rig.folder / "notes").mkdir()
    (rig.folder / "notes" / "README.md").write_text("No puzzle here.")
    submitted = rig.cli("submit", pack, rig.folder / "broken.non", rig.folder / "notes")
    assert f"Skipped, as not a puzzle: {rig.folder}/notes/README.md" in submitted.stderr
    (run,) = submitted.stdout.splitlines()
    pack.unlink()  # workers need no shared disk
    assert "No worker is alive" in submitted.stderr
    assert "No worker is alive" in rig.cli("status", run).stdout
    (worker,) = rig.start_workers(processes=2)
    watched = rig.cli("status", run, "--watch", "--json").stdout.splitlines()
    report = json.loads(watched[-1])
    assert (report["state"], report["done"], report["workers"][0]["processes"]) == ("finished", 301, 2)
    assert report["counts"]["unique"] == easy_verdicts.count("unique")
    rig.cli("collect", run, "-o", rig.out, "--wait")
    assert verdicts_of(rows_in(rig.out)) == [*easy_verdicts, "invalid"]
    assert rig.redis.ask("XLEN", f"nonobatch:run:{run}:results") == 0
    assert f"{run}  finished" in rig.cli("status").stdout
    rig.cli("purge", run)
    worker.stop()
    assert worker.process.returncode == 0
    assert rig.redis_keys() == []
    assert "has no run" in rig.cli("status", run, status=2).stderr


def test_a_cluster_run_gives_the_rows_of_a_local_run(rig, easy):
    pack = write_pack(rig.folder / "easy.nonpack", [*easy, titled("naïve \x1b[31m 猫")])
    rig.start_workers()
    rig.cli("run", pack, "-o", rig.out)
    rig.command("run", pack, "-o", rig.folder / "local", "--jobs", 1, "--broker", "")
    stable = ["position", "name", "puzzle_id", "row_clues", "verdict", "solution_count", "exhausted"]
    there, here = (read_table(folder) for folder in (rig.out, rig.folder / "local"))
    assert there.schema == here.schema
    assert there.select(stable) == here.select(stable)
    assert rig.ledger.runs() == []
    rig.command("run", pack, "-o", rig.out)
    assert len(rows_in(rig.out)) == 301


def test_a_hard_puzzle_fans_out_over_both_workers(rig):
    rig.start_workers(2)
    for size in range(15, 25):  # the smallest that keeps this machine busy for long enough
        rig.out = rig.folder / f"out{size}"
        (row,) = rig.results(nonobatch.submit([dom(size)], broker=rig.url, engine="sat"))
        branches = read_table(rig.out, "branches").to_pylist()
        if len({branch["worker"] for branch in branches}) == 2 or row["cpu_seconds"] > 20:
            break
    assert (row["verdict"], row["branches"]) == ("unique", len(branches))
    assert {branch["worker"].partition("@")[0] for branch in branches} == {"w0", "w1"}


def test_celery_starts_a_worker_too(rig):
    command = [sys.executable, "-m", "celery", "-A", "workers", "worker", "--concurrency=1"]
    with Service(command, rig.folder / "celery.log", NONOBATCH_BROKER=rig.url):
        assert rig.wait(rig.submit([titled("one")])).verdicts == {"unique": 1}


def test_a_small_run_passes_a_busy_one_whose_hard_puzzle_status_names(rig, easy, easy_verdicts):
    rig.start_workers(sabotaged=True)
    busy = rig.submit([ENDLESS, *easy])
    rig.wait(busy, lambda status: status.count("done") == 300 and status.longest[0].cpu_seconds > 0)
    assert ENDLESS.title in rig.command("status", busy).stdout
    assert rig.wait(rig.submit([titled("small")])).verdicts == {"unique": 1}
    rig.command("cancel", busy)
    assert rig.ledger.status(busy).state == "cancelled"
    assert verdicts_of(rig.results(busy)) == ["cancelled", *easy_verdicts]


def test_timeout_covers_all_branches_and_keeps_the_run_going(rig):
    rig.start_workers(sabotaged=True, processes=2)
    hard, simple = rig.results(rig.submit([ENDLESS, titled("easy")], timeout=2.5))
    assert (hard["verdict"], hard["exhausted"], simple["verdict"]) == ("timeout", False, "unique")
    assert hard["cpu_seconds"] >= 2.5


def test_a_worker_that_spares_redis_in_a_large_cluster_gives_the_same_rows(rig):
    rig.redis.ask("HSET", f"nonobatch:run:{rig.submit_backlog(65)}", "format", 99)  # so that it stays
    heartbeat(rig.ledger.store, "others", "others", slots=64, tokens=[], lease=600)
    slow = [titled("burn:0.15")] * 8  # one chunk, which is too long for a small cluster
    run = rig.submit([*slow, ENDLESS], timeout=3)
    (worker,) = rig.start_workers(sabotaged=True)
    *easy, hard = rig.results(run)
    assert (verdicts_of(easy), hard["verdict"]) == (["unique"] * 8, "timeout")
    assert hard["cpu_seconds"] >= 3
    assert f"chunk:0 of run {run}: 8 done" in worker.output()


def test_cancel_gives_every_puzzle_a_row_when_the_only_worker_is_dead(rig, easy):
    (worker,) = rig.start_workers(sabotaged=True, lease=600)
    started = rig.submit([ENDLESS])
    rig.wait(started, lambda status: status.longest and status.longest[0].cpu_seconds > 0)
    worker.kill()
    waiting = rig.submit(easy)
    rig.command("cancel", started)
    rig.command("cancel", waiting)
    assert rig.ledger.status(started).verdicts == {"cancelled": 1}
    assert verdicts_of(rig.results(waiting)) == ["cancelled"] * 300


def test_a_deadline_gives_every_puzzle_a_row_with_no_worker(rig):
    pack = write_pack(rig.folder / "many.nonpack", noise(5000, side=4))  # more than is fed at once
    rig.command("run", pack, "-o", rig.out, "--deadline", "1s")
    rows = rows_in(rig.out)
    assert verdicts_of(rows) == ["timeout"] * 5000
    assert "deadline" in rows[0]["message"]


def test_a_deadline_stops_the_workers_with_no_client_present(rig):
    rig.start_workers(sabotaged=True)
    run = rig.submit([ENDLESS])
    rig.wait(run, lambda status: status.longest and status.longest[0].cpu_seconds > 0)
    rig.ledger.resume(run, time.time())
    assert rig.wait(run).verdicts == {"timeout": 1}
    assert "deadline" in rig.command("status", run).stdout


def test_a_plain_collect_ends_a_run_that_is_past_its_deadline(rig, easy):
    rig.command("collect", rig.submit(easy, deadline=time.time()), "-o", rig.out)
    assert verdicts_of(rows_in(rig.out)) == ["timeout"] * 300


def test_run_feeds_redis_as_it_drains_and_attaches_again_after_a_kill(rig):
    puzzles = list(noise(8000, side=4))
    pack = write_pack(rig.folder / "many.nonpack", puzzles)
    first = rig.spawn("run", pack, "-o", rig.out)
    wait_for(lambda: "No worker is alive" in first.output(), "the run to wait")
    first.kill()
    (status,) = rig.ledger.runs()
    assert 0 < status.count("submitted") < 8000
    assert status.state == "incomplete"

    changed = write_pack(rig.folder / "changed.nonpack", [titled("corrected"), *puzzles[1:]])
    assert "--overwrite" in rig.command("run", changed, "-o", rig.out, status=2).stderr
    shorter = write_pack(rig.folder / "shorter.nonpack", puzzles[:5])
    assert "--overwrite" in rig.command("run", shorter, "-o", rig.out, status=2).stderr

    (worker,) = rig.start_workers()
    rig.wait(status.run, lambda status: status.drained)
    rig.command("collect", status.run, "-o", rig.out)
    assert f"Picking up run {status.run}" in rig.command("run", pack, "-o", rig.out).stderr
    assert [row["puzzle_id"] for row in rows_in(rig.out)] == [puzzle.id for puzzle in puzzles]
    assert worker.output().count("chunk:0 ") == 1


def test_ctrl_c_on_run_says_how_to_stop_the_workers(rig):
    command = rig.spawn("run", write_pack(rig.folder / "one.non", [titled("one")]), "-o", rig.out)
    wait_for(lambda: "No worker is alive" in command.output(), "the run to wait")
    command.process.send_signal(signal.SIGINT)
    assert command.process.wait(120) == 130
    assert f"nonobatch cancel {rig.ledger.runs()[0].run}" in command.output()


def test_a_newer_run_is_refused_by_commands_and_workers_and_holds_up_no_other(rig):
    newer = rig.submit([titled("newer")])
    rig.redis.ask("HSET", f"nonobatch:run:{newer}", "format", 99, "version", "9.0", "settings", '{"new": 1}')
    (worker,) = rig.start_workers()
    rig.wait(rig.submit([titled("ordinary")]))
    wait_for(lambda: f"refusing run {newer}" in worker.output(), "the worker's refusal")
    for command in (["status"], ["cancel"], ["purge"], ["collect", "-o", rig.out]):
        assert "nonobatch 9.0" in rig.command(*command, newer, status=2).stderr
    assert f"{newer}  unreadable" in rig.command("status").stdout
    assert rig.ledger.status(newer, any_format=True).count("done") == 0


def test_the_demonstration_runs_and_replaces_earlier_results(rig, easy):
    rig.command("collect", rig.submit(easy[:3], deadline=0), "-o", rig.out)
    pack = write_pack(rig.folder / "easy.nonpack", easy[:5])
    command = [sys.executable, ROOT / "deploy/local_cluster.py", pack, "-o", rig.out]
    subprocess.run(command, check=True, timeout=300)
    assert len(rows_in(rig.out)) == 5
