"""An extra process for waiting chunks, while all the others are on work that cannot step aside.

A cross-check, an analysis or an engine that cannot split may hold a process for a whole `--timeout`.
The system's scheduler can share the cores where they cannot, so easy puzzles never wait for them.
"""

from __future__ import annotations

import signal
import time
from collections.abc import Sequence
from multiprocessing.context import ForkProcess
from typing import Any

from celery import platforms

from workers import pool
from workers.shift import work_while_there_is_work

PATIENCE = 2.0  # seconds; most such work is over sooner


class Spare(ForkProcess):
    """Not billiard's process, whose fork hooks take locks that Celery's own thread may be holding."""

    def __init__(self, worker: str) -> None:
        super().__init__(name="Spare", daemon=True)
        self.badge = pool.Badge()
        self._worker = worker

    def run(self) -> None:
        platforms.set_pdeathsig("SIGKILL")
        platforms.signals.reset(signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
        platforms.signals.ignore(signal.SIGINT)
        work_while_there_is_work(self._worker, self.badge, chunks_only=True)


def are_all_tied_up(children: Sequence[Any]) -> bool:
    long_ago = time.monotonic() - PATIENCE
    return bool(children) and all(0 < child.badge.tied_up_since < long_ago for child in children)
