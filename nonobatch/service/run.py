"""A whole run, from its input to a results folder, on local processes or on the cluster."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from nonobatch.batch.execute import checked
from nonobatch.batch.intake import number_entries, unfinished_jobs
from nonobatch.batch.units import Job, Settings
from nonobatch.causes import Cause
from nonobatch.errors import ResultsError
from nonobatch.formats.reading import Reading
from nonobatch.local.saved_verdicts import SavedVerdicts
from nonobatch.results.folder import PartBuffer, ResultsFolder
from nonobatch.results.location import Location, public_name
from nonobatch.results.manifest import WORKING_FOLDER, Unchecked
from nonobatch.service.execution import Execution, OnProgress, Progress, epoch_seconds
from nonobatch.service.inputs import (
    Inputs,
    OnMessage,
    OpenInput,
    PathName,
    globs,
    open_input,
    output_folder,
    refuse_to_drop_edits,
)
from nonobatch.system import processor_name, usable_cores

if TYPE_CHECKING:
    from nonobatch.cluster.ledger import Ledger


@dataclass(frozen=True)
class RunSummary:
    """A finished run: its results folder, and how many rows have each verdict that occurs."""

    folder: Path | str  # text for an s3:// URL
    counts: dict[str, int]
    _: KW_ONLY
    # These describe one call, not the results, so two summaries of the same results are equal.
    resumed: int = field(default=0, compare=False, repr=False)  # rows that the folder had already
    seconds: float = field(default=0.0, compare=False, repr=False)
    skipped: tuple[str, ...] = field(default=(), compare=False, repr=False)  # files that are not puzzles
    # Whether the input has a results folder that holds only a part of its own run.
    input_unfinished: bool = field(default=False, compare=False, repr=False)
    # How many files were skipped, here or by the run of a results folder that is input; and how many of
    # them are no README, licence, hidden file or output of ours (None if such a folder does not say).
    unchecked: int = field(default=0, compare=False, repr=False)
    unrecognized: int | None = field(default=0, compare=False, repr=False)
    unopened: int = field(default=0, compare=False, repr=False)  # those of them that `verify` fails on


def run(
    inputs: Inputs,
    output: PathName,
    *,
    timeout: float = Settings.timeout,
    max_solutions: int = Settings.max_solutions,
    engine: str = Settings.engine,
    cross_check: bool = False,
    analyze: bool = False,
    analysis_timeout: float = Settings.analysis_timeout,
    fan_out: int = Settings.fan_out,
    format: str | None = None,
    columns_first: bool = False,
    only: Collection[str] = (),
    ignore: str | Iterable[str] = (),
    deadline: datetime | timedelta | None = None,
    broker: str | None = None,
    name: str | None = None,
    jobs: int | None = None,
    memory_limit: int | str | None = None,
    overwrite: bool = False,
    progress: OnProgress | None = None,
    on_message: OnMessage | None = None,
) -> RunSummary:
    """Solve paths, puzzles or a table into a results folder, or resume it: locally, or on a cluster.

    `progress` is called as the run advances, and `on_message` with each line that the command would print.
    """
    path = output_folder(output)
    settings = Settings(timeout, max_solutions, engine, cross_check, analyze, analysis_timeout, fan_out)
    execution = Execution(broker, name, jobs, memory_limit, epoch_seconds(deadline), progress, on_message)
    source = open_input(
        inputs, Reading(format, columns_first, only=only, ignore=globs(ignore)), execution.say, path
    )
    with open_run(path, settings, execution, overwrite) as opened:
        return opened.fill(source)


@contextmanager
def open_run(path: Location, settings: Settings, execution: Execution, overwrite: bool) -> Iterator[Run]:
    """All that can be refused is refused before the folder is opened, since `overwrite` empties it."""
    checked(settings, is_local=not execution.broker)
    if overwrite:
        refuse_to_drop_edits(path)
    with ExitStack() as stack:
        ledger = None
        if execution.broker:
            from nonobatch.cluster.ledger import Ledger, check_limits, check_name

            check_name(execution.name)
            check_limits(settings)
            ledger = stack.enter_context(Ledger.open(execution.broker))
        folder = ResultsFolder(path, settings, overwrite=overwrite, on_message=execution.say)
        yield Run(stack.enter_context(folder), settings, execution, ledger)


class Run:
    """A locked results folder, and the queue that fills it."""

    def __init__(
        self, folder: ResultsFolder, settings: Settings, execution: Execution, ledger: Ledger | None
    ) -> None:
        self.folder = folder
        self._settings = settings
        self._execution = execution
        self._ledger = ledger
        self._resumed = folder.counts.total()
        self._read = 0
        self._total: int | None = None
        self._crashes = self._expired_leases = 0

    def fill(self, source: OpenInput) -> RunSummary:
        """Give every puzzle that lacks one a row in the folder."""
        folder, inheritance, began = self.folder, source.inheritance, time.monotonic()
        if self._resumed:
            self._execution.say(f"Checking the {self._resumed:,} results in {folder.path} against the input.")
        elif folder.run_id is None:
            folder.record(**{WORKING_FOLDER: inheritance.working_folder})
        unfinished = unfinished_jobs(self._jobs(source), folder)
        first = next(unfinished, None)
        # Only Redis knows whether the rows that a cluster has delivered so far are all of its run.
        if (
            self._ledger is None
            and folder.run_id is not None
            and (first is not None or not folder.is_complete)
        ):
            template = (
                "{path} belongs to cluster run {run}; "
                "carry on with {--broker}, or start again with {--overwrite}"
            )
            raise ResultsError(Cause("cluster_run", template, path=str(folder.path), run=folder.run_id))
        if self._ledger is not None:
            self._solve_on_cluster(
                chain([first] if first else [], unfinished), self._ledger, source.unchecked
            )
        elif first is not None:
            folder.reopen()
            self._record_hardware(processor_name(), self._execution.jobs or usable_cores())
            self._solve_locally(chain([first], unfinished))
        if inheritance.folders:  # only now is it known whether they all share one working folder
            folder.record(**{WORKING_FOLDER: inheritance.working_folder})
        folder.finish(self._read, source.unchecked)
        self._report(folder.counts)
        return RunSummary(
            public_name(folder.path),
            dict(folder.counts),
            resumed=self._resumed,
            seconds=time.monotonic() - began,
            skipped=tuple(source.skipped),
            input_unfinished=source.is_unfinished,
            unchecked=source.unchecked.files,
            unrecognized=source.unchecked.unrecognized,
            unopened=source.unchecked.unopened,
        )

    def _jobs(self, source: OpenInput) -> Iterator[Job]:
        for job in number_entries(source.entries, self._settings):
            self._read += 1
            if (row := source.inheritance.row) is None:
                yield job
            else:
                yield job._replace(row=row | {"position": job.position, "duplicate_of": job.duplicate_of})
        self._total = self._read

    def _solve_locally(self, jobs: Iterator[Job]) -> None:
        saved = SavedVerdicts(self.folder.storage, self._settings)
        results = self._execution.solve_locally(jobs, self._settings, saved=saved, on_crash=self._count_crash)
        counts, buffer = self.folder.counts.copy(), PartBuffer(self.folder.write_part)
        hard: set[int] = set()  # positions
        reviews: set[int] = set()
        try:
            with closing(results):
                for result in results:
                    buffer.add(rows := result.all_rows, result.branch_rows)
                    if buffer.is_due:
                        buffer.flush()
                    counts.update(rows.column("verdict"))
                    hard.update([job.position for job in result.hard])
                    reviews.update([review.row["position"] for review in result.reviews])
                    if hard or reviews:
                        finished = {row["position"] for row in result.rows}
                        reviews -= finished
                        hard -= finished | {review.row["position"] for review in result.reviews}
                    self._report(counts, len(hard), len(reviews))
        finally:
            buffer.flush()

    def _solve_on_cluster(self, jobs: Iterator[Job], ledger: Ledger, unchecked: Unchecked) -> None:
        from nonobatch.cluster.attached import run_on_cluster
        from nonobatch.cluster.status import RunStatus

        slots = {0}

        def report(status: RunStatus) -> None:
            counts = self.folder.counts
            slots.add(status.slots)
            self._crashes, self._expired_leases = status.count("crashes"), status.count("expired_leases")
            # Some of the hard puzzles may have been collected since the status was read.
            self._report(
                counts, min(status.hard, max(0, self._read - counts.total())), status.count("reviewing")
            )
            if self._execution.is_cancelled and not (status.stop or status.finished):
                ledger.cancel(status.run)

        run_on_cluster(
            ledger,
            jobs,
            self._settings,
            self.folder,
            name=self._execution.name,
            deadline=self._execution.deadline,
            unchecked=unchecked,
            on_status=report,
            on_message=self._execution.say,
        )
        if max(slots) and self.folder.counts.total() > self._resumed:
            self._record_hardware(None, max(slots))  # the workers' processors are not known here

    def _record_hardware(self, processor: str | None, processes: int) -> None:
        """A run that is resumed elsewhere has several entries."""
        used, entry = (
            self.folder.manifest.get("hardware", []),
            {"processor": processor, "processes": processes},
        )
        if entry not in used:
            self.folder.record(hardware=[*used, entry])

    def _count_crash(self) -> None:
        self._crashes += 1

    def _report(self, counts: Counter[str], hard: int = 0, reviews: int = 0) -> None:
        progress = Progress(
            counts=dict(counts),
            read=self._read,
            total=self._total,
            resumed=self._resumed,
            hard=hard,
            reviews=reviews,
            crashes=self._crashes,
            expired_leases=self._expired_leases,
        )
        self._execution.report(progress)
