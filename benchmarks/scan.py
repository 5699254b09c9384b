"""How many cells `scan` recovers with no corners given. Exits with 1 if photographs fall under 99.5%.

A refused picture counts as every cell wrong.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable

import numpy as np

from benchmarks.photographs import Photograph, photograph, screenshot
from nonobatch.errors import InputError
from nonobatch.scan.picture import scan

TARGET = 0.995


def measure(make: Callable[[int], Photograph], seeds: range) -> float:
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
            print(f"  seed {seed} ({style}): {error}")
            continue
        finally:
            seconds += time.process_time() - start
        wrong = {
            cell
            for cell in np.ndindex(height, width)
            if result.grid[cell[0]][cell[1]] != grid[cell[0]][cell[1]]
        }
        tally.update(wrong=len(wrong), exact=int(not wrong), unsure=len(result.unsure))
        tally.update(unflagged=len(wrong - set(result.unsure)))
        if wrong:
            print(f"  seed {seed} ({style}): {len(wrong)} of {width * height} cells wrong")
    share = 1 - tally["wrong"] / tally["cells"]
    print(
        f"{make.__name__}s, seeds {seeds[0]} to {seeds[-1]}: {share:.3%} of {tally['cells']:,} cells right; "
        f"{tally['exact']} pictures exact, {tally['refused']} refused; {tally['unsure']} cells unsure, "
        f"{tally['unflagged']} wrong and not flagged; {seconds / len(seeds):.2f} CPU seconds a picture",
        flush=True,
    )
    return share


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seed", type=int, default=30_000, help="the first seed; those below the default were open to tuning"
    )
    parser.add_argument("--count", type=int, default=100)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    share = measure(photograph, seeds)
    measure(screenshot, seeds[: max(1, len(seeds) // 5)])
    return int(share < TARGET)


if __name__ == "__main__":
    sys.exit(main())
