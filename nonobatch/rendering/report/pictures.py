"""A row as images, and as data for the page's scripts to draw: see the head of `board.js`.

Small puzzles are drawn whole; large ones as an overview and close-ups.
"""

from __future__ import annotations

import base64
import io
import json
import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

from nonobatch.editorial.wording import value_text
from nonobatch.puzzle import Grid, symbols_for
from nonobatch.results.schema import Clues, Row

LARGEST_WHOLE = 60  # cells a side
THUMBNAIL_PIXELS = 64

_CLOSE_UP = 24
_OVERVIEW_PIXELS = 400
_MARK = "#e0115f"

Cells = NDArray[np.bool_]  # (height, width)
Lines = dict[str, list[int]]  # under "rows" and "columns", from 0


class Picture(NamedTuple):
    caption: str
    board: dict[str, Any] | None  # what `cards.js` draws
    image: str | None = None  # the address of an image, shown if there is no board or no JavaScript


def key_of(row: Row) -> dict[str, Any]:
    """The symbol, colour and name of each value, blank first."""
    assert row["palette"]
    symbols = symbols_for(len(row["palette"]))
    return {
        "symbols": symbols,
        "colors": [row["background"], *row["palette"]],
        "names": list(map(value_text, symbols)),
    }


def sheet_of(row: Row) -> dict[str, Any]:
    """The puzzle as printed: its key, clues and given cells."""
    colors = row["colors"] != 1
    return key_of(row) | {
        "rows": _blocks(row["row_clues"], row["row_colors"] if colors else None),
        "columns": _blocks(row["column_clues"], row["column_colors"] if colors else None),
        "givens": row["givens"],
    }


def _blocks(clues: Clues | None, colors: Clues | None) -> Any:
    if not (clues and colors):
        return clues
    return [list(zip(*line, strict=True)) for line in zip(clues, colors, strict=True)]


def packed(content: Any) -> str:
    """Compressed, since the page holds thousands and unpacks only the one that is opened."""
    return base64.b64encode(zlib.compress(json.dumps(content, separators=(",", ":")).encode())).decode()


def codes(grid: Grid) -> NDArray[np.uint8]:
    """(height, width): the character of each cell."""
    return np.frombuffer("".join(grid).encode(), np.uint8).reshape(len(grid), -1)


def thumbnail(row: Row) -> str | None:
    """The solution, or else the picture that the author meant, as the address of an image."""
    if not (grid := row["solution"] or row["goal"]):
        return None
    image = _image(row, grid)
    if max(image.size) > THUMBNAIL_PIXELS:
        image = image.convert("RGB")
        image.thumbnail((THUMBNAIL_PIXELS, THUMBNAIL_PIXELS), Image.Resampling.BOX)
    return _address(image)


class Painter:
    """Draws one puzzle. If it is large, close-ups show the cells round the first of `focus`."""

    def __init__(self, row: Row, focus: Cells) -> None:
        self._row = row
        self._is_whole = max(focus.shape) <= LARGEST_WHOLE
        self._window = tuple(
            slice(
                start := max(0, min(int(place) - _CLOSE_UP // 3, side - _CLOSE_UP)),
                min(side, start + _CLOSE_UP),
            )
            for place, side in zip(np.unravel_index(focus.argmax(), focus.shape), focus.shape, strict=True)
        )

    def sheet(
        self, caption: str, grid: Grid | None, marked: Cells, lines: Lines | None = None, tone: str = "flaw"
    ) -> list[Picture]:
        """The whole puzzle, with its clues if they fit. `lines` are those whose clues are marked."""
        image = self._overview(grid, marked) if grid else None
        if self._is_whole:
            return [Picture(caption, _board(grid, marked, lines, tone) | {"hasClues": True}, image)]
        return (
            [Picture(caption + "; the frame is enlarged" * bool(marked.any()), None, image)] if image else []
        )

    def detail(
        self, caption: str, grid: Grid, marked: Cells, lines: Lines | None = None, tone: str = "flaw"
    ) -> Picture:
        """The grid without clues; of a large puzzle, the part in focus."""
        if self._is_whole:
            return Picture(caption, _board(grid, marked, lines, tone), self._overview(grid, marked))
        rows, columns = self._window
        caption += f": rows {rows.start + 1}-{rows.stop}, columns {columns.start + 1}-{columns.stop}"
        inside = {
            axis: [
                line - span.start for line in (lines or {}).get(axis, ()) if span.start <= line < span.stop
            ]
            for axis, span in (("rows", rows), ("columns", columns))
        }
        board = _board(tuple(line[columns] for line in grid[rows]), marked[rows, columns], inside, tone)
        return Picture(caption, board | {"origin": [rows.start, columns.start]})

    def _overview(self, grid: Grid, marked: Cells) -> str:
        image = _image(self._row, grid).convert("RGB")
        image.paste(_MARK, mask=Image.fromarray(marked))
        if marked.any() and not self._is_whole:
            rows, columns = self._window
            frame = (columns.start, rows.start, columns.stop - 1, rows.stop - 1)
            ImageDraw.Draw(image).rectangle(frame, outline=_MARK, width=1 + max(image.size) // 250)
        image.thumbnail((_OVERVIEW_PIXELS, _OVERVIEW_PIXELS), Image.Resampling.BOX)
        return _address(image if self._is_whole else image.quantize(32))


def _board(grid: Grid | None, marked: Cells, lines: Lines | None, tone: str) -> dict[str, Any]:
    return {
        "grid": grid,
        "cells": np.argwhere(marked).tolist(),
        "lines": lines or {"rows": [], "columns": []},
        "tone": tone,
        "hasClues": False,
    }


def _image(row: Row, grid: Grid) -> Image.Image:
    assert row["palette"] and row["background"]
    symbols = symbols_for(len(row["palette"])).encode()
    values = "".join(grid).encode().translate(bytes.maketrans(symbols, bytes(range(len(symbols)))))
    image = Image.frombytes("P", (len(grid[0]), len(grid)), values)
    colors = (row["background"], *row["palette"])
    image.putpalette([channel for color in colors for channel in ImageColor.getrgb(color)])
    return image


def _address(image: Image.Image) -> str:
    encoded = io.BytesIO()
    image.save(encoded, "PNG")
    return "data:image/png;base64," + base64.b64encode(encoded.getvalue()).decode()
