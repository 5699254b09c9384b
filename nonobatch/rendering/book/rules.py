"""The rules and a worked example. A rule that no puzzle of the book needs is left out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from reportlab.lib.units import mm

from nonobatch.puzzle import BLANK, UNKNOWN, Puzzle
from nonobatch.rendering import DOT
from nonobatch.rendering.book.plan import Item
from nonobatch.rendering.book.prose import Block, Prose, stacked
from nonobatch.rendering.colors import marks_of
from nonobatch.rendering.layout import clue_depths, lay_out, lay_out_row
from nonobatch.rendering.pages import Area

TRIAL_NOTE = "look ahead"
EXAMPLE = Puzzle.from_grid(["..#..", ".###.", "#####", ".#.#.", ".###."])


class Step(NamedTuple):
    words: str
    rows: tuple[int, ...]  # the lines that it reads, from 0
    columns: tuple[int, ...]
    grid: str  # afterwards, with a space between rows


STEPS = (
    Step(
        "Start with the longest blocks. The 5 fills the whole of its row.",
        (2,),
        (),
        "????? ????? ##### ????? ?????",
    ),
    Step(
        "The outer columns now have their 1. Cross out the rest of them.",
        (),
        (0, 4),
        ".???. .???. ##### .???. .???.",
    ),
    Step(
        "A 3, a gap and a 1 take five cells, so they fit in just one way.",
        (),
        (2,),
        ".?#?. .?#?. ##### .?.?. .?#?.",
    ),
    Step(
        "Whether a 4 sits high or low, it covers the middle three cells.",
        (),
        (1, 3),
        ".?#?. .###. ##### .#.#. .?#?.",
    ),
    Step(
        "The top row has its 1 already. Cross out the cells beside it.",
        (0,),
        (),
        "..#.. .###. ##### .#.#. .?#?.",
    ),
    Step(
        "So both 4s reach the bottom. Every clue is met: it is a lantern.",
        (),
        (1, 3),
        "..#.. .###. ##### .#.#. .###.",
    ),
)

_STEPS_ACROSS = 3
_STEP_GAP = 5 * mm


def rules(prose: Prose, items: Sequence[Item]) -> Iterator[Block]:
    yield prose.paragraph(
        "Each grid hides a picture. The numbers beside a row, or above a column, are its clue: the lengths "
        "of its blocks of filled cells, in order. At least one empty cell lies between two blocks, and any "
        "number may lie at either end. Here is one way to meet the clue 3 1 2:"
    )
    yield _row(prose, Puzzle.from_grid([".###..#.##"]))
    yield prose.paragraph(
        "Fill a cell only when you are sure of it, and put a cross in each that must stay empty. "
        "Every mark tells you more about the line that crosses it. Each puzzle has exactly one solution."
    )
    yield stacked([prose.subheading("A worked example"), _steps(prose, 0)])
    yield _steps(prose, _STEPS_ACROSS)
    if any(item.puzzle.colors > 1 for item in items):
        words = (
            "Each number stands on the colour of its block. Two blocks of the same colour need an empty "
            "cell between them, but blocks of different colours may touch. Each colour also has its own "
            "mark in the corners of its cells, and the key under the grid names it."
        )
        row = Puzzle.from_grid([".aa.abbb.."], palette=("#c8372d", "#f2c230"))
        yield stacked([prose.subheading("Puzzles in colour"), prose.paragraph(words), _row(prose, row)])
    if with_givens := [item for item in items if set("".join(item.puzzle.givens or ())) - {UNKNOWN}]:
        words = (
            "Some grids start with a few cells marked. A filled one is part of the picture, and one with a "
            "cross stays empty. The clues count the filled ones as usual."
        )
        words += " In colour, a filled one holds a small square." * any(
            item.puzzle.colors > 1 for item in with_givens
        )
        row = Puzzle.from_grid([".###..#.##"], givens=["??#??.????"])
        yield stacked([prose.subheading("Given cells"), prose.paragraph(words), _row(prose, row)])
    if any(item.needs_trial for item in items):
        words = (
            f"In a puzzle marked \N{LEFT SINGLE QUOTATION MARK}{TRIAL_NOTE}\N{RIGHT SINGLE QUOTATION MARK}, "
            "there comes a point where no single line tells you more. Pencil in one cell and follow what it "
            "forces. If that breaks a clue, the cell must be otherwise. "
            "The hardest need one trial inside another."
        )
        yield stacked([prose.subheading("Looking ahead"), prose.paragraph(words)])


def _row(prose: Prose, puzzle: Puzzle) -> Block:
    figure = lay_out_row(puzzle, int(1.6 * prose.size / DOT), marks_of(puzzle))
    return Block(
        figure.height * DOT + 1.1 * prose.size, lambda area: prose.pages.paint(figure, area, centred=True)
    )


def _steps(prose: Prose, first: int) -> Block:
    narrow = prose._replace(
        width=(prose.width + _STEP_GAP) / _STEPS_ACROSS - _STEP_GAP, size=0.88 * prose.size
    )
    steps = [
        stacked([_grid(prose, step), narrow.paragraph(f"{number}. {step.words}")])
        for number, step in enumerate(STEPS[first : first + _STEPS_ACROSS], first + 1)
    ]

    def draw(area: Area) -> None:
        for step, part in zip(steps, area.divide(_STEPS_ACROSS, 1, _STEP_GAP), strict=True):
            step.draw(part)

    return Block(max(step.height for step in steps) + 0.3 * prose.size, draw)


def _grid(prose: Prose, step: Step) -> Block:
    """The grid after the step, with an arrowhead at the end of each line that it reads."""
    pixels = int(min(1.45 * prose.size, prose.width / 27) / DOT)
    grid = step.grid.split()
    if UNKNOWN not in step.grid:  # the picture shows better without its crosses
        grid = [row.replace(BLANK, UNKNOWN) for row in grid]
    figure, cell = lay_out(replace(EXAMPLE, givens=tuple(grid)), cell=pixels, for_print=True), pixels * DOT
    left, top = clue_depths(EXAMPLE)

    def draw(area: Area) -> None:
        prose.pages.paint(figure, area)
        right, bottom, side = area.x + figure.width * DOT + 2, area.top - figure.height * DOT - 2, cell / 4
        for row in step.rows:
            y = area.top - (top + row + 0.58) * cell
            prose.pages.polygon([(right, y), (right + 1.5 * side, y + side), (right + 1.5 * side, y - side)])
        for column in step.columns:
            x = area.x + (left + column + 0.58) * cell
            prose.pages.polygon(
                [(x, bottom), (x - side, bottom - 1.5 * side), (x + side, bottom - 1.5 * side)]
            )

    return Block(figure.height * DOT + 0.8 * cell, draw)
