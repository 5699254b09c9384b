"""What a collection of easy puzzles costs, beside a release.

    python -m benchmarks.tables --release CHECKOUT [--count 10000] [WORK...]

The puzzles are the picture files of `benchmarks.speed`. Times are CPU seconds: of the whole command, and of
its *own* process, which no worker can help. The two sides take turns, and each figure is a median.
The command reads /proc, so it needs Linux.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.speed.works import picture_files
from deploy.local_cluster import RedisServer, Service
from nonobatch.formats import read_entries
from nonobatch.formats.writing import WRITERS
from nonobatch.solver.logic import deduce

ROOT = Path(__file__).parents[1]
NONOBATCH = (sys.executable, "-P", "-m", "nonobatch")
WORKS = ("run", "run-goals", "client", "client-goals", "verify", "solve")


class Cost(NamedTuple):
    whole: float
    own: float


def measure(checkout: Path, *arguments: object) -> Cost:
    environment = os.environ | {"PYTHONPATH": str(checkout), "NONOBATCH_BROKER": ""}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # as installed
    with tempfile.TemporaryFile() as log:
        command = [*NONOBATCH, *map(str, arguments)]
        with subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process:
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # so that /proc still has its times
            ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read().decode()}")
    return Cost(usage.ru_utime + usage.ru_stime, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"))


def with_goals(folder: Path) -> Path:
    """A copy whose files hold their solutions. It appears only when it is complete."""
    if not (copy := folder.with_name(f"{folder.name}-goals")).exists():
        unfinished = Path(tempfile.mkdtemp(prefix="unfinished-", dir=folder.parent))
        for source, _, puzzle, _ in read_entries([folder]):
            assert puzzle is not None
            text = WRITERS["non"].dumps(replace(puzzle, goal=deduce(puzzle).grid))
            (unfinished / Path(source).name).write_text(text)
        unfinished.rename(copy)
    return copy


@contextmanager
def cluster_of(checkout: Path) -> Iterator[str]:
    """The URL of a private Redis, with one worker process of that checkout."""
    with tempfile.TemporaryDirectory(prefix="nonobatch-") as name, RedisServer(Path(name)) as redis:
        command = [*NONOBATCH, "worker", "--concurrency", "1"]
        with Service(command, Path(name, "worker.log"), PYTHONPATH=str(checkout), NONOBATCH_BROKER=redis.url):
            yield redis.url


def compare(work: str, pictures: Path, checkouts: list[Path], repeats: int) -> list[Cost]:
    command, _, goals = work.partition("-")
    source = with_goals(pictures) if goals else pictures
    with ExitStack() as stack:
        out = stack.enter_context(tempfile.TemporaryDirectory())

        def arguments(checkout: Path) -> tuple[object, ...]:
            if command == "solve":
                return "solve", min(source.iterdir()), "--jobs", 1
            output = ("-o", tempfile.mkdtemp(dir=out), "--overwrite")
            if command == "client":
                return "run", source, *output, "--broker", stack.enter_context(cluster_of(checkout))
            return command, source, *output, "--jobs", 1

        sides = [(checkout, *arguments(checkout)) for checkout in checkouts]
        for side in sides:  # one file is enough to compile all that is needed, and to wait for the worker
            measure(*[min(source.iterdir()) if word == source else word for word in side])
        turns = [[measure(*side) for side in sides] for _ in range(repeats)]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*turns, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("works", nargs="*", default=WORKS, metavar="WORK", help=", ".join(WORKS))
    parser.add_argument("--release", type=Path, required=True, metavar="CHECKOUT")
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cache", type=Path, default="out/bench", help="where the picture files are kept")
    given = parser.parse_args()
    if unknown := set(given.works) - set(WORKS):
        parser.error(f"there is no work {min(unknown)}")
    given.cache.mkdir(parents=True, exist_ok=True)
    pictures = picture_files(given.cache.absolute(), given.count).path
    assert pictures is not None
    for work in given.works:
        ours, theirs = compare(work, pictures, [ROOT, given.release.absolute()], given.repeats)
        for kind, own, other in zip(Cost._fields, ours, theirs, strict=True):
            print(
                f"{work:13}{kind:6}{own:6.2f} s against {other:6.2f} s: {other / own:.2f} times", flush=True
            )


if __name__ == "__main__":
    main()
