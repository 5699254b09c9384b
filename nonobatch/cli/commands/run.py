import typer

from nonobatch.cli import options
from nonobatch.cli.groups import DEFAULTS, Batch
from nonobatch.cli.inputs import Paths


def run(
    context: typer.Context,
    paths: Paths,
    output: options.Output,
    batch: Batch = DEFAULTS,
) -> None:
    """Solve a collection into a folder of Parquet files.

    It runs on this machine, or with --broker on a cluster. Repeat the command to resume it.

    Example: nonobatch run puzzles/ -o night1 --deadline 07:00

    Example: nonobatch run night1 --only timeout --timeout 3600 -o night2
    """
    from nonobatch.cli.batch_run import running, say_skipped
    from nonobatch.cli.summary import say_summary

    broker = batch["broker"] = options.broker_to_use(context, batch.get("broker"), batch.get("jobs"))
    with running(output, overwrite=batch["overwrite"], broker=broker) as display:
        from nonobatch.service import run as service

        summary = service.run(paths, output, **batch, progress=display.update, on_message=display.message)
    say_skipped(summary.skipped)
    say_summary(summary.counts, output, seconds=summary.seconds, resumed=summary.resumed)
