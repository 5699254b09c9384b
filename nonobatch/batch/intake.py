"""Turn a run's input into numbered jobs, and jobs into chunks, a few at a time."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, groupby

from nonobatch.batch.units import Chunk, Job, Settings
from nonobatch.errors import InputError
from nonobatch.formats import read_entries
from nonobatch.formats.entry import Entry
from nonobatch.formats.folders import is_results_folder
from nonobatch.results.rows import entry_of
from nonobatch.results.schema import VERDICTS

FIRST_CHUNK = 8
LARGEST_CHUNK = 256
CHUNK_CELLS = 400_000

Paths = Sequence[str | os.PathLike[str]]
OnSkip = Callable[[str], None]


def open_jobs(
    paths: Paths,
    settings: Settings,
    *,
    format: str | None = None,
    only: Collection[str] = (),
    on_skip: OnSkip | None = None,
) -> Iterator[Job]:
    """The puzzles of files, folders and results folders, in order. Missing or empty input fails here."""
    entries = open_entries(paths, format=format, only=only, on_skip=on_skip)
    return number_entries(entries, settings)


def open_entries(
    paths: Paths, *, format: str | None = None, only: Collection[str] = (), on_skip: OnSkip | None = None
) -> Iterator[Entry]:
    verdicts = _verdicts(only)
    names = [os.fspath(path) for path in paths]
    sources = []
    for are_results, group in groupby(names, key=is_results_folder):
        if are_results:
            sources += [_stored_entries(folder, verdicts) for folder in group]
        elif verdicts:
            raise InputError(f"--only picks rows from a results folder, and {next(group)} is not one")
        else:
            sources.append(read_entries(list(group), format=format, on_skip=on_skip))
    entries = chain.from_iterable(sources)
    if (first := next(entries, None)) is None:
        wanted = f" with the verdict {' or '.join(verdicts)}" if verdicts else ""
        raise InputError(f"no puzzles{wanted} in {', '.join(names) or 'the input'}")
    return chain([first], entries)


def number_entries(entries: Iterable[Entry], settings: Settings) -> Iterator[Job]:
    with ExitStack() as stack:
        index = None
        if settings.analyze:
            from nonobatch.editorial.duplicates import DuplicateIndex

            index = stack.enter_context(DuplicateIndex())
        for position, entry in enumerate(entries):
            if index is None or entry.puzzle is None:
                yield Job(position, entry)
            else:
                yield Job(position, entry, index.first_equal(entry.puzzle, position))


def chunks(jobs: Iterable[Job]) -> Iterator[Chunk]:
    """Chunks that start small, so that a short input still reaches every worker, and then grow."""
    size, cells = FIRST_CHUNK, 0
    held: list[Job] = []
    for job in jobs:
        held.append(job)
        if (puzzle := job.entry.puzzle) is not None:
            cells += len(puzzle.rows) * len(puzzle.columns)
        if len(held) >= size or cells >= CHUNK_CELLS:
            yield Chunk(tuple(held))
            size, cells, held = min(size * 2, LARGEST_CHUNK), 0, []
    if held:
        yield Chunk(tuple(held))


def _verdicts(only: Collection[str]) -> list[str]:
    """The verdicts asked for, given one by one or with commas."""
    verdicts = [
        word.strip() for words in ([only] if isinstance(only, str) else only) for word in words.split(",")
    ]
    for verdict in verdicts:
        if verdict not in VERDICTS:
            raise InputError(f"{verdict!r} is not a verdict; choose from {', '.join(VERDICTS)}")
    return verdicts


def _stored_entries(folder: str, verdicts: Collection[str]) -> Iterator[Entry]:
    from nonobatch.results.reader import read_rows

    return map(
        entry_of, read_rows(folder, where=(lambda row: row["verdict"] in verdicts) if verdicts else None)
    )
