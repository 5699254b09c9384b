"""The rows of a query as a table, CSV or JSON. Each streams, so an answer may be of any length."""

from __future__ import annotations

import json
import shutil
import sys
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from rich.cells import cell_len, set_cell_size

from nonobatch.collection.sql import QueryResult
from nonobatch.formats.table import as_text
from nonobatch.service.query import json_rows, json_value
from nonobatch.text import printable

_ROWS_MEASURED = 1000  # these decide the columns' widths
_NARROWEST = 12  # a column is not squeezed below this
_GAP = "  "


def table_lines(answer: QueryResult) -> Iterator[str]:
    """Aligned columns. Only on a terminal is long text cut short to fit."""
    head = list(islice(answer.rows, _ROWS_MEASURED))
    columns = [[name, *(row[index] for row in head)] for index, name in enumerate(answer.columns)]
    widths = [max(cell_len(_shown(value)) for value in column) for column in columns]
    numeric = [any(map(_is_number, column)) for column in columns]
    if is_fitted := sys.stdout.isatty():
        _squeeze(widths, numeric)
    for row in chain([answer.columns, ["-" * width for width in widths]], head, answer.rows):
        cells = []
        for text, width, is_number in zip(map(_shown, row), widths, numeric, strict=True):
            padding = " " * (width - cell_len(text))
            if is_fitted and not is_number and cell_len(text) > width:
                text = set_cell_size(text, width - 1) + "\N{HORIZONTAL ELLIPSIS}"
            cells.append(padding + text if is_number else text + padding)
        yield _GAP.join(cells).rstrip()


def csv_lines(answer: QueryResult) -> Iterator[str]:
    for row in chain([answer.columns], answer.rows):
        line = ",".join(map(_field, row))
        yield printable(line) if sys.stdout.isatty() else line


def json_lines(answer: QueryResult) -> Iterator[str]:
    """One array, with an object a line."""
    line = "["
    for number, row in enumerate(json_rows(answer)):
        yield line + ("," if number else "")
        line = json.dumps(row)
    yield line
    yield "]"


def _squeeze(widths: list[int], numeric: list[bool]) -> None:
    room = shutil.get_terminal_size().columns - len(_GAP) * (len(widths) - 1)
    texts = [index for index, is_number in enumerate(numeric) if not is_number]
    for index in texts:
        widths[index] = min(widths[index], max(room, _NARROWEST))
    while texts and sum(widths) > room and widths[widest := max(texts, key=widths.__getitem__)] > _NARROWEST:
        widths[widest] -= 1


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _text(value: Any) -> str:
    if isinstance(value, list | tuple | dict | bool):
        return json.dumps(json_value(value), ensure_ascii=False, separators=(",", ":"))
    return "" if value is None else str(value)


def _shown(value: Any) -> str:
    if isinstance(value, float):
        value = round(value, 6) or value
        if 1e-6 <= abs(value) < 1e-4:  # a quick puzzle's time, which Python would give an exponent
            return f"{value:.6f}".rstrip("0")
    return printable(_text(value))


def _field(value: Any) -> str:
    """Text is always quoted, which also tells it from null."""
    if value is None or isinstance(value, int | float | Decimal):
        return _text(value)
    return '"' + as_text(_text(value)).replace('"', '""') + '"'
