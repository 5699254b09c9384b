"""Steve Simpson's `.non`, with the colour dialects of nonogram-db and nonny, and packs of them."""

import re
from collections.abc import Iterator
from html.entities import html5
from itertools import chain
from string import ascii_lowercase

from nonobatch.errors import PuzzleError
from nonobatch.formats import colors
from nonobatch.formats.clues import PADDING, Lines, fit, is_blank, parse_clue, spell, total, words_of
from nonobatch.formats.clues import parse_length as _length
from nonobatch.formats.colors import BLACK, PLAIN, WHITE, Blocks, Painter
from nonobatch.formats.document import Document, Section, checked_text
from nonobatch.formats.found import Flaw, Found, excerpt, failure
from nonobatch.formats.limits import check_size
from nonobatch.puzzle import BLANK, Clue, Puzzle

_DIVIDER = re.compile(r"^[ \t]*={4,}[ \t,;]*$\n?", re.M)
_UNDERLINED_TITLE = re.compile(r"\s*.+\n={5,}\s")
_KEY_LINE = re.compile(r'\n(?![0-9])[ \t"]*([^\W\d][\w-]*|[#%=]|//)[ \t\xa0:=,;]*(.*)')
_ENTITY = re.compile(r"&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|(\w{1,32}));")
_NEEDS_ENTITY = re.compile(r'&(?=#?\w+;)|["\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]')
_LETTERS = re.compile(r"[0-9][A-Za-z]")

_SIDE = {"rows": "height", "columns": "width"}
_SYNONYMS = {"author": "by", "colour": "color", "cols": "columns"}
_TEXTS = {"title": "title", "by": "author", "copyright": "copyright"}
_KEYS = {*_SIDE, *_SIDE.values(), *_TEXTS, "color", "goal", "saved"}
_COMMENTS = {"#", "%", "//"}


def read(document: Document) -> Iterator[Found]:
    if document.is_whole and "====" not in document.start:
        yield _read_section(Section(1, "", document.start))
        return
    for section in document.sections(_DIVIDER):
        is_heading = not section.divider and _UNDERLINED_TITLE.match(document.start)
        if not is_heading and (section.text is None or section.text.strip()):
            yield _read_section(section)


def _read_section(section: Section) -> Found:
    text = _Text(section.line)
    try:
        text.scan(checked_text(section.text))
        return text.found()
    except PuzzleError as error:
        return failure(error, section.line, text.details.get("title", ""))


