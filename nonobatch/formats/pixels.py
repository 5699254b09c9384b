"""Pixel art as PNG, GIF or BMP: one pixel a cell, or enlarged by a whole factor.

A screenshot or a drawing is refused, since it would make a puzzle that nobody meant.
"""

import io
import math
import warnings
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from nonobatch.causes import Cause, prefixed
from nonobatch.errors import PuzzleError
from nonobatch.formats.archives import damage_as_error
from nonobatch.formats.colors import BLACK, paper_for
from nonobatch.formats.document import Document
from nonobatch.formats.found import Found, NotAPuzzle, Unopened
from nonobatch.formats.limits import MAX_PIXELS, check_size
from nonobatch.pages.appearance import Tones, has_grid_lines, sign_of_a_drawing
from nonobatch.pages.images import in_eight_bits
from nonobatch.puzzle import MAX_COLORS, Puzzle, symbols_for

Pixels = NDArray[np.uint32]  # (height, width): 0xBBGGRR, or _CLEAR

_CLEAR = 1 << 24
_PAPER = 225  # a colour this light is taken for the background
_SMOOTH = 2 * MAX_COLORS  # more shades than this mean a photograph or smoothed lettering
_PLAUSIBLE_SIDE = 40  # an image this small may have been meant at one pixel a cell
_TOO_LARGE = f"the image has more than the limit of {MAX_PIXELS:,} pixels"

_LARGE_SIDE = 150  # cells; few puzzles are larger, and few drawings smaller
INSTEAD = "for a photograph of a solved grid use `nonobatch scan`, and for a drawing `nonobatch create`"


def read(document: Document) -> Iterator[Found]:
    with document.seekable(limit=8 * MAX_PIXELS) as file:
        pixels, frames = _load(file)
    scale = _scale(pixels)
    cells = pixels[::scale, ::scale]
    height, width = cells.shape
    if not document.by_name and len(np.unique(cells)) > _SMOOTH and not has_grid_lines(_tones(cells)):
        raise Unopened("the image is not pixel art")
    try:
        check_size(width, height)
    except PuzzleError as error:
        raise PuzzleError(f"{error}; {INSTEAD}") from None
    doubt = "" if document.format_given else check_pixel_art(_tones(cells), "image")
    puzzle, notes = _puzzle(cells)
    if doubt:
        notes.append(doubt)
    if scale > 1 and max(pixels.shape) <= _PLAUSIBLE_SIDE:
        notes.append(f"the image was read as {width}x{height} cells of {scale} pixels a side")
    if scale == 1 and min(pixels.shape) > _PLAUSIBLE_SIDE and _looks_enlarged(pixels):
        notes.append(f"the image looks enlarged, but by no whole factor, so each pixel is a cell; {INSTEAD}")
    if frames:
        notes.append("only the first frame was read")
    yield Found(puzzle, "; ".join(notes))


