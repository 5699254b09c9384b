"""Moving results from Redis to a folder.

Rows leave Redis only after their part is safely stored, and the folder drops rows whose positions it
has. So a collector may die at any step, and Redis may deliver a row twice, and each is stored once.
"""

from __future__ import annotations

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nonobatch.batch.encoding import FORMAT
from nonobatch.batch.units import Job
from nonobatch.cluster.feeder import Feeder, Follower, feeder_heartbeat, repeating
from nonobatch.cluster.ledger import Ledger, UnknownRun
from nonobatch.cluster.migration import LateCheck, mark_unknown_metadata
from nonobatch.cluster.status import RunStatus
from nonobatch.cluster.store import Store
from nonobatch.errors import BrokerError, ResultsError
from nonobatch.results.folder import PART_ROWS, PartBuffer, ResultsFolder
from nonobatch.results.location import Location
from nonobatch.results.manifest import Unchecked, find_manifest
from nonobatch.results.row_tables import Rows

COLLECTOR_LEASE = 15.0  # seconds for which a silent collector keeps a copy of its folder out


class Collector(Follower):
    def __init__(
        self,
        ledger: Ledger,
        run: str,
        folder: ResultsFolder,
        on_message: Callable[[str], None],
        on_status: Callable[[RunStatus], None],
        late_check: LateCheck | None = None,
    ) -> None:
        super().__init__(ledger, run, on_message)
        self._late_check = late_check
        self._run_fields = ledger.status(run).fields
        self._folder = folder
        self._on_status = on_status
        self._buffer = PartBuffer(folder.write_part)
        self._is_behind = False  # the last part was full, so more rows may be waiting

    def feed_and_collect(self, jobs: Iterator[Job], unchecked: Unchecked) -> None:
        """Give the run the rest of its input, store all its rows, and purge it."""
        ledger, run = self._ledger, self._run
        try:
            feeder = Feeder(ledger, run, jobs, ledger.status(run).count("submitted"), unchecked)
            with feeder_heartbeat(ledger, run):
                while True:
                    status = ledger.status(run)
                    if feeder.is_done and status.finished and not self.has_more_coming():
                        break
                    if not (self._step(status, feeder) or (feeder.is_done and status.finished)):
                        self.pause()
        except KeyboardInterrupt:
            self._on_message(
                f"The workers carry on with what they have. To stop them: nonobatch cancel {run}"
            )
            raise
        self._check_nothing_is_missing(status)
        ledger.purge(run)

    def collect(self, *, wait: bool) -> RunStatus:
        """Store the results so far, or with `wait` all of them. Returns how the run stood just before."""
        ledger, run, folder = self._ledger, self._run, self._folder
        if wait:
            ledger.store.outlast_outages(self._on_message)
        while True:
            status = ledger.status(run)
            is_settled = status.drained and not status.submitting
            # Even without `wait`, stay until a stopped run has all its rows: that needs no worker.
            is_last_round = is_settled or not (wait or (status.stop and not status.drained))
            more = self._step(status, urgent=is_last_round)
            if is_last_round and not (is_settled and self.has_more_coming()):
                break
            if not more:
                self.pause()
        self._check_nothing_is_missing(status)
        if wait and not status.finished:
            raise BrokerError(
                f"run {run} is incomplete: its submission stopped after {status.count('submitted'):,} "
                f"puzzles, whose results are in {folder.path}; `nonobatch run --broker` with the same input, "
                "settings and folder finishes it"
            )
        if status.finished:  # a resumed run was given only the puzzles that its folder lacked
            folder.finish(max(status.count("next_position"), folder.counts.total()), status.unchecked)
            with suppress(UnknownRun):
                ledger.note_delivered(run, status.count("submitted"))
        return status

    def _step(self, status: RunStatus, feeder: Feeder | None = None, *, urgent: bool = False) -> bool:
        """One round of following a run. True if there is more to do at once."""
        more = self.tend(status, feeder)
        urgent |= feeder is not None and feeder.is_blocked
        waiting = status.count("done") - self._folder.counts.total()
        if status.drained or urgent or waiting >= PART_ROWS or self._is_behind or self._buffer.is_due:
            self._move_part()
            while self._is_behind and self._folder.counts.total() < status.count("done"):
                self._on_status(status)
                self._move_part()
        self._on_status(status)
        return more

    def _check_nothing_is_missing(self, status: RunStatus) -> None:
        expected = max(status.count("collected"), status.count("done") if status.drained else 0)
        if (missing := expected - self._folder.counts.total()) > 0:
            raise ResultsError(
                f"{missing:,} results of run {self._run} were collected earlier, but are not in "
                f"{self._folder.path}; `nonobatch run --broker` with its input and folder solves them again"
            )

    def keep_results_before(self, stopped_at: float | None) -> None:
        """Store the results that no stop has cut short: those that were committed before it."""
        self._move_part(stopped_at)
        while self._is_behind:
            self._move_part(stopped_at)

    def _move_part(self, stopped_at: float | None = None) -> None:
        receipts: list[str] = []
        for receipt, rows, branch_rows in self._ledger.uncollected(self._run, stopped_at):
            self._check(rows)
            mark_unknown_metadata(rows, self._run_fields)
            receipts.append(receipt)
            self._buffer.add(rows, branch_rows)
            if self._buffer.is_full:
                break
        self._is_behind = self._buffer.is_full
        if receipts:
            self._buffer.flush()
            path = self._folder.path
            if not self._ledger.trim(self._run, receipts, place_of(path), self._folder.counts.total()):
                raise _bound_elsewhere(self._ledger.status(self._run), path)

    def _check(self, rows: Rows) -> None:
        for row in rows if self._late_check else ():
            if self._late_check and self._late_check.has_changed(row):
                what = row["source"] or f"puzzle {row['name']}"
                raise self._folder.refusal(f"{what} has changed since it was submitted")


