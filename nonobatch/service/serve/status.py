"""How a served run stands, in the terms of `status`."""

from __future__ import annotations

import socket
import time
from dataclasses import dataclass

from nonobatch.batch.encoding import FORMAT
from nonobatch.cluster.status import State, WorkerStatus
from nonobatch.results.schema import FORMAT_VERSION
from nonobatch.service.serve.folder import ServedFolder
from nonobatch.service.serve.storage import RunFolder, RunProgress, RunRequest
from nonobatch.service.status import RunOverview, as_datetime
from nonobatch.verdict import Verdict
from nonobatch.version import VERSION


@dataclass(eq=False)
class Run:
    folder: RunFolder
    request: RunRequest
    progress: RunProgress
    is_cancelled: bool = False
    is_active: bool = False  # it has a process
    problem: str | None = None  # why its last process failed

    @property
    def id(self) -> str:
        return self.folder.path.name

    @property
    def is_cut_short(self) -> bool:
        """Whether it was given up while puzzles had no row."""
        return bool(self.progress.failure) and self.progress.collected != self.progress.total

    @property
    def results(self) -> ServedFolder:
        progress = self.progress
        total = progress.collected if progress.failure else progress.total
        return ServedFolder(self.folder.path, total if progress.ended else None, self.is_cut_short)

    def overview(self) -> RunOverview:
        request, progress, state = self.request, self.progress, self._state()
        return RunOverview(
            run_id=self.id,
            name=request.name,
            state=state,
            submitting=progress.total is None and not progress.ended,
            ended=progress.ended,
            stop=progress.stop or (Verdict.CANCELLED.value if state == "stopping" else None),
            created=as_datetime(request.created),
            deadline=as_datetime(request.deadline),
            version=request.version,
            format_version=FORMAT_VERSION,
            submitted=max(progress.read, progress.done),
            done=progress.done,
            collected=progress.collected,
            hard=progress.hard,
            reviews=progress.reviews,
            counts=dict(sorted(progress.counts.items())),
            puzzles_per_second=progress.rate if self.is_active or progress.ended else 0.0,
            seconds_left=self._seconds_left(),
            folder=self.id,
        )

    def _state(self) -> State:
        if self.progress.ended:
            return "cancelled" if self.progress.stop == Verdict.CANCELLED else "finished"
        if self.is_cancelled:
            return "stopping"
        return "running" if self.is_active else "queued"

    def _seconds_left(self) -> float | None:
        progress = self.progress
        if progress.ended:
            return 0.0
        unfinished = (progress.total or 0) - progress.done
        # The rate so far says nothing about the hard puzzles and the reviews, which come last.
        if not (self.is_active and progress.rate > 0) or unfinished <= progress.hard + progress.reviews:
            return None
        left, deadline = unfinished / progress.rate, self.request.deadline
        return left if deadline is None else min(left, max(0.0, deadline - time.time()))


def this_machine(processes: int, runs: list[Run]) -> WorkerStatus:
    """With no cluster, this is the one worker."""
    return WorkerStatus(
        name=socket.gethostname(),
        processes=processes,
        busy=processes * any(run.is_active for run in runs),
        version=VERSION,
        format_version=FORMAT,
        missing_engines=[],
    )
