"""A table for storing: JSON for its plain columns, and bytes for its packed ones.

Most columns have the same value in every row, and such a column is stored as a list of that one value.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from nonobatch.puzzle import BLANK, FILLED
from nonobatch.tables.packed import CLUE_COLUMNS, GRID_COLUMNS, Table

_SYMBOLS = bytes.maketrans(b"\0\1", (BLANK + FILLED).encode())


def dump_table(table: Table, data: bytearray) -> dict[str, Any]:
    """The table with a length in place of each packed cell. The cells go to `data`, grids as bits."""
    plain = dict(table)
    for name, column in table.items():
        if name in CLUE_COLUMNS or name in GRID_COLUMNS:
            plain[name] = [len(cell) if cell else 0 for cell in column]
            cells = b"".join(filter(None, column))
            is_grid = name in GRID_COLUMNS
            data += np.packbits(np.frombuffer(cells, np.uint8) == ord(FILLED)).tobytes() if is_grid else cells
    uniform = {name: column[:1] for name, column in plain.items() if _is_uniform(column)}
    return plain | uniform | {"position": table["position"]}  # that one tells how many rows there are


def load_table(plain: dict[str, Any], data: bytearray) -> Table:
    """It removes the table's cells from the front of `data`."""
    count = len(plain["position"])
    table = {name: column * count if len(column) == 1 else column for name, column in plain.items()}
    for name, lengths in table.items():
        if name in CLUE_COLUMNS or name in GRID_COLUMNS:
            offsets = list(accumulate(lengths, initial=0))
            size = -(-offsets[-1] // 8) if name in GRID_COLUMNS else offsets[-1]
            cells = bytes(data[:size])
            del data[:size]
            if name in GRID_COLUMNS:
                cells = np.unpackbits(np.frombuffer(cells, np.uint8)).tobytes().translate(_SYMBOLS)
            table[name] = [cells[start:end] or None for start, end in pairwise(offsets)]
    return table


def _is_uniform(column: Sequence[Any]) -> bool:
    return bool(column) and column[0] == column[-1] and column.count(column[0]) == len(column)
