"""Sets and maps keyed by position, small enough for many millions of puzzles."""

from array import array
from zlib import crc32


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


class PuzzleIds:
    """What was read at each position, in 64 bits. Its length is one past the last position.

    That is the puzzle's id and the reader's *note*: why it is invalid, or a warning. Without the note,
    a file that is mended in one place and still broken in another would keep its old message.
    """

    def __init__(self) -> None:
        self._ids = array("Q")

    def __len__(self) -> int:
        return len(self._ids)

    def put(self, position: int, puzzle_id: str | None, note: str) -> None:
        if (missing := position + 1 - len(self._ids)) > 0:
            self._ids.frombytes(bytes(8 * missing))
        self._ids[position] = _shorten(puzzle_id, note)

    def matches(self, position: int, puzzle_id: str | None, note: str) -> bool:
        return self._ids[position] == _shorten(puzzle_id, note)


def _shorten(puzzle_id: str | None, note: str) -> int:
    return (int(puzzle_id[:16], 16) if puzzle_id else 0) ^ crc32(note.encode())
