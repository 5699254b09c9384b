from pathlib import Path
from typing import Annotated

import typer

from nonobatch.cli.console import say
from nonobatch.text import printable


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            show_default="DIR/report.html",
            help="The page. With --by-author, a folder: by default DIR/authors.",
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the file even if it is not an earlier report.")
    ] = False,
    by_author: Annotated[
        bool, typer.Option("--by-author", help="Write a page for each author, holding only their puzzles.")
    ] = False,
) -> None:
    """Write a run's results as one HTML page that needs no network.

    It shows each flaw and its fix, a table of the puzzles, plots, branch trees and step-by-step replays.

    Example: nonobatch report night1
    """
    from nonobatch.service import query as service

    written = service.report(folder, output, overwrite=overwrite, by_author=by_author, on_message=say)
    for author, page in written.pages.items():
        say(f"Wrote {page} for {printable(author) or 'the puzzles that name no author'}")
    if not by_author:
        say(f"Wrote {written.path}")
