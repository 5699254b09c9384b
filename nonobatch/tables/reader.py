"""A quick way to read `.non` files that are spelt just as programs write them, many at a time.

It only ever accepts a file of which the tolerant reader in `formats` would make the same puzzle, with no
warning. Every other file goes to that reader, so this one needs no messages.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from nonobatch.formats.entry import Entry
from nonobatch.formats.reading import Reader
from nonobatch.puzzle import BLANK, FILLED
from nonobatch.tables.packed import LONGEST_SIDE, AnyEntry, PackedEntry
from nonobatch.tables.recount import packed_clues_of

_FILES_AT_ONCE = 128
_LONGEST_FILE = 1 << 14  # bytes; less than `MAX_FIELD`, so no title or credit here can be too long
_LINE_FEED = (ord("\n") - ord("0")) % 256  # where digits count from 0
_GOAL_CELLS = bytes.maketrans(b"01", (BLANK + FILLED).encode())
_STRICT = re.compile(
    rb'(?:title "([^"&\n]*+)"\n)?(?:by "([^"&\n]*+)"\n)?(?:copyright "([^"&\n]*+)"\n)?'
    rb"width ([1-9][0-9]?)\nheight ([1-9][0-9]?)\n++"
    rb"rows\n([0-9,\n]++)(?<=\n)columns\n([0-9,\n]++)(?<=\n)"
    rb'(?:goal "([01]++)"\n*+)?'
)


class _Text(NamedTuple):
    """A file that has the right outline. Its numbers and its goal are still to be checked."""

    path: str
    by_name: bool
    height: int
    width: int
    rows: bytes  # lines of text, without the last line feed
    columns: bytes
    goal: bytes | None
    credits: tuple[str, ...]  # title, author and copyright


class PackingReader(Reader):
    """It gives a `PackedEntry` in place of an `Entry` where it can."""

    def everything(self, names: list[str]) -> Iterator[Any]:
        items: Iterable[Any] = super().everything(names)
        for kind, group in groupby(items, type):
            if kind is _Text:
                while texts := list(islice(group, _FILES_AT_ONCE)):
                    yield from self._entries_of(texts)
            else:
                yield from group

    def _file(self, path: str, by_name: bool) -> Iterator[Any]:
        # What was named may be a pipe, which could not be read a second time.
        is_non = path.endswith(".non") and self._format in (None, "non")
        if is_non and (not by_name or os.path.isfile(path)) and (text := _outline(path, by_name)):
            return iter([text])
        return super()._file(path, by_name)

    def _entries_of(self, texts: list[_Text]) -> Iterator[AnyEntry]:
        for text, clues in zip(texts, _checked_clues(texts), strict=True):
            if clues is None:
                yield from self._tolerantly(text)
            else:
                path, _, height, width, _, _, goal, credits = text
                name = credits[0] or path.rpartition("/")[2].removesuffix(".non")
                yield PackedEntry(path, name, height, width, *clues, goal, *credits)

    def _tolerantly(self, text: _Text) -> Iterator[Entry]:
        return super()._file(text.path, text.by_name)


def _outline(path: str, by_name: bool) -> _Text | None:
    if not path.isprintable() or path.endswith("/.non") or path == ".non":
        return None
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            data, more = os.read(descriptor, _LONGEST_FILE), os.read(descriptor, 1)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    if more or (match := _STRICT.fullmatch(data)) is None:
        return None
    title, author, copyright, across, down, rows, columns, goal = match.groups()
    height, width, rows, columns = int(down), int(across), rows.rstrip(), columns.rstrip()
    if height > LONGEST_SIDE or width > LONGEST_SIDE or (goal and len(goal) != height * width):
        return None
    if rows.count(b"\n") + 1 != height or columns.count(b"\n") + 1 != width:
        return None
    credits: tuple[str, ...] = ("", "", "")
    if title or author or copyright:
        # Bytes that are not UTF-8 become surrogates, which like control characters are not printable.
        credits = tuple(
            [(text or b"").decode(errors="surrogateescape") for text in (title, author, copyright)]
        )
        if not all(map(str.isprintable, credits)):
            return None
    return _Text(path, by_name, height, width, rows, columns, goal and goal.translate(_GOAL_CELLS), credits)


def _checked_clues(texts: list[_Text]) -> list[tuple[bytes, bytes] | None]:
    """Each file's packed rows and columns. None if anything about them, or about the goal, is amiss."""
    sides = np.array([(text.height, text.width) for text in texts])
    sections = b"\n".join([section for text in texts for section in (text.rows, text.columns)])
    clues = _parse_sections(sections + b"\n", sides)
    drawn = [index for index, text in enumerate(texts) if text.goal]
    goals = [texts[index].goal or b"" for index in drawn]
    for index, counted in zip(drawn, packed_clues_of(goals, *sides[drawn].T.tolist()), strict=True):
        if counted != b"".join(clues[index] or ()):
            clues[index] = None
    return clues


def _parse_sections(text: bytes, sides: Any) -> list[tuple[bytes, bytes] | None]:
    """Pack the rows and then the columns of puzzles with these heights and widths.

    None if a number is misspelt, a clue is too long for its line, or the totals differ.
    """
    characters = np.frombuffer(text, np.uint8)
    separators = np.flatnonzero(characters < ord("0"))  # a comma or a line feed follows every number
    # The digits before each separator. What is no digit wraps round to more than 9.
    digits = np.frombuffer(b"\n\n\n" + text, np.uint8) - ord("0")
    ones, tens, hundreds = (digits[shift:].take(separators) for shift in (2, 1, 0))
    has_tens = tens <= 9
    numbers = (ones + 10 * tens * has_tens) * (ones <= 9)
    ends_line = characters.take(separators) == ord("\n")
    is_empty_clue = (ones == 0) & (tens == _LINE_FEED) & ends_line
    is_block = (numbers > 0) & ~(has_tens & ((hundreds <= 9) | (tens == 0)))

    last_numbers, last_lines = np.flatnonzero(ends_line), sides.cumsum() - 1
    first_numbers = np.append(0, last_numbers[:-1] + 1)
    cells_needed = np.add.reduceat(numbers + is_block, first_numbers, dtype=np.int32) - 1
    is_faulty = cells_needed > np.repeat(sides[:, ::-1].ravel(), sides.ravel())
    is_faulty[last_numbers.searchsorted(np.flatnonzero(~(is_block | is_empty_clue)))] = True
    ends = last_numbers[last_lines] + 1  # of each section, in numbers
    totals = np.add.reduceat(numbers, np.append(0, ends[:-1]), dtype=np.int32)
    is_sound = totals[::2] == totals[1::2]
    is_sound[last_lines[1::2].searchsorted(np.flatnonzero(is_faulty))] = False

    # Each block, and then a zero if it ends its line. 0xFF marks what is left out.
    pairs = np.empty((len(numbers), 2), np.uint8)
    pairs[:, 0] = numbers | (is_block.view(np.uint8) - 1)
    pairs[:, 1] = ends_line.view(np.uint8) - 1
    spelt = pairs.tobytes()
    packed = [spelt[start:end].translate(None, b"\xff") for start, end in pairwise([0, *(2 * ends).tolist()])]
    return [
        (rows, columns) if sound else None
        for rows, columns, sound in zip(packed[::2], packed[1::2], is_sound.tolist(), strict=True)
    ]
