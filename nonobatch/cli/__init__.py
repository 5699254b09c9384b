"""The command line. Commands import what they need when they run, so that `--help` stays quick."""

import importlib
import pkgutil
import sys
from typing import Annotated

import typer

from nonobatch.cli import commands
from nonobatch.cli.console import say
from nonobatch.errors import NonobatchError
from nonobatch.version import VERSION

# Plain help starts in half the time of Rich's, and leaves brackets in users' text alone.
app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"nonobatch {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Solve nonograms in bulk, on one machine or a cluster, and check them before print.

    Example: nonobatch run puzzles/ -o night1
    """


for _module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{_module.name}").app)


def main() -> None:
    try:
        app()
    except NonobatchError as error:
        say(f"error: {error}")
        sys.exit(2)
