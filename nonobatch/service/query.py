"""Asking results folders: in SQL, or as an HTML report that needs no network."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, count
from pathlib import Path
from typing import Any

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
from nonobatch.rendering.files import check_output, save
from nonobatch.results.completion import shortfall
from nonobatch.results.folder import AUTHORS, REPORT, author_pages, is_report
from nonobatch.results.location import Location, locate, public_name
from nonobatch.service.inputs import OnMessage, PathName, tell
from nonobatch.text import printable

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
    and removes the pages there of authors who are no longer in the run.
    """
    from nonobatch.rendering.report.page import make_page  # here, since a query does not need NumPy

    if by_author:
        target = locate(folder) / AUTHORS if output is None else locate(output)
        return _report_by_author(locate(folder), target, overwrite, on_message)
    path = locate(folder) / REPORT if output is None else locate(output)
    check_output(path, _SUFFIXES, overwrite=overwrite or is_report(path))
    page = make_page(locate(folder), lambda: tell(on_message, COMPILING))
    save(path, page.html.encode())
    for note in page.notes:
        tell(on_message, note)
    return Report(path=public_name(path), warnings=tuple(page.notes))


def _report_by_author(
    folder: Location, target: Location, overwrite: bool, on_message: OnMessage | None
) -> Report:
    from nonobatch.rendering.report.page import open_reporter

    if target.suffix.lower() in _SUFFIXES or target.is_file():
        advice = Cause("bad_option", "{--by-author} writes a page for each author, so name a folder")
        raise InputError(prefixed(f"{target}: ", advice))
    with open_reporter(folder, lambda: tell(on_message, COMPILING)) as reporter:
        authors = reporter.authors()
        if not any(author.name for author in authors):
            advice = Cause("no_authors", "leave out {--by-author}")
            raise InputError(prefixed(f"no puzzle in {folder} names an author; ", advice))
        for author in authors:
            path = target / author.file_name
            check_output(path, overwrite=overwrite or is_report(path))
        notes = [reporter.unfinished] if reporter.unfinished else []
        for author in authors:
            page = reporter.page(author)
            save(target / author.file_name, page.html.encode())
            whose = printable(author.name) or "No author"
            notes += [f"{whose}: {note}" for note in page.notes if note != reporter.unfinished]
    for stale in set(author_pages(target)) - {target / author.file_name for author in authors}:
        stale.unlink(missing_ok=True)
    for note in notes:
        tell(on_message, note)
    pages = {author.name: public_name(target / author.file_name) for author in authors}
    return Report(path=public_name(target), warnings=tuple(notes), pages=pages)
