"""A puzzle from a scan, screenshot or photograph of a solved grid.

`perspective` makes the grid's lines level and upright, `locate` finds the grid among them, `cells`
decides which cells are filled, `fit` checks the size, and `clues` that the puzzle is finished. `picture`
runs them all and draws the overlay.
"""

from importlib.util import find_spec

from nonobatch.errors import InputError


def require_opencv() -> None:
    if find_spec("cv2") is None:
        raise InputError('scan needs OpenCV: run pip install ".[scan]" in the nonobatch checkout')
