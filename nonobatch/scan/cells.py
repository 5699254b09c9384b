"""Read the cells of a grid whose corners are known."""

from typing import NamedTuple

import cv2
import numpy as np

from nonobatch.scan.locate import line_strength
from nonobatch.scan.perspective import Array, project, rectangle

CELL = 24  # pixels to a cell in the flattened picture
MARGIN = 1  # cells kept round the grid

_MIDDLE = slice(5, CELL - 5)  # clear of the grid lines
_FLARE = 20  # added before taking logarithms, so that noise in deep black counts for little
_LEAST_CONTRAST = 0.15  # between ink and paper, as a logarithm
_DOUBT = 0.2  # the share of the step from ink to paper, each side of the level, that is too close to call


class Cells(NamedTuple):
    filled: Array
    unsure: Array
    level: int


def square_on(gray: Array, corners: Array, width: int, height: int) -> Array:
    """The grid and a margin, with only the perspective taken out, in logarithms of brightness."""
    return np.asarray(
        np.log(_sample(gray, corners, width, height, *_places(width, height)) + np.float32(_FLARE))
    )


def flatten(gray: Array, corners: Array, width: int, height: int) -> Array:
    """The grid seen square on, with a margin. What bend is left, as in a curled page, is taken out too."""
    (x, y), rough = _places(width, height), square_on(gray, corners, width, height)
    inside = (np.abs(x - width / 2) < width / 2 + 0.4) & (np.abs(y - height / 2) < height / 2 + 0.4)
    return _sample(
        gray, corners, width, height, x + _drift(rough, x, inside), y + _drift(rough.T, y.T, inside.T).T
    )


def cell_middles(flat: Array) -> Array:
    """(row, y, column, x): the pixels of each cell, the margin's too, that are clear of the lines."""
    return flat.reshape(len(flat) // CELL, CELL, -1, CELL)[:, _MIDDLE, :, _MIDDLE]


def read_cells(flat: Array, level: int | None = None) -> Cells:
    """Cells darker than `level` are filled, on a scale where the paper is 255 however it is lit."""
    middles = cell_middles(flat)[MARGIN:-MARGIN, :, MARGIN:-MARGIN]
    # The mean suits pencil shading, and the lighter pixels see past a cross or a dot.
    tone = (middles.mean(axis=(1, 3)) + np.percentile(middles, 65, axis=(1, 3))) / 2
    tone *= 255 / _paper(tone)
    if level is None:
        level = _choose_level(tone)
    filled = tone < level
    step = 255 - (np.median(tone[filled]) if filled.any() else 0)
    return Cells(filled, np.abs(tone - level) < _DOUBT * step, level)


def _places(width: int, height: int) -> tuple[Array, Array]:
    """The x and y, in cells, of each pixel of the flattened picture."""
    x, y = np.meshgrid(
        *((np.arange((side + 2 * MARGIN) * CELL) + 0.5) / CELL - MARGIN for side in (width, height))
    )
    return x, y


def _sample(gray: Array, corners: Array, width: int, height: int, x: Array, y: Array) -> Array:
    to_image = cv2.getPerspectiveTransform(rectangle(width, height).astype("f4"), corners.astype("f4"))
    source = project(to_image, np.dstack([x, y])).astype("f4")
    return cv2.remap(gray, source[..., 0], source[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _drift(image: Array, position: Array, inside: Array) -> Array:
    """How far, in cells, the upright lines near each pixel lie from where they should: their local phase."""
    wave = line_strength(image, CELL) * inside * np.exp(2j * np.pi * position)
    coarse = wave.reshape(len(wave) // CELL, CELL, -1, CELL).sum(axis=(1, 3))
    real, imaginary = (cv2.GaussianBlur(part, (0, 0), 2) for part in (coarse.real, coarse.imag))
    steady = 0.1 * np.abs(coarse).mean()  # where there are no lines, stay put
    return np.asarray(cv2.resize(np.arctan2(imaginary, real + steady) / (2 * np.pi), image.shape[::-1]))


def _paper(tone: Array) -> Array:
    """How bright a blank cell would be at each place, even deep inside a filled area.

    Light multiplies ink and paper alike. So in logarithms a cell is a smooth surface, less a fixed
    step if it is filled. Light changes slowly, so the sharp jumps between neighbours are the steps.
    """
    logs = np.log(tone + _FLARE)
    down, across = np.diff(logs, axis=0), np.diff(logs, axis=1)
    jumps = np.abs(np.concatenate([down.ravel(), across.ravel(), [0]]))
    if jumps.max() < _LEAST_CONTRAST:  # all of one tone: paper, unless it is dark
        return tone if np.median(tone) > 100 else np.full_like(tone, 255)
    step = _humps(jumps)[1]
    lightness = _integrate(*(np.sign(jump) * (np.abs(jump) > step / 2) for jump in (down, across)))
    light = _smooth_surface(logs + step * (lightness < np.mean(_humps(lightness))))
    for _ in range(3):  # follow the edges of shadows
        as_paper = logs + step * (logs < light - step / 2)
        light = light + cv2.medianBlur((as_paper - light).astype("f4"), 5)
    return np.asarray(np.maximum(np.exp(light) - _FLARE, 1))


def _integrate(down: Array, across: Array) -> Array:
    """The values whose differences best match these: Poisson's equation, solved on a mirrored copy."""
    curvature = np.diff(down, axis=0, prepend=0, append=0) + np.diff(across, axis=1, prepend=0, append=0)
    height, width = curvature.shape
    mirrored = np.pad(curvature, ((0, height), (0, width)), mode="symmetric")
    gains = np.add.outer(*(2 * np.cos(np.pi * np.arange(2 * side) / side) - 2 for side in (height, width)))
    gains[0, 0] = 1
    return np.fft.ifft2(np.fft.fft2(mirrored) / gains).real[:height, :width]


def _smooth_surface(values: Array) -> Array:
    """The least-squares quadratic."""
    y, x = np.indices(values.shape).reshape(2, -1) / max(values.shape)
    terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    return np.asarray(terms @ np.linalg.lstsq(terms, values.ravel())[0]).reshape(values.shape)


def _choose_level(tone: Array) -> int:
    return 128 if np.ptp(tone) < 255 * _LEAST_CONTRAST else round(sum(_humps(tone)) / 2)


def _humps(values: Array) -> tuple[float, float]:
    """The middles of the histogram's two humps, which Otsu's method tells apart."""
    scaled = np.rint(255 * (values - values.min()) / np.ptp(values)).astype(np.uint8)
    is_high = scaled > cv2.threshold(scaled, 0, 255, cv2.THRESH_OTSU)[0]
    return float(np.median(values[~is_high])), float(np.median(values[is_high]))
