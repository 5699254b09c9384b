"""The lines that close a run: what came of it, where the results are, and what to do next."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from pathlib import Path

from nonobatch.cli.console import say
from nonobatch.cli.progress import describe_seconds
from nonobatch.results.schema import VERDICTS

UNDECIDED = ("timeout", "error", "cancelled")


def say_summary(
    counts: Mapping[str, int], folder: Path | None, *, seconds: float | None = None, resumed: int = 0
) -> None:
    total = sum(counts.values())
    took = f" in {describe_seconds(seconds)}" if seconds is not None else ""
    earlier = f" ({resumed:,} already done)" if resumed else ""
    say(f"{plural(total, 'puzzle')}{took}{earlier}")
    for verdict in VERDICTS:
        if counts.get(verdict):
            say(f"  {counts[verdict]:>{len(f'{total:,}')},} {verdict}")
    if folder is None:
        return
    quoted = shlex.quote(str(folder))
    say(f"Results are in {folder}. To see them: nonobatch report {quoted}")
    if left := ",".join(verdict for verdict in UNDECIDED if counts.get(verdict)):
        again = shlex.quote(f"{folder}-retry" if folder.name else "retry")
        say(f"To retry the undecided: nonobatch run {quoted} --only {left} --timeout SECONDS -o {again}")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
