"""What `verify` says of a collection: whether it passes, and what is wrong with each puzzle that does not."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nonobatch.collection.numbers import PackNumbers, UploadNumbers
from nonobatch.collection.rows import CurrentRow, warnings_of
from nonobatch.collection.view import Collection
from nonobatch.editorial.fix import Fix
from nonobatch.puzzle import UNKNOWN
from nonobatch.results import flaws


@dataclass(frozen=True, slots=True, kw_only=True)
class Notice:
    """A warning about a puzzle that passes."""

    position: int
    source: str
    name: str
    number: int | None  # in its pack, from 1; None if it is alone in its file, or no longer there
    message: str

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Flaw:
    """Why a puzzle does not pass."""

    position: int
    source: str
    name: str
    number: int | None  # as in a `Notice`
    verdict: str
    message: str
    grade: str | None
    ambiguity_partial: bool  # more cells than `cells` may be ambiguous
    fix: str | None
    repairable: bool  # `repair` has a fix to apply, and the file still holds the puzzle
    analysis_complete: bool | None
    warnings: tuple[str, ...]
    proven_smallest: bool | None = None  # of the fix
    alternatives: tuple[str, ...] = ()  # some other fixes that are equally small
    # One bit a cell, row by row: as tuples, the cells of 100,000 flaws would take gigabytes.
    _bits: int = field(default=0, repr=False)
    _stalled_bits: int = field(default=0, repr=False)
    _width: int = field(default=1, repr=False)
    _require: str | None = field(default=None, repr=False)

    @property
    def require(self) -> str | None:
        """The grade that the puzzle is held to, which may be its results folder's."""
        return self._require

    @property
    def cells(self) -> list[tuple[int, int]]:
        """The row and column, from 0, of each cell that differs between solutions."""
        return self._places(self._bits)

    @property
    def stalled(self) -> list[tuple[int, int]]:
        """Likewise, each cell that the reasoning of the required grade leaves open."""
        return self._places(self._stalled_bits)

    def _places(self, bits: int) -> list[tuple[int, int]]:
        digits = reversed(f"{bits:b}")
        return [divmod(cell, self._width) for cell, digit in enumerate(digits) if digit == "1"]

    def as_json(self) -> dict[str, Any]:
        keys = {each.name: getattr(self, each.name) for each in fields(self) if not each.name.startswith("_")}
        keys |= {"warnings": list(self.warnings), "alternatives": list(self.alternatives)}
        for name, cells in (("cells", self.cells), ("stalled", self.stalled)):
            keys[name] = [{"row": row + 1, "column": column + 1} for row, column in cells]
        return keys


@dataclass(frozen=True, kw_only=True)
class Verification:
    """What `verify` found. Flaws and warnings are in the order of the input."""

    flaws: list[Flaw] = field(repr=False)
    warnings: list[Notice] = field(repr=False)
    unconfirmed: int  # puzzles whose cross-check came to no answer
    # The rest are as in a `RunSummary`.
    folder: Path | str | None  # None if the results were not kept
    counts: dict[str, int]
    input_unfinished: bool
    resumed: int = field(compare=False, repr=False)
    seconds: float = field(compare=False, repr=False)
    skipped: tuple[str, ...] = field(compare=False, repr=False)
    unchecked: int = field(default=0, compare=False, repr=False)
    unrecognized: int | None = field(default=0, compare=False, repr=False)
    unopened: int = field(default=0, compare=False, repr=False)
    strict: bool = field(default=False, compare=False, repr=False)  # whether unrecognized files fail
    failure: str | None = None  # why the collection fails even if each of its puzzles passes

    @property
    def passed(self) -> bool:
        return not (self.flaws or self.failure or self.input_unfinished)

    def __bool__(self) -> bool:
        """So that `if verify(...)` is never a false pass."""
        return self.passed

    def as_json(self) -> dict[str, Any]:
        keys = _json_keys(self)
        return keys | {name: [each.as_json() for each in keys[name]] for name in ("flaws", "warnings")}


