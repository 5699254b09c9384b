"""TAAI, TCGA and ICGA tournament files: `$n`, then the column clues, then as many row clues."""

import re
from collections.abc import Iterator

from nonobatch.errors import PuzzleError
from nonobatch.formats.clues import Lines, are_plausible, fit, spell, words_of
from nonobatch.formats.document import Document, checked_text
from nonobatch.formats.found import Found, LineError, OwnOutput, attempt
from nonobatch.formats.leftovers import first_leftover
from nonobatch.puzzle import BLANK, Clue, Grid, Puzzle, unchecked_puzzle

NUMBER = re.compile(r'\$[ \t]*([0-9]+)[ \t,;"\xa0]*$\n?', re.M)

USUAL_SIDE = 25
_CLUE_LINE = re.compile(r"^[ \t]*[0-9][0-9 \t,;]*$", re.M)


def read(document: Document) -> Iterator[Found]:
    side = None
    for line, divider, text in document.sections(NUMBER):
        # Above the first number there may be a title, or a puzzle that has no number.
        if divider or text is None or _CLUE_LINE.search(text):
            if side is None and text is not None and _is_answer(text):
                raise OwnOutput("the file holds tournament answers, not puzzles")
            puzzle, message, where, *_ = attempt(max(1, line - 1), _parse, text, line, side or USUAL_SIDE)
            side = puzzle.width if puzzle else side or USUAL_SIDE
            yield Found(puzzle, message, where, divider.strip('$ \t,;"\xa0\n'))
        else:
            yield from first_leftover(Lines.of(text, line))


def _parse(text: str | None, line: int, usual_side: int) -> Found:
    """The file states no size. One that differs from the last puzzle's is taken only if the clues fit it."""
    lines = Lines.of(checked_text(text).removesuffix("\n"), line)
    if len(lines.texts) == 2 * usual_side and lines.texts[0] and lines.texts[-1]:
        clues = lines.clues()
        return Found(unchecked_puzzle(rows=clues[usual_side:], columns=clues[:usual_side]))
    filled = lines.filled()
    lines.clues()
    count = len(lines.texts) if text else 0
    sides = [count // 2] * (count % 2 == 0) + [len(filled) // 2, count // 2]
    if len(filled) == 2 * usual_side or abs(count - 2 * usual_side) == 1:
        sides.insert(0, usual_side)
    for side in dict.fromkeys(sides):
        if puzzle := _square(lines, side, is_doubted=not len(filled) == 2 * side == 2 * usual_side):
            if side == 2 * usual_side and all(map(_halves_agree, (puzzle.rows, puzzle.columns))):
                raise PuzzleError(
                    f"these are the clues of two {usual_side}x{usual_side} puzzles; the second lacks its $"
                )
            return Found(puzzle)
    raise PuzzleError(
        f"a {usual_side}x{usual_side} puzzle needs {2 * usual_side} clue lines but this has {len(filled)}"
        + (f" and {count - len(filled)} blank" if count > len(filled) else "")
        + ", and the clues fit no other square"
    )


def _halves_agree(clues: tuple[Clue, ...]) -> bool:
    return are_plausible(clues[: len(clues) // 2], clues[len(clues) // 2 :])


def _square(lines: Lines, side: int, is_doubted: bool) -> Puzzle | None:
    try:
        clues = fit(lines, 2 * side, "", 0)[0].clues()
    except LineError:
        return None
    if not side or (is_doubted and not are_plausible(clues[side:], clues[:side])):
        return None
    return Puzzle(clues[side:], clues[:side])


def _is_answer(text: str) -> bool:
    rows = text.strip().split("\n", 1001)
    if len(rows) < 3 or text.strip("01 \t\n,;"):
        return False
    return all(len(words_of(row)) == len(rows) for row in rows)


def dumps(puzzle: Puzzle) -> str:
    if puzzle.width != puzzle.height:
        raise PuzzleError(
            f"it is {puzzle.width}x{puzzle.height}, and tournament files hold only square grids"
        )
    return "\n".join([*(spell(clue, "\t", "") for clue in puzzle.columns + puzzle.rows), ""])


def dumps_answer(grid: Grid, number: int) -> str:
    rows = ("\t".join("0" if cell == BLANK else "1" for cell in row) for row in grid)
    return "\n".join([f"${number}", *rows, ""])
