"""A served run as it now stands: a page of its puzzles, sorted, filtered and counted over all of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from nonobatch.causes import with_parameter_names
from nonobatch.collection.history import FORMAT_2_VERSIONS
from nonobatch.collection.rows import ChangeKind, CurrentRow, lacks_work, warnings_of
from nonobatch.collection.view import Collection
from nonobatch.editorial.fix import Fix
from nonobatch.formats.json_form import to_json
from nonobatch.pages import place_of
from nonobatch.results import flaws
from nonobatch.results.manifest import VERSIONS
from nonobatch.results.parts import list_parts
from nonobatch.results.rows import entry_of
from nonobatch.verdict import Verdict

Order = Literal["flaws", "position", "name", "verdict", "grade", "size", "cpu_seconds"]

LARGEST_LISTED = 40_000  # cells; a larger puzzle is listed without its grids and clues

_AS_IN_THE_ROW = (
    *("position", "source", "name", "version", "change", "change_message", "verdict", "grade", "width"),
    *("height", "colors", "cpu_seconds", "flawed", "palette", "background"),
)
_SEARCHED = ("name", "source", "author")
_GRADES = [*flaws.REQUIRABLE, "search"]


@dataclass(frozen=True, kw_only=True)
class ListedFix:
    """What a list shows of a `Fix`, or the advice that stands in for one."""

    message: str
    can_accept: bool  # otherwise it is only advice
    kind: str | None
    unique: bool | None
    proven_smallest: bool | None
    lines: list[dict[str, Any]]
    cells: list[dict[str, Any]]
    solution: list[str] | None


@dataclass(frozen=True, kw_only=True)
class ListedPuzzle:
    """The latest version of one of a run's puzzles."""

    position: int
    source: str
    name: str
    version: int  # 0 until it is changed
    change: ChangeKind | None
    change_message: str | None
    verdict: str
    grade: str | None
    width: int | None
    height: int | None
    colors: int | None
    cpu_seconds: float
    flawed: bool
    message: str  # why it has its verdict, or misses the required grade
    warnings: list[str]
    retryable: bool  # more time may give it a verdict, a grade or a fix
    fix: ListedFix | None
    palette: list[str] | None
    background: str | None
    solution: list[str] | None
    open_cells: list[str] | None  # a solution with `?` where solutions differ, or the reasoning stalls
    puzzle: dict[str, Any] | None
    printed: bool  # it was read from a page, of which there may be a picture


@dataclass(frozen=True, kw_only=True)
class Totals:
    """Over every row so far, whatever the filter."""

    puzzles: int
    flawed: int
    changed: int
    accepted: int  # puzzles whose latest change is a fix
    fixable: int
    warned: int
    verdicts: dict[str, int]
    grades: dict[str, int]
    unchecked: int  # files, once the run has ended
    unrecognized: int | None
    unopened: int


@dataclass(frozen=True, kw_only=True)
class PuzzlePage:
    passed: bool | None  # as the puzzles now stand; None until an analysed run has ended
    revision: int  # grows with each change to a puzzle, and each undo
    matching: int
    totals: Totals
    puzzles: list[ListedPuzzle]


class Standing(NamedTuple):
    passed: bool
    flawed: int
    counts: dict[str, int]


def standing_of(collection: Collection) -> Standing:
    table = collection.index
    flawed = _count(table["flawed"])
    return Standing(not (flawed or collection.findings.failure), flawed, _tally(table["verdict"]))


def sign_of_changes(folder: Path) -> int:
    """It grows with every change to the folder's puzzles, and is quick enough to ask at every request."""
    return len(list_parts(folder, VERSIONS)) + (folder / FORMAT_2_VERSIONS).exists()


def page_of(
    collection: Collection,
    is_verified: bool,
    *,
    offset: int,
    limit: int,
    sort: Order,
    descending: bool,
    name: str | None,
    find: str | None,
    **wanted: object,
) -> PuzzlePage:
    """`wanted` has the value that a column must have, or None for any.

    `ever_flawed` and the order `flaws` include repaired puzzles, so that each keeps its place.
    """
    find = (find or "").strip()
    table = collection.table(_SEARCHED) if find else collection.index
    table = table.append_column("changed", pc.is_valid(table["change"]))
    was_flawed = pc.and_(table["changed"], pc.is_in(table["position"], collection.flawed_as_run))
    table = table.append_column("ever_flawed", pc.or_(table["flawed"], was_flawed))
    conditions = [pc.equal(table[column], value) for column, value in wanted.items() if value is not None]
    if name:
        conditions.append(pc.match_substring(table["name"], name, ignore_case=True))
    if find:
        found = [pc.match_substring(table[column], find, ignore_case=True) for column in _SEARCHED]
        conditions.append(reduce(pc.or_kleene, found))
    matching = table.filter(reduce(pc.and_, conditions)) if conditions else table
    puzzles = []
    if limit and offset < len(matching):
        chosen = matching.take(_order(matching, sort, descending).slice(offset, limit))
        positions = chosen["position"].to_pylist()
        rows = collection.at(
            positions, with_clues=pc.any(pc.or_(chosen["flawed"], chosen["changed"])).as_py()
        )
        names = _names(table, [row["duplicate_of"] for row in rows.values()])
        puzzles = [listed(rows[position], names) for position in positions]
    return PuzzlePage(
        passed=standing_of(collection).passed if is_verified else None,
        revision=collection.history.revision,
        matching=len(matching),
        totals=_totals(collection, table),
        puzzles=puzzles,
    )


