"""`scan`: a puzzle from a picture of its grid."""

import re
from pathlib import Path
from typing import Annotated

import typer

from nonobatch.cli.console import say
from nonobatch.cli.inputs import OverwriteFiles
from nonobatch.errors import InputError
from nonobatch.puzzle import FILLED


def scan(
    image: Annotated[
        Path, typer.Argument(metavar="IMAGE", help="A scan, screenshot or photograph of a grid.")
    ],
    size: Annotated[str, typer.Option(metavar="WxH", help="Cells across and down, without the clues.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            show_default="the image's name with .non, in this folder",
            help="The puzzle file to write. The overlay goes beside it, as NAME.overlay.png.",
        ),
    ] = None,
    corners: Annotated[
        str | None,
        typer.Option(metavar='"X,Y X,Y X,Y X,Y"', help="The grid's corners in pixels, if it is not found."),
    ] = None,
    level: Annotated[
        int | None,
        typer.Option(min=1, max=254, metavar="N", help="Cells darker than this are filled; paper is 255."),
    ] = None,
    overwrite: OverwriteFiles = False,
) -> None:
    """Make a puzzle from a picture of its grid, and list the cells that were hard to read.

    Example: nonobatch scan photo.jpg --size 20x15 -o cat.non
    """
    from nonobatch.service import create as service

    width, height = _parse_size(size)
    points = None if corners is None else _parse_corners(corners)
    output = output or Path(f"{image.stem}.non")
    found = service.scan(image, (width, height), output, corners=points, level=level, overwrite=overwrite)
    for row, column in found.unsure:
        reading = "filled" if found.grid[row][column] == FILLED else "blank"
        print(f"row {row + 1}, column {column + 1}: unsure, read as {reading}")
    say(f"Corners {' '.join(f'{x:.0f},{y:.0f}' for x, y in found.corners)}; level {found.level}")
    for warning in found.warnings:
        say(f"warning: {warning}")
    unsure = f"unsure of {len(found.unsure)} of {width * height} cells"
    say(f"Wrote {found.path}, {unsure}; check {found.overlay_path} by eye")


def _parse_size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})\s*", text)):
        raise InputError(f"--size is '{text}', but must be like 20x15")
    return int(match[1]), int(match[2])


def _parse_corners(text: str) -> list[tuple[float, float]]:
    words = re.findall(r"[^\s,;()]+", text)
    if len(words) != 8 or not all(re.fullmatch(r"-?\d+(\.\d+)?", word) for word in words):
        raise InputError(f"--corners is '{text}', but must be four points like \"10,12 410,9 415,320 8,318\"")
    return [(float(x), float(y)) for x, y in zip(words[::2], words[1::2], strict=True)]
