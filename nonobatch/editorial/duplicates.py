"""Find repeated puzzles, including mirrored, rotated, transposed and recoloured copies.

Each of the eight ways to turn a grid only reorders its clues, so the least of the eight spellings
is the same for every copy. Its hash goes into a temporary database, which keeps memory flat.
"""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Self

from nonobatch.errors import ResultsError
from nonobatch.puzzle import UNKNOWN, Clue, Puzzle, columns_of
from nonobatch.tables.packed import PackedEntry

_NOT_GIVEN = 255

Flips = list[bytes]


class DuplicateIndex:
    """Remembers where each puzzle was first seen."""

    def __init__(self) -> None:
        # With an empty name, SQLite spills to a file that vanishes with the process.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("PRAGMA journal_mode = OFF")
        self._database.execute("CREATE TABLE seen (key BLOB PRIMARY KEY, position INTEGER) WITHOUT ROWID")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def first_equal(self, puzzle: Puzzle | PackedEntry, position: int) -> int | None:
        """The position of the first equal puzzle. None if this is the first, which is then remembered."""
        key = shape_key(puzzle)
        try:
            if self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (key, position)).rowcount:
                return None
            first: int = self._database.execute("SELECT position FROM seen WHERE key = ?", (key,)).fetchone()[
                0
            ]
        except sqlite3.OperationalError as error:
            raise ResultsError(f"cannot keep the index of duplicates ({error}); check TMPDIR") from error
        return None if first == position else first


def shape_key(puzzle: Puzzle | PackedEntry) -> bytes:
    """A hash of clues and givens that is the same however the puzzle is turned or coloured."""
    if isinstance(puzzle, PackedEntry):
        rows, columns = _packed_flips(puzzle.row_clues[:-1]), _packed_flips(puzzle.column_clues[:-1])
    else:
        rows, columns = _flips(puzzle.rows), _flips(puzzle.columns)
    spellings: Iterable[bytes] = (b"%d:%b%b" % (len(a), a, b) for a, b in _turns(rows, columns))
    if isinstance(puzzle, Puzzle) and _has_paint(puzzle):
        spellings = (b"paint%d:%b%b" % (len(a), a, b) for a, b in zip(spellings, _paint(puzzle), strict=True))
    return hashlib.blake2b(min(spellings), digest_size=16).digest()


def _has_paint(puzzle: Puzzle) -> bool:
    return puzzle.givens is not None or (puzzle.colors > 1 and len(set(chain(*puzzle.clue_colors))) > 1)


def _flips(lines: Sequence[Clue]) -> Flips:
    """The lines as they are, each reversed, in reverse order, and both."""
    try:
        packed = list(map(bytes, lines))
    except ValueError:  # a block outgrew a byte
        mirrored = [line[::-1] for line in lines]
        orders = (list(lines), mirrored, list(lines)[::-1], mirrored[::-1])
        return [b"long" + repr(order).encode() for order in orders]
    forward, backward = b"\0".join(packed), b"\0".join(packed[::-1])
    return _both_ways(forward, backward)


def _packed_flips(lines: bytes) -> Flips:
    return _both_ways(lines, b"\0".join(lines.split(b"\0")[::-1]))


def _both_ways(forward: bytes, backward: bytes) -> Flips:
    return [b"\0" + order for order in (forward, backward[::-1], backward, forward[::-1])]


def _turns(rows: Flips, columns: Flips) -> Iterator[tuple[bytes, bytes]]:
    """Rows and columns under the eight symmetries. Reversing each row reverses the order of columns."""
    for row_flip, column_flip in enumerate((0, 2, 1, 3)):
        yield rows[row_flip], columns[column_flip]
        yield columns[column_flip], rows[row_flip]


def _paint(puzzle: Puzzle) -> Iterator[bytes]:
    """Block colours and givens under each symmetry, with colours numbered as they first appear."""
    values = {symbol: value for value, symbol in enumerate(puzzle.symbols)} | {UNKNOWN: _NOT_GIVEN}
    givens = puzzle.givens or ()
    given_rows, given_columns = (
        _flips([tuple(map(values.__getitem__, line)) for line in lines])
        for lines in (givens, columns_of(givens))
    )
    colors = puzzle.clue_colors
    turned_colors = _turns(_flips(colors[: puzzle.height]), _flips(colors[puzzle.height :]))
    for (rows, columns), (cells, _) in zip(turned_colors, _turns(given_rows, given_columns), strict=True):
        paint = rows + columns + cells
        used = bytes(value for value in dict.fromkeys(paint) if value not in (0, _NOT_GIVEN))
        yield paint.translate(bytes.maketrans(used, bytes(range(1, len(used) + 1))))