def listed(row: CurrentRow, names: dict[int, str], *, whole: bool = False) -> ListedPuzzle:
    """`names` label the puzzles that it may repeat. Unless `whole`, one that needs no work has no clues."""
    is_drawn = whole or (row["width"] or 0) * (row["height"] or 0) <= LARGEST_LISTED
    puzzle = entry_of(row).puzzle if whole or (is_drawn and (row["flawed"] or row["change"])) else None
    original = row["duplicate_of"]
    twin = None if original is None else names.get(original, f"puzzle {original + 1}")
    message = flaws.reasoning_needed(row) if flaws.missed_grade(row, row["require"]) else flaws.cause(row)
    if ambiguous := flaws.ambiguous_cells(row):
        message += f"; {flaws.count_in_words(len(ambiguous), flaws.may_have_more_cells(row))}"
    return ListedPuzzle(
        **{name: row[name] for name in _AS_IN_THE_ROW},  # type: ignore[literal-required]
        message=message,
        warnings=list(map(with_parameter_names, warnings_of(row, twin))),
        retryable=lacks_work(row),
        fix=_listed_fix(row, is_drawn),
        solution=list(row["solution"]) if row["solution"] and is_drawn else None,
        open_cells=_open_cells(row, ambiguous) if is_drawn else None,
        puzzle=to_json(puzzle) if puzzle else None,
        printed=place_of(row["metadata"]) is not None,
    )


def _listed_fix(row: CurrentRow, is_drawn: bool) -> ListedFix | None:
    if not row["fix"]:
        return None
    fix = Fix.of(row) if row["fix_json"] else None
    return ListedFix(
        message=row["fix"],
        can_accept=row["has_fix"],
        kind=fix.kind if fix else None,
        unique=fix.unique if fix else None,
        proven_smallest=fix.proven_smallest if fix else None,
        lines=fix.lines if fix else [],
        cells=fix.cells if fix else [],
        solution=list(fix.solution) if fix and is_drawn else None,
    )


def _open_cells(row: CurrentRow, ambiguous: list[tuple[int, int]]) -> list[str] | None:
    if ambiguous and row["solution"]:
        cells = list(map(list, row["solution"]))
        for r, c in ambiguous:
            cells[r][c] = "?"
        return list(map("".join, cells))
    if row["verdict"] == Verdict.UNIQUE and (stalled := row["stalled"]) and row["width"]:
        return [stalled[start : start + row["width"]] for start in range(0, len(stalled), row["width"])]
    return None


def _order(table: Any, sort: Order, descending: bool) -> Any:
    """Puzzles that lack the key come last, and equal ones go by position."""
    if sort == "flaws":
        keys = [pc.invert(table["ever_flawed"])]
    elif sort == "name":
        keys = [_with_padded_numbers(pc.utf8_lower(table["name"]))]
    elif sort == "grade":
        keys = [pc.index_in(table["grade"], pa.array(_GRADES)), table["work"]]
    else:
        keys = [pc.multiply(table["width"], table["height"]) if sort == "size" else table[sort]]
    columns = {str(number): key for number, key in enumerate(keys)}
    ways = [(name, "descending" if descending else "ascending") for name in columns]
    return pc.sort_indices(pa.table(columns | {"last": table["position"]}), [*ways, ("last", "ascending")])


def _with_padded_numbers(names: Any) -> Any:
    """Each number gets 12 digits at least, so that 2 sorts before 10."""
    padded = pc.replace_substring_regex(names, r"\d+", "0" * 11 + r"\0")
    return pc.replace_substring_regex(padded, r"0*(\d{12,})", r"\1")


def _names(table: Any, positions: list[int | None]) -> dict[int, str]:
    found = table.filter(pc.is_in(table["position"], pa.array(positions, pa.int64())))
    pairs = zip(found["position"].to_pylist(), found["name"].to_pylist(), strict=True)
    return {position: f"puzzle {position + 1} ({name})" for position, name in pairs}


def _totals(collection: Collection, table: Any) -> Totals:
    return Totals(
        puzzles=len(table),
        flawed=_count(table["flawed"]),
        changed=_count(table["changed"]),
        accepted=_count(pc.equal(table["change"], "fix")),
        fixable=_count(pc.and_(table["flawed"], table["has_fix"])),
        warned=_count(table["warned"]),
        verdicts=_tally(table["verdict"]),
        grades=_tally(table["grade"]),
        unchecked=collection.unchecked.files,
        unrecognized=collection.unchecked.unrecognized,
        unopened=collection.unchecked.unopened,
    )


def _count(mask: Any) -> int:
    return int(pc.sum(mask).as_py() or 0)


def _tally(column: Any) -> dict[str, int]:
    return dict(
        sorted((pair["values"], pair["counts"]) for pair in pc.value_counts(column.drop_null()).to_pylist())
    )
