"""Half-done cluster runs that earlier releases left in Redis stay usable."""

import pytest

import nonobatch
from nonobatch.batch.encoding import FORMAT
from tests.cluster.rig import Rig
from tests.release import keyspace
from tests.release import test_format_1 as format_1
from tests.release import test_format_2 as format_2


@pytest.fixture
def half_done():
    with Rig() as rig:
        rig.start_redis().ledger.store.ask(
            lambda client: keyspace.restore(client, format_1.STORED / "redis.json")
        )
        (run,) = rig.redis.ask("ZRANGE", "nonobatch:runs", 0, -1)
        yield rig, run.decode()


def test_a_stored_run_is_finished_by_a_worker_and_collected(half_done):
    rig, run = half_done
    assert rig.redis.ask("HGET", f"nonobatch:run:{run}", "format") == b"1"
    rig.cli("collect", run, "-o", rig.out)
    assert nonobatch.load_results(rig.out)["name"].to_pylist() == list(format_1.VERDICTS)[:7]
    rig.start_workers()
    rig.results(run)
    format_1.assert_same_answers(rig.out)
    branches = nonobatch.load_results(rig.out, "branches").to_pylist()
    workers = {row["worker"] for row in branches if row["position"] == 7}
    assert "first@example" in workers and len(workers) > 1, "the stored split must be carried on, not redone"
    rig.cli("purge", run)
    assert [key for key in rig.redis_keys() if run in key] == []


def test_a_newer_run_is_refused_and_left_alone(half_done):
    rig, run = half_done
    rig.redis.ask("HSET", f"nonobatch:run:{run}", "format", FORMAT + 1, "version", "9.0")
    before = rig.ledger.store.ask(keyspace.dump)
    for command in (["status"], ["cancel"], ["collect", "-o", rig.out]):
        message = rig.cli(*command, run, status=2).stderr
        assert "nonobatch 9.0" in message and "upgrade" in message
    assert rig.ledger.store.ask(keyspace.dump) == before


def test_a_stored_run_of_format_2_is_finished_by_a_worker_and_collected():
    with Rig() as rig:
        rig.start_redis().ledger.store.ask(
            lambda client: keyspace.restore(client, format_2.STORED / "redis.json")
        )
        (status,) = rig.ledger.runs()
        assert (status.count("format"), status.count("reviewing"), status.hard) == (2, 1, 1)
        rig.start_workers()
        rig.results(status.run)
        format_2.assert_same_answers(rig.out)
        rig.ledger.purge(status.run)
        assert [key for key in rig.redis_keys() if status.run in key] == []
