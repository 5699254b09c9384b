import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from nonobatch.cli.console import say
from nonobatch.errors import InputError


def _not_a_folder(sql: str) -> str:
    """The last argument is the SQL, so without this a forgotten one would be reported as a missing folder."""
    if os.path.isfile(os.path.join(sql, "run.json")) and sql not in ("flawed", "slowest", "by-size"):
        raise InputError(f"{sql} is a results folder; after it, give SQL or a named query such as flawed")
    return sql


def query(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="One results folder, or several.")],
    sql: Annotated[
        str,
        typer.Argument(
            metavar="SQL",
            help="SQL, or one of: flawed, slowest, by-size.",
            callback=_not_a_folder,
            is_eager=True,
        ),
    ],
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array of objects.")] = False,
) -> None:
    """Ask a run's results a question in SQL.

    The SQL is DuckDB's, over the views results, current and branches.
    Of several folders, the column run says which.

    Example: nonobatch query night1 "SELECT verdict, count(*) FROM results GROUP BY ALL"
    """
    from nonobatch.cli.answers import csv_lines, json_lines, table_lines
    from nonobatch.service.query import stream_query

    if as_csv and as_json:
        raise InputError("choose either --csv or --json")
    lines = csv_lines if as_csv else json_lines if as_json else table_lines
    with stream_query(folders, sql, on_message=say) as answer:
        sys.stdout.writelines(f"{line}\n" for line in lines(answer))
        sys.stdout.flush()
