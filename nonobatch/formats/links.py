"""Puzzles on one line, any number to a file: game IDs of Simon Tatham's Pattern, and puzz.link URLs."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from nonobatch.errors import PuzzleError
from nonobatch.formats.clues import BLOTTED, PADDING, parse_clue
from nonobatch.formats.document import Document, checked_text
from nonobatch.formats.found import Found, attempt, excerpt
from nonobatch.formats.limits import check_size
from nonobatch.puzzle import BLANK, FILLED, MAX_SIDE, UNKNOWN, Clue, Grid, Puzzle

NEWLINES = re.compile(r"\n+")

_PATTERN = re.compile(r"(?:\S*?#)?([0-9]{1,9})x([0-9]{1,9})([:#])(.*)", re.I)
_PUZZLINK = re.compile(r"\?nonogram(?:_edit)?/([0-9]{1,9})/([0-9]{1,9})(?:/([^/\s]*))?", re.I)
_SLOTS = re.compile(r"-[0-9a-f]{2}|\+[0-9a-f]{3}|.")
_MEANT_AS_ONE = re.compile(r"[0-9]/|/[0-9]|://|^[0-9]+x[0-9]", re.I)


def read(document: Document) -> Iterator[Found]:
    """Headings and comments may stand between the puzzles."""
    for line, _, text in document.sections(NEWLINES):
        text = text and unquote(text.strip(PADDING))
        if text is None or (not text.startswith("#") and _MEANT_AS_ONE.search(text)) or _PATTERN.match(text):
            yield attempt(line, _parse, text)


def _parse(text: str | None) -> Found:
    text = checked_text(text)
    if match := _PUZZLINK.search(text):
        return Found(_puzzlink(int(match[1]), int(match[2]), (match[3] or "").lower()))
    if (match := _PATTERN.match(text)) is None:
        raise PuzzleError(f"{excerpt(text)} is neither a Pattern game ID nor a puzz.link nonogram")
    if match[3] == "#":
        raise PuzzleError("this is a Pattern random seed, which holds no clues; copy the game ID instead")
    return Found(_pattern(int(match[1]), int(match[2]), match[4]))


def _pattern(width: int, height: int, body: str) -> Puzzle:
    check_size(width, height)
    fields, _, letters = body.partition(",")
    if (count := fields.count("/") + 1) != width + height:
        raise PuzzleError(f"a {width}x{height} game ID needs {width + height} clues but has {count}")
    clues = tuple(parse_clue(field.replace(".", " ")) for field in fields.split("/"))
    return Puzzle(clues[width:], clues[:width], givens=_givens(letters, width, height) if letters else None)


def _givens(letters: str, width: int, height: int) -> Grid:
    """A letter skips 0 to 24 cells and fixes the next, filled if it is a capital; `z` only skips 25."""
    size, pieces, covered = width * height, [], 0
    for letter in letters:
        if not (letter.isascii() and letter.isalpha()):
            raise PuzzleError(f"{letter!r} among the given cells is not a letter")
        skipped = ord(letter.lower()) - ord("a")
        if covered >= size or covered + skipped > size:
            raise PuzzleError("the given cells run past the end of the grid")
        fixes = skipped < 25 and covered + skipped < size
        pieces.append(UNKNOWN * skipped + (FILLED if letter.isupper() else BLANK) * fixes)
        covered += skipped + fixes
    if covered < size:
        raise PuzzleError(f"the given cells cover {covered} of the grid's {size}")
    cells = "".join(pieces)
    return tuple(cells[start : start + width] for start in range(0, size, width))


def _puzzlink(width: int, height: int, body: str) -> Puzzle:
    """Each line has slots for the most blocks that it could hold, and fills them from its last block."""
    check_size(width, height)
    down, across = (height + 1) // 2, (width + 1) // 2
    size = width * down + height * across
    slots: list[int] = []
    for token in (match[0] for match in _SLOTS.finditer(body)):
        if "g" <= token <= "z":
            slots += [0] * (ord(token) - ord("f"))
        elif token == ".":
            raise PuzzleError(BLOTTED)
        elif len(token) > 1 or token in "0123456789abcdef":
            slots.append(int(token.lstrip("+-"), 16))
        else:
            raise PuzzleError(f"{token!r} has no meaning in a puzz.link URL")
        if len(slots) > size and (slots[-1] or len(slots) > size + MAX_SIDE):
            raise PuzzleError(f"the URL holds more clues than a {width}x{height} grid has room for")
    return Puzzle(_lines(slots[width * down :], height, across), _lines(slots, width, down))


def _lines(slots: list[int], count: int, each: int) -> tuple[Clue, ...]:
    return tuple(tuple(filter(None, slots[line * each : (line + 1) * each]))[::-1] for line in range(count))
