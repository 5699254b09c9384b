"""Vectors of `LANES` single floats. `compiler` swaps these definitions for LLVM's vector instructions,
which it can lower to any processor. As written here they serve the interpreted kernels.

`+`, `-`, `*` and `/` work lane by lane, and either side may be a float. Indices count floats.
"""

from __future__ import annotations

import math
import operator
from array import array
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

from nonobatch.kernels.structs import Singles

LANES = 16  # one register of AVX-512, and two or four elsewhere


def _by_lane(operation: Callable[[float, float], float]) -> Callable[[Vector, Vector | float], Vector]:
    return lambda left, right: Vector(
        map(operation, left.lanes, right.lanes if isinstance(right, Vector) else repeat(right))
    )


class Vector:
    __slots__ = ("lanes",)

    def __init__(self, lanes: Iterable[float]) -> None:
        self.lanes = list(lanes)  # rounded to single floats only when stored, which is much quicker

    __add__ = __radd__ = _by_lane(operator.add)
    __mul__ = __rmul__ = _by_lane(operator.mul)
    __sub__ = _by_lane(operator.sub)
    __truediv__ = _by_lane(operator.truediv)
    __rsub__ = _by_lane(lambda right, left: left - right)
    __rtruediv__ = _by_lane(lambda right, left: left / right)


def _lanes_at(buffer: Singles, at: int) -> Any:
    if not 0 <= at <= len(buffer) - LANES:
        raise IndexError(f"there is no vector at {at} in {len(buffer)} floats")
    return memoryview(buffer)[at : at + LANES]


def splat(value: float) -> Vector:
    return Vector(repeat(value, LANES))


def load(buffer: Singles, at: int) -> Vector:
    return Vector(_lanes_at(buffer, at))


def store(buffer: Singles, at: int, vector: Vector) -> None:
    _lanes_at(buffer, at)[:] = array("f", vector.lanes)


def clip(vector: Vector, bound: float) -> Vector:
    """Into the range from `-bound` to `bound`."""
    return Vector([max(min(value, bound), -bound) for value in vector.lanes])


def rough_exp2(vector: Vector) -> Vector:
    """Exact at whole numbers and straight between them, so up to 6% high. Lanes must lie within ±126."""
    return Vector([math.ldexp(1 + value % 1, math.floor(value)) for value in vector.lanes])


def rough_log2(vector: Vector) -> Vector:
    """The inverse of `rough_exp2`, which is the float's bits read as an integer. Lanes must be positive."""
    parts = [math.frexp(min(max(value, 2.0**-126), 2.0**127)) for value in vector.lanes]
    return Vector([exponent + 2 * fraction - 2 for fraction, exponent in parts])


def transpose(buffer: Singles, source: int, target: int, stride: int) -> None:
    """Copy a square of `LANES` by `LANES` floats, whose rows lie `stride` apart, with its sides swapped."""
    for row in range(LANES):
        for column, value in enumerate(_lanes_at(buffer, source + row * stride)):
            buffer[target + column * stride + row] = value
