"""A book's paper, its sections, and which puzzles share a page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reportlab.lib.pagesizes import A4, A5, LETTER
from reportlab.lib.units import inch, mm

from nonobatch.puzzle import Grid, Puzzle
from nonobatch.rendering.pages import GAP, Area, cell_size, extent

SMALLEST_CELL = 3 * mm  # its clues are then in 5 point type
HEADING = 15 * mm  # of a section
CAPTION = 12 * mm  # of a puzzle

_LARGEST_CELL = 7 * mm
_NARROWEST_CAPTION = 52 * mm
_SECTION_NAMES = {  # by the fewest puzzles that a book needs for them
    30: ("Warm-up", "Easy", "Medium", "Hard", "Hardest"),
    3: ("Easy", "Medium", "Hard"),
    1: ("Puzzles",),
}


class Paper(NamedTuple):
    size: tuple[float, float]
    inner: float  # the margin at the spine, which includes the gutter
    outer: float  # the margin opposite, and at the top
    type_size: float
    shared_cell: float  # puzzles share a page only if their cells stay this large

    def area(self, page: int = 1) -> Area:
        """What may be printed on, above the page number. Odd pages have the spine on their left."""
        width, height = self.size
        return Area(
            self.inner if page % 2 else self.outer,
            height - self.outer,
            width - self.inner - self.outer,
            height - 2 * self.outer - 8 * mm,
        )


PAPERS = {
    "a4": Paper(A4, 22 * mm, 14 * mm, 10.5, 4.5 * mm),
    "a5": Paper(A5, 18 * mm, 11 * mm, 8.5, 4 * mm),
    "letter": Paper(LETTER, 22 * mm, 14 * mm, 10.5, 4.5 * mm),
    "6x9": Paper((6 * inch, 9 * inch), 19 * mm, 12 * mm, 8.5, 4 * mm),
}


class Item(NamedTuple):
    number: int
    puzzle: Puzzle
    solution: Grid
    needs_trial: bool  # whether reasoning about one line at a time is not enough


class Section(NamedTuple):
    name: str
    level: int  # from 1
    items: Sequence[Item]


class Placed(NamedTuple):
    item: Item
    area: Area  # of the caption and the figure
    cell: float
    is_sideways: bool = False


def fits(puzzle: Puzzle, area: Area) -> bool:
    """Whether its cells are large enough to use when it has the area to itself."""
    return _cell_alone(puzzle, area)[0] >= SMALLEST_CELL


def sections_of(items: Sequence[Item]) -> list[Section]:
    """Equal parts of the items, which are in order from easy to hard."""
    names = next(names for fewest, names in _SECTION_NAMES.items() if len(items) >= fewest)
    starts = [-(-len(items) * part // len(names)) for part in range(len(names) + 1)]
    return [
        Section(name, part + 1, items[starts[part] : starts[part + 1]]) for part, name in enumerate(names)
    ]


def puzzle_pages(section: Section, paper: Paper, first_page: int) -> Iterator[list[Placed]]:
    """The section's pages. The first has the heading, and no puzzle if the two do not fit together."""
    done, page = 0, first_page
    while done < len(section.items):
        area = paper.area(page).below(HEADING * (page == first_page))
        count = int(page > first_page or fits(section.items[done].puzzle, area))
        while done + count < len(section.items) and _arranged(
            section.items[done : done + count + 1], area, paper.shared_cell
        ):
            count += 1
        yield _largest(section.items[done : done + count], area, paper.shared_cell)
        done, page = done + count, page + 1


def _cell_alone(puzzle: Puzzle, area: Area) -> tuple[float, bool]:
    """Its cell if it has the area to itself, and whether it lies sideways, which is the last resort."""
    area = area.below(CAPTION)
    if (upright := cell_size(puzzle, area)) >= SMALLEST_CELL:
        return min(upright, _LARGEST_CELL), False
    return min(cell_size(puzzle, area.turned()), _LARGEST_CELL), True


def _largest(items: Sequence[Item], area: Area, shared_cell: float) -> list[Placed]:
    """The items at the largest cell that they can all have. Several are known to fit at `shared_cell`."""
    if len(items) < 2:
        return [Placed(item, area, *_cell_alone(item.puzzle, area)) for item in items]
    cell = _LARGEST_CELL
    while not (placed := _arranged(items, area, cell)):
        cell = max(shared_cell, cell - 0.05 * mm)
    return placed


def _arranged(items: Sequence[Item], area: Area, cell: float) -> list[Placed]:
    """The items in reading order, two abreast where there is room. Empty if they do not all fit."""

    def width(item: Item) -> float:
        return float(max(_NARROWEST_CAPTION, extent(item.puzzle)[0] * cell))

    rows: list[list[Item]] = []
    for item in items:
        if rows and len(rows[-1]) == 1 and width(rows[-1][0]) + GAP + width(item) <= area.width:
            rows[-1].append(item)
        else:
            rows.append([item])
    heights = [CAPTION + cell * max(extent(item.puzzle)[1] for item in row) for row in rows]
    spare = area.height + GAP - sum(height + GAP for height in heights)
    if spare < 0 or max(map(width, items)) > area.width:
        return []
    placed, top = [], area.top
    for row, height in zip(rows, heights, strict=True):
        # Each caption's rule runs over its share of the row, so that every row reaches both margins.
        x, extra = area.x, (area.width + GAP - sum(width(item) + GAP for item in row)) / len(row)
        for item in row:
            placed.append(Placed(item, Area(x, top, width(item) + extra, height), cell))
            x += width(item) + extra + GAP
        top -= height + GAP + min(spare / len(rows), GAP)
    return placed
