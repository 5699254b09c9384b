"""The commands that start, watch, collect and end a run on the cluster."""

import json
from typing import Annotated

import typer

from nonobatch.cli import options
from nonobatch.cli.console import say
from nonobatch.cli.groups import DEFAULTS, Files, Scope, Solving
from nonobatch.cli.inputs import Paths
from nonobatch.errors import InputError
from nonobatch.text import counted

RunId = Annotated[str, typer.Argument(metavar="RUN", help="The id that submit printed.", show_default=False)]


def submit(
    paths: Paths,
    broker: options.Broker = None,
    solving: Solving = DEFAULTS,
    scope: Scope = DEFAULTS,
    files: Files = DEFAULTS,
    name: Annotated[
        str | None, typer.Option("--name", metavar="TEXT", help="A label for the run, shown by status.")
    ] = None,
) -> None:
    """Hand a collection to the cluster and print the run's id. The work goes on without this command.

    Example: RUN=$(nonobatch submit puzzles/ --deadline 07:00)
    """
    from nonobatch.service import cluster
    from nonobatch.service.status import status

    run = cluster.submit(paths, broker=broker or "", **solving, **scope, **files, name=name, on_message=say)
    print(run, flush=True)
    now = status(run, broker=broker or "")
    puzzles = counted(now.submitted, "puzzle")
    say(f"Submitted {puzzles}. Next: nonobatch collect {run} -o DIR --wait")
    if now.message:
        say(now.message)


def status(
    run: Annotated[
        str | None, typer.Argument(metavar="[RUN]", help="Without it, list all runs.", show_default=False)
    ] = None,
    broker: options.Broker = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep showing it, until the run has ended.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, on one line each time.")] = False,
) -> None:
    """Show the cluster's runs and workers, or the progress of one run.

    Example: nonobatch status $RUN --watch
    """
    from nonobatch.cli.run_status import Screen, describe
    from nonobatch.service import status as service

    url = broker or ""
    if watch:
        reports = service.watch(run, broker=url, on_message=say)
    else:
        reports = iter(
            [service.cluster_status(broker=url) if run is None else service.status(run, broker=url)]
        )
    with Screen(redraw=watch and not as_json) as screen:
        for report in reports:
            screen.show(json.dumps(report.as_json()) if as_json else describe(report))


def collect(
    run: RunId,
    output: options.Output,
    broker: options.Broker = None,
    wait: Annotated[bool, typer.Option("--wait", help="Keep collecting until the run has ended.")] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Move a run's finished results from Redis to a folder of Parquet files, as often as you like.

    The first collect binds the run to its folder.

    Example: nonobatch collect $RUN -o night1 --wait
    """
    from nonobatch.process import load_arrow_without_pandas

    load_arrow_without_pandas()
    from nonobatch.cli.progress import ProgressDisplay
    from nonobatch.cli.summary import say_summary
    from nonobatch.service import cluster

    with ProgressDisplay(is_on_cluster=True) as display:
        summary = cluster.collect(
            run,
            output,
            broker=broker or "",
            wait=wait,
            overwrite=overwrite,
            progress=display.update,
            on_message=display.message,
        )
    say_summary(summary.counts, output, is_over=summary.complete)
    if summary.complete:
        say(f"That is all of the run. To forget it: nonobatch purge {run}")
    else:
        say(
            f"The run is not over; it has {summary.submitted:,} puzzles so far. "
            "Collect again later, or add --wait."
        )


def cancel(run: RunId, broker: options.Broker = None) -> None:
    """Stop a run. Finished results are kept, and every other puzzle gets the verdict cancelled.

    Example: nonobatch cancel $RUN
    """
    from nonobatch.service import cluster

    if cluster.cancel(run, broker=broker or ""):
        say(f"Run {run} is cancelled. Its results: nonobatch collect {run} -o DIR")
    else:
        say(f"Run {run} has already ended.")


def purge(
    run: Annotated[
        str | None, typer.Argument(metavar="[RUN]", help="The id that submit printed.", show_default=False)
    ] = None,
    broker: options.Broker = None,
    finished: Annotated[
        bool, typer.Option("--finished", help="In place of RUN: every run that is fully collected.")
    ] = False,
) -> None:
    """Delete all that Redis holds of a run, uncollected results included. Collected results stay.

    Example: nonobatch purge $RUN
    """
    from nonobatch.service import cluster

    if finished == (run is not None):
        raise InputError("give either a run's id or --finished")
    if run is None:
        purged = cluster.purge_finished(broker=broker or "")
        for line in [f"Purged run {run_id}." for run_id in purged] or ["No run is fully collected."]:
            say(line)
        return
    dropped = cluster.purge(run, broker=broker or "")
    say(f"Purged run {run}" + (f", with {counted(dropped, 'puzzle')} never collected." if dropped else "."))
