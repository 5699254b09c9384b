"""What `run` and `verify` share: the progress display, and stopping cleanly."""

from __future__ import annotations

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import typer

from nonobatch.cli.console import say
from nonobatch.cli.progress import ProgressDisplay
from nonobatch.process import load_arrow_without_pandas

MOST_SKIPPED_NAMED = 25


@contextmanager
def running(
    output: str | None = None, *, overwrite: bool = False, broker: str | None = None
) -> Iterator[ProgressDisplay]:
    """Import the service and call it inside this. `output` is None if the results are not kept."""
    load_arrow_without_pandas()
    signal.signal(signal.SIGTERM, _terminate)
    try:
        with ProgressDisplay(is_on_cluster=bool(broker)) as display:
            yield display
    except KeyboardInterrupt as interrupt:
        kept = f" Finished puzzles are in {output}; repeat the command"
        kept += " without --overwrite to resume." if overwrite else " to resume."
        say(f"Interrupted.{kept if output else ''}")
        raise typer.Exit(128 + signal.SIGTERM if isinstance(interrupt, _Terminated) else 130) from None


def say_skipped(paths: Sequence[str]) -> None:
    """An editor should hear of files that were passed over, in case one was meant as a puzzle."""
    if paths:
        named, more = ", ".join(paths[:MOST_SKIPPED_NAMED]), len(paths) - MOST_SKIPPED_NAMED
        say(f"Skipped, as not puzzles: {named}{f' and {more:,} more' if more > 0 else ''}")


class _Terminated(KeyboardInterrupt):
    pass


def _terminate(*_: object) -> None:
    raise _Terminated
