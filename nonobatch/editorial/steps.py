"""One step of an explanation."""

from typing import NamedTuple

RULES = ("full", "exact", "overlap", "shifted", "unreachable", "line", "trial", "guess")


class Mark(NamedTuple):
    """What a step learns about one cell. Rows and columns count from 0."""

    row: int
    column: int
    values: str  # the symbols that the cell may still take: one, unless a colour was only ruled out


class Step(NamedTuple):
    line: int  # rows first, then columns; for a trial or a guess, the row of its cell
    cells: tuple[Mark, ...]
    rule: str  # one of `RULES`, which are listed simplest first
    sentence: str
