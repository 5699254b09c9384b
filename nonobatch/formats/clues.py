"""Clue lines as people type them, and how a list of them fits a declared size."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple, TypeVar

from nonobatch.errors import PuzzleError
from nonobatch.formats.found import LineError, excerpt
from nonobatch.puzzle import MAX_SIDE, Clue
from nonobatch.text import counted

T = TypeVar("T")

BLOTTED = "blotted clues (blocks of hidden length) are unsupported"
TRIDDLER = "triddlers (grids of triangles) are unsupported"
TRIANOGRAM = "trianograms (blocks with triangular caps) are unsupported"

PADDING = ' \t,;"\xa0'  # what an editor or a spreadsheet leaves around a line, or on an empty one

# What files call the two lists, as plain keys: in lower case, without `_`, `-` or spaces. Where a file
# has several pairs, the first is read. In the teal solver's form `ver` is the rows.
OUR_CLUE_KEYS = (
    *(("row" + kind, column + kind) for kind in ("clues", "hints") for column in ("column", "col")),
    *(("rows", "columns"), ("rows", "cols"), ("row", "column"), ("row", "col"), ("ver", "hor")),
)
_ROWS, _COLUMNS = ("row", "rows", "horizontal"), ("column", "columns", "col", "cols", "vertical")
_LEFT, _TOP = ("side", "left"), ("top",)  # too common to name clues without a kind
_KINDS = "clues clue hints hint runs blocks block constraints constraint rules rule numbers data"
_PAIRS = list(product(_ROWS + _LEFT, _COLUMNS + _TOP))
CLUE_KEYS = (
    *OUR_CLUE_KEYS,
    *((rows + kind, columns + kind) for kind in _KINDS.split() for rows, columns in _PAIRS),
    ("horizontal", "vertical"),
)
CLUE_NAMES = {  # the same words, as patterns for text
    side: rf"(?:(?:{'|'.join(alone + place)})[ _-]?+(?:{_KINDS.replace(' ', '|')})|{'|'.join(alone)})"
    for side, alone, place in (("rows", _ROWS, _LEFT), ("columns", _COLUMNS, _TOP))
}

_SPACED_EVERY = 5  # clues
_WORD = re.compile(r'[^\s,;"]+')
_MISTYPED = re.compile(r"(?=.*[lIOo])(?:[0-9lIOo]{1,2}+(?:[\s,;]++|\Z))++")
_LENGTHS = {str(length): length for length in range(1, MAX_SIDE + 1)}
_CACHED_CLUES = 1 << 16
_CACHED_TEXT = 64


class _Clues(dict[str, Clue]):
    """Short clues recur, and a look-up costs a tenth of a parse."""

    def __missing__(self, text: str) -> Clue:
        if "," in text and " " not in text:  # as programs write it, which is quicker to split
            words = text.split(",", MAX_SIDE)
        else:
            words = text.replace(",", " ").split(None, MAX_SIDE)
        try:
            clue = tuple(map(_LENGTHS.__getitem__, words))
        except KeyError:
            clue = _untidy_clue(text)
        if len(text) <= _CACHED_TEXT:
            if len(self) >= _CACHED_CLUES:
                self.clear()
            self[text] = clue
        return clue


parse_clue = _Clues().__getitem__


def words_of(text: str) -> list[str]:
    """The words of one clue, whatever separates them."""
    words = []
    for match in _WORD.finditer(unicodedata.normalize("NFKC", text)):
        words.append(match[0])
        if len(words) > 3 * MAX_SIDE:
            raise PuzzleError(f"a clue has more blocks than the longest line ({MAX_SIDE} cells) can hold")
    return words


def parse_length(word: str) -> int:
    if word.isascii() and word.isdigit() and len(word) < 10:
        return int(word)
    if word.startswith("?"):
        raise PuzzleError(BLOTTED)
    raise PuzzleError(f"{excerpt(word)} is not a block length")


def without_padding(lengths: Sequence[int]) -> Clue:
    """Zeros may pad a clue or stand for an empty one. Between blocks, one hides a length."""
    blocks = [place for place, length in enumerate(lengths) if length]
    clue = tuple(lengths[blocks[0] : blocks[-1] + 1]) if blocks else ()
    if 0 in clue:
        raise PuzzleError(f"a 0 stands between two blocks: {BLOTTED}")
    return clue


def _untidy_clue(text: str) -> Clue:
    words = words_of(text)
    return () if words == ["-"] else without_padding([parse_length(word) for word in words])


def is_blank(line: str) -> bool:
    return not line.strip(PADDING).strip()


class Lines(NamedTuple):
    """Lines of a file, with the number of each."""

    texts: Sequence[str]
    numbers: Sequence[int]

    @classmethod
    def of(cls, text: str, first: int = 1) -> "Lines":
        texts = text.split("\n")
        return cls(texts, range(first, first + len(texts)))

    def cut(self, start: int, stop: int | None = None) -> "Lines":
        return Lines(self.texts[start:stop], self.numbers[start:stop])

    def filled(self) -> list[int]:
        """The places of the lines that are not blank."""
        return [place for place, text in enumerate(self.texts) if not is_blank(text)]

    def pick(self, places: Sequence[int]) -> "Lines":
        return Lines([self.texts[place] for place in places], [self.numbers[place] for place in places])

    def tidy(self) -> "Lines":
        return self.pick(self.filled())

    def where(self, is_kept: Callable[[str], object]) -> "Lines":
        return self.pick([place for place, text in enumerate(self.texts) if is_kept(text)])

    def parsed(self, parse: Callable[[str], T]) -> Iterator[T]:
        """A fault is reported with the number of its line."""
        for text, number in zip(*self, strict=True):
            try:
                yield parse(text)
            except PuzzleError as error:
                raise LineError(str(error), number) from None

    def clues(self) -> tuple[Clue, ...]:
        try:
            return tuple(map(parse_clue, self.texts))  # quicker, but it cannot say where a fault is
        except PuzzleError:
            return tuple(self.parsed(parse_clue))


def _is_a_dash(text: str) -> bool:
    return text.strip(PADDING) == "-"


def without_dashes(lines: Lines, size: int) -> Lines:
    """A line with only `-` is an empty clue, unless the stated size leaves no room for any."""
    if "-" not in "".join(lines.texts):
        return lines
    kept = lines.where(lambda text: not _is_a_dash(text))
    return kept if len(kept.filled()) == size else lines


def without_spacers(*lists: Lines) -> Sequence[Lines]:
    """With no stated size, a `-` after every fifth clue and nowhere else is spacing."""
    shapes = ["".join("-" if _is_a_dash(text) else "c" for text in each.tidy().texts) for each in lists]
    groups = [shape.split("-") for shape in shapes]
    above_dashes = [len(group) for each in groups for group in each[:-1]]
    if 2 * above_dashes.count(_SPACED_EVERY) <= len(above_dashes):
        return lists
    if set(above_dashes) != {_SPACED_EVERY} or any(len(each[-1]) > _SPACED_EVERY for each in groups):
        raise PuzzleError(
            "a line with only `-` may be spacing or an empty clue: "
            "write 0 for an empty clue, and `-` after every fifth clue or nowhere"
        )
    return [without_dashes(each, shape.count("c")) for each, shape in zip(lists, shapes, strict=True)]


def is_mistyped(text: str) -> bool:
    """Whether a line is a clue but for letters that look like digits."""
    return _MISTYPED.fullmatch(text.strip(PADDING)) is not None


def fit(lines: Lines, size: int, what: str, line: int) -> tuple[Lines, LineError | None]:
    """The `size` lines that are clues. Blank ones count only if there are too few without them.

    A blank line after the last clue may be an empty clue, or spacing after a list that lost a
    line; so may any blank line in a list that writes 0 for an empty clue. Where such a line had to
    be counted, the flaw comes too: raise it unless the totals agree.
    """
    lines = without_dashes(lines, size)
    filled = lines.filled()
    if len(filled) == size:
        return lines.pick(filled), None
    problem = f"{what} needs {counted(size, 'clue line')} but has {len(filled)}"
    if len(filled) > size:
        lines.cut(filled[size]).clues()
        raise LineError(problem, lines.numbers[filled[size]])
    if len(lines.texts) < size:
        raise LineError(problem, line)
    first, end = (filled[0], filled[-1] + 1) if filled else (0, size)
    doubt = LineError(
        f"{problem}, and it is unclear which blank lines are empty clues: write 0 for those", line
    )
    if end - first > size or (first > 0 and end > size and end - first < size < len(lines.texts) - first):
        raise doubt
    writes_zeros = any(text.strip(PADDING) == "0" for text in lines.texts)
    if writes_zeros and end - first < size:
        raise LineError(problem, line)
    start = max(0, end - size)
    return lines.cut(start, start + size), doubt if writes_zeros or end - first < size else None


def are_plausible(rows: Sequence[Clue], columns: Sequence[Clue]) -> bool:
    """Whether each clue fits its line and the totals agree, which confirms a size that is in doubt."""
    return total(rows) == total(columns) and are_roomy(rows, columns)


def without_counts(rows: Sequence[Clue], columns: Sequence[Clue]) -> tuple[list[Clue], list[Clue]] | None:
    """The blocks, if each clue opens with their number."""
    if any(clue and clue[0] != len(clue) - 1 for clue in chain(rows, columns)):
        return None
    return [clue[1:] for clue in rows], [clue[1:] for clue in columns]


def open_with_counts(rows: Sequence[Clue], columns: Sequence[Clue]) -> bool:
    """Whether the clues fit only if each first number counts the blocks. Tiny puzzles may, by chance."""
    if (blocks := without_counts(rows, columns)) is None or sum(map(bool, chain(rows, columns))) <= 5:
        return False
    return not are_plausible(rows, columns) and are_plausible(*blocks)


def are_roomy(rows: Sequence[Clue], columns: Sequence[Clue]) -> bool:
    lines = ((rows, len(columns)), (columns, len(rows)))
    return all(sum(clue) + len(clue) - 1 <= cells for clues, cells in lines for clue in clues)


def total(clues: Sequence[Clue]) -> int:
    return sum(map(sum, clues))


def spell(clue: Clue, separator: str = " ", empty: str = "0") -> str:
    return separator.join(map(str, clue)) or empty
