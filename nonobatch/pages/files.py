"""The pages of a PDF or an image file, as pixels."""

import ctypes
import io
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from nonobatch.errors import PuzzleError
from nonobatch.pages.images import FORMATS, MAX_PIXELS, TOO_LARGE, on_white, upright
from nonobatch.pages.perspective import Array

MAX_PAGES = 1000
MAX_INCHES = 50  # a side of a PDF's page

_DPI = 300
_WORKING_PIXELS = 18_000_000  # A3 at 300 dpi; a larger page is read at a lower resolution
_DAMAGED = "the PDF is damaged, so part of it may not show; export it again"
_PDFIUM = threading.Lock()  # it is not safe in threads


class Sheet(NamedTuple):
    number: int  # from 1
    pixels: Array  # RGB
    typed: Array  # the x, y and value of each digit in the text layer


def sheets(data: bytes, only: int | None = None) -> Iterator[Sheet]:
    """Every page, or the one with this number. Raises `PuzzleError` if the file cannot be read to its end."""
    return _of_pdf(data, only) if data.startswith(b"%PDF-") else _of_image(data, only)


def _numbers(count: int, only: int | None) -> list[int]:
    if count > MAX_PAGES:
        raise PuzzleError(f"the file has {count:,} pages, but the limit is {MAX_PAGES:,}")
    return [number for number in range(1, count + 1) if only in (None, number)]


def _check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PuzzleError(f"an image of {width}x{height} is {TOO_LARGE}")


def _of_pdf(data: bytes, only: int | None) -> Iterator[Sheet]:
    import pypdfium2 as pdfium

    from nonobatch.pages.damage import is_sound

    try:
        with _PDFIUM:
            document = pdfium.PdfDocument(data)
            document.init_forms()  # or what is typed into a form's fields would not show
        try:
            are_blank = []
            for number in _numbers(len(document), only):
                with _PDFIUM, closing(document[number - 1]) as page:
                    sheet = _rendered(page, number)
                    are_blank.append(not pdfium.raw.FPDFPage_CountObjects(page))
                yield sheet
            with _PDFIUM:
                is_rebuilt = not pdfium.raw.FPDF_DocumentHasValidCrossReferenceTable(document)
            if only is None and (is_rebuilt or not is_sound(data, are_blank)):
                raise PuzzleError(_DAMAGED)
        finally:
            with _PDFIUM:
                document.close()
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower() or "security" in str(error).lower():
            raise PuzzleError("the PDF is encrypted; save a copy that opens without a password") from None
        raise PuzzleError("the PDF is damaged, and cannot be read") from None


def _trim(page: Any) -> None:
    """A PDF for the press shows more than the reader will get: the bleed, and the printer's marks."""
    if trim := page.get_trimbox(fallback_ok=False):
        shown, corners = page.get_bbox(), np.sort(np.reshape(trim, (2, 2)), axis=0)
        low, high = corners.clip(shown[:2], shown[2:])
        if (high - low).min() > 1:
            page.set_cropbox(*low, *high)


def _rendered(page: Any, number: int) -> Sheet:
    import pypdfium2.raw as raw

    _trim(page)
    width, height = page.get_size()
    if max(width, height) > 72 * MAX_INCHES:
        raise PuzzleError(f"page {number} is larger than the limit of {MAX_INCHES} inches a side")
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        _check_pixels(*image.get_px_size())
        if not image.get_metadata().bits_per_pixel:  # it cannot be loaded
            raise PuzzleError(_DAMAGED)
    scale = min(_DPI / 72, math.sqrt(_WORKING_PIXELS / max(1, width * height)))
    with closing(page.render(scale, rev_byteorder=True)) as bitmap:
        pixels = np.array(bitmap.to_numpy()[..., :3])
    typed, x, y = [], ctypes.c_int(), ctypes.c_int()
    with closing(page.get_textpage()) as text:
        for index in range(text.count_chars()):
            if not 0 <= (digit := raw.FPDFText_GetUnicode(text, index) - ord("0")) <= 9:
                continue
            mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text, index))
            if mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE:  # which is a scanner's guess
                left, bottom, right, top = text.get_charbox(index)
                raw.FPDF_PageToDevice(
                    page, 0, 0, *pixels.shape[1::-1], 0, (left + right) / 2, (bottom + top) / 2, x, y
                )
                typed.append((x.value, y.value, digit))
    return Sheet(number, pixels, np.array(typed, float).reshape(-1, 3))


def _of_image(data: bytes, only: int | None) -> Iterator[Sheet]:
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=FORMATS)
        for number in _numbers(getattr(image, "n_frames", 1) if image.format == "TIFF" else 1, only):
            with warnings.catch_warnings(action="ignore"):
                image.seek(number - 1)
                _check_pixels(*image.size)
                pixels = on_white(upright(image))
            yield Sheet(number, _at_working_size(pixels), np.zeros((0, 3)))
    except Image.DecompressionBombError:
        raise PuzzleError(f"the image is {TOO_LARGE}") from None
    except PuzzleError:
        raise
    except (OSError, ValueError, SyntaxError, EOFError):
        raise PuzzleError("the image is damaged, and cannot be read") from None


def _at_working_size(pixels: Array) -> Array:
    if (zoom := math.sqrt(_WORKING_PIXELS / pixels[..., 0].size)) >= 1:
        return pixels
    size = [max(1, round(side * zoom)) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