class _Text:
    """One puzzle's text. A line that starts with a word is a key; the lines up to the next are its body."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.details: dict[str, str] = {}
        self.sizes: dict[str, int] = {}
        self.sections: dict[str, tuple[int, list[str]]] = {}
        self.ended_by: dict[str, Flaw] = {}  # an unknown key that may be a mistyped clue or section
        self.shades: dict[str, str | None] = {PLAIN: BLACK}
        self.symbols: dict[str, str] = {}
        self.goal: list[str] = []
        self.goal_line = 0

    def scan(self, text: str) -> None:
        parts = _KEY_LINE.split("\n" + text)
        names = self._color_names(parts[1::3], parts[2::3])
        line, within = self.line + parts[0].count("\n"), ""
        for word, value, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            key = word.lower()
            key = _SYNONYMS.get(key, key)
            if within in _SIDE and key in names:
                self.sections[within][1].append(f"\n{word} {value}{body}")
            elif within in _SIDE and key in _COMMENTS:
                self.sections[within][1].append(f"\n#{body}")
            elif within == "goal" and key not in _KEYS and self._goal_is_open():
                self.goal += [word, value, body]
            else:
                within = self._take(key, value, body, line, within)
            line += 1 + body.count("\n")

    def _color_names(self, words: list[str], values: list[str]) -> set[str]:
        """In nonny's dialect these open clue lines, where they are not keys."""
        pairs = zip(words, values, strict=True)
        names = {
            value.split()[0].lower() for word, value in pairs if word[:4].lower() == "colo" and value.strip()
        }
        return (names | {"black"}) - _KEYS

    def _goal_is_open(self) -> bool:
        if (text := "".join(self.goal)).count('"'):
            return text.count('"') == 1
        return (
            len("".join(text.split()))
            < self.sizes.get("width", 0) * self.sizes.get("height", 0)
            > len(self.goal) / 3
        )

    def _take(self, key: str, value: str, body: str, line: int, within: str) -> str:
        """Note one key. Returns the key that the following lines belong to."""
        if key in _SIDE and (not value or value.strip(PADDING + ":").isdigit() or is_blank(value)):
            return self._open_section(key, value.strip(PADDING + ":"), body, line)
        if key == "goal":
            self.goal, self.goal_line = [value, body], line
        elif key in ("width", "height"):
            self._set_size(key, value.strip(PADDING), line)
        elif key in _TEXTS:
            self.details[_TEXTS[key]] = _unquote(value)
        elif key == "color":
            self._declare_color(value, line)
        elif key != "saved" and within in _SIDE:
            self.ended_by[within] = Flaw(f"{excerpt(f'{key} {value}')} is not a clue", line)
        if body and key not in ("goal", "saved") and (self.sections or key not in _KEYS):
            self._refuse_stray_clues(key, value, Lines.of(body, line))
        return key

    def _refuse_stray_clues(self, key: str, value: str, body: Lines) -> None:
        if any(text.strip(PADDING)[:1].isdigit() for text in body.texts):
            from difflib import get_close_matches

            if meant := get_close_matches(key, set(_SIDE) - set(self.sections), 1):
                raise Flaw(f"{excerpt(key)} is not a section: did you mean {meant[0]!r}?", body.numbers[0])
            if self.sections or self.sizes:
                raise Flaw(f"{excerpt(f'{key} {value}')} is not a clue, `rows` or `columns`", body.numbers[0])

    def _open_section(self, key: str, count: str, body: str, line: int) -> str:
        if count:
            self._set_size(_SIDE[key], count, line)
            if is_blank(body.replace("\n", "")):
                return ""
        if key in self.sections:
            raise Flaw(
                f"a second `{key}` section; puzzles in one file need a line of ==== between them", line
            )
        self.sections[key] = (line, [body])
        return key

    def _set_size(self, side: str, value: str, line: int) -> None:
        if not (value.isascii() and value.isdigit() and len(value) < 10):
            raise Flaw(f"the {side} must be a whole number, not {excerpt(value)}", line)
        if self.sizes.setdefault(side, int(value)) != int(value):
            raise Flaw(f"the {side} is given as both {self.sizes[side]} and {value}", line)

    def _declare_color(self, value: str, line: int) -> None:
        words = value.split()
        if len(words) < 2 or (shade := colors.hex_shade(words[1].strip(PADDING))) is None:
            if self.sizes or len(words) > 1:
                raise Flaw(f"expected a colour such as `color a #cc0000`, not {excerpt(value)}", line)
            return
        name = words[0] if len(words[0]) == 1 else words[0].lower()
        self.shades[name] = shade
        self.symbols[words[2][0] if len(words) > 2 and len(name) > 1 else name] = name

    def found(self) -> Found:
        for key in (*_SIDE, *_SIDE.values()):
            if key not in self.sections and key not in self.sizes:
                raise PuzzleError(f"there is no `{key}` line")
        width, height = self.sizes["width"], self.sizes["height"]
        check_size(width, height)
        (rows, row_doubt), (columns, column_doubt) = self._clue_lines("rows"), self._clue_lines("columns")
        painter, key = None, colors.BLACK_AND_WHITE
        if len(self.shades) == 1 and (plain := _plain_clues(rows, columns)):
            pass
        else:
            painter, key = self._paint(rows, columns)
        goal, warning = None, ""
        if self.goal:
            cells = "".join("".join(self.goal).replace('"', "").split()).strip(",;")
            goal, warning = colors.goal_of(cells, key, width, height)
        if painter is None:
            assert plain is not None
            puzzle = Puzzle(*plain, None, None, (BLACK,), WHITE, None, goal, **self.details)
        else:
            puzzle = painter.puzzle(
                goal=goal, background=self.shades.get("background", WHITE), **self.details
            )
        if doubt := row_doubt or column_doubt:
            spells_empty_clues = any(text.strip() == "0" for text in chain(rows.texts, columns.texts))
            if spells_empty_clues or total(puzzle.rows) != total(puzzle.columns):
                raise doubt
        return Found(puzzle, warning, self.goal_line)

    def _clue_lines(self, key: str) -> tuple[Lines, Flaw | None]:
        line, pieces = self.sections[key]
        size, body = self.sizes[_SIDE[key]], "".join(pieces)[1:]
        texts = body.rstrip("\n").split("\n")
        if (
            len(texts) == size
            and "#" not in body
            and all(text.strip(PADDING) for text in (texts[0], texts[-1]))
        ):
            return Lines(texts, range(line + 1, line + 1 + size)), None
        lines = Lines.of(body, line + 1)
        lines = lines.pick(
            [place for place, text in enumerate(lines.texts) if text != "#"] if pieces[0] or body else []
        )
        try:
            return fit(lines, size, f"`{key}` ({_SIDE[key]} {size})", line)
        except Flaw:
            if key in self.ended_by and len(lines.filled()) == len(lines.texts) < size:
                raise self.ended_by[key] from None
            raise

    def _paint(self, rows: Lines, columns: Lines) -> tuple[Painter, dict[str, str]]:
        """The colours, and what each character of the goal stands for."""
        painter = Painter(self._blocks(rows), self._blocks(columns), self.shades)
        self._refuse_stray_letters(rows, columns)
        names = {
            "1": self._plain_name(),
            **{char: self._name(char) for char in "".join(self.goal) if char.isalpha()},
        }
        key = {char: painter.symbol(name) or "" for char, name in (names | self.symbols).items()}
        if len(painter.palette) == 1:
            key["1"] = "#"
        return painter, {"0": BLANK, ".": BLANK} | key

    def _refuse_stray_letters(self, rows: Lines, columns: Lines) -> None:
        """An undeclared letter that only one direction uses is a slip such as `1O`, not a colour."""
        for these, those in ((rows, columns), (columns, rows)):
            known = {name for blocks in self._blocks(those) for _, name in blocks} | set(self.shades)
            for blocks, text, line in zip(self._blocks(these), *these, strict=True):
                if stray := [name for _, name in blocks if name not in known]:
                    raise Flaw(
                        f"{stray[0]!r} in {excerpt(text)} is neither a digit nor a declared colour", line
                    )

    def _plain_name(self) -> str:
        return "black" if "black" in self.shades else PLAIN

    def _name(self, word: str) -> str:
        if word == PLAIN or word.lower() == "black":
            return self._plain_name()
        if word in self.shades:
            return word
        return word.upper() if word.upper() in self.shades else word.lower()

    def _blocks(self, lines: Lines) -> list[Blocks]:
        clues = []
        for text, line in zip(*lines, strict=True):
            try:
                blocks = (
                    colors.suffixed_blocks(text)
                    if _LETTERS.search(text) and text.strip(PADDING)[0].isdigit()
                    else self._prefixed(text)
                )
            except PuzzleError as error:
                raise Flaw(str(error), line) from None
            clues.append([(length, self._name(name)) for length, name in blocks])
        return clues

    def _prefixed(self, text: str) -> Blocks:
        """nonny's clue: a name colours the counts after it."""
        blocks, name = [], PLAIN
        for word in words_of(text.replace(":", " ")):
            if not word[0].isdigit() and self._name(word) in self.shades:
                name = word
            else:
                blocks.append((_length(word), name))
        return colors.without_empty(blocks)


