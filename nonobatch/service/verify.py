"""Check that every puzzle of a collection has exactly one solution, and say what is wrong with the rest."""

from __future__ import annotations

import json
import shlex
from collections.abc import Collection, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime, timedelta
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from nonobatch.batch.units import Settings
from nonobatch.errors import InputError, ResultsError
from nonobatch.puzzle import UNKNOWN
from nonobatch.results import flaws
from nonobatch.results.completion import shortfall
from nonobatch.results.reader import read_rows
from nonobatch.results.required import Findings, RequiredFix, read_fixes, record_findings
from nonobatch.results.schema import Row
from nonobatch.service.inputs import Inputs, OnMessage, PathName, is_upload
from nonobatch.service.pack_numbers import PackNumbers
from nonobatch.service.requiring import record_requirement
from nonobatch.service.run import OnProgress, epoch_seconds, run
from nonobatch.text import counted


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
    strict: bool = field(default=False, compare=False, repr=False)  # whether unrecognized files fail

    @property
    def passed(self) -> bool:
        return not (self.flaws or failure_besides_flaws(self))

    def __bool__(self) -> bool:
        """So that `if verify(...)` is never a false pass."""
        return self.passed

    def as_json(self) -> dict[str, Any]:
        keys = _json_keys(self)
        return keys | {name: [each.as_json() for each in keys[name]] for name in ("flaws", "warnings")}


def verify(
    inputs: Inputs,
    output: PathName | None = None,
    *,
    require: str | None = None,
    against: PathName | Iterable[PathName] = (),
    strict: bool = False,
    timeout: float = Settings.timeout,
    max_solutions: int = Settings.max_solutions,
    engine: str = Settings.engine,
    cross_check: bool = False,
    analyze: bool = True,
    analysis_timeout: float = Settings.analysis_timeout,
    fan_out: int = Settings.fan_out,
    format: str | None = None,
    columns_first: bool = False,
    only: Collection[str] = (),
    deadline: datetime | timedelta | None = None,
    broker: str | None = None,
    name: str | None = None,
    jobs: int | None = None,
    memory_limit: int | str | None = None,
    overwrite: bool = False,
    progress: OnProgress | None = None,
    on_message: OnMessage | None = None,
) -> Verification:
    """Run the puzzles, and pass them only if each is proven unique and of grade `require` or easier.

    A puzzle that repeats one in the files, folders or results folders `against` gets a warning.
    With `strict`, a skipped file fails too, unless it is a README, a licence, hidden or our own output.
    The other arguments are those of `run`. Without `output`, the results are not kept.
    """
    flaws.check_require(require)
    if require and not analyze:
        raise InputError("--require needs the grades that --no-analyze leaves out")
    ends = epoch_seconds(deadline)
    earlier = None
    if against:
        from nonobatch.service.earlier import EarlierPuzzles  # here, because it imports NumPy

        earlier = EarlierPuzzles(against, on_message, output, columns_first=columns_first)
    with TemporaryDirectory(prefix="nonobatch-") if output is None else nullcontext(output) as folder:
        summary = run(
            inputs,
            folder,
            timeout=timeout,
            max_solutions=max_solutions,
            engine=engine,
            cross_check=cross_check,
            analyze=analyze,
            analysis_timeout=analysis_timeout,
            fan_out=fan_out,
            format=format,
            columns_first=columns_first,
            only=only,
            deadline=deadline,
            broker=broker,
            name=name,
            jobs=jobs,
            memory_limit=memory_limit,
            overwrite=overwrite,
            progress=progress,
            on_message=on_message,
        )
        record_requirement(
            summary.folder,
            require,
            seconds=min(timeout, analysis_timeout),
            deadline=ends,
            jobs=jobs,
            memory_limit=memory_limit,
            on_message=on_message,
        )
        repeats = earlier.repeats_in(summary.folder) if earlier else {}
        found, notices, unconfirmed = _find_flaws(
            summary.folder, require, PackNumbers(format, columns_first, is_upload=is_upload(inputs)), repeats
        )
        if shortfall(summary.folder):  # the run has let go of its lock, so flaws may have gone unread
            raise ResultsError(f"another process changed {summary.folder} while it was being read")
    result = Verification(
        flaws=found,
        warnings=notices,
        unconfirmed=unconfirmed,
        folder=None if output is None else summary.folder,
        counts=summary.counts,
        input_unfinished=summary.input_unfinished,
        resumed=summary.resumed,
        seconds=summary.seconds,
        skipped=summary.skipped,
        unchecked=summary.unchecked,
        unrecognized=summary.unrecognized,
        strict=strict,
    )
    if output is not None:
        record_findings(summary.folder, Findings(failure_besides_flaws(result), repeats))
    return result


