"""Starting, collecting and ending a run that the cluster works on by itself."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from nonobatch.batch.execute import checked
from nonobatch.batch.intake import number_entries
from nonobatch.batch.units import Settings
from nonobatch.cluster import collector
from nonobatch.cluster.closing import end_stopped_run
from nonobatch.cluster.feeder import submit_run
from nonobatch.cluster.ledger import Ledger, check_limits, check_name
from nonobatch.cluster.status import RunStatus
from nonobatch.formats.reading import Reading
from nonobatch.results.location import public_name
from nonobatch.results.manifest import find_manifest
from nonobatch.service.execution import OnProgress, Progress, epoch_seconds
from nonobatch.service.inputs import (
    Inputs,
    OnMessage,
    PathName,
    globs,
    open_input,
    output_folder,
    refuse_to_drop_edits,
)

_log = logging.getLogger("nonobatch.cluster")


@dataclass(frozen=True, kw_only=True)
class CollectSummary:
    """A folder after `collect`: how many rows have each verdict, and whether that is all of the run."""

    folder: Path | str  # text for an s3:// URL
    counts: dict[str, int]
    complete: bool
    submitted: int  # puzzles that the run has been given so far


def submit(
    inputs: Inputs,
    *,
    broker: str,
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
    name: str | None = None,
    on_message: OnMessage | None = None,
) -> str:
    """Enqueue paths, puzzles or a table on a cluster, and return the run's id without waiting for it."""
    settings = Settings(timeout, max_solutions, engine, cross_check, analyze, analysis_timeout, fan_out)
    check_limits(checked(settings, is_local=False))
    check_name(name)
    reading = Reading(format, columns_first, only=only, ignore=globs(ignore))
    source = open_input(inputs, reading, note := on_message or _log.info)
    with Ledger.open(broker) as ledger:
        jobs = number_entries(source.entries, settings)
        run_id = submit_run(
            ledger,
            jobs,
            settings,
            epoch_seconds(deadline),
            on_message or _log.warning,
            source.unchecked,
            name,
        )
    for path in source.skipped:
        note(f"Skipped, as not a puzzle: {path}")
    return run_id


def collect(
    run_id: str,
    output: PathName,
    *,
    broker: str,
    wait: bool = False,
    overwrite: bool = False,
    progress: OnProgress | None = None,
    on_message: OnMessage | None = None,
) -> CollectSummary:
    """Move a run's finished results from Redis to a folder, or with `wait` all of them as they come."""
    path, say = output_folder(output), on_message or _log.warning
    if overwrite and (find_manifest(path) or {}).get("run_id") != run_id:  # a run never overwrites its own
        refuse_to_drop_edits(path)

    def report(status: RunStatus) -> None:
        if progress is not None:
            read = status.count("submitted")
            total = read if status.sealed else None
            progress(
                Progress(
                    counts=status.verdicts,
                    read=read,
                    total=total,
                    resumed=resumed,
                    hard=status.hard,
                    reviews=status.count("reviewing"),
                    crashes=status.count("crashes"),
                    expired_leases=status.count("expired_leases"),
                )
            )

    with (
        Ledger.open(broker) as ledger,
        collector.folder_of_run(ledger, run_id, path, overwrite, say) as folder,
    ):
        resumed = ledger.status(run_id).count("done")
        status = collector.Collector(ledger, run_id, folder, say, report).collect(wait=wait)
    return CollectSummary(
        folder=public_name(path),
        counts=dict(folder.counts),
        complete=status.finished,
        submitted=status.count("submitted"),
    )


def cancel(run_id: str, *, broker: str) -> bool:
    """Stop a run: each puzzle that has no result gets the verdict cancelled. False if it had ended."""
    with Ledger.open(broker) as ledger:
        if ledger.status(run_id).finished:
            return False
        ledger.cancel(run_id)
        end_stopped_run(ledger, run_id)
        return True


def purge(run_id: str, *, broker: str) -> int:
    """Delete all that Redis holds of a run. Returns how many of its puzzles were never collected."""
    with Ledger.open(broker) as ledger:
        status = ledger.status(run_id)
        ledger.purge(run_id)
    return max(0, status.count("submitted") - status.count("collected"))


def purge_finished(*, broker: str) -> list[str]:
    """Purge every run that has ended and whose folder is complete. Returns their ids, oldest first."""
    with Ledger.open(broker) as ledger:
        done = [run.run for run in ledger.runs() if run.is_fully_collected or "purging" in run.fields]
        for run_id in done:
            ledger.purge(run_id)
    return done


def purge_runs_of(folder: Path, broker: str) -> None:
    """Purge the run that fills this folder, and any that seeks its fixes or retries its puzzles."""
    own, place = (find_manifest(folder) or {}).get("run_id"), collector.place_of(folder)
    with Ledger.open(broker) as ledger:
        for run in ledger.runs():
            if run.run == own or (run.folder or "").startswith(f"{place} ("):
                ledger.purge(run.run)
