"""Asking results folders: in SQL, or as an HTML report that needs no network."""

from __future__ import annotations

import hashlib
import math
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nonobatch.causes import Cause, prefixed
from nonobatch.collection.sql import (
    NAMED_QUERIES,
    Database,
    QueryResult,
    ask,
    by_run,
    check_sql,
    names_current,
    names_run,
    open_database,
    run_name,
)
from nonobatch.errors import InputError
from nonobatch.kernels import COMPILING
from nonobatch.output import OutputFile, Record, already_exists, suffix_of
from nonobatch.results.completion import shortfall
from nonobatch.results.folder import AUTHORS, REPORT, author_pages, is_report
from nonobatch.results.location import Location, locate, public_name
from nonobatch.results.manifest import read_manifest
from nonobatch.service.inputs import OnMessage, PathName, tell, with_sources
from nonobatch.text import printable

if TYPE_CHECKING:
    from nonobatch.results.object_path import ObjectPath

Folders = PathName | Iterable[PathName]

_SUFFIXES = (".html", ".htm")


def query(folder: Folders, sql: str, *, on_message: OnMessage | None = None) -> Any:
    """Ask a results folder a question in DuckDB's SQL, or a named one, and return a `pyarrow.Table`.

    Several folders are asked as one, with a column `run` that says which.
    """
    import pyarrow as pa

    with _opened(folder, sql) as (database, sql, warnings):
        sql = NAMED_QUERIES.get(sql.strip(), sql)
        check_sql(database, sql)
        for line in warnings:
            tell(on_message, line)
        relation = database.sql(sql)  # None, if the last statement gives no rows
        return pa.table({}) if relation is None else relation.to_arrow_table()


@contextmanager
def stream_query(folder: Folders, sql: str, *, on_message: OnMessage | None = None) -> Iterator[QueryResult]:
    """`query`, with rows that are fetched as they are read, inside the block."""
    with _opened(folder, sql) as (database, sql, warnings):
        answer = ask(database, sql)
        for line in warnings:
            tell(on_message, line)
        yield answer


def json_rows(answer: QueryResult) -> Iterator[dict[str, Any]]:
    """An object a row. Columns of one name are told apart by a number."""
    names: list[str] = []
    for column in answer.columns:
        spellings = chain([column], (f"{column}_{number}" for number in count(1)))
        names.append(next(name for name in spellings if name not in names))
    for row in answer.rows:
        yield dict(zip(names, map(json_value, row), strict=True))


def json_value(value: Any) -> Any:
    """The value in the types that JSON has."""
    if isinstance(value, list | tuple):
        return list(map(json_value, value))
    if isinstance(value, dict):
        return {str(key): json_value(item) for key, item in value.items()}
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


@contextmanager
def _opened(given: Folders, sql: str) -> Iterator[tuple[Database, str, list[str]]]:
    """The database, the SQL to ask it, and a sentence on each run that is unfinished."""
    folders: dict[str, PathName] = {}  # one that is named twice counts once
    for folder in [given] if isinstance(given, str | os.PathLike) else given:
        folders.setdefault(os.path.realpath(folder), folder)
    if not folders:
        raise InputError("no results folder was given")
    # A pattern such as night* may match a single folder, and the same SQL must work then.
    with_run = len(folders) > 1 or names_run(sql)
    with open_database(*folders.values(), with_run=with_run, with_current=names_current(sql)) as database:
        if len(folders) == 1:
            ((rows,),) = ask(database, "SELECT count(*) FROM results").rows
            yield database, sql, list(filter(None, [shortfall(next(iter(folders.values())), rows)]))
            return
        counts = dict(list(ask(database, "SELECT run, count(*) FROM results GROUP BY run").rows))
        lacking = {each: shortfall(each, counts.get(run_name(each), 0)) for each in folders.values()}
        yield database, by_run(sql), [f"{folder}: {what}" for folder, what in lacking.items() if what]


