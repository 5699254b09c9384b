"""The tasks that read a run's results. Each gives a response's headers first, and then its body in pieces."""

from __future__ import annotations

import io
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from nonobatch.collection.view import Collection
from nonobatch.formats.exports import results_csv
from nonobatch.results.export_files import write_parquet
from nonobatch.results.parts import Arrivals
from nonobatch.results.reader import read_rows
from nonobatch.results.rows import entry_of
from nonobatch.results.schema import RESULT_COLUMNS, Row
from nonobatch.server.errors import Refusal

Emit = Callable[[Any], None]

PIECE = 1 << 16  # bytes


def rows(
    folder: Path,
    total: int | None,
    emit: Emit,
    *,
    to: str,
    cursor: int | None,
    limit: int | None,
    current: bool,
) -> None:
    """`total` is None unless the run had ended before this was called, and so before the rows are counted."""
    arrivals = Arrivals(folder)
    stored, start = arrivals.count(), cursor or 0
    check_row_count(folder, stored, total)
    if current and cursor is not None:
        raise Refusal(422, "a cursor follows the rows as they were run, so it cannot go with current")
    if start > stored:
        raise Refusal(422, f"the cursor is {start}, but the run has stored only {stored} rows")
    end = stored if limit is None else min(stored, start + limit)
    headers = {"Nonobatch-Complete": json.dumps(end == total)}
    if cursor is not None:
        headers["Nonobatch-Cursor"] = str(end)
    chosen = islice(
        arrivals.rows(start)
        if cursor is not None
        else (Collection(folder).rows() if current else read_rows(folder)),
        limit,
    )
    emit(headers)
    with io.BufferedWriter(Sink(emit), PIECE) as sink:
        if to == "parquet":
            write_parquet(chosen, sink)
        else:
            sink.writelines(line.encode() for line in _lines(chosen, to))


def report(folder: Path, total: int | None, emit: Emit) -> None:
    from nonobatch.rendering.report.page import make_page

    check_row_count(folder, Arrivals(folder).count(), total)
    emit_file(make_page(folder).html.encode(), {}, emit)


def emit_file(data: bytes, headers: dict[str, str], emit: Emit) -> None:
    emit(headers | {"Content-Length": str(len(data))})
    for start in range(0, len(data), PIECE):
        emit(data[start : start + PIECE])


def check_row_count(folder: Path, stored: int, total: int | None) -> None:
    """Refuse a folder that was moved or has lost rows, and so perhaps flaws. `total` is as in `rows`."""
    if not folder.is_dir():
        raise Refusal(410, "this run's folder has been moved or deleted")
    if total not in (None, stored):
        raise Refusal(410, f"this run ended with {total:,} rows, but its folder now has {stored:,}")


def _lines(chosen: Iterable[Row], to: str) -> Iterator[str]:
    if to == "csv":
        return results_csv(chosen, RESULT_COLUMNS, lambda row: entry_of(row).puzzle)
    return (json.dumps(row) + "\n" for row in chosen)


class Sink(io.RawIOBase):
    def __init__(self, emit: Emit) -> None:
        self._emit = emit

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._emit(piece := bytes(data[:PIECE]))
        return len(piece)
