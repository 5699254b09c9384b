"""The real server in a process of its own, for tests and benchmarks."""

import json
import re
import sys

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from deploy.local_cluster import NONOBATCH, Service, wait_for
from nonobatch import write
from tests.cluster.forking import ForkedService

UNIQUE = b"title Corner\nwidth 2\nheight 2\nrows\n2\n1\ncolumns\n2\n1\n"
MULTIPLE = b"width 2\nheight 2\nrows\n1\n1\ncolumns\n1\n1\n"
UNSOLVABLE = b"width 2\nheight 2\nrows\n2\n2\ncolumns\n2\n1\n"
# Counting the 12! solutions of this takes as long as it is allowed to, with `ENDLESSLY` as its settings.
ENDLESS = json.dumps({"rows": [[1]] * 12, "columns": [[1]] * 12}).encode()
ENDLESSLY = {"max_solutions": 100_000, "engine": "sat", "timeout": 60}

_WITH_LIMITS = """
from nonobatch.cli import main
from nonobatch.server import limits
vars(limits).update({})
main()
"""


class LiveServer(Service):
    """`nonobatch serve` on a free loopback port, which it keeps when it is started again.

    `http` is a client for it. With `broker=rig.url` it uses that cluster. `limits` lowers some of those that
    the server's own process enforces, so that a test reaches them sooner.
    """

    def __init__(self, folder, *options, broker="", token="", limits=None):
        self.data = folder / "data"
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        program = (sys.executable, "-c", _WITH_LIMITS.format(limits)) if limits else NONOBATCH
        command = [*program, "serve", "--data", str(self.data), *options]
        command += ["--host", "127.0.0.1", "--port", "0"]
        super().__init__(command, folder / "server.log", NONOBATCH_BROKER=broker, NONOBATCH_TOKEN=token)

    def start(self):
        seen = len(self.output()) if self.log.exists() else 0
        super().start()

        def announced():
            assert self.is_running, self.output()
            return re.search(r"at (http://127\.0\.0\.1:(\d+))\D", self.output()[seen:])

        try:
            self.url, self.command[-1] = wait_for(announced, "the server to start", 300).groups()
        except BaseException:
            self.kill()
            raise
        if sys.platform != "linux" and (file := self.data / ".nonobatch.token").exists():
            self._headers = {"Authorization": f"Bearer {file.read_text().strip()}"}
        # It forgets an idle connection well before the server closes it, so that the two never race.
        pool = httpx.Limits(keepalive_expiry=0.5)
        self.http = httpx.Client(
            base_url=self.url, headers=self._headers, timeout=120, limits=pool, trust_env=False
        )

    def stop(self):
        self.http.close()
        super().stop()

    def crash(self):
        """`kill -9` of the server's own process alone. Its children must follow by themselves."""
        children = self.children()
        self.process.kill()
        self.process.wait()
        self.http.close()
        wait_for(lambda: not any(map(is_alive, children)), "the server's children to die", 20)

    def children(self):
        return list(filter(is_alive, psutil.Process(self.process.pid).children(recursive=True)))

    def submit(self, content, **parameters):
        """Start a run on bytes or on puzzles, and return its id."""
        content = content if isinstance(content, bytes) else write(content, format="jsonl")
        response = self.http.post("/v1/runs", content=content, params=parameters)
        assert response.status_code == 202, response.text
        return response.json()["run_id"]

    def status(self, run):
        return self.http.get(f"/v1/runs/{run}").raise_for_status().json()

    def wait(self, run, condition=lambda status: status["ended"]):
        try:
            return wait_for(lambda: condition(status := self.status(run)) and status, f"run {run}")
        except TimeoutError as error:
            error.add_note(f"{self.status(run)}\n{self.output()[-3000:]}")
            raise

    def rows(self, run):
        """Every row, once the run has ended. There must be exactly one for each position."""
        self.wait(run)
        rows = rows_of(self.http.get(f"/v1/runs/{run}/results"))
        assert [row["position"] for row in rows] == list(range(len(rows)))
        return rows


class ForkedServer(LiveServer, ForkedService):
    """It starts sooner, but has its limits already, so it takes no `limits`."""

    def __init__(self, folder, *options, broker="", token=""):
        super().__init__(folder, *options, broker=broker, token=token)


def rows_of(response):
    return [json.loads(line) for line in response.raise_for_status().content.splitlines()]


def metrics_of(server):
    """Through Prometheus's own parser. A labelled sample is named as `nonobatch_runs:queued`."""
    families = text_string_to_metric_families(server.http.get("/metrics").raise_for_status().text)
    return {
        ":".join([sample.name, *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }


def error_of(response, status):
    assert response.status_code == status, response.text
    assert set(response.json()) == {"error", "code", "options"}
    return response.json()["error"]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
