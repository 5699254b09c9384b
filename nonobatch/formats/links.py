"""Puzzles on one line, any number to a file: game IDs of Simon Tatham's Pattern, and puzz.link URLs."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from nonobatch.errors import PuzzleError
from nonobatch.formats.clues import BLOTTED, PADDING, Lines, parse_clue
from nonobatch.formats.document import Document, checked_text
from nonobatch.formats.found import Found, attempt, excerpt
from nonobatch.formats.leftovers import LINK, first_leftover, is_data, leftover
from nonobatch.formats.limits import check_size
from nonobatch.puzzle import BLANK, FILLED, UNKNOWN, Clue, Grid, Puzzle, rows_of

SAVE_FILE = re.compile(r"^[ \t]*SAVEFILE:[0-9]+:Simon", re.I | re.M)

_LONGEST_WRAPPED = 20_000  # characters, since a wrapped link is parsed again for each line that it gains
_NEWLINES = re.compile(r"\n+")
_PATTERN = re.compile(r"(?:\S*?#)?([0-9]{1,9})x([0-9]{1,9})([:#])(.*)", re.I)
# Between the name and the sizes may stand a variant, `v:`, and the player's options.
_PUZZLINK = re.compile(
    r"\?nonogram(?:_[a-z]+)?/(?:[a-z][^/\s]*/)*([0-9]{1,9})/([0-9]{1,9})(?:/([^/\s,;)\]<>\"'&]*))?", re.I
)
_NEXT_LINK = re.compile(
    r"(?<=\S)(?=https?://)|(?<=[\s,;\"'])(?=[^\s,;\"']*\?nonogram|(?:[^\s,;\"']*#)?[0-9]+x[0-9]+:)", re.I
)
_CARRIES_ON = re.compile(r"(?!.*[0-9]x[0-9]+[:#])(?=.*[0-9]|.{1,3}$)[0-9a-z./+-]+", re.I)
_SLOTS = re.compile(r"-[0-9a-f]{2}|\+[0-9a-f]{3}|.")
_MEANT_AS_ONE = re.compile(r"[0-9]/|/[0-9]|://|^[0-9]+x[0-9]|\?nonogram", re.I)
_GAME_ID = re.compile(
    r"(?<![0-9])[0-9]++x[0-9]++:(?:[0-9.]*+/)++(?:[0-9]++(?:\.[0-9]++)*+)?(?:,[a-z]++)?", re.I
)
_RECORD = re.compile(r"\s*([A-Z]+) *:[0-9]+:(.*?)\s*", re.I)


class _CutShort(PuzzleError):
    pass


def read(document: Document) -> Iterator[Found]:
    """Headings and comments may stand between the puzzles."""
    prose: dict[int, str] = {}
    for line, text in _unwrapped(document):
        if text is None:
            yield attempt(line, _parse, text)
        elif re.search(LINK, text, re.I) or _PATTERN.match(text):
            yield from _all_in(text, line)
        elif not text.startswith("#") and _MEANT_AS_ONE.search(text):
            yield attempt(line, _parse, text)
        elif is_data(text) or (len(text) > 3 and _CARRIES_ON.fullmatch(text) and not text[:4].isalpha()):
            yield leftover(text, line)
        else:
            prose[line] = text
    yield from first_leftover(Lines(list(prose.values()), list(prose)))


def _unwrapped(document: Document) -> Iterator[tuple[int, str | None]]:
    """The lines, with those joined over which a mail program has broken a link."""
    start, held = 0, ""
    for line, _, text in document.sections(_NEWLINES):
        text = text and unquote(text.strip(PADDING))
        if text and _CARRIES_ON.fullmatch(text) and len(held) < _LONGEST_WRAPPED and _is_cut_short(held):
            held += text
            continue
        if held:
            yield start, held
        if text is None:
            yield line, None
        start, held = line, text or ""
    if held:
        yield start, held


def _is_cut_short(text: str) -> bool:
    last = _NEXT_LINK.split(text)[-1]
    try:
        _parse(last)
    except PuzzleError as error:
        return isinstance(error, _CutShort) or ("?nonogram" in last.lower() and not _PUZZLINK.search(last))
    return False


def _all_in(text: str, line: int) -> Iterator[Found]:
    """Each link on a line. Words or a number may introduce it."""
    for piece in filter(None, (piece.strip(PADDING) for piece in _NEXT_LINK.split(text))):
        if "?nonogram" in piece.lower() or _PATTERN.match(piece) or re.search(LINK, piece):
            yield attempt(line, _parse, piece)
            piece = piece[link.end() :] if (link := _PUZZLINK.search(piece)) else ""
            if re.search(r"\A/\w|\?nonogram", piece) or is_data(piece):
                yield leftover(piece, line)
        elif is_data(piece) and len(re.findall("[0-9]+", piece)) > 1:
            yield leftover(piece, line)


def leads_elsewhere(text: str, puzzle: Puzzle) -> bool:
    """Whether a link in the text holds another puzzle than this, or one that cannot be read."""
    text = unquote(text)
    for link in (*_PUZZLINK.finditer(text), *_GAME_ID.finditer(text)):
        try:
            other = _parse(link[0]).puzzle
        except PuzzleError:
            if link[0].count("/") > 2:  # fewer may be a size and a date
                return True
        else:
            if other and (other.rows, other.columns) != (puzzle.rows, puzzle.columns):
                return True
            if other and other.givens not in (None, puzzle.givens):
                return True
    return False


def read_save_file(document: Document) -> Iterator[Found]:
    """Pattern's saved games. The moves are a player's progress, and no part of the puzzle."""
    games: list[tuple[int, dict[str, str]]] = []
    for line, text in enumerate(document.text().split("\n"), 1):
        if (record := _RECORD.fullmatch(text)) is None:
            yield from [leftover(text, line)] if is_data(text) else []
            continue
        key, value = record[1].upper(), record[2]
        if key == "SAVEFILE" or not games or (key == "DESC" and key in games[-1][1]):
            games.append((line, {}))
        games[-1][1][key] = value
    for line, records in games:
        yield attempt(line, _saved_game, records)


def _saved_game(records: dict[str, str]) -> Found:
    if (game := records.get("GAME", "Pattern")).lower() != "pattern":
        raise PuzzleError(f"this is a saved game of {excerpt(game)}, not of Pattern")
    if "DESC" not in records or not (size := records.get("CPARAMS") or records.get("PARAMS")):
        raise PuzzleError("the saved game lacks its size (PARAMS) or its clues (DESC)")
    return _parse(f"{size}:{records['DESC']}")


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
        problem = f"a {width}x{height} game ID needs {width + height} clues but has {count}"
        raise (_CutShort if count < width + height else PuzzleError)(problem)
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
    return rows_of("".join(pieces), width)


def _puzzlink(width: int, height: int, body: str) -> Puzzle:
    """Each line has slots for the most blocks that it could hold, and fills them from its last block."""
    check_size(width, height)
    down, across = (height + 1) // 2, (width + 1) // 2
    size = width * down + height * across
    slots: list[int] = []
    for token in (match[0] for match in _SLOTS.finditer(body)):
        if "g" <= token <= "z":
            slots += [0] * (ord(token) - ord("f"))
        elif token == "." and len(slots) == size:  # the end of a sentence
            continue
        elif token == ".":
            raise PuzzleError(BLOTTED)
        elif len(token) > 1 or token in "0123456789abcdef":
            slots.append(int(token.lstrip("+-"), 16))
        else:
            raise PuzzleError(f"{token!r} has no meaning in a puzz.link URL")
        if len(slots) > size:
            raise PuzzleError(f"the URL holds more clues than a {width}x{height} grid has room for")
    if len(slots) < size:  # the site writes every slot, even the empty ones at the end
        raise _CutShort(
            f"the link is cut short: it has {len(slots)} of the {size} clue slots of a {width}x{height} grid"
        )
    return Puzzle(_lines(slots[width * down :], height, across), _lines(slots, width, down))


def _lines(slots: list[int], count: int, each: int) -> tuple[Clue, ...]:
    return tuple(tuple(filter(None, slots[line * each : (line + 1) * each]))[::-1] for line in range(count))
