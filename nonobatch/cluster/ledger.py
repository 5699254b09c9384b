"""The ledger: all that Redis knows about runs, as a client sees it. `claims.py` is the workers' side.

Each change is one script in `lua/`, and does nothing the second time. A script that works on a run of an
older format migrates it first. Keys follow the prefix:

    runs                  zset    run id by time of creation, until purged
    turns                 zset    the runs that have open units, by seconds of work received
    backlog               set     every open unit of every run; an autoscaler reads its size
    leases                zset    claim token by time of expiry
    claims                hash    claim token: its run, unit and worker
    tickets               list    the Celery queue; a ticket only says "claim the best ready unit"
    workers               hash    live workers; expires after the last of them
    slots                 string  their processes in all; expires likewise
    reaper                string  the worker that reaped last; expires within a second
    run:R                 hash    settings, counts, times and the collector's lease, until purged
    run:R:ids             string  an eight-byte fingerprint of each position, until purged
    run:R:units           hash    unit id: its puzzles, its decisions or its row, until committed
    run:R:ready           zset    the units that nobody holds, in the order to claim them
    run:R:strikes         hash    unit id: its strikes and their last cause; how far it got if set aside
    run:R:results         stream  finished rows, until collected
    run:R:hard            zset    position of each open hard puzzle, by the seconds that it has been charged
    run:R:puzzle:P        hash    a hard puzzle, its processes, CPU time and ending, until its row is made
    run:R:puzzle:P:open, :solutions, :known, :outcomes, :deferred    three sets and two lists, likewise
    run:R:puzzle:P:lemmas list    what its processes have lately learnt; likewise, or a minute after the last
"""

from __future__ import annotations

import hashlib
import json
import math
import re
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import redis

from nonobatch.batch import encoding
from nonobatch.batch.units import BranchRow, Settings
from nonobatch.causes import Cause
from nonobatch.cluster.broker import Broker
from nonobatch.cluster.status import (
    INSTALL_ENGINE,
    NO_ROOM,
    NO_WORKER,
    RunStatus,
    WorkerStatus,
    worker_status,
)
from nonobatch.cluster.store import Store
from nonobatch.errors import BrokerError, InputError
from nonobatch.results.manifest import Unchecked
from nonobatch.results.row_tables import Rows
from nonobatch.version import VERSION

MOST_SOLUTIONS = 100_000  # Redis holds each solution of an open puzzle, to count the distinct ones

LONGEST_NAME = 200
CLOCK_MARGIN = 0.1  # seconds by which the time in a result's id may lag behind its commit

SERVER_CHECK_SECONDS = 1.0  # between looks at which server holds a run that this client created

_RUN_ID = re.compile(r"[\w-]+", re.ASCII)


class UnknownRun(BrokerError):
    """Redis has no such run."""


class PackedChunk(NamedTuple):
    """A chunk on its way into a run."""

    after: int  # puzzles submitted before it
    position: int  # of its first puzzle
    puzzles: int
    chunk: bytes
    ids: bytes


@dataclass
class _OwnRun:
    """How to make a run again, should a failover or a restart lose its creation."""

    create: Callable[[], object]
    server: str | None  # the last one that was seen to have the run
    seen_at: float
    bind: Callable[[], object] = lambda: None


def check_limits(settings: Settings) -> None:
    if settings.max_solutions > MOST_SOLUTIONS:
        limit = (
            f"at most {MOST_SOLUTIONS:,}, not {settings.max_solutions:,}; a run on one machine has no limit"
        )
        raise InputError(Cause("bad_option", "on a cluster {--max-solutions} can be {limit}", limit=limit))


def check_name(name: str | None) -> None:
    if name is not None and not (name.strip() and name.isprintable() and len(name) <= LONGEST_NAME):
        raise InputError(f"a run's name must be one line of 1 to {LONGEST_NAME} printable characters")


def receipt(id: bytes, payload: bytes) -> str:
    """What frees a result: its id, and a digest of its end, where zlib keeps a checksum of the whole.

    During a failover two primaries may give one id to different results, so the id alone will not do.
    """
    return f"{id.decode()} {hashlib.sha1(payload[-32:], usedforsecurity=False).hexdigest()}"


def new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"


