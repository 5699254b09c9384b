"""A run's progress on stderr: a live bar on a terminal, and now and then a plain line elsewhere."""

from __future__ import annotations

import sys
import time
from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from nonobatch.cli.console import say
from nonobatch.results.schema import VERDICTS
from nonobatch.text import printable

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

    from nonobatch.batch.runner import Tally

REDRAW_SECONDS = 0.2
PLAIN_SECONDS = (2.0, 300.0)  # a quarter of the run's age, within these bounds
RATE_WINDOW = 60.0
VERDICT_STYLES = {"unique": "green", "solved": "green", "multiple": "yellow", "timeout": "magenta"}


class Progress:
    """Draws only when it is told something, so it needs no thread, which would make forking unsafe."""

    def __init__(self) -> None:
        self._live: Live | None = None
        self._began = time.monotonic()
        self._is_terminal = sys.stderr.isatty()
        self._due = self._began + (REDRAW_SECONDS if self._is_terminal else PLAIN_SECONDS[0])
        self._history: deque[tuple[float, int]] = deque()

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

    def update(self, tally: Tally) -> None:
        now = time.monotonic()
        if not self._history:
            self._history.append((now, tally.resumed))
        if now < self._due:
            return
        status = describe_progress(tally.done, tally.total, tally.read, self._rate(now, tally.done))
        if self._is_terminal:
            self._due = now + REDRAW_SECONDS
            self._draw(_bar(tally, status))
        else:
            self._due = now + min(max(PLAIN_SECONDS[0], (now - self._began) / 4), PLAIN_SECONDS[1])
            say(f"{status}: {describe_counts(tally.counts)}" if tally.done else status)

    def _rate(self, now: float, done: int) -> float:
        while len(self._history) > 1 and now - self._history[1][0] > RATE_WINDOW:
            self._history.popleft()
        then, done_then = self._history[0]
        self._history.append((now, done))
        return (done - done_then) / (now - then) if now > then else 0.0

    def _draw(self, bar: RenderableType) -> None:
        if self._live is None:
            from rich.console import Console
            from rich.live import Live

            self._live = Live(
                console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
            )
            self._live.start()
        self._live.update(bar, refresh=True)


def describe_progress(done: int, total: int | None, read: int, rate: float) -> str:
    parts = [f"{done:,} of {total:,}" if total is not None else f"{done:,} of {max(read, done):,}+"]
    if rate > 0:
        parts.append(f"{rate:,.0f}/s" if rate >= 10 else f"{rate:.2g}/s")
        if total is not None:
            parts.append(f"{describe_seconds((total - done) / rate)} left")
    return ", ".join(parts)


def describe_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS if counts.get(verdict))


def describe_seconds(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def _bar(tally: Tally, status: str) -> RenderableType:
    from rich.console import Group
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    line = Table.grid(padding=(0, 2))
    line.add_row(ProgressBar(total=tally.total, completed=tally.done, width=30), Text(status))
    counts = [
        Text(f"{tally.counts[verdict]:,} {verdict}", VERDICT_STYLES.get(verdict, "red"))
        for verdict in VERDICTS
        if tally.counts[verdict]
    ]
    return Group(line, Text("  ").join(counts))
