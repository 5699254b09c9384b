"""One file of a collection's rows, and what a process remembers of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nonobatch.results.location import Location
from nonobatch.results.parts import read_part

# Enough to filter, sort and count puzzles. The clues take most of the time that reading a whole part does.
KEY_COLUMNS = (
    *("position", "name", "verdict", "warning", "duplicate_of", "method", "grade", "work", "cross_check"),
    *("analysis_complete", "width", "height", "cpu_seconds", "density"),
)
_MOST_REMEMBERED = 4096


class Part:
    """Its tables have the column `version`, which is 0 in a part of `results`."""

    def __init__(
        self, read: Callable[[Sequence[str] | None], Any], has_versions: bool, is_kept: bool
    ) -> None:
        self._read = read
        self._has_versions = has_versions
        self._is_kept = is_kept
        self._known: dict[object, Any] = {}

    def read(self, columns: Sequence[str] | None = None) -> Any:
        if self._has_versions:
            return self._read(columns and [*columns, "version"])
        table = self._read(columns)
        return table.append_column("version", pa.repeat(0, len(table)))

    def keys(self) -> Any:
        """`KEY_COLUMNS`, `version` and `has_fix`."""
        return self.remember(_keys)

    def remember(self, make: Callable[[Part], Any]) -> Any:
        """A part never changes, so neither does what is made of it."""
        if not self._is_kept:
            return make(self)
        if make not in self._known:
            self._known[make] = make(self)
        return self._known[make]


def _keys(part: Part) -> Any:
    return with_has_fix(part.read([*KEY_COLUMNS, "fix_json"])).drop_columns("fix_json")


def with_has_fix(table: Any) -> Any:
    return table.append_column("has_fix", pc.is_valid(table["fix_json"]))


def part_of(table: Any) -> Part:
    return Part(
        lambda columns: table.select(columns or table.column_names), "version" in table.column_names, True
    )


def open_part(file: Location, *, has_versions: bool = False, is_kept: bool) -> Part:
    """If `is_kept`, this process remembers its keys: quicker to page through, but memory grows with them."""
    if is_kept and isinstance(file, Path):
        status = file.stat()
        return _kept_part(file, (status.st_ino, status.st_size, status.st_mtime_ns), has_versions)
    return Part(partial(read_part, file), has_versions, is_kept)


@lru_cache(maxsize=_MOST_REMEMBERED)
def _kept_part(file: Path, identity: object, has_versions: bool) -> Part:
    """`identity` tells the file from one that took its name when the folder was overwritten."""
    return Part(partial(read_part, file), has_versions, True)
