"""A run's puzzles as they now stand, as a zip of files or as a book."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from nonobatch.batch.units import Settings
from nonobatch.results import flaws
from nonobatch.results.folder import PartBuffer, ResultsFolder
from nonobatch.results.manifest import Unchecked, read_manifest, unchecked_in_words
from nonobatch.results.reader import read_rows
from nonobatch.results.rows import puzzle_of
from nonobatch.results.schema import Row
from nonobatch.results.versions import EDITED
from nonobatch.service.collection import RunCollection
from nonobatch.service.repairing_all import Edit, write_edited
from nonobatch.text import counted, printable
from nonobatch.verdict import Verdict

if TYPE_CHECKING:
    from nonobatch.service.book import Book

_ROWS_AT_ONCE = 256


def write_mended(collection: RunCollection, scratch: Path) -> Path:
    """A folder like that of `repair_all`, in which only the changes that were made are made."""
    history = collection.versions.history()
    edits = {
        position: Edit(
            puzzle_of(version.row),
            "replaced" if EDITED in history[position] else "mended",
            "; then ".join(history[position]),
        )
        for position, version in collection.versions.latest(history).items()
    }
    write_edited(collection.folder, edits, folder := scratch / "mended")
    (folder / "README.txt").write_text("".join(_notes(collection, history)), encoding="utf-8")
    return folder


def write_zip(folder: Path, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.iterdir()):
            archive.write(path, path.name)


def make_book(collection: RunCollection, scratch: Path, **options: Any) -> Book:
    """The changed puzzles have rows already, so nothing that was analysed is solved again."""
    from nonobatch.service.book import book

    folder = collection.folder
    if collection.versions.summaries():
        with ResultsFolder(folder := scratch / "results", Settings(analyze=True)) as copy:
            buffer = PartBuffer(copy)
            for row in _latest_rows(collection):
                buffer.add([row], [])
                if buffer.is_full:
                    buffer.flush()
            buffer.flush()
            copy.finish(sum(copy.counts.values()))
    return book(folder, require=collection.require, **options)


def _latest_rows(collection: RunCollection) -> Iterator[Row]:
    rows = read_rows(collection.folder)
    while group := list(islice(rows, _ROWS_AT_ONCE)):
        changed = collection.versions.latest([row["position"] for row in group])
        yield from (changed[row["position"]].row if row["position"] in changed else row for row in group)


def _notes(collection: RunCollection, history: dict[int, list[str]]) -> Iterator[str]:
    """So that whoever gets the zip does not take it for a collection that has passed."""
    failing, changes = [], []
    for row in _latest_rows(collection):
        label = f"{row['position'] + 1}. {row['name']} ({row['source']})"
        if row["position"] in history:
            changes.append(f"{label}: {'; then '.join(history[row['position']])}")
        if flaws.is_flawed(row, collection.require):
            cause = ": ".join(filter(None, (row["verdict"], flaws.cause(row, collection.require))))
            failing.append(
                f"{label}: {cause}" + " (it has no file here)" * (row["verdict"] == Verdict.INVALID)
            )
    yield "Each file's name begins with the puzzle's number in the collection.\n"
    if unchecked := unchecked_in_words(Unchecked.from_json(read_manifest(collection.folder)).files):
        yield f"{unchecked}\n"
    for heading, lines in (("Still flawed", failing), ("Changed", changes)):
        yield f"\n{heading}: {counted(len(lines), 'puzzle')}\n"
        yield from (f"{printable(line)}\n" for line in lines)
