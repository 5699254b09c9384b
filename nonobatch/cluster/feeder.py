"""Putting puzzles into a run, so that a Redis which forgets its last moments loses none in silence.

Each chunk says how many puzzles came before it, and the seal says how many there are in all. Redis
accepts either only if its own count agrees. So a gap is noticed, and filled from the chunks last
sent; and a run whose submitter is gone stays incomplete.

While Redis is nearly full, a run is given its first few puzzles, and then one chunk whenever Redis holds
nothing else of it. So every run advances while there is any room, and none can take much of it. A stopped run
must end even with no room: its chunks are let past `maxmemory`, a few at a time, to be closed and collected.
"""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from nonobatch.batch.encoding import dump_chunk
from nonobatch.batch.intake import chunks
from nonobatch.batch.units import Chunk, Job, Settings
from nonobatch.cluster.closing import sweep
from nonobatch.cluster.ledger import Ledger, PackedChunk, new_run_id
from nonobatch.cluster.status import FEEDER_SILENCE, NO_ROOM, RunStatus
from nonobatch.cluster.store import BrokerFull, Store
from nonobatch.errors import BrokerError
from nonobatch.results.manifest import Unchecked
from nonobatch.results.positions import fingerprint_of

SMALL_RUN = 256  # puzzles
KEPT_BYTES = 4_000_000  # of chunks last sent: many seconds' worth
ID_SIZE = 8
# Chunks kept waiting in Redis: enough to last the workers while a part is being written.
LEAST_WAITING = 16
WAITING_A_SLOT = 8
SUBMIT_PATIENCE = 300.0  # seconds for a Redis that goes away half-way
SHORTEST_PAUSE = 0.1  # seconds
WORKER_PATIENCE = 3.0  # between looks at whether any worker can do the run


class Feeder:
    def __init__(
        self,
        ledger: Ledger,
        run: str,
        jobs: Iterable[Job],
        submitted: int = 0,
        unchecked: Unchecked | None = None,
        *,
        with_ids: bool = True,
    ) -> None:
        """`unchecked` is final only once the jobs have run out, so it goes in with the seal.

        Ids let a run be resumed. They take room in Redis for every position up to the last, even unused ones.
        """
        self.total = submitted  # puzzles taken from the input so far
        self.is_blocked = False  # a chunk was held back for want of room, when last fed
        self.is_done = False  # the whole input was in and sealed, when last fed
        self._was_refused = False  # the only sign of a full Redis, for a user who may not read INFO
        self._with_ids = with_ids
        self._ledger = ledger
        self._run = run
        self._unchecked = unchecked
        self._chunks = chunks(jobs)
        self._accepted = submitted
        self._kept: deque[PackedChunk] = deque()
        self._kept_bytes = 0

    def top_up(self, status: RunStatus) -> bool:
        """Feed a run as fast as it drains. True if the workers need more at once."""
        room = LEAST_WAITING + WAITING_A_SLOT * status.slots - status.waiting_chunks
        if room > 0 and not (self.is_done and status.sealed):
            self.is_done = self.feed(min(room, LEAST_WAITING))
        return room > LEAST_WAITING and not (self.is_done or self.is_blocked)

    def feed(self, limit: int) -> bool:
        """Send up to `limit` chunks, if there is room. True once the whole input is in and sealed."""
        allowed, must_end = limit, False
        if self._was_refused or self._ledger.store.is_nearly_full():
            status = self._ledger.status(self._run)
            is_empty = status.drained and not status.uncollected
            must_end = is_empty and status.stop is not None
            allowed = limit if must_end else int(is_empty)
        self.is_blocked = self._was_refused = False
        try:
            for sent in range(limit):
                if (packed := self._next_chunk()) is None:
                    return self._seal()
                if sent >= allowed and packed.after + packed.puzzles > SMALL_RUN:
                    self.is_blocked = True
                    break
                self._accepted = self._ledger.feed(self._run, packed, even_if_full=must_end)
        except BrokerFull:
            self.is_blocked = self._was_refused = True
        return False

    def _seal(self) -> bool:
        self._ledger.seal(self._run, self.total, self._unchecked)
        status = self._ledger.status(self._run)
        self._accepted = status.count("submitted")
        return status.sealed and self._accepted == self.total

    def _next_chunk(self) -> PackedChunk | None:
        if self._accepted == self.total:
            if (chunk := next(self._chunks, None)) is None:
                return None
            self._keep(pack_chunk(chunk, self.total, self._with_ids))
        for packed in reversed(self._kept):
            if packed.after == self._accepted:
                return packed
        raise BrokerError(
            f"Redis holds {self._accepted:,} of the {self.total:,} puzzles sent to run {self._run}, "
            "so it has lost data; repeat the command"
        )

    def _keep(self, packed: PackedChunk) -> None:
        while self._kept_bytes > KEPT_BYTES:
            self._kept_bytes -= len(self._kept.popleft().chunk)
        self._kept.append(packed)
        self._kept_bytes += len(packed.chunk)
        self.total += packed.puzzles


