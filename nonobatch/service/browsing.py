"""A page of a run's puzzles, sorted, filtered and counted over all of them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from nonobatch.formats.json_form import to_json
from nonobatch.results import flaws
from nonobatch.results.manifest import Unchecked, read_manifest
from nonobatch.results.rows import entry_of
from nonobatch.results.schema import Row
from nonobatch.results.versions import Change, Version
from nonobatch.service.collection import RunCollection
from nonobatch.verdict import Verdict

Order = Literal["flaws", "position", "name", "verdict", "grade", "size", "cpu_seconds"]

LARGEST_LISTED = 40_000  # cells; a larger puzzle is listed without its grids and clues

_GRADES = [*flaws.REQUIRABLE, "search"]


@dataclass(frozen=True, kw_only=True)
class OfferedFix:
    """Rows and columns count from 1."""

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
    change: Change | None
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
    fix: OfferedFix | None
    palette: list[str] | None
    background: str | None
    solution: list[str] | None
    open_cells: list[str] | None  # a solution with `?` where solutions differ, or the reasoning stalls
    puzzle: dict[str, Any] | None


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


@dataclass(frozen=True, kw_only=True)
class PuzzlePage:
    passed: bool | None  # as the puzzles now stand; None until an analysed run has ended
    revision: int  # grows with each change to a puzzle, and each undo
    matching: int
    totals: Totals
    puzzles: list[ListedPuzzle]


def page_of(
    collection: RunCollection,
    passes_if_mended: bool | None,
    *,
    offset: int,
    limit: int,
    sort: Order,
    descending: bool,
    verdict: str | None,
    grade: str | None,
    ever_flawed: bool | None,
    changed: bool | None,
    warned: bool | None,
    name: str | None,
) -> PuzzlePage:
    """`ever_flawed` and the order `flaws` include mended puzzles, so that each keeps its place in a list."""
    revision = collection.versions.revision()  # read first, so that the page is never older than it says
    table = collection.summaries()
    table = table.append_column("ever_flawed", pc.or_(table["flawed"], table["was_flawed"]))
    table = table.append_column("changed", pc.is_valid(table["change"]))
    asked = {
        "verdict": verdict,
        "grade": grade,
        "ever_flawed": ever_flawed,
        "changed": changed,
        "has_warning": warned,
    }
    conditions = [pc.equal(table[column], value) for column, value in asked.items() if value is not None]
    if name:
        conditions.append(pc.match_substring(table["name"], name, ignore_case=True))
    matching = table.filter(reduce(pc.and_, conditions)) if conditions else table
    puzzles = []
    if limit and offset < len(matching):
        chosen = matching.take(_order(matching, sort, descending).slice(offset, limit))
        positions = chosen["position"].to_pylist()
        versions = collection.latest(positions, set(chosen["position"].filter(chosen["flawed"]).to_pylist()))
        names = _names(table, [each.row["duplicate_of"] for each in versions.values()])
        puzzles = [listed(versions[position], collection.require, names) for position in positions]
    totals = _totals(collection, table)
    return PuzzlePage(
        passed=passes_if_mended and not totals.flawed,
        revision=revision,
        matching=len(matching),
        totals=totals,
        puzzles=puzzles,
    )


def listed(
    version: Version, require: str | None, names: dict[int, str], *, whole: bool = False
) -> ListedPuzzle:
    """`names` label the puzzles that it may repeat. Unless `whole`, one that needs no work has no clues."""
    row, is_flawed = version.row, flaws.is_flawed(version.row, require)
    is_drawn = whole or (row["width"] or 0) * (row["height"] or 0) <= LARGEST_LISTED
    puzzle = entry_of(row).puzzle if whole or (is_drawn and (is_flawed or version.change)) else None
    original = row["duplicate_of"]
    warnings = list(
        flaws.warnings(row, None if original is None else names.get(original, f"puzzle {original + 1}"))
    )
    if version.fix and version.fix.message:
        warnings.append(version.fix.message)
    message = flaws.cause(row, require)
    if ambiguous := flaws.ambiguous_cells(row):
        message += f"; {flaws.count_in_words(len(ambiguous), flaws.may_have_more_cells(row))}"
    return ListedPuzzle(
        position=row["position"],
        source=row["source"],
        name=row["name"],
        version=version.number,
        change=version.change,
        change_message=version.message,
        verdict=row["verdict"],
        grade=row["grade"],
        width=row["width"],
        height=row["height"],
        colors=row["colors"],
        cpu_seconds=row["cpu_seconds"],
        flawed=is_flawed,
        message=message,
        warnings=warnings,
        fix=_offered(version, is_drawn),
        palette=list(row["palette"] or ()) or None,
        background=row["background"],
        solution=list(row["solution"]) if row["solution"] and is_drawn else None,
        open_cells=_open_cells(version, ambiguous) if is_drawn else None,
        puzzle=to_json(puzzle) if puzzle else None,
    )


def _offered(version: Version, is_drawn: bool) -> OfferedFix | None:
    if not (version.fix and version.fix.fix):
        return None
    keys = json.loads(version.fix.fix_json or "{}")
    return OfferedFix(
        message=version.fix.fix,
        can_accept=version.has_fix,
        kind=keys.get("kind"),
        unique=keys.get("unique"),
        proven_smallest=keys.get("proven_smallest"),
        lines=keys.get("lines", []),
        cells=keys.get("cells", []),
        solution=keys.get("solution") if is_drawn else None,
    )


def _open_cells(version: Version, ambiguous: list[tuple[int, int]]) -> list[str] | None:
    row: Row = version.row
    if ambiguous and row["solution"]:
        cells = list(map(list, row["solution"]))
        for r, c in ambiguous:
            cells[r][c] = "?"
        return list(map("".join, cells))
    if row["verdict"] == Verdict.UNIQUE and version.fix and (stalled := version.fix.stalled) and row["width"]:
        return [stalled[start : start + row["width"]] for start in range(0, len(stalled), row["width"])]
    return None


def _order(table: Any, sort: Order, descending: bool) -> Any:
    """Puzzles that lack the key come last, and equal ones go by position."""
    if sort == "flaws":
        keys = [pc.invert(table["ever_flawed"])]
    elif sort == "name":
        keys = [pc.utf8_lower(table["name"])]
    elif sort == "grade":
        keys = [pc.index_in(table["grade"], pa.array(_GRADES)), table["work"]]
    else:
        keys = [table["cells" if sort == "size" else sort]]
    columns = {str(number): key for number, key in enumerate(keys)}
    ways = [(name, "descending" if descending else "ascending") for name in columns]
    return pc.sort_indices(pa.table(columns | {"last": table["position"]}), [*ways, ("last", "ascending")])


def _names(table: Any, positions: list[int | None]) -> dict[int, str]:
    found = table.filter(pc.is_in(table["position"], pa.array(positions, pa.int64())))
    pairs = zip(found["position"].to_pylist(), found["name"].to_pylist(), strict=True)
    return {position: f"puzzle {position + 1} ({name})" for position, name in pairs}


def _totals(collection: RunCollection, table: Any) -> Totals:
    def count(column: Any) -> int:
        return int(pc.sum(column).as_py() or 0)

    def tally(name: str) -> dict[str, int]:
        pairs = pc.value_counts(table[name].drop_null()).to_pylist()
        return dict(sorted((pair["values"], pair["counts"]) for pair in pairs))

    unchecked = Unchecked.from_json(read_manifest(collection.folder))
    return Totals(
        puzzles=len(table),
        flawed=count(table["flawed"]),
        changed=count(table["changed"]),
        accepted=count(pc.equal(table["change"], "fix")),
        fixable=count(pc.and_(table["flawed"], table["has_fix"])),
        warned=count(table["has_warning"]),
        verdicts=tally("verdict"),
        grades=tally("grade"),
        unchecked=unchecked.files,
        unrecognized=unchecked.unrecognized,
    )
