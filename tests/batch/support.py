"""Puzzles with known answers, an obvious solver, and ways to watch a run from outside."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from itertools import groupby, product
from pathlib import Path

import pytest

from nonobatch.batch.failures import after_stop
from nonobatch.batch.units import Conclusion, Job, Settings
from nonobatch.formats.entry import Entry
from nonobatch.puzzle import Puzzle
from nonobatch.results.reader import read_rows
from nonobatch.solver.attempt import Attempt, Decision
from tests.hard_puzzles import endless

UNIQUE = Puzzle([[2, 1], [], [3]], [[1], [1, 1], [1], [1, 1]])
MULTIPLE = Puzzle([[1, 1], [1, 1], [1]], [[1], [1], [], [3]])
UNSOLVABLE = Puzzle([[2], [2]], [[1], [1], [1]])
NEEDS_GUESSING = Puzzle([[2], [2, 1], [1, 1]], [[1], [2], [1], [1], [2]])
SIX_WAYS = Puzzle([[1], [1], [1]], [[1], [1], [1], []])
ENDLESS = endless()
SABOTAGED = [sys.executable, "-m", "tests.faults.sabotage"]


def bar(length):
    """A unique puzzle that differs for each length."""
    return Puzzle([[length]], [[1]] * length)


def job_of(puzzle, position=0):
    return Job(position, Entry(f"{position}.non", str(position), puzzle))


def jobs_of(puzzles):
    return [job_of(puzzle, position) for position, puzzle in enumerate(puzzles)]


def stopped(job, outcomes=(), stop="timeout", **settings):
    """The rows that a puzzle gets if its run ends now."""
    return after_stop(Conclusion(job, tuple(outcomes)), Settings(**settings), stop)


def row_at(position):
    return stopped(job_of(UNIQUE, position)).rows[0]


def write_files(folder, puzzles):
    folder.mkdir(parents=True, exist_ok=True)
    for number, puzzle in enumerate(puzzles):
        clues = [",".join(map(str, clue)) or "0" for clue in puzzle.clues]
        size = [f"width {puzzle.width}", f"height {puzzle.height}"]
        title = [f'title "{puzzle.title}"'] if puzzle.title == ENDLESS.title else []
        lines = [*title, *size, "rows", *clues[: puzzle.height], "columns", *clues[puzzle.height :]]
        (folder / f"{number:03}.non").write_text("\n".join(lines))
    return folder


def verdicts(folder):
    rows = list(read_rows(folder))
    assert [row["position"] for row in rows] == list(range(len(rows)))
    return [row["verdict"] for row in rows]


def snapshot(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def remains_of_each_kill(folder, action):
    """Do `action(folder)`, and copy the folder before each file operation, as a kill then would leave it."""
    copies, is_copying = [], False

    def copy_before(call, *arguments, **options):
        nonlocal is_copying
        if not is_copying:
            is_copying = True
            copies.append(folder.with_name(f"{folder.name}-killed-{len(copies)}"))
            if folder.exists():
                shutil.copytree(folder, copies[-1])
            is_copying = False
        return call(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        for name in ("fsync", "rename", "unlink", "mkdir"):
            patch.setattr(os, name, partial(copy_before, getattr(os, name)))
        action(folder)
    return copies


def wait_until(condition, seconds=180):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.02)
    return value


@contextmanager
def started(*arguments, sabotaged=False):
    command = [*(SABOTAGED if sabotaged else [sys.executable, "-m", "nonobatch"]), *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            yield process
        finally:
            process.kill()


def living_members(session):
    """The processes of a session, bar those that are dead and wait only to be reaped."""
    members = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, its_session = stat.read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        if int(its_session) == session and state != "Z":
            members.append(int(stat.parent.name))
    return members


def _clue(line):
    return tuple(len(list(run)) for cell, run in groupby(line) if cell == "#")


def _candidates(puzzle):
    lines = ["".join(cells) for cells in product(".#", repeat=puzzle.width)]
    return product(*([line for line in lines if _clue(line) == clue] for clue in puzzle.rows))


def _fits(puzzle, grid):
    return tuple(map(_clue, zip(*grid, strict=True))) == puzzle.columns


def all_solutions(puzzle):
    return {grid for grid in _candidates(puzzle) if _fits(puzzle, grid)}


class ListingAttempt(Attempt):
    """Tries a few grids a slice, so that even a tiny puzzle makes a deep tree."""

    method = "search"

    def __init__(self, puzzle, *, engine="auto", max_solutions=2, decisions=(), known=()):
        super().__init__(puzzle, max_solutions, known)
        self._left = list(_candidates(puzzle))
        for decision in decisions:
            self._narrow(decision)

    def split(self):
        for row, column in product(range(self.puzzle.height), range(self.puzzle.width)):
            if len({grid[row][column] for grid in self._left}) == 2:
                self._narrow(decision := Decision("cell", row, column, 1, (row + column) % 2 == 0))
                return decision
        return None

    def _narrow(self, to):
        self._left = [grid for grid in self._left if (grid[to.line][to.item] == "#") == to.holds]

    def _work(self, until):
        if self._left and _fits(self.puzzle, grid := self._left.pop()):
            self._record(grid)
        return not self._left
