"""What `run`, `verify` and `solve` share: a lean process, the progress display, and stopping cleanly."""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
from dataclasses import replace
from typing import TYPE_CHECKING

import typer

from nonobatch.cli.console import say

if TYPE_CHECKING:
    from pathlib import Path

    from nonobatch.batch.runner import Tally
    from nonobatch.batch.units import Settings

_ARROW_EXTRAS = {
    "numpy",
    "pandas",
    "dateutil",
    *(f"pyarrow._{fs}" for fs in ("s3fs", "gcsfs", "azurefs", "hdfs")),
}


def tune_process() -> None:
    """Call this before importing NumPy or Arrow. It suits a command, but is not a library's to do."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and nothing here uses them
    gc.set_threshold(200_000, 50, 100)  # clues are many small tuples that never form cycles
    atexit.register(gc.freeze)  # spares the collections that Python makes as it exits
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a title may hold what the terminal cannot show


def load_arrow_without_pandas(*, with_numpy: bool = False) -> None:
    """Arrow imports each optional library that it finds, which takes longer than most runs. It asks once.

    Keep NumPy if pandas may be imported later, since pandas expects an Arrow that knows it.
    """
    sys.meta_path.insert(0, finder := _Hide(_ARROW_EXTRAS - {"numpy"} if with_numpy else _ARROW_EXTRAS))
    try:
        import pyarrow.parquet

        pyarrow.array([])
    finally:
        sys.meta_path.remove(finder)


class _Hide:
    def __init__(self, names: set[str]) -> None:
        self._names = names

    def find_spec(self, name: str, *_: object) -> None:
        if name in self._names:
            raise ModuleNotFoundError(name)


def run_batch(
    paths: list[str],
    settings: Settings,
    output: Path,
    *,
    format: str | None,
    only: list[str] | None,
    overwrite: bool,
    jobs: int | None,
    deadline: float | None,
    broker: str | None,
    is_kept: bool = True,
) -> Tally:
    from nonobatch.solver.engines import NEED_OR_TOOLS

    tune_process()
    load_arrow_without_pandas(with_numpy=settings.engine in NEED_OR_TOOLS)  # which imports pandas
    from nonobatch.batch.intake import open_jobs
    from nonobatch.batch.runner import Run, check_apart, run_jobs
    from nonobatch.batch.work import checked
    from nonobatch.cli.progress import Progress
    from nonobatch.formats.folders import is_results_folder

    checked(settings, is_local=not broker)
    check_apart(paths, output)
    skipped = _Skipped(output)
    work = open_jobs(paths, settings, format=format, only=only or (), on_skip=skipped.add)
    for folder in filter(is_results_folder, paths):
        say(f"{folder} is a results folder: the puzzles come from its rows, not from their files.")
    progress = Progress()
    run = Run(output, overwrite, jobs, deadline, None, progress.update, progress.message)
    if broker:
        from nonobatch.cluster import run_on_cluster
        from nonobatch.cluster.ledger import Ledger

        with Ledger.open(broker):  # an unreachable broker must not cost the results that --overwrite removes
            pass
        run = replace(run, cluster=(run_on_cluster, broker))
    signal.signal(signal.SIGTERM, _terminate)
    try:
        with progress:
            tally = run_jobs(work, settings, run)
    except KeyboardInterrupt as interrupt:
        kept = f" Finished puzzles are in {output}; repeat the command"
        kept += " without --overwrite to resume." if overwrite else " to resume."
        say(f"Interrupted.{kept if is_kept else ''}")
        raise typer.Exit(128 + signal.SIGTERM if isinstance(interrupt, _Terminated) else 130) from None
    skipped.tell()
    return tally


class _Terminated(KeyboardInterrupt):
    pass


def _terminate(*_: object) -> None:
    raise _Terminated


class _Skipped:
    """Files that were passed over, of which an editor should hear in case one was meant as a puzzle."""

    _MOST_NAMED = 25

    def __init__(self, output: Path) -> None:
        self._output = os.path.abspath(output)
        self._count = 0
        self._examples: list[str] = []

    def add(self, path: str) -> None:
        if os.path.abspath(path) != self._output:
            self._count += 1
            self._examples = [*self._examples, path][: self._MOST_NAMED]

    def tell(self) -> None:
        if self._count:
            more = self._count - len(self._examples)
            say(
                f"Skipped, as not puzzles: {', '.join(self._examples)}{f' and {more:,} more' if more else ''}"
            )
