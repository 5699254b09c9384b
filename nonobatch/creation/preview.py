"""The cropped image, the puzzle's picture and the changed cells, side by side."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from nonobatch.creation.framing import Array, Frame

_PANEL = 400  # pixels along the longer side, roughly
_GAP = 12
_MOUNT = "#d9dde3"
_RULE = "#9aa0a8"
_CHANGED_MARK = "#ff6a00"


def draw_preview(
    frame: Frame, picture: Array, shades: list[str], changed: Iterable[tuple[int, int]]
) -> Image.Image:
    cell = max(6, _PANEL // max(frame.width, frame.height))
    width, height = size = frame.width * cell, frame.height * cell
    colors = np.array([ImageColor.getrgb(shade) for shade in shades], np.uint8)
    source = Image.fromarray(frame.rgb.astype(np.uint8)).resize(size, Image.Resampling.LANCZOS)
    plain = Image.fromarray(colors[picture]).resize(size, Image.Resampling.NEAREST)
    marked = plain.copy()
    pen = ImageDraw.Draw(marked)
    for along in range(cell, max(size), cell):
        pen.line((along, 0, along, height), _RULE)
        pen.line((0, along, width, along), _RULE)
    for row, column in changed:
        box = column * cell, row * cell, (column + 1) * cell, (row + 1) * cell
        pen.rectangle(box, None, _CHANGED_MARK, max(2, cell // 6))
    across, down = (0, height + _GAP) if width > 2 * height else (width + _GAP, 0)
    sheet = Image.new("RGB", (width + 2 * (across + _GAP), height + 2 * (down + _GAP)), _MOUNT)
    for place, panel in enumerate((source, plain, marked)):
        sheet.paste(panel, (_GAP + place * across, _GAP + place * down))
    return sheet