@dataclass(frozen=True, kw_only=True)
class Report:
    """Where the page was written, and what it lacks, which the page also says."""

    path: Path | str  # text for an s3:// URL; with `by_author`, the pages' folder
    warnings: tuple[str, ...]
    pages: dict[str, Path | str] = field(default_factory=dict, hash=False)  # by author; "" stands for none


def report(
    folder: PathName,
    output: PathName | None = None,
    *,
    overwrite: bool = False,
    by_author: bool = False,
    on_message: OnMessage | None = None,
) -> Report:
    """Write a results folder's page, by default as its `report.html`. An earlier report is replaced.

    `by_author` writes a page for each author instead, into the folder `output`, by default `authors`,
    and removes this run's earlier pages there of authors who are no longer in it.
    """
    from nonobatch.rendering.report.page import make_page  # here, since a query does not need NumPy

    if by_author:
        target = locate(folder) / AUTHORS if output is None else locate(output)
        return _report_by_author(locate(folder), target, overwrite, on_message)
    path = locate(folder) / REPORT if output is None else locate(output)
    suffix_of(str(path), _SUFFIXES)
    sources = with_sources([name := os.fspath(folder)], str(path)) - {name}
    file = _page_file(path, overwrite or is_report(path), _owner(locate(folder)), output is not None, sources)
    page = make_page(locate(folder), lambda: tell(on_message, COMPILING))
    file.write_bytes(page.html.encode())
    for note in page.notes:
        tell(on_message, note)
    return Report(path=public_name(path), warnings=tuple(page.notes))


def _owner(folder: Location) -> str:
    """What tells this run's pages from those of any other, in the record of the folder that they go to."""
    place = os.path.realpath(folder) if isinstance(folder, Path) else str(folder)
    return hashlib.sha256(ascii((place, read_manifest(folder).get("created"))).encode()).hexdigest()[:16]


def _page_file(
    path: Location, overwrite: bool, owner: str, is_named: bool, inputs: Collection[str] = ()
) -> OutputFile | ObjectPath:
    """Neither object storage nor an earlier release keeps a record, so a page's own mark counts too."""
    if isinstance(path, Path):
        return OutputFile(path, overwrite, inputs, is_named=is_named or is_report(path), owner=owner)
    if not overwrite and path.is_file():
        raise already_exists(path)
    return path


def _pages_of(owner: str, target: Location, is_own_folder: bool) -> set[Location]:
    """This run's earlier pages. One that is not on record counts only in the run's own folder."""
    record = Record(target) if isinstance(target, Path) else None
    return {
        page
        for page in author_pages(target)
        if (record.owner_of(page.name) == owner if record and page.name in record.files else is_own_folder)
    }


def _report_by_author(
    folder: Location, target: Location, overwrite: bool, on_message: OnMessage | None
) -> Report:
    from nonobatch.rendering.report.page import open_reporter

    if target.suffix.lower() in _SUFFIXES or target.is_file():
        advice = Cause("bad_option", "{--by-author} writes a page for each author, so name a folder")
        raise InputError(prefixed(f"{target}: ", advice))
    owner = _owner(folder)
    earlier = _pages_of(owner, target, is_own_folder=target == folder / AUTHORS)
    with open_reporter(folder, lambda: tell(on_message, COMPILING)) as reporter:
        authors = reporter.authors()
        if not any(author.name for author in authors):
            advice = Cause("no_authors", "leave out {--by-author}")
            raise InputError(prefixed(f"no puzzle in {folder} names an author; ", advice))
        files = {
            (path := target / author.file_name): _page_file(path, overwrite or path in earlier, owner, False)
            for author in authors
        }
        notes = [reporter.unfinished] if reporter.unfinished else []
        for author in authors:
            page = reporter.page(author)
            files[target / author.file_name].write_bytes(page.html.encode())
            whose = printable(author.name) or "No author"
            notes += [f"{whose}: {note}" for note in page.notes if note != reporter.unfinished]
    for stale in earlier - files.keys():
        stale.unlink(missing_ok=True)
    for note in notes:
        tell(on_message, note)
    pages = {author.name: public_name(target / author.file_name) for author in authors}
    return Report(path=public_name(target), warnings=tuple(notes), pages=pages)
