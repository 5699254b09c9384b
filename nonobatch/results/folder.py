"""The one writer of a results folder, for local runs and for the cluster's collector.

Every file appears whole or not at all, on disk and in object storage alike (`storage.py`). A part's
branch rows land just before its result rows, under the same name. So a kill at any step leaves at
worst a part of `branches` with no twin in `results`, which the next writer removes.

The manifest gives the number of puzzles only while each has its row: the mark is made after the last
part has landed, and withdrawn before a part is added or removed.

No result changes until the folder is accepted. Then one of an older format is migrated.
"""

from __future__ import annotations

import dataclasses
import json
import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from nonobatch.causes import Cause, prefixed
from nonobatch.errors import ResultsError
from nonobatch.output import Record
from nonobatch.results.location import Location, locate
from nonobatch.results.manifest import (
    FIXES,
    MANIFEST,
    PUZZLE_COUNT,
    UNCHECKED_FILES,
    VERSIONS,
    Manifest,
    Unchecked,
    find_manifest,
    new_manifest,
    read_manifest,
)
from nonobatch.results.migration import migrate_locked
from nonobatch.results.parts import encode_part, encode_results, list_parts, read_part, written_format
from nonobatch.results.positions import FINGERPRINTED, Fingerprints, Positions, fingerprint_of_row
from nonobatch.results.row_tables import Rows
from nonobatch.results.schema import TABLES, BranchRow, Row
from nonobatch.results.storage import (
    LOCK_PATIENCE,
    has_foreign_log,
    locked,
    storage_of,
    write_manifest,
    writing,
)

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

EMPTY_PART = "part-000000.parquet"  # lets a table open before it has rows
SAVED_VERDICTS = ".nonobatch.verdicts"  # kept by a local run until it is complete
REPORT = "report.html"
AUTHORS = "authors"  # the folder of `report --by-author`
NO_AUTHOR_PAGE = "no-author.html"

PART_ROWS = 5_000
PART_CELLS = 4_000_000
PART_SECONDS = (1.0, 30.0)  # a twentieth of the run's age, within these bounds

_REPORT_MARK = b'<meta name="generator" content="nonobatch'
_VERSIONS_PART = re.compile(r"part-\d{6,}\.parquet")
_AUTHOR_PAGE = re.compile(r"[a-z0-9-]+-[0-9a-f]{16}\.html")


def is_report(file: Location) -> bool:
    """Whether nonobatch wrote this page, and it is not known to have been changed since."""
    try:
        if isinstance(file, Path) and Record(file.parent).is_changed(file.name):
            return False
        with file.open("rb") as stream:
            return _REPORT_MARK in stream.read(500)
    except OSError:
        return False


def author_pages(folder: Location) -> list[Location]:
    """The pages that `report --by-author` wrote there, unless they have been renamed."""
    named = (
        file for file in folder.glob("*") if file.name == NO_AUTHOR_PAGE or _AUTHOR_PAGE.fullmatch(file.name)
    )
    return list(filter(is_report, named))


