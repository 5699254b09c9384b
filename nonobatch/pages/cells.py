"""Read the cells of a grid whose corners are known."""

from typing import NamedTuple

import cv2
import numpy as np

from nonobatch.pages.locate import line_strength
from nonobatch.pages.perspective import Array, project, rectangle

CELL = 24  # pixels to a cell in the flattened picture
MARGIN = 1  # cells kept round the grid

_MIDDLE = slice(5, CELL - 5)  # clear of the grid lines
_FLARE = 20  # added before taking logarithms, so that noise in deep black counts for little
_LEAST_CONTRAST = 0.15  # between ink and paper, as a logarithm
_DOUBT = 0.2  # a cell is unsure this near the level, as a share of the step from ink to paper
_SHADED = 0.87  # of the paper's brightness; under even light a darker cell is no plain blank
_EVEN_LIGHT = 0.04  # the most that it varies, as a logarithm
_COLORED, _TINTED = 0.8, 0.92  # a cell's weakest channel over its strongest, where paper has 1
_BRIGHTEST = 330  # where paper is 255; a brighter cell shows that the paper was misjudged


class Cells(NamedTuple):
    filled: Array
    unsure: Array
    level: int
    is_colored: bool  # whether the filled cells are of several colours


def square_on(gray: Array, corners: Array, width: int, height: int) -> Array:
    """The grid and a margin, with only the perspective taken out, in logarithms of brightness."""
    return np.asarray(
        np.log(sample(gray, corners, width, height, *_places(width, height)) + np.float32(_FLARE))
    )


def flatten(pixels: Array, gray: Array, corners: Array, width: int, height: int) -> Array:
    """The grid seen square on, with a margin. What bend is left, as in a curled page, is taken out too."""
    (x, y), rough = _places(width, height), square_on(gray, corners, width, height)
    inside = (np.abs(x - width / 2) < width / 2 + 0.4) & (np.abs(y - height / 2) < height / 2 + 0.4)
    return sample(
        pixels, corners, width, height, x + _drift(rough, x, inside), y + _drift(rough.T, y.T, inside.T).T
    )


def to_gray(pixels: Array) -> Array:
    """The darkest channel, in which even yellow is dark."""
    return np.asarray(np.minimum(np.minimum(pixels[..., 0], pixels[..., 1]), pixels[..., 2]))


def cell_middles(flat: Array) -> Array:
    """(row, y, column, x): the pixels of each cell, the margin's too, that are clear of the lines."""
    return flat.reshape(len(flat) // CELL, CELL, -1, CELL)[:, _MIDDLE, :, _MIDDLE]


def read_cells(flat: Array, level: int | None = None) -> Cells:
    """Cells darker than `level` are filled, on a scale where the paper is 255 however it is lit.

    With no level given, it is chosen, and a cell of another colour than the paper is filled however pale.
    """
    middles = cell_middles(to_gray(flat))[MARGIN:-MARGIN, :, MARGIN:-MARGIN]
    # The mean suits pencil shading, and the lighter pixels see past a cross or a dot.
    lighter, lightest = np.percentile(middles, [65, 85], axis=(1, 3))
    raw = (middles.mean(axis=(1, 3)) + lighter) / 2
    colors = _colors(flat, lightest)
    purity = colors.min(axis=2) / colors.max(axis=2)
    is_even = _is_evenly_lit(lightest)
    plain = 255 * raw / (lightest.max(initial=1) if is_even else _brightest_surface(raw))
    tone = plain if is_even else 255 * raw / _paper(raw)
    if tone.max() > _BRIGHTEST or (tone[purity < _COLORED] > 255 * _SHADED).any():
        tone = plain  # there is more than one ink, which `_paper` does not allow for
    is_chosen = level is None
    level = _choose_level(tone) if level is None else level
    filled = tone < level
    step = 255 - (np.median(tone[filled]) if filled.any() else 0)
    unsure = np.abs(tone - level) < _DOUBT * step
    if is_chosen:
        filled |= purity < _COLORED
        # A grey cell among black ones may be a colour, a mark for blank, or a cell not yet decided.
        is_gray = lightest < _SHADED * lightest.max() if is_even else plain < 255 * 0.55
        unsure = (unsure & (purity >= _COLORED)) | (~filled & (is_gray | (purity < _TINTED)))
    hues = (colors / colors.max(axis=2, keepdims=True))[filled & ~unsure]
    is_colored = len(hues) > 0 and np.ptp(np.percentile(hues, [2, 98], axis=0), axis=0).max() > 0.25
    return Cells(filled, unsure, level, bool(is_colored))


def _colors(flat: Array, lightest: Array) -> Array:
    """(row, column, channel): each cell's colour, past any cross, as a share of the paper's."""
    channels = [cell_middles(flat[..., each])[MARGIN:-MARGIN, :, MARGIN:-MARGIN] for each in range(3)]
    colors = np.dstack([np.percentile(each, 75, axis=(1, 3)) for each in channels]) + 2 * _FLARE
    return np.asarray(colors / np.median(colors[lightest >= 0.95 * lightest.max()], axis=0))


def _is_evenly_lit(tone: Array) -> bool:
    """As in a screenshot. Small jumps between neighbours are the light's, so they must add up to little."""
    logs = np.log(tone + _FLARE)
    small = (jump * (np.abs(jump) < 0.1) for jump in (np.diff(logs, axis=0), np.diff(logs, axis=1)))
    is_light = tone > _SHADED * tone.max()
    return bool(
        np.ptp(_integrate(*small)) < _EVEN_LIGHT
        and np.ptp(logs[is_light] if is_light.any() else 0) < _EVEN_LIGHT
    )


def _brightest_surface(tone: Array) -> Array:
    """Smooth light that rests on the brightest cells. It allows for any inks, but for no shadows."""
    logs = np.log(tone + _FLARE)
    light = np.full_like(logs, logs.max())
    for reach in (0.4, 0.3, 0.2, 0.15):
        is_paper = logs > light - reach
        light = _smooth_surface(np.where(is_paper, logs, light), np.where(is_paper, 1, 0.1))
    return np.asarray(np.maximum(np.exp(light) - _FLARE, 1))


def _places(width: int, height: int) -> tuple[Array, Array]:
    """The x and y, in cells, of each pixel of the flattened picture."""
    x, y = np.meshgrid(
        *((np.arange((side + 2 * MARGIN) * CELL) + 0.5) / CELL - MARGIN for side in (width, height))
    )
    return x, y


def sample(gray: Array, corners: Array, width: int, height: int, x: Array, y: Array) -> Array:
    """The image at these places, which are in cells from the grid's first corner."""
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


def _smooth_surface(values: Array, weights: Array | None = None) -> Array:
    """The least-squares quadratic."""
    y, x = np.indices(values.shape).reshape(2, -1) / max(values.shape)
    terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    scale = np.ones_like(x) if weights is None else weights.ravel()
    fitted = terms @ np.linalg.lstsq(terms * scale[:, None], values.ravel() * scale)[0]
    return np.asarray(fitted).reshape(values.shape)


def _choose_level(tone: Array) -> int:
    return 128 if np.ptp(tone) < 255 * _LEAST_CONTRAST else round(sum(_humps(tone)) / 2)


def _humps(values: Array) -> tuple[float, float]:
    """The middles of the histogram's two humps, which Otsu's method tells apart."""
    scaled = np.rint(255 * (values - values.min()) / np.ptp(values)).astype(np.uint8)
    is_high = scaled > cv2.threshold(scaled, 0, 255, cv2.THRESH_OTSU)[0]
    return float(np.median(values[~is_high])), float(np.median(values[is_high]))
