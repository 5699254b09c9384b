import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from nonobatch.cli import options
from nonobatch.errors import InputError
from nonobatch.logs import LogFormat


def worker(
    broker: options.Broker = None,
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", show_default="all cores", help="Solver processes."),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", show_default="PID@HOST", help="Shown in status and results."),
    ] = None,
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"],
        typer.Option(case_sensitive=False, help="With info, a line for each unit."),
    ] = "info",
    log_format: Annotated[
        LogFormat, typer.Option("--log-format", case_sensitive=False, help="With json, one object a line.")
    ] = LogFormat.text,
    events: Annotated[bool, typer.Option("--events", help="Send Celery's events, as Flower needs.")] = False,
    memory_limit: options.MemoryLimit = None,
    health_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For probes: rewritten every 2 s, as ready or waiting."),
    ] = None,
) -> None:
    """Start a Celery worker. It needs nothing but the broker, and hands its work back on SIGTERM.

    Example: NONOBATCH_BROKER=redis://:password@host:6379/0 nonobatch worker --concurrency 8
    """
    from nonobatch.batch.memory import MEMORY_VARIABLE, limit_for
    from nonobatch.cluster.broker import BROKER_VARIABLE, Broker
    from nonobatch.cluster.store import Store

    limit_for(memory_limit, 1)
    if health_file and (health_file.is_dir() or not os.access(health_file.parent, os.W_OK)):
        raise InputError(f"cannot write {health_file}: --health-file needs a file in a writable folder")
    Store(Broker.parse(broker)).check()
    arguments = [
        f"--concurrency={concurrency or 'auto'}",
        f"--hostname={name if name and '@' in name else f'{name or os.getpid()}@%h'}",
        f"--loglevel={log_level}",
        *["--task-events"] * events,
    ]
    # Becoming a new program takes the URL off the command line that the pool's children inherit.
    settings = {
        BROKER_VARIABLE: broker,
        MEMORY_VARIABLE: memory_limit,
        "NONOBATCH_LOG_FORMAT": None if log_format == LogFormat.text else log_format,
        "NONOBATCH_HEALTH_FILE": health_file,
    }
    environment = os.environ | {name: str(value) for name, value in settings.items() if value}
    os.execve(sys.executable, [sys.executable, "-P", "-m", "workers", *arguments], environment)
