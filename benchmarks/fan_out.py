"""How much sooner two workers finish one hard puzzle than one does. It needs two idle cores.

    python -m benchmarks.fan_out [PATH...]

Each puzzle is decided three times, by the clock: unsplit in this process, on one worker, and on two.
Workers are already up, and a run is timed from its first claim to its row. Without paths it takes
five puzzles that the `sat` engine is slow to prove unique, and three random ones. The targets are for proofs
that take over 10 s in any of the three: how soon a search finds a second solution is a matter of luck.
"""

from __future__ import annotations

import argparse
import time
from dataclasses import replace
from statistics import geometric_mean

from nonobatch import solver
from nonobatch.batch.intake import open_entries
from nonobatch.generation import Recipe, random_puzzles
from nonobatch.puzzle import Puzzle
from nonobatch.results.reader import read_table
from tests.cluster.rig import Rig
from tests.hard_puzzles import staircase

LEAST_SPEED_UP = 1.5
LEAST_SECONDS = 10  # quicker puzzles are shown, but not counted
MOST_LOSS = 0.15


def hard_puzzles() -> list[tuple[str, Puzzle, str]]:
    shapes = ((19, 3), (15, 4), (13, 5), (12, 6), (12, 7))
    proofs = [(f"{steps} steps of {bar}", staircase([bar] * steps), "sat") for steps, bar in shapes]
    series = [replace(each, goal=None) for each in random_puzzles(Recipe(44, 44, (0.46, 0.46)), 41, seed=7)]
    finds = [(f"random 44x44, number {number}", series[number - 1], "auto") for number in (13, 36, 41)]
    return proofs + finds


def unsplit(puzzle: Puzzle, engine: str) -> float:
    began = time.monotonic()
    solver.solve(puzzle, engine=engine)
    return time.monotonic() - began


def on_workers(puzzle: Puzzle, engine: str, workers: int) -> tuple[float, str, str]:
    """The time, the verdict, and how the puzzle was shared out."""
    with Rig() as rig:
        rig.start_redis().start_workers(workers, lease=15)
        run = rig.submit([puzzle], engine=engine)
        while not (status := rig.ledger.status(run)).finished:
            time.sleep(0.5)
        (row,) = rig.results(run)
        names = set(read_table(rig.out, "branches")["worker"].to_pylist())
    seconds = status.time("finished_at") - status.time("started_at")
    return seconds, row["verdict"], f"{row['branches']} on {len(names) or 1}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="*", metavar="PATH")
    paths = parser.parse_args().paths
    named = [(each.name, each.puzzle, "auto") for each in open_entries(paths) if each.puzzle] if paths else []
    solver.warm_up()
    print("| Puzzle | Verdict | Unsplit | One worker | Two workers | Branches on workers | Sooner |")
    print("|---|---|---|---|---|---|---|")
    speed_ups, losses = [], []
    for name, puzzle, engine in named or hard_puzzles():
        alone = unsplit(puzzle, engine)
        one, verdict, _ = on_workers(puzzle, engine, 1)
        two, shared_verdict, shares = on_workers(puzzle, engine, 2)
        assert verdict == shared_verdict or "timeout" in (verdict, shared_verdict)
        if max(alone, one, two) > LEAST_SECONDS and verdict in ("unique", "unsolvable"):
            speed_ups.append(one / two)
            losses.append(one / alone)
        times = " | ".join(f"{seconds:.1f} s" for seconds in (alone, one, two))
        print(f"| {name} | {shared_verdict} | {times} | {shares} | {one / two:.2f} |", flush=True)
    print(f"{len(speed_ups)} proofs took over {LEAST_SECONDS} s")
    if not speed_ups:
        return 1
    speed_up, loss = geometric_mean(speed_ups), geometric_mean(losses) - 1
    print(f"Two workers finish {speed_up:.2f} times sooner (target: {LEAST_SPEED_UP})")
    print(f"One worker takes {loss:+.0%} against no splitting (target: at most {MOST_LOSS:+.0%})")
    return int(speed_up < LEAST_SPEED_UP or loss > MOST_LOSS)


if __name__ == "__main__":
    raise SystemExit(main())
