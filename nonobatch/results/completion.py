"""Whether a folder holds the whole of its run."""

import os
from collections.abc import Callable, Iterable

from nonobatch.causes import warning
from nonobatch.results.location import locate
from nonobatch.results.manifest import PUZZLE_COUNT, holds_results, read_manifest
from nonobatch.results.storage import storage_of


def shortfall(folder: str | os.PathLike[str], rows: int | None = None) -> str:
    """A sentence on what the folder lacks, or nothing.

    Ask before reading the rows, or else give the number of `rows` read: the run may end in between.
    """
    folder = locate(folder)
    is_running = storage_of(folder).is_locked()  # asked first, since a run marks its end before it unlocks
    puzzles = read_manifest(folder).get(PUZZLE_COUNT)
    if isinstance(puzzles, int):
        from nonobatch.results.parts import count_rows  # it loads Arrow

        rows = count_rows(folder) if rows is None else rows
        if rows >= puzzles:
            return ""
        return f"The run is unfinished: the results lack {puzzles - rows:,} of its {puzzles:,} puzzles."
    if is_running:
        return "The run is still in progress: the results cover only the puzzles finished so far."
    return "The run is unfinished: the results may lack puzzles until its run, verify or collect is repeated."


def warn_of_unfinished_runs(paths: Iterable[str], on_message: Callable[[str], None]) -> bool:
    """A results folder that is given as input may hold only a part of its collection. True if one does.

    Call this before opening the input: a run that ends later has more rows than were read.
    """
    is_unfinished = False
    for folder in filter(holds_results, paths):
        if lacking := shortfall(folder):
            on_message(warning(f"{folder}: {lacking}"))
            is_unfinished = True
    return is_unfinished
