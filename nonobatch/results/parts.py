"""Parquet parts. Nothing here uses Arrow's dataset layer, which is slow to import and starts threads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from nonobatch.errors import ResultsError
from nonobatch.results.location import Location
from nonobatch.results.row_tables import Rows
from nonobatch.results.schema import MARK, BranchRow, Row, Table, arrow_schema

_ROWS_AT_ONCE = 256
_BLOCK_LENGTHS = [f"{name}.list.element.list.element" for name in ("row_clues", "column_clues")]


def encode_part(table: Table, rows: Sequence[Row] | Sequence[BranchRow]) -> bytes:
    return encode_table(table, pa.Table.from_struct_array(pa.array(rows, pa.struct(arrow_schema(table)))))


def encode_results(rows: Rows, order: list[int], engine: str | None) -> bytes:
    """A part of `results` that has the rows at these indices."""
    table = rows.to_arrow()
    if order != list(range(len(table))):
        table = table.take(order)
    engines = pa.repeat(pa.scalar(engine, pa.string()), len(table))
    return encode_table(
        "results", table.set_column(table.schema.get_field_index("engine"), "engine", engines)
    )


def encode_table(table: Table, records: Any) -> bytes:
    """`records` is an Arrow table. It may have columns beyond those of `table`."""
    sink = pa.BufferOutputStream()
    pq.write_table(
        records.replace_schema_metadata(arrow_schema(table).metadata),
        sink,
        compression="zstd",
        use_dictionary=_BLOCK_LENGTHS,  # other columns are quicker to write without, and after zstd no larger
        write_statistics=[field.name for field in records.schema if not pa.types.is_nested(field.type)],
    )
    return bytes(sink.getvalue())


def list_parts(folder: Location, table: Table | Literal["versions"]) -> list[Location]:
    found: Iterable[Location] = (folder / table).glob("*.parquet")
    return sorted((part for part in found if not part.name.startswith(".")), key=lambda part: part.name)


def read_part(part: Location, columns: Sequence[str] | None = None) -> Any:
    """The part as an Arrow table. Columns of `results` that are newer than the part are null."""
    with _opened(part) as file:
        table = file.read(columns, use_threads=False)
        is_results = "verdict" in file.schema_arrow.names
    present = set(table.column_names)
    for field in arrow_schema("results") if is_results else ():
        if field.name not in present and (columns is None or field.name in columns):
            table = table.append_column(field, pa.nulls(len(table), field.type))
    return table if columns is None else table.select(columns)


def count_rows(folder: Location) -> int:
    """Of `results`, from the parts' footers alone."""
    rows = 0
    for part in list_parts(folder, "results"):
        with _opened(part) as file:
            rows += file.metadata.num_rows
    return rows


def written_format(part: Location) -> int | None:
    """The format version that the file itself gives. None if nonobatch did not write it."""
    with _opened(part) as file:
        mark = (file.schema_arrow.metadata or {}).get(MARK, b"")
    return int(mark) if mark.isdigit() else None


@contextmanager
def _opened(part: Location) -> Iterator[Any]:
    try:
        with part.open("rb") as source:
            yield pq.ParquetFile(source, pre_buffer=False)
    except (OSError, pa.ArrowException) as error:
        raise ResultsError(f"cannot read {part}: {error}") from error


class Arrivals:
    """A folder's rows in the order in which they were stored, for following a run.

    Rows arrive out of order of position. But parts are numbered one after another, appear whole and keep
    their rows, so the nth row to be stored is always the same row, and a count of rows is a safe cursor.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: list[tuple[Path, int]] = []  # each with its number of rows

    def count(self) -> int:
        """Take note of new parts, and return how many rows there are."""
        # Asked for by name: a listing that is made during two renames may show only the later one.
        for number in count(len(self._parts) + 1):
            if not (part := self._folder / "results" / f"part-{number:06}.parquet").exists():
                break
            self._parts.append((part, read_part(part, ["position"]).num_rows))
        return sum(rows for _, rows in self._parts)

    def rows(self, skip: int) -> Iterator[Row]:
        """All that were last counted, but for the first `skip`."""
        for part, rows in self._parts:
            if skip < rows:
                for batch in read_part(part).slice(skip).to_batches(_ROWS_AT_ONCE):
                    yield from batch.to_pylist()
            skip = max(0, skip - rows)
