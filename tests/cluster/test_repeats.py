"""Repeating `run --broker` and `collect` after the run, its input or its folder has changed."""

import shutil
import time
from dataclasses import replace
from datetime import timedelta

import pytest

import nonobatch
from nonobatch import Entry, ResultsError
from nonobatch.batch.chunks import work_chunk
from nonobatch.cluster.claims import Claim, new_token
from nonobatch.cluster.closing import end_stopped_run
from nonobatch.cluster.collector import folder_of_run
from nonobatch.results.manifest import read_manifest
from tests.cluster.puzzles import titled, write_pack
from tests.cluster.rig import Gate, rows_in, verdicts_of

HOUR = timedelta(hours=1)


class Killed(Exception):
    pass


def die(*_):
    raise Killed


def abandon(rig, puzzles, **options):
    """Start an attached run, and leave it once Redis has the puzzles. Returns the run's id."""
    with pytest.raises(Killed):
        nonobatch.run(puzzles, rig.out, broker=rig.url, progress=die, **options)
    return read_manifest(rig.out)["run_id"]


def collect(rig, run, folder=None):
    return nonobatch.collect(run, folder or rig.out, broker=rig.url)


@pytest.mark.parametrize(("deadline", "is_swept"), [(HOUR, False), (None, True)])
def test_a_repeat_solves_what_the_deadline_cut_short_while_nobody_was_attached(
    rig, easy, easy_verdicts, deadline, is_swept
):
    run = abandon(rig, easy, deadline=HOUR)
    rig.ledger.resume(run, time.time())
    if is_swept:  # as by a worker
        end_stopped_run(rig.ledger, run)
    rig.start_workers()
    nonobatch.run(easy, rig.out, broker=rig.url, deadline=deadline)
    assert verdicts_of(rows_in(rig.out)) == easy_verdicts
    assert rig.ledger.runs() == []


def test_verify_too_resumes_after_its_deadline(rig):
    pack = write_pack(rig.folder / "one.non", [titled("one")])
    rig.ledger.resume(abandon(rig, pack, analyze=True, deadline=HOUR), time.time())
    rig.start_workers()
    assert "Passed" in rig.command("verify", pack, "-o", rig.out, "--deadline", "8h").stderr


def test_results_from_before_the_deadline_are_kept_not_solved_again(rig, easy, easy_verdicts):
    run = abandon(rig, easy[:20], deadline=HOUR)
    (worker,) = rig.start_workers()
    rig.wait(run)
    worker.kill()
    rig.redis.ask("HSET", f"nonobatch:run:{run}", "stop", "timeout", "stopped_at", time.time() + 1)
    nonobatch.run(easy[:20], rig.out, broker=rig.url, deadline=timedelta(seconds=20))
    assert verdicts_of(rows_in(rig.out)) == easy_verdicts[:20]


@pytest.mark.parametrize("had_stopped", [False, True])
def test_a_repeat_with_no_time_left_keeps_the_verdicts_that_wait_for_their_review(rig, had_stopped):
    puzzles = [titled("one")]
    run = abandon(rig, puzzles, analyze=True, deadline=HOUR)
    claim = Claim.take(rig.ledger.store, new_token(), "a worker")
    claim.commit(work_chunk(claim.unit, claim.settings))
    assert rig.ledger.status(run).count("reviewing") == 1
    if had_stopped:
        rig.ledger.resume(run, time.time())
        end_stopped_run(rig.ledger, run)
    summary = nonobatch.run(puzzles, rig.out, broker=rig.url, analyze=True, deadline=timedelta(0))
    assert summary.counts == {"unique": 1}


def test_a_repeat_without_a_deadline_has_none(rig, easy):
    run = abandon(rig, easy, deadline=HOUR)
    assert nonobatch.status(run, broker=rig.url).deadline is not None
    assert abandon(rig, easy) == run
    assert nonobatch.status(run, broker=rig.url).deadline is None


def test_puzzles_added_to_a_cancelled_run_are_solved(rig, easy, easy_verdicts):
    run = nonobatch.submit(easy[:10], broker=rig.url)
    assert nonobatch.cancel(run, broker=rig.url) and collect(rig, run).complete
    rig.start_workers()
    nonobatch.run(easy[:30], rig.out, broker=rig.url)
    assert verdicts_of(rows_in(rig.out)) == ["cancelled"] * 10 + easy_verdicts[10:30]


