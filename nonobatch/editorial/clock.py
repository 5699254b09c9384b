"""The limits of one analysis: CPU time, and budgets of work.

Whatever decides which fix a puzzle gets is limited by *work*, which the same puzzle always takes the same
amount of. Work is counted from lines read, clauses and conflicts, weighted so that a unit takes roughly a
microsecond. CPU time is only the backstop, and a result that it has cut short says so.
"""

from __future__ import annotations

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from nonobatch.causes import Cause
from nonobatch.errors import NonobatchError

_WORK_A_SECOND = 1_000_000


class OutOfTimeError(NonobatchError):
    """The time or the budget ran out, or is plainly too short for the work asked."""


@dataclass
class _Meter:
    work: int = 0
    is_cut_short: bool = False


class Clock:
    """`must_stop` is asked at every look at the clock. It may end the time early, or raise to leave."""

    def __init__(self, seconds: float, must_stop: Callable[[], bool] | None = None) -> None:
        self._end = time.process_time() + seconds
        self._must_stop = must_stop
        self._meter = _Meter()  # shared with this clock's budgets
        self._most_work = math.inf

    @property
    def left(self) -> float:
        if self._must_stop and self._must_stop():
            return 0.0
        return max(0.0, self._end - time.process_time())

    @property
    def is_cut_short(self) -> bool:
        """Whether CPU time has stopped anything on this clock or its budgets."""
        return self._meter.is_cut_short

    def spend(self, work: int) -> None:
        self._meter.work += work

    def check(self) -> None:
        if self._meter.work >= self._most_work:
            raise OutOfTimeError("the budget of work is spent")
        if not self.left:
            self._meter.is_cut_short = True
            raise OutOfTimeError(Cause("out_of_time", "time ran out; allow more with {--timeout}"))

    def part(self, seconds: float) -> Clock:
        """A clock that stops after `seconds` of CPU time, or with this one. It counts its own work."""
        return Clock(min(seconds, self.left), self._must_stop)

    def budget(self, seconds: float) -> Clock:
        """A clock that stops after the work of roughly `seconds`, or with this one."""
        budget = copy.copy(self)
        budget._most_work = min(self._most_work, self._meter.work + seconds * _WORK_A_SECOND)
        return budget
