import typer

from nonobatch.cli import options
from nonobatch.cli.inputs import FormatOption, Paths

app = typer.Typer()


@app.command()
def run(
    context: typer.Context,
    paths: Paths,
    output: options.Output,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    max_solutions: options.MaxSolutions = options.DEFAULT_MAX_SOLUTIONS,
    engine: options.Engine = options.DEFAULT_ENGINE,
    cross_check: options.CrossCheck = False,
    analyze: options.Analyze = False,
    jobs: options.Jobs = None,
    broker: options.Broker = None,
    deadline: options.Deadline = None,
    only: options.Only = None,
    format: FormatOption = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Solve a collection into a folder of Parquet files.

    It runs on this machine, or with --broker on a cluster. Repeat the command to resume it.

    Example: nonobatch run puzzles/ -o night1 --deadline 07:00

    Example: nonobatch run night1 --only timeout --timeout 3600 -o night2
    """
    from nonobatch.batch.units import Settings
    from nonobatch.cli.batch_run import run_batch
    from nonobatch.cli.summary import say_summary

    tally, _ = run_batch(
        paths,
        Settings(timeout, max_solutions, engine, cross_check, analyze),
        output,
        format=format,
        only=only,
        overwrite=overwrite,
        jobs=jobs,
        deadline=deadline,
        broker=options.broker_to_use(context, broker, jobs),
    )
    say_summary(tally.counts, output, seconds=tally.seconds, resumed=tally.resumed)
