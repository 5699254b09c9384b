"""A collection as a booklet: numbered puzzles, one or two to a page, then their answers. All vector."""

from collections.abc import Sequence
from typing import NamedTuple

from reportlab.lib.pagesizes import A4, LETTER
from reportlab.lib.units import mm

from nonobatch.causes import prefixed
from nonobatch.puzzle import Puzzle
from nonobatch.rendering.answers import Answer
from nonobatch.rendering.fonts import Typesetter
from nonobatch.rendering.layout import lay_out
from nonobatch.rendering.pages import DOT, QUIET, Area, Pages, cell_size, size_in_words

PAPERS = {"a4": A4, "letter": LETTER}

_MARGIN = 16 * mm
_HEADING = 14 * mm
_CAPTION = 9 * mm
_COMFORTABLE_CELL = 4.5 * mm  # puzzles share a page only if their cells stay this large
_LEGIBLE_CELL = 2.5 * mm
_ANSWERS_ACROSS, _ANSWERS_DOWN = 3, 4
_ALARM = "#c1121f"


class Item(NamedTuple):
    name: str
    puzzle: Puzzle
    answer: Answer


def to_pdf(
    items: Sequence[Item],
    typesetter: Typesetter,
    *,
    paper: str = "a4",
    answers_only: bool = False,
    titles: bool = True,
) -> tuple[bytes, list[str]]:
    """The booklet, and a warning for each thing in it that will not print well.

    Without `titles`, only the answers are named.
    """
    booklet = _Booklet(PAPERS[paper], typesetter)
    if not answers_only:
        booklet.add_puzzles(items, titles)
    booklet.add_answers(items)
    for item in items:
        if complaint := typesetter.complaint(item.name if answers_only else item.name + _credit(item.puzzle)):
            booklet.warnings.append(prefixed(f"{item.name}: ", complaint))
    return booklet.finish(), booklet.warnings


class _Booklet(Pages):
    def __init__(self, paper: tuple[float, float], typesetter: Typesetter) -> None:
        super().__init__(paper, typesetter)
        self.page = Area(_MARGIN, paper[1] - _MARGIN, paper[0] - 2 * _MARGIN, paper[1] - 2 * _MARGIN - 4 * mm)
        self.warnings: list[str] = []

    def add_puzzles(self, items: Sequence[Item], titles: bool) -> None:
        halves = self.page.divide(1, 2)
        done = 0
        while done < len(items):
            pair = items[done : done + 2]
            cell = min(cell_size(item.puzzle, halves[0].below(_HEADING)) for item in pair)
            for area in halves if len(pair) == 2 and cell >= _COMFORTABLE_CELL else [self.page]:
                self._puzzle(done + 1, items[done], area, titles)
                done += 1
            self._end_page()

    def add_answers(self, items: Sequence[Item]) -> None:
        areas = self.page.below(_HEADING).divide(_ANSWERS_ACROSS, _ANSWERS_DOWN)
        for first in range(0, len(items), len(areas)):
            self.text("Answers", self.page, 16)
            for number, area in zip(range(first, len(items)), areas, strict=False):
                self._answer(number + 1, items[number], area)
            self._end_page()

    def _puzzle(self, number: int, item: Item, area: Area, titles: bool) -> None:
        puzzle, heading = item.puzzle, f"{number}. {item.name}" if titles else f"Puzzle {number}"
        self.bookmark(str(number), area, heading)
        self.text(heading, area, 14)
        self.text(size_in_words(puzzle) + _credit(puzzle), area.below(6.5 * mm), 8, QUIET)
        area = area.below(_HEADING)
        cell = cell_size(puzzle, area)
        if cell < _LEGIBLE_CELL:
            self.warnings.append(
                f"{item.name}: its cells are only {cell / mm:.1f} mm wide; use SVG for a larger print"
            )
        self.paint(lay_out(puzzle, cell=max(8, int(cell / DOT))), area, centred=True)

    def _answer(self, number: int, item: Item, area: Area) -> None:
        self.text(f"{number}. {item.name}", area, 9)
        if item.answer.warning:
            self.text(f"Warning: {item.answer.warning}", area.below(4.2 * mm), 8, _ALARM)
        if item.answer.grid:
            area = area.below(_CAPTION)
            cell = max(1, int(cell_size(item.puzzle, area, clues=False) / DOT))
            self.paint(lay_out(item.puzzle, item.answer.grid, clues=False, cell=cell, ruled=False), area)

    def _end_page(self) -> None:
        foot = self.page._replace(top=12 * mm + 8)
        self.text(str(self.canvas.getPageNumber()), foot, 8, QUIET, align="centre")
        self.canvas.showPage()


def _credit(puzzle: Puzzle) -> str:
    return "".join(f" \N{MIDDLE DOT} {part}" for part in (puzzle.author, puzzle.copyright) if part)
