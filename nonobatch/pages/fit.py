"""A second look at a grid that has been placed: does the picture bear out the size that was given?"""

import cv2
import numpy as np

from nonobatch.pages.cells import CELL, MARGIN, cell_middles, sample, square_on
from nonobatch.pages.locate import line_strength
from nonobatch.pages.perspective import Array

_FEWEST_COUNTED = 4  # cells a side; fewer lines have no clear frequency
_STEPS = 8  # frequencies tried between one count of cells and the next
_CLEARLY_STRONGER = 1.2
_OVERTONE_STRONGER = 4.0  # lines that fit also show at each multiple of their number
_UNLIKE = 2.0  # times as far from the usual blank cell as other blank cells are
_ALIKE = 0.75  # of the usual cross, the most by which another differs from it
_MOSTLY_BLACK = 0.7  # the share of cells filled
_MOST_SPLIT = 0.15  # of the cells that are not solid ink
_LEAST_WRITING = 0.04  # as a share of the paper's brightness


def misfit(gray: Array, corners: Array, flat: Array, filled: Array) -> str:
    """Why the size seems to be wrong, or nothing. `flat` and `filled` are what was read with that size."""
    height, width = filled.shape
    if min(width, height) >= _FEWEST_COUNTED:
        rough = square_on(gray, corners, width, height)
        seen = _count_cells(rough, width), _count_cells(rough.T, height)
        if seen != (width, height):
            return f"the grid lines there make about {seen[0]}x{seen[1]} cells"
    if filled.mean() > _MOSTLY_BLACK and _share_split(flat) > _MOST_SPLIT:
        return "the edges of the filled areas run through the cells"
    middles = cell_middles(flat).transpose(0, 2, 1, 3).astype("f4")
    marks = 1 - middles / np.maximum(np.percentile(middles, 90, axis=(2, 3), keepdims=True), 1)
    return _odd_line("row", marks, filled) or _odd_line("column", marks.swapaxes(0, 1), filled.T)


def looks_inverted(gray: Array, corners: Array, filled: Array) -> bool:
    """Whether what lies round the grid is like its filled cells and not its blanks, as in a dark theme."""
    height, width = filled.shape
    padded = np.pad(gray.astype("f4"), 1, constant_values=np.nan)  # beyond the image there is no evidence
    x, y = np.meshgrid(*((np.arange(4 * side + 8) + 0.5) / 4 - 1 for side in (width, height)))
    samples = sample(padded, corners + 1, width, height, x, y).reshape(height + 2, 4, width + 2, 4)
    tone = np.median(samples[:, 1:3, :, 1:3], axis=(1, 3))
    ink, paper = (np.nanmedian(tone[1:-1, 1:-1][cells]) for cells in (filled, ~filled))
    if tone[0, 0] > (ink + paper) / 2:  # clues may be printed on dark cells, but the corner has none
        return False
    around = np.concatenate([tone[0], tone[-1], tone[:, 0], tone[:, -1]])
    around = around[~np.isnan(around)]
    return around.size > 0 and bool((around < (ink + paper) / 2).mean() > 0.8)


def _share_split(flat: Array) -> float:
    """Of the cells with some paper in them, those that also have solid ink. It needs no grid lines."""
    inner = flat[MARGIN * CELL : -MARGIN * CELL, MARGIN * CELL : -MARGIN * CELL]
    closed = cv2.morphologyEx(inner, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))  # without lines and crosses
    is_paper = closed > (int(closed.max()) + np.median(closed)) / 2
    paper = is_paper.reshape(len(inner) // CELL, CELL, -1, CELL)[:, 3:-3, :, 3:-3].mean(axis=(1, 3))
    return float(((paper > 0.1) & (paper < 0.9)).sum() / max(1, (paper > 0.1).sum()))


def _count_cells(rough: Array, given: int) -> int:
    """Cells across, from the frequency of the upright edges. Rows are taken singly, since a page may curl."""
    edge, spare = MARGIN * CELL, CELL // 3
    rows = line_strength(rough, CELL)[edge + CELL // 2 : -edge : CELL, edge - spare : spare - edge]
    spectrum = np.fft.rfft(rows - rows.mean(axis=1, keepdims=True), given * CELL * _STEPS)
    power = (np.abs(spectrum) ** 2).sum(axis=0)
    by_count = power[_STEPS // 2 : -_STEPS // 2 - 1].reshape(-1, _STEPS).max(axis=1)  # from 1 cell
    fewest = max(_FEWEST_COUNTED, given // 3)  # lower frequencies are the picture's own, or its heavy lines'
    best = fewest + int(by_count[fewest - 1 :].argmax())
    needed = _OVERTONE_STRONGER if _is_overtone(best, given) else _CLEARLY_STRONGER
    if _is_overtone(given, best):  # of crisp lines it is almost as strong as their own frequency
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
