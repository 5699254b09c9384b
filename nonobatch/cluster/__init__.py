"""Runs on a cluster: the Redis ledger, and the clients that feed it and collect from it.

Workers import this package too, so nothing here may lead to Arrow, which only collecting needs.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator

from nonobatch.batch.units import Job, Settings
from nonobatch.cluster.feeder import feed_all, risks_of
from nonobatch.cluster.ledger import Ledger, new_run_id

SUBMIT_PATIENCE = 300.0  # seconds for a Redis that goes away half-way

_log = logging.getLogger(__name__)


def submit_run(
    jobs: Iterator[Job],
    settings: Settings,
    *,
    broker: str,
    deadline: float | None = None,
    on_message: Callable[[str], None] = _log.warning,
) -> str:
    """Put every job into a new run, and return its id. `deadline` is in seconds since the epoch."""
    with Ledger.open(broker) as ledger:
        for risk in risks_of(ledger.store):
            on_message(risk)
        run = new_run_id()
        ledger.create(run, settings, deadline)
        ledger.store.outlast_outages(on_message, SUBMIT_PATIENCE)
        try:
            feed_all(ledger, run, jobs, on_message)
        except BaseException:
            on_message(f"Run {run} is incomplete. To drop it: nonobatch purge {run}")
            raise
        return run
