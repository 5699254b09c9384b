"""`checker.is_solution` for many packed grids at once. This too shares no code with any solver."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nonobatch.puzzle import BLANK, FILLED
from nonobatch.tables.packed import LONGEST_SIDE


def packed_clues_of(grids: Sequence[bytes], heights: Sequence[int], widths: Sequence[int]) -> list[bytes]:
    """The clues that each grid really has: its packed rows, and then its packed columns."""
    if not grids:
        return []
    # Every line of every grid, end to end.
    pieces = []
    for grid, height, width in zip(grids, heights, widths, strict=True):
        pieces += [grid, np.ndarray((height, width), np.uint8, grid).tobytes("F")]
    cells = np.frombuffer(b"".join(pieces), np.uint8)
    sides = np.array([heights, widths]).T
    if sides.max() > LONGEST_SIDE:
        raise ValueError("a grid is too large to be packed")
    last_cells = np.repeat(sides[:, ::-1].ravel(), sides.ravel()).cumsum() - 1  # of each line

    # A run is as many equal cells as follow one another in a line.
    ends_run, ends_line = np.ones(len(cells), np.bool_), np.zeros(len(cells), np.bool_)
    np.not_equal(cells[:-1], cells[1:], out=ends_run[:-1])
    ends_run[last_cells] = ends_line[last_cells] = True
    run_ends = np.flatnonzero(ends_run)
    symbols = cells.take(run_ends)
    is_block = symbols == ord(FILLED)
    if last_cells[-1] + 1 != len(cells) or not (is_block | (symbols == ord(BLANK))).all():
        raise ValueError("a grid has the wrong size, or a cell that is neither filled nor blank")

    # For each run, its length if it is a block, and then a zero if it ends its line. 0xFF is left out.
    pairs = np.empty((len(run_ends), 2), np.uint8)
    pairs[:, 0] = np.diff(run_ends, prepend=-1).astype(np.uint8) | (is_block.view(np.uint8) - 1)
    pairs[:, 1] = ends_line.take(run_ends).view(np.uint8) - 1
    spelt, ends = pairs.tobytes(), 2 * run_ends.searchsorted(2 * sides.prod(1).cumsum())
    return [spelt[start:end].translate(None, b"\xff") for start, end in pairwise([0, *ends.tolist()])]
