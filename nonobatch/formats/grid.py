"""A picture in characters, one line a row: `.` and `#`, `0` and `1`, or `.` and letters for colours."""

import re
from collections.abc import Iterator
from itertools import pairwise

from nonobatch.errors import PuzzleError
from nonobatch.formats.clues import Lines
from nonobatch.formats.colors import SPARE_SHADES
from nonobatch.formats.document import Document
from nonobatch.formats.entry import Details
from nonobatch.formats.found import Found, LineError, attempt
from nonobatch.formats.leftovers import first_leftover
from nonobatch.formats.limits import check_size
from nonobatch.puzzle import BLANK, COLOR_SYMBOLS, FILLED, MAX_SIDE, Puzzle, symbols_for

_BLANKS = ".0-_·□░⬜"
_FILLS = "#1Xx*@■█⬛"
_SEPARATORS = dict.fromkeys(map(ord, ' \t,;|"\xa0\ufe0f'))
_SIZES = re.compile(r'[\s"]*+([0-9]{1,4})[\s,;"]++([0-9]{1,4})(?:\W++[a-z]\b)*+\W*+')  # CSV may add commas
_SPREADSHEET = re.compile("[\t,;]")


def looks_like_one(text: str) -> bool:
    rows = [row for row in _without_title(Lines.of(text))[1].texts[:40] if row.strip()]
    cells = [row.translate(_SEPARATORS) for row in rows]
    if not cells or max(map(len, cells)) < 2:
        return False
    joined = "".join(cells)
    is_lettered = set(joined) <= set(BLANK + COLOR_SYMBOLS) and BLANK in joined
    if is_lettered and cells == [row.strip() for row in rows]:
        return len(cells) > 1 and len(set(map(len, cells))) == 1
    if any(char in "23456789[]{}" for char in joined):
        return False
    drawn = sum(map(joined.count, _BLANKS + _FILLS))
    return drawn > 0.9 * len(joined) and any(char in joined for char in _FILLS + "0")


def read(document: Document) -> Iterator[Found]:
    whole = Lines.of(document.text())
    title, lines = _without_title(whole)
    yield attempt(0, _picture, title, lines)._replace(details=Details(title))
    above = whole.cut(0, len(whole.texts) - len(lines.texts))
    yield from first_leftover(above.where(lambda text: not _is_the_size(text, lines)))


def _picture(title: str, lines: Lines) -> Found:
    filled = [place for place, text in enumerate(lines.texts) if text.strip()]
    if not filled:
        raise PuzzleError("there is no picture")
    if max(map(len, lines.texts)) > 4 * MAX_SIDE:
        raise PuzzleError(f"the picture is wider than the limit of {MAX_SIDE} cells")
    lines = lines.cut(filled[0], filled[-1] + 1)
    if set("".join(lines.texts).translate(_SEPARATORS)) <= set(_FILLS):
        return Found(Puzzle.from_grid(_with_empty_blanks(lines), title=title))
    lines = Lines([text.translate(_SEPARATORS) for text in lines.texts], lines.numbers)
    lines = lines.tidy()
    check_size(len(lines.texts[0]), len(lines.texts))
    key, palette = _key(lines)
    for row, line in zip(*lines, strict=True):
        if len(row) != len(lines.texts[0]):
            raise LineError(f"this row has {len(row)} cells, but the first has {len(lines.texts[0])}", line)
    puzzle = Puzzle.from_grid([row.translate(key) for row in lines.texts], palette=palette, title=title)
    gaps = [below for above, below in pairwise(lines.numbers) if below > above + 1]
    if 0 < len(gaps) < puzzle.height - 1:
        problem = "a blank line divides the rows, so this may be one picture or several"
        raise LineError(f"{problem}: remove it, or give each picture a file", gaps[0] - 1)
    return Found(puzzle)


def _without_title(lines: Lines) -> tuple[str, Lines]:
    """Leading lines that are mostly not drawn are a title, if they are not a row of colours."""
    title = ""
    last = next((text.strip() for text in reversed(lines.texts) if text.strip()), "")
    is_lettered = bool(set(last) & set(COLOR_SYMBOLS) - set(_FILLS))
    is_lettered |= any(BLANK in text and len(text) == len(last) and text.islower() for text in lines.texts)
    for place, text in enumerate(lines.texts[:10]):
        if _is_the_size(text, lines.cut(place + 1)):
            return title, lines.cut(place + 1)
        cells = text.translate(_SEPARATORS)
        is_colored_row = is_lettered and set(text.strip()) <= set(BLANK + COLOR_SYMBOLS)
        is_drawn = 2 * sum(map(cells.count, _BLANKS + _FILLS)) > len(cells)
        if cells and (is_drawn or is_colored_row or cells.isdigit() or _SIZES.fullmatch(text)):
            return title, lines.cut(place)
        title = title or text.strip(" \t,;#")
    return "", lines


def _is_the_size(text: str, below: Lines) -> bool:
    """Whether a line states the two sides of the picture below it."""
    if (sizes := _SIZES.fullmatch(text)) is None:
        return False
    rows = [row for row in (text.translate(_SEPARATORS) for text in below.texts) if row]
    return len(rows) > 1 and sorted(map(int, sizes.groups())) == sorted([len(rows), *set(map(len, rows))])


def _with_empty_blanks(lines: Lines) -> list[str]:
    """Only filled cells are marked: a blank is a space, or an empty cell of a spreadsheet."""
    if _SPREADSHEET.search("".join(lines.texts)):
        rows = [[cell.strip(' "') for cell in _SPREADSHEET.split(text)] for text in lines.texts]
    else:
        rows = [[cell.strip() for cell in text.strip("|").replace("\ufe0f", "")] for text in lines.texts]
    width = max(map(len, rows))
    check_size(width, len(rows))
    if any(len(cell) > 1 for row in rows for cell in row):
        raise PuzzleError("each cell of the picture must be one character")
    return ["".join(FILLED if cell else BLANK for cell in row).ljust(width, BLANK) for row in rows]


def _key(lines: Lines) -> tuple[dict[int, str], tuple[str, ...]]:
    cells = "".join(lines.texts)
    used = sorted(set(cells), key=lambda char: -cells.count(char))
    letters = sorted(set(used) - {BLANK}, key=COLOR_SYMBOLS.find)
    if set(used) <= set(BLANK + COLOR_SYMBOLS) and letters and "x" not in letters[:1]:
        symbols = symbols_for(len(letters))[1:]
        return dict(zip(map(ord, letters), symbols, strict=True)), SPARE_SHADES[: len(letters)]
    blank, fill = (next((char for char in used if char in chars), "") for chars in (_BLANKS, _FILLS))
    key = {blank: BLANK, fill: FILLED, fill.swapcase(): FILLED}
    for row, line in zip(*lines, strict=True):
        if strange := set(row) - set(key):
            raise LineError(
                f"{min(strange)!r} is neither blank ({blank or '.'}) nor filled ({fill or '#'})", line
            )
    return {ord(char): symbol for char, symbol in key.items() if char}, SPARE_SHADES[:1]
