"""`verify` on ambiguous puzzles, at 10 CPU seconds each: large drawings, or tournament-style grids.

    python -m benchmarks.verify [--set drawings|random] [--release DIR] [--sample N]

Times are the CPU time of the whole command, on one process. Beside a checkout of the release, there must be
no fewer whole maps, and maps that are whole in both must be equal. On drawings the target is twice its speed.
"""

from __future__ import annotations

import argparse
import json
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.ambiguous_pictures import ambiguous_pictures
from benchmarks.speed import works
from benchmarks.speed.solvers import NONOBATCH, scratch_folder, timed
from nonobatch.generation import domino
from nonobatch.results.reader import read_table

DRAWINGS, RANDOM_GRIDS, SECONDS = 20, 100, 10
LEAST_SPEED_UP = {"drawings": 2.0, "random": 1.0}


class Verified(NamedTuple):
    cpu_seconds: float
    whole_maps: dict[int, list[int]]  # the cells that vary, by the puzzle's position
    cells_given: dict[int, int]  # by the puzzle's fix


def verified(work: works.Work, checkout: Path | None = None) -> Verified:
    with scratch_folder() as scratch:
        options = ("-o", scratch / "out", "--jobs", 1, "--timeout", SECONDS)
        cost, _ = timed(*NONOBATCH, "verify", work.on_disk(scratch), *options, cwd=checkout, check=False)
        rows = read_table(scratch / "out").to_pylist()
    maps = {
        row["position"]: [cell for cell, mark in enumerate("".join(row["ambiguity_map"])) if mark == "?"]
        for row in rows
        if row["ambiguity_partial"] is False
    }
    cells = {row["position"]: len(json.loads(row["fix_json"])["cells"]) for row in rows if row["fix_json"]}
    return Verified(cost.cpu_seconds, maps, cells)


def compare(ours: Verified, release: Verified, target: float) -> bool:
    """Print both, and say whether the target is met."""
    fixed = ours.cells_given.keys() & release.cells_given.keys()
    print(
        f"| | CPU time | Whole maps | Fixes | Cells given by the {len(fixed)} that both fix |\n"
        + "|---" * 5
        + "|"
    )
    for name, one in (("This version", ours), ("The release", release)):
        given = sum(one.cells_given[position] for position in fixed)
        print(
            f"| {name} | {one.cpu_seconds:.0f} s | {len(one.whole_maps)} | {len(one.cells_given)} | {given} |"
        )
    differing = [at for at, cells in ours.whole_maps.items() if release.whole_maps.get(at, cells) != cells]
    speed_up = release.cpu_seconds / ours.cpu_seconds
    print(f"{speed_up:.2f} times as fast (target: {target:g}); {len(differing)} whole maps differ")
    return speed_up >= target and len(ours.whole_maps) >= len(release.whole_maps) and not differing


def _work(name: str) -> works.Work:
    """The drawings keep their goals, as submitted pictures do."""
    if name == "drawings":
        return works.Work(name, dict(enumerate(islice(ambiguous_pictures(seed=2718), DRAWINGS))))
    return works.random_work("generated 25x25", works.TOURNAMENT_LIKE, RANDOM_GRIDS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--set", choices=LEAST_SPEED_UP, default="drawings", help="default: %(default)s")
    parser.add_argument("--release", type=Path, metavar="DIR", help="a checkout of the release")
    parser.add_argument("--sample", type=int, metavar="N", help="only this many, evenly spaced")
    arguments = parser.parse_args()
    work = _work(arguments.set).sample(arguments.sample)
    for checkout in {None, arguments.release}:  # so that neither pays for compiling its kernels
        verified(works.made("warm-up", [domino(2)]), checkout)
    ours = verified(work)
    if arguments.release:
        return int(not compare(ours, verified(work, arguments.release), LEAST_SPEED_UP[arguments.set]))
    print(f"{ours.cpu_seconds:.0f} s, {len(ours.whole_maps)} whole maps, {len(ours.cells_given)} fixes")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
