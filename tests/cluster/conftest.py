import pytest

from nonobatch import solver
from tests.cluster.object_store import ObjectStore
from tests.cluster.puzzles import noise
from tests.cluster.rig import Rig


@pytest.fixture(autouse=True)
def _no_outside_broker(monkeypatch):
    monkeypatch.delenv("NONOBATCH_BROKER", raising=False)


@pytest.fixture
def bare_rig():
    with Rig(forks=True) as rig:
        yield rig


@pytest.fixture
def rig(bare_rig):
    # Otherwise a slow disk lets the journal lag behind the replies, and a kill loses more than a test meant.
    return bare_rig.start_redis("--appendfsync", "always")


@pytest.fixture(scope="package")
def object_store(tmp_path_factory):
    with ObjectStore(tmp_path_factory.mktemp("s3")) as store:
        yield store


@pytest.fixture(scope="session")
def easy():
    return list(noise(300))


@pytest.fixture(scope="session")
def easy_verdicts(easy):
    """Straight from the solver, with no batch machinery in between."""
    verdicts = ["unique" if len(solver.solve(puzzle).solutions) == 1 else "multiple" for puzzle in easy]
    assert len(set(verdicts)) == 2
    return verdicts
