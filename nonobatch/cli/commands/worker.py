import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from nonobatch.cli import options

app = typer.Typer()


class LogLevel(StrEnum):
    debug = "debug"
    info = "info"
    warning = "warning"
    error = "error"


@app.command()
def worker(
    broker: options.Broker = None,
    concurrency: Annotated[
        int | None,
        typer.Option("--concurrency", min=1, metavar="N", show_default="all cores", help="Solver processes."),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", show_default="PID@HOST", help="Shown in status and results."),
    ] = None,
    log_level: Annotated[
        LogLevel, typer.Option("--log-level", case_sensitive=False, help="With info, a line for each unit.")
    ] = LogLevel.info,
) -> None:
    """Start a Celery worker. It needs nothing but the broker, and hands its work back on SIGTERM.

    Example: NONOBATCH_BROKER=redis://:password@host:6379/0 nonobatch worker --concurrency 8
    """
    from nonobatch.cluster.broker import BROKER_VARIABLE, Broker
    from nonobatch.cluster.store import Store

    Store(Broker.parse(broker)).check()
    arguments = [
        f"--concurrency={concurrency or 'auto'}",
        f"--hostname={name if name and '@' in name else f'{name or os.getpid()}@%h'}",
        f"--loglevel={log_level}",
    ]
    # Becoming a new program takes the URL off the command line that the pool's children inherit.
    environment = {**os.environ, BROKER_VARIABLE: broker or ""}
    os.execve(sys.executable, [sys.executable, "-P", "-m", "workers", *arguments], environment)
