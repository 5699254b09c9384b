"""Steve Simpson's `.non`, with the colour dialects of nonogram-db and nonny, and packs of them."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from string import ascii_letters
from typing import Any

from nonobatch.errors import PuzzleError
from nonobatch.formats import metadata
from nonobatch.formats.clues import PADDING, Lines, fit, is_blank, parse_clue, parse_length, total, words_of
from nonobatch.formats.colors import (
    BLACK,
    BLACK_AND_WHITE,
    PLAIN,
    WHITE,
    Blocks,
    Palette,
    any_shade,
    goal_of,
    suffixed_block,
    without_empty,
)
from nonobatch.formats.document import Document, Section, checked_text
from nonobatch.formats.entry import Details
from nonobatch.formats.found import Found, LineError, excerpt, failure
from nonobatch.formats.leftovers import LINK, first_leftover
from nonobatch.formats.limits import MAX_LINES, check_size
from nonobatch.puzzle import BLANK, FILLED, MAX_SIDE, Clue, Grid, Puzzle, unchecked_puzzle

_DIVIDER = re.compile(r"^[ \t]*={4,}[ \t,;]*$\n?", re.M)
_UNDERLINED_TITLE = re.compile(r"\s*.+\n={5,}\s")
_KEY_LINE = re.compile(r'\n(?![0-9])[ \t"]*([^\W\d][\w-]*|[#%=]|//|```)[ \t\xa0:=,;]*(.*)')

_TIDY = re.compile(
    r'(?:title "(?P<title>[^"&\n]*+)"\n)?(?:by "(?P<author>[^"&\n]*+)"\n)?'
    r'(?:copyright "(?P<copyright>[^"&\n]*+)"\n)?'
    r"width (?P<width>[0-9]{1,3})\nheight (?P<height>[0-9]{1,3})\n++"
    r"rows\n(?P<rows>[0-9,\n]++)(?<=\n)columns\n(?P<columns>[0-9,\n]++)(?<=\n)"
    r'(?:goal "(?P<goal>[01]++)"\n*+)?'
)

_SIDE = {"rows": "height", "columns": "width"}
_SYNONYMS = {"author": "by", "colour": "color", "cols": "columns"}
TEXTS = {"title": "title", "by": "author", "copyright": "copyright"}
_KEYS = {*_SIDE, *_SIDE.values(), *TEXTS, "color", "goal", "saved"}
NOTES = ("id", "catalogue", "license")  # keys of the metadata that are written on lines of their own
# What an unknown key may not hold: a list of numbers, a picture or a link.
_UNKNOWN_DATA = re.compile(
    rf"""\A(?:[\s,;"\[\]()]*+[0-9]{{1,3}}\b){{3}}|\A"?(?=.*[.#?])[.#?01]{{4,}}"?\Z|\|[0-9 ]*\||{LINK}""", re.I
)
_COMMENTS = {"#", "%", "//", "```"}


def read(document: Document) -> Iterator[Found]:
    # A search for one character is far quicker than one for four.
    if document.is_whole and ("=" not in (text := document.start) or "====" not in text):
        return iter(_read_section(Section(1, "", text)))
    return _read_pack(document)


def _read_pack(document: Document) -> Iterator[Found]:
    for section in document.sections(_DIVIDER):
        is_heading = not section.divider and _UNDERLINED_TITLE.match(document.start)
        if is_heading:
            yield from first_leftover(Lines.of(section.text or ""))
        elif section.text is None or section.text.strip():
            yield from _read_section(section)


def _read_section(section: Section) -> list[Found]:
    if section.text and (found := _read_tidy(section.text, section.line)):
        return [found]
    text = _Text(section.line)
    try:
        text.scan(checked_text(section.text))
        credit = Details(author=text.details.get("author", ""))
        return [text.found(), *(stray._replace(details=credit) for stray in first_leftover(*text.unused))]
    except PuzzleError as error:
        text.details["metadata"], _ = metadata.gather(text.own)
        return [failure(error, section.line, Details(**text.details))]


def _read_tidy(text: str, line: int) -> Found | None:
    """The plain form that programs write, in one step. Anything else, or any fault, is left to `_Text`."""
    if len(text) > MAX_LINES or (match := _TIDY.fullmatch(text)) is None:
        return None
    title, author, copyright, width, height, row_text, column_text, cells = match.groups("")
    rows, columns = row_text.split(), column_text.split()
    if len(rows) != int(height) or len(columns) != int(width) or ",\n" in text or not (rows and columns):
        return None
    try:
        clues = tuple(map(parse_clue, rows)), tuple(map(parse_clue, columns))
    except PuzzleError:
        return None
    goal, warning = goal_of(cells, BLACK_AND_WHITE, len(columns), len(rows)) if cells else (None, "")
    puzzle = unchecked_puzzle(
        rows=clues[0], columns=clues[1], goal=goal, title=title, author=author, copyright=copyright
    )
    return Found(puzzle, warning, line + text.count("\n", 0, match.start("goal")) if cells else 0)


class _Text:
    """One puzzle's text. A line that starts with a word is a key; the lines up to the next are its body."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.details: dict[str, Any] = {}
        self.own: list[tuple[str, str]] = []
        self.sizes: dict[str, int] = {}
        self.sections: dict[str, tuple[int, list[str]]] = {}
        self.ended_by: dict[str, LineError] = {}  # an unknown key that may be a mistyped clue or section
        self.inks = _Inks()
        self.goal: list[str] = []
        self.goal_line = 0
        self.unused: list[Lines] = []  # must be prose

    def scan(self, text: str) -> None:
        """It reads on after a fault, since the title and the author may stand below it."""
        parts = _KEY_LINE.split("\n" + text)
        fault = None
        line, within = self.line + parts[0].count("\n"), ""
        self.unused.append(Lines.of(parts[0], self.line - 1))
        for word, value, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            key = word.lower()
            key = _SYNONYMS.get(key, key)
            if within in _SIDE and key not in _KEYS and self.inks.is_name(key):
                self.sections[within][1].append(f"\n{word} {value}{body}")
            elif within in _SIDE and key in _COMMENTS:
                self.sections[within][1].append(f"\n#{body}")
            elif within == "goal" and key not in _KEYS and self._goal_is_open():
                self.goal += [word, value, body]
            else:
                try:
                    within = self._take(key, value, body, line, within)
                except PuzzleError as error:
                    fault, within = fault or error, ""
                if key not in _KEYS and key not in _COMMENTS and _is_a_key_and_value(word, value.strip()):
                    self.own.append((key if key in NOTES else word, _unquote(value)))
            line += 1 + body.count("\n")
        if fault:
            raise fault

    def _goal_is_open(self) -> bool:
        """Whether a line of letters carries on a colour goal, which may take a line for each row."""
        if len(self.goal) > 3 * self.sizes.get("height", 0) or len(self.goal) > 3 * MAX_SIDE:
            return False
        if quotes := (text := "".join(self.goal)).count('"'):
            return quotes == 1
        return len("".join(text.split())) < self.sizes.get("width", 0) * self.sizes["height"]

    def _take(self, key: str, value: str, body: str, line: int, within: str) -> str:
        """Note one key. Returns the key that the following lines belong to."""
        if key in _SIDE and (not value or value.strip(PADDING + ":").isdigit() or is_blank(value)):
            return self._open_section(key, value.strip(PADDING + ":"), body, line)
        if key in ("goal", "saved"):
            body = self._within_picture(value, body, line)
        elif body:
            self.unused.append(Lines.of(body, line))
        if key not in {*_KEYS, *_COMMENTS} - {*_SIDE} and not (key == metadata.KEY and value[:1] == "{"):
            self.unused.append(Lines([_data_in(key, value)], [line]))
        if key == "goal" and self.goal and self.goal != [value, body]:
            self.unused.append(Lines([value + body.replace("\n", "")], [line]))
        elif key == "goal":
            self.goal, self.goal_line = [value, body], line
        elif key in ("width", "height"):
            self._set_size(key, value.strip(PADDING), line)
        elif key in TEXTS:
            self.details[TEXTS[key]] = _unquote(value)
        elif key == "color" and (self.sizes or " " in value.strip() or "\t" in value.strip()):
            self.inks.declare(value, line)
        elif key != "saved" and within in _SIDE:
            self.ended_by[within] = LineError(f"{excerpt(f'{key} {value}')} is not a clue", line)
        if body and key not in ("goal", "saved") and (self.sections or key not in _KEYS):
            self._refuse_stray_clues(key, value, Lines.of(body, line))
        return key

    def _within_picture(self, value: str, body: str, line: int) -> str:
        """The part of the body up to the closing quote, or with no quotes up to the grid's last cell."""
        size = self.sizes.get("width", MAX_SIDE) * self.sizes.get("height", MAX_SIDE)
        lines = Lines.of(value + body, line)
        quotes = cells = 0
        for place, text in enumerate(lines.texts):
            quotes, cells = quotes + text.count('"'), cells + len("".join(text.replace('"', "").split()))
            if quotes > 1 or cells >= size:
                self.unused.append(lines.cut(place + 1))
                return "\n".join(["", *lines.texts[1 : place + 1]])
        return body

    def _refuse_stray_clues(self, key: str, value: str, body: Lines) -> None:
        if any(text.strip(PADDING)[:1].isdigit() for text in body.texts):
            from difflib import get_close_matches

            if meant := get_close_matches(key, set(_SIDE) - set(self.sections), 1):
                raise LineError(
                    f"{excerpt(key)} is not a section: did you mean {meant[0]!r}?", body.numbers[0]
                )
            if self.sections or self.sizes:
                raise LineError(
                    f"{excerpt(f'{key} {value}')} is neither a clue nor `rows` or `columns`", body.numbers[0]
                )

    def _open_section(self, key: str, count: str, body: str, line: int) -> str:
        if count:
            self._set_size(_SIDE[key], count, line)
            if is_blank(body.replace("\n", "")):
                return ""
        if key in self.sections:
            raise LineError(
                f"a second `{key}` section; puzzles in one file need a line of ==== between them", line
            )
        self.sections[key] = (line, [body])
        return key

    def _set_size(self, side: str, value: str, line: int) -> None:
        if not (value.isascii() and value.isdigit() and len(value) < 10):
            raise LineError(f"the {side} must be a whole number, not {excerpt(value)}", line)
        if self.sizes.setdefault(side, int(value)) != int(value):
            raise LineError(f"the {side} is given as both {self.sizes[side]} and {value}", line)

    def found(self) -> Found:
        from nonobatch.formats.unread import unread_key  # slow to load, and tidy files never need it

        for key in ("rows", "columns", "width", "height"):
            if key not in self.sections and key not in self.sizes:
                raise PuzzleError(f"there is no `{key}` line")
        check_size(self.sizes["width"], self.sizes["height"])
        (rows, row_doubt), (columns, column_doubt) = self._clue_lines("rows"), self._clue_lines("columns")
        self.details["metadata"], excess = metadata.gather(self.own)
        if not self.inks.shades and (clues := _plain_clues(rows, columns)):
            goal, warning = self._goal(BLACK_AND_WHITE)
            puzzle = Puzzle(*clues, goal=goal, **self.details)
        else:
            palette = self.inks.palette(rows, columns)
            goal, warning = self._goal(self.inks.goal_key(palette))
            puzzle = palette.puzzle(goal=goal, background=self.inks.background, **self.details)
        if doubt := row_doubt or column_doubt:
            spells_empty_clues = any(text.strip() == "0" for text in chain(rows.texts, columns.texts))
            if spells_empty_clues or total(puzzle.rows) != total(puzzle.columns):
                raise doubt
        # Data that is left over in any other way already gets a row.
        unread = unread_key(self.own, puzzle)
        is_reported = unread and any(first_leftover(*self.unused))
        return Found(
            puzzle, metadata.joined(warning, excess), self.goal_line, unread="" if is_reported else unread
        )

    def _goal(self, key: Mapping[str, str | None]) -> tuple[Grid | None, str]:
        if not self.goal:
            return None, ""
        cells = "".join("".join(self.goal).replace('"', "").split()).strip(",;")
        return goal_of(cells, key, self.sizes["width"], self.sizes["height"])

    def _clue_lines(self, key: str) -> tuple[Lines, LineError | None]:
        line, pieces = self.sections[key]
        size, body = self.sizes[_SIDE[key]], "".join(pieces)[1:]
        texts = body.rstrip("\n").split("\n")
        if (
            len(texts) == size
            and "#" not in body
            and all(text.strip(PADDING) for text in (texts[0], texts[-1]))
        ):
            return Lines(texts, range(line + 1, line + 1 + size)), None
        lines = Lines.of(body, line + 1).where(lambda text: text != "#" and (pieces[0] or body))
        try:
            return fit(lines, size, f"`{key}` ({_SIDE[key]} {size})", line)
        except LineError:
            if key in self.ended_by and len(lines.filled()) == len(lines.texts) < size:
                raise self.ended_by[key] from None
            raise


def _plain_clues(rows: Lines, columns: Lines) -> tuple[tuple[Clue, ...], tuple[Clue, ...]] | None:
    try:
        return tuple(map(parse_clue, rows.texts)), tuple(map(parse_clue, columns.texts))
    except PuzzleError:
        return None


def _data_in(key: str, value: str) -> str:
    """What of an unknown key's line may be data: its value, or all of it if the key is no word."""
    if _UNKNOWN_DATA.search(value):
        return value
    return f"{key.upper()} {value}" if len(key) > 1 or value else ""


def _is_a_key_and_value(word: str, value: str) -> bool:
    """As opposed to a line of prose."""
    if not (value and word[0].isalpha()):
        return False
    is_quoted = value.startswith('"') and value.rstrip(",;\t ").endswith('"')
    return is_quoted or word.lower() in (*NOTES, metadata.KEY) or (word.islower() and " " not in value)


def _unquote(value: str) -> str:
    value = value.strip()
    if value.startswith('"') and (quoted := value.rstrip(",;\t ")).endswith('"') and len(quoted) > 1:
        value = quoted[1:-1]
    return metadata.unescape(value)


class _Inks:
    """What a file's `color` lines declare."""

    def __init__(self) -> None:
        self.shades: dict[str, str] = {}
        self.background = WHITE
        self._symbols: dict[str, str] = {}

    def declare(self, value: str, line: int) -> None:
        words = [word.rstrip(",;:") for word in value.split(None, 3)]
        if len(words) < 2 or (shade := any_shade(words[1].strip(PADDING))) is None:
            raise LineError(f"expected a colour such as `color a #cc0000`, not {excerpt(value)}", line)
        name = words[0] if len(words[0]) == 1 else words[0].lower()
        if name == "background":
            self.background = shade
            return
        self.shades[name] = shade
        if len(name) > 1 and words[2:] and words[2]:
            self._symbols[words[2][0]] = name

    def is_name(self, word: str) -> bool:
        name = self._name(word)
        return name == PLAIN or name in self.shades

    def palette(self, rows: Lines, columns: Lines) -> Palette:
        row_blocks, column_blocks = list(rows.parsed(self._clue)), list(columns.parsed(self._clue))
        self._refuse_stray_letters(rows, row_blocks, column_blocks)
        self._refuse_stray_letters(columns, column_blocks, row_blocks)
        return Palette(row_blocks, column_blocks, {PLAIN: BLACK} | self.shades)

    def goal_key(self, palette: Palette) -> dict[str, str | None]:
        """What each character of the goal stands for."""
        names = {letter: self._name(letter) for letter in ascii_letters} | {"1": self._name(PLAIN)}
        key = {char: palette.symbol(name) for char, name in (names | self._symbols).items()}
        if len(palette.shades) == 1:
            key["1"] = FILLED
        return {"0": BLANK, ".": BLANK} | key

    def _refuse_stray_letters(self, lines: Lines, clues: list[Blocks], crossing: list[Blocks]) -> None:
        """An undeclared letter that only one direction uses is a slip such as `1O`, not a colour."""
        known = {PLAIN, *self.shades, *(name for blocks in crossing for _, name in blocks)}
        for blocks, text, line in zip(clues, *lines, strict=True):
            if stray := [name for _, name in blocks if name not in known]:
                raise LineError(
                    f"{stray[0]!r} in {excerpt(text)} is neither a digit nor a declared colour", line
                )

    def _name(self, word: str) -> str:
        """Letter case matters only between two letters that are both declared."""
        if word == PLAIN or word.lower() == "black":
            return "black" if "black" in self.shades else PLAIN
        if word in self.shades:
            return word
        return word.upper() if word.upper() in self.shades else word.lower()

    def _clue(self, text: str) -> Blocks:
        blocks, name = [], PLAIN
        for word in words_of(text.replace(":", " ")):
            if self.is_name(word):
                name = word
            elif word[-1] in ascii_letters:
                length, letter = suffixed_block(word)
                blocks.append((length, self._name(letter)))
            else:
                blocks.append((parse_length(word), self._name(name)))
        return without_empty(blocks)
