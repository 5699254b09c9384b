"""State that Python and the kernels share: one 64-bit slot a field, as in a C struct."""

from __future__ import annotations

import ctypes
import inspect
import mmap
from array import array
from typing import Any, ClassVar, TypeAlias, cast

Ints: TypeAlias = "array[int]"
Floats: TypeAlias = "array[float]"
Singles: TypeAlias = "array[float]"  # of 32 bits, for vectors
Bytes: TypeAlias = "array[int]"
Count = int  # a field that kernels may assign to; they only read a plain `int`

_LAZY_ITEMS = 1 << 17
_CACHE_LINE = 64  # bytes
_INT_ZERO = array("q", [0])
_FLOAT_ZERO = array("d", [0.0])


def ints(size: int) -> Ints:
    return _INT_ZERO * size if size < _LAZY_ITEMS else _lazy_zeros("q", size)


def floats(size: int) -> Floats:
    return _FLOAT_ZERO * size if size < _LAZY_ITEMS else _lazy_zeros("d", size)


def singles(size: int) -> Singles:
    """Aligned, so that no vector straddles two cache lines."""
    spare = array("f", [0.0]) * (size + _CACHE_LINE // 4)
    first = -spare.buffer_info()[0] % _CACHE_LINE // 4
    return cast("Singles", memoryview(spare)[first : first + size])


def _lazy_zeros(code: Any, size: int) -> Any:
    """Buffers are sized for the worst case, so large ones take memory only where they are written."""
    return memoryview(mmap.mmap(-1, 8 * size, flags=mmap.MAP_PRIVATE)).cast(code)


def _slot_value(value: Any) -> int:
    if type(value) is memoryview:
        return ctypes.addressof(ctypes.c_char.from_buffer(value))
    return int(value)


class Struct:
    """Declare fields as `int`, `Count`, `Ints`, `Floats`, `Singles` or `Bytes`, and fill them with `set`.

    A subclass of a struct may fix `int` fields in `constants`. Entries are compiled for it
    separately, with those values folded in. The struct's own `constants` hold wherever none overrides them.
    """

    fields: ClassVar[dict[str, tuple[int, str]]] = {}  # name: slot, kind
    constants: ClassVar[dict[str, int]] = {}

    def __init_subclass__(cls) -> None:
        cls.fields = dict(cls.fields)
        cls.constants = getattr(cls.__base__, "constants", {}) | cls.constants
        for name, value in cls.constants.items():
            setattr(cls, name, value)
        for name, kind in inspect.get_annotations(cls).items():
            if kind in ("int", "Count", "Ints", "Floats", "Singles", "Bytes"):
                slot = len(cls.fields)
                cls.fields[name] = (slot, kind)
                if kind == "Count":
                    setattr(cls, name, _shared_with_kernels(slot))

    def __init__(self, **values: Any) -> None:
        self._slots = _INT_ZERO * len(self.fields)
        self.address = self._slots.buffer_info()[0]
        self.set(**values)

    def set(self, **values: Any) -> None:
        self.__dict__.update(values)  # which also keeps the buffers alive
        slots, fields = self._slots, self.fields
        for name, value in values.items():
            slots[fields[name][0]] = value.buffer_info()[0] if type(value) is array else _slot_value(value)


def _shared_with_kernels(slot: int) -> property:
    return property(lambda self: self._slots[slot], lambda self, value: self._slots.__setitem__(slot, value))
