from pathlib import Path
from typing import Annotated

import typer

from nonobatch.cli.console import say

app = typer.Typer()


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", show_default="DIR/report.html", help="The page."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the file even if it is not an earlier report.")
    ] = False,
) -> None:
    """Write a run's results as one HTML page that needs no network.

    It shows each flaw and its fix, a table of the puzzles, plots, branch trees and step-by-step replays.

    Example: nonobatch report night1
    """
    from nonobatch.cli.desk import announce_compiling
    from nonobatch.render.files import check_output, save
    from nonobatch.render.report.page import is_report, make_page
    from nonobatch.results.folder import REPORT

    output = output or folder / REPORT
    check_output(output, (".html", ".htm"), overwrite=overwrite or is_report(output))
    page = make_page(folder, announce_compiling)
    save(output, page.html.encode())
    for note in page.notes:
        say(note)
    say(f"Wrote {output}")
