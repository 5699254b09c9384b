"""The server's children, without the server."""

import asyncio
import os
from functools import partial

import psutil

from deploy.local_cluster import wait_for
from nonobatch import Entry, Puzzle
from nonobatch.batch.units import Job, Settings
from nonobatch.local.pool import solve_locally
from nonobatch.server.processes import Launcher
from tests.server.support import is_alive


def solve_in_a_pool(side, settings, emit):
    """Emits this process's id and the verdicts so far, once it has a child of its own."""
    job = Job(0, Entry("", "", Puzzle([[1]] * side, [[1]] * side)))
    for result in solve_locally([job], settings, processes=1):
        emit((os.getpid(), [row["verdict"] for row in result.rows]))


def test_a_warm_child_can_have_a_pool_which_dies_with_it(tmp_path):
    async def use(launcher):
        child = await launcher.start_child(is_urgent=True, memory_limit=512 << 20)
        items = [item async for item in child.stream(partial(solve_in_a_pool, 2, Settings()))]
        assert [verdict for _, verdicts in items for verdict in verdicts] == ["multiple"]
        assert psutil.Process(items[0][0]).children() == []

        endlessly = Settings(max_solutions=100_000, engine="sat")
        pid, _ = await anext(child.stream(partial(solve_in_a_pool, 12, endlessly)))
        (grandchild,) = psutil.Process(pid).children()
        await child.end()
        wait_for(lambda: not is_alive(grandchild), "the pool to die", 20)

    launcher = Launcher(tmp_path, limits_memory=True)
    try:
        asyncio.run(use(launcher))
    finally:
        launcher.close()
