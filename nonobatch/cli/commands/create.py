"""`create`: puzzles from drawings, logos and photographs."""

from typing import Annotated

import typer

from nonobatch.cli import options
from nonobatch.cli.console import say
from nonobatch.cli.inputs import OverwriteFiles
from nonobatch.cli.options import Grade
from nonobatch.errors import InputError
from nonobatch.text import counted, printable


def create(
    images: Annotated[
        list[str],
        typer.Argument(
            metavar="IMAGE...", help="Drawings, logos or photographs, or folders of them.", show_default=False
        ),
    ],
    size: Annotated[
        str, typer.Option(metavar="WxH", help="Cells across and down; one number is the longer side.")
    ],
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR/",
            help="The folder for each NAME.non and NAME.preview.png; for one image, a file will do.",
        ),
    ],
    colors: Annotated[
        int, typer.Option(metavar="N", help="The most colours to use, not counting the background.")
    ] = 1,
    require: Annotated[Grade, typer.Option(help="The reasoning that must be enough to solve it.")] = "line",
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="CPU seconds for each image.")
    ] = options.DEFAULT_TIMEOUT,
    overwrite: OverwriteFiles = False,
) -> None:
    """Turn images into puzzles that have one solution and need no guessing.

    Example: nonobatch create cat.png logo.webp --size 25 -o puzzles/
    """
    from nonobatch.service.create import create_each

    written = refused = 0
    for made in create_each(
        images,
        size,
        output,
        colors=colors,
        require=require,
        timeout=timeout,
        overwrite=overwrite,
        on_message=say,
    ):
        if isinstance(made, InputError):
            refused += 1
            say(f"error: {made}")
            continue
        written += 1
        puzzle = made.puzzle
        kind = f"{puzzle.width}x{puzzle.height}" + f" in {puzzle.colors} colours" * (puzzle.colors > 1)
        changes = counted(len(made.changed), "pixel")
        print(printable(f"{made.path}: {kind}, graded {made.grade}, {changes} changed"), flush=True)
    if written:
        but = f", but {counted(refused, 'image')} gave none" if refused else ""
        say(f"Wrote {counted(written, 'puzzle')}{but}; look at the .preview.png beside each")
    if refused:
        raise typer.Exit(1 if written else 2)
