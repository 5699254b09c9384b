"""Rows put into words for an editor: why a puzzle fails, where, and what would mend it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath

from nonobatch.puzzle import UNKNOWN
from nonobatch.results.rows import without_source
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
    return bool(row["warning"]) or row["duplicate_of"] is not None or is_unconfirmed(row)


def is_unconfirmed(row: Row) -> bool:
    """Whether a cross-check was asked for and came to no answer."""
    return row["cross_check"] in ("timeout", "error")


def label(row: Row) -> str:
    """The file, and which of its puzzles if the file's name does not say."""
    source, name = row["source"], row["name"]
    if not source:
        return str(name)
    return str(source) if name == PurePath(source).stem else f"{source} ({name})"


def headline(row: Row) -> str:
    """The verdict and its cause."""
    verdict, count = row["verdict"], row["solution_count"]
    if verdict == "multiple":
        cause = f"{'exactly' if row['exhausted'] else 'at least'} {count:,} solutions"
    elif verdict == "solved":
        cause = "one solution was asked for, so there may be others"
    else:
        cause = _cause(row)
    return f"{verdict}: {cause}" if cause else str(verdict)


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
    if row["warning"]:
        yield f"warning: {without_source(row['warning'], row['source'])}"
    if original is not None:
        yield f"warning: duplicate of {original}"
    if is_unconfirmed(row):
        cause = "the cross-check ran out of time" if row["cross_check"] == "timeout" else _cause(row)
        yield f"warning: only one engine stands behind this verdict: {cause or 'the cross-check failed'}"


def doubtful_cells(row: Row) -> list[tuple[int, int]]:
    """Cells that differ between solutions, from 0: the analysis's, or else those of the two in the row."""
    if grid := row["ambiguity_map"]:
        return [(r, c) for r, line in enumerate(grid) for c, cell in enumerate(line) if cell == UNKNOWN]
    if not row["second_solution"]:
        return []
    lines = enumerate(zip(row["solution"], row["second_solution"], strict=True))
    return [(r, c) for r, (one, other) in lines for c in range(len(one)) if one[c] != other[c]]


def _describe_doubt(row: Row) -> str:
    cells = doubtful_cells(row)
    is_all = (
        not row["ambiguity_partial"]
        if row["ambiguity_map"]
        else row["exhausted"] and row["solution_count"] == 2
    )
    count = f"{'' if is_all else 'at least '}{len(cells):,} cells are ambiguous"
    if len(cells) <= CELLS_LISTED:
        return f"{count}, at (row, column) {' '.join(f'({r + 1},{c + 1})' for r, c in cells)}"
    rows, columns = zip(*cells, strict=True)
    return f"{count}, within rows {_span(rows)} and columns {_span(columns)}"


def _cause(row: Row) -> str:
    message = (row["message"] or "").removesuffix(row["warning"] or "").rstrip("; ")
    return without_source(message, row["source"])


def _span(lines: tuple[int, ...]) -> str:
    return f"{min(lines) + 1}-{max(lines) + 1}"
