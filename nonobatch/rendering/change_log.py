"""The page that `repair` leaves among a collection: each change, with pictures of before and after."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nonobatch.editorial.board import DeductionBoard, cells_of, with_symbols
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.repair.result import Repair, line_changes, places_of
from nonobatch.formats import Entry
from nonobatch.puzzle import UNKNOWN, Grid, Puzzle
from nonobatch.rendering.svg import to_svg
from nonobatch.text import printable
from nonobatch.version import VERSION

_MOST_CELLS = 1_000_000  # of the puzzles that get pictures, so that a browser can still open the page
_LARGEST_WITH_CLUES = 100  # cells a side

Places = Collection[tuple[int, int]]


class LogEntry(NamedTuple):
    input: Entry
    file: str | None
    outcome: str
    message: str
    repair: Repair | None = None
    edited: Puzzle | None = None  # what took the input's place instead


class _Figure(NamedTuple):
    caption: str
    svg: Markup


def change_log(entries: Sequence[LogEntry], written: int, require: str | None) -> str:
    """What needs an editor's hand comes first."""
    cards, cells = [], 0
    for entry in sorted(entries, key=lambda entry: entry.outcome in ("mended", "replaced")):
        puzzle = entry.repair.original if entry.repair else entry.edited
        cells += puzzle.width * puzzle.height if puzzle else 0
        is_drawn = cells <= _MOST_CELLS
        cards.append((entry, _figures(entry) if is_drawn else [], _alternatives(entry.repair, is_drawn)))
    environment = Environment(
        loader=PackageLoader("nonobatch.rendering", ""), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["printable"] = printable
    return environment.get_template("change_log.html").render(
        version=VERSION,
        cards=cards,
        counts=Counter(entry.outcome for entry in entries),
        written=written,
        line_changes=line_changes,
        require=require,
        lacks_pictures=cells > _MOST_CELLS,
    )


def _figures(entry: LogEntry) -> list[_Figure]:
    if repair := entry.repair:
        return [
            _before(repair),
            _figure("After, with the change marked", repair.puzzle, repair.solution, _changed(repair)),
        ]
    stages = (("Before", entry.input.puzzle), ("After", entry.edited)) if entry.edited else ()
    return [_figure(caption, puzzle, puzzle.goal) for caption, puzzle in stages if puzzle]


def _before(repair: Repair) -> _Figure:
    if repair.kind == "lines":
        return _figure("Before: no solution", repair.original, repair.original.goal, _changed(repair))
    if repair.kind == "pixels":
        return _figure("Before", repair.original, repair._drawn_over, repair.cells)
    places, width = repair.stalled, repair.original.width
    if not places:
        board = DeductionBoard(repair.original, Clock(float("inf")))
        board.settle()
        places = places_of(board.open_cells(), repair.original)
    picture = with_symbols(repair.solution, {row * width + column: UNKNOWN for row, column in places})
    return _figure("Before: the marked cells stay open", repair.original, picture, places)


def _alternatives(repair: Repair | None, is_drawn: bool) -> list[_Figure]:
    if repair is None:
        return []
    return [
        _figure(other.instead_of(repair), other.puzzle, other.solution, _changed(other), is_small=True)
        if is_drawn
        else _Figure(other.instead_of(repair), Markup())
        for other in repair.alternatives
    ]


def _changed(repair: Repair) -> Places:
    lines = repair.lines if repair.kind == "lines" else ()
    return {
        *repair.cells,
        *(divmod(c, repair.original.width) for line in lines for c in cells_of(repair.original, line)),
    }


def _figure(
    caption: str, puzzle: Puzzle, grid: Grid | None, highlight: Places = (), *, is_small: bool = False
) -> _Figure:
    side = max(puzzle.width, puzzle.height)
    clues = not is_small and side <= _LARGEST_WITH_CLUES
    cell = 14 if clues else max(1, min(10, (240 if is_small else 600) // side))
    return _Figure(caption, Markup(to_svg(puzzle, grid, clues=clues, highlight=highlight, cell=cell)))
