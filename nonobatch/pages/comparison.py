"""For `scan`: the printed clues beside a grid whose corners are known, held against its cells."""

from dataclasses import replace
from typing import NamedTuple

import cv2

from nonobatch.pages.lattice import Lattice, Page
from nonobatch.pages.numerals import read_clues
from nonobatch.pages.originals import beside_blocks
from nonobatch.pages.perspective import Array, rectangle
from nonobatch.pages.printed import NO_TEXT
from nonobatch.puzzle import Puzzle

_FEWEST_READ = 0.5  # of the lines; with fewer, what stands beside the grid is not taken for its clues
_MOST_UNREAD = 0.1  # with more, the print is so rough that a 5 can look just like a 6


class Comparison(NamedTuple):
    puzzle: Puzzle  # with the printed clue of each line that differs, so that `verify` judges what is printed
    mismatch: str = ""
    crossings: tuple[tuple[int, int], ...] = ()  # of the rows and columns that differ
    unread: int | None = None  # lines whose clue was not compared; None if no clues were seen


def compare_with_clues(page: Page, corners: Array, shown: Puzzle) -> Comparison:
    """`shown` is the puzzle that the cells make."""
    width, height = shown.width, shown.height
    to_page = cv2.getPerspectiveTransform(rectangle(width, height).astype("f4"), corners.astype("f4"))
    clues = read_clues(page, Lattice(to_page, width, height), NO_TEXT)
    printed = {
        index: tuple(number.value for number in line.numbers if number.value)
        for index, line in enumerate(clues.rows + clues.columns)
        if line.numbers and not line.doubt
    }
    is_numbering = [printed.get(row) for row in range(height)] == [(row + 1,) for row in range(height)]
    if len(printed) < _FEWEST_READ * (width + height) or is_numbering:
        return Comparison(shown)
    unread = sum(index not in printed for index, clue in enumerate(shown.clues) if clue)
    wrong = [index for index, clue in printed.items() if clue != shown.clues[index]]
    if unread > _MOST_UNREAD * (width + height):
        alike = [index for index in wrong if _blurred(printed[index]) == _blurred(shown.clues[index])]
        if alike == wrong:
            wrong, unread = [], unread + len(alike)
    if not wrong:
        return Comparison(shown, unread=unread)
    lines = tuple(printed.get(index, clue) for index, clue in enumerate(shown.clues))
    puzzle = replace(shown, rows=lines[:height], columns=lines[height:], goal=None)
    crossings = tuple(
        (row, line - height) for row in wrong if row < height for line in wrong if line >= height
    )
    return Comparison(puzzle, beside_blocks(puzzle, shown, wrong), crossings, unread)


def _blurred(clue: tuple[int, ...]) -> list[str]:
    return [str(number).replace("6", "5") for number in clue]
