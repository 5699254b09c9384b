"""A Redis that is replaced, demoted or refuses for a while, and one that cannot be used at all."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import redis

import nonobatch
from deploy.local_cluster import Service, find_tool, wait_for
from nonobatch.cluster.broker import Broker
from nonobatch.cluster.ledger import Ledger
from nonobatch.errors import BrokerError, InputError
from tests.cluster.puzzles import titled, write_pack
from tests.cluster.replicas import SentinelGroup, follow, start_server, wait_until_copied
from tests.cluster.rig import Gate, Link, free_port, rows_in, verdicts_of
from tests.cluster.test_side_runs import rows_of, sparse, start

SECRET = "hunter2"


def start_gated_run(rig, easy):
    """`run --broker` and a worker, both in the middle of a run that cannot end until the gate opens."""
    gate = Gate(rig)
    (worker,) = rig.start_workers(sabotaged=True)
    client = rig.spawn("run", write_pack(rig.folder / "in.nonpack", [gate.puzzle, *easy]), "-o", rig.out)
    gate.wait_for_arrival()
    return gate, worker, client


def check_run_ends_well(rig, client, worker, easy_verdicts):
    assert client.process.wait(90) == 0, client.output()
    assert verdicts_of(rows_in(rig.out)) == ["unique", *easy_verdicts]
    rig.ledger.store.reconnect()
    # Only a ticket wakes an idle process, so this shows that Celery has followed too.
    assert rig.wait(rig.submit([titled("next")])).verdicts == {"unique": 1}
    assert worker.is_running
    assert "Deprecation" not in worker.output()
    assert SECRET not in worker.output() + client.output()


@pytest.mark.parametrize(
    "damage", [Service.kill, lambda server: server.signal_all(signal.SIGSTOP)], ids=["killed", "frozen"]
)
def test_a_run_and_its_worker_follow_a_sentinel_failover(bare_rig, easy, easy_verdicts, damage):
    group = SentinelGroup(bare_rig, password=f"{SECRET}a", sentinel_password=f"{SECRET}b")
    bare_rig.use(group.url)
    gate, worker, client = start_gated_run(bare_rig, easy)
    group.fail_over(damage)
    gate.open()
    check_run_ends_well(bare_rig, client, worker, easy_verdicts)


def test_a_run_and_its_worker_follow_a_promotion_behind_one_address(bare_rig, easy, easy_verdicts):
    rig = bare_rig
    old, new = start_server(rig, "old"), start_server(rig, "new")
    follow(new, old)
    rig.callback((link := Link(old)).close)
    rig.use(link.url)
    gate, worker, client = start_gated_run(rig, easy)
    wait_for(lambda: rig.ledger.runs()[0].sealed, "the whole input")
    wait_until_copied(old, new)
    new.ask("REPLICAOF", "NO", "ONE")
    link.lead_to(new)
    old.ask("REPLICAOF", "127.0.0.1", free_port())  # it stays up, read-only and out of date
    gate.open()
    check_run_ends_well(rig, client, worker, easy_verdicts)


def test_a_run_outlasts_too_few_replicas_and_flushed_scripts(rig, easy, easy_verdicts):
    (worker,) = rig.start_workers()
    rig.redis.ask("CONFIG", "SET", "min-replicas-to-write", 1)
    client = rig.spawn("run", write_pack(rig.folder / "in.nonpack", [titled("one"), *easy]), "-o", rig.out)
    wait_for(lambda: "NOREPLICAS" in client.output(), "the refusal")
    rig.redis.ask("CONFIG", "SET", "min-replicas-to-write", 0)

    def flush():
        with redis.Redis(unix_socket_path=str(rig.folder / "redis.sock")) as own:
            while client.is_running:
                own.script_flush()
                time.sleep(0.0002)  # often enough to come between any two requests

    (flusher := threading.Thread(target=flush)).start()
    try:
        check_run_ends_well(rig, client, worker, easy_verdicts)
    finally:
        client.kill()
        flusher.join()


def test_a_result_is_not_freed_for_another_primarys_result_of_the_same_id(rig):
    run = rig.submit([titled("one")])
    rig.start_workers()
    rig.wait(run)
    ((receipt, _, _),) = rig.ledger.results(run, None, 10)
    key = f"nonobatch:run:{run}:results"
    rig.redis.ask("RENAME", key, "first")
    rig.redis.ask("XADD", key, receipt.split()[0], "rows", "what the other primary stored")
    assert rig.ledger.trim(run, [receipt], "here", 1)
    assert rig.redis.ask("XLEN", key) == 1
    rig.redis.ask("RENAME", "first", key)
    assert rig.ledger.trim(run, [receipt], "here", 1)
    assert rig.redis.ask("XLEN", key) == 0


def test_cluster_mode_is_refused_before_anything_is_written(bare_rig):
    options = ["--cluster-enabled", "yes", "--cluster-port", free_port(), "--port", port := free_port()]
    command = ["--dir", bare_rig.folder, "--bind", "127.0.0.1", "--save", "", *options]
    server = Service([find_tool("redis-server"), *map(str, command)], bare_rig.folder / "redis.log")
    bare_rig.callback(server.kill)
    wait_for(lambda: "Ready to accept" in server.output(), "Redis")
    url = f"redis://127.0.0.1:{port}"
    with redis.Redis("127.0.0.1", port) as client:
        client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        wait_for(lambda: "state changed: ok" in server.output(), "the cluster")
        client.execute_command("ACL", "SETUSER", "blind", "on", ">x", "~*", "+@all", "-info")
        for broker in (url, f"{url}/2", url.replace("//", "//blind:x@")):
            with pytest.raises(BrokerError, match="is in cluster mode"):
                nonobatch.submit(titled("one"), broker=broker)
        assert client.dbsize() == 0


def test_a_wrong_sentinel_url_says_what_is_wrong(bare_rig):
    group = SentinelGroup(bare_rig, sentinel_password=SECRET)
    for url, cause in (
        (group.url.replace("/ledger", "/other"), "no Sentinel knows a live primary called other"),
        (f"{group.url}-wrong", "a Sentinel refused the login"),
        (f"sentinel://127.0.0.1:{free_port()}/ledger", "no Sentinel answers"),
        (f"redis://:{SECRET}@127.0.0.1:{group.port}", r"is a Sentinel: write redis\+sentinel://"),
    ):
        with pytest.raises(BrokerError, match=cause) as refusal:
            Ledger.open(url)
        assert SECRET not in str(refusal.value)


def test_a_sentinel_url_is_parsed_once_for_both_clients():
    broker = Broker.parse(f"redis+sentinel://ann:{SECRET}@one,[::1]:7000/main/2?sentinel_password={SECRET}")
    assert (str(broker), broker.db) == ("one:26379,[::1]:7000/main", 2)
    assert broker.celery_url() == f"sentinel://ann:{SECRET}@one:26379/2;sentinel://ann:{SECRET}@[::1]:7000/2"
    assert SECRET not in repr(broker)
    assert Broker.parse("rediss+sentinel://one/main").sentinel_options()["ssl_check_hostname"]
    for url in (
        "sentinel://one",
        "sentinel://one,/main",
        "redis://one,two",
        "redis://one?sentinel_password=x",
    ):
        with pytest.raises(InputError):
            Broker.parse(url)


@pytest.mark.parametrize("kind", ["attached", "side"])
def test_a_run_whose_creation_a_failover_lost_is_sent_again(bare_rig, easy, easy_verdicts, kind):
    rig = bare_rig
    old, new = start_server(rig, "old"), start_server(rig, "new")  # the replica has heard of nothing
    rig.callback((link := Link(old)).close)
    rig.use(link.url)
    deadline = timedelta(seconds=200)

    def solve():
        if kind == "side":
            return rows_of(start(rig, sparse(easy), deadline=time.time() + deadline.seconds))
        nonobatch.run(easy, rig.out, broker=rig.url, deadline=deadline)
        return rows_in(rig.out)

    def sealed_run():
        with Ledger.open(link.url) as ledger:
            return next((run for run in ledger.runs() if run.sealed), None)

    with ThreadPoolExecutor() as threads:
        solving = threads.submit(solve)
        before = wait_for(sealed_run, "the whole input")
        link.lead_to(new)
        old.kill()
        after = wait_for(lambda: (solving.done() and solving.result()) or sealed_run(), "the run again")
        assert (after.run, after.folder) == (before.run, before.folder)
        assert after.time("deadline") == pytest.approx(before.time("deadline"), abs=2)
        rig.start_workers()
        assert verdicts_of(solving.result()) == easy_verdicts


def test_a_run_that_was_purged_is_not_sent_again(rig):
    def purge(_):
        for run in rig.ledger.runs():
            rig.ledger.purge(run.run)

    with pytest.raises(BrokerError, match="it was purged"):
        nonobatch.run(titled("one"), rig.out, broker=rig.url, progress=purge)
    assert rig.redis_keys() == []
