"""Mirek and Petr Olsak's `.g`: a palette, then rows and columns between lines that start with `:`."""

import re
from collections.abc import Iterator
from functools import partial

from nonobatch.errors import PuzzleError
from nonobatch.formats.clues import PADDING, TRIANOGRAM, TRIDDLER, Lines, is_blank
from nonobatch.formats.colors import BLACK, PLAIN, WHITE, Blocks, Palette, any_shade, suffixed_blocks
from nonobatch.formats.document import Document
from nonobatch.formats.found import Found, LineError, excerpt
from nonobatch.formats.leftovers import first_leftover
from nonobatch.formats.limits import check_size

_ENTRY = re.compile(r"\s*(\S):.\s*(\S+)\s*(.*)")


def read(document: Document) -> Iterator[Found]:
    lines = Lines.of(document.text())
    marks = [place for place, text in enumerate(lines.texts) if text.lstrip(' \t"').startswith(":")]
    shades = _palette(lines.cut(0, marks[0] if marks else None))
    if len(marks) < 2:
        raise PuzzleError("the rows and the columns must each follow a line that starts with a colon")
    rows = lines.cut(marks[0] + 1, marks[1])
    columns = lines.cut(marks[1] + 1, marks[2] if len(marks) > 2 else None)
    if len(marks) == 2:
        columns = columns.cut(0, max(columns.filled(), default=0) + 1)
    if _blanks_are_spacing(rows, columns):
        rows, columns = rows.tidy(), columns.tidy()
    check_size(len(columns.texts), len(rows.texts))
    background = shades.pop("0", None) or WHITE
    shades = {PLAIN: shades.pop("1", BLACK)} | shades
    row_blocks, column_blocks = (
        list(each.parsed(partial(_blocks, shades=shades))) for each in (rows, columns)
    )
    yield Found(Palette(row_blocks, column_blocks, shades).puzzle(background=background))
    above = lines.cut(0, marks[0]).where(lambda text: not _ENTRY.match(text))
    yield from first_leftover(above, lines.cut(marks[2] if len(marks) > 2 else len(lines.texts)))


def _palette(lines: Lines) -> dict[str, str | None]:
    shades: dict[str, str | None] = {}
    is_open = False
    for text, line in zip(*lines, strict=True):
        if text[:2].lower() == "#t":
            raise LineError(TRIDDLER, line)
        if text[:2].lower() == "#d":
            is_open = True
        elif is_open and (entry := _ENTRY.match(text)):
            if entry[3].startswith(("<", ">")):
                raise LineError(TRIANOGRAM, line)
            shades[entry[1]] = any_shade(entry[2])
    return shades


def _blanks_are_spacing(rows: Lines, columns: Lines) -> bool:
    """A blank line is an empty clue, unless those are spelt `0` or every other line is blank.

    Were every other row and column really empty, no block could be longer than one cell.
    """
    texts = [text.strip(PADDING) for text in (*rows.texts, *columns.texts)]
    if "0" in texts:
        return True
    alternate = all(
        is_blank(first) or is_blank(second)
        for lines in (rows, columns)
        for first, second in zip(lines.texts, lines.texts[1:], strict=False)
    )
    return alternate and any(re.search("[2-9]|[0-9]{2}", text) for text in texts)


def _blocks(text: str, shades: dict[str, str | None]) -> Blocks:
    blocks = [(size, key if key in shades else key.swapcase()) for size, key in suffixed_blocks(text)]
    if unknown := [key.swapcase() for _, key in blocks if key not in shades]:
        raise PuzzleError(f"{unknown[0]!r} in {excerpt(text)} is not a colour of the palette")
    return blocks
