"""Units, outcomes, settings and rows as compact JSON. Tuples travel as arrays, in field order."""

from __future__ import annotations

import dataclasses
import json
from typing import Any

from nonobatch.batch.units import Chunk, Job, Outcome, Path, Settings
from nonobatch.formats.entry import Entry
from nonobatch.puzzle import Grid, Puzzle, field_values
from nonobatch.solver.attempt import Decision, Effort

Data = bytes | str


def _plain(value: object) -> object:
    if isinstance(value, Puzzle):
        return field_values(value)
    if isinstance(value, Settings):
        return dataclasses.asdict(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent")


_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=_plain).encode


def dumps(value: object) -> bytes:
    """Rows, or any of the types that this module loads."""
    return _encode(value).encode()


def load_settings(data: Data) -> Settings:
    return Settings(**json.loads(data))


def load_job(data: Data) -> Job:
    return _job(json.loads(data))


def load_chunk(data: Data) -> Chunk:
    (jobs,) = json.loads(data)
    return Chunk(tuple(map(_job, jobs)))


def load_outcome(data: Data) -> Outcome:
    return _outcome(json.loads(data))


def load_path(data: Data) -> Path:
    return _path(json.loads(data))


def _job(fields: list[Any]) -> Job:
    position, (source, name, puzzle, message), duplicate_of, first_try = fields
    entry = Entry(source, name, Puzzle(*puzzle) if puzzle else None, message)
    return Job(position, entry, duplicate_of, _outcome(first_try) if first_try else None)


def _outcome(fields: list[Any]) -> Outcome:
    path, state, split_on, solutions, method, effort, *others = fields
    decision = Decision(*split_on) if split_on else None
    return Outcome(_path(path), state, decision, _grids(solutions), method, Effort(*effort), *others)


def _path(decisions: list[list[Any]]) -> Path:
    return tuple(Decision(*decision) for decision in decisions)


def _grids(grids: list[list[str]]) -> tuple[Grid, ...]:
    return tuple(map(tuple, grids))
