"""Score cells for a black-and-white picture.

A plain threshold loses what makes a picture known: thin strokes, pale shapes, and detail in shadow.
So strokes are widened to a cell, a subject keeps its outline, and a photograph is judged by local contrast.
Thin lines on white give clues that say little, so each image also has heavier renderings to fall back on.
"""

from collections.abc import Iterator

import numpy as np

from nonobatch.creation.framing import Array, Frame, Rendering, distance, oklab
from nonobatch.formats.colors import BLACK, WHITE

_TWO_TONES = 0.16  # the least difference in lightness between the dark and light parts of a subject
_STROKE = 0.95  # the score of a cell that a thin stroke passes through
_THINNEST_GAP = 0.3  # cells
_NEGATIVE = "it was drawn light on dark"


def renderings(frame: Frame) -> Iterator[Rendering]:
    """Ways to draw the image, the most faithful first."""
    ways = _photograph(frame) if frame.subject is None else _drawing(frame, frame.subject)
    for filled, note in ways:
        yield Rendering(np.dstack([1 - filled, filled]), [WHITE, BLACK], note)


def strokes(frame: Frame, ink: Array, thinnest: float | None = None) -> Array:
    """The cells in which a stroke too thin to cover half a cell mostly lies. `ink` is by pixel.

    By default, the thinnest that counts is set by the picture's own strokes.
    """
    cover, reach = frame.by_cell(ink), len(ink) // frame.height // 3
    broad = frame.by_cell(_grown(_shrunk(ink > 0.5, reach), reach))  # the edge of a shape is no stroke
    heights = np.maximum(_peaks(cover), _peaks(cover.T).T) * (broad < cover / 2)
    if thinnest is None:
        usual = np.percentile(heights[heights > 0.01], 75) if (heights > 0.01).any() else 1
        thinnest = float(np.clip(0.35 * usual, 0.01, 0.18))
    return np.asarray(heights > thinnest)


def _peaks(cover: Array) -> Array:
    """How far each cell that has more than those above and below it stands over its surroundings."""
    padded = np.pad(cover, ((2, 2), (0, 0)))
    far_above, above, below, far_below = padded[:-4], padded[1:-3], padded[3:-1], padded[4:]
    around = np.maximum(np.minimum(above, far_above), np.minimum(below, far_below))
    return np.where((cover >= above) & (cover > below), cover - around, 0)


def _drawing(frame: Frame, subject: Array) -> Iterator[tuple[Array, str]]:
    lightness = oklab(frame.rgb)[..., 0]
    inside = _shrunk(subject > 0.9, 1)  # edges are blends with the ground, and no tone of their own
    tones = lightness[inside]
    if tones.size < 0.5 * subject.sum() or (level := _between_tones(tones)) is None:
        ink = _one_tone(frame, subject, inside)
        yield (filled := _with_thin_parts(frame, ink)), ""
        yield np.maximum(filled, _bold(frame, ink)), "its lines were drawn bolder"
        yield 1 - filled, _NEGATIVE
        return
    shape, dark = _with_thin_parts(frame, subject), (lightness < level) * subject
    marks, rim = _with_thin_parts(frame, dark), inside & ~_shrunk(inside, 2)
    dark_rim, is_pale = (dark[rim] > 0.5).mean(), dark.sum() < 0.35 * subject.sum()
    is_enclosed = _shrunk(shape > 0.5, 1)
    solid = np.minimum(shape, 1 - marks * is_enclosed) if is_pale else shape
    if is_pale and dark_rim < 0.1:  # dark marks in a pale shape, like a face's, show best as holes
        yield solid, ""
        yield 1 - solid, _NEGATIVE
        return
    has_outline = dark_rim > 0.9
    outlined = marks if has_outline else np.maximum(marks, _STROKE * shape * ~_within(shape > 0.5))
    yield outlined, ""
    yield solid, "its outline was filled in"
    yield 1 - outlined, _NEGATIVE


def _one_tone(frame: Frame, subject: Array, inside: Array) -> Array:
    """The subject, with its soft edges counted at their true strength."""
    away = distance(oklab(frame.rgb), oklab(frame.ground))
    full = np.percentile(away[inside], 10) if inside.sum() > 0.3 * subject.sum() else away.max()
    return subject if full < 0.2 else np.asarray(np.minimum(subject, away / full))


def _with_thin_parts(frame: Frame, ink: Array) -> Array:
    """The score of filling each cell: its share of ink, but thin strokes and gaps are kept."""
    cover = frame.by_cell(ink)
    filled = np.where(strokes(frame, 1 - ink, _THINNEST_GAP), np.minimum(cover, 0.4), cover)
    is_stroke = strokes(frame, ink)
    # Beside a stroke, a cell that holds any of it is the next best place for it.
    filled = np.where(_grown(is_stroke, 1) & (filled < 0.5), np.sqrt(filled.clip(0) / 2), filled)
    return np.where(is_stroke, np.maximum(cover, _STROKE), filled)


def _bold(frame: Frame, ink: Array) -> Array:
    return frame.by_cell(_grown(ink > 0.3 * ink.max(), round(0.6 * len(ink) / frame.height)))


def _photograph(frame: Frame) -> Iterator[tuple[Array, str]]:
    lightness = frame.by_cell(oklab(frame.rgb)[..., 0])
    level = _between_tones(lightness.ravel(), 0) or 0
    side = max(frame.width, frame.height)
    detail = 1.5 * (lightness - _blurred(lightness, 1.2)) + 0.8 * (lightness - _blurred(lightness, side / 8))
    for sharpness in (1, 0.3):
        tone = lightness + sharpness * detail
        yield (0.5 + (level - tone) / (3 * lightness.std() + 1e-6)).clip(0, 1), ""


def _between_tones(tones: Array, least: float = _TWO_TONES) -> float | None:
    """The level that best parts dark from light (Otsu's method), if their means differ by over `least`."""
    ordered = np.sort(tones).astype(float)
    if ordered.size < 2:
        return None
    below, sums = np.arange(1, len(ordered)), ordered.cumsum()
    dark, light = sums[:-1] / below, (sums[-1] - sums[:-1]) / below[::-1]
    best = int((below * below[::-1] * (light - dark) ** 2).argmax())
    return float(dark[best] + light[best]) / 2 if light[best] - dark[best] > least + 1e-6 else None


def _blurred(values: Array, radius: float) -> Array:
    down, across = (
        np.exp(-0.5 * (np.subtract.outer(np.arange(side), np.arange(side)) / radius) ** 2)
        for side in values.shape
    )
    return np.asarray(down @ values @ across / np.outer(down.sum(axis=1), across.sum(axis=1)))


def _grown(mask: Array, reach: int) -> Array:
    """The mask, widened by `reach` in all eight directions."""
    for _ in range(2):
        sums = np.pad(mask, ((reach + 1, reach), (0, 0))).cumsum(axis=0, dtype=np.int32)
        mask = (sums[2 * reach + 1 :] > sums[: -2 * reach - 1]).T
    return mask


def _shrunk(mask: Array, reach: int) -> Array:
    return ~_grown(~np.pad(mask, 1), reach)[1:-1, 1:-1]


def _within(mask: Array) -> Array:
    """The places whose four neighbours are all in the mask."""
    padded = np.pad(mask, 1)
    return np.asarray(padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:])
