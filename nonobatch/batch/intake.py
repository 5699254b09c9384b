"""Turn a run's input into numbered jobs, and jobs into chunks, a few at a time."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

from nonobatch.batch.spool import Spool
from nonobatch.batch.units import Chunk, Job, Settings
from nonobatch.errors import InputError, PuzzleError, bad_option
from nonobatch.formats import read_entries
from nonobatch.formats.entry import Entry
from nonobatch.formats.reading import OnUnrecognized, Reader, Reading
from nonobatch.results.manifest import holds_results
from nonobatch.results.positions import is_stored_as
from nonobatch.results.rows import entry_of
from nonobatch.results.schema import RESULT_COLUMNS
from nonobatch.tables.packed import AnyEntry, PackedEntry
from nonobatch.verdict import Verdict

if TYPE_CHECKING:
    from nonobatch.collection.rows import CurrentRow
    from nonobatch.collection.view import Collection
    from nonobatch.results.folder import ResultsFolder

FIRST_CHUNK = 8
LARGEST_CHUNK = 256
CHUNK_CELLS = 400_000
TABLE_BATCH = 256
# The columns of a results table that `entry_of` reads, and the one that `only` picks by.
_STORED_ENTRY = (
    *("source", "name", "verdict", "message", "warning", "row_clues", "column_clues", "row_colors"),
    *("column_colors", "palette", "background", "givens", "goal", "title", "author", "copyright"),
)

Paths = Sequence[str | os.PathLike[str]]
OnSkip = Callable[[str], None]
OnRow = Callable[["Collection", "CurrentRow"], None]


def open_entries(
    paths: Paths,
    reading: Reading = Reading(),
    *,
    on_skip: OnSkip | None = None,
    on_unrecognized: OnUnrecognized | None = None,
    on_row: OnRow | None = None,
    reader: type[Reader] | None = None,
) -> Iterator[Entry]:
    """`on_row` is told of each entry that comes from a results folder, just before it comes."""
    verdicts = _verdicts(reading.only)
    names = [os.fspath(path) for path in paths]
    sources = []
    for are_results, group in groupby(names, key=holds_results):
        if are_results:
            sources += [_stored_entries(folder, verdicts, on_row) for folder in group]
        elif verdicts:
            raise bad_option("--only", f"picks rows from a results folder, and {next(group)} is not one")
        else:
            sources.append(
                read_entries(
                    list(group), reading, on_skip=on_skip, on_unrecognized=on_unrecognized, reader=reader
                )
            )
    return _not_empty(chain.from_iterable(sources), verdicts, ", ".join(names) or "the input")


def table_entries(frame: Any, only: Iterable[str] = ()) -> Iterator[Entry]:
    """The puzzles of a pandas, Polars or Arrow table: one of results, or one like a CSV file of puzzles."""
    import pyarrow

    from nonobatch.formats.reading import entries_without_source
    from nonobatch.formats.table import check_header
    from nonobatch.formats.table_files import read_batches

    verdicts = _verdicts(only)
    try:
        table = _from_pandas(frame) if hasattr(frame, "iloc") else pyarrow.table(frame)
        check_header(table.column_names, by_name=True)
    except (pyarrow.ArrowException, PuzzleError, TypeError, ValueError) as error:
        raise InputError(f"the table cannot be read: {error}") from None
    if set(_STORED_ENTRY) <= set(table.column_names):
        added = [name for name in table.column_names if name not in (*RESULT_COLUMNS, "run")]
        added = [name for name in added if not name.startswith("__index_level_")]
        stored = [name for name in (*_STORED_ENTRY, "metadata", "color_names") if name in table.column_names]
        batches = table.select(stored + added).to_batches(TABLE_BATCH)
        rows = chain.from_iterable(batch.to_pylist() for batch in batches)
        entries: Iterator[Entry] = (
            entry_of(row, added) for row in rows if not verdicts or row["verdict"] in verdicts
        )
    elif verdicts:
        raise InputError("`only` picks rows from results, and this table lacks some of their columns")
    else:
        entries = entries_without_source(read_batches(table.column_names, table.to_batches(TABLE_BATCH)))
    return _not_empty(entries, verdicts, "the table")


def _from_pandas(frame: Any) -> Any:
    """A user's own column may hold objects that Arrow cannot. Those become text."""
    import pyarrow

    from nonobatch.formats.json_form import plain_key
    from nonobatch.formats.table import KNOWN_KEYS

    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    names, columns = list(map(str, frame.columns)), []
    for place, name in enumerate(names):
        try:
            columns.append(pyarrow.array(cells := frame.iloc[:, place]))
        except (pyarrow.ArrowException, TypeError, ValueError, OverflowError):
            if name in _STORED_ENTRY or plain_key(name) in KNOWN_KEYS:
                raise
            columns.append(pyarrow.array(cells.map(str, na_action="ignore")))
    return pyarrow.table(columns, names=names)


