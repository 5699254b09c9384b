"""The command line. Commands import what they need when they run, so that `--help` stays quick."""

import importlib
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from nonobatch.cli.console import say
from nonobatch.cli.groups import with_groups_spelt_out
from nonobatch.errors import NonobatchError
from nonobatch.process import tune_process
from nonobatch.version import VERSION

# In the order of the help. Each is the function of that name in a module of `commands`.
COMMANDS = (
    *("run", "verify", "prove", "solve", "query", "report"),
    *("explain", "hint", "repair", "book", "render", "convert", "create", "scan", "generate"),
    *("worker", "submit", "status", "collect", "cancel", "purge", "serve"),
)
_SHARED_MODULES = {"hint": "explain"} | dict.fromkeys(
    ("submit", "status", "collect", "cancel", "purge"), "cluster"
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"nonobatch {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Solve nonograms in bulk, on one machine or a cluster, and check them before print.

    Example: nonobatch run puzzles/ -o night1
    """


def build_app(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    # Plain help starts in half the time of Rich's, and leaves brackets in users' text alone.
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_root)
    for name in commands:
        module = importlib.import_module(f"{__name__}.commands.{_SHARED_MODULES.get(name, name)}")
        app.command(name)(with_groups_spelt_out(getattr(module, name)))
    return app


def main() -> None:
    tune_process()
    named = [word for word in sys.argv[1:2] if word in COMMANDS]  # Typer builds every command that it has
    try:
        build_app(named or COMMANDS)()
    except NonobatchError as error:
        say(f"error: {error}")
        sys.exit(2)
