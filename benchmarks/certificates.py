"""The size of certificates, and the CPU time of making and of checking them, in one process.

    python -m benchmarks.certificates PATH... [--domino 20 50]

Each path gives one line, for its unique puzzles. Making a certificate includes one check of it.
"""

import argparse
import json
import time
from statistics import median

import nonobatch
from nonobatch import proof_checker, solver
from nonobatch.errors import EngineError
from nonobatch.generation import domino
from nonobatch.proofs.certificate import certify


def measure(name, puzzles, timeout):
    figures, others = [], 0
    for puzzle in puzzles:
        attempt = solver.start(puzzle)
        if attempt.advance(timeout).value != "exhausted" or len(attempt.solutions) != 1:
            others += 1
            continue
        began = time.process_time()
        try:
            text = certify(puzzle, attempt.solutions, lambda: None)
        except EngineError as error:
            print(f"{name}: {puzzle.title}: {error}")
            continue
        made = time.process_time()
        for _ in proof_checker.check(json.loads(text)):
            pass
        figures.append((len(text) / 1000, made - began, time.process_time() - made))
    columns = zip(("kB", "s to make", "s to check"), zip(*figures, strict=True), strict=False)
    shown = "; ".join(f"{median(each):.4g} / {max(each):.4g} {unit}" for unit, each in columns)
    print(f"{name}: {len(figures)} certified, {others} not found unique; median / most: {shown}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*")
    parser.add_argument("--domino", type=int, nargs="*", default=[])
    parser.add_argument("--timeout", type=float, default=20, help="CPU seconds for each verdict")
    options = parser.parse_args()
    solver.warm_up()
    for path in options.paths:
        measure(path, [entry.puzzle for entry in nonobatch.read(path) if entry.puzzle], options.timeout)
    for size in options.domino:
        measure(f"{size}-Dom", [domino(size)], options.timeout)


if __name__ == "__main__":
    main()
