"""What the cluster gains and costs.

    python -m benchmarks.cluster_speed throughput [PATH...]   two workers against one; needs two idle cores
    python -m benchmarks.cluster_speed overhead [PATH...]     CPU time against a local run
    python -m benchmarks.cluster_speed memory [PATH...]       Redis memory a puzzle, at each stage
    python -m benchmarks.cluster_speed scale [--count N]      peak memory and CPU time at N and 10 N puzzles

Without paths it takes `--count` random puzzles: 25x25, or 5x5 for `scale`.
"""

from __future__ import annotations

import argparse
import os
import re
import resource
import signal
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from nonobatch.batch.execute import warm_up
from tests.cluster.puzzles import noise, write_pack
from tests.cluster.rig import Rig, children_of

LEAST_SPEED_UP = 1.8
MOST_OVERHEAD = 0.15
MOST_GROWTH = 1.5


def children_seconds() -> float:
    """CPU time of all the processes that have ended and been waited for, with their own children."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_on_workers(paths: list[Path], workers: int) -> None:
    with Rig() as rig:
        rig.start_redis().start_workers(workers, lease=15)
        rig.cli("run", *paths, "-o", rig.out, timeout=None)
        for worker in rig.workers:
            worker.stop()


def drain(paths: list[Path], workers: int) -> tuple[float, float]:
    """Seconds from a submitted run's first claim to its last row, and its solver time.

    No client runs meanwhile: on two cores it would take its time from two workers, but not from one.
    """
    with Rig() as rig:
        rig.start_redis().start_workers(workers, lease=60)
        for worker in rig.workers:
            worker.signal_all(signal.SIGSTOP)
        run = rig.cli("submit", *paths, timeout=None).stdout.strip()
        for worker in rig.workers:
            worker.signal_all(signal.SIGCONT)
        while not (status := rig.ledger.status(run)).finished:
            time.sleep(0.5)
        solving = sum(row["cpu_seconds"] for row in rig.results(run))
    return status.time("finished_at") - status.time("started_at"), solving


def throughput(paths: list[Path], repeats: int) -> bool:
    ratios = []
    for _ in range(repeats):
        (one, solving_alone), (two, solving_shared) = drain(paths, 1), drain(paths, 2)
        ratios.append(one / two)
        print(f"one worker {one:.1f} s, two workers {two:.1f} s: {one / two:.2f} times", end="")
        print(f" (solver time {solving_alone:.1f} s and {solving_shared:.1f} s)", flush=True)
    print(f"Median {statistics.median(ratios):.2f} times (target: {LEAST_SPEED_UP})")
    return statistics.median(ratios) >= LEAST_SPEED_UP


def cpu_seconds_of(work: Callable[..., object], *arguments: object) -> float:
    began = children_seconds()
    work(*arguments)
    return children_seconds() - began


def run_locally(paths: list[Path]) -> None:
    with Rig() as rig:
        rig.url = ""
        rig.cli("run", *paths, "-o", rig.out, "--jobs", 1, timeout=None)


def side_by_side(paths: list[Path]) -> tuple[float, float]:
    """The CPU time of a local run, and of a client, a worker and Redis."""
    with ProcessPoolExecutor(2) as sides:
        local = sides.submit(cpu_seconds_of, run_locally, paths)
        cluster = sides.submit(cpu_seconds_of, run_on_workers, paths, 1)
        return local.result(), cluster.result()


def overhead(paths: list[Path], repeats: int) -> bool:
    """Both run at once on one core, so that the machine's changes of speed hit both alike.

    A worker starts once for many runs, so the target is for what remains after the cost of a single puzzle.
    """
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    wholes, extras = [], []
    with tempfile.TemporaryDirectory() as folder:
        single = [write_pack(Path(folder, "one.nonpack"), noise(1, side=5))]
        for _ in range(repeats):
            (local, cluster), (local_start, cluster_start) = side_by_side(paths), side_by_side(single)
            wholes.append(cluster / local - 1)
            extras.append((cluster - cluster_start) / (local - local_start) - 1)
            print(
                f"local {local:.1f} s, of which {local_start:.1f} s start-up; "
                f"client, worker and Redis {cluster:.1f} s, of which {cluster_start:.1f} s"
            )
    whole, extra = statistics.median(wholes), statistics.median(extras)
    print(f"Median {whole:+.1%} with start-up, {extra:+.1%} without (target: at most {MOST_OVERHEAD:+.0%})")
    return extra <= MOST_OVERHEAD


def memory(paths: list[Path], _: int) -> bool:
    with Rig() as rig:
        rig.start_redis()

        def held() -> int:
            keys = rig.redis.ask("KEYS", "*")
            return sum(rig.redis.ask("MEMORY", "USAGE", key, "SAMPLES", 0) or 0 for key in keys)

        run = rig.cli("submit", *paths).stdout.strip()
        stages = {"submitted": held()}
        (worker,) = rig.start_workers()
        rig.cli("status", run, "--watch", timeout=None)
        worker.stop()
        stages["solved"] = held()
        count = len(rig.results(run))
        stages["collected"] = held()
        rig.cli("purge", run)
        stages["purged"] = held()
    for stage, size in stages.items():
        print(f"{stage:>9}: {size / count:7.1f} bytes a puzzle, of {count:,}")
    return stages["purged"] == 0


def peak_megabytes(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def footprint(count: int) -> dict[str, float]:
    with Rig() as rig:
        pack, began = write_pack(rig.folder / "pack.nonpack", noise(count, side=5)), children_seconds()
        (worker,) = rig.start_redis().start_workers(lease=15)
        client = rig.spawn("run", pack, "-o", rig.out)
        _, status, usage = os.wait4(client.process.pid, 0)
        assert status == 0, client.output()
        figures = {
            "client MB": usage.ru_maxrss / 1024,
            "worker MB": sum(map(peak_megabytes, [worker.process.pid, *children_of(worker)])),
            "Redis MB": peak_megabytes(rig.redis.process.pid),
        }
        worker.stop()
        rig.redis.stop()
        figures["CPU us a puzzle"] = (children_seconds() - began) / count * 1e6
        assert f"{count:,} puzzles in" in client.output()
    print(f"{count:>9,} puzzles: " + ", ".join(f"{figure:.0f} {name}" for name, figure in figures.items()))
    return figures


def scale(count: int) -> bool:
    small, large = footprint(count), footprint(10 * count)
    growth = max(large[name] / small[name] for name in small if name != "Redis MB")
    print(f"Largest growth of the client, the worker and the time: {growth:.2f} (target: {MOST_GROWTH})")
    return growth <= MOST_GROWTH


def main() -> int:
    measures = {"throughput": throughput, "overhead": overhead, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=[*measures, "scale"])
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH")
    parser.add_argument("--count", type=int, help="default: 3,000, or 100,000 for scale")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    warm_up()
    if options.measure == "scale":
        return int(not scale(options.count or 100_000))
    with tempfile.TemporaryDirectory() as folder:
        puzzles = noise(options.count or 3000, side=25, density=0.45)
        paths = [path.resolve() for path in options.paths] or [write_pack(Path(folder, "a.nonpack"), puzzles)]
        return int(not measures[options.measure](paths, options.repeats))


if __name__ == "__main__":
    raise SystemExit(main())
