"""How much sooner two workers finish one hard puzzle than one does. It needs two idle cores.

    python -m benchmarks.fan_out [--staircases | PATH...]

Each puzzle is decided three times, by the clock: unsplit in this process, on one worker, and on two.
Workers are already up, and a run is timed from its first claim to its row. Without paths it takes
five puzzles that the `sat` engine is slow to prove unique, and three whose first solution is hard to find.
"""

from __future__ import annotations

import argparse
import time
from collections import defaultdict
from dataclasses import replace
from statistics import geometric_mean

from nonobatch import solver
from nonobatch.batch.intake import open_entries
from nonobatch.generation import Recipe, random_puzzles
from nonobatch.puzzle import Puzzle
from nonobatch.results.reader import read_table
from tests.cluster.rig import Rig
from tests.hard_puzzles import staircase

LEAST_SPEED_UP, LEAST_ON_STAIRCASES = 1.4, 1.5
LEAST_SECONDS, LEAST_PUZZLES = 10, 8  # quicker puzzles are shown, but not counted
MOST_LOSS = 0.15


def hard_puzzles() -> list[tuple[str, Puzzle, str]]:
    """The random ones took 15 to 45 s in a scan of their series. A change to the solver may alter that."""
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
    parser.add_argument("--staircases", action="store_true", help="only the five proofs")
    options = parser.parse_args()
    if (paths := options.paths) and options.staircases:
        parser.error("--staircases takes no paths")
    named = [(each.name, each.puzzle, "auto") for each in open_entries(paths) if each.puzzle] if paths else []
    puzzles, target, needed = named or hard_puzzles(), LEAST_SPEED_UP, LEAST_PUZZLES
    if options.staircases:
        puzzles = [each for each in puzzles if each[2] == "sat"]
        target, needed = LEAST_ON_STAIRCASES, len(puzzles)
    solver.warm_up()
    print("| Puzzle | Verdict | Unsplit | One worker | Two workers | Branches on workers | Sooner |")
    print("|---|---|---|---|---|---|---|")
    speed_ups, losses, by_verdict = [], [], defaultdict(list)
    for name, puzzle, engine in puzzles:
        alone = unsplit(puzzle, engine)
        one, verdict, _ = on_workers(puzzle, engine, 1)
        two, shared_verdict, shares = on_workers(puzzle, engine, 2)
        assert verdict == shared_verdict or "timeout" in (verdict, shared_verdict)
        if one > LEAST_SECONDS:
            speed_ups.append(one / two)
            by_verdict[verdict].append(one / two)
            losses.append(one / alone)
        times = " | ".join(f"{seconds:.1f} s" for seconds in (alone, one, two))
        print(f"| {name} | {shared_verdict} | {times} | {shares} | {one / two:.2f} |", flush=True)
    print(f"{len(speed_ups)} took one worker over {LEAST_SECONDS} s (needed: {needed})")
    if not speed_ups:
        return 1
    speed_up, loss = geometric_mean(speed_ups), geometric_mean(losses) - 1
    print(f"Two workers finish {speed_up:.2f} times sooner (target: {target})")
    for verdict, ratios in by_verdict.items():
        print(f"  {geometric_mean(ratios):.2f} times on the {len(ratios)} that are {verdict}")
    print(f"One worker takes {loss:+.0%} against no splitting (target: at most {MOST_LOSS:+.0%})")
    return int(speed_up < target or loss > MOST_LOSS or len(speed_ups) < needed)


if __name__ == "__main__":
    raise SystemExit(main())
