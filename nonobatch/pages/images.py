"""Open a photograph or a drawing as a viewer shows it."""

import io
import os
import warnings

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from nonobatch.causes import prefixed
from nonobatch.errors import InputError

MAX_PIXELS = 80_000_000
TOO_LARGE = f"past the limit of {MAX_PIXELS // 10**6} million pixels"

ImageSource = str | os.PathLike[str] | bytes

# Pillow knows others, of which some, like PostScript, are programs that it would have Ghostscript run.
FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "PPM")


def about(source: ImageSource, problem: str) -> str:
    """With the image's name before it, if it has one."""
    return problem if isinstance(source, bytes) else prefixed(f"{os.fspath(source)}: ", problem)


def open_upright(source: ImageSource) -> Image.Image:
    """The first frame, turned as its EXIF says: RGBA if it may have transparency, and otherwise RGB."""
    too_large = f"the image is {TOO_LARGE}"
    file = io.BytesIO(source) if isinstance(source, bytes) else os.fspath(source)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=FORMATS) as stored:
            if stored.width * stored.height <= MAX_PIXELS:
                return upright(stored)
        problem = too_large
    except Image.DecompressionBombError:
        problem = too_large
    except UnidentifiedImageError:
        problem = "not an image that can be read; use PNG, JPEG, TIFF, WebP or BMP"
    except (OSError, ValueError, SyntaxError) as error:
        problem = getattr(error, "strerror", None) or str(error)
    raise InputError(about(source, problem))


def upright(stored: Image.Image) -> Image.Image:
    """Pillow writes the EXIF anew and fails on a tag of an unexpected type, so the other tags go first."""
    exif = stored.getexif()
    for tag in set(exif) - {ExifTags.Base.Orientation}:
        del exif[tag]
    ImageOps.exif_transpose(stored, in_place=True)
    return in_eight_bits(stored)


def on_white(image: Image.Image) -> NDArray[np.uint8]:
    """An RGB or RGBA image as RGB, with anything transparent as white."""
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return np.asarray(image)


def in_eight_bits(image: Image.Image, white: int | None = None) -> Image.Image:
    """As RGB or RGBA. Pillow would clip a deeper grey, so `white`, or else the lightest, is scaled to 255."""
    if image.mode.startswith(("I", "F")):
        deep = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0).clip(0)
        clear = image.info.get("transparency")
        levels = deep * (255 / (white or max(float(deep.max()), 1e-6)))
        image = Image.fromarray(np.rint(levels).astype(np.uint8))
        if clear is not None:
            image.putalpha(Image.fromarray(deep != clear))
    return image.convert("RGBA" if image.has_transparency_data else "RGB")
