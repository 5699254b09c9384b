from typing import Annotated

import typer

from nonobatch.cli.console import say
from nonobatch.cli.groups import DEFAULTS, Files
from nonobatch.cli.inputs import Destination, OverwriteFiles, Paths, PuzzleNumber
from nonobatch.errors import InputError, PuzzleError
from nonobatch.text import counted

To = Annotated[
    str | None,
    typer.Option(
        "--to",
        metavar="NAME",
        help="non, nonpack, xml, json, jsonl, csv, nin, tournament, riscos or riscos-picture; "
        "for other solvers, cnf or dzn; "
        "for a results folder, also answers, parquet or xlsx. By default the output's extension decides.",
        show_default=False,
    ),
]


def convert(
    paths: Paths,
    output: Destination = "-",
    to: To = None,
    files: Files = DEFAULTS,
    puzzle: PuzzleNumber = None,
    overwrite: OverwriteFiles = False,
    exclude_solution: Annotated[
        bool,
        typer.Option("--exclude-solution", help="In cnf or dzn, rule out one solution, to test uniqueness."),
    ] = False,
) -> None:
    """Write puzzles in another format, or a results folder as CSV, Parquet, xlsx or tournament answers.

    Example: nonobatch convert datasets/magazine -o magazine.xml

    Example: nonobatch convert night1 -o answers.txt --to answers
    """
    from nonobatch.service import convert as service

    done = service.convert(
        paths,
        output,
        to=to,
        **files,
        number=puzzle,
        overwrite=overwrite,
        exclude_solution=exclude_solution,
        on_message=say,
    )
    exported = "the answers" if done.export == "answers" else "the results"
    skipped = f"; skipped {counted(done.skipped, 'other file')}" if done.skipped else ""
    if output != "-" or skipped:
        place = "standard output" if output == "-" else output
        say(f"Wrote {exported if done.export else counted(done.written, 'puzzle')} to {place}{skipped}")
    if done.unreadable:
        raise PuzzleError(f"left out {counted(done.unreadable, 'puzzle')} that could not be read")
    if done.unopened:
        unopened = counted(done.unopened, "file")
        raise InputError(f"left out {unopened} not looked into; --ignore those that hold no puzzle")
