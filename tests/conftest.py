import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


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

    def run(*arguments, timeout=180, text=True, **options):
        command = [sys.executable, "-m", "nonobatch", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=text, timeout=timeout, **options)

    return run
