"""Adding to a collection: versions, undos, fixes and findings. Each call is durable when it returns."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from nonobatch.causes import Cause, prefixed
from nonobatch.collection.findings import Findings, FixLine
from nonobatch.collection.history import History, Record, table_of
from nonobatch.collection.view import Collection
from nonobatch.errors import ResultsError
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.location import Location
from nonobatch.results.manifest import FIXES, VERSIONS, read_manifest
from nonobatch.results.migration import migrate
from nonobatch.results.parts import encode_table
from nonobatch.results.storage import Storage, has_foreign_log, locked


def add_versions(collection: Collection, records: Sequence[Record]) -> int:
    """Store records of the journal, and return how many. Each has the `version` that it was made from.

    One whose puzzle has been changed since is left out. Several undos of one position come latest first.
    """
    with _changing(collection) as (storage, history):
        stacks = {each["position"]: history.stacks.get(each["position"], []).copy() for each in records}
        numbers, kept = count(history.revision + 1), []
        for record in records:
            stack = stacks[record["position"]]
            if record["version"] == (stack[-1].number if stack else 0):
                kept.append(record | {"version": (number := next(numbers))})
                if record["change"] == "undo":
                    stack.pop()
                else:
                    stack.append(history.latest(record["position"])._replace(number=number))
        if kept:
            _publish(storage, history, table_of(kept))
        return len(kept)


def add_fixes(collection: Collection, lines: Sequence[FixLine]) -> None:
    if lines:
        with _changing(collection) as (storage, _):
            _append(storage, collection.folder, lines)


def record_findings(folder: ResultsFolder, findings: Findings) -> None:
    """Store them in run.json. If the required grades have changed, remove the fixes for the old ones."""
    earlier = Findings.of(folder.manifest)
    with locked(folder.path, "changes") as storage:
        if findings.require or findings.grades:
            _refuse_foreign_log(storage, folder.path)
        is_other_grade = (earlier.require, earlier.grades) != (findings.require, findings.grades)
        if is_other_grade and not has_foreign_log(storage):
            storage.remove_log(FIXES)
        folder.record(
            **{key: value for key, value in vars(findings).items() if value or key in folder.manifest}
        )


@contextmanager
def _changing(collection: Collection) -> Iterator[tuple[Storage, History]]:
    folder = collection.folder
    migrate(folder)
    with locked(folder, "changes") as storage:
        if _run_of(manifest := read_manifest(folder)) != _run_of(collection.manifest):
            raise ResultsError(f"another process has overwritten {folder} meanwhile")
        if old := (history := History(folder)).unmigrated:
            # Copy the fixes first: once a part of versions exists, the old file is no longer read.
            if require := manifest.get("require"):
                _append(storage, folder, [line | {"require": require} for line in old.fixes])
            _publish(storage, history, old.table)
            history = History(folder)
        yield storage, history


def _run_of(manifest: Mapping[str, Any]) -> object:
    return manifest["created"], manifest["settings"]


def _publish(storage: Storage, history: History, table: Any) -> None:
    names = (f"{VERSIONS}/part-{number:06}.parquet" for number in count(history.last_part + 1))
    storage.publish(next(filter(storage.is_free, names)), encode_table("results", table))


def _append(storage: Storage, folder: Location, lines: Iterable[FixLine]) -> None:
    _refuse_foreign_log(storage, folder)
    storage.append_to_log(FIXES, [json.dumps(line).encode() for line in lines])


def _refuse_foreign_log(storage: Storage, folder: Location) -> None:
    if has_foreign_log(storage):
        advice = Cause("foreign_file", "and {--require} needs that name; move it, or choose another folder")
        raise ResultsError(prefixed(f"{folder / FIXES} was not written by nonobatch, ", advice))
