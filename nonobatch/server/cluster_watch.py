"""How the cluster stood a moment ago. It is read in the background, so that no request waits for Redis."""

from __future__ import annotations

import asyncio
from collections import Counter
from pathlib import Path

from nonobatch.errors import BrokerError
from nonobatch.service.serve.storage import RunProgress
from nonobatch.service.status import Monitor, Reading, WatchedRun

READ_SECONDS = 1.0
AWAY_SECONDS = 5.0  # after which a Redis that has not answered counts as away


def events_of(run: WatchedRun | RunProgress) -> Counter[str]:
    """What the metrics count. One counter less another has no falls, as a resumed run might show."""
    return Counter(run.counts | {"crashes": run.crashes, "expired_leases": run.expired_leases})


class ClusterWatch:
    def __init__(self, broker: str, data: Path, tally: Counter[str]) -> None:
        self.reading: Reading | None = None  # None while Redis is away
        self.problem: str | None = None
        self.broker = broker
        self._monitor = Monitor(broker, data)
        self._tally = tally
        self._counted: dict[str, Counter[str]] | None = None

    async def keep_reading(self) -> None:
        while True:
            await asyncio.sleep(READ_SECONDS)
            await self.read()

    async def read(self) -> None:
        asking = asyncio.ensure_future(asyncio.to_thread(self._monitor.read))
        if not (await asyncio.wait([asking], timeout=AWAY_SECONDS))[0]:
            self.reading, self.problem = None, f"Redis has not answered for {AWAY_SECONDS:g} seconds"
        try:
            self.reading, self.problem = await asking, None
        except BrokerError as error:
            self.reading, self.problem = None, str(error)
        else:
            self._count(self.reading)

    def _count(self, reading: Reading) -> None:
        """Count other programs' runs. `Runs` counts the server's own, which leave Redis as they end."""
        counts = {run.run_id: events_of(run) for run in reading.runs.values() if not run.is_own}
        if self._counted is not None:
            for run_id, now in counts.items():
                self._tally += now - self._counted.get(run_id, Counter())
        self._counted = counts
