"""Puzzles written in any format, and a results folder written as a table or as tournament answers."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import overload

from nonobatch.causes import prefixed, warning
from nonobatch.errors import InputError, PuzzleError
from nonobatch.formats import Entry
from nonobatch.formats.entry import named
from nonobatch.formats.reading import Reading, pick
from nonobatch.formats.writing import WRITERS, holds_details, save, to_bytes
from nonobatch.output import STDOUT, OutputFile, earlier_output, is_folder
from nonobatch.puzzle import Puzzle
from nonobatch.results.completion import warn_of_unfinished_runs
from nonobatch.results.manifest import holds_results
from nonobatch.results.schema import Row
from nonobatch.service.inputs import (
    OnMessage,
    PathName,
    as_entry,
    check_not_input,
    tell,
    warner,
    with_sources,
)
from nonobatch.service.loading import entries_and_unopened
from nonobatch.service.models import model_format, one_model, save_models

Puzzles = Puzzle | Entry | Iterable[Puzzle | Entry]

# What a results folder can be written as, by extension.
EXPORTS = {".csv": "csv", ".txt": "answers", ".parquet": "parquet", ".xlsx": "xlsx"}
_BINARY = ("parquet", "xlsx")


@dataclass(frozen=True)
class Conversion:
    export: str | None = None  # one of `EXPORTS`, if a results folder was written as that
    written: int = 0  # puzzles, otherwise
    unreadable: int = 0  # puzzles that were left out
    skipped: int = 0  # files that are not puzzles
    unopened: int = 0  # those of them that could hold a puzzle, and were not looked into


@dataclass(frozen=True)
class Format:
    name: str
    extension: str
    holds_colors: bool
    holds_givens: bool


def writable_formats() -> list[Format]:
    return [Format(name, w.extension, w.holds_colors, w.holds_givens) for name, w in WRITERS.items()]


@overload
def write(
    puzzles: Puzzles,
    output: None = None,
    *,
    format: str | None = None,
    exclude_solution: bool = False,
    on_message: OnMessage | None = None,
) -> bytes: ...
@overload
def write(
    puzzles: Puzzles,
    output: PathName,
    *,
    format: str | None = None,
    overwrite: bool = False,
    exclude_solution: bool = False,
    on_message: OnMessage | None = None,
) -> None: ...
def write(
    puzzles: Puzzles,
    output: PathName | None = None,
    *,
    format: str | None = None,
    overwrite: bool = False,
    exclude_solution: bool = False,
    on_message: OnMessage | None = None,
) -> bytes | None:
    """Write puzzles to a file, or to a folder as one file each; with no `output`, return the bytes.

    Nothing is written unless all of it can be. `on_message` hears of what the format has no place for.
    """
    if isinstance(puzzles, str | os.PathLike):
        raise TypeError("write takes puzzles, not a path; to convert a file, give it read(path)")
    items = [puzzles] if isinstance(puzzles, Puzzle | Entry) else puzzles
    entries = (as_entry(item, number) for number, item in enumerate(items, 1))
    if output is None and (model := model_format("", format, exclude_solution)):
        return one_model(entries, model, exclude_solution).encode()
    if output is None:
        return to_bytes(
            (puzzle for _, puzzle in _named(entries, set(), "", format)), format, warner(on_message)
        )
    _save(entries, os.fspath(output), format, overwrite, set(), exclude_solution, on_message)
    return None


def _save(
    entries: Iterable[Entry],
    path: str,
    format: str | None,
    overwrite: bool,
    inputs: set[str],
    exclude_solution: bool,
    on_message: OnMessage | None,
) -> None:
    if model := model_format(path, format, exclude_solution):
        save_models(entries, path, model, exclude_solution, overwrite, inputs)
    else:
        save(_named(entries, inputs, path, format), path, format, overwrite, inputs, warner(on_message))


def _named(
    entries: Iterable[Entry], inputs: set[str], output: str, format: str | None
) -> Iterator[tuple[str, Puzzle]]:
    """Each entry's file joins `inputs`. Its name becomes a title only in a format that has titles."""
    has_titles = holds_details(output, format)
    for entry in entries:
        inputs.add(entry.source)
        name, puzzle = named(entry)
        yield name, puzzle if has_titles else entry.puzzle or puzzle


