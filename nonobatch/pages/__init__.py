"""Puzzles from the pixels of a page: a PDF's, a scan, a screenshot or a photograph.

Printed puzzles: `files` gives the pages, `lattice` finds ruling on one, `grids` the grid in the ruling,
`glyphs` the marks beside it, and `digits` and `numerals` the clues. `assembly` makes the puzzle or a *doubt*,
`printed` runs all that for a page, and `reading` for a file. `originals` and `answers` check a proof.

The `scan` command, for a solved grid of known size: `perspective` makes its lines level and upright, `locate`
finds the grid among them, `cells` decides which cells are filled, `fit` checks the size, and `clues` that the
puzzle is finished. `picture` runs them all and draws the overlay.
"""

import json
import os
from importlib.util import find_spec

from nonobatch.errors import InputError

PLACE = "printed"  # the key of the metadata that says where a puzzle is printed
INSTALL = 'run pip install ".[scan]" in the nonobatch checkout'


def can_read_pages() -> bool:
    return all(map(find_spec, ("cv2", "pypdfium2")))


def as_printed(path: str | None, metadata: str | None) -> bytes | None:
    """A JPEG of the part of the page that a row was read from, if its file is still as it was."""
    place = json.loads(metadata or "{}").get(PLACE)
    if not (isinstance(place, dict) and path and os.path.isfile(path) and can_read_pages()):
        return None
    from nonobatch.pages.reading import crop

    try:
        with open(path, "rb") as file:
            return crop(file.read(), place) if os.path.getsize(path) == place["bytes"] else None
    except (OSError, LookupError, TypeError, ValueError):  # the key may be the user's own
        return None


def require_opencv() -> None:
    if find_spec("cv2") is None:
        raise InputError(f"scan needs OpenCV: {INSTALL}")
