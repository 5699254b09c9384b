"""Runs whose rows go to the caller and not to a results folder, such as the search for fixes."""

from __future__ import annotations

import json
import socket
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain

from nonobatch.batch.spool import Spool
from nonobatch.batch.units import Job, Row, Settings
from nonobatch.cluster.feeder import Feeder, Follower, feeder_heartbeat
from nonobatch.cluster.ledger import Ledger, check_limits, new_run_id
from nonobatch.cluster.store import Store
from nonobatch.errors import BrokerError
from nonobatch.results.folder import PART_ROWS
from nonobatch.results.rows import row_of

BATCH_SECONDS = 1.0  # between lists of rows, since the caller writes each one to disk; also the longest pause

# A row that a killed client left in Redis answers a job only if the two agree in all of these.
_QUESTION = (
    *("position", "source", "name", "warning", "metadata", "duplicate_of", "title", "author", "copyright"),
    *("puzzle_id", "row_colors", "column_colors", "palette", "background", "givens", "goal"),
    *("require", "version"),
)


def solve_on_cluster(
    ledger: Ledger,
    jobs: Iterable[Job],
    settings: Settings,
    *,
    name: str,
    place: str | None,
    deadline: float | None,
    is_cancelled: Callable[[], bool],
    on_message: Callable[[str], None],
) -> Generator[list[Row], None, None]:
    """At least one row for each job, as they come. An empty list at each idle poll lets the caller keep time.

    The jobs' positions must ascend. Rows leave Redis when the next list is asked for, so store them first.
    `place` names where they are stored, and the caller must hold that place's lock: any run that Redis
    has for it is taken for a killed client's, and is purged once its finished rows have been used.
    """
    check_limits(settings)
    ledger.store.outlast_outages(on_message)
    remaining = iter(jobs)
    with closing(Spool[Job]()) as unanswered:
        if place is not None:
            yield from _use_earlier_runs(ledger, place, settings, remaining, unanswered)
        remaining = chain(unanswered.drain(), remaining)
        if (first := next(remaining, None)) is None:
            return
        run, place = new_run_id(), place or f"a command on {socket.gethostname()}"
        try:
            ledger.create(run, settings, deadline, name, folder=place, even_if_full=True)
            feeder = Feeder(ledger, run, chain([first], remaining), with_ids=False)
            with feeder_heartbeat(ledger, run):
                yield from _SideRun(ledger, run, on_message).batches(place, feeder, is_cancelled)
        except BaseException:
            # On a new connection, so that Ctrl-C does not wait for a Redis that is away.
            with Ledger(Store(ledger.store.broker)) as own, suppress(BrokerError):
                own.purge(run)
            raise
        ledger.purge(run)


class _SideRun(Follower):
    def batches(self, place: str, feeder: Feeder, is_cancelled: Callable[[], bool]) -> Iterator[list[Row]]:
        ledger, run = self._ledger, self._run
        collected, due_at = 0, 0.0
        while True:
            if is_cancelled():
                ledger.cancel(run)
            status = ledger.status(run)
            is_over = feeder.is_done and status.finished
            if is_over and not self.has_more_coming():
                return
            more = self.tend(status, feeder)
            waiting = status.count("done") - collected
            is_due = is_over or feeder.is_blocked or waiting >= PART_ROWS or time.monotonic() >= due_at
            receipts: list[str] = []
            rows: list[Row] = []
            for receipt, committed, _ in ledger.uncollected(run) if is_due else ():
                receipts.append(receipt)
                rows += committed
                if len(rows) >= PART_ROWS:
                    break
            yield rows
            if receipts:
                collected = min(collected + len(rows), status.count("submitted"))
                ledger.trim(run, receipts, place, collected)
                due_at = time.monotonic() + BATCH_SECONDS
            if not (more or is_over or len(rows) >= PART_ROWS):
                self.pause(BATCH_SECONDS)


def _use_earlier_runs(
    ledger: Ledger, place: str, settings: Settings, jobs: Iterator[Job], unanswered: Spool[Job]
) -> Iterator[list[Row]]:
    """Yield their rows that answer a job, and purge them. Other jobs read on the way go to `unanswered`."""
    earlier = [status for status in ledger.runs() if status.readable and status.folder == place]
    left: dict[int, Row] = {}
    for status in earlier:
        if status.settings == settings:
            # Rows that come after a stop may be cut short, and a deadline may pass while these are read.
            stopped_at = status.time("stopped_at") or status.time("deadline")
            for _, rows, _ in ledger.uncollected(status.run, stopped_at):
                left |= {row["position"]: row for row in rows}
    answers, last = [], max(left, default=-1)
    for job in jobs if left else ():
        asked = job.row or row_of(job.position, job.entry) | {"duplicate_of": job.duplicate_of}
        if (row := left.get(job.position)) and row["puzzle_id"] and _question(row) == _question(asked):
            answers.append(row)
        else:
            unanswered.push(job)
        if job.position >= last:
            break
    if answers:
        yield answers
    for status in earlier:
        ledger.purge(status.run)


def _question(row: Row) -> str:
    """As JSON, since a row that has been through Redis has lists for tuples."""
    return json.dumps([row.get(key) for key in _QUESTION], sort_keys=True)
