import typer

from nonobatch.cli import options
from nonobatch.cli.inputs import ColumnsFirst, FormatOption, Paths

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
    analysis_timeout: options.AnalysisTimeout = options.DEFAULT_ANALYSIS_TIMEOUT,
    fan_out: options.FanOut = options.DEFAULT_FAN_OUT,
    jobs: options.Jobs = None,
    memory_limit: options.MemoryLimit = None,
    broker: options.Broker = None,
    deadline: options.Deadline = None,
    only: options.Only = None,
    format: FormatOption = None,
    columns_first: ColumnsFirst = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Solve a collection into a folder of Parquet files.

    It runs on this machine, or with --broker on a cluster. Repeat the command to resume it.

    Example: nonobatch run puzzles/ -o night1 --deadline 07:00

    Example: nonobatch run night1 --only timeout --timeout 3600 -o night2
    """
    from nonobatch.cli.batch_run import running, say_skipped
    from nonobatch.cli.summary import say_summary

    broker = options.broker_to_use(context, broker, jobs)
    with running(output, overwrite=overwrite, broker=broker) as display:
        from nonobatch.service import run as service

        summary = service.run(
            paths,
            output,
            timeout=timeout,
            max_solutions=max_solutions,
            engine=engine,
            cross_check=cross_check,
            analyze=analyze,
            analysis_timeout=analysis_timeout,
            fan_out=fan_out,
            format=format,
            columns_first=columns_first,
            only=only or (),
            deadline=deadline,
            broker=broker,
            jobs=jobs,
            memory_limit=memory_limit,
            overwrite=overwrite,
            progress=display.update,
            on_message=display.message,
        )
    say_skipped(summary.skipped)
    say_summary(summary.counts, output, seconds=summary.seconds, resumed=summary.resumed)
