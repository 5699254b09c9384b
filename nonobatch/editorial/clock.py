"""A limit on CPU time, shared by everything that one analysis does."""

from __future__ import annotations

import time

from nonobatch.errors import NonobatchError


class OutOfTimeError(NonobatchError):
    """The time ran out, or is plainly too short for the work asked."""


class Clock:
    def __init__(self, seconds: float) -> None:
        self._end = time.process_time() + seconds

    @property
    def left(self) -> float:
        return max(0.0, self._end - time.process_time())

    def check(self) -> None:
        if not self.left:
            raise OutOfTimeError("time ran out; allow more with --timeout")

    def part(self, seconds: float) -> Clock:
        """A clock that stops after `seconds`, or with this one."""
        return Clock(min(seconds, self.left))
