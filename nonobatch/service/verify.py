"""Check that every puzzle of a collection has exactly one solution, and find a fix for each of the rest."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Callable, Iterable, Iterator
from collections.abc import Collection as Sized
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import pyarrow as pa
import pyarrow.compute as pc

from nonobatch.batch.units import Job, Settings
from nonobatch.causes import Cause, prefixed, warning
from nonobatch.collection.findings import Findings, FixLine, fix_line, key_of
from nonobatch.collection.inheritance import CanStand
from nonobatch.collection.numbers import PackNumbers
from nonobatch.collection.rows import CurrentRow, FixRequest
from nonobatch.collection.store import add_fixes, record_findings
from nonobatch.collection.verification import Verification, verification_of
from nonobatch.collection.view import Collection, with_verdict
from nonobatch.editorial.fix import MAX_EDITS
from nonobatch.errors import InputError, ResultsError
from nonobatch.formats.reading import Reading
from nonobatch.results.completion import shortfall
from nonobatch.results.flaws import check_require
from nonobatch.results.location import Location, locate, public_name
from nonobatch.results.manifest import Unchecked, holds_results
from nonobatch.results.rows import entry_of
from nonobatch.results.schema import Row
from nonobatch.service.execution import Execution, OnProgress, after_verdicts, epoch_seconds, work_on
from nonobatch.service.inputs import Inputs, OnMessage, PathName, globs, open_input, output_folder
from nonobatch.service.proofreading import originals_in, proofread
from nonobatch.service.run import RunSummary, open_run
from nonobatch.tables.packed import unpacked
from nonobatch.text import counted
from nonobatch.verdict import COUNTED

if TYPE_CHECKING:
    from nonobatch.collection.earlier import EarlierPuzzles

_UNFINISHED = "their run is unfinished, so others went unchecked"
_INTERRUPTED = "their last verify was interrupted"


class Standard(NamedTuple):
    """What is asked of a collection besides uniqueness. Results folders in it keep their own findings too."""

    require: str | None = None
    strict: bool = False
    earlier: EarlierPuzzles | None = None


class Checked(NamedTuple):
    collection: Collection
    summary: RunSummary
    settings: list[dict[str, Any]]  # of the results folders that were input
    is_own: bool  # this command has made or resumed the folder and holds its lock, so it may store fixes


def verify(
    inputs: Inputs,
    output: PathName | None = None,
    *,
    require: str | None = None,
    against: PathName | Iterable[PathName] = (),
    original: PathName | Iterable[PathName] = (),
    strict: bool = False,
    timeout: float = Settings.timeout,
    max_solutions: int = Settings.max_solutions,
    engine: str = Settings.engine,
    cross_check: bool = False,
    analyze: bool = True,
    analysis_timeout: float = Settings.analysis_timeout,
    fan_out: int = Settings.fan_out,
    format: str | None = None,
    columns_first: bool = False,
    only: Sized[str] = (),
    ignore: str | Iterable[str] = (),
    deadline: datetime | timedelta | None = None,
    broker: str | None = None,
    name: str | None = None,
    jobs: int | None = None,
    memory_limit: int | str | None = None,
    overwrite: bool = False,
    progress: OnProgress | None = None,
    on_message: OnMessage | None = None,
) -> Verification:
    """Run the puzzles, and pass them only if each is proven unique and of grade `require` or easier.

    A puzzle that repeats one in the files, folders or results folders `against` gets a warning.
    With `original`, a puzzle that equals none of those fails, as do wrong answers.
    A file that could hold a puzzle and was not looked into fails, unless a glob in `ignore` matches it.
    With `strict`, any skipped file fails, unless it is a README, a licence, hidden or our own output.
    The other arguments are those of `run`. Without `output`, the results are not kept.
    """
    check_require(require)
    if require and not analyze:
        raise InputError(Cause("bad_option", "{--require} needs the grades that {--no-analyze} leaves out"))
    settings = Settings(timeout, max_solutions, engine, cross_check, analyze, analysis_timeout, fan_out)
    reading = Reading(format, columns_first, only=only, ignore=globs(ignore))
    execution = Execution(broker, name, jobs, memory_limit, epoch_seconds(deadline), progress, on_message)
    path = None if output is None else output_folder(output)
    standard = Standard(require, strict, earlier_puzzles(against, reading, execution, output))
    if original:
        own = replace(execution, broker=None, name=None, progress=None)
        as_originals = Reading(None, columns_first, is_original=True)
        with checking(original, Standard(), Settings(timeout), as_originals, own) as checked:
            reading = reading._replace(originals=originals_in(checked.collection, execution.say))
    stands_as_it_is = output is None and not (only or original) and settings == Settings(analyze=True)
    with checking(
        inputs,
        standard,
        settings,
        reading,
        execution,
        path,
        overwrite,
        is_analysed if stands_as_it_is else None,
    ) as (collection, summary, _, is_own):
        seek_required_fixes(collection, settings, execution, is_locked=is_own, stores=is_own)
        found = verification_of(collection, PackNumbers(reading))
        failure = found.failure or (_left_in_input(collection) if is_own else None)
    return replace(
        found,
        failure=failure,
        folder=None if output is None else summary.folder,
        input_unfinished=summary.input_unfinished,
        resumed=summary.resumed,
        seconds=summary.seconds,
        skipped=summary.skipped,
        strict=strict,
    )


def _left_in_input(collection: Collection) -> str | None:
    """A resumed folder may hold fixes and edits, which do not make the input pass."""

    def is_changed_flaw(table: Any) -> Any:
        return pc.and_(pc.is_valid(table["change"]), pc.is_in(table["position"], collection.flawed_as_run))

    if not (collection.history.stacks and (changed := collection.count(is_changed_flaw))):
        return None
    return (
        f"the input still has {counted(changed, 'flawed puzzle')} that only the results folder has changed "
        f"(`nonobatch repair {shlex.quote(str(collection.folder))} -o fixed/` writes the changes as files)"
    )


def is_analysed(collection: Collection) -> bool:
    return bool(collection.manifest["settings"].get("analyze"))


def warn_of_failure(collection: Collection, execution: Execution) -> None:
    """For a command that goes on with the puzzles of a collection that failed for another reason."""
    if (failure := collection.findings.failure) and failure != _UNFINISHED:  # that has its own warning
        execution.say(warning(prefixed("these puzzles failed verify, since ", failure)))


def earlier_puzzles(
    against: PathName | Iterable[PathName], reading: Reading, execution: Execution, own: PathName | None
) -> EarlierPuzzles | None:
    if not against:
        return None
    from nonobatch.collection.earlier import EarlierPuzzles  # here, because it imports NumPy

    return EarlierPuzzles(against, execution.say, own, reading.columns_first)


def sole_results_folder(inputs: Inputs) -> str | None:
    only = inputs[0] if isinstance(inputs, list | tuple) and len(inputs) == 1 else inputs
    return name if isinstance(only, str | os.PathLike) and holds_results(name := os.fspath(only)) else None


@contextmanager
def checking(
    inputs: Inputs,
    standard: Standard,
    settings: Settings,
    reading: Reading,
    execution: Execution,
    output: Location | None = None,
    overwrite: bool = False,
    can_stand: CanStand | None = None,
) -> Iterator[Checked]:
    """Any input as a collection, in which every puzzle has its row. With no `output`, it is temporary.

    `can_stand` says whether the rows of a results folder in the input are good enough as they are. If so,
    they are not solved again. If that folder is the only input, it is read in place.
    """
    source = open_input(inputs, reading, execution.say, output, can_stand)
    if reading.originals:
        entries = map(unpacked, source.entries)
        source = source._replace(entries=proofread(entries, reading.originals, execution.say))
    inherited, name = source.inheritance, sole_results_folder(inputs)
    # If two engines disagreed on a puzzle, solving it again with only one of them would settle nothing.
    inherited.keeps_disagreements = not settings.cross_check
    own_settings = [manifest["settings"] for manifest in inherited.folders.values()]
    for folder, manifest in inherited.folders.items():
        if standard.require is None and (grade := manifest.get("require")):
            held = "{folder} was verified with {--require:{grade}}, so that applies here too."
            execution.say(Cause("grade_kept", held, folder=folder, grade=grade))
    if name and can_stand and can_stand(collection := Collection(name)):
        began, counts = time.monotonic(), collection.verdicts()
        is_unfinished = source.is_unfinished or bool(shortfall(name, collection.count_as_run()))
        collection.hold_to(_findings(collection, collection.findings, standard, is_unfinished))
        summary = RunSummary(
            public_name(collection.folder),
            counts,
            seconds=time.monotonic() - began,
            input_unfinished=is_unfinished,
        )
        yield Checked(collection, summary, own_settings, False)
        return
    with ExitStack() as stack:
        path = output or locate(stack.enter_context(TemporaryDirectory(prefix="nonobatch-")))
        run = stack.enter_context(open_run(path, settings, execution, overwrite))
        # Mark the folder as failed until its findings are stored, so that it cannot pass after a kill.
        is_at_stake = bool(standard.strict or standard.earlier or inherited.folders)
        if not run.folder.counts:
            record_findings(
                run.folder, Findings(standard.require, failure=_INTERRUPTED if is_at_stake else None)
            )
        summary = run.fill(source)
        if standard.earlier:
            run.folder.record(failure=_INTERRUPTED)
        record_findings(
            run.folder, _findings(Collection(path), inherited.findings, standard, source.is_unfinished)
        )
        collection = Collection(path)
        if collection.count_as_run() != sum(summary.counts.values()):  # a lost row could hide a flaw
            raise ResultsError(f"another process changed {path} while it was being read")
        fixes = [
            line
            for line in inherited.fixes
            if line["require"] == collection.findings.grade_at(line["position"])
            and key_of(line) not in collection.fixes
        ]
        add_fixes(collection, fixes)
        collection.take_fixes(fixes)
        yield Checked(collection, summary, own_settings, True)


def _findings(
    collection: Collection, inherited: Findings, standard: Standard, is_unfinished: bool
) -> Findings:
    findings = replace(inherited, require=standard.require, grades=[]) if standard.require else inherited
    repeats = standard.earlier.repeats_in(collection) if standard.earlier else {}
    failure = _failure(collection.unchecked, standard.strict, is_unfinished)
    return replace(findings, failure=failure or inherited.failure, repeats=inherited.repeats | repeats)


def _failure(unchecked: Unchecked, strict: bool, is_unfinished: bool) -> str | None:
    """Why a collection fails even if each of its puzzles passes."""
    if is_unfinished:
        return _UNFINISHED
    if unchecked.unopened or not strict or unchecked.unrecognized == 0:
        return unchecked.failure()
    if unchecked.unrecognized is None:
        return Cause("strict", "their run did not record what it skipped ({--strict})")
    return Cause(
        "strict", "{--strict} does not allow {files}", files=counted(unchecked.unrecognized, "skipped file")
    )


def seek_required_fixes(
    collection: Collection,
    settings: Settings,
    execution: Execution,
    positions: Sized[int] | None = None,
    *,
    is_locked: bool = False,
    stores: bool = True,
) -> set[int]:
    """Find the fixes that the collection's grades call for. Returns the positions that got a new one."""

    def lacks_fix(table: Any) -> Any:
        needs_one = pc.and_(
            pc.and_(table["flawed"], pc.is_valid(table["require"])), with_verdict(COUNTED)(table)
        )
        if positions is not None:
            needs_one = pc.and_(needs_one, pc.is_in(table["position"], pa.array(positions, pa.int64())))
        return pc.and_not(needs_one, table["fix_sought"])

    if not (collection.findings.require or collection.findings.grades):
        return set()
    lines = seek_fixes(
        collection,
        collection.rows(lacks_fix),
        collection.count(lacks_fix),
        FixRequest(max_edits=MAX_EDITS, pixels=False),
        min(settings.timeout, settings.analysis_timeout),
        execution,
        on_found=(lambda rows: add_fixes(collection, list(map(fix_line, rows)))) if stores else None,
        is_locked=is_locked,
    )
    return {line["position"] for line in lines if line["fix_json"]}


def seek_fixes(
    collection: Collection,
    rows: Iterable[CurrentRow],
    total: int,
    request: FixRequest,
    seconds: float,
    execution: Execution,
    *,
    on_found: Callable[[list[CurrentRow]], None] | None = None,
    is_locked: bool = False,
) -> list[FixLine]:
    """Queue a search for each row's fix, and make the collection show what they find."""
    lines: list[FixLine] = []

    def job(row: CurrentRow) -> Job:
        asked: CurrentRow = row | {"fix_request": request, "cpu_seconds": 0.0}
        return Job(row["position"], entry_of(row), row["duplicate_of"], row=asked)

    def store(answers: list[Row]) -> None:
        found = cast("list[CurrentRow]", answers)
        lines.extend(map(fix_line, found))
        if on_found and (ended := [row for row in found if row["fix_sought"]]):
            on_found(ended)

    if total:
        counts = collection.verdicts()
        work_on(
            map(job, rows),
            Settings(timeout=seconds, analyze=True),
            execution,
            store,
            lambda done, _: after_verdicts(counts, fixes=total - done),
            (collection.folder, "fixes") if is_locked else None,
        )
        collection.take_fixes(lines)
    return lines
