"""Flaws and warnings as lines for a terminal, for `verify` and `solve`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from nonobatch.results import flaws
from nonobatch.results.schema import Row
from nonobatch.text import counted
from nonobatch.verdict import Verdict

if TYPE_CHECKING:
    from nonobatch.collection.verification import Flaw

CELLS_LISTED = 8


def lines_of_flaw(flaw: Flaw) -> list[str]:
    joint = ", but " if flaw.verdict == Verdict.UNIQUE else ": "
    headline = joint.join(filter(None, [flaw.verdict, flaw.message]))
    lines = [headline, *_ambiguous_cells(flaw.cells, flaw.ambiguity_partial)]
    if (stalled := flaw.stalled) and stalled != flaw.cells:
        lines.append(stall_in_words(stalled))
    if flaw.fix:
        lines += [f"fix: {flaw.fix}", *other_fixes(flaw.alternatives, flaw.verdict == Verdict.UNSOLVABLE)]
    return lines + as_warnings(flaw.warnings)


def other_fixes(fixes: Sequence[str], is_after_a_typo: bool) -> list[str]:
    """After a typo, only one is what the author meant. Otherwise any will do, so a count is enough."""
    if is_after_a_typo or not fixes:
        return [f"or, equally small: {fix}" for fix in fixes]
    count = len(fixes)
    return [
        f"at least {count} other {'fix is' if count == 1 else 'fixes are'} equally small; --json lists them"
    ]


def stall_in_words(cells: Sequence[tuple[int, int]]) -> str:
    return f"the reasoning stalls with {counted(len(cells), 'cell')} open, {_where(cells)}"


def lines_of_row(row: Row) -> list[str]:
    headline = ": ".join(filter(None, [row["verdict"], flaws.cause(row)]))
    cells = _ambiguous_cells(flaws.ambiguous_cells(row), flaws.may_have_more_cells(row))
    fix = [f"fix: {row['fix']}"] if row["fix"] else []
    return [headline, *cells, *fix, *as_warnings(flaws.warnings(row))]


def as_warnings(warnings: Iterable[str]) -> list[str]:
    return [f"warning: {warning}" for warning in warnings]


def _ambiguous_cells(cells: Sequence[tuple[int, int]], may_be_more: bool) -> Iterator[str]:
    if cells:
        yield f"{flaws.count_in_words(len(cells), may_be_more)}, {_where(cells)}"


def _where(cells: Sequence[tuple[int, int]]) -> str:
    cells = [(row + 1, column + 1) for row, column in cells]
    if len(cells) <= CELLS_LISTED:
        return f"at (row, column) {' '.join(f'({row},{column})' for row, column in cells)}"
    rows, columns = zip(*cells, strict=True)
    return f"within rows {min(rows)}-{max(rows)} and columns {min(columns)}-{max(columns)}"
