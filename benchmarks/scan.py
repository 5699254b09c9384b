"""How many cells `scan` recovers with no corners given, and how many it gets wrong without saying so.

A refused picture counts as every cell wrong, but flagged. An unsolved puzzle has no right reading, so unless
it is refused, each cell that differs from its solution counts. Exits with 1 if photographs fall under 99.5%,
or if any cell is wrong and unflagged.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable

import numpy as np

from benchmarks import screens
from benchmarks.photographs import Photograph, photograph, screenshot
from nonobatch.errors import InputError
from nonobatch.pages.picture import scan
from nonobatch.puzzle import Puzzle

TARGET = 0.995
KINDS = {make.__name__: make for make in (photograph, screenshot, *screens.KINDS)}


def measure(make: Callable[[int], Photograph], seeds: range) -> Counter[str]:
    tally: Counter[str] = Counter()
    seconds = 0.0
    for seed in seeds:
        image, grid, _, style = make(seed)
        width, height = len(grid[0]), len(grid)
        tally["cells"] += width * height
        start = time.process_time()
        try:
            result = scan(np.asarray(image), width, height)
        except InputError as error:
            tally.update(refused=1, wrong=width * height)
            if make not in screens.TO_REFUSE:
                print(f"  seed {seed} ({style}): {error}")
            continue
        finally:
            seconds += time.process_time() - start
        if make is screens.unsolved:  # it has no cells to read, so its clues count
            is_right = result.puzzle.clues == Puzzle.from_grid(grid).clues
            tally.update(exact=int(is_right), unflagged=int(not is_right), misleading=int(not is_right))
            continue
        wrong = {
            cell
            for cell in np.ndindex(height, width)
            if result.grid[cell[0]][cell[1]] != grid[cell[0]][cell[1]]
        }
        tally.update(wrong=len(wrong), exact=int(not wrong), unsure=len(result.unsure))
        tally.update(unflagged=(unflagged := len(wrong - set(result.unsure))), misleading=int(unflagged > 0))
        if wrong:
            print(f"  seed {seed} ({style}): {len(wrong)} of {width * height} wrong, {unflagged} unflagged")
    print(
        f"{make.__name__}, seeds {seeds[0]} to {seeds[-1]}: {_share_right(tally):.3%} of {tally['cells']:,} "
        f"cells right; {tally['exact']} pictures exact, {tally['refused']} refused; {tally['unsure']} cells "
        f"unsure; wrong and unflagged: {tally['unflagged']} cells in {tally['misleading']} pictures; "
        f"{seconds / len(seeds):.2f} CPU seconds a picture",
        flush=True,
    )
    return tally


def _share_right(tally: Counter[str]) -> float:
    return 1 - tally["wrong"] / tally["cells"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seed", type=int, default=30_000, help="the first seed; those below the default were open to tuning"
    )
    parser.add_argument("--count", type=int, default=100, help="photographs; other kinds get a fifth as many")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    missed = False
    for kind in options.kinds:
        tally = measure(KINDS[kind], seeds if kind == "photograph" else seeds[: max(1, len(seeds) // 5)])
        missed |= tally["unflagged"] > 0 or (kind == "photograph" and _share_right(tally) < TARGET)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