class Follower:
    """What every client does while it waits for a run, wherever the rows are to go."""

    def __init__(self, ledger: Ledger, run: str, on_message: Callable[[str], None]) -> None:
        self._ledger = ledger
        self._run = run
        self._on_message = on_message
        self._began = self._looked_at = time.monotonic()
        self._hindrance: str | None = None

    def tend(self, status: RunStatus, feeder: Feeder | None = None) -> bool:
        """Feed the run, end it if it has stopped, and say what holds it up. True if more is due at once."""
        needs_chunks = feeder is not None and feeder.top_up(status)
        self._tell_hindrance(status, feeder is not None and feeder.is_blocked)
        needs_closing = bool(status.stop) and not status.drained and sweep(self._ledger, self._run)
        return needs_chunks or needs_closing

    def pause(self, longest: float = 0.3) -> None:
        """For a twentieth of the time followed so far, so that a long run is polled less often."""
        time.sleep(min(max(SHORTEST_PAUSE, (time.monotonic() - self._began) / 20), longest))

    def has_more_coming(self) -> bool:
        """Whether a run that looked drained has work or results after all, as after a restart."""
        return not self._ledger.status(self._run).drained or bool(self._ledger.results(self._run, None, 1))

    def _tell_hindrance(self, status: RunStatus, is_blocked: bool) -> None:
        if time.monotonic() - self._looked_at > WORKER_PATIENCE:
            self._ledger.store.reconnect()  # a demoted primary answers reads, but has no news
            hindrance = self._ledger.hindrance(status) or (
                NO_ROOM if is_blocked and not status.stop else None
            )
            if hindrance and hindrance != self._hindrance:
                self._on_message(hindrance)
            self._looked_at, self._hindrance = time.monotonic(), hindrance


def submit_run(
    ledger: Ledger,
    jobs: Iterable[Job],
    settings: Settings,
    deadline: float | None,
    on_message: Callable[[str], None],
    unchecked: Unchecked | None = None,
    name: str | None = None,
) -> str:
    """Put every job into a new run, and return its id. `deadline` is in seconds since the epoch."""
    for risk in _risks_of(ledger.store):
        on_message(risk)
    run = new_run_id()
    ledger.store.outlast_outages(on_message, SUBMIT_PATIENCE)
    ledger.create(run, settings, deadline, name)
    feeder, warned = Feeder(ledger, run, jobs, unchecked=unchecked), False
    try:
        with feeder_heartbeat(ledger, run):
            while not (feeder.feed(4) and _is_on_disk(ledger, run)):
                if feeder.is_blocked and (status := ledger.status(run)).stop:
                    raise BrokerError(
                        f"run {run} was stopped while it waited for room in Redis, "
                        f"which holds only its first {status.count('submitted'):,} puzzles"
                    )
                if feeder.is_blocked and not warned:
                    on_message(
                        f"Redis is nearly full, so the rest waits for room. To make some: "
                        f"nonobatch collect {run} -o DIR --wait"
                    )
                    warned = True
                time.sleep(0.2 if feeder.is_blocked else 0)
    except BaseException:
        on_message(f"Run {run} is incomplete. To drop it: nonobatch purge {run}")
        raise
    return run


def _is_on_disk(ledger: Ledger, run: str) -> bool:
    ledger.wait_for_disk(run)
    return ledger.status(run).sealed


def feeder_heartbeat(ledger: Ledger, run: str) -> AbstractContextManager[None]:
    """Tell Redis that the submitter lives, even while a slow input keeps it waiting."""
    return repeating(ledger, lambda own: own.note_feeding(run), FEEDER_SILENCE / 5)


@contextmanager
def repeating(ledger: Ledger, request: Callable[[Ledger], None], seconds: float) -> Iterator[None]:
    """Make a request this often, from a thread with a connection of its own."""
    done = threading.Event()

    def repeat() -> None:
        with Ledger(Store(ledger.store.broker)) as own:
            while not done.wait(seconds):
                with suppress(BrokerError):
                    request(own)

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _risks_of(store: Store) -> Iterator[str]:
    """Warnings about a Redis that is set up to forget."""
    memory = store.info("memory")
    policy = str(memory.get("maxmemory_policy", "noeviction"))
    if memory.get("maxmemory") and policy != "noeviction":
        # A volatile policy takes only keys that expire, which are those that list the workers.
        loss = "a run's keys" if policy.startswith("allkeys") else "its list of workers, which stalls runs"
        yield f"warning: with {policy} a full Redis may evict {loss}; set maxmemory-policy noeviction"
    if store.info("persistence").get("aof_enabled") == 0:
        yield "warning: this Redis forgets uncollected work if it restarts; set appendonly yes"


def short_id(job: Job) -> bytes:
    return fingerprint_of(job.entry).to_bytes(ID_SIZE)


def pack_chunk(chunk: Chunk, after: int, with_ids: bool = True) -> PackedChunk:
    jobs = sorted([*chunk.single, *chunk.packed_jobs()], key=lambda job: job.position)
    first, ids = jobs[0].position, bytearray()
    for job in jobs if with_ids else ():
        ids += bytes((job.position - first) * ID_SIZE - len(ids)) + short_id(job)
    return PackedChunk(after, first, len(jobs), dump_chunk(chunk), bytes(ids))
