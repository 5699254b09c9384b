"""The puzzles that are printed on one page. Each is read exactly, or comes with the reason why it was not."""

from functools import partial
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from nonobatch.pages.assembly import Doubt, assemble
from nonobatch.pages.glyphs import look_beside
from nonobatch.pages.grids import Block, Survey, best_block, survey, with_neighbours
from nonobatch.pages.kakuro import is_in_kakuro
from nonobatch.pages.labels import are_labels, could_be_clues
from nonobatch.pages.lattice import CELL, Lattice, Page, healed, lattices
from nonobatch.pages.numerals import GAP, Clues, IsForeign, Line, read_clues
from nonobatch.pages.perspective import Array, project
from nonobatch.pages.strays import dark_panels, stray_clues
from nonobatch.puzzle import Puzzle

NO_TEXT = np.zeros((0, 3))

_NO_GRID = "there are clues here, but the lines of their grid cannot be made out"
_FAR_CLUES = "the clues stand too far from their grid to be read"
_DARK = 128
_NARROW, _SMALL = 3, 5  # cells a side. Below these, the gaps in a table and in a sudoku look like grids
_MOST_BLOCKS = 6  # that are tried in one piece of ruling


class Printed(NamedTuple):
    puzzle: Puzzle | None  # with its `goal`, if the cells are filled in
    doubt: str  # why there is none
    grid: Lattice | None  # the right way up
    corners: Array  # of the grid and its clues

    def covers(self, point: Array) -> bool:
        """Not in the corner between the clues, where another puzzle may stand."""
        if cv2.pointPolygonTest(self.corners.astype("f4"), point.tolist(), False) < 0:
            return False
        return self.grid is None or bool(project(np.linalg.pinv(self.grid.to_page), point).max() >= 0)


class _Side(NamedTuple):
    """What stands next to the lines at one side of a grid, as shares of the lines."""

    marks: float
    digits: float


def read_page(page: Page, typed: Array = NO_TEXT) -> list[Printed]:
    """In the order of reading. `typed` is as for `read_clues`."""
    found = _read(page, typed)
    for origin, negative in dark_panels(page, partial(_is_explained, found)):
        shift = np.column_stack([np.eye(3, 2), (*origin, 1)])
        for puzzle, doubt, grid, corners in _read(negative, typed - (*origin, 0)):
            if not _is_explained(found, corners.mean(axis=0) + origin):
                grid = grid and grid._replace(to_page=shift @ grid.to_page)
                found.append(Printed(puzzle, doubt, grid, corners + origin))
    found = [each for each in found if each.puzzle or not is_in_kakuro(page, each.corners.mean(axis=0))]
    return _in_reading_order(found)


def _is_explained(found: list[Printed], point: Array) -> bool:
    return any(each.covers(point) for each in found)


def _read(page: Page, typed: Array) -> list[Printed]:
    found: list[Printed] = []

    def read_ruling(page: Page) -> None:
        for figure in page.figures:
            for lattice in lattices(figure):
                found.extend(_puzzles_in(page, lattice, typed, found))

    read_ruling(page)
    if strays := list(stray_clues(page, partial(_is_explained, found))):
        read_ruling(healed(page, round(0.45 * strays[0].height)))
    lost = [stray.corners for stray in strays if not _is_explained(found, stray.corners.mean(axis=0))]
    kept = [each for each in found if not any(_is_patch_of(each, other) for other in found)]
    for index, each in enumerate(kept):
        # A number beyond a gap may be a neighbour's, which is known only once that has been read.
        if each.grid and GAP in each.doubt and (others := [other for other in kept if other.puzzle]):
            again = _read_grid(
                page, each.grid, survey(page, each.grid), typed, 0, partial(_is_explained, others)
            )
            kept[index] = again or each
    return kept + [Printed(None, _NO_GRID, None, corners) for corners in lost]


def _is_patch_of(inner: Printed, outer: Printed) -> bool:
    """Empty cells among a puzzle's ruled clues can look like a small grid with numerals beside it."""
    if inner.puzzle or not (inner.grid and outer.grid):
        return False
    is_smaller = inner.grid.rows * inner.grid.columns < outer.grid.rows * outer.grid.columns
    return is_smaller and outer.covers(inner.grid.corners().mean(axis=0))


