"""The command line. Commands import what they need when they run, so that `--help` stays quick."""

import importlib
import pkgutil
import sys

import typer

from nonobatch.cli import commands
from nonobatch.cli.console import say
from nonobatch.errors import NonobatchError

app = typer.Typer(help="Solve nonograms in bulk.", no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def _root() -> None:
    pass


for _module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{_module.name}").app)


def main() -> None:
    try:
        app()
    except NonobatchError as error:
        say(f"error: {error}")
        sys.exit(2)
