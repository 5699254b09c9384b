"""A Redis that other data has filled: runs advance while there is room, and a stop ends them without any."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import nonobatch
from deploy.local_cluster import wait_for
from nonobatch.cluster.feeder import SMALL_RUN
from nonobatch.cluster.status import NO_ROOM
from nonobatch.errors import BrokerError
from tests.cluster.puzzles import titled
from tests.cluster.rig import rows_in, verdicts_of
from tests.cluster.test_side_runs import rows_of, sparse, start

MANY = [titled("tiny")] * 700


def fill(rig, level="nearly full"):
    rig.redis.ask("SETRANGE", "ballast", 13_000_000, "x")
    rig.redis.ask("CONFIG", "SET", "maxmemory", "20mb" if level == "nearly full" else "10mb")


def test_runs_of_every_kind_get_through_while_there_is_room(rig):
    fill(rig)
    rig.start_workers()
    assert rig.wait(rig.submit(MANY[:SMALL_RUN])).verdicts == {"unique": SMALL_RUN}
    held = []

    def note(progress):
        held.append(progress.read - progress.done)

    assert nonobatch.run(MANY * 2, rig.out, broker=rig.url, progress=note).counts == {"unique": 1400}
    assert max(held) <= 2 * SMALL_RUN  # a chunk in Redis, and the next in hand
    assert verdicts_of(rows_of(start(rig, sparse(MANY)))) == ["unique"] * 700


@pytest.mark.parametrize("level", ["nearly full", "full"])
def test_a_deadline_ends_a_run_and_a_side_run(rig, level):
    fill(rig, level)
    nonobatch.run(MANY, rig.out, broker=rig.url, deadline=timedelta(seconds=0.5))
    assert verdicts_of(rows_in(rig.out)) == ["timeout"] * 700
    assert verdicts_of(rows_of(start(rig, sparse(MANY), deadline=time.time() + 0.5))) == ["timeout"] * 700
    assert rig.redis_keys() == ["ballast"]


@pytest.mark.parametrize("user", ["default", "blind"])
def test_a_run_says_why_it_waits_and_cancel_ends_it(rig, monkeypatch, user):
    monkeypatch.setattr("nonobatch.cluster.feeder.WORKER_PATIENCE", 0.2)
    rig.redis.ask("ACL", "SETUSER", "blind", "on", ">x", "~*", "+@all", "-info")
    url = rig.url.replace("//", "//blind:x@") if user == "blind" else rig.url
    fill(rig, "full")
    said = []
    with ThreadPoolExecutor() as threads:
        options = {"broker": url, "on_message": said.append, "deadline": timedelta(seconds=60)}
        running = threads.submit(nonobatch.run, MANY[:5], rig.out, **options)
        wait_for(lambda: NO_ROOM in said, "the run to say why it waits", 50)
        (run,) = rig.ledger.runs()
        assert nonobatch.status(run.run, broker=rig.url).message == NO_ROOM
        assert nonobatch.cancel(run.run, broker=rig.url)
        assert running.result().counts == {"cancelled": 5}
    assert verdicts_of(rows_of(start(rig, sparse(MANY[:5]), is_cancelled=lambda: True))) == ["cancelled"] * 5


def test_a_deadline_ends_a_submission_that_waits_and_says_what_is_missing(rig):
    fill(rig)
    with pytest.raises(BrokerError, match="stopped while it waited for room in Redis"):
        rig.submit(MANY, deadline=time.time() + 0.5)
    assert rig.ledger.runs()[0].state == "incomplete"
