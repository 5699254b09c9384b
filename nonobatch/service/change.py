"""Changing a results folder's puzzles: accepting fixes, editing, undoing, and trying again for longer.

Each change adds a version, which is verified with the run's own settings. The run's rows stay as they are.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

import pyarrow.compute as pc

from nonobatch.batch.execute import checked
from nonobatch.batch.units import Job, Settings
from nonobatch.causes import Cause
from nonobatch.collection.history import Record
from nonobatch.collection.rows import CurrentRow, lacks_work
from nonobatch.collection.store import add_versions
from nonobatch.collection.view import Collection
from nonobatch.editorial.fix import Fix
from nonobatch.editorial.repeats import is_repeat
from nonobatch.errors import InputError
from nonobatch.formats.entry import Details, Entry, details_of
from nonobatch.formats.reading import Reading
from nonobatch.puzzle import Puzzle
from nonobatch.results import flaws
from nonobatch.results.migration import migrate
from nonobatch.results.rows import entry_of, puzzle_of
from nonobatch.results.schema import Row
from nonobatch.results.storage import locked
from nonobatch.service.execution import Execution, OnProgress, Progress, epoch_seconds, work_on
from nonobatch.service.inputs import OnePuzzle, OnMessage, PathName, one_puzzle
from nonobatch.service.verify import seek_required_fixes
from nonobatch.verdict import DECIDED, Verdict

ROUND_SECONDS = 2.0  # for which `accept_some` works, so that its client can show progress
ROUND_PUZZLES = (8, 1024)  # at first, and at most, between two looks at the clock


@dataclass(frozen=True, kw_only=True)
class Accepted:
    accepted: int
    left: int  # fixes at later positions
    next: int | None  # where they start


def accept(
    folder: PathName,
    position: int | None = None,
    *,
    version: int | None = None,
    broker: str | None = None,
    jobs: int | None = None,
) -> int:
    """Apply the stored fix of one puzzle in a results folder, or of all. Returns how many were applied.

    With `version`, the puzzle must not have been changed since you saw that version of it.
    """
    collection, execution = Collection(folder), Execution(broker=broker, jobs=jobs)
    if position is None:
        _refuse_version(version)
        return _accept(collection, collection.rows(_is_fixable), execution)
    accept_fix(collection, position, version, execution)
    return 1


def edit(
    folder: PathName,
    position: int,
    puzzle: OnePuzzle,
    *,
    version: int | None = None,
    broker: str | None = None,
    jobs: int | None = None,
) -> dict[str, Any]:
    """Put a puzzle in the place of one in a results folder, whatever its verdict. Returns its new row.

    An empty title, credit or metadata keeps the old one. `version` is as for `accept`.
    """
    edited = one_puzzle(puzzle, Reading(), None)
    edit_puzzle(Collection(folder), position, version, edited, Execution(broker=broker, jobs=jobs))
    return dict(as_seen(Collection(folder), position, None))


def undo(folder: PathName, position: int | None = None, *, version: int | None = None) -> int:
    """Take back a puzzle's last fix or edit, or every accepted fix that was not edited afterwards.

    Returns how many changes were taken back. `version` is as for `accept`.
    """
    collection = Collection(folder)
    if position is not None:
        if not (row := as_seen(collection, position, version))["change"]:
            raise InputError(Cause("no_change", "this puzzle has no change to undo"))
        return _one(add_versions(collection, [_undoing(position, row["version"])]))
    _refuse_version(version)
    records = []
    for changed, stack in collection.history.stacks.items():
        for each in reversed(stack):
            if each.change != "fix":
                break
            records.append(_undoing(changed, each.number))
    return add_versions(collection, records)


def retry(
    folder: PathName,
    position: int | None = None,
    *,
    timeout: float | None = None,
    analysis_timeout: float | None = None,
    deadline: datetime | timedelta | None = None,
    broker: str | None = None,
    jobs: int | None = None,
    memory_limit: int | str | None = None,
    progress: OnProgress | None = None,
    on_message: OnMessage | None = None,
) -> int:
    """Carry on with each puzzle of a results folder, or with one, that lacks a verdict, a grade or a fix.

    The time limits are by default the run's own. Returns how many puzzles got a new row or a fix.
    """
    execution = Execution(
        broker=broker,
        jobs=jobs,
        memory_limit=memory_limit,
        deadline=epoch_seconds(deadline),
        progress=progress,
        on_message=on_message,
    )
    return retry_puzzles(folder, position, timeout, analysis_timeout, execution)


def retry_puzzles(
    folder: PathName,
    position: int | None,
    timeout: float | None,
    analysis_timeout: float | None,
    execution: Execution,
) -> int:
    migrate(path := Collection(folder).folder)
    with locked(path, on_message=execution.say):
        collection = Collection(path)
        settings = Settings(**collection.manifest["settings"])
        if analysis_timeout is not None:  # raise `timeout` too, since it caps the analysis
            settings = replace(settings, analysis_timeout=analysis_timeout)
            settings = replace(settings, timeout=max(settings.timeout, analysis_timeout))
        settings = settings if timeout is None else replace(settings, timeout=timeout)
        rows = collection.rows(_may_lack_work) if position is None else [as_seen(collection, position, None)]
        before: dict[int, tuple[int, tuple[float, ...]]] = {}  # each one's version, and how far it had come
        retried: set[int] = set()

        def job(row: CurrentRow) -> Job:
            before[row["position"]] = row["version"], _attainment(row)
            return Job(row["position"], entry_of(row), row["duplicate_of"])

        def record(row: Row) -> Record | None:
            version, attained = before[row["position"]]
            if row["verdict"] == Verdict.CANCELLED or _attainment(row) < attained:
                return None  # a try that was cut short must not undo what is known
            retried.add(row["position"])
            return {**row, "version": version, "change": "retry"}

        _verify_versions(collection, map(job, filter(lacks_work, rows)), settings, execution, record, "retry")
        wanted = None if position is None else [position]
        return len(
            retried | seek_required_fixes(Collection(path), settings, execution, wanted, is_locked=True)
        )


def accept_fix(collection: Collection, position: int, version: int | None, execution: Execution) -> None:
    if not (row := as_seen(collection, position, version))["has_fix"]:
        raise InputError(Cause("no_fix", "this puzzle has no fix to accept"))
    _one(_accept(collection, [row], execution))


def accept_some(collection: Collection, start: int, execution: Execution) -> Accepted:
    """Accept the fixes from this position on, for a few seconds."""

    def is_due(table: Any) -> Any:
        return pc.and_(_is_fixable(table), pc.greater_equal(table["position"], start))

    rows, left, accepted = collection.rows(is_due), collection.count(is_due), 0
    ends, (size, most) = time.monotonic() + ROUND_SECONDS, ROUND_PUZZLES
    while time.monotonic() < ends and (group := list(islice(rows, size))):
        accepted += _accept(collection, group, execution)
        left, size = left - len(group), min(4 * size, most)
    following = next(rows, None)
    return Accepted(accepted=accepted, left=left, next=following["position"] if following else None)


def edit_puzzle(
    collection: Collection, position: int, version: int | None, puzzle: Puzzle, execution: Execution
) -> None:
    row = as_seen(collection, position, version)
    old = details_of(before := entry_of(row))
    puzzle = replace(
        puzzle, **{name: getattr(puzzle, name) or getattr(old, name) for name in Details._fields}
    )
    record = {"change": "edit", "is_redrawn": not (before.puzzle and is_repeat(puzzle, before.puzzle))}
    _one(_replace(collection, [(row, puzzle, record)], execution))


def as_seen(collection: Collection, position: int, version: int | None) -> CurrentRow:
    """The puzzle, which must be at this version. Storing a change checks again, under a lock."""
    if (row := collection.at([position]).get(position)) is None:
        raise InputError(Cause("no_row", "this run has no row at position {at}, or none yet", at=position))
    _one(version in (None, row["version"]))
    return row


def _accept(collection: Collection, rows: Iterable[CurrentRow], execution: Execution) -> int:
    def fixed(row: CurrentRow) -> tuple[CurrentRow, Puzzle, Record]:
        fix = Fix.of(row)
        return row, fix.apply(puzzle_of(row)), {"change": "fix", "change_message": fix.message}

    return _replace(collection, map(fixed, rows), execution)


def _replace(
    collection: Collection, changes: Iterable[tuple[CurrentRow, Puzzle, Record]], execution: Execution
) -> int:
    """Put each puzzle in its row's place, and find its fix if it fails."""
    settings = Settings(**collection.manifest["settings"])
    settings = replace(settings, analyze=True, max_solutions=max(2, settings.max_solutions))
    records: dict[int, Record] = {}

    def job(row: CurrentRow, puzzle: Puzzle, record: Record) -> Job:
        records[row["position"]] = record | {"version": row["version"]}
        name = puzzle.title if puzzle.title and puzzle.title != row["title"] else row["name"]
        return Job(row["position"], Entry(row["source"], name, puzzle))

    failing: list[int] = []

    def record(row: Row) -> Record:
        if flaws.is_flawed(row, collection.findings.grade_at(row["position"])):
            failing.append(row["position"])
        return {**row, **records[row["position"]]}

    stored = _verify_versions(collection, (job(*each) for each in changes), settings, execution, record)
    if failing:
        seek_required_fixes(Collection(collection.folder), settings, execution, failing)
    return stored