def _puzzles_in(page: Page, lattice: Lattice, typed: Array, known: list[Printed]) -> list[Printed]:
    found: list[Printed] = []
    middle = lattice.corners().mean(axis=0)
    # A puzzle takes none of a ruling that stands apart in its corner.
    known = [each for each in known if each.covers(middle) or _lies_on(each, lattice)]
    if (taken := _covered(lattice, known)).mean() > 0.9 or _is_lone_strip(page, lattice):
        return found
    cells = survey(page, lattice)

    def read(block: Block, strangers: int) -> Printed | None:
        return _read_grid(page, lattice.part(*block), cells.part(*block), typed, strangers)

    clue_cells, is_untouched = with_neighbours(cells.written), not taken.any()
    for _ in range(_MOST_BLOCKS):
        if not (block := best_block(cells.ruled, clue_cells | taken)):
            break
        top, left, rows, columns = block
        strangers = _strangers(cells.written & ~taken, block)
        is_patch = (
            strangers >= 3 and rows * columns < 0.25 * cells.ruled.sum() and min(rows, columns) < _SMALL
        )
        if is_patch and not found:  # as of a sudoku or a crossword
            break
        if printed := read(block, strangers + bool(taken.any())):
            found.append(printed)
            taken |= _covered(lattice, [printed])
        taken[top : top + rows, left : left + columns] = True
    # Among bare lines, ruled clues have no neighbours, and were taken for specks.
    if is_untouched and not found and (cells.written & ~clue_cells).any():
        block = best_block(cells.ruled, cells.written)
        if block and not _strangers(cells.written, block) and (printed := read(block, 0)):
            found.append(printed)
    return found


def _is_lone_strip(page: Page, lattice: Lattice) -> bool:
    """One cell across, with nothing of a numeral's size beside it. Pages are full of such boxes."""
    size = np.array([lattice.columns, lattice.rows])
    if size.min() > 1:
        return False
    heights = page.marks[:, 2:].max(axis=1) / min(lattice.cell_size)
    if not len(marks := page.marks[(heights > 0.18) & (heights < 0.9)]):
        return True
    beyond = (
        np.abs(project(np.linalg.pinv(lattice.to_page), marks[:, :2] + marks[:, 2:] / 2) - size / 2)
        - size / 2
    )
    is_beside = (beyond > 0) & (beyond < 1) & (beyond[:, ::-1] < 0)
    return not is_beside.any(axis=0)[size == 1].all()


def _lies_on(printed: Printed, lattice: Lattice) -> bool:
    middle = (printed.grid.corners() if printed.grid else printed.corners).mean(axis=0)
    return cv2.pointPolygonTest(lattice.corners().astype("f4"), middle.tolist(), False) >= 0


def _covered(lattice: Lattice, found: list[Printed]) -> Array:
    covered = np.zeros((lattice.rows, lattice.columns), "u1")
    for printed in found:
        corners = cv2.perspectiveTransform(printed.corners[None], np.linalg.pinv(lattice.to_page))[0] - 0.5
        inset = corners + 0.45 * np.sign(corners.mean(axis=0) - corners)
        cv2.fillConvexPoly(covered, inset.clip(-9999, 9999).round().astype("i4"), (1,))
    return covered > 0


def _strangers(written: Array, block: Block) -> int:
    """How many numerals cannot be the block's clues, which stand in line with it and at one end only."""
    top, left, rows, columns = block
    (above, _, below), (before, _, after) = (
        np.split(written[:, left : left + columns], [top, top + rows]),
        np.split(written[top : top + rows], [left, left + columns], axis=1),
    )
    own = written[top : top + rows, left : left + columns].sum()
    return int(written.sum() - own - max(above.sum(), below.sum()) - max(before.sum(), after.sum()))


def _clues_of(
    page: Page,
    block: Lattice,
    cells: Survey,
    typed: Array,
    strangers: int,
    is_foreign: IsForeign,
) -> tuple[int, Clues] | None:
    """By how many quarters the block must be turned, and its clues; or None if it is no puzzle.

    `strangers` counts what else its ruling holds. The more there is, the plainer the clues must be.
    """
    if (is_narrow := min(block.rows, block.columns) < _NARROW) and strangers:
        return None
    views = [block.turned(quarters) for quarters in range(4)]
    sides = []
    for view in views:
        sides.append((_side(page, view, True, typed), _side(page, view, False, typed)))
        if min(side.digits for side in sides[-1]) > 0.9:
            break
    quarters = max(range(len(sides)), key=lambda n: sum(s.digits + 0.5 * s.marks for s in sides[n]))
    grid, (left, top) = views[quarters], sides[quarters]
    has_both, has_one = min(left.marks, top.marks) > 0.5, max(left.digits, top.digits) > 0.6
    # Dark cells, with others beside them but no digits, are part of an answer or some other picture.
    is_small = min(grid.rows, grid.columns) < _SMALL
    lacks_digits = min(left.digits, top.digits) < 0.6 if is_small else not (left.digits or top.digits)
    if _is_dark(cells) and lacks_digits:
        return None
    may_be_patch = strangers > 0 if is_small else strangers > 1 and cells.written.any()
    if may_be_patch and min(left.marks, top.marks) <= 0.8:
        return None
    # A narrow grid, or one whose empty lines are left bare, has few clues, and more is asked of them.
    is_plain = not is_narrow and (has_both or has_one or min(left.digits, top.digits) > 0.2)
    has_few = not strangers and left.marks and top.marks and (left.digits or top.digits)
    if not (is_plain or has_few):
        return None
    clues = read_clues(page, grid, typed, is_foreign)
    are_enough = is_plain or could_be_clues(clues, min(left.digits, top.digits) > 0.6)
    return (quarters, clues) if are_enough and not are_labels(clues, has_both) else None


