"""Find the earlier puzzle that a new one repeats: turned, with other blank borders, or slightly redrawn.

Only clues are compared, so nothing is solved and no picture is needed. A changed pixel alters one row's
clue and one column's, so a near copy shares most of its *pairs* of neighbouring clues with its original.
An index of pairs gives the few puzzles that share enough. Each is then laid over the new one, in all
eight turns, to count the pixels that would explain the clues which differ.
"""

from __future__ import annotations

import marshal
from array import array
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise, product
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from nonobatch.puzzle import MAX_SIDE, Clue, Puzzle

SMALLEST_NEAR_COPY = 64  # cells within the blank borders; in fewer, one pixel makes another picture
MOST_PIXELS = 12
_LINES_A_PIXEL = 6
_FILLED_A_PIXEL = 10
_PAIRS_A_PIXEL = 4  # that it can alter: a row and a column, each with two neighbours
_GAP = 0

Name = TypeVar("Name")
Line = tuple[Clue, Clue]  # lengths and colours
Lines = Sequence[Line]
_BLANK: Line = ((), ())


class Likeness(NamedTuple):
    pixels: int  # the fewest that the clues allow; the pictures may differ in more
    turn: str  # "", "mirrored" or "turned"
    has_other_borders: bool


class RepeatIndex(Generic[Name]):
    """Earlier puzzles, at about a kilobyte each. `find` gives back the name that one came with."""

    def __init__(self, earlier: Iterable[tuple[Name, Puzzle]]) -> None:
        self._names: list[Name] = []
        self._puzzles: list[bytes] = []
        pairs, owners, filled = array("q"), array("i"), array("q")
        for number, (name, puzzle) in enumerate(earlier):
            self._names.append(name)
            self._puzzles.append(marshal.dumps(_clues_of(puzzle)))
            pairs.extend(own := _pairs(puzzle))
            owners.extend([number] * len(own))
            filled.append(sum(map(sum, puzzle.rows)))
        order = np.argsort(pairs)
        self._pairs, self._owners = np.asarray(pairs)[order], np.asarray(owners)[order]
        self._filled = np.asarray(filled)

    def __len__(self) -> int:
        return len(self._names)

    def find(
        self, puzzle: Puzzle, ignore: Callable[[Name], bool] = lambda _: False
    ) -> tuple[Name, Likeness] | None:
        """The closest earlier puzzle that this one repeats, if any."""
        pairs, limit, best = _pairs(puzzle), pixels_allowed(puzzle), None
        starts, ends = self._pairs.searchsorted(pairs), self._pairs.searchsorted(pairs, "right")
        owners = np.concatenate([self._owners[start:end] for start, end in zip(starts, ends, strict=True)])
        shared = np.bincount(owners)
        near = np.flatnonzero(shared >= len(pairs) - _PAIRS_A_PIXEL * limit)
        near = near[abs(self._filled[near] - sum(map(sum, puzzle.rows))) <= limit]
        for number in near[np.argsort(-shared[near], kind="stable")]:
            if shared[number] < len(pairs) - _PAIRS_A_PIXEL * limit:
                break
            likeness = _compare(_clues_of(puzzle), marshal.loads(self._puzzles[number]), limit)
            if likeness and not ignore(self._names[number]):
                best, limit = (self._names[number], likeness), likeness.pixels - 1
        return best


