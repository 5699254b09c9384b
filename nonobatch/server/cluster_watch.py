"""How the cluster stood a moment ago. It is read in the background, so that no request waits for Redis."""

from __future__ import annotations

import asyncio
from pathlib import Path

from nonobatch.cluster.collector import place_of
from nonobatch.errors import BrokerError
from nonobatch.server.tally import Counts, Tally
from nonobatch.service.status import Monitor, Reading

READ_SECONDS = 1.0
AWAY_SECONDS = 5.0  # after which a Redis that has not answered counts as away


class ClusterWatch:
    def __init__(self, broker: str, data: Path, tally: Tally) -> None:
        self.reading: Reading | None = None  # None while Redis is away
        self.problem: str | None = None
        self.broker = broker
        self._monitor = Monitor(broker)
        self._own_place = place_of(data) + "/"
        self._tally = tally
        self._counted: dict[str, Counts] | None = None

    def is_own(self, folder: str | None) -> bool:
        """Whether a cluster run that is collected into this folder is one of the server's."""
        return (folder or "").startswith(self._own_place)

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
        counts = {
            run.status.run_id: Counts(run.status.counts, run.crashes, run.expired_leases)
            for run in reading.runs.values()
            if not self.is_own(run.status.folder)
        }
        if self._counted is not None:
            for run_id, now in counts.items():
                self._tally.add(self._counted.get(run_id, Counts()), now)
        self._counted = counts
