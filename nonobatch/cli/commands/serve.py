from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from nonobatch.cli import options
from nonobatch.errors import InputError
from nonobatch.logs import LogFormat, start_logging

_EXTRA = ("fastapi", "uvicorn", "python_multipart", "prometheus_client")


def serve(
    context: typer.Context,
    data: Annotated[
        Path, typer.Option("--data", metavar="DIR", help="Where each run has its results folder.")
    ],
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="With 0, any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address needs NONOBATCH_TOKEN.")
    ] = "127.0.0.1",
    broker: options.Broker = None,
    jobs: options.Jobs = None,
    log_format: Annotated[LogFormat, typer.Option(help="Of the log on standard error.")] = LogFormat.text,
) -> None:
    """Answer HTTP requests for puzzles and runs, on this machine or with --broker on a cluster.

    Example: nonobatch serve --port 8000 --data runs/
    """
    if not all(map(find_spec, _EXTRA)):
        raise InputError('the server needs the extra serve: pip install ".[serve]"')
    from nonobatch.server import serving

    broker = options.broker_to_use(context, broker, jobs)
    start_logging(log_format)
    serving.serve(data, host=host, port=port, broker=broker, jobs=jobs)