@contextmanager
def folder_of_run(
    ledger: Ledger,
    run: str,
    path: Location,
    overwrite: bool = False,
    on_message: Callable[[str], None] = lambda _: None,
) -> Iterator[ResultsFolder]:
    """Lock the folder and bind the run to it. A run has one folder, though that may be moved."""
    status = ledger.status(run)
    is_own = (find_manifest(path) or {}).get("run_id") == run
    if not is_own and status.folder not in (None, place_of(path)):
        raise _bound_elsewhere(status, path)
    # Collected results have no other copy, so a run never overwrites its own.
    with ResultsFolder(
        path, status.settings, overwrite=overwrite and not is_own, on_message=on_message
    ) as folder:
        if folder.run_id != run and (folder.run_id or folder.counts):
            raise folder.refusal(
                f"they are from {f'run {folder.run_id}' if folder.run_id else 'a local run'}"
            )
        with collector_lease(ledger, run, folder):
            if not is_own:
                folder.bind(run)
            # Binding has migrated an older run, which the workers that were on it now refuse.
            if status.count("format") < FORMAT and (hindrance := ledger.hindrance(ledger.status(run))):
                on_message(hindrance)
            yield folder


@contextmanager
def collector_lease(ledger: Ledger, run: str, folder: ResultsFolder) -> Iterator[None]:
    """Bind the run to the folder, and keep copies of the folder from collecting it meanwhile."""
    place, rows = place_of(folder.path), folder.counts.total()
    answer = ledger.bind(run, place, rows if folder.run_id == run else None, COLLECTOR_LEASE)
    if answer != "bound":
        status = ledger.status(run)
        hints = {
            "behind": f", which lacks {status.count('collected') - rows:,} of the rows collected so far",
            "in use": f" until that collector has ended, or been dead for {COLLECTOR_LEASE:.0f} s",
        }
        raise _bound_elsewhere(status, folder.path, hints.get(answer, ""))
    try:
        with repeating(
            ledger, lambda own: own.renew_collector(run, place, COLLECTOR_LEASE), COLLECTOR_LEASE / 5
        ):
            yield
    finally:
        # On a new connection, which does not wait for a Redis that is away: the lease runs out anyway.
        with Ledger(Store(ledger.store.broker)) as own, suppress(BrokerError):
            own.renew_collector(run, place, 0)


def place_of(path: Location) -> str:
    if not isinstance(path, Path):
        return str(path)  # the same folder from every machine
    return f"{socket.gethostname()}:{path.resolve()}".encode(errors="backslashreplace").decode()


def _bound_elsewhere(status: RunStatus, path: Location, hint: str = "") -> ResultsError:
    return ResultsError(
        f"run {status.run} is being collected into {status.folder}, so it cannot go to {path}{hint}"
    )
