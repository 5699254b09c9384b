"""Which puzzles are duplicates once some have been changed.

Comparing all of them again would make each change as slow as reading the whole collection. So a number that
is the same for all copies of a puzzle, its *sketch*, picks out the few that need comparing.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nonobatch.collection.parts import Part
from nonobatch.editorial.duplicates import shape_key
from nonobatch.results.rows import puzzle_of

_ODD = np.uint64(0x9E3779B97F4A7C15)


def find_originals(
    parts: Sequence[Part], changed: Collection[int], is_current: Callable[[Any], Any]
) -> dict[int, int | None]:
    """`duplicate_of`, for each position that equals a changed puzzle or did so before the change."""
    sketches = [part.remember(_sketches) for part in parts]
    everything = pa.concat_tables(sketches)
    touched = everything["sketch"].filter(pc.is_in(everything["position"], pa.array(changed, pa.int64())))
    affected = everything.filter(pc.and_(is_current(everything), pc.is_in(everything["sketch"], touched)))
    originals: dict[int, int | None] = dict.fromkeys(affected["position"].to_pylist())
    counts = pc.value_counts(affected["sketch"])
    shared = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    shapes: dict[int, bytes] = {}
    for part, table in zip(parts, sketches, strict=True):
        if pc.any(may_be_equal := pc.is_in(table["sketch"], shared)).as_py():
            shapes |= _shapes(part, table.filter(pc.and_(may_be_equal, is_current(table))))
    first: dict[bytes, int] = {}
    for position in sorted(shapes):
        if (original := first.setdefault(shapes[position], position)) != position:
            originals[position] = original
    return originals


def _shapes(part: Part, wanted: Any) -> dict[int, bytes]:
    known: dict[int, bytes] = part.remember(_known_shapes)
    indices, positions = wanted["index"].to_pylist(), wanted["position"].to_pylist()
    if missing := [index for index in indices if index not in known]:
        rows = part.read().take(missing).to_pylist()
        known.update(zip(missing, (shape_key(puzzle_of(row)) for row in rows), strict=True))
    return {position: known[index] for index, position in zip(indices, positions, strict=True)}


def _known_shapes(part: Part) -> dict[int, bytes]:
    """By the row's index in the part. `_shapes` fills it in as they are needed."""
    return {}


def _sketches(part: Part) -> Any:
    """Of the readable puzzles. Sums do not depend on order, so turning or mirroring changes nothing."""
    table = part.read(["position", "row_clues", "column_clues"])
    total = np.zeros(len(table), np.uint64)
    for clues in (table["row_clues"], table["column_clues"]):
        lines = pc.list_flatten(clues)
        total += _sums(_sums(pc.list_flatten(lines).to_numpy(), lines), clues)
    columns = {"index": np.arange(len(table)), "position": table["position"], "version": table["version"]}
    return pa.table(columns | {"sketch": total}).filter(pc.is_valid(table["row_clues"]))


def _sums(values: Any, lists: Any) -> Any:
    """For each of the lists, the sum of a hash of each of its values."""
    hashes = (values.astype(np.uint64) + np.uint64(1)) * _ODD
    hashes = (hashes ^ (hashes >> np.uint64(29))) * _ODD
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(hashes)])
    ends = np.cumsum(lengths)
    return running[ends] - running[ends - lengths]