def arguments(source: str, number: int | None) -> str:
    """What picks a puzzle out on a command line."""
    return shlex.quote(source) + (f" --puzzle {number}" if number else "")


def label(source: str, name: str, number: int | None) -> str:
    """The file and the number in its pack, and then the name if these do not say it."""
    if not source:
        return name
    place, implied = (arguments(source, number), str(number)) if number else (source, PurePath(source).stem)
    return place if name == implied else f"{place} ({name})"


def json_pieces(result: Verification) -> Iterator[str]:
    """The text of `as_json`. It converts one flaw at a time, so that their cells are never all in memory."""
    return json.JSONEncoder(default=lambda item: item.as_json()).iterencode(_json_keys(result))


def _json_keys(result: Verification) -> dict[str, Any]:
    names = ("passed", "failure", "counts", "flaws", "warnings", "unconfirmed", "input_unfinished", "skipped")
    keys = {name: getattr(result, name) for name in (*names, "unchecked", "unrecognized", "unopened")}
    return keys | {"skipped": list(result.skipped)}


def verification_of(collection: Collection, numbers: PackNumbers | UploadNumbers) -> Verification:
    """From the folder alone. The caller fills in what only a run knows, such as its time."""
    copies = collection.rows(lambda table: pc.is_valid(table["duplicate_of"]))
    originals = {row["duplicate_of"]: "" for row in copies}  # each is labelled before its copies are met
    copied = pa.array(originals, pa.int64())

    def is_wanted(table: Any) -> Any:
        return pc.or_(pc.or_(table["flawed"], table["warned"]), pc.is_in(table["position"], copied))

    found: list[Flaw] = []
    notices: list[Notice] = []
    unconfirmed = 0
    for row in collection.rows(is_wanted):
        is_in_file, number = numbers.find(row)
        place: Any = {name: row[name] for name in ("position", "source", "name")} | {"number": number}
        if row["position"] in originals:
            originals[row["position"]] = label(row["source"], row["name"], number)
        unconfirmed += flaws.is_unconfirmed(row)
        warnings = tuple(warnings_of(row, originals.get(row["duplicate_of"])))
        if row["flawed"]:
            found.append(_flaw(row, place, is_in_file, warnings))
        else:
            notices += (Notice(**place, message=text) for text in warnings)
    return Verification(
        flaws=found,
        warnings=notices,
        unconfirmed=unconfirmed,
        folder=None,
        counts=collection.verdicts(),
        input_unfinished=False,
        resumed=0,
        seconds=0.0,
        skipped=(),
        unchecked=collection.unchecked.files,
        unrecognized=collection.unchecked.unrecognized,
        unopened=collection.unchecked.unopened,
        failure=collection.findings.failure,
    )


def _flaw(row: CurrentRow, place: dict[str, Any], is_in_file: bool, warnings: tuple[str, ...]) -> Flaw:
    width, fix = row["width"] or 1, Fix.of(row) if row["has_fix"] else None
    bits = bytearray(b"0" * width * (row["height"] or 1))
    for r, c in flaws.ambiguous_cells(row):
        bits[r * width + c] = ord("1")
    if fix and not fix.unique:
        warnings += ("this fix may leave several solutions, in which case `repair` gives cells away too",)
    return Flaw(
        **place,
        verdict=row["verdict"],
        message=flaws.cause(row, row["require"]),
        grade=row["grade"],
        ambiguity_partial=flaws.may_have_more_cells(row),
        fix=row["fix"],
        repairable=is_in_file and row["has_fix"],
        analysis_complete=row["analysis_complete"],
        warnings=warnings,
        proven_smallest=fix.proven_smallest if fix else None,
        alternatives=fix.differences if fix else (),
        _stalled_bits=int("".join("01"[symbol == UNKNOWN] for symbol in reversed(row["stalled"] or ".")), 2),
        _bits=int(bits[::-1], 2),
        _width=width,
        _require=row["require"],
    )