def test_a_grown_input_that_dies_before_its_first_new_chunk_leaves_the_run_incomplete(rig, easy):
    def grown():
        yield from easy[:11]
        die()

    rig.start_workers()
    run = nonobatch.submit(easy[:10], broker=rig.url)
    assert nonobatch.collect(run, rig.out, broker=rig.url, wait=True).complete
    with pytest.raises(Killed):
        nonobatch.run(grown(), rig.out, broker=rig.url)
    assert not collect(rig, run).complete and read_manifest(rig.out)["puzzle_count"] is None
    assert nonobatch.status(run, broker=rig.url).state == "incomplete"
    assert sum(nonobatch.run(easy[:11], rig.out, broker=rig.url).counts.values()) == 11


def test_a_stale_copy_is_refused_and_a_folder_that_lost_rows_keeps_the_uncollected(rig, easy):
    gate, old = Gate(rig), rig.folder / "old"
    puzzles = [*easy[:8], gate.puzzle]
    run = nonobatch.submit(puzzles, broker=rig.url)
    collect(rig, run)
    shutil.copytree(rig.out, old)
    (worker,) = rig.start_workers(sabotaged=True)
    gate.wait_for_arrival()
    assert sum(collect(rig, run).counts.values()) == 8
    gate.open()
    rig.wait(run)
    worker.kill()
    for attempt in (lambda: nonobatch.run(puzzles, old, broker=rig.url), lambda: collect(rig, run, old)):
        with pytest.raises(ResultsError, match="lacks 8 of the rows"):
            attempt()
    assert rig.redis.ask("XLEN", f"nonobatch:run:{run}:results") == 1

    (rig.out / "results/part-000001.parquet").unlink()
    nonobatch.run(puzzles, rig.out, broker=rig.url, deadline=timedelta(0))
    assert verdicts_of(rows_in(rig.out)) == ["timeout"] * 8 + ["unique"]


def test_two_copies_never_collect_at_once_but_a_killed_collector_is_replaced_at_once(rig, easy):
    run, copy = nonobatch.submit(easy, broker=rig.url), rig.folder / "copy"
    first = rig.spawn("collect", run, "-o", rig.out, "--wait")
    rig.wait(run, lambda _: "No worker" in first.output())
    shutil.copytree(rig.out, copy)
    for attempt in (lambda: nonobatch.run(easy, copy, broker=rig.url), lambda: collect(rig, run, copy)):
        with pytest.raises(ResultsError, match="until that collector has ended"):
            attempt()
    first.kill()
    collect(rig, run)
    nonobatch.cancel(run, broker=rig.url)
    assert collect(rig, run, copy).counts == {"cancelled": 300}


def test_a_collector_whose_lease_was_taken_frees_no_rows(rig, easy):
    run, copy = rig.submit(easy, deadline=0), rig.folder / "copy"
    end_stopped_run(rig.ledger, run)
    with folder_of_run(rig.ledger, run, rig.out):
        shutil.copytree(rig.out, copy)
        place = rig.ledger.status(run).folder
        rig.redis.ask("HSET", f"nonobatch:run:{run}", "collector_until", 0)
        with folder_of_run(rig.ledger, run, copy):
            ids = [entry[0] for entry in rig.ledger.results(run, None, 100)]
            assert not rig.ledger.trim(run, ids, place, 300)
    assert collect(rig, run, copy).counts == {"timeout": 300}


EDITS = {
    "parse error": [Entry("a.non", "a", None, f"a.non, line {line}: no clues") for line in (3, 7)],
    "goal": [Entry("a.non", "a", titled("a"), note) for note in ("a.non: the goal breaks row 1", "")],
    "author": [Entry("a.non", "a", replace(titled("a"), author=name)) for name in ("Ann", "Bob")],
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_note_that_is_edited_while_it_waits_in_redis_is_refused(rig, edit):
    before, after = EDITS[edit]
    run = abandon(rig, [before])
    with pytest.raises(ResultsError, match=r"a\.non has changed since it was submitted"):
        nonobatch.run([after], rig.out, broker=rig.url, progress=die)
    assert abandon(rig, [before]) == run
