"""The one view of a results folder as it now stands. Reading takes no lock and changes nothing."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nonobatch.collection.findings import Findings, FixKey, FixLine, key_of, parse_fixes, repeat_key
from nonobatch.collection.history import History
from nonobatch.collection.parts import KEY_COLUMNS, Part, open_part, part_of, with_has_fix
from nonobatch.collection.rows import CurrentRow
from nonobatch.editorial.fix import NO_CHANGE
from nonobatch.results import flaws
from nonobatch.results.location import locate
from nonobatch.results.manifest import FIXES, MANIFEST, VERSIONS, WORKING_FOLDER, Unchecked, read_manifest
from nonobatch.results.parts import list_parts
from nonobatch.results.reader import in_order
from nonobatch.results.schema import RESULT_COLUMNS, arrow_schema
from nonobatch.results.storage import storage_of

Filter = Callable[[Any], Any]  # from a table with the columns of `Collection.index` to a mask

_KEPT_COLLECTIONS = 2
_FIX_COLUMNS = {"fix": "fix", "fix_json": "fix_json", "stalled": "stalled", "fix_message": "message"}


class Collection:
    """The folder at one moment. `is_kept` is as for `open_part`."""

    def __init__(self, folder: str | os.PathLike[str], *, is_kept: bool = False) -> None:
        self.folder = locate(folder)
        self.manifest = read_manifest(self.folder)
        self.unchecked = Unchecked.from_json(self.manifest)
        self.findings = Findings.of(self.manifest)
        # What the rows' relative paths are relative to. None if that is not known.
        self.working_folder: str | None = self.manifest.get(WORKING_FOLDER)
        self.history = History(self.folder)
        # Listed after the history, so that every version has its first row here.
        self._results = [open_part(file, is_kept=is_kept) for file in list_parts(self.folder, "results")]
        if not self._results:  # they have been deleted, and Arrow cannot join no tables
            self._results = [part_of(arrow_schema("results").empty_table())]
        self._parts = [*self._results, *self.history.parts]

    def rows(self, where: Filter | None = None) -> Iterator[CurrentRow]:
        """Stream the puzzles in order of position."""

        def chosen(table: Any) -> Any:
            table = self._as_it_stands(table)
            return table if where is None else table.filter(where(table))

        def source(part: Part) -> tuple[int | None, Callable[[], Any]]:
            first = pc.min(chosen(part.keys())["position"]).as_py()
            return first, lambda: chosen(with_has_fix(part.read())).sort_by("position")

        return in_order(map(source, self._parts))

    def at(self, positions: Iterable[int], *, with_clues: bool = True) -> dict[int, CurrentRow]:
        """The puzzles at these positions, as far as they have a row."""
        wanted = pa.array(positions, pa.int64())
        columns = [name for name, kind in RESULT_COLUMNS.items() if with_clues or kind != "clues"]
        found = []
        for part in self._parts:
            if pc.any(is_wanted := pc.is_in(part.keys()["position"], wanted)).as_py():
                found += self._as_it_stands(with_has_fix(part.read(columns).filter(is_wanted))).to_pylist()
        return {row["position"]: row for row in found}

    def table(self, columns: Sequence[str] = tuple(RESULT_COLUMNS)) -> Any:
        """These columns of the rows, and all that `CurrentRow` adds, as an Arrow table in no order."""
        names = list(dict.fromkeys([*columns, *KEY_COLUMNS, "fix", "fix_json"]))
        return self._as_it_stands(with_has_fix(_joined(part.read(names) for part in self._parts)))

    @cached_property
    def index(self) -> Any:
        """Like `table`, with only the columns that are quick to read."""
        return self._as_it_stands(_joined(part.keys() for part in self._parts))

    @cached_property
    def flawed_as_run(self) -> Any:
        """The positions whose first row fails."""
        table = self._judged(_joined(part.keys() for part in self._results))
        return table["position"].filter(table["flawed"])

    def count(self, where: Filter) -> int:
        return sum(pc.sum(where(self._as_it_stands(part.keys()))).as_py() or 0 for part in self._parts)

    def count_as_run(self) -> int:
        """The rows of `results`. A version does not make up for one that is lost."""
        return sum(len(part.keys()) for part in self._results)

    def verdicts(self) -> dict[str, int]:
        """How many puzzles have each verdict that occurs."""
        counts = Counter[str]()
        for table in (part.keys() for part in self._parts):
            counts.update(table["verdict"].filter(self._is_current(table)).to_pylist())
        return dict(counts)

    @cached_property
    def fixes(self) -> dict[FixKey, FixLine]:
        lines: list[Iterable[bytes]] = [storage_of(self.folder).read_log(FIXES)]
        if self.history.unmigrated:
            lines.append(json.dumps(line).encode() for line in self.history.unmigrated.fixes)
        require = self.manifest.get("require")
        return parse_fixes((line for each in lines for line in each), require) if self._has_grade else {}

    @property
    def repeats(self) -> dict[int, str]:
        """By position, the warnings of `--against` that hold for the puzzles as they now stand."""
        found = ((int(key.partition("@")[0]), key, text) for key, text in self.findings.repeats.items())
        return {position: text for position, key, text in found if key == self.repeat_key(position)}

    def repeat_key(self, position: int) -> str:
        return repeat_key(position, self.history.latest(position).picture)

    def take_fixes(self, lines: Iterable[FixLine]) -> None:
        """Show these in place of any that the folder has. This stores nothing."""
        self.fixes.update((key_of(line), line) for line in lines)
        self._forget()

    def hold_to(self, findings: Findings) -> None:
        """Judge the puzzles by these in place of the folder's own. This stores nothing."""
        self.findings = findings
        self._forget()

    def file_of(self, source: str) -> str | None:
        """The real path of a row's file, if that is known."""
        is_known = self.working_folder is not None or os.path.isabs(source)
        return os.path.realpath(os.path.join(self.working_folder or "", source)) if is_known else None

    def _forget(self) -> None:
        for stale in ("index", "flawed_as_run", "_current_fixes", "_repeats"):
            vars(self).pop(stale, None)

    @property
    def _has_grade(self) -> bool:
        return bool(self.manifest.get("require") or self.manifest.get("grades"))

    def _as_it_stands(self, table: Any) -> Any:
        """Of rows from any parts, the latest versions, with the columns that `CurrentRow` adds."""
        if self.history.parts:
            table = table.filter(self._is_current(table))
        positions = table["position"]
        table = self._judged(_overlaid(table, self._changes))
        if self.history.stacks:
            table = _overlaid(table, self._originals)
        # The fix in a stored row only makes its puzzle unique. If a grade is required, use fixes.jsonl.
        has_no_grade = pc.is_null(table["require"])
        for name, otherwise in (("fix", None), ("fix_json", None), ("has_fix", False)):
            if name in table.column_names:
                table = _with(table, name, pc.if_else(has_no_grade, table[name], otherwise))
        table = _overlaid(_with(table, "fix_sought", pa.repeat(False, len(positions))), self._current_fixes)
        table = _overlaid(table, self._repeats)
        names = ("verdict", "warning", "duplicate_of", "cross_check", "analysis_complete")
        has_warning = _by_rule(table, names, flaws.has_warning, pa.bool_())
        is_blank = pc.and_(with_verdict(["unique"])(table), pc.equal(table["density"], 0).fill_null(False))
        return _with(table, "warned", pc.or_(pc.or_(has_warning, is_blank), pc.is_valid(table["repeat"])))

    def _judged(self, table: Any) -> Any:
        if self.findings.grades:
            grades = pa.array(map(self.findings.grade_at, table["position"].to_pylist()), pa.string())
        else:
            grades = pa.repeat(pa.scalar(self.findings.require, pa.string()), len(table))
        table, names = _with(table, "require", grades), ("verdict", "grade", "method", "require")
        missed = _by_rule(table, names, lambda row: flaws.missed_grade(row, row["require"]), pa.string())
        flawed = _by_rule(table, names, lambda row: flaws.is_flawed(row, row["require"]), pa.bool_())
        return _with(_with(table, "flawed", flawed), "missed_grade", missed)

    def _is_current(self, table: Any) -> Any:
        latest = self._changes["version"].take(pc.index_in(table["position"], self._changes["position"]))
        return pc.equal(table["version"], latest.fill_null(0))

    @cached_property
    def _changes(self) -> Any:
        latest = {position: stack[-1] for position, stack in self.history.stacks.items()}
        return _by_position(latest, version=pa.int64(), change=pa.string(), change_message=pa.string())

    @cached_property
    def _originals(self) -> Any:
        from nonobatch.collection.duplicates import find_originals

        found = find_originals(self._parts, list(self.history.stacks), self._is_current)
        return _by_position({position: [each] for position, each in found.items()}, duplicate_of=pa.int64())

    @cached_property
    def _repeats(self) -> Any:
        return _by_position({key: [text] for key, text in self.repeats.items()}, repeat=pa.string())

    @cached_property
    def _current_fixes(self) -> Any:
        found = {}
        for position in {key[0] for key in self.fixes}:
            latest, grade = self.history.latest(position), self.findings.grade_at(position)
            keys = [(position, number, grade) for number in (latest.number, *reversed(latest.retried))]
            if lines := [self.fixes[key] for key in keys if key in self.fixes]:
                # A retry that finds nothing, or is stopped, does not take away the fix that was known.
                line = next((each for each in lines if each["fix_json"]), lines[0])
                has_fix = bool(line["fix_json"]) and not line["fix_json"].startswith(NO_CHANGE)
                found[position] = [*map(line.get, _FIX_COLUMNS.values()), has_fix, keys[0] in self.fixes]
        texts = dict.fromkeys(_FIX_COLUMNS, pa.string())
        return _by_position(found, **texts, has_fix=pa.bool_(), fix_sought=pa.bool_())


