import fcntl
import gc
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from nonobatch.cli import main

ROOT = Path(__file__).parent.parent

# Many containers set this. Each process that a test starts would then compile the package again,
# which adds half to the cost of a small run.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin
os.environ["RUST_LIB_BACKTRACE"] = "0"  # or obstore may walk the stack for every missing object
gc.set_threshold(50_000, 20, 20)

# Tests that spend much of their time waiting for a lease, a server or a browser. Each lane goes to one
# process, which starts its servers once, and all begin at once, while other tests keep the cores busy.
LANES = {
    "browser": ("browser/",),
    "server": ("server/",),
    "storage": ("cluster/test_chaos", "cluster/test_object_", "faults/"),
    "cluster": ("cluster/",),
    "report": ("report/",),
}
# Other tests are handed out by the file. Long files come first, so that none is left to run alone at the end.
LONG_FILES = ("release/", "pictures/", "solver/", "engines/", "batch/", "editorial/", "collection/", "test_")


@pytest.hookimpl(tryfirst=True)  # before xdist reads the marks
def pytest_collection_modifyitems(items):
    def file_of(item):
        return item.nodeid.partition("::")[0].removeprefix("tests/")

    def lane_of(item):
        return next((lane for lane, files in LANES.items() if file_of(item).startswith(files)), None)

    for item in items:
        item.add_marker(pytest.mark.xdist_group(lane_of(item) or file_of(item)))
    items.sort(
        key=lambda item: ([*LANES, None].index(lane_of(item)), not file_of(item).startswith(LONG_FILES))
    )


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """The processes take turns at each file, so that in a fresh checkout only the first compiles it."""
    if not isinstance(collector, pytest.Module):
        return (yield)
    with collector.path.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        return (yield)


def pytest_collection_finish():
    """Spare every later garbage collection the modules and tests, which stay to the end."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _no_outside_object_storage():
    """Whatever a test does with an s3:// URL, it reaches only a port of ours that nothing listens on."""
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("AWS_ACCESS_KEY_ID", "nobody")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "nothing")
        patch.setenv("NO_PROXY", ",".join(filter(None, [os.environ.get("NO_PROXY"), "127.0.0.1"])))
        yield


@pytest.fixture(scope="session")
def reference_puzzles():
    """Other people's puzzles, which the project does not hold."""
    folder = Path(os.environ.get("NONOBATCH_PUZZLES", ROOT.parent / "shared" / "puzzles"))
    if not (folder / "expected.tsv").exists():
        pytest.skip("no reference puzzles: set NONOBATCH_PUZZLES to their folder")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the real command line in a process of its own."""

    def run(*arguments, timeout=180, text=True, sabotaged=False, **options):
        program = "tests.faults.sabotage" if sabotaged else "nonobatch"
        command = [sys.executable, "-m", program, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=text, timeout=timeout, **options)

    return run


@pytest.fixture
def command(capsys, monkeypatch):
    """As `cli`, but in this process, which saves the start-up."""

    def run(*arguments, cwd="."):
        capsys.readouterr()
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.chdir(cwd)
            patch.setattr(sys, "argv", ["nonobatch", *map(str, arguments)])
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code or 0, *capsys.readouterr())

    return run