class Ledger:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._own_runs: dict[str, _OwnRun] = {}

    @classmethod
    def open(cls, url: str | None) -> Ledger:
        """Connect, or fail at once."""
        store = Store(Broker.parse(url))
        store.check()
        return cls(store)

    def __enter__(self) -> Ledger:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    def create(
        self,
        run: str,
        settings: Settings,
        deadline: float | None = None,
        name: str | None = None,
        folder: str | None = None,
        *,
        even_if_full: bool = False,
    ) -> None:
        """With a `folder`, the run is bound to it from the start."""
        create = partial(
            self.store.script,
            "create",
            run=run,
            name=name,
            folder=folder,
            version=VERSION,
            settings=encoding.dump_settings(settings),
            timeout=min(settings.timeout, 1e9),
            max_solutions=settings.max_solutions,
            fan_out=min(settings.fan_out, 10**9),
            even_if_full=even_if_full,
        )
        own = _OwnRun(
            lambda: create(seconds_allowed=_seconds_until(deadline)), self.store.server_id(), time.monotonic()
        )
        own.create()
        self._own_runs[run] = own

    def feed(self, run: str, packed: PackedChunk, *, even_if_full: bool = False) -> int:
        """Add a chunk if it follows straight on, and return how many puzzles the run holds."""
        place = {"after": packed.after, "position": packed.position, "count": packed.puzzles}
        return int(self._on_run(run, "feed", packed.chunk, packed.ids, even_if_full=even_if_full, **place))

    def ids(self, run: str) -> bytes:
        stored: Any = self.store.ask(lambda client: client.get(self.store.key("run", run, "ids")))
        return bytes(stored or b"")

    def note_feeding(self, run: str) -> None:
        self._amend(run, feeding=True)

    def seal(self, run: str, total: int, unchecked: Unchecked | None = None) -> None:
        """Declare the input complete, unless Redis holds another number of puzzles."""
        self._amend(run, seal_at=total, unchecked=json.dumps(unchecked.to_json()) if unchecked else False)

    def wait_for_disk(self, run: str) -> None:
        """Wait a while for all writes so far to reach the replicas and, from 7.2 on, the append-only file."""
        replicas = int(self.store.info("replication").get("connected_slaves", 0))

        def wait(client: redis.Redis) -> None:
            # Waiting covers the writes of its own connection, so one goes with it.
            steps: Any = client.pipeline(transaction=False)
            steps.zadd(self.store.key("runs"), {run: 1e-6}, xx=True, incr=True)
            steps.execute_command("WAITAOF", 1, 0, 3000)
            if replicas:
                steps.execute_command("WAIT", replicas, 1500)
            with suppress(redis.ResponseError):
                steps.execute()

        self.store.ask(wait)

    def resume(self, run: str, deadline: float | None, *, has_grown: bool = False) -> None:
        """Replace or remove the deadline, unless the run has stopped. One that has grown is unsealed."""
        self._amend(run, resume=True, seconds_allowed=_seconds_until(deadline), has_grown=has_grown)

    def cancel(self, run: str) -> None:
        self._amend(run, cancel=True)

    def bind(self, run: str, folder: str, rows: int | None, lease: float) -> str:
        """Lease the collecting of a run to a folder. `lua/bind.lua` has the answers."""
        request: dict[str, Any] = {"folder": folder, "rows": rows, "lease": lease}
        if own := self._own_runs.get(run):
            own.bind = partial(self.store.script, "bind", run=run, **request)
        return str(self._on_run(run, "bind", **request).decode())

    def renew_collector(self, run: str, folder: str, lease: float) -> None:
        """A lease of 0 ends it."""
        self._amend(run, collector=folder, lease=lease)

    def note_delivered(self, run: str, submitted: int) -> None:
        """Record that the run's folder is marked complete, with so many puzzles."""
        self._amend(run, delivered=submitted)

    def recall(self, run: str) -> None:
        self.store.script("recall", run=run)

    def purge(self, run: str) -> None:
        self._own_runs.pop(run, None)
        while not self.store.script("purge", run=run):
            pass

    def status(self, run: str, *, longest: int = 0, any_format: bool = False) -> RunStatus:
        """Raises `UnknownRun`, and `BrokerError` for a run that this version cannot read."""
        status = RunStatus.from_ledger(run, json.loads(self._on_run(run, "status", longest=longest)))
        if not (status.readable or any_format):
            raise BrokerError(f"run {run} was submitted by nonobatch {status.version}, {too_new()}")
        return status

    def runs(self) -> list[RunStatus]:
        """Every run, oldest first."""
        found = []
        ids: Any = self.store.ask(lambda client: client.zrange(self.store.key("runs"), 0, -1))
        for run in ids:
            with suppress(UnknownRun):
                found.append(self.status(run.decode(), any_format=True))
        return found

    def workers(self) -> list[WorkerStatus]:
        """The live workers, by name."""
        now, microseconds = self.store.ask(lambda client: client.time())
        records: Any = self.store.ask(lambda client: client.hvals(self.store.key("workers")))
        live = [each for each in map(json.loads, records) if each["expires"] >= now + microseconds / 1e6]
        return sorted(map(worker_status, live), key=lambda worker: worker.name)

    def hindrance(self, status: RunStatus) -> str | None:
        """What holds a run up, if anything does."""
        if status.stop:
            return None
        if not status.drained and (lack := self._lack_of_workers(status)):
            return lack
        return NO_ROOM if status.submitting and self.store.is_nearly_full() else None

    def _lack_of_workers(self, status: RunStatus) -> str | None:
        if not (workers := self.workers()):
            return NO_WORKER
        readers = [worker for worker in workers if worker.format_version >= status.count("format")]
        if not readers:
            return "Every worker is too old for this run, which waits until one is upgraded."
        if all(status.settings.engine in worker.missing_engines for worker in readers):
            return f"No worker has the engine {status.settings.engine}, so the run waits: {INSTALL_ENGINE}."
        return None

    def results(self, run: str, after: str | None, limit: int) -> list[tuple[str, Rows, list[BranchRow]]]:
        """Uncollected results: the receipt, rows and branch rows of each commit."""
        key, start = self.store.key("run", run, "results"), f"({after.split()[0]}" if after else "-"
        entries: Any = self.store.ask(lambda client: client.xrange(key, start, "+", count=limit))
        return [
            (receipt(id, fields[b"rows"]), *encoding.load_rows(fields[b"rows"])) for id, fields in entries
        ]

    def uncollected(
        self, run: str, stopped_at: float | None = None
    ) -> Iterator[tuple[str, Rows, list[BranchRow]]]:
        """All of `results`. With `stopped_at`, those that came before that stop, and so are not cut short."""
        before = math.inf if stopped_at is None else stopped_at - CLOCK_MARGIN
        after = None
        while entries := self.results(run, after, limit=8):
            for after, rows, branch_rows in entries:
                if int(after.partition("-")[0]) / 1000 >= before:  # a receipt starts with the millisecond
                    return
                yield after, rows, branch_rows

    def trim(self, run: str, receipts: Sequence[str], folder: str, stored: int) -> bool:
        """Free collected results. False if the run is now bound to another folder."""
        return bool(self.store.script("trim", run=run, receipts=receipts, folder=folder, stored=stored))

    def _amend(self, run: str, **change: object) -> None:
        self._on_run(run, "amend", **change)

    def _on_run(self, run: str, script: str, *payloads: bytes, **request: Any) -> Any:
        """Run a script that needs the run to exist.

        A run of ours that another server has never had was lost, so it is created again, and its feeder
        then fills it. One that is gone from the same server was purged, and stays so.
        """
        ask, own = partial(self.store.script, script, *payloads, run=run, **request), self._own_runs.get(run)
        is_due = own is not None and time.monotonic() - own.seen_at > SERVER_CHECK_SECONDS
        server = self.store.server_id() if is_due else None
        answer = ask() if _RUN_ID.fullmatch(run) else None
        while own and answer is None and (server := self.store.server_id()) != own.server:
            own.server = server
            own.create()
            own.bind()
            answer = ask()
        if own and server and answer is not None:
            own.server, own.seen_at = server, time.monotonic()
        if answer is None:
            raise UnknownRun(
                f"Redis at {self.store.broker} has no run {run}: it was purged, or Redis lost its data, "
                "or the id is wrong (nonobatch status lists the runs)"
            )
        return answer


def too_new() -> str:
    return f"in a format that nonobatch {VERSION} cannot read: upgrade it here"


def _seconds_until(deadline: float | None) -> float | None:
    """Deadlines travel as durations, since only the clock of Redis counts there."""
    return None if deadline is None else deadline - time.time()
