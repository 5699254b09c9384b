"""Find the earlier puzzle that a new one repeats: turned, with other blank borders, or slightly redrawn.

Only clues are compared, so nothing is solved and no picture is needed. `kernels` finds the few earlier
puzzles whose lines have nearly the same totals, and `likeness` counts the pixels to each of those.
"""

from __future__ import annotations

import marshal
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from nonobatch.editorial.repeats.kernels import HASH_BITS, NUMBER_SHIFT, PIXELS_SHIFT, Trie, search
from nonobatch.editorial.repeats.likeness import Clues, Likeness, clues_of, compare, shared_pairs
from nonobatch.kernels import Ints, call, ints, load
from nonobatch.puzzle import Clue, Puzzle

__all__ = ["Clues", "Likeness", "RepeatIndex", "clues_of", "is_repeat", "warm_up"]

SMALLEST_NEAR_COPY = 64  # cells within the blank borders; in fewer, one pixel makes another picture
MOST_PIXELS = 12
_LINES_A_PIXEL = 6
_FILLED_A_PIXEL = 10
_LARGEST_TOTAL = 1 << 20  # a typo may make a block of any length
_WITHOUT_REFERENCES = 2  # the version of marshal in which equal clues are equal bytes

Name = TypeVar("Name")


class _Match(NamedTuple):
    place: int  # among all the earlier puzzles
    turn: int
    likeness: Likeness
    clues: Clues


class RepeatIndex(Generic[Name]):
    """Earlier puzzles, at about a kilobyte each. `find` gives back the name that one came with."""

    def __init__(self, earlier: Iterable[tuple[Name, Puzzle]]) -> None:
        self._names: list[Name] = []
        copies: dict[bytes, list[int]] = {}  # the same clues are indexed once
        lines, first_line, has_colors = array("q"), array("q", [0]), array("B")
        for place, (name, puzzle) in enumerate(earlier):
            self._names.append(name)
            places = copies.setdefault(marshal.dumps(clues_of(puzzle), _WITHOUT_REFERENCES), [])
            if not places:
                has_colors.append(puzzle.colors > 1)
                for clues in (puzzle.rows, puzzle.columns):
                    lines.extend(_axis(clues))
                    first_line.append(len(lines))
            places.append(place)
        self._clues, self._places = list(copies), list(copies.values())
        total, first_child = _nodes(lines, first_line)
        self._trie = Trie(
            total=total,
            first_child=first_child,
            lines=lines,
            first_line=first_line,
            has_colors=has_colors,
            queue=ints(len(total)),
            last_seen=ints(len(copies)),
            matches=ints(8 * len(copies)),
        )

    def find(
        self, puzzle: Puzzle, ignore: Callable[[Name], bool] = lambda _: False
    ) -> tuple[Name, Likeness] | None:
        """The closest earlier puzzle that this one repeats, if any."""
        return self.closest(clues_of(puzzle), ignore)

    def closest(self, clues: Clues, ignore: Callable[[Name], bool]) -> tuple[Name, Likeness] | None:
        """Of several as close, the one that shares most pairs of clues, and then the first."""
        rows, columns, allowed = _axis(clues[0]), _axis(clues[1]), pixels_allowed(*clues[:2])
        self._trie.set(
            ours=array("q", rows + columns),
            our_first_line=array("q", [0, len(rows), len(rows) + len(columns)]),
            we_have_colors=clues[2] is not None,
        )
        # Narrow searches come first, so that a close original spares listing a crowd of distant ones.
        for limit in sorted({0, allowed // 2, allowed}):
            if closest := self._nearest_within(clues, limit, ignore):
                if len({match.place for match in closest}) > 1:
                    closest.sort(key=lambda match: (-shared_pairs(clues, match.clues), match))
                else:
                    closest.sort()
                return self._names[closest[0].place], closest[0].likeness
        return None

    def _nearest_within(self, clues: Clues, limit: int, ignore: Callable[[Name], bool]) -> list[_Match]:
        """All that are the fewest pixels away, if that is within `limit`."""
        matches = []
        for fewest, number, turn in self._candidates(limit):
            if fewest > limit:
                break
            place = next((place for place in self._places[number] if not ignore(self._names[place])), None)
            if place is None:
                continue
            if likeness := compare(clues, earlier := marshal.loads(self._clues[number]), turn, limit):
                matches.append(_Match(place, turn, likeness, earlier))
                limit = likeness.pixels
        return [match for match in matches if match.likeness.pixels == limit]

    def _candidates(self, limit: int) -> Iterator[tuple[int, int, int]]:
        """A lower bound of the pixels, a puzzle's number and its turn, with the lowest bounds first."""
        for match in sorted(self._trie.matches[: call(search, self._trie, limit)]):
            fewest, rest = divmod(match, 1 << PIXELS_SHIFT)
            yield fewest, *divmod(rest, 1 << NUMBER_SHIFT)


def warm_up(announce: Callable[[], None] | None = None) -> None:
    """Load the kernels. `announce` is called first if they must be compiled."""
    load(__name__, announce)


def is_repeat(new: Puzzle, earlier: Puzzle) -> bool:
    """For one pair, with no index."""
    limit = pixels_allowed(new.rows, new.columns)
    return any(compare(clues_of(new), clues_of(earlier), turn, limit) for turn in range(8))


def pixels_allowed(rows: tuple[Clue, ...], columns: tuple[Clue, ...]) -> int:
    """How many may differ in a repeat. A small or sparse picture has few to spare."""
    if len(_axis(rows)) * len(_axis(columns)) < SMALLEST_NEAR_COPY:
        return 0
    lines, filled = sum(map(bool, rows + columns)), sum(map(sum, rows))
    return min(lines // _LINES_A_PIXEL, filled // _FILLED_A_PIXEL, MOST_PIXELS)


def _axis(clues: Sequence[Clue]) -> list[int]:
    filled = [place for place, clue in enumerate(clues) if clue]
    return list(map(_line, clues[filled[0] : filled[-1] + 1])) if filled else []


@lru_cache(1 << 16)
def _line(clue: Clue) -> int:
    """The same whichever way the clue is read, and 0 for a blank line."""
    digest = hash(min(clue, clue[::-1])) % (1 << HASH_BITS) if clue else 0
    return min(sum(clue), _LARGEST_TOTAL) << HASH_BITS | digest


def _nodes(lines: Ints, first_line: Ints) -> tuple[Ints, Ints]:
    """The trie of the puzzles' row totals, as `Trie` holds it."""
    paths = sorted(
        (*[line >> HASH_BITS for line in lines[first_line[axis] : first_line[axis + 1]]], ~(axis // 2))
        for axis in range(0, len(first_line) - 1, 2)
    )
    levels = [(array("q"), array("q")) for _ in range(max(map(len, paths), default=0) + 1)]
    for last, path in pairwise([(), *paths]):
        shared = 0
        while last and last[shared] == path[shared]:  # no two leaves are equal
            shared += 1
        for depth in range(shared, len(path)):
            totals, children = levels[depth]
            totals.append(path[depth])
            children.append(len(levels[depth + 1][0]))
    total, first_child = array("q", [0]), array("q", [1])
    for totals, children in levels:
        total += totals
        first_child.extend(map(len(total).__add__, children))
    first_child.append(len(total))
    return total, first_child
