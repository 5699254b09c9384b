"""What the last `verify` of a folder required, and what it found that the rows do not hold."""

from __future__ import annotations

import json
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from nonobatch.collection.rows import CurrentRow

FixLine = dict[str, Any]  # a line of fixes.jsonl
FixKey = tuple[int, int, str | None]  # the position, the version and the grade that a fix is for


@dataclass
class Findings:
    """Each field is a key of run.json. The grade is no setting, since no row depends on it."""

    require: str | None = None
    # If folders with different grades were verified together: each grade, after the position where it begins.
    grades: list[tuple[int, str | None]] = field(default_factory=list)
    failure: str | None = None  # why `verify` failed whatever its puzzles' flaws
    repeats: dict[str, str] = field(default_factory=dict)  # the warnings of `--against`, by `repeat_key`

    @classmethod
    def of(cls, manifest: Mapping[str, Any]) -> Findings:
        return cls(
            manifest.get("require"),
            [(start, grade) for start, grade in manifest.get("grades", ())],
            manifest.get("failure"),
            dict(manifest.get("repeats", {})),
        )

    def grade_at(self, position: int) -> str | None:
        passed = bisect_right(self.grades, position, key=lambda start_and_grade: start_and_grade[0])
        return self.grades[passed - 1][1] if passed else self.require

    def hold_to(self, position: int, grade: str | None) -> None:
        """Require this grade from this position on. Positions must ascend."""
        if position == 0:
            self.require = grade
        elif grade != self.grade_at(position):
            self.grades.append((position, grade))


def repeat_key(position: int, picture: int = 0) -> str:
    """A warning is for one `Version.picture`: it outlasts a fix or a new title, but not a redrawing."""
    return f"{position}@{picture}" if picture else str(position)


def fix_line(row: CurrentRow) -> FixLine:
    return {
        "position": row["position"],
        "fix": row["fix"],
        "fix_json": row["fix_json"],
        "stalled": row["stalled"],
        "message": row["fix_message"],
        "version": row["version"],
        "require": row["require"],
    }


def key_of(line: Mapping[str, Any]) -> FixKey:
    return line["position"], line["version"], line["require"]


def parse_fixes(lines: Iterable[bytes], require: str | None) -> dict[FixKey, FixLine]:
    """Format 2 did not say what a line is for: the puzzle as it was run, and the folder's grade."""
    fixes = {}
    for text in lines:
        try:
            line = {"version": 0, "require": require, **json.loads(text)}
            if {"fix", "fix_json", "stalled", "message"} <= line.keys():
                fixes[key_of(line)] = line
        except (ValueError, TypeError, LookupError):
            continue  # a kill cut it short, or the file is a user's own
    return fixes