class ResultsFolder:
    """A folder, locked for one run."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        settings: DataclassInstance,
        *,
        overwrite: bool = False,
        on_message: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.path = locate(path)
        self.storage = storage_of(self.path)
        self.counts: Counter[str] = Counter()  # of stored rows, by verdict
        self._overwrite = overwrite
        self._manifest = new_manifest(dataclasses.asdict(settings))
        # A setting that was added after a folder was written has its default there.
        self._defaults = {field.name: field.default for field in dataclasses.fields(settings)}
        self._positions = Positions()
        self._end = 0  # one past the last stored position
        self._parts: set[str] = set()  # the names in `results` whose rows are counted
        self._is_tidy = False
        self._on_message = on_message

    def __enter__(self) -> Self:
        try:
            with writing(self.path):
                self.storage.lock(LOCK_PATIENCE["run"], self._on_message)
                self._open()
        except BaseException:
            self.storage.unlock()
            raise
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                with writing(self.path):
                    self._tidy()
        finally:
            self.storage.unlock()

    def __contains__(self, position: int) -> bool:
        return position in self._positions

    @property
    def run_id(self) -> str | None:
        """The cluster run that the folder is bound to."""
        return self._manifest.get("run_id")

    @property
    def manifest(self) -> Mapping[str, Any]:
        return MappingProxyType(self._manifest)

    def record(self, **keys: Any) -> None:
        """Add these keys to the manifest, durably."""
        amended = self._manifest | json.loads(json.dumps(keys))  # as they will be read back
        if amended != self._manifest:
            with writing(self.path):
                write_manifest(self.storage, amended)
            self._manifest = amended

    def bind(self, run_id: str) -> None:
        """Record the cluster run that fills this folder."""
        self.record(run_id=run_id)

    @property
    def is_complete(self) -> bool:
        return self._manifest.get(PUZZLE_COUNT) is not None

    def finish(self, puzzles: int, unchecked: Unchecked | None = None) -> None:
        """Record that the run is complete. It is an error unless this many puzzles each have their row."""
        if not self.counts.total() == self._end == puzzles:
            self.reopen()
            raise ResultsError(
                f"{self.path} has {self.counts.total():,} rows for {max(puzzles, self._end):,} puzzles; "
                "`nonobatch run` with the same input, settings and folder solves the rest"
            )
        self.record(**(unchecked.to_json() if unchecked else {}), **{PUZZLE_COUNT: puzzles})
        with suppress(OSError, ResultsError):
            self.storage.remove_log(SAVED_VERDICTS)

    def reopen(self) -> None:
        """Record that the run is not complete after all, as when its input has grown."""
        if self.is_complete:
            self.record(**{PUZZLE_COUNT: None})

    def write_part(self, rows: Sequence[Row], branch_rows: Sequence[BranchRow]) -> list[int]:
        """Store the rows whose positions are new, and return those positions once the rows are safe."""
        with writing(self.path):
            self._tidy()
        rows = Rows.of(rows)
        positions, verdicts = rows.column("position"), rows.column("verdict")
        new: dict[int, int] = {}  # for each position, the index of its first row
        for index, position in enumerate(positions):
            if position not in self._positions:
                new.setdefault(position, index)
        if not new:
            return []
        stored = sorted(new)
        part = encode_results(
            rows, [new[position] for position in stored], self._manifest["settings"].get("engine")
        )
        sizes = rows.column("branches")
        branches = _first_trees(branch_rows, {position: sizes[index] for position, index in new.items()})
        self.reopen()
        with writing(self.path):
            file_name = self._free_name()
            self._is_tidy = False
            if branches:
                self.storage.publish(f"branches/{file_name}", encode_part("branches", branches))
            self.storage.publish(f"results/{file_name}", part)
        self._count(file_name, ((position, verdicts[index]) for position, index in new.items()))
        self._is_tidy = True
        return stored

    def fingerprints(self) -> Fingerprints:
        stored = Fingerprints()
        for part in list_parts(self.path, "results"):
            for row in read_part(part, ["position", *FINGERPRINTED]).to_pylist():
                stored[row["position"]] = fingerprint_of_row(row)
        return stored

    def refusal(self, cause: str) -> ResultsError:
        advice = Cause("other_run", "choose another folder, or replace them with {--overwrite}")
        return ResultsError(prefixed(f"{self.path} holds the results of another run: {cause}; ", advice))

    def other_input(self, cause: str) -> ResultsError:
        """The refusal of an input that differs from the stored rows, as it may after an upgrade alone."""
        if UNCHECKED_FILES not in self._manifest:
            cause += (
                " (an earlier release wrote them, and this one gives rows to files and leftover data "
                "that it passed over, which shifts later positions)"
            )
        return self.refusal(cause)

    def _open(self) -> None:
        earlier = read_manifest(self.path) if find_manifest(self.path) else None
        written = self._files_of_ours(earlier)
        if earlier is None and written and not self._overwrite:
            raise self.refusal(f"its {MANIFEST} is missing or damaged")
        if earlier is not None and not self._overwrite and self._has_begun(earlier):
            self._resume(earlier)
        else:
            self._start_afresh(earlier, written)
        for table in TABLES:
            if not list_parts(self.path, table):
                self.storage.publish(f"{table}/{EMPTY_PART}", encode_part(table, []))

    def _start_afresh(self, earlier: Manifest | None, written: list[Location]) -> None:
        """Versions and fixes go before any row does, so that no kill leaves them beside other rows."""
        with locked(self.path, "changes", self._on_message) as changes:
            changes.remove([f"{VERSIONS}/{part.name}" for part in reversed(self._versions())])
            if not has_foreign_log(changes):
                changes.remove_log(FIXES)
            if earlier is not None and earlier.get(PUZZLE_COUNT) is not None:
                write_manifest(self.storage, earlier | {PUZZLE_COUNT: None})
            self._remove(written)
            self._parts.clear()
            if self._overwrite:
                self.storage.remove_log(SAVED_VERDICTS)
            write_manifest(self.storage, self._manifest)

    def _versions(self) -> list[Location]:
        return [part for part in list_parts(self.path, VERSIONS) if _VERSIONS_PART.fullmatch(part.name)]

    def _files_of_ours(self, earlier: Manifest | None) -> list[Location]:
        """What earlier runs wrote, bar the manifest. Refuses a folder where others' files are in the way."""
        parts = [part for table in TABLES for part in list_parts(self.path, table)]
        in_results = {part.name for part in parts if part.parent.name == "results"}
        foreign = [part for part in parts if not self._is_ours(part, earlier, in_results)]
        foreign += [self.path / table for table in TABLES if (self.path / table).is_file()]
        if earlier is None and not parts:
            foreign += [file for file in [self.path / MANIFEST] if file.exists()]
            foreign += [part for part in self._versions() if not self._is_ours(part, None, set())]
        if foreign:
            problem = f"{foreign[0]} was not written by nonobatch, "
            advice = "and even {--overwrite} leaves it alone; move it, or choose another folder"
            raise ResultsError(prefixed(problem, Cause("foreign_file", advice)))
        if self._overwrite and parts:
            parts += [*filter(is_report, [self.path / REPORT]), *author_pages(self.path / AUTHORS)]
        return parts

    def _is_ours(self, part: Location, earlier: Manifest | None, in_results: set[str]) -> bool:
        """Before deleting, ask the file itself. One too damaged to answer is judged by its name."""
        is_named_so = earlier is not None and part.name.startswith("part-")
        if is_named_so and not self._overwrite and part.name in in_results:
            return True  # it is not about to be deleted, and opening every part is slow
        try:
            return written_format(part) is not None
        except ResultsError:
            return is_named_so

    def _has_begun(self, earlier: Manifest) -> bool:
        """A run that never got going has nothing to protect."""
        self._count_new_parts()
        return bool(self.counts or earlier.get("run_id"))

    def _resume(self, earlier: Manifest) -> None:
        for setting, value in self._manifest["settings"].items():
            if (stored := earlier.get("settings", {}).get(setting, self._defaults[setting])) != value:
                raise self.refusal(f"its {setting} was {json.dumps(stored)}, not {json.dumps(value)}")
        self._manifest = migrate_locked(self.path, self.storage, earlier)

    def _count_new_parts(self) -> None:
        for part in list_parts(self.path, "results"):
            if part.name not in self._parts:
                keys = read_part(part, ["position", "verdict"]).to_pydict()
                self._count(part.name, zip(keys["position"], keys["verdict"], strict=True))

    def _count(self, part_name: str, verdicts: Iterable[tuple[int, str]]) -> None:
        for position, verdict in verdicts:
            if position not in self._positions:
                self._positions.add(position)
                self.counts[verdict] += 1
                if position >= self._end:
                    self._end = position + 1
        self._parts.add(part_name)

    def _tidy(self) -> None:
        """Remove what a killed or failed write left behind."""
        if self._is_tidy:
            return
        self._count_new_parts()  # the write may have failed after its rename
        twins = {*self._parts, EMPTY_PART}
        self._remove([part for part in list_parts(self.path, "branches") if part.name not in twins])
        self._is_tidy = True

    def _free_name(self) -> str:
        names = (f"part-{number:06}.parquet" for number in count(max(1, len(self._parts))))
        return next(name for name in names if self.storage.is_free(f"results/{name}"))

    def _remove(self, files: Iterable[Location]) -> None:
        self.storage.remove(
            [file.name if file.parent == self.path else f"{file.parent.name}/{file.name}" for file in files]
        )