def _plain_clues(rows: Lines, columns: Lines) -> tuple[tuple[Clue, ...], tuple[Clue, ...]] | None:
    try:
        return tuple(map(parse_clue, rows.texts)), tuple(map(parse_clue, columns.texts))
    except PuzzleError:
        return None


def _quote(text: str) -> str:
    return '"' + _NEEDS_ENTITY.sub(lambda match: f"&#{ord(match[0])};", text) + '"'


def _unquote(value: str) -> str:
    value = value.strip()
    if value.startswith('"') and (quoted := value.rstrip(",;\t ")).endswith('"') and len(quoted) > 1:
        value = quoted[1:-1]
    return _ENTITY.sub(_decode_entity, value) if "&" in value else value


def _decode_entity(match: re.Match[str]) -> str:
    if match[3]:
        return html5.get(match[3] + ";", match[0])
    code = int(match[1]) if match[1] else int(match[2], 16)
    return chr(code) if code < 0xD800 or 0xDFFF < code < 0x110000 else "\ufffd"


def dumps(puzzle: Puzzle) -> str:
    """nonogram-db's dialect where it can hold the colours, and nonny's where it cannot."""
    lines = [f"{key} {_quote(text)}" for key, field in _TEXTS.items() if (text := getattr(puzzle, field))]
    lines += [f"width {puzzle.width}", f"height {puzzle.height}"]
    declarations, clues, cells = _spell_clues(puzzle)
    lines += [*declarations, "", "rows", *clues[: puzzle.height], "", "columns", *clues[puzzle.height :]]
    if puzzle.goal is not None:
        goal = "".join(puzzle.goal).translate(str.maketrans(puzzle.symbols, cells))
        lines += ["", f'goal "{goal}"']
    return "\n".join(lines) + "\n"


def _spell_clues(puzzle: Puzzle) -> tuple[list[str], list[str], str]:
    """The `color` lines, each clue, and the goal's character for each value."""
    if puzzle.palette == (BLACK,) and puzzle.background == WHITE:
        return [], [spell(clue, ",") for clue in puzzle.clues], "01"
    if puzzle.colors <= len(ascii_lowercase) and puzzle.background == WHITE:
        cells, block, separator = "0" + ascii_lowercase[: puzzle.colors], "{0}{1}", ","
        declarations = [
            f"color {cell} {shade}" for cell, shade in zip(cells[1:], puzzle.palette, strict=True)
        ]
    else:
        cells, block, separator = "0" + puzzle.symbols[1:].replace("#", "a"), "c{2} {0}", " "
        declarations = [
            f"color c{color} {shade[1:]} {cells[color]}" for color, shade in enumerate(puzzle.palette, 1)
        ]
        declarations.append(f"color background {puzzle.background[1:]}")
    clues = [
        separator.join(block.format(length, cells[color], color) for length, color in zip(*line, strict=True))
        or "0"
        for line in zip(puzzle.clues, puzzle.clue_colors, strict=True)
    ]
    return declarations, clues, cells
