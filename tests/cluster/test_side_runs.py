"""Runs whose rows go to the caller: sparse positions, rows that ride along, stops and killed clients."""

import time
from dataclasses import replace
from itertools import chain

import pytest

from nonobatch.batch.chunks import work_chunk
from nonobatch.batch.units import Chunk, Job, Settings
from nonobatch.cluster.claims import Claim, new_token
from nonobatch.cluster.closing import end_stopped_run
from nonobatch.cluster.feeder import Feeder
from nonobatch.cluster.ledger import CLOCK_MARGIN
from nonobatch.cluster.side_runs import solve_on_cluster
from nonobatch.cluster.status import NO_WORKER
from nonobatch.formats.entry import Entry
from tests.cluster.puzzles import noise, titled

FAR_APART = 10**9
PLAIN = Settings()


def sparse(puzzles):
    return [Job(FAR_APART * n, Entry("test", puzzle.title, puzzle)) for n, puzzle in enumerate(puzzles)]


def with_rows(jobs, **extra):
    return [job._replace(row=work_chunk(Chunk((job,)), Settings()).rows[0] | extra) for job in jobs]


def start(rig, jobs, settings=PLAIN, **options):
    usual = {"place": "here", "deadline": None, "is_cancelled": lambda: False, "on_message": print}
    return solve_on_cluster(rig.ledger, jobs, settings, name="fixes", **usual | options)


def rows_of(batches):
    return sorted(chain.from_iterable(batches), key=lambda row: row["position"])


def work_a_chunk(rig):
    claim = Claim.take(rig.ledger.store, new_token(), "test")
    assert claim.commit(work_chunk(claim.unit, claim.settings))


def test_workers_solve_jobs_and_review_rows_which_keep_their_extra_keys(rig, easy, easy_verdicts):
    rig.start_workers()
    jobs = sparse(easy[:40])
    jobs[20:] = with_rows(jobs[20:], note={"any": ["json"]})
    rows = rows_of(start(rig, jobs, Settings(analyze=True)))
    assert [row["position"] for row in rows] == [job.position for job in jobs]
    assert [row["verdict"] for row in rows] == easy_verdicts[:40]
    assert [row.get("note") for row in rows] == [None] * 20 + [{"any": ["json"]}] * 20
    assert all(row["analysis_complete"] for row in rows)
    assert [key for key in rig.redis_keys() if ":run" in key] == []


def test_no_jobs_make_no_run(rig):
    assert list(start(rig, [])) == rig.redis_keys() == []


@pytest.mark.parametrize("verdict", ["cancelled", "timeout"])
def test_a_stop_gives_every_job_a_row_with_no_worker(rig, verdict):
    stop = {"is_cancelled": lambda: True} if verdict == "cancelled" else {"deadline": time.time() + 0.3}
    rows = rows_of(start(rig, sparse([titled("tiny")] * 6000), place=None, **stop))
    assert [row["verdict"] for row in rows] == [verdict] * 6000
    assert rig.redis_keys() == []


def test_rows_stay_in_redis_until_more_are_asked_for_and_closing_purges(rig):
    batches = start(rig, sparse(noise(20)))
    assert next(batches) == []
    work_a_chunk(rig)
    (status,) = rig.ledger.runs()
    assert len(next(batches)) == 8 and rig.ledger.results(status.run, None, 1)
    assert next(batches) == [] == rig.ledger.results(status.run, None, 1)
    batches.close()
    assert rig.redis_keys() == []


def test_it_says_that_no_worker_is_alive(rig, monkeypatch):
    monkeypatch.setattr("nonobatch.cluster.feeder.WORKER_PATIENCE", 0)
    said = []
    list(start(rig, sparse(noise(1)), on_message=said.append, is_cancelled=lambda: bool(said)))
    assert said == [NO_WORKER]


def leave_a_run(rig, jobs, place="here"):
    """As a killed client does. The first eight jobs are finished, and the others cut short."""
    rig.ledger.create(place, Settings(), folder=place)
    Feeder(rig.ledger, place, jobs, with_ids=False).feed(9)
    work_a_chunk(rig)
    time.sleep(1.5 * CLOCK_MARGIN)  # a result any closer to the stop counts as cut short
    rig.ledger.cancel(place)
    end_stopped_run(rig.ledger, place)


def test_a_killed_clients_rows_answer_only_the_very_same_jobs(rig):
    jobs = sparse(noise(10))
    jobs[:4] = with_rows(jobs[:4], require={"grade": "line"}, version=1)
    leave_a_run(rig, jobs)
    leave_a_run(rig, jobs, "elsewhere")
    jobs[1].row["require"], jobs[2].row["version"] = {"grade": "probe"}, 2
    jobs[4] = jobs[4]._replace(entry=jobs[5].entry)
    jobs[5] = jobs[5]._replace(entry=Entry("test", "noise 5", replace(jobs[5].entry.puzzle, goal=None)))
    batches = start(rig, jobs, is_cancelled=lambda: True)
    assert [row["position"] // FAR_APART for row in next(batches)] == [0, 3, 6, 7]
    assert len(rig.ledger.runs()) == 2, "the rows must stay until the caller has stored them"
    assert [row["position"] // FAR_APART for row in rows_of(batches)] == [1, 2, 4, 5, 8, 9]
    assert [status.run for status in rig.ledger.runs()] == ["elsewhere"]


def test_a_killed_clients_rows_are_not_used_with_other_settings(rig):
    leave_a_run(rig, jobs := sparse(noise(3)))
    rows = rows_of(start(rig, jobs, Settings(timeout=1), is_cancelled=lambda: True))
    assert [row["verdict"] for row in rows] == ["cancelled"] * 3
    assert rig.redis_keys() == []
