"""The server's runs: accepting one, giving it a process until it has ended, and removing it."""

from __future__ import annotations

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from nonobatch.causes import cause_of, with_parameter_names
from nonobatch.errors import NonobatchError
from nonobatch.server.cluster_watch import events_of
from nonobatch.server.errors import ProcessDied, Refusal
from nonobatch.server.limits import ACTIVE_RUNS, RUN_DEATHS, UNFINISHED_RUNS
from nonobatch.server.processes import Launcher
from nonobatch.service.cluster import purge_runs_of
from nonobatch.service.serve import work
from nonobatch.service.serve.status import Run
from nonobatch.service.serve.storage import DataFolder, RunFolder, RunProgress, RunRequest, write_durably

RETRY_SECONDS = (1.0, 30.0)  # the pause after a failure doubles, within these bounds

_log = logging.getLogger("nonobatch.server")


class Runs:
    def __init__(
        self,
        data: DataFolder,
        launcher: Launcher,
        tally: Counter[str],
        broker: str | None,
        jobs: int | None,
        solver_memory: int,
        run_memory: int,
    ) -> None:
        self._data = data
        self._launcher = launcher
        self._tally = tally
        self._broker = broker
        self._jobs = jobs
        self._solver_memory = solver_memory
        self._run_memory = run_memory
        self._by_id: dict[str, Run] = {}
        self._tasks: dict[Run, asyncio.Task[None]] = {}
        self._turns = asyncio.Semaphore(ACTIVE_RUNS)
        self._changing = asyncio.Lock()

    def resume(self) -> None:
        """Take up what an earlier server accepted."""
        found = []
        for folder in self._data.runs():
            try:
                found.append(Run(folder, *folder.load(), is_cancelled=folder.cancelled.exists()))
            except (OSError, ValueError, LookupError, TypeError) as error:
                _log.error("run %s is left alone, as its record cannot be read: %s", folder.path.name, error)
        for run in sorted(found, key=lambda run: run.request.created):
            self._add(run)

    async def close(self) -> None:
        await asyncio.gather(*map(self._stop, self.all()))

    def all(self) -> list[Run]:
        """Oldest first."""
        return list(self._by_id.values())

    def get(self, run_id: str) -> Run:
        if run_id not in self._by_id:
            raise Refusal(404, f"there is no run {run_id[:80]!r}; GET /v1/runs lists the runs")
        return self._by_id[run_id]

    def ended(self, run_id: str) -> Run:
        if not (run := self.get(run_id)).progress.ended:
            raise Refusal(409, "this run has not ended yet")
        if run.progress.failure:  # the puzzles that it has may all pass, but they are not the collection
            raise Refusal(409, f"{run.progress.failure}; retry it")
        return run

    def check_room(self, idempotency_key: str | None) -> None:
        unfinished = sum(not run.progress.ended for run in self.all())
        if unfinished >= UNFINISHED_RUNS and self._with_key(idempotency_key) is None:
            raise Refusal(
                429, f"the server has {unfinished} unfinished runs already; try again when one ends"
            )

    async def accept(self, draft: RunFolder, request: RunRequest) -> Run:
        """The new run, safe on disk, or the earlier one with the same idempotency key."""
        async with self._changing:
            if (run := self._with_key(request.idempotency_key)) is None:
                self.check_room(None)
                folder = await asyncio.to_thread(self._data.accept, draft, request)
                self._add(run := Run(folder, request, RunProgress()))
                _log.info("run %s is accepted", run.id, extra={"run_id": run.id})
            elif run.request.digest != request.digest:
                raise Refusal(422, f"this Idempotency-Key began run {run.id}, with other files or settings")
            return run

    async def cancel(self, run: Run) -> None:
        async with self._changing:
            if not (self.get(run.id).progress.ended or run.is_cancelled):
                await asyncio.to_thread(write_durably, run.folder.cancelled, "")
                run.is_cancelled = True
                if not run.is_active:  # a cancelled run does not wait for its turn
                    await self._stop(run)
                    self._start(run)

    async def retry(self, run: Run, deadline: float | None, **parameters: Any) -> None:
        async with self._changing:
            if not self.get(run.id).progress.failure:
                self.ended(run.id)
            self.check_room(None)
            await self._stop(run)  # or a task that is still ending its process would take the run up too
            # A run that was given up before it had all its rows goes back to its upload.
            retry = None if run.progress.failure and run.request.retry is None else parameters
            request = replace(run.request, retry=retry, deadline=deadline and time.time() + deadline)
            progress = replace(run.progress, ended=False, stop=None, passed=None, flawed=None, failure=None)
            await asyncio.to_thread(run.folder.reopen, request, progress)
            run.request, run.progress, run.is_cancelled = request, progress, False
            self._start(run)

    async def remove(self, run: Run) -> None:
        async with self._changing:
            await self._stop(self.get(run.id))
            try:
                if self._broker and (run.progress.failure or not run.progress.ended):
                    await asyncio.to_thread(purge_runs_of, run.folder.path, self._broker)
                await asyncio.to_thread(self._data.remove, run.folder)
            except NonobatchError:
                self._start(run)
                raise
            del self._by_id[run.id]

    def _with_key(self, key: str | None) -> Run | None:
        return next((run for run in self.all() if key and run.request.idempotency_key == key), None)

    def _add(self, run: Run) -> None:
        self._by_id[run.id] = run
        self._start(run)

    def _start(self, run: Run) -> None:
        if not run.progress.ended:
            self._tasks[run] = asyncio.create_task(self._carry_on(run))

    async def _carry_on(self, run: Run) -> None:
        """Try again while the disk is full or Redis is away, but give up if the run's process keeps dying."""
        pause, longest = RETRY_SECONDS
        deaths = Counter[int]()  # by the number of rows that were stored at the time
        while not run.progress.ended:
            try:
                async with self._turn(run):
                    await self._work(run)
            except (NonobatchError, OSError) as error:
                run.problem = self._data.without_path(with_parameter_names(cause_of(error)))
                deaths[run.progress.collected] += isinstance(error, ProcessDied | Refusal)
                if deaths[run.progress.collected] >= RUN_DEATHS and await self._give_up(run):
                    break
                _log.warning("run %s will be tried again in %g s: %s", run.id, pause, error)
                await asyncio.sleep(pause)
                pause = min(2 * pause, longest)
        _log.info("run %s has ended with %d rows", run.id, run.progress.done, extra={"run_id": run.id})

    async def _give_up(self, run: Run) -> bool:
        """End it with the rows that it has stored. False if that cannot be recorded."""
        failure = f"the run was given up after {RUN_DEATHS} attempts: {run.problem}"
        try:
            progress = await asyncio.to_thread(work.give_up, run.folder, run.progress, failure)
        except NonobatchError:
            return False
        _log.error("run %s: %s", run.id, failure, extra={"run_id": run.id})
        run.progress, run.problem = progress, None
        return True

    @asynccontextmanager
    async def _turn(self, run: Run) -> AsyncIterator[None]:
        """A run that is cancelled or past its deadline has only rows to write, so it waits no longer."""
        deadline, has_turn = run.request.deadline, False
        if not run.is_cancelled:
            with suppress(TimeoutError):
                async with asyncio.timeout(None if deadline is None else deadline - time.time()):
                    has_turn = await self._turns.acquire()
        try:
            yield
        finally:
            if has_turn:
                self._turns.release()

    async def _work(self, run: Run) -> None:
        child = await self._launcher.start_child(is_urgent=False, memory_limit=self._run_memory)
        run.is_active = True
        try:
            task = partial(
                work.see_through, run.folder, run.request, self._broker, self._jobs, self._solver_memory
            )
            async for progress in child.stream(task):
                self._tally += events_of(progress) - events_of(run.progress)
                run.progress, run.problem = progress, None
        finally:
            run.is_active = False
            await child.end()

    async def _stop(self, run: Run) -> None:
        if task := self._tasks.pop(run, None):
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
