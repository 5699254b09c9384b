"""Name a printed digit from its shape.

A small neural network sees how much edge runs in each of eight directions in each part of the glyph, which
varies less between fonts than the pixels do. `python -m benchmarks.train_digits` rebuilds its weights.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from nonobatch.pages.perspective import Array

OTHER = 10  # the class of letters, fragments, turned digits and digits that touch
WEIGHTS = Path(__file__).with_name("digits.npz")

_SIDE, _HEIGHT = 24, 20  # pixels of a tile, and of the glyph in it
_SPREAD = 4  # pixels: the standard deviation, across, of a usual digit's ink
_DIRECTIONS = 8
_SURE = 0.98
_SURE_IF_CRISP = 0.9  # where the likeness to others is held to more
_MODEL_IF_CRISP = 0.95  # enough to show what a digit looks like in this font
_LIKELY = 0.6  # enough if the glyph has the very shape of a sure one
_LIKELY_IF_BLURRED = 0.93  # since a blurred 5 has nearly the shape of a 6
_SAME_SHAPE, _LIKE_SHAPE, _LIKE_SHAPE_IF_BLURRED = 0.95, 0.9, 0.7  # correlations


def tile_of(ink: Array) -> Array:
    """A tightly cropped glyph, whose ink is high, at a standard height in the middle of a square."""
    height, width = ink.shape
    size = min(_SIDE, max(2, round(width * _HEIGHT / height))), _HEIGHT
    scaled = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if height > _HEIGHT else cv2.INTER_LINEAR)
    tile = np.zeros((_SIDE, _SIDE), "f4")
    top, left = (_SIDE - _HEIGHT) // 2, (_SIDE - size[0]) // 2
    tile[top : top + _HEIGHT, left : left + size[0]] = scaled / max(float(scaled.max()), 1e-6)
    return tile


def features(tiles: Array) -> Array:
    down, across = np.gradient(tiles, axis=(1, 2))
    strength, angle = np.hypot(down, across), np.arctan2(down, across) * np.float32(_DIRECTIONS / 2 / np.pi)
    pool = np.exp(-(((np.arange(_SIDE) - np.linspace(2.5, _SIDE - 3.5, 6)[:, None]) / 2.6) ** 2)).astype("f4")
    parts = [pool @ tiles @ pool.T / 4]
    for direction in range(_DIRECTIONS):
        turn = np.abs(angle - (direction - _DIRECTIONS // 2))
        share = np.maximum(0, 1 - np.minimum(turn, _DIRECTIONS - turn))
        parts.append(pool @ (strength * share) @ pool.T)
    return np.asarray(np.sqrt(np.stack(parts, axis=1).reshape(len(tiles), -1)) - 0.5)


def activations(inputs: Array, layers: Sequence[Array]) -> list[Array]:
    """The input of each layer, and last the classes' probabilities. A layer's last row is its bias."""
    values = [inputs]
    for layer in layers[:-1]:
        values.append(np.maximum(values[-1] @ layer[:-1] + layer[-1], 0))
    scores = values[-1] @ layers[-1][:-1] + layers[-1][-1]
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return [*values, odds / odds.sum(axis=1, keepdims=True)]


def probabilities(tiles: Sequence[Array]) -> Array:
    """(glyph, class)"""
    if not len(tiles):
        return np.zeros((0, OTHER + 1))
    return activations(features(np.array(tiles)), _layers())[-1]


def name_together(tiles: Sequence[Array], is_crisp: bool = True) -> list[int | None]:
    """The digit of each glyph of one puzzle, or None where there is doubt.

    A puzzle has one shape for each digit. So a glyph must also look like the others that got its name, and
    more like them than like those of any other name.
    """
    if not tiles:
        return []
    chances = probabilities(tiles)
    names, chance = chances[:, :OTHER].argmax(axis=1), chances[:, :OTHER].max(axis=1)
    likeness = np.full((len(tiles), OTHER), -1.0)
    is_model = chance > (_MODEL_IF_CRISP if is_crisp else _SURE)
    for is_widened in {False, is_crisp}:
        shapes = _unit(np.array([_centred(tile, is_widened).ravel() for tile in tiles]))
        for digit in np.unique(names[is_model]):
            typical = np.median(shapes[(names == digit) & is_model], axis=0, keepdims=True)
            likeness[:, digit] = np.maximum(likeness[:, digit], shapes @ _unit(typical)[0])
    own = likeness[np.arange(len(tiles)), names]
    least = _LIKE_SHAPE if is_crisp else _LIKE_SHAPE_IF_BLURRED
    is_sure = (
        (chance > (_SURE_IF_CRISP if is_crisp else _SURE))
        & (own > least)
        & (own > likeness.max(axis=1) - 0.04)
    )
    is_sure |= (
        (chance > (_LIKELY if is_crisp else _LIKELY_IF_BLURRED))
        & (own > _SAME_SHAPE)
        & (own == likeness.max(axis=1))
    )
    return [int(name) if sure else None for name, sure in zip(names, is_sure, strict=True)]


def _centred(tile: Array, is_widened: bool) -> Array:
    """Softened, with its weight in the middle, so that a pixel more or less at one side matters little.

    `is_widened` brings it to a standard width, since numbers of two digits are often set narrower.
    """
    weights, places = tile.sum(axis=0) / max(tile.sum(), 1e-6), np.arange(_SIDE)
    spread = np.sqrt(weights @ (places - (middle := weights @ places)) ** 2)
    stretch = _SPREAD / max(spread, _SPREAD / 2) if is_widened else 1
    shift = (_SIDE - 1) / 2 - stretch * middle
    drop = (_SIDE - 1) / 2 - tile.sum(axis=1) @ places / max(tile.sum(), 1e-6)
    moved = cv2.warpAffine(tile, np.array([[stretch, 0, shift], [0, 1, drop]]), (_SIDE, _SIDE))
    return cv2.GaussianBlur(moved, (0, 0), 1)


def _unit(rows: Array) -> Array:
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))


@cache
def _layers() -> list[Array]:
    with np.load(WEIGHTS) as stored:
        return [stored[name].astype("f4") for name in sorted(stored)]
