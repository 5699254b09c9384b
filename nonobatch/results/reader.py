"""Read a results folder back. This needs no lock, since a part appears whole and never changes."""

from __future__ import annotations

import heapq
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from nonobatch.results.location import locate
from nonobatch.results.manifest import read_manifest
from nonobatch.results.parts import list_parts, read_part
from nonobatch.results.schema import Row, Table, arrow_schema

_ROWS_AT_ONCE = 256


def read_rows(folder: str | os.PathLike[str]) -> Iterator[Row]:
    """Stream the rows of `results`, as they were run, in order of position."""
    read_manifest(folder := locate(folder))
    parts = list_parts(folder, "results")
    firsts = (min(read_part(part, ["position"])["position"].to_pylist(), default=None) for part in parts)
    return in_order((first, partial(read_part, part)) for first, part in zip(firsts, parts, strict=True))


def read_table(folder: str | os.PathLike[str], table: Table = "results") -> Any:
    """One whole table, as an Arrow table in order of position."""
    read_manifest(folder := locate(folder))
    parts = [read_part(part) for part in list_parts(folder, table)]
    whole = pa.concat_tables([arrow_schema(table).empty_table(), *parts], promote_options="default")
    return whole.sort_by("position")


def in_order(tables: Iterable[tuple[int | None, Callable[[], Any]]]) -> Iterator[Any]:
    """The rows of tables that are each in order of position, but whose ranges overlap.

    A table comes as its first position, None if it is empty, and a function that loads it when that is due.
    """
    heap: list[tuple[int, int, Any, Iterator[Any]]] = [
        (first, number, None, _rows_of(load))
        for number, (first, load) in enumerate(tables)
        if first is not None
    ]
    heapq.heapify(heap)
    while heap:
        _, number, row, rows = heapq.heappop(heap)
        if row is not None:
            yield row
        if (row := next(rows, None)) is not None:
            heapq.heappush(heap, (row["position"], number, row, rows))


def _rows_of(load: Callable[[], Any]) -> Iterator[Any]:
    for batch in load().to_batches(_ROWS_AT_ONCE):
        yield from batch.to_pylist()