def failure_besides_flaws(result: Verification) -> str | None:
    """Why the collection fails even if each of its puzzles passes."""
    if result.input_unfinished:
        return "their run is unfinished, so others went unchecked"
    if not result.strict or result.unrecognized == 0:
        return None
    if result.unrecognized is None:
        return "their run did not record what it skipped (--strict)"
    return f"--strict does not allow {counted(result.unrecognized, 'skipped file')}"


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
    names = ("passed", "counts", "flaws", "warnings", "unconfirmed", "input_unfinished", "skipped")
    keys = {name: getattr(result, name) for name in (*names, "unchecked", "unrecognized")}
    return keys | {"skipped": list(result.skipped)}


class _Shown(NamedTuple):
    """What a flaw tells of its fix."""

    text: str | None = None
    is_repairable: bool = False
    proven_smallest: bool | None = None
    alternatives: tuple[str, ...] = ()
    stalled_bits: int = 0
    message: str | None = None


def _shown(fix: RequiredFix) -> _Shown:
    keys, message = json.loads(fix.fix_json or "{}"), fix.message
    if keys.get("unique") is False:
        message = "this fix leaves several solutions, so `repair -o DIR/` then gives cells away"
    stalled = "".join("01"[symbol == UNKNOWN] for symbol in reversed(fix.stalled or ""))
    return _Shown(
        fix.fix,
        keys.get("kind", "none") != "none",
        keys.get("proven_smallest"),
        tuple(other["difference"] for other in keys.get("alternatives", ())),
        int(stalled or "0", 2),
        message,
    )


def _find_flaws(
    folder: PathName, require: str | None, numbers: PackNumbers, repeats: dict[int, str]
) -> tuple[list[Flaw], list[Notice], int]:
    """The flaws, the warnings about the other puzzles, and how many cross-checks came to no answer."""

    def is_wanted(row: Row) -> bool:
        return flaws.is_flawed(row, require) or flaws.has_warning(row) or row["position"] in originals

    copies = read_rows(folder, where=lambda row: row["duplicate_of"] is not None)
    originals = {row["duplicate_of"]: "" for row in copies}  # each is labelled before its copies are met
    unconfirmed = 0
    fixes = {fix.position: _shown(fix) for fix in read_fixes(folder)}
    found: list[Flaw] = []
    notices: list[Notice] = []
    for row in read_rows(folder, where=lambda row: row["position"] in repeats or is_wanted(row)):
        is_in_file, number = numbers.find(row)
        if row["position"] in originals:
            originals[row["position"]] = label(row["source"], row["name"], number)
        unconfirmed += flaws.is_unconfirmed(row)
        warnings = tuple(flaws.warnings(row, originals.get(row["duplicate_of"])))
        if row["position"] in repeats:
            warnings += (repeats[row["position"]],)
        if flaws.is_flawed(row, require):
            fix = _shown(RequiredFix(row["position"], row["fix"], row["fix_json"])) if not require else None
            if require and flaws.needs_fix(row, require):
                fix = fixes.get(row["position"], _Shown(message="the deadline came before a fix was found"))
            found.append(_flaw(row, require, number, is_in_file, warnings, fix or _Shown()))
        else:
            notices += _notices(row, number, warnings)
    return found, notices, unconfirmed


def _flaw(
    row: Row,
    require: str | None,
    number: int | None,
    is_in_file: bool,
    warnings: tuple[str, ...],
    fix: _Shown,
) -> Flaw:
    width = row["width"] or 1
    bits = bytearray(b"0" * width * (row["height"] or 1))
    for r, c in flaws.ambiguous_cells(row):
        bits[r * width + c] = ord("1")
    return Flaw(
        position=row["position"],
        source=row["source"],
        name=row["name"],
        number=number,
        verdict=row["verdict"],
        message=flaws.cause(row, require),
        grade=row["grade"],
        ambiguity_partial=flaws.may_have_more_cells(row),
        fix=fix.text,
        repairable=is_in_file and fix.is_repairable,
        analysis_complete=row["analysis_complete"],
        warnings=(*warnings, fix.message) if fix.message else warnings,
        proven_smallest=fix.proven_smallest,
        alternatives=fix.alternatives,
        _stalled_bits=fix.stalled_bits,
        _bits=int(bits[::-1], 2),
        _width=width,
    )


def _notices(row: Row, number: int | None, warnings: tuple[str, ...]) -> Iterator[Notice]:
    for text in warnings:
        yield Notice(
            position=row["position"], source=row["source"], name=row["name"], number=number, message=text
        )
