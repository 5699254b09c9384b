"""Flaws as lines for a terminal, and which puzzles `verify` lists."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from pathlib import PurePath

from nonobatch.results import flaws
from nonobatch.results.flaws import doubtful_cells as doubtful_cells
from nonobatch.results.schema import Row

CELLS_LISTED = 8

_REASONING = {"line": "full line logic", "lookahead": "lookahead", "search": "search"}


def is_flawed(row: Row, grades: tuple[str, ...]) -> bool:
    """Whether the puzzle is not proven unique, or has none of these grades if any are given."""
    if row["verdict"] != "unique":
        return True
    if row["grade"] is None and row["method"] == "line":  # grading ran out of time, but this much is known
        return bool(grades) and "line" not in grades
    return bool(grades) and row["grade"] not in grades


def has_warning(row: Row) -> bool:
    return bool(row["warning"]) or row["duplicate_of"] is not None or flaws.is_unconfirmed(row)


def arguments(row: Row, number: int | None) -> str:
    """What picks this puzzle out on a command line, given its number if it is in a pack."""
    return shlex.quote(row["source"]) + (f" --puzzle {number}" if number else "")


def label(row: Row, number: int | None) -> str:
    """The file and the number in its pack, and then the name if these do not say it."""
    source, name = row["source"], row["name"]
    if not source:
        return str(name)
    place, implied = (arguments(row, number), str(number)) if number else (str(source), PurePath(source).stem)
    return place if name == implied else f"{place} ({name})"


def headline(row: Row) -> str:
    """The verdict and its cause."""
    return ": ".join(filter(None, [row["verdict"], flaws.cause(row)]))


def too_hard(row: Row, required: str) -> str:
    if row["grade"] is None:
        return f"unique, but not graded in time (--require {required})"
    return f"unique, but needs {_REASONING[row['grade']]} (--require {required})"


def details(row: Row) -> Iterator[str]:
    if row["verdict"] == "multiple":
        yield _describe_doubt(row)
    if row["fix"]:
        yield f"fix: {row['fix']}"


def warnings(row: Row, original: str | None = None) -> Iterator[str]:
    return (f"warning: {warning}" for warning in flaws.warnings(row, original))


def _describe_doubt(row: Row) -> str:
    cells = doubtful_cells(row)
    count = flaws.doubt(row, len(cells))
    if len(cells) <= CELLS_LISTED:
        return f"{count}, at (row, column) {' '.join(f'({r + 1},{c + 1})' for r, c in cells)}"
    rows, columns = zip(*cells, strict=True)
    return f"{count}, within rows {_span(rows)} and columns {_span(columns)}"


def _span(lines: tuple[int, ...]) -> str:
    return f"{min(lines) + 1}-{max(lines) + 1}"