def shorter_side(data: bytes) -> int:
    """In pixels, or 0 if the image does not open."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return min(Image.open(io.BytesIO(data), formats=("PNG", "GIF", "BMP")).size)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return 0


def _load(file: IO[bytes]) -> tuple[Pixels, bool]:
    """The first frame, and whether there are more. The size is checked before a pixel is decoded."""
    with damage_as_error("image"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            image: Image.Image = Image.open(file, formats=("PNG", "GIF", "BMP"))
        except Image.DecompressionBombError:
            raise PuzzleError(_TOO_LARGE) from None
        except UnidentifiedImageError:
            raise PuzzleError("the image is damaged, or is not a PNG, GIF or BMP file") from None
        if str(image.info.get("Software", "")).startswith("nonobatch"):
            raise NotAPuzzle(
                "the image is one that nonobatch drew, not pixel art; `nonobatch scan` reads a solved grid"
            )
        if image.width * image.height > MAX_PIXELS:
            raise PuzzleError(_TOO_LARGE)
        is_animated = bool(getattr(image, "is_animated", False))
        pixels = np.array(in_eight_bits(image, white=0xFFFF).convert("RGBA")).view("<u4")[:, :, 0]
    is_clear = pixels < 0x80000000
    pixels &= 0xFFFFFF
    pixels[is_clear] = _CLEAR
    return pixels, is_animated


def _tones(pixels: Pixels) -> Tones:
    channels = np.ascontiguousarray(pixels).view(np.uint8).reshape(*pixels.shape, 4)
    gray = np.asarray(Image.fromarray(channels).convert("L"))
    return np.where(pixels == _CLEAR, np.uint8(255), gray)


def _edges(pixels: Pixels) -> list[int]:
    """The rows that differ from the row above."""
    return [int(row) + 1 for row in np.flatnonzero((pixels[1:] != pixels[:-1]).any(axis=1))]


def _scale(pixels: Pixels) -> int:
    """The largest square that every edge in the picture lines up with."""
    edges = _edges(pixels) + _edges(pixels.T)
    return math.gcd(*edges, *pixels.shape) if edges else 1


def _looks_enlarged(pixels: Pixels) -> bool:
    return all(0 < len(_edges(lines)) < len(lines) / 2 for lines in (pixels, pixels.T))


def _puzzle(cells: Pixels) -> tuple[Puzzle, list[str]]:
    values, firsts = np.unique(cells, return_index=True)
    if len(values) > MAX_COLORS + 1:
        raise PuzzleError(f"the image has {len(values)} colours, but the limit is {MAX_COLORS}; {INSTEAD}")
    colors: list[int] = values[np.argsort(firsts)].tolist()
    background, is_guess = _background(cells, colors)
    inks = [color for color in colors if color != background]
    symbols = dict(zip([background, *inks], symbols_for(len(inks)), strict=False))
    grid = ["".join(map(symbols.__getitem__, row)) for row in cells.tolist()]
    palette = tuple(map(_shade, inks)) or (BLACK,)
    paper = paper_for(palette) if background == _CLEAR else _shade(background)
    puzzle = Puzzle.from_grid(grid, palette=palette, background=paper)
    return puzzle, [f"nothing is white or transparent, so {paper} was taken as the background"] * is_guess


def _background(cells: Pixels, colors: list[int]) -> tuple[int, bool]:
    """The blank colour, and whether that is a guess."""
    lightest = max(colors, key=_lightness)
    if _CLEAR in colors or (len(colors) == 1 and _lightness(lightest) < _PAPER):
        return _CLEAR, False
    if _lightness(lightest) >= _PAPER or len(colors) == 2:
        return lightest, _lightness(lightest) < _PAPER
    border = np.concatenate([cells[0], cells[-1], cells[:, 0], cells[:, -1]]).tolist()
    return max(colors, key=border.count), True


def _lightness(color: int) -> float:
    return 0.3 * (color & 0xFF) + 0.5 * (color >> 8 & 0xFF) + 0.2 * (color >> 16 & 0xFF)


def _shade(color: int) -> str:
    return "#" + color.to_bytes(3, "little").hex()


def check_pixel_art(tones: Tones, format: str) -> str:
    """Refuse what is not pixel art. Returns a warning if it may be, but is unusually large."""
    height, width = tones.shape
    force = Cause("not_pixel_art", "if each pixel is meant as a cell, pass {--format:{name}}", name=format)
    if has_grid_lines(tones):
        cause = "it shows a ruled grid; `nonobatch scan` reads a solved one"
        raise PuzzleError(prefixed(f"the image is not pixel art: {cause}; ", force))
    if max(width, height) <= _LARGE_SIDE:
        return ""
    if cause := sign_of_a_drawing(tones):
        raise PuzzleError(
            prefixed(f"the {width}x{height} image is not pixel art: {cause}; {INSTEAD}; ", force)
        )
    return f"each pixel was read as a cell, which makes {width}x{height}; for fewer, use `nonobatch create`"
