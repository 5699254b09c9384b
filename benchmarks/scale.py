"""Check that a local run's memory stays flat, and its time proportional, as the input grows tenfold.

    python -m benchmarks.scale [--puzzles 1000000] [--analyze]

The puzzles are random 5x5 grids in one pack, so the figures are those of the batch machinery.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random
from typing import NamedTuple

MEMORY_TARGET = 1.5
TIME_TARGET = 1.25  # of the time for each puzzle
SIDE = 5


class Cost(NamedTuple):
    cpu_seconds: float  # of the command and its children
    peak_megabytes: float  # of the largest of them


def write_pack(file: Path, count: int) -> None:
    lines = [format(bits, f"0{SIDE}b") for bits in range(1 << SIDE)]
    clues = {line: ",".join(str(len(block)) for block in line.split("0") if block) or "0" for line in lines}
    rng = Random(0)
    with file.open("w") as pack:
        for number in range(count):
            grid = rng.choices(lines, k=SIDE)
            rows = "\n".join(clues[line] for line in grid)
            columns = "\n".join(clues["".join(cells)] for cells in zip(*grid, strict=True))
            pack.write("====\n" if number else "")
            pack.write(f"width {SIDE}\nheight {SIDE}\nrows\n{rows}\ncolumns\n{columns}\n")


def measure(arguments: list[str], puzzles: int) -> Cost:
    command = [sys.executable, "-m", "nonobatch", "run", "--broker", "", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status or f"\n{puzzles:,} puzzle" not in f"\n{messages}":
        sys.exit(f"the run did not give {puzzles:,} rows:\n{messages}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def fresh_and_resumed(folder: Path, puzzles: int, options: list[str]) -> tuple[Cost, Cost]:
    pack = folder / f"{puzzles}.nonpack"
    write_pack(pack, puzzles)
    arguments = [str(pack), "-o", str(folder / str(puzzles)), *options]
    return measure(arguments, puzzles), measure(arguments, puzzles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--puzzles", type=int, default=1_000_000, help="the size of the larger run")
    parser.add_argument("--jobs", default="1")
    parser.add_argument("--analyze", action="store_true")
    given = parser.parse_args()
    options = ["--jobs", given.jobs, *(["--analyze"] if given.analyze else [])]
    sizes = (given.puzzles // 10, given.puzzles)
    with tempfile.TemporaryDirectory() as folder:
        fresh_and_resumed(Path(folder), 10, options)  # compiles the kernels, if need be
        small, large = (fresh_and_resumed(Path(folder), size, options) for size in sizes)
    met = True
    for name, few, many in zip(("fresh", "resumed"), small, large, strict=True):
        for size, cost in zip(sizes, (few, many), strict=True):
            print(f"{name:8}{size:>11,} puzzles {cost.cpu_seconds:7.1f} CPU s {cost.peak_megabytes:6.0f} MB")
        memory, time = many.peak_megabytes / few.peak_megabytes, many.cpu_seconds / few.cpu_seconds / 10
        print(f"{name:8}memory x{memory:.2f} (target {MEMORY_TARGET}), time a puzzle x{time:.2f}")
        met &= memory <= MEMORY_TARGET and time <= TIME_TARGET
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
