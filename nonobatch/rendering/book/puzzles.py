"""The pages that a book and a booklet share: puzzles with their keys, and answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from reportlab.lib.units import mm

from nonobatch.rendering import DOT
from nonobatch.rendering.book.key import on_bare_paper
from nonobatch.rendering.book.plan import CAPTION, Item, Paper, Placed
from nonobatch.rendering.colors import lost_in_grey, marks_of
from nonobatch.rendering.fonts import Typesetter
from nonobatch.rendering.layout import lay_out
from nonobatch.rendering.pages import QUIET, Area, Pages, cell_size, extent

_SMALLEST_MARKED_CELL = 1 * mm
_ANSWERS_ACROSS, _ANSWERS_DOWN = 3, 4


def answer_pages(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    for first in range(0, len(items), _ANSWERS_ACROSS * _ANSWERS_DOWN):
        yield items[first : first + _ANSWERS_ACROSS * _ANSWERS_DOWN]


class PuzzlePages(Pages, ABC):
    def __init__(self, paper: Paper, typesetter: Typesetter, title: str, links: bool) -> None:
        super().__init__(paper.size, typesetter, title, links)
        self.paper, self.small = paper, paper.small_type

    @abstractmethod
    def caption(self, item: Item, area: Area) -> None:
        """The words above a puzzle, no deeper than `CAPTION`."""

    @abstractmethod
    def answer_caption(self, item: Item, area: Area) -> float:
        """The words above an answer. Returns their height."""

    def puzzles(self, placed: Sequence[Placed]) -> None:
        for item, area, cell, is_sideways, has_grid, has_key in placed:
            if has_grid:
                self.caption(item, area)
                puzzle, area, pixels = on_bare_paper(item.puzzle), area.below(CAPTION), _pixels(cell)
                figure = lay_out(puzzle, cell=pixels, for_print=True, marks=marks_of(puzzle))
                depth = cell * extent(puzzle)[not is_sideways]
                self.paint(figure, area._replace(height=depth), centred=True, sideways=is_sideways)
                area = area.below(depth)
            else:
                self.text(f"The colours of puzzle {item.number}", area, self.small, QUIET)
                area = area.below(self.small)
            if has_key:
                self.paper.key(item.puzzle, area.width).draw(self, area)

    def answers(self, items: Sequence[Item], page: Area) -> None:
        areas = page.divide(_ANSWERS_ACROSS, _ANSWERS_DOWN, 2.1 * self.paper.type_size)
        for item, area in zip(items, areas, strict=False):
            area = area.below(self.answer_caption(item, area))
            if item.solution:
                cell = _pixels(min(self.paper.smallest_cell, cell_size(item.puzzle, area, clues=False)))
                lost = lost_in_grey(item.puzzle) if cell * DOT >= _SMALLEST_MARKED_CELL else ()
                marks = {
                    value: mark
                    for value, mark in marks_of(on_bare_paper(item.puzzle)).items()
                    if value in lost
                }
                figure = lay_out(
                    item.puzzle,
                    item.solution,
                    clues=False,
                    cell=cell,
                    ruled=False,
                    for_print=True,
                    marks=marks,
                )
                self.paint(figure, area)


def _pixels(cell: float) -> int:
    return max(1, int(cell / DOT))
