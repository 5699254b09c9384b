"""Find an image's subject and crop to it. The *ground* is what lies round it: transparent, or one colour."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from nonobatch.errors import InputError

Array = NDArray[Any]

_WORKING_SIDE = 1200  # pixels
_SAMPLES = 480  # along the frame's longer side, roughly
_PLAIN_SHARE = 0.7  # of the border, that must be of one colour for that to be the ground
_SAME_COLOR = 0.05  # a distance in Oklab, where black and white are 1 apart
_STRAY = 0.0005  # the share of the subject, at each side, that may be cut off as dust

# Björn Ottosson's Oklab, from linear sRGB.
_TO_CONES = np.array([[0.41222, 0.53633, 0.05145], [0.21190, 0.68070, 0.10740], [0.08830, 0.28172, 0.62998]])
_TO_OKLAB = np.array(
    [[0.21045, 0.79362, -0.00407], [1.97800, -2.42859, 0.45059], [0.02590, 0.78277, -0.80868]]
)
_FLARE = 0.01  # light that the page reflects anyway, so that noise in deep black counts for little


class Frame(NamedTuple):
    """The part of the image that the grid covers, with a whole number of pixels to a cell."""

    rgb: Array  # (y, x, 3), from 0 to 255
    subject: Array | None  # (y, x): from 0 on the ground to 1; None if there is no ground, as in a photograph
    ground: Array  # (3,): its colour in `rgb`
    width: int
    height: int

    def by_cell(self, values: Array) -> Array:
        """The mean, in each cell, of a value that each pixel has."""
        return np.asarray(
            values.reshape(self.height, -1, self.width, len(values) // self.height).mean((1, 3))
        )


class Rendering(NamedTuple):
    """One way to draw a frame in cells."""

    scores: Array  # (height, width, values)
    shades: list[str]  # of each value, the background first
    note: str = ""  # how it departs from the image

    @property
    def picture(self) -> Array:
        return np.asarray(self.scores.argmax(axis=2))

    def without_unused(self) -> "Rendering":
        used = np.union1d(self.picture, [0])
        return Rendering(self.scores[..., used], [self.shades[value] for value in used], self.note)


def oklab(rgb: Array) -> Array:
    """Lightness and two axes of hue, in which distance is close to the difference that one sees."""
    linear = (np.asarray(rgb, np.float32) / 255) ** 2.2 * (1 - _FLARE) + _FLARE
    return np.asarray(np.cbrt(linear @ _TO_CONES.T.astype("f4")) @ _TO_OKLAB.T.astype("f4"))


def distance(colors: Array, other: Array) -> Array:
    return np.asarray(np.linalg.norm(colors - other, axis=-1))


def frame(image: Image.Image, size: int | tuple[int, int]) -> Frame:
    """One number is the longer side. In a fixed shape, a subject is centred and a photograph is trimmed."""
    is_cell_for_pixel = size in (image.size, max(image.size))
    image = image.reduce(-(-max(image.size) // _WORKING_SIDE))
    rgb, subject, ground = _separate(image)
    if subject is None or is_cell_for_pixel:
        left, top, across, down = 0, 0, *image.size
    else:
        (left, across), (top, down) = _extent(subject.sum(axis=0)), _extent(subject.sum(axis=1))
    if isinstance(size, int):
        width, height = (max(1, round(size * side / max(across, down))) for side in (across, down))
        span = float(across), float(down)
    else:
        width, height = size
        pitch = (min if subject is None else max)(across / width, down / height)
        # Margins are whole cells, so that the subject's edges lie on grid lines.
        span = across * width / max(1, round(across / pitch)), down * height / max(1, round(down / pitch))
    left -= round(span[0] / width * int((width - across * width / span[0]) / 2 + 0.01))
    top -= round(span[1] / height * int((height - down * height / span[1]) / 2 + 0.01))
    box = left, top, left + round(span[0]), top + round(span[1])
    cell = max(6, _SAMPLES // max(width, height))

    def cut(values: Array, outside: float) -> Array:
        part = Image.fromarray((values - outside).astype("f4")).crop(box)
        scaled: Array = np.asarray(part.resize((width * cell, height * cell), Image.Resampling.BOX))
        return scaled + outside

    rgb = np.dstack([cut(rgb[..., channel], ground[channel]) for channel in range(3)]).clip(0, 255)
    return Frame(rgb, None if subject is None else cut(subject, 0), ground, width, height)


def _separate(image: Image.Image) -> tuple[Array, Array | None, Array]:
    """The image with nothing transparent, where its subject is, and the colour of its ground."""
    pixels, white = np.asarray(image.convert("RGBA"), np.float32), np.full(3, 255, np.float32)
    rgb, alpha = pixels[..., :3], pixels[..., 3:] / 255
    if not alpha.any():
        raise InputError("the image is wholly transparent")
    alpha = alpha / alpha.max()
    if (alpha < 0.5).mean() > 0.01:
        is_white = distance(oklab(rgb[alpha[..., 0] > 0.5]), oklab(white)) < 2 * _SAME_COLOR
        ground = np.full(3, 40, np.float32) if is_white.mean() > 0.9 else white  # a white logo needs dark
        return rgb * alpha + ground * (1 - alpha), alpha[..., 0], ground
    rgb = rgb * alpha + white * (1 - alpha)
    colors = oklab(rgb)
    if np.ptp(colors, axis=(0, 1)).max() < _SAME_COLOR:
        raise InputError("the image is all of one colour")
    ground = np.percentile(_border(rgb), 50, axis=0, method="nearest")
    away = distance(colors, oklab(ground))
    if (_border(away) < _SAME_COLOR).mean() >= _PLAIN_SHARE and (away > 2 * _SAME_COLOR).any():
        return rgb, _ramp(away), ground
    if (evened := _on_even_paper(rgb)) is not None:
        return evened, _ramp(distance(oklab(evened), oklab(white))), white
    return rgb, None, white


def _on_even_paper(rgb: Array) -> Array | None:
    """If this is ink on paper, however lit and however tightly cropped, the same on white paper."""
    small = Image.fromarray(rgb.astype(np.uint8)).resize((48, 48), Image.Resampling.BOX)
    paper = small.filter(ImageFilter.MaxFilter(9)).filter(ImageFilter.MinFilter(9))
    light = np.asarray(paper.resize(rgb.shape[1::-1], Image.Resampling.BILINEAR), np.float32)
    evened = (255 * rgb / np.maximum(light, 1)).clip(0, 255)
    away = distance(oklab(evened), oklab(np.full(3, 255)))
    shades = oklab(np.asarray(paper))
    is_paper = shades[..., 0].min() > 0.55 and np.abs(shades[..., 1:]).max() < _SAME_COLOR
    is_drawn = (away < _SAME_COLOR).mean() > _PLAIN_SHARE and (away > 3 * _SAME_COLOR).any()
    return evened if is_paper and is_drawn else None


def _ramp(away: Array) -> Array:
    """From 0 within the ground's own noise, to 1 for any colour that is clearly another."""
    return np.asarray(((away - 1.2 * _SAME_COLOR) / _SAME_COLOR).clip(0, 1))


def _border(values: Array) -> Array:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _extent(amounts: Array) -> tuple[int, int]:
    """The first place that has some of the subject, and how many places that spans."""
    if not amounts.any():
        raise InputError("nothing in the image stands out from its background")
    first, last = np.searchsorted(amounts.cumsum() / amounts.sum(), [_STRAY, 1 - _STRAY]).tolist()
    return first, last + 1 - first