def convert(
    paths: Sequence[str],
    output: str,
    *,
    to: str | None = None,
    format: str | None = None,
    columns_first: bool = False,
    number: int | None = None,
    ignore: Sequence[str] = (),
    overwrite: bool = False,
    exclude_solution: bool = False,
    on_message: OnMessage | None = None,
) -> Conversion:
    """Write every readable puzzle in the format `to`, or else export the one results folder given."""
    model_format(output, to, exclude_solution)  # refuses the option for any other format
    warn_of_unfinished_runs(paths, lambda line: tell(on_message, line))
    extension = os.path.splitext(output.lower().removesuffix(".gz"))[1]
    export = to.lower() if to else EXPORTS.get(extension, "")
    if export in EXPORTS.values() and len(paths) == 1 and holds_results(paths[0]) and number is None:
        _export(paths[0], output, export, overwrite, on_message)
        return Conversion(export)
    if to and export == "answers":
        raise InputError(
            "answers come from one whole results folder; make it with `nonobatch run PATH -o DIR`"
        )
    if export in _BINARY:
        raise InputError(
            f"only one whole results folder is written as {export}; write puzzles as csv, "
            "or make the folder with `nonobatch run PATH -o DIR`"
        )
    if output != STDOUT:
        check_not_input(output, paths)
    tally, inputs = _Tally(on_message), with_sources(paths, output)
    reading = Reading(format, columns_first, ignore=ignore, excluded=earlier_output(output, paths))
    entries = entries_and_unopened(paths, reading, tally.name_unopened, tally.skip)
    if number is not None:
        entries = iter([pick(entries, number, " ".join(paths))])
    _save(tally.readable(entries), output, to, overwrite, inputs, exclude_solution, on_message)
    return Conversion(None, tally.written, tally.unreadable, tally.skipped, tally.unopened)


def convert_entries(entries: Sequence[Entry], to: str) -> tuple[bytes, list[str]]:
    """The readable puzzles in the format `to`, and warnings of what was left out."""
    puzzles = [entry.puzzle for entry in entries if entry.puzzle]
    if not puzzles:
        raise PuzzleError(entries[0].message if entries else "the body holds no puzzle")
    warnings = [prefixed("left out: ", entry.message) for entry in entries if not entry.puzzle]
    warnings += [entry.message for entry in entries if entry.puzzle and entry.message]
    return to_bytes(puzzles, to, warnings.append), warnings


class _Tally:
    def __init__(self, on_message: OnMessage | None) -> None:
        self.written = self.unreadable = self.skipped = self.unopened = 0
        self._on_message = on_message

    def skip(self, _: str) -> None:
        self.skipped += 1

    def name_unopened(self, path: str) -> None:
        self.unopened += 1
        tell(self._on_message, f"left out: {path} could hold a puzzle, and was not looked into")

    def readable(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            if entry.message:
                tell(
                    self._on_message,
                    warning(entry.message) if entry.puzzle else prefixed("left out: ", entry.message),
                )
            if entry.puzzle is None:
                self.unreadable += 1
            else:
                self.written += 1
                yield entry
        if not self.written:
            raise InputError("no puzzle could be read, so nothing was written")


def _export(folder: str, output: str, export: str, overwrite: bool, on_message: OnMessage | None) -> None:
    from nonobatch.collection.view import Collection
    from nonobatch.results import exports
    from nonobatch.results.export_files import write_parquet, write_workbook

    def warn(row: Row) -> None:
        problem = f"puzzle {row['position'] + 1} has no solution ({row['verdict']})"
        tell(on_message, warning(f"{problem}; its answer is blank"))

    if is_folder(output):
        raise InputError(f"{output} is a folder, but results are written to one file")
    target = OutputFile(output, overwrite, with_sources([folder], output))
    rows = Collection(folder).rows()
    if export == "answers":
        target.write_text(exports.answers(rows, warn))
    elif export == "csv":
        target.write_text(exports.results_csv(rows))
    elif output.lower().endswith(".gz"):
        raise InputError(f"{export} is compressed already; leave .gz off the name")
    elif output == STDOUT and sys.stdout.isatty():
        raise InputError(f"{export} is not text; name a file with -o")
    else:
        with target.open() as file:
            if export == "parquet":
                write_parquet(rows, file)
            else:
                header, cells = exports.results_table(rows)
                write_workbook(header, cells, file, lambda line: tell(on_message, warning(line)))
