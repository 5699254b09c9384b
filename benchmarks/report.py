"""Check that the report stays quick and small on a large run.

    python -m benchmarks.report [--rows 100000] [--keep PAGE.html]

The rows are synthetic: 200 random 25x25 puzzles are solved and analysed, and their rows repeated with
made-up times, in parts of 1,000.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from nonobatch.batch.execute import warm_up, work_alone
from nonobatch.batch.units import Job, Settings
from nonobatch.formats.entry import Entry
from nonobatch.generation import random_puzzle
from nonobatch.results.folder import ResultsFolder

SECONDS_TARGET = 15
MEGABYTES_TARGET = 12
DISTINCT = 200
PART = 1000


def write_results(folder: Path, count: int) -> None:
    rng, settings = Random(0), Settings(timeout=1, analyze=True)
    warm_up()
    entries = (Entry("random.nonpack", "", random_puzzle(25, 25, 0.65, 1, rng)) for _ in range(DISTINCT))
    samples = [work_alone(Job(0, entry), settings) for entry in entries]
    with ResultsFolder(folder, settings) as results:
        for start in range(0, count, PART):
            changes = (
                {"position": n, "name": str(n + 1), "cpu_seconds": rng.lognormvariate(-5, 2)}
                for n in range(start, min(count, start + PART))
            )
            results.write_part([rng.choice(samples) | change for change in changes], [])


def measure(*arguments: str) -> float:
    """Print the command's cost, and return its CPU seconds."""
    command = [sys.executable, "-m", "nonobatch", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    seconds = usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{arguments[0]:7}{seconds:5.1f} CPU s, {megabytes:.0f} MB of memory")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="where to leave the page")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        page = given.keep or Path(folder, "report.html")
        write_results(Path(folder), given.rows)
        measure("query", folder, "by-size")
        seconds = measure("report", folder, "-o", str(page))
        megabytes = page.stat().st_size / 1e6
    print(f"a page of {megabytes:.1f} MB (targets: {SECONDS_TARGET} s, {MEGABYTES_TARGET} MB)")
    sys.exit(0 if seconds <= SECONDS_TARGET and megabytes <= MEGABYTES_TARGET else 1)


if __name__ == "__main__":
    main()
