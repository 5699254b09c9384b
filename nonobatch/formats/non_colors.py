"""The colour dialects of `.non`: nonogram-db's `2a,1b` and nonny's `red 2 blue 1`."""

from string import ascii_letters

from nonobatch.formats.clues import PADDING, Lines, parse_length, words_of
from nonobatch.formats.colors import (
    BLACK,
    PLAIN,
    WHITE,
    Blocks,
    Palette,
    any_shade,
    suffixed_block,
    without_empty,
)
from nonobatch.formats.found import LineError, excerpt
from nonobatch.puzzle import BLANK, FILLED


class Inks:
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
