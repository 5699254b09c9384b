"""`book`: a collection as a PDF that is ready to print."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from nonobatch.cli import options
from nonobatch.cli.console import say
from nonobatch.cli.groups import DEFAULTS, Files
from nonobatch.cli.inputs import OverwriteFiles, Paths
from nonobatch.cli.options import Grade
from nonobatch.rendering.book import DEFAULT_TITLE, SMALLEST_CELL_SIZE
from nonobatch.text import counted, printable


def book(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The .pdf file to write.")],
    title: Annotated[str, typer.Option(metavar="TEXT", help="The book's title.")] = DEFAULT_TITLE,
    count: Annotated[
        int | None,
        typer.Option(metavar="N", help="Pick this many, from the easiest to the hardest. By default, all."),
    ] = None,
    paper: Annotated[
        Literal["a4", "a5", "letter", "6x9"],
        typer.Option(case_sensitive=False, help="The size of the pages."),
    ] = "a4",
    cell_size: Annotated[
        float, typer.Option(metavar="MM", help="The smallest cell, in millimetres. Raise it for large print.")
    ] = SMALLEST_CELL_SIZE,
    copyright: Annotated[
        str, typer.Option(metavar="TEXT", show_default=False, help="Add a copyright page with this text.")
    ] = "",
    links: Annotated[
        bool, typer.Option("--links", help="Add links and bookmarks, for a screen. Printers may refuse them.")
    ] = False,
    require: Annotated[
        Grade | None, typer.Option(help="Also leave out puzzles that need stronger reasoning than this.")
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH",
            help="Leave out repeats of the puzzles in this file, folder or results folder. May be repeated.",
        ),
    ] = None,
    font: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TrueType font for the book's text.")
    ] = None,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    jobs: options.Jobs = None,
    files: Files = DEFAULTS,
    overwrite: OverwriteFiles = False,
) -> None:
    """Make a puzzle book: verified, from easy to hard, with rules, answers and credits.

    Lists each puzzle that it leaves out as unreadable, flawed, repeated or too large for the paper,
    and those that --count picks.

    Example: nonobatch book fixed/ --title "Winter Nonograms" --count 60 --paper 6x9 -o winter.pdf
    """
    from nonobatch.cli.batch_run import running, say_skipped

    with running() as display:
        from nonobatch.service import book as service

        made = service.book(
            paths,
            output,
            title=title,
            count=count,
            paper=paper,
            cell_size=cell_size,
            copyright=copyright,
            links=links,
            require=require,
            against=against or (),
            font=font,
            timeout=timeout,
            **files,
            jobs=jobs,
            overwrite=overwrite,
            progress=display.update,
            on_message=display.message,
        )
    say_skipped(made.skipped)
    for omission in made.left_out:
        print(printable(f"left out {omission}"))
    for each in made.puzzles if made.spare else ():  # so that the editor knows which are still unused
        print(printable(f"puzzle {each.number}: {each}"))
    sys.stdout.flush()  # before the summary, should both streams go to one file
    summary = [f"{counted(len(made.puzzles), 'puzzle')} on {made.pages:,} pages"]
    summary += [f"{len(made.left_out):,} left out"] * bool(made.left_out)
    summary += [f"{counted(made.unopened, 'file')} not looked into"] * bool(made.unopened)
    summary += [f"{made.spare:,} to spare"] * bool(made.spare)
    say(f"Wrote {output}: {', '.join(summary)}.")
