"""A fix: all the changes after which a puzzle passes, in the form in which it is shown, stored and sent."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from nonobatch.puzzle import UNKNOWN, Puzzle

Kind = Literal["none", "lines", "givens", "pixels"]

MAX_EDITS = 5  # lines of clues that a fix may rewrite, unless the user allows more
NO_CHANGE = '{"kind": "none"'  # how the JSON begins if the puzzle turned out to need no fix


@dataclass(frozen=True, kw_only=True)
class Fix:
    """Each field is a key of its JSON. Rows, columns and lines count from 1."""

    kind: Kind
    message: str = ""
    lines: list[dict[str, Any]]  # each with its `axis`, `number`, and old and new clue and colours
    cells: list[dict[str, Any]]  # each with its `row`, `column` and `values`
    solution: Sequence[str]
    unique: bool | None  # of the result. It is True unless time ran out with only the lines rewritten
    proven_smallest: bool
    require: str | None = None
    stalled: list[dict[str, int]] = field(default_factory=list)
    alternatives: list[dict[str, Any]] = field(default_factory=list)  # the keys in which each differs
    cut_short: bool = False
    drawn_over: Sequence[str] | None = None  # the earlier picture, if `cells` are changed and not given

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Fix:
        """Of a row that has `fix_json`."""
        return cls._of(json.loads(row["fix_json"]))

    @classmethod
    def _of(cls, keys: dict[str, Any]) -> Fix:
        return cls(**{each.name: keys[each.name] for each in fields(cls) if each.name in keys})

    def as_json(self) -> dict[str, Any]:
        keys = vars(self) | {"lines_changed": len(self.lines)}
        return {name: value for name, value in keys.items() if value or name != "drawn_over"}

    @property
    def differences(self) -> tuple[str, ...]:
        """Each equally small fix in words, less what it shares with this one."""
        return tuple(other["difference"] for other in self.alternatives)

    def others(self) -> list[Fix]:
        """The equally small fixes."""
        return [
            self._of(vars(self) | other | {"alternatives": [], "stalled": []}) for other in self.alternatives
        ]

    def apply(self, puzzle: Puzzle) -> Puzzle:
        """The puzzle with these changes. Its goal is the solution."""
        clues, colors = list(puzzle.clues), list(puzzle.clue_colors)
        for line in self.lines:
            index = line["number"] - 1 + (puzzle.height if line["axis"] == "column" else 0)
            clues[index], colors[index] = line["new_clue"], line["new_colors"]
        givens = list(map(list, puzzle.givens or [UNKNOWN * puzzle.width] * puzzle.height))
        for cell in () if self.drawn_over else self.cells:
            givens[cell["row"] - 1][cell["column"] - 1] = cell["values"]
        height, is_colored = puzzle.height, puzzle.colors > 1
        return replace(
            puzzle,
            rows=tuple(clues[:height]),
            columns=tuple(clues[height:]),
            row_colors=tuple(colors[:height]) if is_colored else None,
            column_colors=tuple(colors[height:]) if is_colored else None,
            givens=tuple(map("".join, givens)),
            goal=tuple(self.solution),
        )