def _not_empty(entries: Iterator[Entry], verdicts: list[str], place: str) -> Iterator[Entry]:
    if (first := next(entries, None)) is None:
        wanted = f" with the verdict {' or '.join(verdicts)}" if verdicts else ""
        raise InputError(f"no puzzles{wanted} in {place}")
    return chain([first], entries)


def number_entries(entries: Iterable[AnyEntry], settings: Settings) -> Iterator[Job]:
    with ExitStack() as stack:
        index = None
        if settings.analyze:
            from nonobatch.editorial.duplicates import DuplicateIndex

            index = stack.enter_context(DuplicateIndex())
        for position, entry in enumerate(entries):
            puzzle = entry if isinstance(entry, PackedEntry) else entry.puzzle
            if index is None or puzzle is None:
                yield Job(position, entry)
            else:
                yield Job(position, entry, index.first_equal(puzzle, position))


def unfinished_jobs(jobs: Iterator[Job], folder: ResultsFolder) -> Iterator[Job]:
    """The jobs that have no row in the folder.

    The first comes only after every stored row has matched its job, so a refused folder has gained
    nothing. Puzzles added after the last stored one are welcome.
    """
    stored = folder.fingerprints()
    checked = 0
    with closing(Spool[Job]()) as gaps:
        while checked < len(stored):
            if (job := next(jobs, None)) is None:
                raise folder.other_input(
                    f"it has a row for puzzle {len(stored):,}, but the input ends at {checked:,}"
                )
            checked = job.position + 1
            if job.position not in folder:
                gaps.push(job)
            elif not is_stored_as(job.entry, stored[job.position]):
                what = job.entry.source or f"puzzle {job.entry.name}"
                raise folder.other_input(
                    f"{what} has changed, or is not the one stored at position {job.position}"
                )
        del stored
        yield from gaps.drain()
    yield from jobs


def chunks(jobs: Iterable[Job]) -> Iterator[Chunk]:
    """Chunks that start small, so that a short input still reaches every worker, and then grow."""
    size, cells = FIRST_CHUNK, 0
    held: list[Job] = []
    for job in jobs:
        held.append(job)
        if isinstance(entry := job.entry, PackedEntry):
            cells += entry.height * entry.width
        elif (puzzle := entry.puzzle) is not None:
            cells += len(puzzle.rows) * len(puzzle.columns)
            if puzzle.metadata:  # it takes room in the chunk too
                cells += len(str(puzzle.metadata))
        if len(held) >= size or cells >= CHUNK_CELLS:
            yield Chunk.of(held)
            size, cells, held = min(size * 2, LARGEST_CHUNK), 0, []
    if held:
        yield Chunk.of(held)


def _verdicts(only: Iterable[str]) -> list[str]:
    """The verdicts asked for, given one by one or with commas."""
    verdicts = [
        word.strip() for words in ([only] if isinstance(only, str) else only) for word in words.split(",")
    ]
    for verdict in verdicts:
        if verdict not in list(Verdict):
            raise InputError(f"{verdict!r} is not a verdict; choose from {', '.join(Verdict)}")
    return verdicts


def _stored_entries(folder: str, verdicts: list[str], on_row: OnRow | None) -> Iterator[Entry]:
    from nonobatch.collection.view import Collection, with_verdict

    def entry(row: CurrentRow) -> Entry:
        if on_row is not None:
            on_row(collection, row)
        return entry_of(row)

    collection = Collection(folder)
    return map(entry, collection.rows(with_verdict(verdicts) if verdicts else None))
