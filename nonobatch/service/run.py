"""A whole run, from its input to a results folder, on local processes or on the cluster."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from nonobatch.batch.execute import checked
from nonobatch.batch.intake import number_entries
from nonobatch.batch.memory import limit_for
from nonobatch.batch.resume import unfinished_jobs
from nonobatch.batch.units import Job, Settings
from nonobatch.errors import InputError, ResultsError
from nonobatch.formats.reading import Reading
from nonobatch.kernels import COMPILING
from nonobatch.local.pool import solve_locally
from nonobatch.local.saved_verdicts import SavedVerdicts
from nonobatch.results.folder import PartBuffer, ResultsFolder
from nonobatch.results.location import public_name
from nonobatch.results.manifest import Unchecked
from nonobatch.service.inputs import Inputs, OnMessage, PathName, open_input, output_folder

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


@dataclass(frozen=True, kw_only=True)
class Progress:
    """How far a run has come at one moment."""

    counts: dict[str, int]  # of finished puzzles, by verdict
    read: int = 0  # puzzles read so far
    total: int | None = None  # known once the input has been read to its end
    resumed: int = 0  # finished before this call began; `counts` includes them
    hard: int = 0  # unfinished puzzles that a first try left undecided
    reviews: int = 0  # puzzles that have their verdict, and wait for their cross-check or analysis
    crashes: int = 0  # processes that died at work on the run; their work is done again
    expired_leases: int = 0  # times that work was taken back from a silent worker

    @property
    def done(self) -> int:
        return sum(self.counts.values())


OnProgress = Callable[[Progress], None]


class Cancel(Exception):
    """Raised by a `progress` callback, it ends the run with a `cancelled` row for each unfinished puzzle."""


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
    # All that can be refused is refused before the folder is opened, since `overwrite` empties it.
    path = output_folder(output)
    settings = Settings(timeout, max_solutions, engine, cross_check, analyze, analysis_timeout, fan_out)
    checked(settings, is_local=not broker)
    if jobs is not None and jobs < 1:
        raise InputError(f"at least 1 process is needed, not {jobs}")
    limit_for(memory_limit, 1)
    say = on_message or (lambda _: None)
    if broker and memory_limit is not None:
        say("--memory-limit has no effect with --broker: give it to the cluster's workers.")
    source = open_input(inputs, Reading(format, columns_first, only=only), say, path)
    with ExitStack() as stack:
        ledger = None
        if broker:
            from nonobatch.cluster.ledger import Ledger, check_limits, check_name

            check_name(name)
            check_limits(settings)
            ledger = stack.enter_context(Ledger.open(broker))
        folder = stack.enter_context(ResultsFolder(path, settings, overwrite=overwrite, on_message=say))
        work = _Run(
            folder, settings, source.unchecked, epoch_seconds(deadline), progress or (lambda _: None), say
        )
        work.fill(number_entries(source.entries, settings), ledger, name, jobs, memory_limit)
    return RunSummary(
        public_name(path),
        dict(folder.counts),
        resumed=work.resumed,
        seconds=time.monotonic() - work.began,
        skipped=tuple(source.skipped),
        input_unfinished=source.is_unfinished,
        unchecked=source.unchecked.files,
        unrecognized=source.unchecked.unrecognized,
    )


def epoch_seconds(deadline: datetime | timedelta | None) -> float | None:
    if isinstance(deadline, timedelta):
        return time.time() + deadline.total_seconds()
    return None if deadline is None else deadline.timestamp()


class _Run:
    def __init__(
        self,
        folder: ResultsFolder,
        settings: Settings,
        unchecked: Unchecked,
        deadline: float | None,
        on_progress: OnProgress,
        on_message: OnMessage,
    ) -> None:
        self.resumed = folder.counts.total()
        self.began = time.monotonic()
        self._folder = folder
        self._settings = settings
        self._unchecked = unchecked
        self._deadline = deadline
        self._on_progress = on_progress
        self._on_message = on_message
        self._read = 0
        self._total: int | None = None
        self._is_cancelled = False
        self._crashes = self._expired_leases = 0

    def fill(
        self,
        jobs: Iterable[Job],
        ledger: Ledger | None,
        name: str | None,
        processes: int | None,
        memory_limit: int | str | None,
    ) -> None:
        """Give every job that lacks one a row in the folder."""
        folder = self._folder
        if self.resumed:
            self._on_message(f"Checking the {self.resumed:,} results in {folder.path} against the input.")
        unfinished = unfinished_jobs(self._counted(jobs), folder)
        first = next(unfinished, None)
        # Only Redis knows whether the rows that a cluster has delivered so far are all of its run.
        if ledger is None and folder.run_id is not None and (first is not None or not folder.is_complete):
            raise ResultsError(
                f"{folder.path} belongs to cluster run {folder.run_id}; "
                "carry on with --broker, or start again with --overwrite"
            )
        if ledger is not None:
            self._solve_on_cluster(unfinished if first is None else chain([first], unfinished), ledger, name)
        elif first is not None:
            folder.reopen()
            self._solve_locally(chain([first], unfinished), processes, memory_limit)
        folder.finish(self._read, self._unchecked)
        self._report(folder.counts)

    def _counted(self, jobs: Iterable[Job]) -> Iterator[Job]:
        for job in jobs:
            self._read += 1
            yield job
        self._total = self._read

    def _solve_locally(
        self, jobs: Iterator[Job], processes: int | None, memory_limit: int | str | None
    ) -> None:
        results = solve_locally(
            jobs,
            self._settings,
            processes=processes,
            memory_limit=memory_limit,
            deadline=self._deadline,
            on_compile=lambda: self._on_message(COMPILING),
            saved=SavedVerdicts(self._folder.storage, self._settings),
            on_crash=self._count_crash,
            is_cancelled=lambda: self._is_cancelled,
        )
        counts, buffer = self._folder.counts.copy(), PartBuffer(self._folder)
        hard: set[int] = set()  # positions
        reviews: set[int] = set()
        try:
            with closing(results):
                for result in results:
                    buffer.add(result.rows, result.branch_rows)
                    if buffer.is_due:
                        buffer.flush()
                    counts.update([row["verdict"] for row in result.rows])
                    hard.update([job.position for job in result.hard])
                    reviews.update([review.row["position"] for review in result.reviews])
                    if hard or reviews:
                        finished = {row["position"] for row in result.rows}
                        reviews -= finished
                        hard -= finished | {review.row["position"] for review in result.reviews}
                    self._report(counts, len(hard), len(reviews))
        finally:
            buffer.flush()

    def _solve_on_cluster(self, jobs: Iterator[Job], ledger: Ledger, name: str | None) -> None:
        from nonobatch.cluster.attached import run_on_cluster
        from nonobatch.cluster.status import RunStatus

        def report(status: RunStatus) -> None:
            counts = self._folder.counts
            self._crashes, self._expired_leases = status.count("crashes"), status.count("expired_leases")
            # Some of the hard puzzles may have been collected since the status was read.
            self._report(
                counts, min(status.hard, max(0, self._read - counts.total())), status.count("reviewing")
            )
            if self._is_cancelled and not (status.stop or status.finished):
                ledger.cancel(status.run)

        run_on_cluster(
            ledger,
            jobs,
            self._settings,
            self._folder,
            name=name,
            deadline=self._deadline,
            unchecked=self._unchecked,
            on_status=report,
            on_message=self._on_message,
        )

    def _count_crash(self) -> None:
        self._crashes += 1

    def _report(self, counts: Counter[str], hard: int = 0, reviews: int = 0) -> None:
        progress = Progress(
            counts=dict(counts),
            read=self._read,
            total=self._total,
            resumed=self.resumed,
            hard=hard,
            reviews=reviews,
            crashes=self._crashes,
            expired_leases=self._expired_leases,
        )
        try:
            self._on_progress(progress)
        except Cancel:
            self._is_cancelled = True
