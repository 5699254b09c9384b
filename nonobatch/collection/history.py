"""The later versions of a folder's puzzles, from `versions/*.parquet`.

Those parts are a journal, and never change. Each record has the columns of `results`, a `version` that is
higher than any before it, and a `change`:

    fix, edit   another puzzle takes the position
    retry       the same puzzle was solved again, and this row takes the place of its latest
    undo        the position's last fix or edit is taken back; the record has no row

An edit also has `is_redrawn`, which is false if the new puzzle would count as a repeat of the old one.
"""

from __future__ import annotations

import json
import re
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from nonobatch.collection.findings import FixLine
from nonobatch.collection.parts import Part, open_part, part_of
from nonobatch.collection.rows import ChangeKind
from nonobatch.errors import ResultsError
from nonobatch.results.location import Location
from nonobatch.results.manifest import VERSIONS
from nonobatch.results.parts import list_parts
from nonobatch.results.schema import arrow_schema

Record = dict[str, Any]

FORMAT_2_VERSIONS = ".server/versions.sqlite"
_NAME = re.compile(r"part-(\d{6,})\.parquet")


class Version(NamedTuple):
    number: int = 0
    change: ChangeKind | None = None
    message: str | None = None  # the fix, in words
    retried: tuple[int, ...] = ()  # the earlier numbers of the same puzzle
    picture: int = 0  # the number of the last edit that redrew it


class History:
    def __init__(self, folder: Location) -> None:
        files = [
            file for file in list_parts(folder, VERSIONS) if _NAME.fullmatch(file.name) and _has_records(file)
        ]
        self.parts = [open_part(file, has_versions=True, is_kept=True) for file in files]
        self.last_part = int(_NAME.sub(r"\1", files[-1].name)) if files else 0
        self.unmigrated = None if files else _of_format_2(folder)
        if old := self.unmigrated:
            self.parts = [part_of(old.table)]
        self.revision = 0  # the highest version so far
        self.stacks: dict[int, list[Version]] = {}  # by position, oldest first
        for part in self.parts:
            for record in part.remember(_records):
                self._replay(*record)

    def latest(self, position: int) -> Version:
        return (self.stacks.get(position) or [Version()])[-1]

    def _replay(self, position: int, change: Any, message: str | None, is_redrawn: bool, number: int) -> None:
        self.revision = max(self.revision, number)
        stack = self.stacks.setdefault(position, [])
        if change == "retry":
            same = stack.pop() if stack else Version()
            stack.append(same._replace(number=number, retried=(*same.retried, same.number)))
        elif change != "undo":
            picture = number if is_redrawn else self.latest(position).picture
            stack.append(Version(number, change, message, picture=picture))
        elif stack:
            stack.pop()
        if not stack:
            del self.stacks[position]


def table_of(records: list[Record]) -> Any:
    return pa.Table.from_pylist(records, _schema())


@cache
def _schema() -> Any:
    added = [("version", pa.int64()), ("change", pa.string()), ("change_message", pa.string())]
    return pa.schema([*arrow_schema("results"), *added, ("is_redrawn", pa.bool_())])


def _records(part: Part) -> list[tuple[Any, ...]]:
    table = part.read(["position", "change", "change_message", "is_redrawn"])
    return list(zip(*table.to_pydict().values(), strict=True))


def _has_records(file: Location) -> bool:
    """In object storage, an empty object blocks a name that an earlier writer might still write to."""
    return bool(file.stat().st_size if isinstance(file, Path) else file.read_bytes())


class _OldHistory(NamedTuple):
    table: Any
    fixes: list[FixLine]  # with no `require`, like the other lines of that format


def _of_format_2(folder: Location) -> _OldHistory | None:
    """The server kept versions in a SQLite file. It is read until the first change turns it into a part."""
    if not (isinstance(folder, Path) and (file := folder / FORMAT_2_VERSIONS).is_file()):
        return None
    try:
        with closing(sqlite3.connect(file)) as database:
            if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'versions'").fetchall():
                return None
            kept = database.execute("SELECT number, change, message, row, fix FROM versions").fetchall()
            (added,) = database.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()
    except sqlite3.Error as error:
        raise ResultsError(f"cannot read {file}: {error}") from error
    records, fixes = [], []
    for number, change, message, row, fix in sorted(kept):
        records.append(json.loads(row) | {"version": number, "change": change, "change_message": message})
        if fix:
            keys = ("position", "fix", "fix_json", "stalled", "message")
            fixes.append(dict(zip(keys, json.loads(fix), strict=True)) | {"version": number})
    # An undo deleted its version. This record undoes nothing, but keeps those numbers from being used again.
    records.append({"position": -1, "version": 2 * added - len(kept), "change": "undo"})
    return _OldHistory(table_of(records), fixes)
