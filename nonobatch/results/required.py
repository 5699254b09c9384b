"""What the last `verify` of a folder required, and what it found that the rows do not hold.

The grade is the manifest's `require`. It is no setting, since no row depends on it. Rows never change, so
the `Findings` go into the manifest too, and the fixes into a file with a JSON object on each line.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from nonobatch.errors import ResultsError
from nonobatch.results.flaws import REQUIRABLE
from nonobatch.results.location import locate
from nonobatch.results.manifest import FIXES, read_manifest
from nonobatch.results.storage import Storage, has_foreign_log, locked, storage_of, write_manifest

REQUIRE = "require"


class RequiredFix(NamedTuple):
    """For a puzzle that fails, it takes the place of the row's `fix` and `fix_json`."""

    position: int
    fix: str | None = None
    fix_json: str | None = None
    stalled: str | None = None  # a solution's rows joined, with `?` where the reasoning stalls
    message: str | None = None  # why there is no fix, or why another try may find another


class Findings(NamedTuple):
    failure: str | None  # why `verify` failed whatever its puzzles' flaws
    repeats: dict[int, str]  # by position: the warning of a puzzle that repeats one in `--against`


def read_findings(folder: str | os.PathLike[str]) -> Findings:
    manifest = read_manifest(folder)
    repeats = {int(position): warning for position, warning in manifest.get("repeats", {}).items()}
    return Findings(manifest.get("failure"), repeats)


def record_findings(folder: str | os.PathLike[str], findings: Findings) -> None:
    if findings != read_findings(folder):
        with locked(locate(folder)) as storage:
            write_manifest(storage, read_manifest(folder) | findings._asdict())


def required_grade(folder: str | os.PathLike[str]) -> str | None:
    require = read_manifest(folder).get(REQUIRE)
    return str(require) if require in REQUIRABLE else None


def read_fixes(folder: str | os.PathLike[str]) -> Iterator[RequiredFix]:
    """In no particular order."""
    if required_grade(folder):
        yield from filter(None, map(parse_fix, storage_of(locate(folder)).read_log(FIXES)))


def parse_fix(line: bytes) -> RequiredFix | None:
    """None for a line that a kill cut short."""
    try:
        return RequiredFix(**json.loads(line))
    except (ValueError, TypeError):
        return None


def remove_fixes(storage: Storage) -> None:
    if not has_foreign_log(storage):
        storage.remove_log(FIXES)


@contextmanager
def requiring(folder: str | os.PathLike[str], require: str | None) -> Iterator[Callable[[RequiredFix], None]]:
    """Lock the folder and record the grade. Gives a function that stores a fix; those of other grades go."""
    with locked(locate(folder)) as storage:
        if require is not None and has_foreign_log(storage):
            raise ResultsError(
                f"{locate(folder) / FIXES} was not written by nonobatch, and --require needs that name; "
                "move it, or choose another folder"
            )
        if (manifest := read_manifest(folder)).get(REQUIRE) != require:
            remove_fixes(storage)
            write_manifest(storage, manifest | {REQUIRE: require})
        yield lambda fix: storage.append_to_log(FIXES, [json.dumps(fix._asdict()).encode()])
