"""Puzzles and results as they are, for a program or a conversion. Nothing is solved."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from nonobatch.batch.intake import open_entries
from nonobatch.errors import InputError
from nonobatch.folders import is_ignored
from nonobatch.formats import Entry
from nonobatch.formats.reading import OnSkip, Reading
from nonobatch.results.manifest import Unchecked, holds_results, read_manifest
from nonobatch.results.schema import TABLES
from nonobatch.service.inputs import PathName, globs


def read(
    paths: PathName | Iterable[PathName],
    *,
    format: str | None = None,
    columns_first: bool = False,
    ignore: str | Iterable[str] = (),
) -> Iterator[Entry]:
    """Stream the puzzles of files, folders, archives and results folders.

    A puzzle that cannot be read is an entry whose `puzzle` is None and whose `message` says why. So is, at
    the end, each file that could hold a puzzle and was not looked into, or `verify` would pass without it.
    """
    unopened: list[Entry] = []

    def note(path: str) -> None:
        message = f"{path}: the file could hold a puzzle, and was not looked into"
        unopened.append(Entry(path, Path(path).stem, None, message))

    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    reading = Reading(format, columns_first, ignore=globs(ignore))
    return chain(entries_and_unopened(listed, reading, note), unopened)


def entries_and_unopened(
    paths: Sequence[PathName], reading: Reading, on_unopened: OnSkip, on_skip: OnSkip | None = None
) -> Iterator[Entry]:
    """`on_unopened` is told of each file that was not looked into, now or by the run of a results folder."""

    def sort(path: str, is_unopened: bool) -> None:
        if is_unopened:
            on_unopened(path)

    entries = open_entries(paths, reading, on_skip=on_skip, on_unrecognized=sort)
    for folder in filter(holds_results, [os.fspath(path) for path in paths]):
        unchecked = Unchecked.from_json(read_manifest(folder))
        unnamed = [f"another input of {folder}"] * (unchecked.unopened - len(unchecked.names))
        for name in unchecked.names + unnamed:
            sort(name, not is_ignored(name, reading.ignore, name.count("/") + 1))
    return entries


def load_results(folder: PathName, table: Literal["results", "branches", "current"] = "results") -> Any:
    """A table of a results folder, as a `pyarrow.Table` in order of position."""
    from nonobatch.results.reader import read_table

    if table == "current":
        from nonobatch.collection.view import Collection

        return Collection(folder).table().sort_by("position")
    if table not in TABLES:
        raise InputError(f"there is no table {table!r}; choose {', '.join(TABLES)} or current")
    return read_table(folder, table)
