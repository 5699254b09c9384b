"""Choose a few colours that are easy to tell apart, and score cells for them."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from nonobatch.creation import ink
from nonobatch.creation.framing import Array, Frame, Rendering, distance, oklab

LEAST_DISTANCE = 0.12  # between any two colours, the background too; see `_seen`

_HUE_WEIGHT = np.array([1, 1.6, 1.6], np.float32)  # a solver tells hues apart better than shades of one hue
_EDGE = 0.03  # a greater change of colour from one pixel to the next is an edge
_THINNEST_STROKE = 0.22  # cells
_OFF_WHITE = 0.25, 0.08  # how far from white a photograph's lightest colour, and a ground, may be made white
_ROUNDS = 12  # of k-means
_GROUND = np.array([160, 205, 235])  # the sky blue that a blank ground may be given


def renderings(frame: Frame, colors: int) -> Iterator[Rendering]:
    """Ways to draw the image in at most this many colours, the most faithful first."""
    pixels = _seen(frame.rgb)
    rgb = _choose(frame, pixels, colors)
    shades = ["#" + bytes(shade.tolist()).hex() for shade in rgb]
    away = np.dstack([distance(pixels, shade) for shade in _seen(rgb)])
    values = range(len(rgb))
    inks = [(away.argmin(axis=2) == value).astype("f4") for value in values]
    cover = np.dstack([frame.by_cell(each) for each in inks])
    if frame.subject is not None:
        for value in values[1:]:
            cover[..., value] += 0.6 * ink.strokes(frame, inks[value], _THINNEST_STROKE)
    # Of colours that a cell does not hold, the nearest is the least harm.
    nearness = (1 - 2 * np.dstack([frame.by_cell(away[..., value]) for value in values])).clip(0)
    colored = Rendering(0.75 * cover.clip(0, 1) + 0.25 * nearness, shades).without_unused()
    if len(colored.shades) > 2:
        yield colored
        if frame.subject is not None:
            # Blocks of two colours need no gap between them, so a ground that has clues says much more.
            yield from _on_colored_ground(colored, colors)
    else:  # one colour is drawn as black is, which takes more care of its lines
        for each in ink.renderings(frame):
            yield each._replace(shades=colored.shades) if len(colored.shades) == 2 else each


def _on_colored_ground(colored: Rendering, colors: int) -> Iterator[Rendering]:
    """The same picture with its ground as a colour, if one is to spare and stands apart from the rest."""
    used = _seen(np.array([list(bytes.fromhex(shade[1:])) for shade in colored.shades]))
    if len(used) <= colors and distance(used, _seen(_GROUND)).min() >= LEAST_DISTANCE:
        scores = np.dstack([np.zeros(colored.scores.shape[:2]), colored.scores])
        shades = [colored.shades[0], "#" + bytes(_GROUND.tolist()).hex(), *colored.shades[1:]]
        yield Rendering(scores, shades, "its background was given a colour")


def _seen(rgb: Array) -> Array:
    """Coordinates in which distance says how easily two colours are told apart."""
    return np.asarray(oklab(rgb) * _HUE_WEIGHT)


def _choose(frame: Frame, pixels: Array, colors: int) -> Array:
    """Weighted k-means over the image's histogram. A ground is a centre that does not move."""
    rgb, weights = _histogram(frame, pixels)
    points, fixed = _seen(rgb), int(frame.subject is not None)
    centres = np.array([frame.ground if fixed else rgb[weights.argmax()]])
    while len(centres) <= colors:
        away = distance(points[:, None], _seen(centres)).min(axis=1)
        if away.max() < LEAST_DISTANCE:
            break
        centres = np.vstack([centres, rgb[(weights * away**2 * (away >= LEAST_DISTANCE)).argmax()]])
    while True:
        for _ in range(_ROUNDS):
            away = distance(points[:, None], _seen(centres))
            # Near members count for more, so that a centre is one of the image's colours and not a blend.
            pull = (away.argmin(axis=1)[:, None] == range(len(centres))) * weights[:, None] / (away + 0.03)
            moves = (pull.sum(axis=0) > 0) & (np.arange(len(centres)) >= fixed)
            centres[moves] = (pull.T @ rgb)[moves] / pull.sum(axis=0)[moves, None]
        shades = np.rint(centres).astype(np.uint8)
        seen = _seen(shades)
        pairs = combinations(range(len(seen)), 2)
        if not (close := [pair for pair in pairs if distance(*seen[list(pair)]) < LEAST_DISTANCE]):
            break
        centres = np.delete(centres, close[-1][1], axis=0)  # the later was the less needed
    if not fixed:
        order = np.argsort(-seen[:, 0])  # the lightest is left blank
        shades, seen = shades[order], seen[order]
    from_white = distance(seen, _seen(np.full(3, 255)))
    if from_white[0] < _OFF_WHITE[fixed] and from_white[1:].min(initial=1) >= LEAST_DISTANCE:
        shades[0] = 255  # a blank cell is best left as bare paper
    return np.asarray(shades)


def _histogram(frame: Frame, pixels: Array) -> tuple[Array, Array]:
    """The image's colours and their weights. Edges, which are blends, count for little."""
    change = sum(np.linalg.norm(slope, axis=2) for slope in np.gradient(pixels, axis=(0, 1)))
    amounts = np.where(change > _EDGE, 0.02, 1).ravel()
    rgb = frame.rgb.reshape(-1, 3)
    bins = (rgb.astype(int) >> 4) @ [256, 16, 1]
    totals = np.bincount(bins, amounts)
    used = totals > 1e-4 * totals.sum()
    means = np.column_stack([np.bincount(bins, amounts * channel)[used] for channel in rgb.T])
    return means / totals[used, None], totals[used] ** 0.6  # so that a small, distinct part keeps its colour