class PartBuffer:
    """Rows on their way to a part: the one rule of when to write, for local runs and for the collector."""

    def __init__(self, write: Callable[[Rows, list[BranchRow]], object]) -> None:
        self._write = write
        self._rows = Rows()
        self._branch_rows: list[BranchRow] = []
        self._cells = 0
        self._began = self._written = time.monotonic()

    def add(self, rows: Sequence[Row], branch_rows: Sequence[BranchRow]) -> None:
        self._branch_rows += branch_rows
        self._rows.extend(rows := Rows.of(rows))
        sizes = zip(*map(rows.column, ("width", "height", "metadata")), strict=True)
        self._cells += sum(
            [(width or 0) * (height or 0) + len(metadata or "") for width, height, metadata in sizes]
        )

    @property
    def is_full(self) -> bool:
        return len(self._rows) >= PART_ROWS or self._cells >= PART_CELLS

    @property
    def is_due(self) -> bool:
        """A long run writes less often, so that a night makes few files."""
        now, (soonest, latest) = time.monotonic(), PART_SECONDS
        return self.is_full or now - self._written > min(max(soonest, (now - self._began) / 20), latest)

    def flush(self) -> None:
        if self._rows:
            self._write(self._rows, self._branch_rows)
            self._rows, self._branch_rows, self._cells = Rows(), [], 0
            self._written = time.monotonic()


def _first_trees(branch_rows: Sequence[BranchRow], sizes: dict[int, int]) -> list[BranchRow]:
    """For each position, as many branch rows as its tree has, should a puzzle have been delivered twice."""
    seen: Counter[int] = Counter()
    kept = []
    for branch in branch_rows:
        position = branch["position"]
        if seen[position] < sizes.get(position, 0):
            seen[position] += 1
            kept.append(branch)
    return kept
