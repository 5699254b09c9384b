"""Sets and maps keyed by position, small enough for many millions of puzzles."""

from array import array
from zlib import crc32

from nonobatch.formats.entry import details_of
from nonobatch.puzzle import metadata_text
from nonobatch.results.rows import without_source
from nonobatch.tables.packed import AnyEntry, PackedEntry
from nonobatch.text import encodable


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

    That is the puzzle's id, its metadata and the reader's *note*: why it is invalid, or a warning.
    Without the note, a file that is mended in one place and still broken in another would keep its old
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


def fingerprint_of(entry: AnyEntry, *, with_metadata: bool = True) -> int:
    """Redis stores these, so the formula is part of its format."""
    note = encodable(without_source(entry.message, entry.source)) if entry.message else ""
    if isinstance(entry, PackedEntry):
        return _fingerprint(entry.puzzle_id, note + entry.metadata * with_metadata)
    metadata = metadata_text(details_of(entry).metadata) if with_metadata else ""
    return _fingerprint(entry.puzzle.id if entry.puzzle else None, note + metadata)


def fingerprint_of_row(
    puzzle_id: str | None, source: str, warning: str | None, message: str | None, metadata: str | None
) -> int:
    note = warning if puzzle_id else message
    return _fingerprint(puzzle_id, (without_source(note, source) if note else "") + (metadata or ""))


def is_stored_as(entry: AnyEntry, fingerprint: int) -> bool:
    """Whether a row is of this entry. One of format 1 has no metadata, so none that could be out of date."""
    return fingerprint == fingerprint_of(entry) or fingerprint == fingerprint_of(entry, with_metadata=False)


def _fingerprint(puzzle_id: str | None, note: str) -> int:
    return int(puzzle_id[:16] if puzzle_id else "f" * 16, 16) ^ crc32(note.encode())
