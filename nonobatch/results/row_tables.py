"""Rows of `results` as tables, whose clues and grids stay packed until they become Arrow arrays.

A table of rows has some of the columns of `results`, and the others are null.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, cast, overload

from nonobatch.results.rows import with_every_column
from nonobatch.results.schema import Row, arrow_schema
from nonobatch.tables.packed import CLUE_COLUMNS, GRID_COLUMNS, Table, unpack_clues, unpack_grid


class Rows(Sequence[Row]):
    """Rows in tables, and then single ones. Reading a table's row makes a dict, so prefer `column`."""

    def __init__(self, single: Iterable[Row] = (), tables: Iterable[Table] = ()) -> None:
        self.single = list(single)
        self.tables = list(tables)

    @staticmethod
    def of(rows: Sequence[Row]) -> Rows:
        return rows if isinstance(rows, Rows) else Rows(rows)

    def __len__(self) -> int:
        return len(self.single) + sum(len(table["position"]) for table in self.tables)

    def __iter__(self) -> Iterator[Row]:
        return chain(*map(_rows_in, self.tables), self.single)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        return list(self)[index]

    def extend(self, rows: Sequence[Row]) -> None:
        more = Rows.of(rows)
        self.single += more.single
        self.tables += more.tables

    def column(self, name: str) -> list[Any]:
        """Of a column that holds no clues or grids."""
        single = cast("list[dict[str, Any]]", self.single)
        return [*_joined(self.tables, name), *[row[name] for row in single]]

    def to_arrow(self) -> Any:
        import pyarrow as pa

        schema, pieces = arrow_schema("results"), []
        if self.tables:
            pieces.append(pa.table([_array(self.tables, field) for field in schema], schema))
        if self.single or not pieces:
            single = pa.Table.from_struct_array(pa.array(self.single, pa.struct(schema)))
            pieces.append(single.replace_schema_metadata(schema.metadata))
        return pa.concat_tables(pieces)


def _joined(tables: list[Table], name: str) -> list[Any]:
    column: list[Any] = []
    for table in tables:
        column += table[name] if name in table else [None] * len(table["position"])
    return column


def _rows_in(table: Table) -> Iterator[Row]:
    for cells in zip(*table.values(), strict=True):
        row = dict(zip(table, cells, strict=True))
        row |= {name: unpack_clues(row[name]) for name in CLUE_COLUMNS}
        row |= {name: unpack_grid(row.get(name), row["width"]) for name in GRID_COLUMNS}
        yield with_every_column(cast("Row", row | {"palette": (row["palette"],)}))


def _array(tables: list[Table], field: Any) -> Any:
    """Made from buffers, since Arrow's other ways load modules that cost more than thousands of rows."""
    import numpy as np
    import pyarrow as pa

    name = field.name
    if not any(name in table for table in tables):
        return pa.nulls(sum(len(table["position"]) for table in tables), field.type)
    column = _joined(tables, name)
    if name in CLUE_COLUMNS:
        clues = b"".join(column)
        lengths = np.frombuffer(clues.translate(None, b"\0"), np.uint8).astype(np.int32)
        blocks = pa.Array.from_buffers(pa.int32(), len(lengths), [None, pa.py_buffer(lengths)])
        zeros = np.flatnonzero(np.frombuffer(clues, np.uint8) == 0)
        ends = np.zeros(len(zeros) + 1, np.int32)  # of the lines, once the zeros are gone
        np.subtract(zeros, np.arange(len(zeros)), out=ends[1:])
        lines = _lists(pa.py_buffer(ends), blocks)
        return _lists(_offsets(_joined(tables, "height" if name == "row_clues" else "width")), lines)
    if name in GRID_COLUMNS:
        is_valid = np.array([grid is not None for grid in column])
        heights = is_valid * _joined(tables, "height")
        widths = np.array(_joined(tables, "width"), np.int32).repeat(heights)
        cells = pa.py_buffer(b"".join(filter(None, column)))
        lines = pa.Array.from_buffers(pa.string(), len(widths), [None, _offsets(widths), cells])
        return _lists(_offsets(heights), lines, pa.py_buffer(np.packbits(is_valid, bitorder="little")))
    if name == "palette":
        return _lists(pa.py_buffer(np.arange(len(column) + 1, dtype=np.int32)), pa.array(column, pa.string()))
    return pa.array(column, field.type)


def _lists(offsets: Any, items: Any, validity: Any = None) -> Any:
    import pyarrow as pa

    count = offsets.size // 4 - 1
    return pa.Array.from_buffers(pa.list_(items.type), count, [validity, offsets], children=[items])


def _offsets(sizes: Any) -> Any:
    import numpy as np
    import pyarrow as pa

    offsets = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, dtype=np.int32, out=offsets[1:])
    return pa.py_buffer(offsets)
