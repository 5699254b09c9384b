"""Parquet parts, made and read by the few Arrow calls that do not import pandas, which is slow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from nonobatch.errors import ResultsError
from nonobatch.results.schema import MARK, Row, Table, arrow_schema


def encode_part(table: Table, rows: Sequence[Row]) -> bytes:
    schema = arrow_schema(table)
    # `pa.array` would import pandas to ask whether it was given a Series; `pa.scalar` does not.
    records = pa.scalar(rows, pa.large_list(pa.struct(schema))).values
    sink = pa.BufferOutputStream()
    pq.write_table(
        pa.Table.from_batches([pa.RecordBatch.from_struct_array(records)]).replace_schema_metadata(
            schema.metadata
        ),
        sink,
        compression="zstd",
        write_statistics=[field.name for field in schema if not pa.types.is_nested(field.type)],
    )
    return bytes(sink.getvalue())


def list_parts(folder: Path, table: Table) -> list[Path]:
    return sorted(part for part in (folder / table).glob("*.parquet") if not part.name.startswith("."))


def read_part(part: Path, columns: Sequence[str] | None = None) -> Any:
    """The part as an Arrow table."""
    with _opened(part) as file:
        return file.read(columns, use_threads=False)


def is_marked(part: Path) -> bool:
    """Whether the file itself says that nonobatch wrote it."""
    with _opened(part) as file:
        return MARK in (file.schema_arrow.metadata or {})


@contextmanager
def _opened(part: Path) -> Iterator[Any]:
    try:
        with part.open("rb") as source:
            yield pq.ParquetFile(source, pre_buffer=False)
    except (OSError, pa.ArrowException) as error:
        raise ResultsError(f"cannot read {part}: {error}") from error
