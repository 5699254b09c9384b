"""How units, outcomes and settings are stored: as compact JSON.

Settings are stored under the names of their fields, and outcomes, decisions, efforts, lemmas and reviews
in the order of theirs. `tests/batch/test_encoding.py` pins both, since a change would break stored runs.
Only the latest format is written. Each one adds fields at the end, so the loaders read them all.

    2   adds the settings `analysis_timeout` and `fan_out`, review units, outcomes that omit solutions,
        puzzles' metadata, and lemmas
    3   adds puzzles' colour names and a job's row, and lets rows have more keys than the results have
        columns; and adds tables to
        chunks and to rows. Their packed cells follow the compressed JSON, as `tables.encoding` spells them
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Sequence
from typing import Any

from nonobatch.batch.units import BranchRow, Chunk, Job, Outcome, Path, Review, Row, Settings
from nonobatch.formats.entry import Details, Entry, details_of, unreadable_entry
from nonobatch.puzzle import Puzzle
from nonobatch.results.row_tables import Rows
from nonobatch.results.rows import with_every_column
from nonobatch.solver.attempt import Decision, Effort, Lemmas
from nonobatch.tables.packed import Table, unpacked

FORMAT = 3  # raise it whenever an older worker could misread what a new run keeps in Redis
GRIDS_KEPT = 2  # of an outcome's solutions: all that a verdict and a row need

Data = bytes | str

_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def dump_settings(settings: Settings) -> str:
    return _json(vars(settings))


def load_settings(data: Data) -> Settings:
    return Settings(**json.loads(data))


def dump_chunk(chunk: Chunk) -> bytes:
    return _with_tables([list(map(_job_fields, chunk.single))], [chunk.table] if chunk.table else [])


def load_chunk(data: bytes) -> Chunk:
    (jobs,), tables = _and_tables(data, 1)
    return Chunk(tuple(map(_job, jobs)), *tables)


def dump_job(job: Job) -> bytes:
    return _compress(_job_fields(job))


def load_job(data: bytes) -> Job:
    return _job(_decompress(data))


def dump_outcome(outcome: Outcome) -> str:
    return _json(_with_few_grids(outcome))


def load_outcome(data: Data) -> Outcome:
    return _outcome(json.loads(data))


def dump_path(path: Path) -> str:
    return _json(path)


def load_path(data: Data) -> Path:
    return _path(json.loads(data))


def dump_lemmas(lemmas: Lemmas) -> bytes:
    """The numbering of facts in `solver.lemmas` is part of the format."""
    return _compress(lemmas)


def load_lemmas(data: bytes) -> Lemmas:
    clauses, path, solutions = _decompress(data)
    return Lemmas(clauses=clauses, path=_path(path), solutions=tuple(map(tuple, solutions)))


def dump_rows(rows: Sequence[Row], branch_rows: Sequence[BranchRow]) -> bytes:
    """Rows are keyed by the names of their columns, which never change."""
    rows = Rows.of(rows)
    return _with_tables([rows.single, branch_rows], rows.tables)


def load_rows(data: bytes) -> tuple[Rows, list[BranchRow]]:
    (rows, branch_rows), tables = _and_tables(data, 2)
    return Rows(map(with_every_column, rows), tables), branch_rows


def dump_review(review: Review) -> bytes:
    return _compress(review)


def load_review(data: bytes) -> Review:
    row, branch_rows, seconds = _decompress(data)
    return Review(row=with_every_column(row), branch_rows=branch_rows, seconds=seconds)


def _compress(value: object) -> bytes:
    return zlib.compress(_json(value).encode(), 1)


def _decompress(data: bytes) -> Any:
    return json.loads(zlib.decompress(data))


def _with_tables(fields: list[object], tables: Sequence[Table]) -> bytes:
    if not tables:
        return _compress(fields)
    from nonobatch.tables.encoding import dump_table

    cells = bytearray()
    text = _compress(fields + [dump_table(table, cells) for table in tables])
    coder = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)  # clues seldom repeat, so a search would not pay
    return text + coder.compress(cells) + coder.flush()


def _and_tables(data: bytes, fields: int) -> tuple[list[Any], list[Table]]:
    """So many fields, and the tables after them."""
    from nonobatch.tables.encoding import load_table

    stream = zlib.decompressobj()
    items = json.loads(stream.decompress(data))
    cells = bytearray(zlib.decompress(stream.unused_data) if items[fields:] else b"")
    return items[:fields], [load_table(plain, cells) for plain in items[fields:]]


def _job_fields(job: Job) -> list[object]:
    details = details_of(entry := unpacked(job.entry))
    return [
        job.position,
        [entry.source, entry.name, entry.puzzle and _puzzle_fields(entry.puzzle), entry.message],
        job.duplicate_of,
        job.first_try and _with_few_grids(job.first_try),
        None if entry.puzzle else details.metadata,
        job.row,
        None if entry.puzzle else [details.title, details.author, details.copyright],
    ]


def _job(fields: list[Any]) -> Job:
    position, (source, name, puzzle, message), duplicate_of, first_try, *added = fields
    metadata, row, texts = (*added, None, None, None)[:3]
    if puzzle:
        entry = Entry(source=source, name=name, puzzle=Puzzle(*puzzle), message=message)
    else:
        entry = unreadable_entry(
            source, name, message, Details(*texts or ())._replace(metadata=metadata or {})
        )
    return Job(position, entry, duplicate_of, first_try and _outcome(first_try), row)


def _puzzle_fields(puzzle: Puzzle) -> list[object]:
    """In the order of its arguments, which is public, and so never changes."""
    return [
        *(puzzle.rows, puzzle.columns, puzzle.row_colors, puzzle.column_colors),
        *(puzzle.palette, puzzle.background, puzzle.givens, puzzle.goal),
        *(puzzle.title, puzzle.author, puzzle.copyright),
        *([puzzle.metadata] if puzzle.metadata or puzzle.color_names else []),
        *([puzzle.color_names] if puzzle.color_names else []),
    ]


def _with_few_grids(outcome: Outcome) -> Outcome:
    kept = outcome.solutions[:GRIDS_KEPT]
    return outcome._replace(solutions=kept, omitted=outcome.omitted + len(outcome.solutions) - len(kept))


def _outcome(fields: list[Any]) -> Outcome:
    path, state, split_on, solutions, method, effort, *others = fields
    decision, grids = split_on and Decision(*split_on), tuple(map(tuple, solutions))
    return Outcome(_path(path), state, decision, grids, method, Effort(*effort), *others)


def _path(decisions: list[Any]) -> Path:
    return tuple(map(Decision._make, decisions))
