"""Arguments that name puzzles. Paths stay strings, so that `-` and a missing one reach the reader."""

from typing import Annotated

import typer

Paths = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH...",
        help="Puzzle files, folders, archives or results folders; - is standard input.",
        show_default=False,
    ),
]
PuzzleFile = Annotated[
    str, typer.Argument(metavar="FILE", help="A puzzle file; - is standard input.", show_default=False)
]
FormatOption = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="Read the input as this format, such as non, nin or xml. By default its content decides.",
        show_default=False,
    ),
]
ColumnsFirst = Annotated[
    bool,
    typer.Option("--columns-first", help="In files that do not label their clues, columns come before rows."),
]
Ignore = Annotated[
    list[str],
    typer.Option(
        metavar="GLOB", help="Skip the files and folders that match, such as '*.jpg'. May be repeated."
    ),
]
PuzzleNumber = Annotated[
    int | None,
    typer.Option("--puzzle", metavar="N", help="Which puzzle of a pack, from 1.", show_default=False),
]
Destination = Annotated[
    str,
    typer.Option(
        "-o",
        "--output",
        metavar="PATH",
        help="A file, a folder/ for one file a puzzle, or - for standard output.",
    ),
]
OverwriteFiles = Annotated[
    bool,
    typer.Option(
        "--overwrite", help="Replace the file that -o names, and files that nonobatch wrote; never an input."
    ),
]
