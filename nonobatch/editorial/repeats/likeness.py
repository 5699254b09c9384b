"""Lay one puzzle over another, and count the pixels that would explain the clues which differ."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise, product
from typing import NamedTuple

from nonobatch.editorial.repeats.kernels import FLIPS_COLUMNS, FLIPS_ROWS, TRANSPOSES
from nonobatch.puzzle import MAX_SIDE, Clue, Puzzle

Clues = tuple[tuple[Clue, ...], tuple[Clue, ...], tuple[Clue, ...] | None, tuple[Clue, ...] | None]
Line = tuple[Clue, Clue]  # lengths and colours
Lines = Sequence[Line]

_BLANK: Line = ((), ())
_GAP = 0


class Likeness(NamedTuple):
    pixels: int  # the fewest that the clues allow; the pictures may differ in more
    turn: str  # "", "mirrored" or "turned"
    has_other_borders: bool


def clues_of(puzzle: Puzzle) -> Clues:
    return puzzle.rows, puzzle.columns, puzzle.row_colors, puzzle.column_colors


def compare(new: Clues, earlier: Clues, turn: int, limit: int) -> Likeness | None:
    """None if they are more than `limit` pixels apart, with the earlier one in this of its eight turns."""
    ours, theirs = _lines(new), _turned(*_lines(earlier), turn)
    across, down = (_overlays(_trimmed(ours[axis]), _trimmed(theirs[axis]), limit) for axis in (0, 1))
    pixels = limit + 1
    for row_pairs, column_pairs in product(across, down):
        colors = _matching_colors(chain(row_pairs, column_pairs))
        pixels = min(pixels, max(_pixels(pairs, colors, limit) for pairs in (row_pairs, column_pairs)))
    if pixels > limit:
        return None
    is_resized = list(map(len, ours)) != list(map(len, theirs))
    is_moved = not pixels and list(map(_margin, ours)) != list(map(_margin, theirs))
    words = "mirrored" if turn.bit_count() % 2 else "turned" if turn else ""
    return Likeness(pixels, words, is_resized or is_moved)


def shared_pairs(new: Clues, earlier: Clues) -> int:
    """How many pairs of neighbouring clues they have in common, whichever way those are read."""
    return (_pairs(new) & _pairs(earlier)).total()


def _pairs(clues: Clues) -> Counter[frozenset[Clue]]:
    axes = ([(), *(min(clue, clue[::-1]) for clue in axis if clue), ()] for axis in clues[:2])
    return Counter(frozenset(pair) for axis in axes for pair in pairwise(axis))


def _lines(clues: Clues) -> tuple[Lines, Lines]:
    rows, columns = (
        list(zip(lengths, colors or [(1,) * len(clue) for clue in lengths], strict=True))
        for lengths, colors in zip(clues[:2], clues[2:], strict=True)
        if lengths is not None
    )
    return rows, columns


def _turned(rows: Lines, columns: Lines, turn: int) -> tuple[Lines, Lines]:
    if turn & TRANSPOSES:
        rows, columns = columns, rows
    if turn & FLIPS_COLUMNS:
        rows, columns = _reversed(rows), columns[::-1]
    if turn & FLIPS_ROWS:
        rows, columns = rows[::-1], _reversed(columns)
    return rows, columns


def _reversed(lines: Lines) -> Lines:
    return [(lengths[::-1], colors[::-1]) for lengths, colors in lines]


def _margin(lines: Lines) -> int:
    return next((place for place, (lengths, _) in enumerate(lines) if lengths), len(lines))


def _trimmed(lines: Lines) -> Lines:
    return lines[_margin(lines) : len(lines) - _margin(lines[::-1])]


def _overlays(ours: Lines, theirs: Lines, limit: int) -> Iterator[list[tuple[Line, Line]]]:
    """The lines side by side, at each offset where at most `limit` differ. A pixel may move an edge."""
    for offset in range(-_overhang(theirs, limit), _overhang(ours, limit) + 1):
        pairs, differing = [], 0
        for place in range(min(0, offset), max(len(ours), offset + len(theirs))):
            our = ours[place] if 0 <= place < len(ours) else _BLANK
            their = theirs[place - offset] if 0 <= place - offset < len(theirs) else _BLANK
            if (differing := differing + (our[0] != their[0])) > limit:
                break
            pairs.append((our, their))
        else:
            yield pairs


def _overhang(lines: Lines, limit: int) -> int:
    """How many of the first lines could be erased with `limit` pixels."""
    totals = accumulate(sum(lengths) for lengths, _ in lines)
    return next((place for place, total in enumerate(totals) if total > limit), len(lines))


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
        if our != their and (pixels := pixels + _line_edits(our, their, limit)) > limit:
            break
    return pixels


@lru_cache(1 << 14)
def _line_edits(our: Line, their: Line, limit: int) -> int:
    return _edits(_packed(our), _packed(their), limit)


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
