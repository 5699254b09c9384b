from contextlib import contextmanager

import pytest

from tests.cluster.rig import Rig
from tests.server.support import UNIQUE, ForkedServer, LiveServer


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with ForkedServer(tmp_path_factory.mktemp("server"), "--jobs", "2") as server:
        yield server
    assert "Traceback" not in server.output()


@pytest.fixture
def server(shared_server):
    """Tests share it, so it has other tests' runs. They may kill it."""
    if not shared_server.is_running:
        shared_server.start()
    return shared_server


@pytest.fixture(scope="package")
def _small_server(tmp_path_factory):
    limits = {"ACTIVE_RUNS": 2, "UNFINISHED_RUNS": 4, "STOP_GRACE": 0.5}
    with LiveServer(tmp_path_factory.mktemp("small"), "--jobs", "1", token="sesame", limits=limits) as server:
        yield server


@pytest.fixture
def small_server(_small_server):
    """It has a token and low limits. Tests share it, but each finds it with no run, and with a warm child."""
    _small_server.http.post("/v1/solve", content=UNIQUE).raise_for_status()
    yield _small_server
    for run in _small_server.http.get("/v1/runs").json()["runs"]:
        _small_server.http.delete(f"/v1/runs/{run['run_id']}").raise_for_status()


@contextmanager
def _on_a_cluster():
    with Rig(forks=True) as rig, ForkedServer(rig.start_redis().folder, broker=rig.url) as server:
        server.rig = rig
        yield server
        assert "Traceback" not in server.output()


@pytest.fixture(scope="module")
def cluster_server():
    """Its `rig` has a Redis, and no worker until a test starts one."""
    with _on_a_cluster() as server:
        yield server


@pytest.fixture(scope="package")
def server_with_a_worker():
    with _on_a_cluster() as server:
        server.rig.start_workers(sabotaged=True)
        yield server


@pytest.fixture(params=["local", "cluster"])
def any_server(request):
    """A server that can solve, once of each kind."""
    return request.getfixturevalue("server" if request.param == "local" else "server_with_a_worker")
