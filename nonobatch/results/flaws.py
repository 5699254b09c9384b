"""Which puzzles pass, and a row in words. `verify`, `solve`, `query` and the report all ask here."""

from __future__ import annotations

from collections.abc import Iterator

from nonobatch.causes import Cause
from nonobatch.errors import InputError
from nonobatch.puzzle import UNKNOWN
from nonobatch.results.rows import without_source
from nonobatch.results.schema import Row
from nonobatch.verdict import COUNTED, Verdict

REQUIRABLE = ("simple", "line", "lookahead")  # grades, weakest first; every unique puzzle meets `search`

BLANK_GRID = "the grid has no filled cell, so there is nothing to solve"

_REASONING = {"line": "full line logic", "lookahead": "lookahead", "search": "search"}
_UNCONFIRMED = ("timeout", "error")


def check_require(require: str | None) -> None:
    if require is not None and require not in REQUIRABLE:
        raise InputError(f"{require!r} is not a grade to require; choose from {', '.join(REQUIRABLE)}")


def is_flawed(row: Row, require: str | None = None) -> bool:
    """Whether the puzzle is not proven unique, or is not known to be of the required grade or easier."""
    if row["verdict"] != Verdict.UNIQUE:
        return True
    if require is None:
        return False
    # If grading ran out of time, a puzzle that the solver's line logic finished is still `line` at most.
    grade = row["grade"] or ("line" if row["method"] == "line" else None)
    return grade not in REQUIRABLE[: REQUIRABLE.index(require) + 1]


def missed_grade(row: Row, require: str | None) -> str | None:
    """Why the puzzle fails although it is unique, if it does."""
    if row["verdict"] != Verdict.UNIQUE or not is_flawed(row, require):
        return None
    return Cause("missed_grade", "{need} ({--require:{grade}})", need=reasoning_needed(row), grade=require)


def reasoning_needed(row: Row) -> str:
    """Of a unique puzzle that misses its grade."""
    return f"needs {_REASONING[row['grade']]}" if row["grade"] else "not graded in time"


def has_warning(row: Row) -> bool:
    """Besides `is_blank`, which the view tests on a whole column at once."""
    return bool(row["warning"]) or row["duplicate_of"] is not None or is_unconfirmed(row) or is_partial(row)


def is_blank(row: Row) -> bool:
    return row["verdict"] == Verdict.UNIQUE and row.get("density") == 0


def is_unconfirmed(row: Row) -> bool:
    """Whether a cross-check was asked for and came to no answer."""
    return row["cross_check"] in _UNCONFIRMED


def is_partial(row: Row) -> bool:
    """Whether the analysis was cut short, so that a grade, a fix or ambiguous cells may be missing."""
    return row["analysis_complete"] is False and row["verdict"] in COUNTED


def cause(row: Row, require: str | None = None) -> str:
    """Why the puzzle has its verdict or, if it is unique, why it misses the required grade. May be empty."""
    if row["verdict"] == Verdict.MULTIPLE:
        return f"{'exactly' if row['exhausted'] else 'at least'} {row['solution_count']:,} solutions"
    if row["verdict"] == Verdict.SOLVED:
        return "one solution was asked for, so there may be others"
    if row["verdict"] == Verdict.UNIQUE:
        return missed_grade(row, require) or ""
    return _stored_message(row)


def ambiguous_cells(row: Row) -> list[tuple[int, int]]:
    """Cells that differ between solutions, from 0: the analysis's, and those of the two in the row."""
    if not (row["solution"] and row["second_solution"]):
        return []
    lines = zip(row["solution"], row["second_solution"], row["ambiguity_map"] or row["solution"], strict=True)
    return [
        (r, c)
        for r, (one, other, mapped) in enumerate(lines)
        if not one == other == mapped
        for c in range(len(one))
        if one[c] != other[c] or mapped[c] == UNKNOWN
    ]


def may_have_more_cells(row: Row) -> bool:
    """Whether the puzzle has several solutions, which may differ outside its `ambiguous_cells` too."""
    is_mapped = row["ambiguity_map"] and not row["ambiguity_partial"]
    has_both_solutions = row["exhausted"] and row["solution_count"] == 2
    return row["verdict"] == Verdict.MULTIPLE and not (is_mapped or has_both_solutions)


def count_in_words(cells: int, may_be_more: bool) -> str:
    return f"{'at least ' if may_be_more else ''}{cells:,} cells are ambiguous"


def warnings(row: Row, original: str | None = None) -> Iterator[str]:
    """`original` names the puzzle that this one duplicates."""
    if row["warning"]:
        yield without_source(row["warning"], row["source"])
    if is_blank(row):
        yield BLANK_GRID
    if original is not None:
        yield f"duplicate of {original}"
    # An unsolvable puzzle's message is shown as its cause. Any other's tells only of the later steps.
    note = "" if row["verdict"] == Verdict.UNSOLVABLE else _stored_message(row)
    if is_unconfirmed(row):
        failure = note if note and not is_partial(row) else "the cross-check failed"
        why = "the cross-check ran out of time" if row["cross_check"] == "timeout" else failure
        yield f"only one engine stands behind this verdict: {why}"
    if is_partial(row):
        template = "this result is partial: {why} (its limits are {--analysis-timeout} and {--timeout})"
        yield Cause("partial", template, why=note or "the analysis was cut short")


def _stored_message(row: Row) -> str:
    """Without the reader's warning, which comes last, or the file's name. Both are shown beside it."""
    return without_source(
        (row["message"] or "").removesuffix(row["warning"] or "").rstrip("; "), row["source"]
    )
