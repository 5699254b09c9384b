"""A book's pages: title, contents, rules, puzzles, answers and credits. Only the answers show titles."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from reportlab.lib.units import mm

from nonobatch.formats.colors import BLACK
from nonobatch.rendering import DOT, THINNEST_LINE
from nonobatch.rendering.book.credits import credit_blocks, numbered
from nonobatch.rendering.book.plan import HEADING, Item, Paper, Placed, Section, extra_gutter, puzzle_pages
from nonobatch.rendering.book.prose import Block, Prose, paginated
from nonobatch.rendering.book.puzzles import PuzzlePages, answer_pages
from nonobatch.rendering.book.rules import EXAMPLE, TRIAL_NOTE, rules
from nonobatch.rendering.fonts import Typesetter
from nonobatch.rendering.layout import lay_out
from nonobatch.rendering.pages import QUIET, Area, ink, size_in_words
from nonobatch.text import counted

_PALE = "#c8c8c8"


class Typeset(NamedTuple):
    data: bytes
    pages: int
    puzzle_pages: dict[int, int]  # by the puzzle's number
    answer_pages: dict[int, int]


class _Page(NamedTuple):
    draw: Callable[[Area], object]
    part: str = ""  # named at its foot; a page outside any part shows no number


class _Part(NamedTuple):
    name: str
    page: int
    section: Section | None


def to_book(
    sections: Sequence[Section],
    title: str,
    paper: Paper,
    typesetter: Typesetter,
    *,
    copyright: str,
    links: bool,
) -> Typeset:
    book = _Book(sections, title, paper, typesetter, links)
    book.plan(copyright)
    book.draw()
    return Typeset(book.finish(), len(book.pages), book.puzzle_pages, book.answer_pages)


class _Book(PuzzlePages):
    """Every page is planned before any is drawn, since pages refer to later ones."""

    def __init__(
        self, sections: Sequence[Section], title: str, paper: Paper, typesetter: Typesetter, links: bool
    ) -> None:
        super().__init__(paper, typesetter, title, links)
        self.sections, self.title = sections, title
        self.section_of = {item.number: section for section in sections for item in section.items}
        self.items = [item for section in sections for item in section.items]
        self.prose = Prose(self, paper.area().width, paper.type_size)
        self.pages: list[_Page] = []
        self.parts: list[_Part] = []
        self.puzzle_pages: dict[int, int] = {}
        self.answer_pages: dict[int, int] = {}
        self.canvas.setViewerPreference("PrintScaling", "None")
        self.canvas.setViewerPreference("DisplayDocTitle", "true")

    def plan(self, copyright: str) -> None:
        self.pages.append(_Page(self._title_page))
        self._plan_copyright(copyright)
        self.pages.append(_Page(self._contents))
        self._plan_prose("How to solve", rules(self.prose, self.items))
        for section in self.sections:
            self._begin(section.name, section)
            for placed in puzzle_pages(section.items, self.paper, len(self.pages) + 1):
                self.pages.append(_Page(partial(self._puzzles, placed), section.name))
                self.puzzle_pages |= {each.item.number: len(self.pages) for each in placed if each.has_grid}
        self._end_spread()
        self._plan_answers()
        self._plan_prose("Credits", credit_blocks(self.prose, self.items))
        if len(self.pages) % 2:  # a leaf has two sides
            self.pages.append(_Page(lambda _: None))

    def draw(self) -> None:
        beginning = {part.page: part for part in self.parts}
        for number, page in enumerate(self.pages, 1):
            area = self.paper.area(number)
            self.canvas.translate(extra_gutter(len(self.pages)) * (1 if number % 2 else -1), 0)
            if page.part:
                self._foot(number, page.part, area)
            if part := beginning.get(number):
                self._heading(part, area)
            page.draw(area.below(HEADING) if part else area)
            self.canvas.showPage()

    def _begin(self, name: str, section: Section | None = None) -> None:
        self.parts.append(_Part(name, len(self.pages) + 1, section))

    def _end_spread(self) -> None:
        """So that no answer faces a puzzle, the answers begin overleaf from the last."""
        if len(self.pages) % 2 == 0:
            self.pages.append(_Page(self._notice_of_answers))

    def _plan_copyright(self, text: str) -> None:
        """At the foot of the title page's back. The user's lines stay lines."""

        def draw(block: Block, area: Area) -> None:
            block.draw(area.below(area.height - block.height))

        prose = self.prose._replace(size=self.small + 0.5)
        lines = [
            block for line in text.strip().splitlines() for block in prose.lines(line) or [prose.space(0.8)]
        ]
        if lines:
            self.pages += [_Page(partial(draw, page)) for page in paginated(lines, self.paper.area().height)]

    def _plan_prose(self, name: str, blocks: Iterator[Block]) -> None:
        self._begin(name)
        self.pages += [
            _Page(page.draw, name) for page in paginated(blocks, self.paper.area().height - HEADING)
        ]

    def _plan_answers(self) -> None:
        self._begin("Answers")
        for items in answer_pages(self.items):
            self.pages.append(_Page(partial(self.answers, items), "Answers"))
            self.answer_pages |= {item.number: len(self.pages) for item in items}

    def _title_page(self, area: Area) -> None:
        size = 3.2 * self.prose.size
        while len(lines := self.typesetter.wrapped(self.title, size, area.width, bold=True)) > 4:
            size *= 0.9
        rest = area.below(0.3 * area.height - 0.6 * size * len(lines))
        for line in lines:
            self.text(line, rest, size, align="centre", bold=True)
            rest = rest.below(1.25 * size)
        rest = rest.below(2 * self.prose.size)
        self.rule(rest._replace(x=area.x + 0.4 * area.width, width=0.2 * area.width), 1.5)
        subtitle = counted(len(self.items), "picture puzzle")
        subtitle += ", from easy to hard" * (len(self.sections) > 1)
        self.text(subtitle, rest.below(2 * self.prose.size), 1.3 * self.prose.size, align="centre")
        emblem = lay_out(EXAMPLE, EXAMPLE.goal, cell=int(2 * self.prose.size / DOT), for_print=True)
        self.paint(emblem, area.below(0.58 * area.height), centred=True)
        authors = list(dict.fromkeys(item.puzzle.author for item in self.items))
        if all(authors) and len(authors) <= 3:
            names = " \N{MIDDLE DOT} ".join(authors)
            self.text(names, area.below(0.92 * area.height), 1.1 * self.prose.size, align="centre")

    def _contents(self, area: Area) -> None:
        size = self.prose.size
        self._heading(_Part("Contents", 2, None), area)
        area = area.below(HEADING)
        for part in self.parts:
            self.text(part.name, area, size, bold=part.section is not None)
            if part.section:
                self._marks(part.section, area.x + 0.3 * area.width, area.top - 0.64 * size, size)
                self.text(numbered(part.section.items), area.indented(0.52 * area.width), size, QUIET)
            self.text(str(part.page), area, size, align="right")
            self.link(part.name, area._replace(height=1.5 * size))
            self.rule(area.below(1.9 * size), color=_PALE)
            area = area.below(2.6 * size)
        if len(self.sections) > 1:
            note = "The more dots a puzzle has, the more work it is beside the others in this book."
            self.prose._replace(size=self.small).paragraph(note, QUIET).draw(area.below(size))

    def _heading(self, part: _Part, area: Area) -> None:
        size = self.prose.size + 9
        self.bookmark(part.name, area, part.name)
        self.text(part.name, area, size, bold=True)
        if part.section and len(self.sections) > 1:
            words = numbered(part.section.items)
            self.text(words, area.below(size - self.prose.size), self.prose.size, QUIET, align="right")
        self.rule(area.below(size + 8), 1.5)

    def _foot(self, number: int, part: str, area: Area) -> None:
        """The number at the outer edge, beside the title on a left page and the part on a right one."""
        foot, size = area.below(area.height + 8 * mm - self.small), self.small
        beside = foot._replace(width=foot.width - 4 * size)
        if number % 2:
            self.text(part, beside, size, QUIET, align="right")
            self.text(str(number), foot, size, align="right", bold=True)
        else:
            self.text(str(number), foot, size, bold=True)
            self.text(self.title, beside._replace(x=foot.x + 4 * size), size, QUIET)

    def _marks(self, section: Section, x: float, y: float, size: float) -> None:
        """A dot for each section, of which as many are solid as this one's level."""
        for level in range(len(self.sections) if len(self.sections) > 1 else 0):
            self.canvas.setFillColor(ink(BLACK))
            self.canvas.setStrokeColor(ink(BLACK))
            self.canvas.setLineWidth(THINNEST_LINE)
            self.canvas.circle(
                x + (0.3 + 0.85 * level) * size, y, 0.27 * size, fill=int(level < section.level)
            )

    def _puzzles(self, placed: list[Placed], _: Area) -> None:
        self.puzzles(placed)

    def caption(self, item: Item, area: Area) -> None:
        puzzle, size, small = item.puzzle, self.prose.size + 3.5, self.small
        self.bookmark(f"puzzle {item.number}", area, f"Puzzle {item.number}", level=1)
        width = self.text(str(item.number), area, size, bold=True)
        self._marks(self.section_of[item.number], area.x + width + 6, area.top - 0.64 * size, 9)
        reference = area.below(size - small)
        words = f"Answer on page {self.answer_pages[item.number]}"
        width = self.text(words, reference, small, QUIET, align="right")
        self.link(
            f"answer {item.number}", reference.indented(area.width - width)._replace(height=1.3 * small)
        )
        self.rule(area.below(size + 3.5), color=QUIET)
        facts = (
            size_in_words(puzzle),
            f"{puzzle.colors} colours" * (puzzle.colors > 1),
            TRIAL_NOTE * item.needs_trial,
            puzzle.author,
        )
        self.text(" \N{MIDDLE DOT} ".join(filter(None, facts)), area.below(size + 5.5), small, QUIET)

    def _notice_of_answers(self, area: Area) -> None:
        words = "The answers begin overleaf."
        self.text(words, area.below(0.4 * area.height), self.prose.size, QUIET, align="centre")

    def answer_caption(self, item: Item, area: Area) -> float:
        small = self.small
        self.bookmark(f"answer {item.number}", area)
        width = self.text(str(item.number), area, small + 1, bold=True) + 0.6 * small
        self.text(item.puzzle.title, area.indented(width), small + 1)
        reference = area.below(1.4 * small + 1)
        self.text(f"Puzzle on page {self.puzzle_pages[item.number]}", reference, small, QUIET)
        self.link(f"puzzle {item.number}", reference._replace(height=1.2 * small))
        return 3.2 * small
