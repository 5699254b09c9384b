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
_LONGEST_FILE = 1 << 14  # bytes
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
    parsed = _parse_sections(sections + b"\n", lines=sides.ravel(), cells=sides[:, ::-1].ravel())
    clues = [
        (rows, columns) if rows and columns and sum(rows) == sum(columns) else None
        for rows, columns in zip(parsed[::2], parsed[1::2], strict=True)
    ]
    drawn = [index for index, text in enumerate(texts) if text.goal]
    goals = [texts[index].goal or b"" for index in drawn]
    for index, counted in zip(drawn, packed_clues_of(goals, *sides[drawn].T.tolist()), strict=True):
        if counted != b"".join(clues[index] or ()):
            clues[index] = None
    return clues


def _parse_sections(text: bytes, lines: Any, cells: Any) -> list[bytes | None]:
    """Pack each section, given how many `lines` it has and how many `cells` each of those.

    None if a number is misspelt, or a clue is too long for its line.
    """
    characters = np.frombuffer(text, np.uint8)
    separators = np.flatnonzero(characters < ord("0"))  # a comma or a line feed follows every number
    digits = np.diff(separators, prepend=-1) - 1
    tens = (characters.take(separators - 2, mode="clip") - ord("0")) * (digits == 2)
    numbers = characters.take(separators - 1) - ord("0") + 10 * tens
    ends_line = characters.take(separators) == ord("\n")
    is_block = numbers > 0
    is_alone = ends_line & np.roll(ends_line, 1)
    is_misspelt = ((digits != 1) & (tens == 0)) | ~(is_block | is_alone)  # 0 only stands for an empty clue

    last_numbers = np.flatnonzero(ends_line)
    last_lines = lines.cumsum() - 1
    cells_needed = np.diff((numbers + is_block).cumsum(dtype=np.int64)[last_numbers], prepend=0) - 1
    faulty_lines = np.flatnonzero(cells_needed > np.repeat(cells, lines))
    faulty_lines = np.append(faulty_lines, last_numbers.searchsorted(np.flatnonzero(is_misspelt)))

    # Each block, and then a zero if it ends its line. 0xFF marks what is left out.
    pairs = np.empty((len(numbers), 2), np.uint8)
    pairs[:, 0] = np.where(is_block, np.minimum(numbers, 0xFE), 0xFF)
    pairs[:, 1] = ends_line.view(np.uint8) - 1
    spelt, ends = pairs.tobytes(), 2 * last_numbers[last_lines] + 2
    packed: list[bytes | None] = [
        spelt[start:end].translate(None, b"\xff") for start, end in pairwise([0, *ends.tolist()])
    ]
    for section in last_lines.searchsorted(faulty_lines).tolist():
        packed[section] = None
    return packed
