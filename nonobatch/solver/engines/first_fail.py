"""The engine `first-fail`: branch on the line with the fewest patterns left (Haralick and Elliott, 1980).

A line's remaining patterns are one bit mask. A value that none of them has in a cell removes the
patterns of the crossing line that have it there. A branch takes a pattern, or else rules it out.
"""

from __future__ import annotations

from collections.abc import Iterable

from nonobatch.puzzle import Grid, Puzzle
from nonobatch.solver.attempt import Effort
from nonobatch.solver.engines.patterns import list_patterns
from nonobatch.solver.engines.stepwise import Meter, Search, Steps, Stepwise, crossing_line, grid_of

MOST_CELLS = 200_000_000  # each cell of each pattern is a byte, then a bit for each value

Supports = list[dict[int, int]]  # for each cell of a line: the mask of the patterns with each value


class FirstFail(Stepwise):
    method = "first-fail"

    @staticmethod
    def _enumerate(puzzle: Puzzle, meter: Meter) -> Search:
        lines = yield from list_patterns(puzzle, FirstFail.method, MOST_CELLS)
        if not all(lines):
            return
        remaining, supports = [(1 << len(patterns)) - 1 for patterns in lines], []
        while lines:
            supports.append((yield from _supports_of(lines.pop(0))))
        yield from _Tree(puzzle, supports, meter).solutions(remaining)


def _supports_of(patterns: list[bytes]) -> Steps[Supports]:
    joined, length, supports = b"".join(patterns), len(patterns[0]), []
    # Every pattern has the same colours. A table turns one value into the digit 1, and the rest into 0.
    digits = {value: b"0" * value + b"1" + b"0" * (255 - value) for value in {0, *patterns[0]}}
    for position in range(length):
        values = joined[position::length]
        supports.append({value: int(values.translate(table), 2) for value, table in digits.items()})
        yield
    return supports


class _Tree:
    def __init__(self, puzzle: Puzzle, supports: list[Supports], meter: Meter) -> None:
        self._puzzle = puzzle
        self._supports = supports
        self._meter = meter
        self._line_solves = 0

    def solutions(self, remaining: list[int]) -> Search:
        guesses = failures = max_depth = 0
        stack: list[tuple[list[int], Iterable[int]]] = [(remaining, range(len(remaining)))]
        while stack:
            remaining, changed = stack.pop()
            grid = None
            if not (yield from self._propagate(remaining, changed)):
                failures += 1
            elif (line := _fewest_left(remaining)) is None:
                grid = self._grid(remaining)
            else:
                pattern = remaining[line] & -remaining[line]
                for patterns in (remaining[line] ^ pattern, pattern):
                    stack.append(([*remaining[:line], patterns, *remaining[line + 1 :]], [line]))
                guesses, max_depth = guesses + 1, max(max_depth, len(stack) - 1)
            self._meter.effort = Effort(self._line_solves, 0, guesses, failures, max_depth)
            yield grid

    def _propagate(self, remaining: list[int], changed: Iterable[int]) -> Steps[bool]:
        """Narrow `remaining` in place. False if a line has no pattern left."""
        queue = set(changed)
        while queue:
            line = queue.pop()
            self._line_solves += 1
            for position, own in enumerate(self._supports[line]):
                other, other_position = crossing_line(self._puzzle, line, position)
                for value, theirs in self._supports[other][other_position].items():
                    if not remaining[line] & own.get(value, 0) and (lost := remaining[other] & theirs):
                        remaining[other] ^= lost
                        if not remaining[other]:
                            return False
                        queue.add(other)
            yield
        return True

    def _grid(self, remaining: list[int]) -> Grid:
        values = (
            value
            for row in range(self._puzzle.height)
            for cell in self._supports[row]
            for value, patterns in cell.items()
            if patterns & remaining[row]
        )
        return grid_of(self._puzzle, values)


def _fewest_left(remaining: list[int]) -> int | None:
    counts = [(count, line) for line, count in enumerate(map(int.bit_count, remaining)) if count > 1]
    return min(counts)[1] if counts else None
