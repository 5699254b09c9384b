"""SQL over results folders: DuckDB, with the views `current`, `results` and `branches`."""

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
import pyarrow as pa

from nonobatch.collection.view import Collection
from nonobatch.errors import InputError, ResultsError
from nonobatch.results.location import Location, is_object_url, locate
from nonobatch.results.manifest import FIXES, MANIFEST, VERSIONS, read_manifest
from nonobatch.results.parts import encode_part, list_parts
from nonobatch.results.schema import RESULT_COLUMNS, TABLES
from nonobatch.results.storage import storage_of
from nonobatch.system import usable_cores
from nonobatch.text import encodable

NAMED_QUERIES = {
    "flawed": """
        SELECT position, source, name, verdict, coalesce(missed_grade, message) AS message, fix
        FROM current WHERE flawed ORDER BY position""",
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
_SETTINGS = {"autoinstall_known_extensions": False, "python_enable_replacements": False}
_DOWNLOADS_AT_ONCE = 8
_MOST_THREADS = 4  # DuckDB would start one for each of the host's cores, and each takes memory


class QueryResult(NamedTuple):
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]


@contextmanager
def open_database(
    *folders: str | os.PathLike[str], with_run: bool = False, with_current: bool = True
) -> Iterator[Database]:
    """A database over the parts that the folders hold now. DuckDB's errors leave as one-line errors.

    `with_run` adds a first column `run`, which holds each row's folder as it is given here.
    The view `current` takes a reading of every part, so a query that does not use it can do without.
    """
    for folder in folders:
        read_manifest(folder)
    with TemporaryDirectory(prefix="nonobatch-") as scratch:
        # DuckDB reads a path as a pattern and cannot spell every name, so it is given plain links.
        links = {Path(scratch, f"{number}.run"): folder for number, folder in enumerate(folders)}
        for link, folder in links.items():
            _make_local(locate(folder), link)
        try:
            with _connect(f"{scratch}/spill") as database:
                database.execute("SET enable_progress_bar = false")
                views = [_views_of(database, link, with_current) for link in links]
                for name in views[0]:
                    runs = {run_name(folder): each[name] for folder, each in zip(folders, views, strict=True)}
                    _combined(runs, with_run).create_view(name)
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


def _connect(spill: str) -> Database:
    threads = min(usable_cores(), _MOST_THREADS)
    config: Any = _SETTINGS | {"temp_directory": spill, "threads": threads}
    try:
        return duckdb.connect(config=config | {"async_threads": threads})
    except duckdb.InvalidInputException:  # older versions have no such second pool
        return duckdb.connect(config=config)


def ask(database: Database, sql: str) -> QueryResult:
    """Run a named query, or SQL. Of several statements, the last gives the rows."""
    sql = NAMED_QUERIES.get(sql.strip(), sql)
    check_sql(database, sql)
    columns = [column[0] for column in database.execute(sql).description or ()]
    first = database.fetchmany(_ROWS_AT_ONCE)  # now, so that most errors come before any output
    return QueryResult(columns, _stream(database, first))


def _stream(database: Database, rows: list[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    while rows:
        yield from rows
        rows = database.fetchmany(_ROWS_AT_ONCE)


def run_name(folder: str | os.PathLike[str]) -> str:
    return encodable(str(locate(folder)) if is_object_url(folder) else os.fspath(folder).rstrip("/"))


def names_run(sql: str) -> bool:
    """Whether the SQL may use the column `run`, as opposed to holding the word in a string."""
    return re.search(r"\brun\b", re.sub(r"'[^']*'", "", sql), re.IGNORECASE) is not None


def names_current(sql: str) -> bool:
    """Whether the SQL may use the view `current`, or list the views."""
    words = r"current|show|describe|information_schema|duckdb_"
    return re.search(words, NAMED_QUERIES.get(sql.strip(), sql), re.IGNORECASE) is not None


def by_run(sql: str) -> str:
    """A named query with the column `run` first. Other SQL stays as it is."""
    if (named := NAMED_QUERIES.get(sql.strip())) is None:
        return sql
    named = named.replace("SELECT ", "SELECT run, ", 1).replace("GROUP BY ", "GROUP BY run, ")
    return named.replace("ORDER BY position", "ORDER BY run, position") + ", run" * ("GROUP BY" in named)


def _views_of(database: Database, link: Path, with_current: bool) -> dict[str, Any]:
    # Read before the parts are listed, so that each of its rows is in one of them.
    collection = Collection(link) if with_current else None
    views: dict[str, Any] = {}
    for table in TABLES:
        # With this part, a folder has every column, in one order, even if it has no part or only older ones.
        (empty := link.with_name(f"{table}.parquet")).write_bytes(encode_part(table, []))
        parts = [glob.escape(str(part)) for part in (empty, *list_parts(link, table))]
        views[table] = database.read_parquet(parts, union_by_name=True, hive_partitioning=False)
    if collection is not None:
        views["current"] = _current(database, collection, views["results"], f"run{link.stem}")
    return views


def _current(database: Database, collection: Collection, results: Any, prefix: str) -> Any:
    """The collection says which rows are current and how they stand. DuckDB only reads the wide columns."""
    standing = collection.table(columns=())
    wide = [name for name in RESULT_COLUMNS if name not in standing.column_names]
    added = [name for name in standing.column_names if name not in RESULT_COLUMNS]
    database.from_arrow(standing).create(f"{prefix}_standing")
    stored = results.select("*, 0 AS version").select(", ".join(["position", "version", *wide]))
    if versions := [part.read(["position", *wide]) for part in collection.history.parts]:
        database.from_arrow(pa.concat_tables(versions)).create(f"{prefix}_versions")
        stored = stored.union(database.table(f"{prefix}_versions").select(*stored.columns))
    joined = stored.join(database.table(f"{prefix}_standing"), "position, version")
    return joined.select(*RESULT_COLUMNS, *added)


def _combined(runs: Mapping[str, Any], with_run: bool) -> Any:
    views = [
        rows.select(duckdb.ConstantExpression(name).alias("run"), duckdb.StarExpression())
        if with_run
        else rows
        for name, rows in runs.items()
    ]
    while len(views) > 1:  # in pairs, since DuckDB limits how deeply a query nests
        views = [reduce(duckdb.DuckDBPyRelation.union, views[at : at + 2]) for at in range(0, len(views), 2)]
    return views[0]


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
            table: Any
            for table in (*TABLES, VERSIONS):
                (link / table).mkdir(parents=True)
                list(pool.map(copy, list_parts(folder, table)))
        (link / MANIFEST).write_bytes((folder / MANIFEST).read_bytes())
        if fixes := b"\n".join(storage_of(folder).read_log(FIXES)):
            (link / FIXES).write_bytes(fixes)
    except OSError as error:
        raise ResultsError(f"cannot copy {folder} to {link.parent}: {error.strerror}") from error
