"""Running text as blocks of known height, so that pages can be counted before any is drawn."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from nonobatch.formats.colors import BLACK
from nonobatch.rendering.pages import Area, Pages

LEADING = 1.4


class Block(NamedTuple):
    """What no page break may divide."""

    height: float
    draw: Callable[[Area], object]


class Prose(NamedTuple):
    pages: Pages
    width: float
    size: float  # of the type

    def lines(self, text: str, color: str = BLACK, *, bold: bool = False) -> list[Block]:
        draw = partial(self.pages.text, size=self.size, color=color, bold=bold)
        lines = self.pages.typesetter.wrapped(text, self.size, self.width, bold=bold)
        return [Block(LEADING * self.size, partial(draw, line)) for line in lines]

    def paragraph(self, text: str, color: str = BLACK) -> Block:
        return stacked([*self.lines(text, color), self.space(0.7)])

    def subheading(self, text: str) -> Block:
        return stacked([self.space(0.5), *self.lines(text, bold=True), self.space(0.4)])

    def space(self, ems: float) -> Block:
        return Block(ems * self.size, lambda _: None)


def stacked(blocks: list[Block]) -> Block:
    def draw(area: Area) -> None:
        for block in blocks:
            block.draw(area)
            area = area.below(block.height)

    return Block(sum(block.height for block in blocks), draw)


def paginated(blocks: Iterable[Block], height: float) -> Iterator[Block]:
    """One block for each page."""
    page: list[Block] = []
    for block in blocks:
        if page and sum(each.height for each in page) + block.height > height:
            yield stacked(page)
            page = []
        page.append(block)
    yield stacked(page)
