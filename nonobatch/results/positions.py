"""Sets and maps keyed by position, small enough for many millions of puzzles."""

from array import array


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
    """The puzzle id at each position, cut to 64 bits. Its length is one past the last position."""

    def __init__(self) -> None:
        self._ids = array("Q")

    def __len__(self) -> int:
        return len(self._ids)

    def put(self, position: int, puzzle_id: str | None) -> None:
        if (missing := position + 1 - len(self._ids)) > 0:
            self._ids.frombytes(bytes(8 * missing))
        self._ids[position] = _shorten(puzzle_id)

    def matches(self, position: int, puzzle_id: str | None) -> bool:
        return self._ids[position] == _shorten(puzzle_id)


def _shorten(puzzle_id: str | None) -> int:
    return int(puzzle_id[:16], 16) if puzzle_id else 0
