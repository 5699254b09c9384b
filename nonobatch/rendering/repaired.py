"""A collection as files: one for each puzzle as it now stands or as it is repaired, and a log of changes."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, Literal

from nonobatch.collection.view import Collection
from nonobatch.editorial.repair.result import Repair
from nonobatch.errors import PuzzleError
from nonobatch.formats.entry import named
from nonobatch.formats.writing import file_name, to_bytes
from nonobatch.puzzle import ADAPTED, Puzzle
from nonobatch.rendering.change_log import LogEntry, change_log
from nonobatch.results import flaws
from nonobatch.results.manifest import unchecked_in_words
from nonobatch.results.reader import read_rows
from nonobatch.results.rows import entry_of
from nonobatch.results.schema import Row
from nonobatch.text import counted, printable
from nonobatch.verdict import Verdict

CHANGE_LOG = "changes.html"
UNOPENED = "unopened.txt"  # `formats.sniff` knows its first words, so that `verify` fails on it in turn


@dataclass(frozen=True, kw_only=True)
class Change:
    """A puzzle that was changed, or that should have been and could not be."""

    position: int  # in the input, from 0
    source: str
    name: str
    outcome: Literal["mended", "beyond_repair", "invalid"]
    message: str  # the fix in words, or why there is none
    file: Path | None  # None for an invalid input, which is not written
    repair: Repair | None = field(repr=False)

    def as_json(self) -> dict[str, Any]:
        keys = {name: getattr(self, name) for name in ("position", "source", "name", "outcome", "message")}
        return keys | {"file": self.file and str(self.file), "repair": self.repair and self.repair.as_json()}


def puzzle_file_name(row: Row, puzzle: Puzzle) -> str:
    return file_name(row["position"] + 1, row["name"], _format(puzzle))


def repaired_files(collection: Collection, changes: Mapping[int, Change]) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. The log has these changes, and those that the collection holds."""
    versions = collection.history.stacks
    as_run = {
        row["position"]: entry_of(row)
        for row in (read_rows(collection.folder) if versions else ())
        if row["position"] in versions
    }
    log, written = [], 0
    for row in collection.rows():
        entry, change, name = entry_of(row), changes.get(row["position"]), None
        if puzzle := change.repair.puzzle if change and change.repair else entry.puzzle:
            name, written = puzzle_file_name(row, puzzle), written + 1
            if row["change"] or puzzle != entry.puzzle:
                puzzle = adapted(puzzle)
            yield name, to_bytes([named(entry._replace(puzzle=puzzle))[1]], _format(puzzle))
        if row["change"]:
            is_edited = any(each.change == "edit" for each in versions[row["position"]])
            outcome, steps = "replaced" if is_edited else "mended", _steps(collection, row)
            log.append(LogEntry(as_run[row["position"]], name, outcome, steps, edited=entry.puzzle))
        if change:
            log.append(LogEntry(entry, name, change.outcome, change.message, repair=change.repair))
    if (unchecked := collection.unchecked).unopened:
        heading = (
            f"nonobatch did not look into {counted(unchecked.unopened, 'file')} that could hold a puzzle."
        )
        advice = "Delete this note once the puzzles in them, if any, are in this folder."
        names = [*map(printable, unchecked.names), *["..."] * (unchecked.unopened > len(unchecked.names))]
        yield UNOPENED, "\n".join([heading, advice, "", *names, ""]).encode()
    findings = collection.findings
    yield CHANGE_LOG, change_log(log, written, None if findings.grades else findings.require).encode()


def write_zip(collection: Collection, file: IO[bytes]) -> None:
    """The puzzles as they now stand. Nothing is repaired here, so a note lists those that still fail."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in repaired_files(collection, {}):
            archive.writestr(name, content)
        archive.writestr("README.txt", "".join(_notes(collection)))


def _notes(collection: Collection) -> Iterator[str]:
    failing, changed = [], []
    for row in collection.rows():
        label = f"{row['position'] + 1}. {row['name']} ({row['source']})"
        if row["change"]:
            changed.append(f"{label}: {_steps(collection, row)}")
        if row["flawed"]:
            cause = ": ".join(filter(None, (row["verdict"], flaws.cause(row, row["require"]))))
            failing.append(
                f"{label}: {cause}" + " (it has no file here)" * (row["verdict"] == Verdict.INVALID)
            )
    yield "Each file's name begins with the puzzle's number in the collection.\n"
    if unchecked := unchecked_in_words(collection.unchecked.files):
        yield f"{unchecked}\n"
    for heading, lines in (("Still flawed", failing), ("Changed", changed)):
        yield f"\n{heading}: {counted(len(lines), 'puzzle')}\n"
        yield from (f"{printable(line)}\n" for line in lines)


def adapted(puzzle: Puzzle) -> Puzzle:
    """Licences ask that a change is declared, so the file says so for a book's credits."""
    try:
        return replace(puzzle, metadata={**puzzle.metadata, ADAPTED: puzzle.metadata.get(ADAPTED) or True})
    except PuzzleError:  # the user's own keys leave no room
        return puzzle


def _steps(collection: Collection, row: Row) -> str:
    versions = collection.history.stacks[row["position"]]
    return "; then ".join(each.message or "edited" for each in versions if each.change)


def _format(puzzle: Puzzle) -> str:
    return "json" if puzzle.givens else "non"
