"""The smallest change after which a puzzle passes: for one puzzle, or for each of a collection."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nonobatch.batch.chunks import FIRST_TRY
from nonobatch.batch.execute import checked as checked_engine
from nonobatch.batch.units import Job, Settings
from nonobatch.causes import Cause, warning
from nonobatch.collection.found_fixes import FoundFixes
from nonobatch.collection.rows import CurrentRow, FixRequest
from nonobatch.collection.view import Collection
from nonobatch.editorial.analysis import too_many_lines
from nonobatch.editorial.fix import MAX_EDITS, Fix
from nonobatch.editorial.repair import advice_on_givens
from nonobatch.editorial.repair import repair as find_repair
from nonobatch.editorial.repair.result import Repair, repair_by
from nonobatch.errors import InputError, PuzzleError
from nonobatch.formats import Entry, write_puzzles
from nonobatch.formats.reading import Reading
from nonobatch.formats.writing import WRITERS, output_format
from nonobatch.output import earlier_output, write_folder
from nonobatch.puzzle import Puzzle
from nonobatch.rendering.repaired import CHANGE_LOG, Change, adapted, puzzle_file_name, repaired_files
from nonobatch.results import flaws
from nonobatch.results.rows import entry_of, puzzle_of, without_source
from nonobatch.results.schema import Row
from nonobatch.service.execution import Execution, OnProgress, after_verdicts, work_on
from nonobatch.service.inputs import (
    Inputs,
    OnePuzzle,
    OnMessage,
    PathName,
    check_timeout,
    globs,
    input_paths,
    new_folder,
    one_puzzle,
    puzzle_file,
    start_clock,
    warner,
    with_sources,
)
from nonobatch.service.verify import Checked, Standard, checking, seek_fixes, warn_of_failure
from nonobatch.verdict import Verdict

_ADVICE_SHARE = 0.1  # of the time limit, to look for givens to withdraw


@dataclass(frozen=True, kw_only=True)
class RepairSummary:
    """What `repair_all` wrote. The changes are in the order of the input."""

    folder: Path
    log: Path
    written: int  # puzzles, changed or not
    changes: list[Change] = field(repr=False)
    input_unfinished: bool  # as in a `RunSummary`
    skipped: tuple[str, ...] = field(repr=False)
    unopened: int = 0  # files that could hold a puzzle, and were not looked into

    @property
    def failures(self) -> list[Change]:
        """The invalid inputs, and the puzzles beyond repair."""
        return [change for change in self.changes if change.outcome != "mended"]

    def as_json(self) -> dict[str, Any]:
        return {
            "folder": str(self.folder),
            "log": str(self.log),
            "written": self.written,
            "changes": [change.as_json() for change in self.changes],
            "input_unfinished": self.input_unfinished,
            "skipped": list(self.skipped),
            "unopened": self.unopened,
        }


@dataclass(frozen=True)
class Remedy:
    """What a fix must achieve, and what it may take."""

    require: str | None
    max_edits: int
    pixels: bool
    timeout: float

    def __post_init__(self) -> None:
        flaws.check_require(self.require)
        check_timeout(self.timeout)
        if self.max_edits < 1:
            raise InputError(f"max_edits must be at least 1, not {self.max_edits}")


def repair(
    puzzle: OnePuzzle,
    *,
    require: str | None = None,
    max_edits: int = MAX_EDITS,
    pixels: bool = False,
    timeout: float = Settings.timeout,
    number: int | None = None,
    format: str | None = None,
    columns_first: bool = False,
    broker: str | None = None,
    on_message: OnMessage | None = None,
) -> Repair:
    """Find the smallest fix for a puzzle with no solution, with several, or harder than `require`.

    No solution: rewrite at most `max_edits` lines of clues. Otherwise, and then if need be: give cells
    away or, with `pixels`, change the picture.
    """
    remedy, reading = Remedy(require, max_edits, pixels, timeout), Reading(format, columns_first, number)
    return _repair_one(
        one_puzzle(puzzle, reading, on_message), remedy, Execution(broker, on_message=on_message)
    )


def repair_to_file(
    puzzle: OnePuzzle,
    output: Path | None,
    overwrite: bool,
    remedy: Remedy,
    reading: Reading,
    execution: Execution,
) -> Repair:
    """`repair` with a fix that the format of `output` can hold, and write the puzzle there, if anywhere."""
    file = output and puzzle_file(output, overwrite, with_sources(input_paths(puzzle)[1], output))
    holds_givens = output is None or WRITERS[output_format(str(output), None)].holds_givens
    original = one_puzzle(puzzle, reading, execution.say)
    found = _repair_one(original, replace(remedy, pixels=remedy.pixels or not holds_givens), execution)
    if file:
        is_marked = found.changes and WRITERS[output_format(str(output), None)].holds_details
        write_puzzles(
            [adapted(found.puzzle) if is_marked else found.puzzle], file, warn=warner(execution.say)
        )
    if found.cells and not holds_givens and not remedy.pixels:
        execution.say(
            f"The format of {output} cannot hold given cells (.json can), so pixels were changed instead."
        )
    return found


def repair_all(
    inputs: Inputs,
    output: PathName,
    *,
    require: str | None = None,
    max_edits: int = MAX_EDITS,
    pixels: bool = False,
    timeout: float = Settings.timeout,
    format: str | None = None,
    columns_first: bool = False,
    ignore: str | Iterable[str] = (),
    broker: str | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: OnProgress | None = None,
    on_message: OnMessage | None = None,
) -> RepairSummary:
    """Write every puzzle into the folder `output`, with the fix of `repair` where it needs one.

    A results folder keeps the grade and the fixes of its last `verify`. `timeout` is for each puzzle.
    If it is interrupted, a repeat reuses the fixes that it had found.
    """
    remedy = Remedy(require, max_edits, pixels, timeout)
    execution = Execution(broker, jobs=jobs, progress=progress, on_message=on_message)
    inputs, paths = input_paths(inputs)
    folder = new_folder(output, paths, overwrite, "repaired puzzles")
    reading = Reading(format, columns_first, ignore=globs(ignore), excluded=earlier_output(folder, paths))
    found = FoundFixes(folder, remedy)
    with _with_fixes(inputs, remedy, reading, execution, found) as checked:
        collection, summary = checked.collection, checked.summary
        warn_of_failure(collection, execution)
        for row in collection.rows(lambda table: table["warned"]):
            for text in filter(None, (row["warning"], row["repeat"] and f"{row['source']}: {row['repeat']}")):
                execution.say(warning(text))
        changes = _verified(_changes(collection, folder), checked, remedy, execution)
        write_folder(folder, repaired_files(collection, changes), overwrite, paths, owner="repair")
        found.discard()
    return RepairSummary(
        folder=folder,
        log=folder / CHANGE_LOG,
        written=sum(count for verdict, count in summary.counts.items() if verdict != Verdict.INVALID),
        changes=list(changes.values()),
        input_unfinished=summary.input_unfinished,
        skipped=summary.skipped,
        unopened=collection.unchecked.unopened,
    )


def _repair_one(puzzle: Puzzle, remedy: Remedy, execution: Execution) -> Repair:
    if execution.broker:
        with _with_fixes(puzzle, remedy, Reading(), execution) as checked:
            (row,) = checked.collection.rows()
        if row["fix_json"]:
            return repair_by(Fix.of(row), puzzle)
        if row["flawed"]:
            raise PuzzleError(_why_no_fix(row))
    clock = start_clock(remedy.timeout, execution.say)
    found = find_repair(
        puzzle, None, clock, max_edits=remedy.max_edits, pixels=remedy.pixels, require=remedy.require
    )
    has_no_solution = found is None or found.kind == "lines"
    advice = advice_on_givens(puzzle, clock.part(_ADVICE_SHARE * remedy.timeout)) if has_no_solution else []
    if found is None:
        raise PuzzleError(_needs_more_edits("; ".join([too_many_lines(remedy.max_edits), *advice])))
    for sentence in advice:
        execution.say(f"Make the fix that follows, {sentence}.")
    return found


@contextmanager
def _with_fixes(
    inputs: Inputs, remedy: Remedy, reading: Reading, execution: Execution, found: FoundFixes | None = None
) -> Iterator[Checked]:
    """Puzzles from files are solved only briefly, since the search for a fix solves the undecided ones."""

    def lacking() -> Iterator[CurrentRow]:
        return (
            row for row in collection.rows(_is_flawed) if row["puzzle_id"] and not _is_settled(row, remedy)
        )

    settings = Settings(timeout=min(remedy.timeout, FIRST_TRY))
    with checking(
        inputs, Standard(remedy.require), settings, reading, execution, can_stand=lambda _: True
    ) as checked:
        collection, request = checked.collection, FixRequest(max_edits=remedy.max_edits, pixels=remedy.pixels)
        if found and (lines := list(found.of(lacking()))):
            collection.take_fixes(lines)
        total, on_found = sum(1 for _ in lacking()), found.add if found else None
        seek_fixes(collection, lacking(), total, request, remedy.timeout, execution, on_found=on_found)
        yield checked


def _is_flawed(table: Any) -> Any:
    return table["flawed"]


def _is_settled(row: CurrentRow, remedy: Remedy) -> bool:
    """Whether the stored fix is one to apply, or it is known that there is none."""
    if row["fix_json"]:
        fix = Fix.of(row)
        gives_cells = bool(fix.cells)
        return bool(fix.unique) and len(fix.lines) <= remedy.max_edits and not (remedy.pixels and gives_cells)
    has_ended = not row["fix_message"] if row["fix_sought"] else row["analysis_complete"]
    return bool(row["fix"] and has_ended) and remedy.max_edits == MAX_EDITS


def _changes(collection: Collection, folder: Path) -> dict[int, Change]:
    changes = {}
    for row in collection.rows(_is_flawed):
        found: Repair | None = None
        outcome: Any
        if row["verdict"] == Verdict.INVALID:
            outcome, message = "invalid", without_source(row["message"] or "", row["source"])
        elif row["cross_check"] == "disagreed":  # one more answer from the same engine would prove nothing
            outcome, message = "beyond_repair", flaws.cause(row)
        elif row["fix_json"] and not row["has_fix"]:
            continue  # with more time, it passes as it is
        elif row["has_fix"] and (fix := Fix.of(row)).unique:
            outcome, message, found = "mended", fix.message, repair_by(fix, puzzle_of(row))
        else:
            outcome, message = "beyond_repair", _why_no_fix(row)
        changes[row["position"]] = _change(row, folder, outcome, message, found)
    return changes


def _change(row: Row, folder: Path, outcome: Any, message: str, found: Repair | None) -> Change:
    puzzle = found.puzzle if found else entry_of(row).puzzle
    return Change(
        position=row["position"],
        source=row["source"],
        name=row["name"],
        outcome=outcome,
        message=message,
        file=folder / puzzle_file_name(row, puzzle) if puzzle else None,
        repair=found,
    )


def _verified(
    changes: dict[int, Change], checked: Checked, remedy: Remedy, execution: Execution
) -> dict[int, Change]:
    """Solve each repaired puzzle with its run's own settings. One that does not pass is beyond repair."""
    findings, own = checked.collection.findings, Settings(**next(iter(checked.settings), {}))
    settings = replace(
        own,
        timeout=max(own.timeout, remedy.timeout) if checked.settings else remedy.timeout,
        analysis_timeout=max(own.analysis_timeout, remedy.timeout),
        max_solutions=2,
        cross_check=any(each["cross_check"] for each in checked.settings),
        analyze=bool(findings.require or findings.grades),
    )

    def judge(rows: list[Row]) -> None:
        for row in rows:
            change, require = changes[row["position"]], findings.grade_at(row["position"])
            if change.repair and change.file and flaws.is_flawed(row, require):
                cause = ": ".join(filter(None, (row["verdict"], flaws.cause(row, require))))
                message = f"after its fix ({change.message}) it does not pass: {cause}"
                file = change.file.with_name(puzzle_file_name(row, change.repair.original))
                changes[row["position"]] = replace(
                    change, outcome="beyond_repair", message=message, file=file, repair=None
                )

    jobs = [
        Job(each.position, Entry(each.source, each.name, each.repair.puzzle))
        for each in changes.values()
        if each.repair
    ]
    if jobs:
        checked_engine(settings, is_local=not execution.broker)
        counts = checked.summary.counts
        work_on(
            jobs, settings, execution, judge, lambda done, _: after_verdicts(counts, fixes=len(jobs) - done)
        )
    return changes


def _why_no_fix(row: CurrentRow) -> str:
    if row["fix_json"] or row["fix_message"] or not row["fix"]:
        return row["fix_message"] or "no fix was found"
    return _needs_more_edits(row["fix"])


def _needs_more_edits(why: str) -> str:
    return Cause("too_many_lines", "{why}; raise {--max-edits}", why=why)
