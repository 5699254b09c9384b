"""Puzzles from the pixels of a page: a PDF's, a scan, a screenshot or a photograph.

Printed puzzles: `files` gives the pages, and `damage` checks a PDF. `lattice` finds ruling on a page, `grids`
the grid in the ruling, `glyphs` the marks beside it, and `digits` and `numerals` the clues, which `labels`
tells from a table's headings and `kakuro` from sums. `assembly` makes the puzzle or a *doubt*, `printed` runs
all that for a page, and `reading` for a file. `originals` and `answers` check a proof.

The `scan` command, for a solved grid of known size: `perspective` makes its lines level and upright, `locate`
finds the grid among them, `cells` decides which cells are filled, `fit` checks the size, and `clues` that the
puzzle is finished. `picture` runs them all and draws the overlay.

Without OpenCV: `images` opens an image, and `appearance` tells a ruled grid or a drawing from pixel art.
"""

import json
from base64 import b64encode
from importlib.util import find_spec
from typing import Any

from nonobatch.errors import InputError

PLACE = "printed"  # the key of the metadata that says where a puzzle is printed
INSTALL = 'run pip install ".[scan]" in the nonobatch checkout'


def can_read_pages() -> bool:
    return all(map(find_spec, ("cv2", "pikepdf", "pypdfium2")))


def place_of(metadata: str | None) -> dict[str, Any] | None:
    """Where a row was printed: its `page` and `corners`, and its file's `bytes` and `hash`."""
    place = json.loads(metadata).get(PLACE) if metadata and PLACE in metadata else None
    return place if isinstance(place, dict) and {"page", "corners", "bytes", "hash"} <= set(place) else None


def as_printed(data: bytes, place: dict[str, Any]) -> str | None:
    """That part of the page as a `data:` address, if `data` is the file that it was read from."""
    if not can_read_pages():
        return None
    from nonobatch.pages.reading import crop

    try:
        jpeg = crop(data, place)
    except (TypeError, ValueError):  # users can edit metadata
        return None
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}" if jpeg else None


def require_opencv() -> None:
    if find_spec("cv2") is None:
        raise InputError(f"scan needs OpenCV: {INSTALL}")
