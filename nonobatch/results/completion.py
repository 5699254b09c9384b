"""Whether a folder holds the whole of its run."""

import fcntl
import os
from pathlib import Path

from nonobatch.results.manifest import PUZZLE_COUNT, read_manifest
from nonobatch.results.parts import count_rows


def shortfall(folder: Path, rows: int | None = None) -> str:
    """A sentence on what the folder lacks, or nothing.

    Ask before reading the rows, or else give the number of `rows` read: the run may end in between.
    """
    is_running = _is_being_written(folder)  # asked first, since a run marks its end before it unlocks
    puzzles = read_manifest(folder).get(PUZZLE_COUNT)
    if isinstance(puzzles, int):
        rows = count_rows(folder) if rows is None else rows
        if rows >= puzzles:
            return ""
        return f"The run is unfinished: the results lack {puzzles - rows:,} of its {puzzles:,} puzzles."
    if is_running:
        return "The run is still in progress: the results cover only the puzzles finished so far."
    return "The run is unfinished: the results may lack puzzles until its run, verify or collect is repeated."


def _is_being_written(folder: Path) -> bool:
    """Whether a run holds the folder's lock. A run that starts now waits out this brief look."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        finally:
            os.close(descriptor)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
