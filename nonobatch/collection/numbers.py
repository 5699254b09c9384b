"""The `--puzzle` number of a row whose file holds several puzzles.

It is looked up in the file, since a row's position says nothing of it once a run has been filtered.
"""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby, islice

from nonobatch.collection.view import Collection
from nonobatch.errors import NonobatchError
from nonobatch.formats import Entry, archives, read_entries
from nonobatch.formats.reading import Reading
from nonobatch.results.schema import Row
from nonobatch.text import encodable


class PackNumbers:
    """Ask for rows in order of position, and each file is read once."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._file = ""
        self._entries: Iterator[tuple[int | None, Entry]] = iter(())

    def find(self, row: Row) -> tuple[bool, int | None]:
        """Whether the file still holds the puzzle, and its number unless it is alone there."""
        # These match nothing in the file, so a search would use up the entries that later rows need.
        if row["puzzle_id"] is None or row.get("change"):
            return False, None
        if (file := archives.holding(row["source"]) or row["source"]) != self._file:
            self._file, self._entries = file, self._numbered(file)
        for number, entry in self._entries:
            if _is_stored_as(entry, row):
                return True, number
        return False, None

    def _numbered(self, file: str) -> Iterator[tuple[int | None, Entry]]:
        if file == "-" or not os.path.isfile(file):  # a pipe cannot be read again
            return
        with suppress(NonobatchError):
            yield from _numbered(read_entries([file], self._reading))


class UploadNumbers:
    """As `PackNumbers`, for a served run. It has a row for every puzzle of its upload, so no file is read."""

    def __init__(self, collection: Collection) -> None:
        self._starts = [0]  # where each file begins, and then where the last one ends
        sources = collection.table(["source"]).sort_by("position")["source"].to_pylist()
        for _, same in groupby(sources):
            self._starts.append(self._starts[-1] + len(list(same)))

    def find(self, row: Row) -> tuple[bool, int | None]:
        after = bisect_right(self._starts, row["position"])
        start, end = self._starts[after - 1 : after + 1]
        return True, row["position"] - start + 1 if end - start > 1 else None


def _numbered(read: Iterable[Entry]) -> Iterator[tuple[int | None, Entry]]:
    """Each entry, after its number in its file unless it is alone there."""
    for _, entries in groupby(read, lambda entry: entry.source):
        if len(head := list(islice(entries, 2))) == 1:
            yield None, head[0]
        else:
            yield from enumerate(chain(head, entries), 1)  # noqa: B031


def _is_stored_as(entry: Entry, row: Row) -> bool:
    """The warning tells apart two puzzles that differ only in that one has a wrong goal."""
    if (puzzle := entry.puzzle) is None:
        return False
    found = (encodable(entry.source), encodable(entry.name), puzzle.id, bool(entry.message))
    return found == (row["source"], row["name"], row["puzzle_id"], bool(row["warning"]))
