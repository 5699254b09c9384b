"""What the status and the metrics say when things go wrong."""

import re
import signal

import psutil
import yaml

import nonobatch
from deploy.local_cluster import ROOT, wait_for
from tests.cluster.puzzles import titled
from tests.cluster.rig import Gate, Rig
from tests.release.promises import documented_metrics
from tests.server.support import ENDLESS, ENDLESSLY, MULTIPLE, UNIQUE, ForkedServer, metrics_of


def wait_for_metrics(server, expected):
    def has_them():
        found = metrics_of(server)
        return {name: found.get(f"nonobatch_{name}") for name in expected} == expected

    wait_for(has_them, str(expected), 60)


def test_the_metrics_follow_a_cluster_through_its_faults():
    with (
        Rig(forks=True) as rig,
        ForkedServer(rig.start_redis("--maxmemory", "100mb").folder, broker=rig.url) as server,
    ):
        run = server.submit([titled(f"crash once:{rig.folder}/crashed"), titled("plain")], name="june")
        status = server.wait(run, lambda status: status["message"])
        assert "No worker is alive" in status["message"] and status["name"] == "june"
        other = rig.submit([(gate := Gate(rig)).puzzle])  # not through the server
        wait_for_metrics(server, {"backlog_puzzles": 3, "backlog_units": 2, "workers": 0, "redis_up": 1})
        on_cluster = nonobatch.status(status["cluster_run_id"], broker=rig.url)
        assert (on_cluster.submitted, on_cluster.name) == (2, "june")

        (first,) = rig.start_workers(sabotaged=True)
        gate.wait_for_arrival()
        first.signal_all(signal.SIGSTOP)
        gate.open()
        rig.start_workers(sabotaged=True)
        rig.wait(other)
        assert [row["verdict"] for row in server.rows(run)] == ["unique", "unique"]
        expected = {"puzzles_total:unique": 3, "crashes_total": 1, "expired_leases_total": 1}
        wait_for_metrics(server, expected | {"backlog_puzzles": 0, "workers": 1, "runs:finished": 1})

        metrics = metrics_of(server)
        assert 0 < metrics["nonobatch_redis_memory_bytes"] < metrics["nonobatch_redis_memory_limit_bytes"]
        names = {name.partition(":")[0] for name in metrics}
        assert names == documented_metrics()
        (group,) = yaml.safe_load((ROOT / "deploy/prometheus/alerts.yml").read_text())["groups"]
        assert {
            name for rule in group["rules"] for name in re.findall(r"nonobatch_\w+", rule["expr"])
        } < names

        rig.redis.kill()
        run = server.submit(UNIQUE)
        wait_for_metrics(server, {"redis_up": 0, "workers": None, "failing_runs": 1})
        assert "cannot reach Redis" in server.status(run)["message"]
        assert "cannot reach Redis" in server.http.get("/v1/runs").json()["message"]
        assert server.http.get("/healthz").json()["status"] == "ok"
        rig.redis.start()
        assert [row["verdict"] for row in server.rows(run)] == ["unique"]


def test_a_local_run_outlives_its_processes_and_their_deaths_are_counted(small_server):
    server = small_server
    before = metrics_of(server)

    def grown(counters):
        return {name: before[f"nonobatch_{name}"] + more for name, more in counters.items()}

    server.rows(server.submit(b"====\n".join([UNIQUE, MULTIPLE, UNIQUE])))
    wait_for_metrics(server, grown({"puzzles_total:unique": 2, "puzzles_total:multiple": 1}) | {"workers": 1})

    def processes_of_the_run():
        """Its own, and its solver's. Only they have a low priority."""
        own = psutil.Process(server.process.pid).nice()
        found = [child for child in server.children() if child.nice() > own]
        return len(found) == 2 and found

    run = server.submit(ENDLESS, **ENDLESSLY)
    server.wait(run, lambda status: status["hard"])
    wait_for_metrics(server, {"backlog_puzzles": 1, "hard_puzzles": 1, "busy_processes": 1})
    for crashes in (1, 2):
        wait_for(processes_of_the_run, "the run's processes")[-crashes].kill()
        wait_for_metrics(server, grown({"crashes_total": crashes}))
    server.wait(run, lambda status: status["state"] == "running" and not status["message"])
    server.http.post(f"/v1/runs/{run}/cancel").raise_for_status()
    assert len(server.rows(run)) == 1


def test_a_run_that_waits_for_room_says_so_and_can_be_cancelled():
    with (
        Rig(forks=True) as rig,
        ForkedServer(rig.start_redis("--maxmemory", "1").folder, broker=rig.url) as server,
    ):
        run = server.submit(UNIQUE)
        assert "Redis is nearly full" in server.wait(run, lambda status: status["message"])["message"]
        wait_for_metrics(server, {"runs_waiting_for_room": 1})
        server.http.post(f"/v1/runs/{run}/cancel").raise_for_status()
        assert server.wait(run)["counts"] == {"cancelled": 1}
        wait_for_metrics(server, {"runs_waiting_for_room": 0})
