"""What the results folders among a run's inputs pass on to it, besides their puzzles."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from nonobatch.collection.findings import Findings, FixLine, fix_line, repeat_key
from nonobatch.collection.rows import CurrentRow
from nonobatch.formats.entry import Entry

if TYPE_CHECKING:
    from nonobatch.collection.view import Collection

CanStand = Callable[["Collection"], bool]  # whether a folder's rows need no second solving


class Inheritance:
    """It grows as the entries are read. Positions are those of the new run."""

    def __init__(self, can_stand: CanStand | None = None) -> None:
        self.findings = Findings()
        self.fixes: list[FixLine] = []
        self.row: CurrentRow | None = None  # of the entry that was read last, unless it must be solved again
        self.folders: dict[str, dict[str, Any]] = {}  # the manifest of each, by its name
        self.keeps_disagreements = False  # if so, a row that two engines disagreed on is never solved again
        self._can_stand = can_stand
        self._working_folders: set[str | None] = set()
        self._collection: Collection | None = None
        self._stands = False
        self._coming: CurrentRow | None = None

    @property
    def working_folder(self) -> str | None:
        """What the puzzles' relative paths are relative to, unless that differs among them."""
        if not self.folders:
            return os.getcwd()
        return next(iter(self._working_folders)) if len(self._working_folders) == 1 else None

    def expect(self, collection: Collection, row: CurrentRow) -> None:
        """The next entry is this row's."""
        if collection is not self._collection:
            self._collection, self._stands = collection, bool(self._can_stand and self._can_stand(collection))
            self._working_folders.add(collection.working_folder)
            self.findings.failure = self.findings.failure or collection.findings.failure
        self._coming = row

    def following(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        here = os.getcwd()
        for position, entry in enumerate(entries):
            row, self._coming = self._coming, None
            is_disputed = self.keeps_disagreements and row is not None and row["cross_check"] == "disagreed"
            self.row = row if self._stands or is_disputed else None
            self.findings.hold_to(position, row["require"] if row else None)
            if row is None:
                self._working_folders.add(here)
            else:
                self._take(position, row)
            yield entry

    def _take(self, position: int, row: CurrentRow) -> None:
        if row["repeat"]:
            self.findings.repeats[repeat_key(position)] = row["repeat"]
        if row["fix_sought"]:
            self.fixes.append(fix_line(row) | {"position": position, "version": 0})
