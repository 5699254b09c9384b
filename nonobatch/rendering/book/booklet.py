"""The PDF of `render`: whatever puzzles it is given, in their order, and then their answers."""

from collections.abc import Sequence

from reportlab.lib.units import mm

from nonobatch.causes import prefixed
from nonobatch.folders import maker
from nonobatch.puzzle import Puzzle
from nonobatch.rendering.book import DEFAULT_TITLE
from nonobatch.rendering.book.credits import licence_of
from nonobatch.rendering.book.plan import HEADING, PAPERS, Item, Paper, puzzle_pages
from nonobatch.rendering.book.prose import Prose, stacked
from nonobatch.rendering.book.puzzles import PuzzlePages, answer_pages
from nonobatch.rendering.fonts import Typesetter
from nonobatch.rendering.pages import QUIET, Area, size_in_words

BOOKLET_PAPERS = ("a4", "letter")

_LEGIBLE_CELL = 2.5 * mm
_ALARM = "#c1121f"


def to_booklet(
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
    bound = PAPERS[paper]
    margin = (bound.inner + bound.outer) / 2  # loose sheets have no gutter
    booklet, warnings = _Booklet(bound._replace(inner=margin, outer=margin), typesetter, titles), []
    booklet.canvas.setCreator(maker(not any(item.doubt for item in items)))
    for placed in () if answers_only else puzzle_pages(items, booklet.paper, 1, heading=0):
        booklet.puzzles(placed)
        booklet.end_page()
        warnings += [
            f"{item.puzzle.title}: its cells are only {cell / mm:.1f} mm wide; use SVG for a larger print"
            for item, _, cell, *_ in placed
            if cell < _LEGIBLE_CELL
        ]
    for some in answer_pages(items):
        booklet.text("Answers", booklet.paper.area(), 16)
        booklet.answers(some, booklet.paper.area().below(HEADING))
        booklet.end_page()
    for puzzle in (item.puzzle for item in items):
        if complaint := typesetter.complaint(puzzle.title + _credit(puzzle) * (not answers_only)):
            warnings.append(prefixed(f"{puzzle.title}: ", complaint))
    return booklet.finish(), warnings


class _Booklet(PuzzlePages):
    def __init__(self, paper: Paper, typesetter: Typesetter, titles: bool) -> None:
        super().__init__(paper, typesetter, DEFAULT_TITLE, links=True)
        self.has_titles = titles

    def caption(self, item: Item, area: Area) -> None:
        heading = f"{item.number}. {item.puzzle.title}" if self.has_titles else f"Puzzle {item.number}"
        self.bookmark(str(item.number), area, heading)
        self.text(heading, area, 14)
        self.text(size_in_words(item.puzzle) + _credit(item.puzzle), area.below(18), self.small, QUIET)

    def answer_caption(self, item: Item, area: Area) -> float:
        self.text(f"{item.number}. {item.puzzle.title}", area, 9)
        lines = Prose(self, area.width, self.small).lines(item.doubt and f"Warning: {item.doubt}", _ALARM)
        stacked(lines).draw(area.below(12))
        return 16 + stacked(lines).height

    def end_page(self) -> None:
        area = self.paper.area()
        foot = area.below(area.height + 8 * mm)
        self.text(str(self.canvas.getPageNumber()), foot, self.small, QUIET, align="centre")
        self.canvas.showPage()


def _credit(puzzle: Puzzle) -> str:
    parts = (puzzle.author, puzzle.copyright, licence_of(puzzle))
    return "".join(f" \N{MIDDLE DOT} {part}" for part in parts if part)
