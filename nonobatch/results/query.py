"""SQL over results folders: DuckDB, with the views `results` and `branches`."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb

from nonobatch.errors import InputError, ResultsError
from nonobatch.results.flaws import flawed_sql, missed_grade_sql
from nonobatch.results.location import Location, is_object_url, locate
from nonobatch.results.manifest import FIXES, MANIFEST, read_manifest
from nonobatch.results.parts import encode_part, list_parts
from nonobatch.results.required import required_grade
from nonobatch.results.schema import TABLES
from nonobatch.results.storage import storage_of
from nonobatch.text import encodable

NAMED_QUERIES = {
    "flawed": """
        SELECT position, source, name, verdict, message, fix
        FROM flaws() ORDER BY position""",
    "slowest": """
        SELECT position, source, name, width, height, verdict, method, branches, cpu_seconds
        FROM results ORDER BY cpu_seconds DESC, position LIMIT 20""",
    "by-size": """
        SELECT width, height, count(*) AS puzzles,
            count(*) FILTER (verdict = 'unique') AS unique_puzzles,
            median(cpu_seconds) AS median_cpu_seconds, max(cpu_seconds) AS max_cpu_seconds
        FROM results GROUP BY width, height ORDER BY width * height, width""",
}

Database = duckdb.DuckDBPyConnection

_ROWS_AT_ONCE = 64
_FIXES_OPTIONS = """format = 'newline_delimited', ignore_errors = true, filename = true,
    hive_partitioning = false, columns = {position: 'BIGINT', fix: 'TEXT', fix_json: 'TEXT'}"""
_SETTINGS = {"autoinstall_known_extensions": False, "python_enable_replacements": False}
_DOWNLOADS_AT_ONCE = 8


class Answer(NamedTuple):
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]


@contextmanager
def open_database(*folders: str | os.PathLike[str], with_run: bool = False) -> Iterator[Database]:
    """A database over the parts that the folders hold now. DuckDB's errors leave as one-line errors.

    `with_run` adds a first column `run`, which holds each row's folder as it is given here.
    """
    for folder in folders:
        read_manifest(folder)
    with TemporaryDirectory(prefix="nonobatch-") as scratch:
        # DuckDB reads a path as a pattern and cannot spell every name, so it is given plain links.
        links = {Path(scratch, f"{number}.run"): folder for number, folder in enumerate(folders)}
        for link, folder in links.items():
            _make_local(locate(folder), link)
        try:
            with duckdb.connect(config={**_SETTINGS, "temp_directory": f"{scratch}/spill"}) as database:
                database.execute("SET enable_progress_bar = false")
                _create_views(database, Path(scratch), links, with_run)
                _create_flaws(database, links, with_run)
                yield database
        except duckdb.Error as error:
            cause = _one_line(error)
            for link, folder in links.items():
                cause = cause.replace(str(link), str(folder))
            raise ResultsError(f"cannot query {', '.join(map(str, folders))}: {cause}") from error
        except RuntimeError as error:
            if isinstance(error.__cause__, KeyboardInterrupt):  # how DuckDB passes on Ctrl-C
                raise KeyboardInterrupt from None
            raise


def ask(database: Database, sql: str) -> Answer:
    """Run a named query, or SQL. Of several statements, the last gives the rows."""
    sql = NAMED_QUERIES.get(sql.strip(), sql)
    check_sql(database, sql)
    columns = [column[0] for column in database.execute(sql).description or ()]
    first = database.fetchmany(_ROWS_AT_ONCE)  # now, so that most errors come before any output
    return Answer(columns, _stream(database, first))


def _stream(database: Database, rows: list[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    while rows:
        yield from rows
        rows = database.fetchmany(_ROWS_AT_ONCE)


def run_name(folder: str | os.PathLike[str]) -> str:
    return encodable(str(locate(folder)) if is_object_url(folder) else os.fspath(folder).rstrip("/"))


def names_run(sql: str) -> bool:
    """Whether the SQL may use the column `run`, as opposed to holding the word in a string."""
    return re.search(r"\brun\b", re.sub(r"'[^']*'", "", sql), re.IGNORECASE) is not None


def by_run(sql: str) -> str:
    """A named query with the column `run` first. Other SQL stays as it is."""
    if (named := NAMED_QUERIES.get(sql.strip())) is None:
        return sql
    named = named.replace("SELECT ", "SELECT run, ", 1).replace("GROUP BY ", "GROUP BY run, ")
    return named.replace("ORDER BY position", "ORDER BY run, position") + ", run" * ("GROUP BY" in named)


def _create_views(
    database: Database, scratch: Path, links: Mapping[Path, str | os.PathLike[str]], with_run: bool
) -> None:
    for table in TABLES:
        # With this part, a folder has every column, in one order, even if it has no part or only older ones.
        empty = scratch / f"{table}.parquet"
        empty.write_bytes(encode_part(table, []))
        runs = []
        for link, folder in links.items():
            parts = [glob.escape(str(part)) for part in (empty, *list_parts(link, table))]
            rows = database.read_parquet(parts, union_by_name=True, hive_partitioning=False)
            name = duckdb.ConstantExpression(run_name(folder)).alias("run")
            runs.append(rows.select(name, duckdb.StarExpression()) if with_run else rows)
        while len(runs) > 1:  # in pairs, since DuckDB limits how deeply a query nests
            runs = [reduce(duckdb.DuckDBPyRelation.union, runs[at : at + 2]) for at in range(0, len(runs), 2)]
        runs[0].create_view(table)


def _create_flaws(database: Database, links: Mapping[Path, str | os.PathLike[str]], with_run: bool) -> None:
    """`flaws()`: the rows that each folder's last `verify` failed, with the cause and the fix that it showed.

    It is a macro, since a view would open every part again even for a query that does not use it.
    """
    by_grade: dict[str | None, dict[Path, str]] = {}
    for link, folder in links.items():
        by_grade.setdefault(required_grade(link), {})[link / FIXES] = _quoted(run_name(folder))
    selects = []
    for require, runs in by_grade.items():
        where = flawed_sql(require) + f" AND run IN ({', '.join(runs.values())})" * with_run
        if require is None:
            selects.append(f"FROM results WHERE {where}")
            continue
        fixes = "SELECT 0 AS position, NULL::TEXT AS fix, NULL::TEXT AS fix_json, '' AS filename LIMIT 0"
        if files := [_quoted(glob.escape(str(file))) for file in runs if file.is_file()]:
            fixes = f"FROM read_json([{', '.join(files)}], {_FIXES_OPTIONS})"
        cases = " ".join(f"WHEN {_quoted(str(file))} THEN {run}" for file, run in runs.items())
        is_same_run = f"AND run = CASE filename {cases} END" * with_run
        selects.append(f"""
            SELECT results.* REPLACE (if(verdict = 'unique', {missed_grade_sql(require)}, message) AS message,
                fixes.fix AS fix, fixes.fix_json AS fix_json)
            FROM results LEFT JOIN ({fixes}) AS fixes ON results.position = fixes.position {is_same_run}
            WHERE {where}""")
    database.execute(f"CREATE MACRO flaws() AS TABLE {' UNION ALL '.join(selects)}")


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def check_sql(database: Database, sql: str) -> None:
    try:
        statements = database.extract_statements(sql.encode().decode())
    except UnicodeError:
        raise InputError("the query is not valid UTF-8") from None
    except duckdb.ParserException as error:
        if len(sql.split()) > 1:
            raise InputError(f"the query is not valid SQL: {_one_line(error)}") from error
        statements = []
    if not statements:
        raise InputError(f"'{sql}' is neither SQL nor a named query ({', '.join(NAMED_QUERIES)})")
    if any(map(_may_download, statements)):
        raise InputError("query does not install, load or update extensions; for that, use DuckDB itself")


def _may_download(statement: duckdb.Statement) -> bool:
    try:
        return statement.type.name in ("LOAD", "UPDATE_EXTENSIONS")  # INSTALL counts as LOAD
    except ValueError:  # some kinds have no name in Python, and UPDATE EXTENSIONS is one
        return "extensions" in statement.query.lower()


def _one_line(error: Exception) -> str:
    """The message without the echo of the query that DuckDB appends."""
    return " ".join(str(error).partition("\nLINE ")[0].split())


def _make_local(folder: Location, link: Path) -> None:
    """Make the folder readable at `link`: by a symbolic link, or from object storage as copies."""
    if isinstance(folder, Path):
        return link.symlink_to(folder.resolve())
    from concurrent.futures import ThreadPoolExecutor

    def copy(part: Location) -> None:
        with suppress(FileNotFoundError):  # branch rows that a killed writer had left, now tidied away
            (link / part.parent.name / part.name).write_bytes(part.read_bytes())

    try:
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            for table in TABLES:
                (link / table).mkdir(parents=True)
                list(pool.map(copy, list_parts(folder, table)))
        (link / MANIFEST).write_bytes((folder / MANIFEST).read_bytes())
        if fixes := b"\n".join(storage_of(folder).read_log(FIXES)):
            (link / FIXES).write_bytes(fixes)
    except OSError as error:
        raise ResultsError(f"cannot copy {folder} to {link.parent}: {error.strerror}") from error