def _read_grid(
    page: Page,
    block: Lattice,
    cells: Survey,
    typed: Array,
    strangers: int,
    is_foreign: IsForeign = lambda _: False,
) -> Printed | None:
    if not (seen := _clues_of(page, block, cells, typed, strangers, is_foreign)):
        is_open = min(block.rows, block.columns) >= _SMALL and not _is_dark(cells)
        return _with_far_clues(page, block) if is_open else None
    quarters, clues = seen
    grid, cells = block.turned(quarters), cells.turned(quarters)
    rows, columns = _extent(clues.rows, cells.colors), _extent(clues.columns, cells.colors.swapaxes(0, 1))
    grid, cells = grid.part(0, 0, rows, columns), cells.part(0, 0, rows, columns)
    clues = clues._replace(rows=clues.rows[:rows], columns=clues.columns[:columns])
    if survey(page, grid.part(-2, -2, 2, 2)).ruled.all():  # as on squared paper, where no line ends the grid
        for lines in (clues.rows, clues.columns):
            if not lines[-1].numbers:
                lines[-1] = Line([], "has no clue, so the grid may end before it")
    reach = [max(1, *(line.reach for line in lines)) + 0.3 for lines in (clues.rows, clues.columns)]
    try:
        puzzle, doubt = assemble(clues, cells, page.noise), ""
    except Doubt as error:
        puzzle, doubt = None, str(error)
    return Printed(puzzle, doubt, grid, grid.corners(*reach))


def _is_dark(cells: Survey) -> bool:
    return bool((cells.colors.min(axis=2) < _DARK).mean() > 0.3)


def _with_far_clues(page: Page, block: Lattice) -> Printed | None:
    for gap, view in product((2, 3), map(block.turned, range(4))):
        beside = view.part(0, -gap, view.rows, view.columns), view.part(-gap, 0, view.rows, view.columns)
        if _side(page, beside[0], True).digits > 0.6 and _side(page, beside[1], False).digits > 0.6:
            return Printed(None, _FAR_CLUES, view, view.corners(gap + 2, gap + 2))
    return None


def _extent(lines: list[Line], colors: Array) -> int:
    """How many are the grid's own. A dark ground beyond it looks like filled lines that have no clue."""
    count = len(lines)
    while count > 1 and not lines[count - 1].numbers and colors[count - 1].min(axis=1).max() < _DARK:
        count -= 1
    return count


def _side(page: Page, grid: Lattice, is_rows: bool, typed: Array = NO_TEXT) -> _Side:
    band = look_beside(page, grid, is_rows, 2)
    marks, digits = np.zeros((2, band.lines + 2), bool)
    for glyph in band.glyphs:
        line = band.line_at(glyph.x, glyph.y)
        thickness, length = sorted((glyph.width, glyph.height))
        is_bar = length > 0.75 * CELL and thickness < 0.35 * CELL  # part of a frame, as round an answer
        if length > 0.18 * CELL and thickness > 1 and not is_bar and 0.15 < line % 1 < 0.85:
            marks[int(line + 1)] = True
            digits[int(line + 1)] |= glyph.chance > 0.9
    if not band.glyphs and len(typed):  # clues that were meant to show, in a font that is lost or in white
        x, y = band.from_page(typed[:, :2]).T
        lines, distances = band.line_at(x, y), band.distance(x, y)
        is_beside = (lines > 0) & (lines < band.lines) & (distances > 0) & (distances < CELL)
        marks[lines[is_beside].astype(int) + 1] = True
    return _Side(float(marks[1:-1].mean()), float(digits[1:-1].mean()))


def _in_reading_order(found: list[Printed]) -> list[Printed]:
    ordered: list[Printed] = []
    left = sorted(found, key=lambda each: each.corners[:, 1].min())
    while left:
        level = left[0].corners[:, 1].max()
        beside = [each for each in left if each is left[0] or each.corners[:, 1].mean() < level]
        ordered += sorted(beside, key=lambda each: each.corners[:, 0].min())
        left = [each for each in left if not any(each is other for other in beside)]
    return ordered
