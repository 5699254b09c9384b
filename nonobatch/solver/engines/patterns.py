"""Counting and listing the patterns of a line: every way to fill it that meets its clue and givens."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from nonobatch.errors import EngineError
from nonobatch.puzzle import Clue, Puzzle
from nonobatch.solver.engines.stepwise import Steps, cells_of_lines, given_domains

_PATTERNS_A_STEP = 5000


class LinePatterns:
    """A pattern is a byte string of values. Counting them takes blocks times cells, however many they are."""

    def __init__(self, clue: Clue, colors: Clue, domains: Sequence[int]) -> None:
        self._domains = domains
        # A block brings along the blank that parts it from an earlier one of its colour.
        self._pieces = [
            bytes(block > 0 and colors[block - 1] == color) + bytes([color]) * length
            for block, (length, color) in enumerate(zip(clue, colors, strict=True))
        ]
        # ways[block][position]: how many ways there are to fill the rest, with the blocks from this one on
        self._ways = [[0] * (len(domains) + 1) for _ in range(len(clue) + 1)]
        self._ways[-1][-1] = 1
        self._fits = {piece: self._places_for(piece) for piece in set(self._pieces)}
        for block in reversed(range(len(clue) + 1)):
            for position in reversed(range(len(domains))):
                self._ways[block][position] = sum(self._choices(block, position))
        self.count = self._ways[0][0]

    def __iter__(self) -> Iterator[bytes]:
        stack = [(0, b"")] if self.count else []
        while stack:
            block, prefix = stack.pop()
            if block == len(self._pieces):
                yield prefix.ljust(len(self._domains), b"\0")
                continue
            with_blank, with_block = self._choices(block, len(prefix))
            if with_blank:
                stack.append((block, prefix + b"\0"))
            if with_block:
                stack.append((block + 1, prefix + self._pieces[block]))

    def _choices(self, block: int, position: int) -> tuple[int, int]:
        """The ways to go on with a blank here, and with this block."""
        with_blank = self._ways[block][position + 1] if self._domains[position] & 1 else 0
        if block == len(self._pieces) or not self._fits[self._pieces[block]] >> position & 1:
            return with_blank, 0
        return with_blank, self._ways[block + 1][position + len(self._pieces[block])]

    def _places_for(self, piece: bytes) -> int:
        allowed = {
            value: sum((domain >> value & 1) << position for position, domain in enumerate(self._domains))
            for value in set(piece)
        }
        places = -1
        for offset, value in enumerate(piece):
            places &= allowed[value] >> offset
        return places


def list_patterns(puzzle: Puzzle, engine: str, most_cells: int) -> Steps[list[list[bytes]]]:
    """Every line's patterns. None is listed unless, laid end to end, all fit in `most_cells` cells."""
    domains, lines, cells_in_all = given_domains(puzzle), [], 0
    for clue, colors, cells in zip(puzzle.clues, puzzle.clue_colors, cells_of_lines(puzzle), strict=True):
        lines.append(LinePatterns(clue, colors, [domains[cell] for cell in cells]))
        if not lines[-1].count:
            return [[] for _ in puzzle.clues]
        cells_in_all += lines[-1].count * len(cells)
        if cells_in_all > most_cells:
            raise EngineError(_too_many(puzzle, engine, [line.count for line in lines], most_cells))
        yield
    listed: list[list[bytes]] = []
    for patterns in map(iter, lines):
        listed.append([])
        while batch := list(islice(patterns, _PATTERNS_A_STEP)):
            listed[-1] += batch
            yield
    return listed


def _too_many(puzzle: Puzzle, engine: str, counts: list[int], most_cells: int) -> str:
    most = max(counts)
    shown = f"{most:,}" if most < 10**12 else f"over 10^{len(str(most - 1)) - 1}"
    return (
        f"too many line patterns for the {engine} engine: {puzzle.line_name(counts.index(most))} alone has "
        f"{shown}, and all lines together may have about {most_cells // max(puzzle.width, puzzle.height):,}; "
        "use --engine auto"
    )
