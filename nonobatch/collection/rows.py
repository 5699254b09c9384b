"""A puzzle as it now stands."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NotRequired, TypedDict

from nonobatch.results import flaws
from nonobatch.results.schema import Row
from nonobatch.verdict import UNDECIDED

ChangeKind = Literal["fix", "edit"]


class FixRequest(TypedDict):
    """The options of `editorial.repair`, besides the row's `require`."""

    max_edits: int
    pixels: bool


class CurrentRow(Row):
    """The latest row of a puzzle. Its `fix` and `fix_json` are for the grade that is required of it."""

    version: int  # 0 as it was run. No number is used twice, so a client can tell if it has seen the latest
    change: ChangeKind | None  # what made this puzzle out of the one before; None if it is as it was read
    change_message: str | None  # the fix that was accepted, in words
    require: str | None
    flawed: bool
    missed_grade: str | None  # why it fails although it is unique
    warned: bool
    repeat: str | None  # the warning that it repeats an earlier issue's puzzle
    has_fix: bool  # there is a change to make, as opposed to advice
    fix_sought: bool  # for the required grade, whether or not one was found
    fix_message: str | None  # why there is no fix, or why another try may find another
    stalled: str | None  # a solution's rows joined, with `?` where the required reasoning stalls
    fix_request: NotRequired[FixRequest | None]  # never stored; None once it has been answered


def warnings_of(row: CurrentRow, original: str | None = None) -> Iterator[str]:
    """`original` names the puzzle that this one duplicates."""
    yield from flaws.warnings(row, original)
    yield from filter(None, (row["repeat"], row["fix_message"]))


def lacks_work(row: CurrentRow) -> bool:
    """Whether `retry` would solve it again. Engines that disagreed need a person's look, not another try."""
    if row["verdict"] in UNDECIDED:
        return row["cross_check"] != "disagreed"
    return flaws.is_partial(row) or flaws.is_unconfirmed(row) or bool(row["fix_message"])
