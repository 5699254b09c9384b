"""`run --broker`: feed a run as it drains, collect it, and pick it up again after a kill."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain

from nonobatch.batch.spool import Spool
from nonobatch.batch.units import Job, Settings
from nonobatch.cluster.closing import end_stopped_run
from nonobatch.cluster.collector import Collector, collector_lease, place_of
from nonobatch.cluster.feeder import ID_SIZE, short_id
from nonobatch.cluster.ledger import Ledger, UnknownRun, new_run_id
from nonobatch.cluster.migration import LateCheck
from nonobatch.cluster.status import RunStatus
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.manifest import Unchecked


def run_on_cluster(
    ledger: Ledger,
    jobs: Iterator[Job],
    settings: Settings,
    folder: ResultsFolder,
    *,
    name: str | None,
    deadline: float | None,
    unchecked: Unchecked,
    on_status: Callable[[RunStatus], None],
    on_message: Callable[[str], None],
) -> None:
    """Give a row to each job, these being the ones that the folder lacks. The run is then purged."""
    ledger.store.outlast_outages(on_message)
    with closing(Spool[Job]()) as in_redis:
        if (earlier := _earlier_run(ledger, folder)) is not None:
            run, late_check = earlier.run, LateCheck()
            with collector_lease(ledger, run, folder):
                first_new = _check_submitted(ledger, earlier, jobs, folder, in_redis, late_check)
                jobs = chain([first_new] if first_new else [], jobs)
                ledger.resume(run, deadline, has_grown=first_new is not None)
                if first_new is not None:
                    folder.reopen()
                status = ledger.status(run)
                collector = Collector(ledger, run, folder, on_message, on_status, late_check)
                if not status.stop and folder.counts.total() >= status.count("collected"):
                    on_message(f"Picking up run {run} again.")
                    return collector.feed_and_collect(jobs, unchecked)
                # This run cannot finish the folder: it has stopped, or the folder has lost rows that Redis
                # has freed. Keep its results, and give the other puzzles to a new run.
                cut_short_from = status.time("stopped_at")
                if status.stop and deadline is not None and deadline <= time.time():
                    # With no time to solve anything again, whatever the run has proven must be kept.
                    end_stopped_run(ledger, run)
                    cut_short_from = None
                collector.keep_results_before(cut_short_from)
                ledger.purge(run)
            jobs = chain((job for job in in_redis.drain() if job.position not in folder), jobs)

        if (first := next(jobs, None)) is None:
            return None
        run = new_run_id()
        _mention_replaced_runs(ledger, folder, on_message)
        folder.reopen()
        folder.bind(run)
        ledger.create(run, settings, deadline, name, even_if_full=True)  # so that it can be seen and stopped
        on_message(f"Started run {run} on the cluster.")
        with collector_lease(ledger, run, folder):
            collector = Collector(ledger, run, folder, on_message, on_status)
            return collector.feed_and_collect(chain([first], jobs), unchecked)


def _earlier_run(ledger: Ledger, folder: ResultsFolder) -> RunStatus | None:
    """The folder's run, if Redis still has it."""
    try:
        status = ledger.status(folder.run_id or "")
    except UnknownRun:
        return None
    if "purging" in status.fields:
        ledger.purge(status.run)
        return None
    return status


def _check_submitted(
    ledger: Ledger,
    status: RunStatus,
    jobs: Iterator[Job],
    folder: ResultsFolder,
    in_redis: Spool[Job],
    late_check: LateCheck,
) -> Job | None:
    """Move the jobs that the run has to `in_redis`, refusing any that changed. Returns the next job."""
    ids = ledger.ids(status.run)
    submitted, seen = len(ids) // ID_SIZE, len(folder.fingerprints())
    for job in jobs:
        if job.position >= submitted:
            return job
        stored = ids[job.position * ID_SIZE : (job.position + 1) * ID_SIZE]
        # An id is zeros if the folder had that row at the time.
        if any(stored) and stored != short_id(job) and not late_check.accepts(job, stored):
            raise folder.other_input(
                f"{job.entry.source or f'puzzle {job.entry.name}'} has changed since it was submitted"
            )
        in_redis.push(job)
        seen = max(seen, job.position + 1)
    if seen < submitted:
        raise folder.other_input(f"it was given {submitted:,} puzzles or more, and this input has {seen:,}")
    return None


def _mention_replaced_runs(ledger: Ledger, folder: ResultsFolder, on_message: Callable[[str], None]) -> None:
    for status in ledger.runs():
        if status.folder == place_of(folder.path):
            on_message(
                f"This folder's earlier run is still in Redis. To free it: nonobatch purge {status.run}"
            )
