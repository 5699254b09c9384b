from typing import Annotated

import typer

from nonobatch.cli.console import say
from nonobatch.cli.inputs import Destination, OverwriteFiles
from nonobatch.cli.options import Jobs
from nonobatch.text import counted


def generate(
    output: Destination = "-",
    count: Annotated[int, typer.Option(metavar="N", min=1, help="How many puzzles.")] = 1,
    size: Annotated[
        str, typer.Option(metavar="WxH", help="Width and height, or one number for a square.")
    ] = "25x25",
    density: Annotated[
        str,
        typer.Option(
            metavar="SHARE",
            help="The share of cells filled; FIRST-LAST moves it evenly; tournament is 0.50-0.35.",
        ),
    ] = "0.5",
    colors: Annotated[int, typer.Option(metavar="N", help="Colours besides the background.")] = 1,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same puzzles.")] = 0,
    unique: Annotated[bool, typer.Option("--unique", help="Keep only puzzles with one solution.")] = False,
    line_solvable: Annotated[
        bool, typer.Option("--line-solvable", help="Keep only puzzles that line logic alone solves.")
    ] = False,
    grade: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Make unique puzzles of exactly this grade: simple, line or lookahead.",
            show_default=False,
        ),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH",
            help="Make no repeat of the puzzles in this file, folder or results folder. May be repeated.",
            show_default=False,
        ),
    ] = None,
    domino: Annotated[
        str | None,
        typer.Option(metavar="N", help="Make n-Dom instead, or each of FIRST-LAST.", show_default=False),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The format, as for convert. By default the output's extension decides.",
            show_default=False,
        ),
    ] = None,
    jobs: Jobs = None,
    overwrite: OverwriteFiles = False,
) -> None:
    """Make a seeded collection of random puzzles, or the hard n-Dom family.

    Example: nonobatch generate --count 100 --size 20x15 --grade line -o random.nonpack

    Example: nonobatch generate --domino 9-14 -o dominoes/
    """
    from nonobatch.formats.writing import save
    from nonobatch.service import generate as service
    from nonobatch.service.inputs import warner, with_sources

    puzzles = service.generate(
        count,
        size=size,
        density=density,
        colors=colors,
        seed=seed,
        unique=unique,
        line_solvable=line_solvable,
        grade=grade,
        against=against or (),
        domino=domino,
        jobs=jobs,
        on_message=say,
    )
    named = ((puzzle.title, puzzle) for puzzle in service.as_many_as_possible(puzzles, say))
    written = save(named, output, to, overwrite, with_sources(against or (), output), warner(say))
    if output != "-":
        say(f"Wrote {counted(written, 'puzzle')} to {output}")
    if written < count:
        raise typer.Exit(2)
