"""All that a running server holds. A route gets it through a parameter of type `State`."""

from __future__ import annotations

import asyncio
import os
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from nonobatch.batch.memory import limit_for
from nonobatch.server import limits
from nonobatch.server.cluster_watch import ClusterWatch
from nonobatch.server.processes import Launcher, Pool
from nonobatch.server.runs import Runs
from nonobatch.server.tasks.puzzles import solve_trivial_puzzles
from nonobatch.service.serve.storage import DataFolder
from nonobatch.system import usable_cores


class Server:
    def __init__(self, data: Path, broker: str | None, jobs: int | None) -> None:
        self.tally = Counter[str]()  # the `events_of` all runs since the server started
        self.data = DataFolder(data)
        self.jobs = jobs or usable_cores()
        self.cluster = ClusterWatch(broker, self.data.path, self.tally) if broker else None
        # All the solver processes that can be at work at once share the container's memory.
        solvers = limits.PUZZLE_PROCESSES + (0 if broker else limits.ACTIVE_RUNS * self.jobs)
        machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        share = limit_for(None, solvers, outside_containers=int(machine * limits.MACHINE_SHARE))
        bulk_share = share and max(share, limits.LEAST_BULK_MEMORY)
        self.launcher = Launcher(self.data.empty, limits_memory=bool(share))
        self.puzzles = Pool(
            self.launcher, limits.PUZZLE_PROCESSES, limits.PUZZLE_REQUESTS, is_urgent=True, memory_limit=share
        )
        self.bulk = Pool(
            self.launcher,
            limits.BULK_PROCESSES,
            limits.BULK_REQUESTS,
            is_urgent=False,
            memory_limit=bulk_share,
        )
        self.runs = Runs(
            self.data, self.launcher, self.tally, broker, None if broker else self.jobs, share, bulk_share
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.callback(self.launcher.close)
            await asyncio.gather(
                *(self.puzzles.call(solve_trivial_puzzles, None) for _ in range(limits.PUZZLE_PROCESSES))
            )
            if self.cluster:
                await self.cluster.read()
                stack.callback(asyncio.create_task(self.cluster.keep_reading()).cancel)
            stack.push_async_callback(self.runs.close)
            self.runs.resume()
            yield


async def _server_of(request: Request) -> Server:
    server: Server = request.app.state.server
    return server


State = Annotated[Server, Depends(_server_of)]
