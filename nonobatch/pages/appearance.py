"""What an image seems to show, judged by its lightness alone: a ruled grid, a drawing or text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Tones = NDArray[Any]  # (height, width): lightness, from 0 to 255

_FEW_PIXELS = 60  # a side: too few to measure the spacing of lines
_CONTRAST = 24
_SMALLEST_PITCH = 7  # pixels between grid lines
_LEAST_DETAIL = 0.05  # the share of neighbouring pixels that differ
_LEAST_DITHER = 0.004  # the share of pixels in a chequered pattern


def has_grid_lines(tones: Tones) -> bool:
    """Whether thin lines, evenly spaced, rule much of the image into square cells."""
    if max(tones.shape) <= _FEW_PIXELS:
        return _is_tiled(tones)
    down, across = _pitch(tones), _pitch(tones.T)
    if down and across:
        return 0.8 < across / down < 1.25
    # In a mostly black grid, the lines may show in one direction only.
    is_black = tones < _CONTRAST
    is_on_paper = not (is_black[[0, -1]].any() or is_black[:, [0, -1]].any())
    return bool((down or across) and is_on_paper and is_black.mean() > 0.4) or _is_tiled(tones)


def _is_tiled(tones: Tones) -> bool:
    """Whether unbroken lines rule it into squares of two or three kinds, as in a grid of few cells."""
    is_ink = tones < 255 - _CONTRAST
    ink = is_ink[is_ink.any(axis=1)][:, is_ink.any(axis=0)]  # without its margins
    for pitch in range(_SMALLEST_PITCH, min(ink.shape) // 3 + 1):
        (down, below), (across, beside) = (divmod(side, pitch) for side in ink.shape)
        if max(below, beside) <= 2 and ink[::pitch].all() and ink[:, ::pitch].all():
            squares = ink[: down * pitch, : across * pitch].reshape(down, pitch, across, pitch).swapaxes(1, 2)
            if 1 < len({square.tobytes() for row in squares for square in row}) <= 3:
                return True
    return False


def sign_of_a_drawing(tones: Tones) -> str:
    """Nothing, if the image has the fine detail of one made pixel by pixel."""
    if min(tones.shape) < 3:
        return ""
    tones = tones.astype(np.int16)
    across, down = np.diff(tones, axis=1), np.diff(tones, axis=0)
    above_left, centre, below_right = tones[:-2, :-2], tones[1:-1, 1:-1], tones[2:, 2:]
    is_alone = (
        (across[1:-1, :-1] != 0) & (across[1:-1, 1:] != 0) & (down[:-1, 1:-1] != 0) & (down[1:, 1:-1] != 0)
    )
    is_dither = is_alone & (centre == above_left) & (centre == below_right) & (centre == tones[2:, :-2])
    if is_dither.mean() > _LEAST_DITHER:
        return ""
    slopes = np.sign(across)
    if (slopes[:, 1:] * slopes[:, :-1] > 0).sum() > 0.25 * np.count_nonzero(slopes):
        return "its edges are smoothed"
    if np.count_nonzero(np.diff(across.any(axis=1))) >= 10:
        return "it looks like lines of text"
    if np.count_nonzero(across) + np.count_nonzero(down) < _LEAST_DETAIL * 2 * tones.size:
        return "its shapes are far larger than its pixels"
    is_ink = tones != np.median(tones)
    if (is_ink[1:, 1:] & is_ink[:-1, 1:] & is_ink[1:, :-1] & is_ink[:-1, :-1]).sum() < 0.05 * is_ink.sum():
        return "it is all thin lines"
    return ""


def _pitch(tones: Tones) -> float:
    """The spacing of the level lines, or 0 if there are not five or more that are evenly spaced."""
    padded = np.pad(tones, ((3, 3), (0, 0)), mode="reflect").astype(np.int16)
    above, middle, below = padded[:-6], padded[3:-3], padded[6:]
    is_line = (np.minimum(above, below) - middle > _CONTRAST) | (
        middle - np.maximum(above, below) > _CONTRAST
    )
    pieces = is_line[:, : tones.shape[1] // 8 * 8].reshape(len(tones), -1, 8)
    lengths = pieces.all(axis=2).sum(axis=1)  # in pieces too long for a digit's stroke
    rows = np.flatnonzero(lengths >= max(2, 0.2 * lengths.max()))
    gaps = np.diff(rows[np.diff(rows, prepend=-9) > 3])
    if len(gaps) < 4 or (pitch := float(np.median(gaps))) < _SMALLEST_PITCH:
        return 0
    even = np.abs(gaps - pitch) <= 1 + 0.08 * pitch
    return pitch if even.sum() >= 4 and even.mean() > 0.6 and even.sum() * pitch > 0.2 * len(tones) else 0
