"""A status in words."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Self

from nonobatch.cli.progress import describe_counts, describe_rate, describe_reviews, describe_seconds
from nonobatch.cluster.status import NO_WORKER
from nonobatch.service.status import ClusterStatus, HardPuzzle, RunOverview, Status
from nonobatch.text import counted, printable
from nonobatch.verdict import Verdict

WORKERS_SHOWN = 12


def describe(status: Status | ClusterStatus) -> str:
    lines = _one_run(status) if isinstance(status, Status) else _run_list(status.runs)
    return "\n".join(map(printable, [*lines, *_workers(status)]))


def _run_list(runs: list[RunOverview]) -> Iterator[str]:
    if not runs:
        yield "No runs."
        return
    fields = ("submitted", "done", "collected")
    rows = [(run.run_id, run.state, *(f"{getattr(run, field):,}" for field in fields)) for run in runs]
    table = [("run", "state", *fields), *rows]
    if any(run.name for run in runs):
        names = ["name", *(run.name or "" for run in runs)]
        table = [(*row, name) for row, name in zip(table, names, strict=True)]
    yield from _table(table)


def _one_run(run: Status) -> Iterator[str]:
    name = f" ({run.name})" if run.name else ""
    yield f"Run {run.run_id}{name}: {run.state}{_reason(run)}"
    progress = f"{run.done:,} of {run.submitted:,}{'+' * (run.state == 'incomplete')} done"
    if rate := run.puzzles_per_second:
        progress += f", {describe_rate(rate)}"
    if run.seconds_left:
        progress += f", {'at least' if run.hard else 'about'} {describe_seconds(run.seconds_left)} left"
    yield f"  {progress}"
    if run.reviews:
        yield f"  {describe_reviews(run.reviews, run.done + run.reviews == run.submitted)}"
    if run.state == "running" and run.hard and run.done + run.reviews + run.hard == run.submitted:
        timeout = describe_seconds(run.settings["timeout"])
        yield f"  only hard puzzles are left, and each may take up to {timeout} of CPU time"
    if run.counts:
        yield f"  {describe_counts(run.counts)}"
    yield f"  {run.collected:,} collected" + (f" into {run.folder}" if run.folder else "")
    if run.deadline and not run.stop and not run.ended:
        yield f"  deadline {run.deadline.isoformat()}"
    if run.longest:
        yield f"Taking longest, of {counted(run.hard, 'hard puzzle')}:"
        yield from _table(
            [("", puzzle.name, f"position {puzzle.position}", _effort(puzzle)) for puzzle in run.longest]
        )


def _effort(puzzle: HardPuzzle) -> str:
    branches = counted(puzzle.open_branches, "open branch", "open branches")
    return f"{describe_seconds(puzzle.cpu_seconds)} of CPU, {branches}"


def _reason(run: Status) -> str:
    if run.state == "incomplete":
        return " (still being submitted)" if run.submitting else " (its submission stopped half-way)"
    if run.state == "stopping":
        return f" ({'cancelled' if run.stop == Verdict.CANCELLED else 'past its deadline'}; collect ends it)"
    return " (cut short by its deadline)" if run.stop == Verdict.TIMEOUT else ""


def _workers(status: Status | ClusterStatus) -> Iterator[str]:
    workers = status.workers
    runs = [status] if isinstance(status, Status) else status.runs
    needed_format = status.format_version if isinstance(status, Status) else 0
    if not workers:
        is_waiting = any(not (run.ended or run.stop) for run in runs)
        yield NO_WORKER if is_waiting else "No worker is alive."
        return
    if isinstance(status, Status) and status.message:
        yield status.message
    busy, processes = sum(worker.busy for worker in workers), sum(worker.processes for worker in workers)
    yield f"{counted(len(workers), 'live worker')}, {busy} of {processes} processes busy:"
    yield from _table(
        [
            (
                "",
                worker.name,
                f"{worker.busy} of {worker.processes} busy",
                worker.version + " (too old for this run)" * (worker.format_version < needed_format),
            )
            for worker in workers[:WORKERS_SHOWN]
        ]
    )
    if len(workers) > WORKERS_SHOWN:
        yield f"  and {len(workers) - WORKERS_SHOWN} more, which --json lists"


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


class Screen:
    """Prints each status; on a terminal, with `redraw`, over the last one."""

    def __init__(self, redraw: bool) -> None:
        self._live = None
        if redraw and sys.stdout.isatty():
            from rich.live import Live

            self._live = Live(auto_refresh=False)

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def show(self, text: str) -> None:
        if self._live:
            from rich.text import Text

            self._live.update(Text(text), refresh=True)
        else:
            print(text, flush=True)
