"""Packed puzzles, and tables of them.

Packed clues have a byte for each block and a zero after each line. A packed grid has its rows end to end.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from nonobatch.formats.entry import Entry
from nonobatch.puzzle import Clue, Grid, Puzzle, id_of, metadata_text, rows_of, unchecked_puzzle

LONGEST_SIDE = 60  # a line and its margins fit one machine word
MOST_CLUE_BYTES = LONGEST_SIDE * (LONGEST_SIDE // 2 + 1)  # of the rows, or of the columns

Table = dict[str, Sequence[Any]]  # columns of one length, by name
CLUE_COLUMNS = ("row_clues", "column_clues")
GRID_COLUMNS = ("goal", "solution", "second_solution")


class PackedEntry(NamedTuple):
    """An `Entry` whose puzzle has one unnamed colour, no given cells and short sides."""

    source: str
    name: str
    height: int
    width: int
    row_clues: bytes
    column_clues: bytes
    goal: bytes | None
    title: str
    author: str
    copyright: str
    message: str = ""
    metadata: str = "{}"
    palette: str = "#000000"  # its one colour
    background: str = "#ffffff"

    @property
    def puzzle(self) -> Puzzle:
        """Built anew each time."""
        return unchecked_puzzle(
            rows=unpack_clues(self.row_clues),
            columns=unpack_clues(self.column_clues),
            palette=(self.palette,),
            background=self.background,
            goal=unpack_grid(self.goal, self.width),
            title=self.title,
            author=self.author,
            copyright=self.copyright,
            metadata={} if self.metadata == "{}" else json.loads(self.metadata),
        )

    @property
    def puzzle_id(self) -> str:
        return packed_id(self.height, self.width, self.row_clues, self.column_clues)


AnyEntry = Entry | PackedEntry


def packed(entry: AnyEntry) -> PackedEntry | None:
    """None if it cannot be packed."""
    if isinstance(entry, PackedEntry):
        return entry
    if (puzzle := entry.puzzle) is None or puzzle.colors > 1 or puzzle.color_names or puzzle.givens:
        return None
    if max(puzzle.height, puzzle.width) > LONGEST_SIDE:
        return None
    try:
        clues = [b"\0".join([*map(bytes, lines), b""]) for lines in (puzzle.rows, puzzle.columns)]
    except ValueError:  # a block outgrows a byte
        return None
    if max(map(len, clues)) > MOST_CLUE_BYTES:
        return None
    return PackedEntry(
        source=entry.source,
        name=entry.name,
        height=puzzle.height,
        width=puzzle.width,
        row_clues=clues[0],
        column_clues=clues[1],
        goal=pack_grid(puzzle.goal),
        title=puzzle.title,
        author=puzzle.author,
        copyright=puzzle.copyright,
        message=entry.message,
        metadata=metadata_text(puzzle.metadata),
        palette=puzzle.palette[0],
        background=puzzle.background,
    )


def unpacked(entry: AnyEntry) -> Entry:
    if isinstance(entry, PackedEntry):
        return Entry(entry.source, entry.name, entry.puzzle, entry.message)
    return entry


def packed_id(height: int, width: int, row_clues: bytes, column_clues: bytes) -> str:
    """`Puzzle.id`."""
    return id_of([b"%d:%b" % (height, row_clues[:-1]), b"%d:%b" % (width, column_clues[:-1]), b""])


def unpack_clues(clues: bytes) -> tuple[Clue, ...]:
    return tuple(map(tuple, clues[:-1].split(b"\0")))


def pack_grid(grid: Grid | None) -> bytes | None:
    return None if grid is None else "".join(grid).encode()


def unpack_grid(cells: bytes | None, width: int) -> Grid | None:
    return None if cells is None else rows_of(cells.decode(), width)


def table_of(entries: Sequence[PackedEntry]) -> Table:
    return dict(zip(PackedEntry._fields, zip(*entries, strict=True), strict=True))


def entries_in(table: Table) -> Iterator[PackedEntry]:
    return map(PackedEntry._make, zip(*(table[name] for name in PackedEntry._fields), strict=True))


def take(table: Table, indices: Iterable[int]) -> Table:
    """The table's rows at these places."""
    wanted = list(indices)
    if wanted == list(range(len(table["height"]))):
        return table
    return {name: list(map(column.__getitem__, wanted)) for name, column in table.items()}
