"""A second look at a grid that has been placed: does the picture bear out the size that was given?"""

import numpy as np

from nonobatch.scan.cells import CELL, MARGIN, cell_middles, square_on
from nonobatch.scan.locate import line_strength
from nonobatch.scan.perspective import Array

_FEWEST_COUNTED = 4  # cells a side; fewer make no rhythm
_STEPS = 8  # frequencies tried between one count of cells and the next
_CLEARLY_STRONGER = 1.2
_OVERTONE_STRONGER = 4.0  # lines that fit also have a rhythm at each multiple of their number
_UNLIKE = 2.0  # times as far from the usual blank cell as other blank cells are
_ALIKE = 0.75  # of the usual cross, the most by which another differs from it
_LEAST_WRITING = 0.04  # as a share of the paper's brightness


def misfit(gray: Array, corners: Array, flat: Array, filled: Array) -> str:
    """Why the size seems to be wrong, or nothing. `flat` and `filled` are what was read with that size."""
    height, width = filled.shape
    if min(width, height) >= _FEWEST_COUNTED:
        rough = square_on(gray, corners, width, height)
        seen = _count_cells(rough, width), _count_cells(rough.T, height)
        if seen != (width, height):
            return f"the grid lines there make about {seen[0]}x{seen[1]} cells"
    middles = cell_middles(flat).transpose(0, 2, 1, 3).astype("f4")
    marks = 1 - middles / np.maximum(np.percentile(middles, 90, axis=(2, 3), keepdims=True), 1)
    return _odd_line("row", marks, filled) or _odd_line("column", marks.swapaxes(0, 1), filled.T)


def _count_cells(rough: Array, given: int) -> int:
    """Cells across, from the rhythm of the upright edges. Rows are taken singly, since a page may curl."""
    edge, spare = MARGIN * CELL, CELL // 3
    rows = line_strength(rough, CELL)[edge + CELL // 2 : -edge : CELL, edge - spare : spare - edge]
    spectrum = np.fft.rfft(rows - rows.mean(axis=1, keepdims=True), given * CELL * _STEPS)
    power = (np.abs(spectrum) ** 2).sum(axis=0)
    by_count = power[_STEPS // 2 : -_STEPS // 2 - 1].reshape(-1, _STEPS).max(axis=1)  # from 1 cell
    fewest = max(_FEWEST_COUNTED, given // 3)  # lower rhythms are the picture's own, or its heavy lines'
    best = fewest + int(by_count[fewest - 1 :].argmax())
    needed = _OVERTONE_STRONGER if _is_overtone(best, given) else _CLEARLY_STRONGER
    if _is_overtone(given, best):  # of crisp lines it is almost as strong as their own rhythm
        needed = 1
    return best if by_count[best - 1] > needed * by_count[given - 1] else given


def _is_overtone(count: int, of: int) -> bool:
    return (times := round(count / of)) > 1 and abs(count / times - of) <= 0.75


def _odd_line(noun: str, marks: Array, filled: Array) -> str:
    """Compare rows with the picture's usual blank cell, which is plain or crossed. Clues are unlike it."""
    used = np.flatnonzero(filled.any(axis=1))
    if not used.size or filled[picture := slice(used[0], used[-1] + 1)].all():
        return ""
    beside, marks = marks[[MARGIN - 1, -MARGIN], MARGIN:-MARGIN], marks[MARGIN:-MARGIN, MARGIN:-MARGIN]
    usual = np.median(marks[picture][~filled[picture]], axis=0)
    strangeness = (marks - usual).std(axis=(2, 3))
    typical = float(np.median(strangeness[picture][~filled[picture]]))
    least = max(_LEAST_WRITING, _UNLIKE * typical, _ALIKE * float(usual.std()))
    is_writing = (strangeness > least) & (marks.std(axis=(2, 3)) > _LEAST_WRITING)
    for row in (*range(used[0]), *range(used[-1] + 1, len(filled))):
        if is_writing[row].mean() > 0.5:
            return f"{noun} {row + 1} looks like clues, not cells"
    is_cross = (beside - usual).std(axis=(2, 3)) < _ALIKE * usual.std()
    if usual.std() > _LEAST_WRITING and is_cross.mean(axis=1).max() > 0.5:
        return f"another {noun} of crossed cells lies just outside"
    return ""
