"""The part of `convert` and `write` that writes models for other solvers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import islice

from nonobatch import solver
from nonobatch.causes import Cause
from nonobatch.checker import is_solution
from nonobatch.errors import InputError, PuzzleError
from nonobatch.formats import Entry
from nonobatch.formats.entry import named
from nonobatch.formats.writing import file_name
from nonobatch.output import STDOUT, OutputFile, is_folder, write_folder
from nonobatch.proofs.models import MODELS
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.solver.attempt import Progress

_SECONDS_TO_SOLVE = 600.0


def model_format(path: str, format: str | None, exclude_solution: bool) -> str | None:
    """The model that is asked for by name or by extension, if any."""
    name = (format or os.path.splitext(path.lower().removesuffix(".gz"))[1][1:]).lower()
    if exclude_solution and name not in MODELS:
        raise InputError(Cause("bad_option", "{--exclude-solution} is for the formats cnf and dzn"))
    return name if name in MODELS else None


def one_model(entries: Iterable[Entry], format: str, exclude_solution: bool) -> str:
    if len(first := list(islice(entries, 2))) != 1:
        several = f"a {format} file holds one puzzle and there are several: write a folder"
        raise InputError(several if first else "there are no puzzles to write")
    return _model(*named(first[0]), format, exclude_solution)


def save_models(
    entries: Iterable[Entry],
    path: str,
    format: str,
    exclude_solution: bool,
    overwrite: bool,
    inputs: set[str],
) -> None:
    """To one file, or a file a puzzle if `path` is a folder or can only be meant as one."""

    def noted() -> Iterator[Entry]:
        for entry in entries:
            inputs.add(entry.source)
            yield entry

    if is_folder(path) or not (path == STDOUT or os.path.splitext(path)[1] or os.path.exists(path)):
        files = (
            (file_name(number, name, format), _model(name, puzzle, format, exclude_solution).encode())
            for number, (name, puzzle) in enumerate(map(named, noted()), 1)
        )
        write_folder(path, files, overwrite, inputs)
    else:
        OutputFile(path, overwrite, inputs).write_text([one_model(noted(), format, exclude_solution)])


def _model(name: str, puzzle: Puzzle, format: str, exclude_solution: bool) -> str:
    return MODELS[format](puzzle, _a_solution(name, puzzle) if exclude_solution else None)


def _a_solution(name: str, puzzle: Puzzle) -> Grid:
    """With none to exclude, an unsatisfiable formula would pass for a proof of uniqueness."""
    if puzzle.goal and is_solution(puzzle, puzzle.goal):
        return puzzle.goal
    attempt = solver.start(puzzle, max_solutions=1)
    has_ended = attempt.advance(_SECONDS_TO_SOLVE) is not Progress.UNDECIDED
    if attempt.solutions and is_solution(puzzle, attempt.solutions[0]):
        return attempt.solutions[0]
    why = "it has none" if has_ended else f"none was found in {_SECONDS_TO_SOLVE:g} CPU seconds"
    raise PuzzleError(f"no solution of puzzle {name} can be excluded, since {why}")
