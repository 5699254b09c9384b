"""A sheet laid out as on paper: clues along the top and the left of a grid, which may be filled in.

A cell holds a whole clue or one number. The empty corner at the top left shows where the grid starts.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any

from nonobatch.checker import is_solution
from nonobatch.errors import PuzzleError
from nonobatch.formats.clues import Lines, are_plausible, are_roomy, parse_clue, total
from nonobatch.formats.found import Found, excerpt
from nonobatch.formats.leftovers import first_leftover
from nonobatch.puzzle import BLANK, FILLED, MAX_SIDE, Clue, Puzzle

MOST_ROWS = 2 * MAX_SIDE
UNCALCULATED = "a formula that was never calculated; open the workbook in a spreadsheet, and save it"

_MARKS = dict.fromkeys(["", ".", "0", "-", "_", "·", "□"], BLANK) | dict.fromkeys("1#xX*■█", FILLED)
_CLUE = re.compile(r"[\d\s,;]*+")
_SLIP = re.compile(r"(?:[\d\s,;]*+[^\d\s,;]){1,2}+[\d\s,;]*+")  # a clue, but for one or two characters

Cells = list[list[str]]


def read(rows: Iterable[tuple[int, Sequence[Any]]]) -> Iterator[Found]:
    """Nothing, unless the rows are laid out so."""
    texts = {line: list(map(_text, row)) for line, row in rows}
    above, puzzles = _readings(texts)
    if not (sound := [puzzle for puzzle in puzzles if are_plausible(puzzle.rows, puzzle.columns)]):
        # While column clues are missing, a title above the grid may be a row of them.
        lacks_some = any(total(each.columns) < total(each.rows) for each in puzzles)
        _refuse_a_slip(texts, [line for line in above.numbers if lacks_some and texts[line][:1] == [""]])
    if len({tuple(filter(None, puzzle.clues)) for puzzle in sound or puzzles}) > 1:
        raise PuzzleError("it is unclear where the sheet's clues end and its grid begins")
    if puzzles:
        yield Found((sound or puzzles)[0])
        yield from first_leftover(above)


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip().removesuffix(".0")


def _readings(texts: dict[int, list[str]]) -> tuple[Lines, list[Puzzle]]:
    """The lines above the first row of clues, and each puzzle that the rest may be."""
    rows = list(texts.values())
    start = len(list(takewhile(lambda row: not (any(row) and all(map(_CLUE.fullmatch, row))), rows)))
    above = Lines([" ".join(row).strip() for row in rows[:start]], list(texts)[:start])
    cells = [row for row in rows[start:] if row not in ([], [""], ["```"])]  # those are spacing
    if not cells or cells[0][0]:
        return above, []
    width = max(place for row in cells for place, text in enumerate(row, 1) if text)
    while not any(cells[-1]):
        cells.pop()
    if max(width, len(cells)) > MOST_ROWS:
        return above, []
    title = next((text for text in above.texts if text and not text.startswith("```")), "")
    return above, list(_puzzles([(row + [""] * width)[:width] for row in cells], title))


def _refuse_a_slip(texts: dict[int, list[str]], suspect_lines: list[int]) -> None:
    """Name the first cell that is no clue, if it is on a suspect line or such cells spoil the layout."""
    mended = {line: list(row) for line, row in texts.items()}
    slips = []
    for line, row in texts.items():
        for place, text in enumerate(row):
            is_a_slip = text == UNCALCULATED or (text not in _MARKS and _SLIP.fullmatch(text))
            if is_a_slip or (line in suspect_lines and not _CLUE.fullmatch(text)):
                mended[line][place] = "1"
                slips.append((line, place + 1, text))
    if slips and (slips[0][0] in suspect_lines or _readings(mended)[1]):
        line, column, text = slips[0]
        what = f"the letter {text!r}" if len(text) == 1 and text.isalpha() else excerpt(text)
        raise PuzzleError(f"row {line}, column {column} holds {text if text == UNCALCULATED else what}")


def _puzzles(cells: Cells, title: str) -> Iterator[Puzzle]:
    """One for each depth of the column clues that leaves an empty corner, and only marks in the grid."""
    left = len(cells[0])
    for top in range(1, len(cells)):
        left = min(left, next((place for place, text in enumerate(cells[top - 1]) if text), left))
        if not left or not all(map(_CLUE.fullmatch, cells[top - 1])):
            return
        if any(text not in _MARKS for row in cells[top:] for text in row[left:]):
            continue
        # The first columns may have empty clues, so the grid starts right after the row clues.
        cells_left = (cell for row in cells[top:] for cell in enumerate(row[:left], 1))
        start = max((place for place, text in cells_left if text.isdigit() or text not in _MARKS), default=0)
        if start and (puzzle := _puzzle(cells, top, start, title)):
            yield puzzle


def _puzzle(cells: Cells, top: int, left: int, title: str) -> Puzzle | None:
    try:
        rows = tuple(_clue(row[:left]) for row in cells[top:])
        columns = tuple(map(_clue, list(zip(*cells[:top], strict=True))[left:]))
        grid = tuple("".join(map(_MARKS.__getitem__, row[left:])) for row in cells[top:])
        puzzle = Puzzle(rows, columns, goal=grid if FILLED in "".join(grid) else None, title=title)
    except PuzzleError:
        return None
    # Any table of 0 and 1 under numbered headings has this shape, so digits must be the solution.
    has_digits = any(text.isdigit() for row in cells[top:] for text in row[left:])
    return puzzle if are_roomy(rows, columns) and (not has_digits or is_solution(puzzle, grid)) else None


def _clue(cells: Sequence[str]) -> Clue:
    return parse_clue(" ".join(filter(None, cells)))
