"""A run's progress on stderr: a live bar on a terminal, and now and then a plain line elsewhere."""

from __future__ import annotations

import math
import sys
import time
from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from nonobatch.cli.console import say
from nonobatch.text import printable
from nonobatch.verdict import Verdict

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

    from nonobatch.service.execution import Progress

REDRAW_SECONDS = 0.2
PLAIN_SECONDS = (2.0, 300.0)  # a quarter of the run's age, within these bounds
RATE_WINDOW = 60.0  # seconds, or longer if it takes that to see progress this many times:
RATE_STEPS = 20
CLUSTER_LAG = 30.0  # seconds for which a cluster's rows may wait to be collected
VERDICT_STYLES = {
    Verdict.UNIQUE: "green",
    Verdict.SOLVED: "green",
    Verdict.MULTIPLE: "yellow",
    Verdict.TIMEOUT: "magenta",
}


class ProgressDisplay:
    """Draws only when it is told something, so it needs no thread, which would make forking unsafe."""

    def __init__(self, *, is_on_cluster: bool = False) -> None:
        self._is_on_cluster = is_on_cluster
        self._live: Live | None = None
        self._began = time.monotonic()
        self._is_terminal = sys.stderr.isatty()
        self._due = self._began + (REDRAW_SECONDS if self._is_terminal else PLAIN_SECONDS[0])
        self._history: deque[tuple[float, int]] = deque()  # when, and how many were done
        self._only_hard_left = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live is not None:
            self._live.stop()

    def message(self, text: str) -> None:
        if self._live is None:
            say(text)
        else:
            self._live.console.out(printable(text), highlight=False)

    def update(self, progress: Progress) -> None:
        now = time.monotonic()
        if not self._history:
            self._history.append((now, progress.resumed))
        if (
            not self._only_hard_left
            and (slow := progress.hard + progress.reviews)
            and progress.done + slow == progress.total
        ):
            self._only_hard_left = True
            self._history = deque([(now, progress.done)])  # the pace of the easy ones says nothing of these
        if now < self._due:
            return
        rate = self._rate(now, progress.done)
        doubt = self._doubt(now) if self._is_on_cluster else None
        status = describe_progress(progress.done, progress.total, progress.read, rate, progress.hard, doubt)
        if progress.reviews:
            status += (
                f", {describe_reviews(progress.reviews, progress.done + progress.reviews == progress.total)}"
            )
        if progress.fixes:
            status = f"every verdict is in; fixes still sought: {progress.fixes:,}"
        if progress.proofs:
            status = f"every verdict is in; certificates still to make: {progress.proofs:,}"
        if self._is_terminal:
            self._due = now + REDRAW_SECONDS
            self._draw(_bar(progress, status))
        else:
            self._due = now + min(max(PLAIN_SECONDS[0], (now - self._began) / 4), PLAIN_SECONDS[1])
            say(f"{status}: {describe_counts(progress.counts)}" if progress.done else status)

    def _rate(self, now: float, done: int) -> float:
        while len(self._history) > RATE_STEPS and now - self._history[1][0] > RATE_WINDOW:
            self._history.popleft()
        then, done_then = self._history[0]
        if done != self._history[-1][1]:
            self._history.append((now, done))
        return (done - done_then) / (now - then) if now > then else 0.0

    def _doubt(self, now: float) -> float:
        """The shortest time left, in seconds, that is worth showing for a cluster's run.

        Rows arrive late, so an estimate shorter than the lag, or than the wait since the last row, is wrong.
        Hard puzzles share the cluster evenly, so once only they are left, the pace says nothing of the end.
        """
        return math.inf if self._only_hard_left else max(CLUSTER_LAG, now - self._history[-1][0])

    def _draw(self, bar: RenderableType) -> None:
        if self._live is None:
            from rich.console import Console
            from rich.live import Live

            self._live = Live(
                console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
            )
            self._live.start()
        self._live.update(bar, refresh=True)


def describe_progress(
    done: int, total: int | None, read: int, rate: float, hard: int = 0, doubt: float | None = None
) -> str:
    """Unread input, and hard puzzles that wait for the easy ones, make the time left a lower bound.

    So does `doubt`, and a time left under that many seconds is not given at all.
    """
    parts = [f"{done:,} of {total:,}" if total is not None else f"{done:,} of {max(read, done):,}+"]
    if rate > 0:
        parts.append(describe_rate(rate))
        left = (read if total is None else total) - done
        if total is not None and hard in (0, left) and doubt is None:
            parts.append(f"{describe_seconds(left / rate)} left")
        elif left / rate >= (doubt or 1):
            parts.append(f"at least {describe_seconds(left / rate)} left")
    if hard:
        parts.append(f"{hard:,} hard to go")
    return ", ".join(parts)


def describe_reviews(count: int, are_all_decided: bool) -> str:
    if are_all_decided:
        return f"every verdict is in; {count:,} left for cross-check or analysis"
    return f"solving first, while {count:,} decided wait for cross-check or analysis"


def describe_rate(rate: float) -> str:
    count, unit = (rate, "s") if rate >= 0.1 else (rate * 3600, "h")
    return f"{count:,.0f}/{unit}" if count >= 9.95 else f"{count:.2g}/{unit}"


def describe_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Verdict if counts.get(verdict))


def describe_seconds(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def _bar(progress: Progress, status: str) -> RenderableType:
    from rich.console import Group
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    line = Table.grid(padding=(0, 2))
    line.add_row(ProgressBar(total=progress.total, completed=progress.done, width=20), Text(status))
    counts = [
        Text(f"{progress.counts[verdict]:,} {verdict}", VERDICT_STYLES.get(verdict, "red"))
        for verdict in Verdict
        if progress.counts.get(verdict)
    ]
    return Group(line, Text("  ").join(counts))
