"""Mend a collection: a folder with every puzzle in it, mended or untouched, and a log of the changes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from nonobatch.batch.units import Settings
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.repair import MAX_EDITS, advice_on_givens, follow_up
from nonobatch.editorial.repair import repair as find_fix
from nonobatch.editorial.repair.fix import Fix
from nonobatch.errors import InputError, NonobatchError
from nonobatch.formats import Entry
from nonobatch.formats.folders import is_hidden, is_results_folder
from nonobatch.formats.output import write_folder
from nonobatch.formats.reading import Reading
from nonobatch.formats.writing import file_name, to_bytes
from nonobatch.kernels import COMPILING
from nonobatch.local.calls import Failed, call_each
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.rendering.change_log import CHANGE_LOG, LogEntry, change_log, files_in_log
from nonobatch.results import flaws
from nonobatch.results.reader import read_rows
from nonobatch.results.rows import entry_of, solutions_of, without_source
from nonobatch.results.schema import Row
from nonobatch.service.convert import named
from nonobatch.service.inputs import (
    Inputs,
    OnMessage,
    PathName,
    check_timeout,
    noting_keywords,
    open_input,
    output_folder,
    tell,
)
from nonobatch.service.repair import Repair, check_options, repair_of, too_many_lines
from nonobatch.service.requiring import grade_to_require, now_and_then, sole_results_folder
from nonobatch.text import counted

Outcome = Literal["mended", "beyond_repair", "invalid"]


class Edit(NamedTuple):
    """A puzzle that takes another's place, and what the log says of that."""

    puzzle: Puzzle
    outcome: Literal["mended", "replaced"]
    message: str


_Answer = Fix | Failed | Edit | None  # for one puzzle: its fix, why it has none, or what replaces it


@dataclass(frozen=True, kw_only=True)
class Change:
    """A puzzle that was changed, or that should have been and could not be."""

    position: int  # in the input, from 0
    source: str
    name: str
    outcome: Outcome
    message: str  # the fix in words, or why there is none
    file: Path | None  # None for an invalid input, which is not written
    repair: Repair | None = field(repr=False)

    def as_json(self) -> dict[str, Any]:
        keys = {name: getattr(self, name) for name in ("position", "source", "name", "outcome", "message")}
        return keys | {"file": self.file and str(self.file), "repair": self.repair and self.repair.as_json()}


@dataclass(frozen=True, kw_only=True)
class RepairSummary:
    """What `repair_all` wrote. The changes are in the order of the input."""

    folder: Path
    log: Path
    written: int  # puzzles, changed or not
    changes: list[Change] = field(repr=False)
    input_unfinished: bool  # as in a `RunSummary`
    skipped: tuple[str, ...] = field(repr=False)

    @property
    def failures(self) -> list[Change]:
        """The invalid inputs, and the puzzles beyond repair."""
        return [change for change in self.changes if change.outcome != "mended"]

    def as_json(self) -> dict[str, Any]:
        return {
            "folder": str(self.folder),
            "log": str(self.log),
            "written": self.written,
            "changes": [change.as_json() for change in self.changes],
            "input_unfinished": self.input_unfinished,
            "skipped": list(self.skipped),
        }


class _Item(NamedTuple):
    position: int
    entry: Entry
    row: Row | None = None  # if a results folder has decided the puzzle already


class _Task(NamedTuple):
    puzzle: Puzzle
    solutions: tuple[Grid, ...] | None


@noting_keywords()
def repair_all(
    inputs: Inputs,
    output: PathName,
    *,
    require: str | None = None,
    max_edits: int = MAX_EDITS,
    pixels: bool = False,
    timeout: float = Settings.timeout,
    format: str | None = None,
    columns_first: bool = False,
    jobs: int | None = None,
    overwrite: bool = False,
    on_message: OnMessage | None = None,
) -> RepairSummary:
    """Write every puzzle into the folder `output`, with the fix of `repair` where it needs one.

    A results folder keeps the grade of its last `verify`. `timeout` is for each puzzle.
    """
    check_options(require, max_edits)
    check_timeout(timeout)
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    if not isinstance(folder := output_folder(output), Path):
        raise InputError("repaired puzzles go to a folder on this machine, so a URL cannot be the output")
    inputs, paths = _with_paths(inputs)
    earlier_files = _check_folder(folder, paths, overwrite)
    opened = open_input(inputs, Reading(format, columns_first), lambda line: tell(on_message, line))
    results = sole_results_folder(inputs)
    require = grade_to_require(require, results, on_message)
    items = _stored_items(results) if results else _read_items(opened.entries, paths, folder)
    writer, progress = _Writer(folder, require, on_message), now_and_then(on_message)

    def go_on() -> bool:
        progress(lambda: f"{counted(len(writer.written), 'puzzle')} done")
        return True

    answers = call_each(
        partial(_mend, require, max_edits, pixels, timeout),
        ((item, _task(item, require)) for item in items),
        seconds=timeout,
        processes=jobs,
        on_compile=lambda: tell(on_message, COMPILING),
        go_on=go_on,
    )
    with closing(answers):
        write_folder(str(folder), writer.files(answers), overwrite)
    for name in earlier_files.difference(
        writer.written
    ):  # or an unmended twin would stay beside its successor
        (folder / name).unlink(missing_ok=True)
    return RepairSummary(
        folder=folder,
        log=folder / CHANGE_LOG,
        written=len(writer.written),
        changes=sorted(writer.changes, key=lambda change: change.position),
        input_unfinished=opened.is_unfinished,
        skipped=tuple(path for path in opened.skipped if not _is_within(path, folder)),
    )


