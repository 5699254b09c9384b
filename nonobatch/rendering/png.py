"""A puzzle as PNG."""

import io
from functools import cache

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from nonobatch.causes import Cause
from nonobatch.errors import InputError
from nonobatch.folders import maker
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.rendering import DEFAULT_CELL
from nonobatch.rendering.fonts import BUNDLED_FONT
from nonobatch.rendering.layout import lay_out

MAX_PIXELS = 200_000_000


def to_png(
    puzzle: Puzzle,
    grid: Grid | None = None,
    *,
    clues: bool = True,
    cell: int = DEFAULT_CELL,
    is_proven: bool = True,
) -> bytes:
    figure = lay_out(puzzle, grid, clues=clues, cell=cell)
    if figure.width * figure.height > MAX_PIXELS:
        problem = f"{figure.width}x{figure.height} pixels, past the limit of {MAX_PIXELS // 10**6} million"
        advice = "the picture would be {problem}; use a smaller {--scale}, or SVG"
        raise InputError(Cause("picture_too_large", advice, problem=problem))
    image = Image.new("RGB", (figure.width, figure.height))
    pen = ImageDraw.Draw(image)
    for box in figure.boxes:
        pen.rectangle((box.x, box.y, box.x + box.width - 1, box.y + box.height - 1), box.color)
    for label in figure.labels:
        pen.text((label.x, label.y), label.text, label.color, _font(label.size), anchor="ms")
    return encode(image, is_proven)


def encode(image: Image.Image, is_proven: bool = True) -> bytes:
    """The image as PNG, marked as ours, so that one left among puzzles is not read as pixel art."""
    mark = PngImagePlugin.PngInfo()
    mark.add_text("Software", maker(is_proven))
    encoded = io.BytesIO()
    image.save(encoded, "PNG", pnginfo=mark)
    return encoded.getvalue()


@cache
def _font(size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(BUNDLED_FONT, max(size, 1))
