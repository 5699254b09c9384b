"""A book's paper, its sections, and which puzzles share a page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reportlab.lib.pagesizes import A4, A5, LETTER
from reportlab.lib.units import inch, mm

from nonobatch.puzzle import Grid, Puzzle
from nonobatch.rendering.book import SMALLEST_CELL_SIZE
from nonobatch.rendering.book.key import Key, key_of
from nonobatch.rendering.pages import GAP, Area, cell_size, extent

SMALLEST_CELL = SMALLEST_CELL_SIZE * mm
HEADING = 15 * mm  # of a section
CAPTION = 12 * mm  # of a puzzle

_LARGEST_CELL = 7 * mm
_LARGEST_TYPE = 13  # of which a caption has room for two lines
_NARROWEST_CAPTION = 52 * mm
_THICKER_BOOKS = (150, 300, 500, 700)  # pages; past each, printers ask for a wider gutter
_GUTTER_STEP = 1.1 * mm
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
    smallest_cell: float = SMALLEST_CELL

    @property
    def small_type(self) -> float:
        """Of captions, which shrinks less than the text's."""
        return 0.4 * self.type_size + 3.6

    @property
    def largest_cell(self) -> float:
        return float(max(_LARGEST_CELL, self.smallest_cell))

    def with_cells(self, millimetres: float) -> "Paper":
        """For large print: no cell is smaller, and the text grows too."""
        return self._replace(
            type_size=max(self.type_size, min(2 * millimetres, _LARGEST_TYPE)),
            shared_cell=max(self.shared_cell, millimetres * mm),
            smallest_cell=millimetres * mm,
        )

    def key(self, puzzle: Puzzle, width: float) -> Key:
        return key_of(puzzle, width, self.small_type)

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
    solution: Grid | None
    needs_trial: bool = False  # whether reasoning about one line at a time is not enough
    is_changed: bool = False  # since its author made it
    doubt: str = ""  # about the answer, which only a booklet may have


class Section(NamedTuple):
    name: str
    level: int  # from 1
    items: Sequence[Item]


class Placed(NamedTuple):
    item: Item
    area: Area  # of the caption, the figure and the key
    cell: float
    is_sideways: bool = False
    has_grid: bool = True
    has_key: bool = True  # a grid that leaves no room for its key has that on the next page


def fits(puzzle: Puzzle, paper: Paper) -> bool:
    """Whether its cells are large enough when it has a page to itself."""
    return _cell_alone(puzzle, paper.area(), paper)[0] >= paper.smallest_cell


def extra_gutter(pages: int) -> float:
    """How far each page moves from the spine. The outer margin gives way, so the same puzzles fit."""
    return float(_GUTTER_STEP * sum(pages > most for most in _THICKER_BOOKS))


def sections_of(items: Sequence[Item]) -> list[Section]:
    """Equal parts of the items, which are in order from easy to hard."""
    names = next(names for fewest, names in _SECTION_NAMES.items() if len(items) >= fewest)
    starts = [-(-len(items) * part // len(names)) for part in range(len(names) + 1)]
    return [
        Section(name, part + 1, items[starts[part] : starts[part + 1]]) for part, name in enumerate(names)
    ]


def puzzle_pages(
    items: Sequence[Item], paper: Paper, first_page: int, heading: float = HEADING
) -> Iterator[list[Placed]]:
    """The pages of a section. The first has the heading, and no puzzle if the two do not fit together."""
    done, page = 0, first_page
    while done < len(items):
        area = paper.area(page).below(heading * (page == first_page))
        is_whole_page = page > first_page or not heading
        count = int(is_whole_page or _alone(items[done], area, paper).cell >= paper.smallest_cell)
        while done + count < len(items) and _arranged(
            items[done : done + count + 1], area, paper.shared_cell, paper
        ):
            count += 1
        yield (placed := _largest(items[done : done + count], area, paper))
        done, page = done + count, page + 1
        if placed and not placed[0].has_key:
            yield [placed[0]._replace(area=paper.area(page), has_grid=False, has_key=True)]
            page += 1


def _alone(item: Item, area: Area, paper: Paper) -> Placed:
    above_key = area.below(paper.key(item.puzzle, area.width).height)
    cell, is_sideways = _cell_alone(item.puzzle, above_key, paper)
    without_key = _cell_alone(item.puzzle, area, paper)
    if cell < paper.smallest_cell <= without_key[0]:
        return Placed(item, area, *without_key, has_key=False)
    return Placed(item, area, cell, is_sideways)


def _cell_alone(puzzle: Puzzle, area: Area, paper: Paper) -> tuple[float, bool]:
    """Its cell if it has the area to itself, and whether it lies sideways, which is the last resort."""
    area = area.below(CAPTION)
    upright, sideways = cell_size(puzzle, area), cell_size(puzzle, area.turned())
    is_sideways = upright < paper.smallest_cell and upright < sideways
    return min(sideways if is_sideways else upright, paper.largest_cell), is_sideways


def _largest(items: Sequence[Item], area: Area, paper: Paper) -> list[Placed]:
    """The items at the largest cell that they can all have. Several are known to fit at `shared_cell`."""
    if len(items) < 2:
        return [_alone(item, area, paper) for item in items]
    cell = paper.largest_cell
    while not (placed := _arranged(items, area, cell, paper)):
        cell = max(paper.shared_cell, cell - 0.05 * mm)
    return placed


def _arranged(items: Sequence[Item], area: Area, cell: float, paper: Paper) -> list[Placed]:
    """The items in reading order, two abreast where there is room. Empty if they do not all fit."""
    narrowest = _NARROWEST_CAPTION * max(1, paper.type_size / PAPERS["a4"].type_size)

    def width(item: Item) -> float:
        return float(max(narrowest, extent(item.puzzle)[0] * cell))

    def depth(item: Item) -> float:
        return float(CAPTION + cell * extent(item.puzzle)[1] + paper.key(item.puzzle, width(item)).height)

    rows: list[list[Item]] = []
    for item in items:
        if rows and len(rows[-1]) == 1 and width(rows[-1][0]) + GAP + width(item) <= area.width:
            rows[-1].append(item)
        else:
            rows.append([item])
    heights = [max(map(depth, row)) for row in rows]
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
