"""Measure nonobatch and its peers, store each section's figures, and report on all that are stored.

Exit status: 0 done, whatever the targets; 1 solvers disagree on a verdict; 2 could not run.
"""

from __future__ import annotations

import argparse
import os
import platform
import re
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from benchmarks.speed import report, solvers, works
from benchmarks.speed.figures import BenchmarkError, Figures, mismatches
from benchmarks.speed.sections import EXPECTED, SECTIONS, Setup
from nonobatch import solver
from nonobatch.errors import NonobatchError
from nonobatch.generation import domino


def main() -> int:
    arguments = _parse_arguments()
    peers = arguments.lalafrog, arguments.pbnsolve, arguments.release
    setup = Setup(arguments.output, arguments.puzzles, arguments.sample, *peers)
    chosen = [] if arguments.report else arguments.section or list(SECTIONS)
    if "tournament" in chosen:
        solver.check_engine("regular")  # CP-SAT is a peer there; better to hear now that it is missing
    if chosen:
        setup.out.mkdir(parents=True, exist_ok=True)
        solver.warm_up(lambda: _say("compiling the kernels"))
        solvers.ours(works.made("warm-up", [domino(2)]))
        if setup.release:
            solvers.release(setup.release, works.made("warm-up", [domino(2)]))
    for name in chosen:
        _measure(name, setup).save(setup.out)
    return _report(setup.out)


def _measure(name: str, setup: Setup) -> Figures:
    _say(f"{name}:")
    measurements = []
    for one in SECTIONS[name](setup):
        _say(f"  {one.work}, {one.solver}: {one.cpu_seconds:.2f} CPU seconds")
        measurements.append(one)
    if not measurements:
        _say("  skipped: it needs the reference puzzles")
    is_full = name == "start-up" or (setup.reference is not None and setup.sample is None)
    return Figures(name, _machine(), is_full, measurements, mismatches(measurements, EXPECTED))


def _report(out: Path) -> int:
    stored = [Figures.load(file) for name in SECTIONS if (file := out / f"{name}.json").exists()]
    if not stored:
        raise BenchmarkError(f"{out} holds no figures; run some sections first")
    (out / "report.md").write_text(text := report.markdown(stored))
    print(text, end="")
    if report.plot(stored, [out / "solved.svg", out / "solved.png"]):
        _say(f"The plot is in {out / 'solved.svg'} and {out / 'solved.png'}")
    return int(any(figures.mismatches for figures in stored))


def _machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {platform.system()}, "
        f"Python {platform.python_version()}, python-sat {version('python-sat')}"
    )


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--section", nargs="+", action="extend", choices=SECTIONS, help="run only these (default: all)")
    add("--report", action="store_true", help="measure nothing; report on the stored figures")
    add(
        "--puzzles",
        type=_reference_folder,
        default=os.environ.get("NONOBATCH_PUZZLES") or None,
        metavar="DIR",
        help="the reference puzzles (default: NONOBATCH_PUZZLES, else small generated sets)",
    )
    add("--lalafrog", type=_executable, metavar="FILE", help="LalaFrogKK, built with its default settings")
    add("--pbnsolve", type=_executable, metavar="FILE", help="pbnsolve, built with its default settings")
    add("--release", type=_checkout, metavar="DIR", help="a checkout of the release to compare with")
    add("--sample", type=_positive, metavar="N", help="at most this many puzzles of each set")
    add("-o", "--output", type=Path, default="out/bench", metavar="DIR", help="default: %(default)s")
    return parser.parse_args()


def _reference_folder(text: str) -> Path:
    if not Path(text, "tournament").is_dir():
        raise argparse.ArgumentTypeError(f"{text} has no folder named tournament")
    return Path(text)


def _checkout(text: str) -> Path:
    if not Path(text, "nonobatch", "__main__.py").is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a checkout of nonobatch")
    return Path(text).absolute()


def _executable(text: str) -> Path:
    if (found := shutil.which(text)) is None:
        raise argparse.ArgumentTypeError(f"{text} is not an executable file")
    return Path(found).absolute()


def _positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchmarkError, NonobatchError, OSError) as error:
        _say(f"error: {error}")
        sys.exit(2)
