"""The page that `repair` leaves among a collection: each change, with pictures of before and after."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nonobatch.editorial.ambiguity import marked
from nonobatch.editorial.board import DeductionBoard, cells_of
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.repair.fix import Fix
from nonobatch.formats import Entry
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.rendering.svg import to_svg
from nonobatch.text import printable
from nonobatch.version import VERSION

CHANGE_LOG = "changes.html"

_MOST_CELLS = 1_000_000  # of the puzzles that get pictures, so that a browser can still open the page
_LARGEST_WITH_CLUES = 100  # cells a side
_FILES = re.compile(rb'<script type="application/json" id="files">(.*?)</script>')

Places = Collection[tuple[int, int]]


class LogEntry(NamedTuple):
    input: Entry
    file: str | None
    outcome: str
    message: str
    fix: Fix | None = None
    edited: Puzzle | None = None  # what took the input's place instead


class _Figure(NamedTuple):
    caption: str
    svg: Markup


def change_log(entries: Sequence[LogEntry], files: Sequence[str], require: str | None) -> str:
    """`files` names every puzzle written. What needs an editor's hand comes first."""
    cards, cells = [], 0
    for entry in sorted(entries, key=lambda entry: entry.outcome in ("mended", "replaced")):
        puzzle = entry.fix.original if entry.fix else entry.edited
        cells += puzzle.width * puzzle.height if puzzle else 0
        is_drawn = cells <= _MOST_CELLS
        cards.append((entry, _figures(entry) if is_drawn else [], _alternatives(entry.fix, is_drawn)))
    environment = Environment(
        loader=PackageLoader("nonobatch.rendering", ""), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["printable"] = printable
    return environment.get_template("change_log.html").render(
        version=VERSION,
        cards=cards,
        counts=Counter(entry.outcome for entry in entries),
        files=files,
        require=require,
        lacks_pictures=cells > _MOST_CELLS,
    )


def files_in_log(log: Path) -> set[str]:
    """The puzzles that were written with this log. Empty if it is missing, or none of ours."""
    try:
        found = _FILES.search(log.read_bytes())
        return set(map(str, json.loads(found[1]))) if found else set()
    except (OSError, ValueError, TypeError):
        return set()


def _figures(entry: LogEntry) -> list[_Figure]:
    if fix := entry.fix:
        return [
            _before(fix),
            _figure("After, with the change marked", fix.repaired, fix.solution, _changed(fix)),
        ]
    stages = (("Before", entry.input.puzzle), ("After", entry.edited)) if entry.edited else ()
    return [_figure(caption, puzzle, puzzle.goal) for caption, puzzle in stages if puzzle]


def _before(fix: Fix) -> _Figure:
    if fix.kind == "lines":
        return _figure("Before: no solution", fix.original, fix.original.goal, _changed(fix))
    if fix.kind == "pixels":
        return _figure("Before", fix.original, fix.drawn_over, fix.places)
    stalled = fix.stalled
    if not stalled:
        board = DeductionBoard(fix.original, Clock(float("inf")))
        board.settle()
        stalled = tuple(board.open_cells())
    places = [divmod(cell, fix.original.width) for cell in stalled]
    return _figure(
        "Before: the marked cells stay open", fix.original, marked(fix.solution, set(stalled)), places
    )


def _alternatives(fix: Fix | None, is_drawn: bool) -> list[_Figure]:
    if fix is None:
        return []
    return [
        _figure(other.instead_of(fix), other.repaired, other.solution, _changed(other), is_small=True)
        if is_drawn
        else _Figure(other.instead_of(fix), Markup())
        for other in fix.alternatives
    ]


def _changed(fix: Fix) -> Places:
    lines = fix.lines if fix.kind == "lines" else []
    return {
        *fix.places,
        *(divmod(c, fix.original.width) for line in lines for c in cells_of(fix.original, line)),
    }


def _figure(
    caption: str, puzzle: Puzzle, grid: Grid | None, highlight: Places = (), *, is_small: bool = False
) -> _Figure:
    side = max(puzzle.width, puzzle.height)
    clues = not is_small and side <= _LARGEST_WITH_CLUES
    cell = 14 if clues else max(1, min(10, (240 if is_small else 600) // side))
    return _Figure(caption, Markup(to_svg(puzzle, grid, clues=clues, highlight=highlight, cell=cell)))