def _verify_versions(
    collection: Collection,
    jobs: Iterable[Job],
    settings: Settings,
    execution: Execution,
    record_of: Callable[[Row], Record | None],
    purpose: str | None = None,
) -> int:
    """Give the jobs to the queue, and store what `record_of` makes of each row. Returns their number."""
    stored, counts = 0, Counter[str]()

    def store(rows: list[Row]) -> None:
        nonlocal stored
        counts.update(row["verdict"] for row in rows)
        records = [record | {"engine": settings.engine} for record in map(record_of, rows) if record]
        stored += add_versions(collection, records)

    checked(settings, is_local=not execution.broker)
    place = (collection.folder, purpose) if purpose else None
    work_on(jobs, settings, execution, store, lambda _, read: Progress(counts=dict(counts), read=read), place)
    return stored


def _is_fixable(table: Any) -> Any:
    return pc.and_(table["flawed"], table["has_fix"])


def _may_lack_work(table: Any) -> Any:
    return pc.or_(table["flawed"], table["warned"])


def _attainment(row: Row) -> tuple[float, ...]:
    """How much is known of the puzzle: its verdict, its cross-check and its analysis. More is greater."""
    analysis = 1 if row["analysis_complete"] else 0.5 * (row["fix_json"] is not None)
    return (
        row["verdict"] in DECIDED or row["cross_check"] == "disagreed",
        not flaws.is_unconfirmed(row),
        analysis,
    )


def _undoing(position: int, version: int) -> Record:
    return {"position": position, "version": version, "change": "undo"}


def _one(stored: int) -> int:
    """A change to a single puzzle fails if another came first."""
    if not stored:
        raise InputError(
            Cause("changed_meanwhile", "this puzzle has changed since you saw it; look at it again")
        )
    return stored


def _refuse_version(version: int | None) -> None:
    if version is not None:
        raise InputError("a version belongs to one puzzle, so give its position too")
