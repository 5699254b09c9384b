"""What fixes cost the command that asks for them.

    python -m benchmarks.fixes [--count 30]

The puzzles are random, with seed 1, and need a fix for `--require line`: small ones, whose fixes are found at
once, and 20x20 ones. Times are CPU seconds, after a first call has loaded everything.
"""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from itertools import islice

import nonobatch
from nonobatch import Puzzle
from tests.cluster.rig import Rig

MOST_REPAIR_SHARE = 1 / 8  # of the time that finding the fixes took
MOST_CLIENT_GROWTH = 0.02  # of the workers' extra time


def cost(call: Callable[[], object]) -> tuple[float, float]:
    """The CPU time of this process alone, and with the processes that it started."""
    own, before = time.process_time(), os.times()
    call()
    own, after = time.process_time() - own, os.times()
    return own, own + sum(after[2:4]) - sum(before[2:4])


def stalled(side: int, count: int) -> list[Puzzle]:
    drawn = nonobatch.generate(100 * count, size=side, density=0.35, seed=1)
    return list(islice((puzzle for puzzle in drawn if nonobatch.find_stall(puzzle).cells), count))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=30)
    count = parser.parse_args().count
    client, finding, repairing = {}, {}, {}
    with Rig() as rig:
        rig.start_redis().start_workers()
        nonobatch.verify(stalled(5, 2), rig.out, require="line", broker=rig.url)
        nonobatch.repair_all(rig.out, rig.folder / "warm-up")
        print(
            "| Puzzles | Finding the fixes | `repair` of the folder | A cluster's client |\n|---|---|---|---|"
        )
        for side in (5, 20):
            puzzles, here, there = (
                stalled(side, count),
                rig.folder / f"local{side}",
                rig.folder / f"far{side}",
            )
            nonobatch.verify(puzzles, here, jobs=1)
            nonobatch.verify(puzzles, there, broker=rig.url)
            _, finding[side] = cost(partial(nonobatch.verify, puzzles, here, require="line", jobs=1))
            _, repairing[side] = cost(
                partial(nonobatch.repair_all, here, rig.folder / f"fixed{side}", jobs=1)
            )
            client[side], _ = cost(partial(nonobatch.verify, puzzles, there, require="line", broker=rig.url))
            figures = " | ".join(f"{each[side]:.2f}" for each in (finding, repairing, client))
            print(f"| {count} of {side}x{side} | {figures} |")
    share, growth = repairing[20] / finding[20], (client[20] - client[5]) / (finding[20] - finding[5])
    print(f"`repair` takes {share:.1%} of the search; the client bears {growth:.1%} of the extra work")
    return int(share > MOST_REPAIR_SHARE or growth > MOST_CLIENT_GROWTH)


if __name__ == "__main__":
    raise SystemExit(main())
