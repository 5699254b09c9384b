"""`render`: puzzles and answers as SVG, PNG or PDF."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

import typer

from nonobatch.cli.console import say
from nonobatch.cli.groups import DEFAULTS, Layout
from nonobatch.cli.inputs import OverwriteFiles, Paths, PuzzleNumber
from nonobatch.cli.options import DEFAULT_TIMEOUT, Timeout
from nonobatch.rendering import DEFAULT_CELL
from nonobatch.text import counted


def render(
    paths: Paths,
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="The .svg, .png or .pdf file to write, or a folder/ for one picture a puzzle.",
        ),
    ],
    to: Annotated[
        Literal["svg", "png", "pdf"] | None,
        typer.Option(
            case_sensitive=False, help="The format. By default the extension's, or SVG in a folder."
        ),
    ] = None,
    solution: Annotated[
        bool, typer.Option("--solution", help="Draw the solution; in a PDF, only the answer pages.")
    ] = False,
    scale: Annotated[
        int, typer.Option(min=1, max=1_000_000, metavar="PIXELS", help="The side of a cell in SVG and PNG.")
    ] = DEFAULT_CELL,
    clues: Annotated[bool, typer.Option(help="Draw the clues in SVG and PNG.")] = True,
    titles: Annotated[
        bool, typer.Option(help="Name the pictures. With --no-titles, only the answers in a PDF are named.")
    ] = True,
    paper: Annotated[
        Literal["a4", "letter"], typer.Option(case_sensitive=False, help="The size of a PDF's pages.")
    ] = "a4",
    font: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TrueType font for the titles in a PDF.")
    ] = None,
    number: PuzzleNumber = None,
    layout: Layout = DEFAULTS,
    timeout: Timeout = DEFAULT_TIMEOUT,
    overwrite: OverwriteFiles = False,
) -> None:
    """Draw a puzzle or its solution as SVG or PNG, or a collection as a folder of them or a PDF.

    Example: nonobatch render datasets/magazine -o booklet.pdf
    """
    from nonobatch.service import render as service

    drawn = service.render(
        paths,
        output,
        to=to,
        solution=solution,
        scale=scale,
        clues=clues,
        titles=titles,
        paper=paper,
        font=font,
        timeout=timeout,
        number=number,
        **layout,
        overwrite=overwrite,
        on_message=say,
    )
    say(f"Wrote {counted(len(drawn.files), 'picture')} to {output}" if drawn.files else f"Wrote {output}")
