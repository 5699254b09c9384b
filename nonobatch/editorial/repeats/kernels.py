"""Which earlier puzzles may lie within so many pixels of a new one, judged by the totals of their lines.

A pixel changes the total of one row by at most 1. So the differences between two puzzles' row totals add
up to no more than the pixels between them, and likewise for columns. The earlier puzzles' row totals are
kept in a trie, which a search leaves as soon as the differences pass the limit. It therefore sees little
but the top of the trie.

An *axis* is a puzzle's rows or its columns, without the blank borders. Axis `2 * number` holds the rows
of an earlier puzzle, and the next its columns. A line is its total above `HASH_BITS` of a hash of its clue.
"""

from __future__ import annotations

from nonobatch.kernels import Bytes, Count, Ints, Struct, entry, inline, kernel

HASH_BITS = 32
NUMBER_SHIFT, PIXELS_SHIFT = 3, 40  # a match is its pixels, then the puzzle's number, then the turn
FLIPS_COLUMNS, FLIPS_ROWS, TRANSPOSES = 1, 2, 4  # the bits of a turn

_SPENT_BITS = 8


class Trie(Struct):
    total: Ints  # (nodes,): level by level; a leaf holds `~number` instead
    first_child: Ints  # (nodes + 1,)
    lines: Ints  # of all the earlier axes
    first_line: Ints  # (axes + 1,)
    has_colors: Bytes  # (puzzles,)
    ours: Ints  # the new puzzle's two axes
    our_first_line: Ints  # (3,)
    we_have_colors: int
    queue: Ints  # (nodes,): each node reached, above the differences spent on the way to it
    searches: Count
    last_seen: Ints  # (puzzles,): the search that last reached it
    found: Count
    matches: Ints  # (8 * puzzles,)


@entry
def search(trie: Trie, limit: int) -> int:
    """Fill `matches` with each puzzle and turn that may be within `limit` pixels, and count them."""
    trie.searches, trie.found = trie.searches + 1, 0
    for way in range(4):
        axis, is_flipped = way >> 1, way & 1
        offset = 0
        while _walk(trie, axis, is_flipped, offset, limit):
            offset += 1
        offset = -1
        while _walk(trie, axis, is_flipped, offset, limit):
            offset -= 1
    return trie.found


@kernel
def _walk(trie: Trie, axis: int, is_flipped: int, offset: int, limit: int) -> bool:
    """Lay every first row on line `offset` of our axis. False if no farther offset can fit."""
    length = trie.our_first_line[axis + 1] - trie.our_first_line[axis]
    trie.queue[0] = _our_total(trie, axis, is_flipped, 0, offset)  # the root is node 0
    if trie.queue[0] > limit or offset > length:
        return False
    head, tail, place = 0, 1, offset
    while head < tail:  # a level at a time, which reads the nodes in the order in which they are stored
        ours = _our_line(trie, axis, is_flipped, place) >> HASH_BITS
        our_rest = _our_total(trie, axis, is_flipped, place, length)
        level, head = range(head, tail), tail
        for at in level:
            node, spent = trie.queue[at] >> _SPENT_BITS, trie.queue[at] & ((1 << _SPENT_BITS) - 1)
            for child in range(trie.first_child[node], trie.first_child[node + 1]):
                total = trie.total[child]
                if total >= 0:
                    trie.queue[tail] = child << _SPENT_BITS | spent + abs(total - ours)
                    tail += spent + abs(total - ours) <= limit  # a branch here would be mispredicted
                elif spent + our_rest <= limit:
                    _add_matches(trie, ~total, limit)
        place += 1
    return place > 0


@kernel
def _add_matches(trie: Trie, number: int, limit: int) -> None:
    """The row totals are close enough. Now look at both axes, and at the clues' hashes."""
    if trie.last_seen[number] == trie.searches:
        return
    trie.last_seen[number] = trie.searches
    for turn in range(8):
        transposes = 1 if turn & TRANSPOSES else 0
        pixels = _fewest_pixels(trie, 1, turn & FLIPS_COLUMNS, 2 * number + 1 - transposes, limit)
        if pixels <= limit:
            pixels = max(pixels, _fewest_pixels(trie, 0, turn & FLIPS_ROWS, 2 * number + transposes, limit))
        if pixels <= limit:
            trie.matches[trie.found] = pixels << PIXELS_SHIFT | number << NUMBER_SHIFT | turn
            trie.found += 1


@kernel
def _fewest_pixels(trie: Trie, axis: int, is_flipped: int, their_axis: int, limit: int) -> int:
    """A lower bound between our axis and theirs, at the best offset. Counting stops past `limit`."""
    length = trie.our_first_line[axis + 1] - trie.our_first_line[axis]
    first = trie.first_line[their_axis]
    their_length = trie.first_line[their_axis + 1] - first
    # In black and white, another clue with the same total takes one pixel added and one removed.
    same_total = 1 if trie.we_have_colors or trie.has_colors[their_axis >> 1] else 2
    offset = overhang = 0
    while -offset < their_length and overhang <= limit:
        overhang += trie.lines[first - offset] >> HASH_BITS
        offset -= 1
    fewest, passed = limit + 1, 0
    while offset <= length and passed <= limit:
        pixels, place = 0, min(0, offset)
        while pixels < fewest and place < max(length, offset + their_length):
            our = _our_line(trie, axis, is_flipped, place)
            their = trie.lines[first + place - offset] if 0 <= place - offset < their_length else 0
            if our != their:
                difference = abs((our >> HASH_BITS) - (their >> HASH_BITS))
                pixels += difference if difference else same_total
            place += 1
        fewest = min(fewest, pixels)
        passed += _our_line(trie, axis, is_flipped, offset) >> HASH_BITS
        offset += 1
    return fewest


@inline
def _our_line(trie: Trie, axis: int, is_flipped: int, place: int) -> int:
    first, end = trie.our_first_line[axis], trie.our_first_line[axis + 1]
    if not 0 <= place < end - first:
        return 0
    return trie.ours[end - 1 - place if is_flipped else first + place]


@inline
def _our_total(trie: Trie, axis: int, is_flipped: int, start: int, end: int) -> int:
    total = 0
    for place in range(start, end):
        total += _our_line(trie, axis, is_flipped, place) >> HASH_BITS
    return total
