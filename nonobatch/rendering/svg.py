"""A puzzle as SVG, fit for a file of its own or for the inside of an HTML page."""

from collections.abc import Collection
from html import escape
from itertools import groupby

from nonobatch.folders import maker
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.rendering import DEFAULT_CELL
from nonobatch.rendering.layout import lay_out
from nonobatch.text import printable


def to_svg(
    puzzle: Puzzle,
    grid: Grid | None = None,
    *,
    clues: bool = True,
    highlight: Collection[tuple[int, int]] = (),
    cell: int = DEFAULT_CELL,
    is_proven: bool = True,
) -> str:
    """One `<svg>` element with no ids or styles, so that a page may hold many.

    `grid` may hold `?`; None draws the blank puzzle. `highlight` is (row, column) pairs from 0, and
    `cell` is in pixels. Cells under 6 pixels get no lines or numbers, which suits thumbnails.
    """
    figure = lay_out(puzzle, grid, clues=clues, highlight=highlight, cell=cell)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{figure.width}" height="{figure.height}" '
        f'data-generator="{maker(is_proven)}" '
        f'viewBox="0 0 {figure.width} {figure.height}" role="img">'
    ]
    if puzzle.title:
        parts.append(f"<title>{escape(printable(puzzle.title))}</title>")
    for color, boxes in groupby(figure.boxes, key=lambda box: box.color):
        outline = "".join(f"M{box.x} {box.y}h{box.width}v{box.height}h-{box.width}z" for box in boxes)
        parts.append(f'<path fill="{color}" d="{outline}"/>')
    for (color, size), labels in groupby(figure.labels, key=lambda label: (label.color, label.size)):
        parts.append(
            f'<g fill="{color}" font-size="{_number(size)}" font-family="Helvetica,Arial,sans-serif" '
            'text-anchor="middle">'
        )
        parts += (f'<text x="{_number(x)}" y="{_number(y)}">{text}</text>' for x, y, text, *_ in labels)
        parts.append("</g>")
    return "".join(parts) + "</svg>"


def _number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")