def with_verdict(verdicts: Iterable[str]) -> Filter:
    wanted = pa.array(map(str, verdicts), pa.string())
    return lambda table: pc.is_in(table["verdict"], wanted)


def kept_collection(folder: Path) -> Collection:
    """For a process that is asked about a folder again and again: it reads only what has changed."""
    signs: list[object] = []
    for name in (MANIFEST, FIXES):
        with suppress(OSError):
            signs.append(((status := (folder / name).stat()).st_ino, status.st_size, status.st_ctime_ns))
    return _kept_collection(folder, (*signs, *list_parts(folder, "results"), *list_parts(folder, VERSIONS)))


@lru_cache(maxsize=_KEPT_COLLECTIONS)
def _kept_collection(folder: Path, signs: object) -> Collection:
    return Collection(folder, is_kept=True)


def _joined(tables: Iterable[Any]) -> Any:
    return pa.concat_tables(tables).combine_chunks()


def _by_position(values: Mapping[int, Sequence[Any]], **types: Any) -> Any:
    columns = {
        name: pa.array([each[at] for each in values.values()], kind)
        for at, (name, kind) in enumerate(types.items())
    }
    return pa.table({"position": pa.array(values, pa.int64()), **columns})


def _overlaid(table: Any, overlay: Any) -> Any:
    """Where the overlay has a row's position, its columns replace the table's. New columns are added."""
    places = pc.index_in(table["position"], overlay["position"])
    for name in overlay.column_names[1:]:
        values = overlay[name].take(places)
        if name in table.column_names:
            values = pc.if_else(pc.is_valid(places), values, table[name])
        table = _with(table, name, values)
    return table


def _with(table: Any, name: str, values: Any) -> Any:
    index = table.schema.get_field_index(name)
    return table.append_column(name, values) if index < 0 else table.set_column(index, name, values)


def _by_rule(table: Any, names: Sequence[str], rule: Callable[[Any], object], kind: Any) -> Any:
    """`rule(row)` for each row. For speed it is called only once for each combination of these columns."""
    texts = [pc.cast(table[name], pa.string()) for name in names]
    keys = pc.binary_join_element_wise(*texts, "\0", null_handling="replace")
    distinct = pc.unique(keys)
    examples = table.select(names).take(pc.index_in(distinct, keys))
    return pa.array(map(rule, examples.to_pylist()), kind).take(pc.index_in(keys, distinct))