def write_edited(results: PathName, edits: Mapping[int, Edit], folder: Path) -> None:
    """A folder like that of `repair_all`, with these puzzles at these positions, and nothing mended."""
    answers = ((item, edits.get(item.position)) for item in _stored_items(results))
    write_folder(str(folder), _Writer(folder, None, None).files(answers), overwrite=False)


class _Writer:
    """Makes each puzzle's file, and then the change log."""

    def __init__(self, folder: Path, require: str | None, on_message: OnMessage | None) -> None:
        self._folder, self._require, self._on_message = folder, require, on_message
        self.written: list[str] = []
        self.changes: list[Change] = []

    def files(self, answers: Iterable[tuple[_Item, _Answer]]) -> Iterator[tuple[str, str]]:
        log: dict[int, LogEntry] = {}
        for (position, entry, _), answer in answers:
            fix = answer if isinstance(answer, Fix) else None
            edit = answer if isinstance(answer, Edit) else None
            name = None
            if puzzle := fix.repaired if fix else edit.puzzle if edit else entry.puzzle:
                title, puzzle = named(entry._replace(puzzle=puzzle))
                format = "json" if puzzle.givens else "non"
                self.written.append(name := file_name(position + 1, title, format))
                yield name, to_bytes([puzzle], format).decode()
                if entry.puzzle and entry.message:
                    tell(self._on_message, f"warning: {entry.message}")
            if edit:
                log[position] = LogEntry(entry, name, edit.outcome, edit.message, edited=edit.puzzle)
            elif answer or not name:
                change = _change(position, entry, answer, self._folder / name if name else None)
                self.changes.append(change)
                log[position] = LogEntry(entry, name, change.outcome, change.message, fix=fix)
        yield CHANGE_LOG, change_log([log[each] for each in sorted(log)], sorted(self.written), self._require)


def _with_paths(inputs: Any) -> tuple[Inputs, list[str]]:
    """The inputs, fit to be read again, and those of them that are paths."""
    if isinstance(inputs, str | os.PathLike):
        return inputs, [os.fspath(inputs)]
    if isinstance(inputs, Entry) or hasattr(inputs, "columns") or not isinstance(inputs, Iterable):
        return inputs, []
    items = list(inputs)
    return items, [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]


def _check_folder(folder: Path, paths: list[str], overwrite: bool) -> set[str]:
    """Refuse a bad destination before any work is done. Returns the files that an earlier repair wrote."""
    if not folder.is_dir():
        if folder.exists():
            raise InputError(f"{folder} is a file, but repaired puzzles need a folder")
        return set()
    if is_results_folder(str(folder)):
        raise InputError(f"{folder} holds results; give the repaired puzzles a folder of their own")
    if any(_is_within(path, folder) for path in paths):
        raise InputError(
            f"{folder} is both input and output; give the repaired puzzles a folder of their own"
        )
    present = {name for name in os.listdir(folder) if not is_hidden(name)}
    if present and not overwrite:
        raise InputError(f"{folder} is not empty; choose another folder, or pass --overwrite")
    return present & files_in_log(folder / CHANGE_LOG)


def _is_within(path: PathName, folder: PathName) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _stored_items(results: PathName) -> Iterator[_Item]:
    return (_Item(row["position"], entry_of(row), row) for row in read_rows(results))


def _read_items(entries: Iterator[Entry], paths: list[str], folder: Path) -> Iterator[_Item]:
    if any(_is_within(folder, path) for path in paths):  # as in `repair . -o fixed/`, when it is repeated
        entries = (entry for entry in entries if not _is_within(entry.source, folder))
    return (_Item(position, entry) for position, entry in enumerate(entries))


def _task(item: _Item, require: str | None) -> _Task | None:
    puzzle, row = item.entry.puzzle, item.row
    if puzzle is None or (row and not flaws.is_flawed(row, require)):
        return None
    return _Task(puzzle, solutions_of(row) if row and flaws.needs_fix(row, require) else None)


def _mend(
    require: str | None, max_edits: int, pixels: bool, timeout: float, task: _Task
) -> Fix | Failed | None:
    """In a child process. None if the puzzle needs no fix."""
    clock = Clock(timeout)
    try:
        fix = find_fix(
            task.puzzle, task.solutions, clock, max_edits=max_edits, pixels=pixels, require=require
        )
        if fix is None:
            return Failed("; ".join([too_many_lines(max_edits), *advice_on_givens(task.puzzle, clock)]))
        if not fix.unique:
            is_cut_short, fix = fix.cut_short, follow_up(fix, clock, pixels=pixels)
            fix = replace(fix, cut_short=is_cut_short or clock.is_cut_short)
    except NonobatchError as error:
        return Failed(str(error))
    return None if fix.kind == "none" else fix


def _change(position: int, entry: Entry, answer: _Answer, file: Path | None) -> Change:
    outcome: Outcome
    if file is None:
        outcome, message = "invalid", without_source(entry.message, entry.source)
    elif isinstance(answer, Failed):
        outcome, message = "beyond_repair", answer.cause
    else:
        outcome, message = "mended", str(answer)
    return Change(
        position=position,
        source=entry.source,
        name=entry.name,
        outcome=outcome,
        message=message,
        file=file,
        repair=repair_of(answer) if isinstance(answer, Fix) else None,
    )
