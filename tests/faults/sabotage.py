"""The real worker or command line, with a solver that misbehaves on puzzles with certain titles.

    python -m tests.faults.sabotage worker CELERY_ARGUMENTS
    python -m tests.faults.sabotage COMMAND ARGUMENTS

A title is `TRICK[:DETAIL]`. It may open with its stage: `branch `, `analysis `, `check ` or `fix `.
"""

import ctypes
import os
import resource
import signal
import sys
import time
from pathlib import Path

from nonobatch import solver
from nonobatch.batch import chunks, execute, memory, solver_cache
from nonobatch.batch.units import Chunk
from nonobatch.editorial import analysis
from nonobatch.solver.attempt import Attempt, Decision
from nonobatch.solver.cross_check import CrossCheck, Opinion

start, finish_table, analyze = solver.start, chunks.finish_table, analysis.analyze
begin_check, advance_check = CrossCheck.__init__, CrossCheck.advance
suggest_fix = analysis.suggest_fix
TRICKS = ("crash", "raise", "exhaust memory", "hold the GIL", "burn", "wait for", "allocate", "keep")
STAGES = ("branch ", "analysis ", "check ", "fix ")


def burn(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until:
        pass


spend = burn  # how endless work passes its time


def sleep_through_endless_work():
    """It then leaves the cores to other tests, while this process's CPU clock says that it works."""
    global spend
    real_clock, slept = time.process_time, 0.0

    def sleep(seconds):
        nonlocal slept
        time.sleep(seconds := max(seconds, 0.0))
        slept += seconds

    spend, time.process_time = sleep, lambda: real_clock() + slept


def play(title, stage=""):
    if not title.startswith(stage):
        return
    trick, _, detail = title.removeprefix(stage).partition(":")
    if trick == "crash" or (trick == "crash once" and is_first_time(detail)):
        os.abort()
    if trick == "raise":
        raise ZeroDivisionError("planted")
    if trick == "exhaust memory":
        os.kill(os.getpid(), signal.SIGKILL)
    if trick == "allocate":  # megabytes
        bytearray(int(detail) << 20)
    if trick == "allocate in C++":
        ctypes.PyDLL("libstdc++.so.6")._Znwm(ctypes.c_size_t(int(detail) << 20))
    if trick == "keep":
        solver_cache.keep_set_aside(title, b"x" * (int(detail) << 20))
    if trick == "hold the GIL":
        ctypes.PyDLL(None).sleep(int(detail))
    if trick == "burn":
        burn(float(detail))
    if trick == "wait for":
        Path(f"{detail}.{os.getpid()}").touch()
        while not os.path.exists(detail):
            time.sleep(0.02)


def is_first_time(marker):
    existed = os.path.exists(marker)
    Path(marker).touch()
    return not existed


class EndlessAttempt(Attempt):
    """Uses up its slices and splits when asked, but never finds anything."""

    method = "search"

    def __init__(self, puzzle, max_solutions, decisions=(), **_):
        super().__init__(puzzle, max_solutions)
        self._depth = len(decisions)

    def split(self):
        self._depth += 1
        return Decision("cell", *divmod(self._depth, self.puzzle.width), 1, True)

    def _work(self, until):
        spend(until - time.process_time())
        return False


def sabotaged_finish_table(chunk, settings):
    """A puzzle with a trick takes the way on which its trick is played."""
    jobs = chunk.jobs
    tricky = [job for job in jobs if job.entry.puzzle and job.entry.puzzle.title.startswith(TRICKS + STAGES)]
    result, others = finish_table(Chunk.of(job for job in jobs if job not in tricky), settings)
    return result, sorted([*tricky, *others], key=lambda job: job.position)


def sabotaged_start(puzzle, **options):
    if puzzle.title == "endless":
        return EndlessAttempt(puzzle, **options)
    play(puzzle.title)
    if "decisions" in options:
        play(puzzle.title, "branch ")
    return start(puzzle, **options)


def sabotaged_analyze(puzzle, solutions, exhausted, clock):
    play(puzzle.title, "analysis ")
    if puzzle.title.startswith("analysis endless"):  # but it looks at its clock, as a real one does
        while clock.left:
            spend(0.02)
    return analyze(puzzle, solutions, exhausted, clock)


def sabotaged_suggest_fix(puzzle, *arguments, **options):
    play(puzzle.title, "fix ")
    return suggest_fix(puzzle, *arguments, **options)


def sabotaged_begin_check(self, puzzle, *arguments):
    play(puzzle.title, "check ")
    begin_check(self, puzzle, *arguments)
    self.title = puzzle.title


def sabotaged_advance_check(self, seconds):
    if self.title == "check disagree":
        return Opinion("disagreed", "planted")
    if self.title == "check endless":
        return spend(seconds)
    return advance_check(self, seconds)


def set_clock_ahead(file):
    """By as many seconds as the test writes into the file, so that it need not wait for a deadline."""
    real_time = time.time
    time.time = lambda: real_time() + float(file.read_text() or 0)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    solver.start, analysis.analyze = sabotaged_start, sabotaged_analyze
    analysis.suggest_fix = sabotaged_suggest_fix
    chunks.finish_table = sabotaged_finish_table
    CrossCheck.__init__, CrossCheck.advance = sabotaged_begin_check, sabotaged_advance_check
    if fault := os.environ.get("IMPATIENT_WITH"):
        execute.GRACE = 0.5
        if fault == "sleep":  # only then, since a process on a busy machine seems to sleep too
            execute.HUNG_AFTER = 0.0
    else:  # the timers that stop a unit by force read the real clock
        sleep_through_endless_work()
    if os.environ.get("IMPATIENT_WHEN_IDLE"):
        memory.IDLE_SECONDS = 1.0
    if file := os.environ.get("CLOCK_AHEAD"):
        set_clock_ahead(Path(file))
    if sys.argv[1] == "worker":
        from workers import app

        app.worker_main(["--quiet", "worker", "--loglevel=info", *sys.argv[2:]])
    else:
        from nonobatch.cli import main

        main()
