"""Sets and maps keyed by position, small enough for many millions of puzzles."""

from array import array
from collections.abc import Iterable, Mapping
from typing import Any
from zlib import crc32

from nonobatch.formats.entry import details_of
from nonobatch.puzzle import metadata_text
from nonobatch.results.rows import without_source
from nonobatch.tables.packed import AnyEntry, PackedEntry
from nonobatch.text import encodable

# The columns that `fingerprint_of_row` reads.
FINGERPRINTED = (
    *("puzzle_id", "source", "warning", "message", "metadata"),
    *("author", "copyright", "background", "palette", "goal"),
)


class Positions:
    """A set of positions, at one bit each."""

    def __init__(self) -> None:
        self._bits = bytearray()

    def __contains__(self, position: int) -> bool:
        return position >> 3 < len(self._bits) and bool(self._bits[position >> 3] >> (position & 7) & 1)

    def add(self, position: int) -> None:
        if (missing := (position >> 3) + 1 - len(self._bits)) > 0:
            self._bits.extend(bytes(missing))
        self._bits[position >> 3] |= 1 << (position & 7)


class Fingerprints:
    """What was read at each position, in 64 bits. Its length is one past the last position.

    That is all of the puzzle but its names: its id, its metadata, and the *extras* that its id leaves out,
    which are its credits, colours and goal. It is also the reader's *note*: why it is invalid, or a warning.
    Without the note, a file that is corrected in one place and still broken in another would keep its old
    message.
    """

    def __init__(self) -> None:
        self._values = array("Q")

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, position: int) -> int:
        """0 where nothing was put."""
        return self._values[position] if position < len(self._values) else 0

    def __setitem__(self, position: int, fingerprint: int) -> None:
        if (missing := position + 1 - len(self._values)) > 0:
            self._values.frombytes(bytes(8 * missing))
        self._values[position] = fingerprint


def fingerprint_of(entry: AnyEntry, *, with_metadata: bool = True, with_extras: bool = True) -> int:
    """Redis stores these, so the formula is part of its format. Format 2 had no extras."""
    note = without_source(entry.message, entry.source) if entry.message else ""
    if isinstance(entry, PackedEntry):
        goal = (entry.goal or b"").decode()
        extras = _extras(entry.author, entry.copyright, entry.background, [entry.palette], [goal])
        return _fingerprint(entry.puzzle_id, note + entry.metadata * with_metadata + extras * with_extras)
    text = note + metadata_text(details_of(entry).metadata) * with_metadata
    if (puzzle := entry.puzzle) is None:
        return _fingerprint(None, text)
    extras = _extras(puzzle.author, puzzle.copyright, puzzle.background, puzzle.palette, puzzle.goal or ())
    return _fingerprint(puzzle.id, text + extras * with_extras)


def fingerprint_of_row(row: Mapping[str, Any]) -> int:
    note = row["warning"] if row["puzzle_id"] else row["message"]
    text = (without_source(note, row["source"]) if note else "") + (row["metadata"] or "")
    if row["puzzle_id"]:
        text += _extras(row["author"], row["copyright"], row["background"], row["palette"], row["goal"] or ())
    return _fingerprint(row["puzzle_id"], text)


def fingerprint_of_clues(entry: AnyEntry) -> int:
    """What Redis stored in format 1."""
    return _fingerprint(entry.puzzle.id if entry.puzzle else None, "")


def is_stored_as(entry: AnyEntry, fingerprint: int) -> bool:
    """Whether a row is of this entry. One of format 1 has no metadata, so none that could be out of date."""
    return fingerprint == fingerprint_of(entry) or fingerprint == fingerprint_of(entry, with_metadata=False)


def _extras(author: str, copyright: str, background: str, palette: Iterable[str], goal: Iterable[str]) -> str:
    return f"\0{author}\0{copyright}\0{background}{''.join(palette)}\0{''.join(goal)}"


def _fingerprint(puzzle_id: str | None, text: str) -> int:
    return int(puzzle_id[:16] if puzzle_id else "f" * 16, 16) ^ crc32(encodable(text).encode())