def pixels_allowed(puzzle: Puzzle) -> int:
    """How many may differ in a repeat. A small or sparse picture has few to spare."""
    rows, columns = (_trimmed([(clue, ()) for clue in clues]) for clues in (puzzle.rows, puzzle.columns))
    if len(rows) * len(columns) < SMALLEST_NEAR_COPY:
        return 0
    lines, filled = sum(map(bool, puzzle.clues)), sum(map(sum, puzzle.rows))
    return min(lines // _LINES_A_PIXEL, filled // _FILLED_A_PIXEL, MOST_PIXELS)


Clues = tuple[tuple[Clue, ...], tuple[Clue, ...], tuple[Clue, ...] | None, tuple[Clue, ...] | None]


def _clues_of(puzzle: Puzzle) -> Clues:
    return puzzle.rows, puzzle.columns, puzzle.row_colors, puzzle.column_colors


def _pairs(puzzle: Puzzle) -> list[int]:
    """A hash of each pair, whichever way it is read. One that comes again gets another, so that it counts."""
    seen: dict[int, None] = {}
    for clues in (puzzle.rows, puzzle.columns):
        for first, second in pairwise([0, *map(_hash_both_ways, filter(None, clues)), 0]):
            pair = first + second
            while pair in seen:
                pair += 1
            seen[pair] = None
    return list(seen)


@lru_cache(1 << 16)
def _hash_both_ways(clue: Clue) -> int:
    return hash(str(min(clue, clue[::-1]))) >> 2  # as text, since the hashes of tuples add up alike


def _compare(new: Clues, earlier: Clues, limit: int) -> Likeness | None:
    (rows, columns), best = _lines(new), None
    for turn, *others in _turns(*_lines(earlier)):
        across, down = (
            _overlays(_trimmed(ours), _trimmed(theirs), limit)
            for ours, theirs in zip((rows, columns), others, strict=True)
        )
        for row_pairs, column_pairs in product(across, down):
            colors = _matching_colors(chain(row_pairs, column_pairs))
            pixels = max(_pixels(pairs, colors, limit) for pairs in (row_pairs, column_pairs))
            if pixels <= limit:
                is_resized = [len(rows), len(columns)] != list(map(len, others))
                is_moved = not pixels and list(map(_margin, (rows, columns))) != list(map(_margin, others))
                best, limit = Likeness(pixels, turn, is_resized or is_moved), pixels - 1
    return best


def _lines(clues: Clues) -> tuple[Lines, Lines]:
    rows, columns = (
        list(zip(lengths, colors or [(1,) * len(clue) for clue in lengths], strict=True))
        for lengths, colors in zip(clues[:2], clues[2:], strict=True)
        if lengths is not None
    )
    return rows, columns


def _turns(rows: Lines, columns: Lines) -> Iterator[tuple[str, Lines, Lines]]:
    """Rows and columns under the eight symmetries, the plainest first."""
    for is_transposed, (across, down) in enumerate([(rows, columns), (columns, rows)]):
        yield "mirrored" * is_transposed, across, down
        yield "turned" if is_transposed else "mirrored", _reversed(across), down[::-1]
        yield "turned" if is_transposed else "mirrored", across[::-1], _reversed(down)
        yield "mirrored" if is_transposed else "turned", _reversed(across)[::-1], _reversed(down)[::-1]


def _reversed(lines: Lines) -> Lines:
    return [(lengths[::-1], colors[::-1]) for lengths, colors in lines]


def _margin(lines: Lines) -> int:
    return next((place for place, (lengths, _) in enumerate(lines) if lengths), len(lines))


def _trimmed(lines: Lines) -> Lines:
    return lines[_margin(lines) : len(lines) - _margin(lines[::-1])]


def _overlays(ours: Lines, theirs: Lines, limit: int) -> Iterator[list[tuple[Line, Line]]]:
    """The lines side by side, at each offset where at most `limit` differ. A pixel may move an edge."""
    if limit < 0:
        return
    for offset in range(-len(theirs), len(ours) + 1):
        pairs, differing = [], 0
        for place in range(min(0, offset), max(len(ours), offset + len(theirs))):
            our = ours[place] if 0 <= place < len(ours) else _BLANK
            their = theirs[place - offset] if 0 <= place - offset < len(theirs) else _BLANK
            if (differing := differing + (our[0] != their[0])) > limit:
                break
            pairs.append((our, their))
        else:
            yield pairs


def _matching_colors(pairs: Iterable[tuple[Line, Line]]) -> dict[int, int]:
    """Which of our colours each of theirs most often stands for."""
    votes = Counter(
        vote for our, their in pairs if our[0] == their[0] for vote in zip(their[1], our[1], strict=True)
    )
    colors: dict[int, int] = {}
    for (their_color, our_color), _ in votes.most_common():
        if their_color not in colors and our_color not in colors.values():
            colors[their_color] = our_color
    return colors


def _pixels(pairs: Iterable[tuple[Line, Line]], colors: dict[int, int], limit: int) -> int:
    """How many it takes to turn each line's clue into the other. Counting stops past `limit`."""
    pixels = 0
    for our, (lengths, their_colors) in pairs:
        their = lengths, tuple([colors.get(color, -color) for color in their_colors])
        if our != their and (pixels := pixels + _edits(_packed(our), _packed(their), limit)) > limit:
            break
    return pixels


def _packed(line: Line) -> list[int]:
    """The cells with every block pushed left. A block too long for any grid is cut, but stays too long."""
    cells: list[int] = []
    for length, color in zip(*line, strict=True):
        cells += [_GAP] * (cells[-1:] == [color]) + [color] * min(length, 2 * MAX_SIDE)
    return cells


def _edits(ours: list[int], theirs: list[int], limit: int) -> int:
    """The fewest cells in which two packed lines differ, if either may gain blanks between its blocks.

    A shortest path through pairs of places in them, on which a step costs 0 or 1.
    """
    queue, seen = deque([(0, 0, 0)]), set()
    while queue and queue[0][0] <= limit:
        edits, i, j = queue.popleft()
        if (i, j) == (len(ours), len(theirs)):
            return edits
        if (i, j) in seen:
            continue
        seen.add((i, j))
        for (our, next_i), (their, next_j) in product(_next_cells(ours, i), _next_cells(theirs, j)):
            if our == their:
                queue.appendleft((edits, next_i, next_j))
            else:
                queue.append((edits + 1, next_i, next_j))
    return limit + 1


def _next_cells(cells: list[int], place: int) -> list[tuple[int, int]]:
    """Each cell that may come next, with the place that follows it."""
    if place == len(cells):
        return [(_GAP, place)]
    is_inside_a_block = place > 0 and cells[place - 1] == cells[place]
    return [(cells[place], place + 1)] + [(_GAP, place)] * (not is_inside_a_block)
