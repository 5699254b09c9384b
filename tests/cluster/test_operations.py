"""What operators use: names, purging, logs, probes and Flower."""

import json
import re
import socket
import sys
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import pytest
import redis

import nonobatch
from deploy.local_cluster import NONOBATCH, ROOT, Service, wait_for
from nonobatch.cluster.collector import folder_of_run
from nonobatch.errors import InputError
from tests.cluster.puzzles import titled, write_pack
from tests.cluster.rig import free_port
from tests.cluster.test_security import documented_acl


def start_worker(rig, *options, **environment):
    command = [*NONOBATCH, "worker", "--concurrency=1", "--name=ann", *map(str, options)]
    worker = Service(command, rig.folder / "ann.log", NONOBATCH_BROKER=rig.url, **environment)
    rig.callback(worker.kill)
    return worker


def test_a_runs_name_is_shown_by_status(rig):
    pack = write_pack(rig.folder / "one.nonpack", [titled("one")])
    run = rig.command("submit", pack, "--name", "Juni [b]Ü").stdout.strip()
    nonobatch.submit(pack, broker=rig.url)
    assert [each.name for each in nonobatch.cluster_status(broker=rig.url).runs] == ["Juni [b]Ü", None]
    assert re.search(rf"{run} .* Juni \[b\]Ü\n", rig.command("status").stdout)
    assert f"Run {run} (Juni [b]Ü): queued" in rig.command("status", run).stdout
    for name in ("", " ", "two\nlines", "\x1b[2J", "x" * 201, "\udcff"):
        with pytest.raises(InputError, match="name"):
            nonobatch.submit(pack, broker=rig.url, name=name)
    assert len(rig.ledger.runs()) == 2


def test_purging_finished_runs_spares_every_run_that_someone_still_needs(rig):
    collected, other, uncollected, unmarked, in_use, waiting = (rig.submit([titled("one")]) for _ in range(6))
    for run in (collected, other, uncollected, unmarked, in_use):
        nonobatch.cancel(run, broker=rig.url)
    for run in (collected, other, in_use):
        nonobatch.collect(run, rig.folder / run, broker=rig.url)
    # Its collector has moved the last row, but ended before it marked the folder complete.
    rig.ledger.trim(unmarked, [], "somewhere", 1)
    with folder_of_run(rig.ledger, in_use, rig.folder / in_use):
        assert sorted(rig.command("purge", "--finished").stderr.splitlines()) == sorted(
            f"Purged run {run}." for run in (collected, other)
        )
    assert nonobatch.purge_finished(broker=rig.url) == [in_use]
    assert {status.run for status in rig.ledger.runs()} == {uncollected, unmarked, waiting}
    assert "either" in rig.command("purge", waiting, "--finished", status=2).stderr


@pytest.mark.parametrize("policy", ["volatile-lru", "allkeys-lfu", "noeviction"])
def test_submit_warns_of_any_eviction(bare_rig, policy):
    bare_rig.start_redis("--maxmemory", "100mb", "--maxmemory-policy", policy)
    nonobatch.submit(titled("one"), broker=bare_rig.url, on_message=(said := []).append)
    assert [policy in line for line in said] == [True] * (policy != "noeviction")


def test_the_documented_acl_user_has_every_command_of_the_scripts_and_none_that_reaches_others(rig):
    rig.redis.ask("ACL", "SETUSER", "ann", "on", ">x", *documented_acl().split())
    with redis.Redis(unix_socket_path=str(rig.folder / "redis.sock"), username="ann", password="x") as ann:
        for words in ("SCAN 0", "KEYS *", "RANDOMKEY", "DBSIZE", "FUNCTION FLUSH", "SCRIPT FLUSH", "GET a"):
            with pytest.raises(redis.exceptions.NoPermissionError):
                ann.execute_command(*words.split())
        scripts = "".join(file.read_text() for file in (ROOT / "nonobatch/cluster/lua").iterdir())
        arities = rig.redis.ask("COMMAND")
        for command in set(re.findall(r"call\('(\w+)'", scripts)):
            arity = abs(arities[command.lower()]["arity"])
            assert rig.redis.ask("ACL", "DRYRUN", "ann", command, *["nonobatch:a"] * (arity - 1)) == b"OK"


def test_a_worker_logs_json_and_tells_probes_and_systemd_how_it_is(rig):
    health = rig.folder / "health"
    systemd = rig.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    systemd.bind(address := str(rig.folder / "notify"))
    worker = start_worker(rig, "--log-format=json", "--health-file", health, NOTIFY_SOCKET=address)
    rig.wait(run := rig.submit([titled("one\x1b")]))
    wait_for(lambda: health.exists() and health.read_text() == "ready\n", "readiness")
    assert systemd.recv(100).startswith(b"READY=1\nWATCHDOG=1")
    rig.redis.kill()
    wait_for(lambda: health.read_text() == "waiting\n", "the outage to show")
    written = health.stat().st_mtime
    wait_for(lambda: health.stat().st_mtime > written, "a sign of life during the outage")
    rig.redis.start()
    wait_for(lambda: health.read_text() == "ready\n", "readiness again")
    worker.stop()
    assert not health.exists()
    lines = [json.loads(line) for line in worker.output().splitlines()]
    assert [line["unit"] for line in lines if line.get("run_id") == run] == ["chunk:0"]
    assert any(line["level"] == "error" and "cannot reach" in line["message"] for line in lines)
    assert "Deprecation" not in worker.output()


def test_flower_shows_a_worker_that_sends_events(rig):
    rig.redis.ask("ACL", "SETUSER", "ann", "on", ">x", *documented_acl().split())
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "celery",
        "-A",
        "workers",
        "flower",
        "--address=127.0.0.1",
        f"--port={port}",
    ]
    flower = Service(command, rig.folder / "flower.log", NONOBATCH_BROKER=rig.url)
    rig.callback(flower.kill)
    rig.url = rig.url.replace("//", "//ann:x@", 1)
    start_worker(rig, "--events")

    def shown():
        assert flower.is_running, flower.output()
        with suppress(OSError), build_opener(ProxyHandler({})).open(page, timeout=10) as answer:
            return json.load(answer)["data"]
        return []

    page = f"http://127.0.0.1:{port}/workers?json=1"
    (row,) = wait_for(shown, "Flower to show the worker")
    assert (row["hostname"].partition("@")[0], row["status"]) == ("ann", True)
    rig.wait(rig.submit([titled("one")]))
    wait_for(lambda: shown()[0].get("task-succeeded"), "Flower to count a ticket", 30)
