"""What every client does while it waits for a run, wherever the rows are to go."""

from __future__ import annotations

import time
from collections.abc import Callable

from nonobatch.cluster.closing import sweep
from nonobatch.cluster.feeder import Feeder
from nonobatch.cluster.ledger import Ledger
from nonobatch.cluster.status import RunStatus

SHORTEST_PAUSE = 0.1  # seconds
WORKER_PATIENCE = 3.0  # between looks at whether any worker can do the run


class Follower:
    def __init__(self, ledger: Ledger, run: str, on_message: Callable[[str], None]) -> None:
        self._ledger = ledger
        self._run = run
        self._on_message = on_message
        self._began = self._looked_at = time.monotonic()
        self._hindrance: str | None = None
        self._said_full = False

    def tend(self, status: RunStatus, feeder: Feeder | None = None) -> bool:
        """Feed the run, end it if it has stopped, and say what holds it up. True if more is due at once."""
        needs_chunks = feeder is not None and feeder.top_up(status)
        if feeder and feeder.is_blocked and status.drained and not self._said_full:
            self._on_message("Redis is nearly full of other data, so this run waits for room.")
            self._said_full = True
        self._watch_for_workers(status)
        needs_closing = bool(status.stop) and not status.drained and sweep(self._ledger, self._run)
        return needs_chunks or needs_closing

    def pause(self, longest: float = 0.3) -> None:
        """For a twentieth of the time followed so far, so that a long run is polled less often."""
        time.sleep(min(max(SHORTEST_PAUSE, (time.monotonic() - self._began) / 20), longest))

    def has_more_coming(self) -> bool:
        """Whether a run that looked drained has work or results after all, as after a restart."""
        return not self._ledger.status(self._run).drained or bool(self._ledger.results(self._run, None, 1))

    def _watch_for_workers(self, status: RunStatus) -> None:
        if time.monotonic() - self._looked_at > WORKER_PATIENCE:
            self._ledger.store.reconnect()  # a demoted primary answers reads, but has no news
            hindrance = self._ledger.hindrance(status)
            if hindrance and hindrance != self._hindrance:
                self._on_message(hindrance)
            self._looked_at, self._hindrance = time.monotonic(), hindrance
