"""A run is known to have ended a moment before its process has gone."""

import asyncio
import shutil
from collections import Counter

from nonobatch.server.processes import Launcher
from nonobatch.server.runs import Runs
from nonobatch.service.serve.storage import DataFolder
from tests.collection.puzzles import RING


class CountingLauncher(Launcher):
    started = 0

    async def start_child(self, **options):
        self.started += 1
        return await super().start_child(**options)


def test_a_retry_in_that_moment_gets_one_process(server, tmp_path):
    server.wait(run_id := server.submit([RING]))
    shutil.copytree(server.data / run_id, tmp_path / run_id)
    data = DataFolder(tmp_path)
    launcher = CountingLauncher(data.empty, limits_memory=False)

    async def retry_twice():
        runs = Runs(data, launcher, Counter(), None, 1, 0, 0)
        runs.resume()
        run = runs.get(run_id)
        for _ in range(2):
            await runs.retry(run, None, position=None, timeout=None, analysis_timeout=None)
            while not run.progress.ended:
                await asyncio.sleep(0)  # no longer, or the moment would be missed
        await runs.close()

    try:
        asyncio.run(asyncio.wait_for(retry_twice(), 120))
    finally:
        launcher.close()
    assert launcher.started == 2
