"""`checker.is_solution` for many packed grids at once. This too shares no code with any solver."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nonobatch.puzzle import BLANK, FILLED


def packed_clues_of(grids: Sequence[bytes], heights: Sequence[int], widths: Sequence[int]) -> list[bytes]:
    """The clues that each grid really has: its packed rows, and then its packed columns."""
    if not grids:
        return []
    # Every line of every grid, end to end.
    pieces = []
    for grid, height, width in zip(grids, heights, widths, strict=True):
        pieces += [grid, np.ndarray((height, width), np.uint8, grid).tobytes("F")]
    cells = np.frombuffer(b"".join(pieces), np.uint8)
    filled = cells == ord(FILLED)
    sides = np.array([heights, widths]).T
    line_ends = np.repeat(sides[:, ::-1].ravel(), sides.ravel()).cumsum()
    if not line_ends[-1] == len(cells) == np.count_nonzero(filled) + np.count_nonzero(cells == ord(BLANK)):
        raise ValueError("a grid has the wrong size, or a cell that is neither filled nor blank")

    continues = np.zeros(len(cells) + 1, np.bool_)  # the cell is in the same block as the one before it
    np.logical_and(filled[1:], filled[:-1], out=continues[1:-1])
    continues[line_ends] = False
    firsts, lasts = np.flatnonzero(filled > continues[:-1]), np.flatnonzero(filled > continues[1:])

    zeros = firsts.searchsorted(line_ends) + np.arange(len(line_ends))
    is_block = np.ones(len(firsts) + len(line_ends), np.bool_)
    is_block[zeros] = False
    spelt = np.zeros(len(is_block), np.uint8)
    spelt[is_block] = lasts - firsts + 1
    clues, ends = spelt.tobytes(), zeros[sides.sum(1).cumsum() - 1] + 1
    return [clues[start:end] for start, end in pairwise([0, *ends.tolist()])]
