"""The routes for operators. With a cluster, the metrics cover all of its runs, whoever submitted them."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping

from fastapi import APIRouter, Response
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from nonobatch.server import schemas, status
from nonobatch.server.responses import json_response
from nonobatch.server.state import Server, State
from nonobatch.service.status import Reading, RunOverview
from nonobatch.verdict import Verdict
from nonobatch.version import VERSION

_STATES = ("queued", "running", "stopping", "finished", "cancelled")

router = APIRouter()


@router.get("/healthz", response_model=schemas.Health, openapi_extra={"security": []})
async def health() -> Response:
    """Whether the server answers. An absent Redis does not fail it, since a restart would not help."""
    return json_response({"status": "ok", "version": VERSION})


@router.get("/metrics", response_class=Response, responses=schemas.download("text/plain"))
async def metrics(server: State) -> Response:
    """Metrics in Prometheus's text format."""
    return Response(generate_latest(_Metrics(server)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Metrics:
    """A collector, in the sense of Prometheus's client."""

    def __init__(self, server: Server) -> None:
        self._server = server

    def collect(self) -> Iterator[Metric]:
        server = self._server
        yield from _of_work(server)
        yield from _of_server(server)
        reading = server.cluster.reading if server.cluster else None
        if server.cluster:
            yield _gauge("redis_up", "Whether Redis answers.", reading is not None)
        if reading:
            yield from _of_redis(reading)
        if reading or not server.cluster:  # while Redis is away, nobody knows
            workers = status.workers(server)
            yield _gauge("workers", "Live workers.", len(workers))
            yield _gauge("worker_processes", "Their solver processes.", sum(w.processes for w in workers))
            yield _gauge("busy_processes", "Those that are at work.", sum(w.busy for w in workers))


def _of_work(server: Server) -> Iterator[Metric]:
    tally = server.tally
    runs: list[RunOverview] = [*status.of_server(server).runs]
    states = Counter[str](run.state for run in runs)
    if (cluster := server.cluster) and cluster.reading:
        runs += [run for run in cluster.reading.runs.values() if not run.is_own]
    going = [run for run in runs if not run.ended]
    backlog = sum(run.submitted - run.done for run in going)
    yield _gauge("backlog_puzzles", "Puzzles that have been read and have no result.", backlog)
    yield _gauge("hard_puzzles", "Those that a first try left undecided.", sum(run.hard for run in going))
    yield _gauge("puzzles_per_second", "The present rate.", sum(run.puzzles_per_second for run in going))
    verdicts = {verdict.value: tally[verdict] for verdict in Verdict}
    yield _labelled(CounterMetricFamily, "puzzles", "Puzzles of runs that got a result.", "verdict", verdicts)
    by_state = {state: states[state] for state in _STATES}
    yield _labelled(GaugeMetricFamily, "runs", "The server's own runs.", "state", by_state)
    crashes = tally["crashes"] + server.launcher.crashes
    yield CounterMetricFamily("nonobatch_crashes", "Processes that died at work.", crashes)
    yield CounterMetricFamily(
        "nonobatch_expired_leases", "Units taken back from a silent worker.", tally["expired_leases"]
    )


def _of_server(server: Server) -> Iterator[Metric]:
    requests = {"puzzle": server.puzzles.requests, "bulk": server.bulk.requests}
    yield _labelled(GaugeMetricFamily, "requests", "Requests at work or waiting.", "kind", requests)
    failing = sum(bool(run.problem or run.progress.failure) for run in server.runs.all())
    yield _gauge("failing_runs", "The server's runs whose last attempt failed.", failing)
    yield _gauge("disk_free_bytes", "Room in the data folder.", shutil.disk_usage(server.data.path).free)


def _of_redis(reading: Reading) -> Iterator[Metric]:
    yield _gauge("backlog_units", "Units of work that are open in Redis.", reading.open_units)
    waiting = reading.runs_waiting_for_room
    yield _gauge("runs_waiting_for_room", "Runs whose input waits, as Redis is nearly full.", waiting)
    if reading.memory is not None:
        yield _gauge("redis_memory_bytes", "Memory that Redis uses.", reading.memory)
    if reading.memory_limit is not None:
        yield _gauge("redis_memory_limit_bytes", "The maxmemory of Redis.", reading.memory_limit)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"nonobatch_{name}", meaning, value)


def _labelled(
    kind: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    meaning: str,
    label: str,
    values: Mapping[str, int],
) -> Metric:
    family = kind(f"nonobatch_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
