"""What a pool process does when a ticket wakes it: claim and work units until none is ready."""

from __future__ import annotations

import logging
import threading
import time
from functools import cache

from nonobatch.batch import memory
from nonobatch.batch.execute import CHECKPOINT, execute, free_solvers
from nonobatch.batch.failures import CRASH_STRIKES, Failure
from nonobatch.batch.fold import describe
from nonobatch.batch.sharing import charge_for, has_room
from nonobatch.batch.units import Branch, Chunk, Instructions, Outcome, SetAside, UnitResult
from nonobatch.cluster.claims import Claim, Reply, new_token, release
from nonobatch.cluster.closing import close_unworked
from nonobatch.cluster.store import Store
from nonobatch.errors import BrokerError
from nonobatch.text import printable
from workers import environment
from workers.celery_internals import ProcessState

PATIENCE = 3600.0  # seconds that a process keeps its work for a Redis that is away

log = logging.getLogger(__name__)
_idle_timer: threading.Timer | None = None


def work_while_there_is_work(worker: str, state: ProcessState) -> None:
    global _idle_timer
    if _idle_timer is not None:
        _idle_timer.cancel()
        _idle_timer.join()
    memory.set_limit(state.memory_limit)
    try:
        while not state.must_leave:
            state.token = new_token()
            if not _work_on_next_unit(worker, state):
                break
    except BrokerError as error:
        log.error("%s", error)  # the lease runs out, and the reaper sends a new ticket
    # Not `finally`: a process that is on its way out leaves its token for the supervisor to find.
    state.token = ""
    _idle_timer = threading.Timer(memory.IDLE_SECONDS, free_solvers)
    _idle_timer.daemon = True
    _idle_timer.start()


@cache
def _store() -> Store:
    store = Store(environment.broker())
    store.outlast_outages(log.debug, PATIENCE)
    return store


class LedgerHost:
    """The ledger, as a working unit sees it."""

    checkpoint = CHECKPOINT

    def __init__(self, claim: Claim, name: str, state: ProcessState) -> None:
        self.name = name
        self.holds_unit = True
        self._claim = claim
        self._state = state
        self._reply = Reply()
        self._seconds = self._unreported = 0.0
        self._least_seconds = 0.0  # before the unit is set aside for another run

    def check_in(self, cpu_seconds: float) -> Instructions:
        if self._state.must_leave:
            raise SetAside
        if not self._seconds and cpu_seconds < self._claim.set_aside_after:
            # The unit was set aside before, and has lost that work. Unless each try lasts longer, none ends.
            self._least_seconds = 2 * self._claim.set_aside_after
        self._seconds += cpu_seconds
        self._unreported += cpu_seconds
        if is_due := self._unreported >= self._reply.pace:
            self._reply, self._unreported = self._claim.check_in(self._unreported), 0.0
        reply = self._reply
        make_way = reply.own_run_waits or (reply.other_run_waits and self._seconds >= self._least_seconds)
        can_share = reply.idle and has_room(reply.branches, self._claim.settings)
        charged = reply.seconds + charge_for(self._unreported, reply.processes)
        partners = reply.processes - 1 if is_due else 0
        return Instructions(reply.stop, can_share or make_way, make_way, charged, partners)

    def exchange(self, lemmas: bytes | None, cursor: int) -> tuple[list[bytes], int]:
        return self._claim.exchange(lemmas, cursor)

    def commit_split(self, outcome: Outcome) -> bool:
        log.debug("%s splits on %s", self._claim.unit_id, outcome.split_on)
        makes_way = self._reply.own_run_waits or self._reply.other_run_waits
        self.holds_unit = self._claim.commit_split(outcome, keep=not makes_way)
        self._reply, self._unreported = Reply(), 0.0  # the commit has reported all the time so far
        return self.holds_unit


def _work_on_next_unit(worker: str, state: ProcessState) -> bool:
    """False if none is ready."""
    try:
        claim = Claim.take(_store(), state.token, worker, environment.lease(), lacks=environment.lacks())
        if claim is None:
            return False
        if not close_unworked(claim):
            _work(claim, LedgerHost(claim, worker, state), state)
    except SetAside:
        if unit := release(_store(), state.token, set_aside=not state.must_leave):
            log.info("handed back %s", unit)
    except BrokerError:
        raise
    except Exception as error:
        unit = release(_store(), state.token, Failure(CRASH_STRIKES, f"it raised {describe(error)}"))
        log.exception("%s failed", unit)
        time.sleep(0.5)
    return True


def _work(claim: Claim, host: LedgerHost, state: ProcessState) -> None:
    unit, began = claim.unit, time.process_time()
    keys = {"run_id": claim.run, "unit": claim.unit_id, "worker": host.name}  # of a line in JSON
    if isinstance(unit, Branch):
        name = printable(unit.job.entry.name)
        log.info("%s: searching %s at depth %d", claim, name, len(unit.path), extra=keys)
    result = execute(unit, claim.settings, host, claim.failure.strikes)
    if isinstance(result, UnitResult):
        # While other processes have plenty to do, go on with the rest of a chunk rather than hand it back.
        while result.rest and time.process_time() < began + claim.pace and not state.must_leave:
            rest, result.rest = result.rest, []
            more = execute(Chunk(tuple(rest)), claim.settings, host)
            assert isinstance(more, UnitResult)
            result.add(more)
    if not host.holds_unit:
        return
    if claim.commit(result):
        seconds = time.process_time() - began
        timed = keys | {"cpu_seconds": round(seconds, 3)}
        log.info("%s: %s, %.2f s", claim, _summary(result), seconds, extra=timed)
    else:
        log.warning("%s is no longer ours; its result is dropped", claim, extra=keys)


def _summary(result: UnitResult | Outcome) -> str:
    if isinstance(result, Outcome):
        return result.state
    if len(rows := result.all_rows) + len(result.reviews) == 1 and not result.hard:
        row = rows[0] if rows else result.reviews[0].row
        return f"{printable(row['name'])} is {row['verdict']}"
    to_review = f", {len(result.reviews)} to review" if result.reviews else ""
    return f"{len(rows)} done, {len(result.hard)} hard{to_review}"
