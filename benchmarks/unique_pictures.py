"""Unique pictures for the editorial benchmarks."""

from __future__ import annotations

import argparse
import os
from dataclasses import replace
from pathlib import Path

from nonobatch.editorial.duplicates import DuplicateIndex
from nonobatch.formats import read_entries
from nonobatch.puzzle import Puzzle
from nonobatch.solver import solve
from nonobatch.solver.attempt import Progress

_DATASETS = Path(__file__).parent.parent / "datasets"
_PICTURE_FOLDERS = ("jwilk", "nonogram-db", "number-loom", "nonny")


def add_folder_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--puzzles",
        type=Path,
        default=os.environ.get("NONOBATCH_PUZZLES"),
        help="the reference folder (default: NONOBATCH_PUZZLES, else the project's own pictures)",
    )


def unique_pictures(reference: Path | None) -> list[Puzzle]:
    """Distinct puzzles of 10 to 60 cells a side, each with its one solution as its goal."""
    folders = [_DATASETS / "magazine"]
    if reference:
        folders = [reference / name for name in _PICTURE_FOLDERS if (reference / name).is_dir()] or [
            reference
        ]
    pictures = []
    with DuplicateIndex() as index:
        for position, (_, _, puzzle, _) in enumerate(read_entries(folders)):
            if puzzle is None or index.first_equal(puzzle, position) is not None:
                continue
            if min(puzzle.width, puzzle.height) >= 10 and max(puzzle.width, puzzle.height) <= 60:
                attempt = solve(puzzle)
                if attempt.progress is Progress.EXHAUSTED and len(attempt.solutions) == 1:
                    pictures.append(replace(puzzle, goal=attempt.solutions[0]))
    return pictures
