"""A limit on each solver process's memory, so that one huge puzzle is its own `error`.

Where a container runs out of memory, the system may kill every process in it. Under `RLIMIT_DATA` an
allocation fails first, in the process that asked for it: as a `MemoryError` in Python, NumPy and Numba,
and by ending the process with `OUT_OF_MEMORY_STATUS` in C++. The limit counts what a process allocates
beyond what it had at the start, since a forked one shares all that with its parent. It needs Linux.
"""

from __future__ import annotations

import ctypes
import gc
import os
import re
import resource
import sys
from contextlib import suppress
from functools import partial

from nonobatch.errors import InputError
from nonobatch.system import container_memory

MEMORY_VARIABLE = "NONOBATCH_MEMORY_LIMIT"
OUT_OF_MEMORY_STATUS = 112
IDLE_SECONDS = 10.0  # without work, after which a process frees the solvers that it has kept
SOLVERS_SHARE = 0.8  # of a container's memory; the rest is for the parent and the loaded programs
LEAST_LIMIT, LEAST_DEFAULT = 32 << 20, 256 << 20

_SIZE = re.compile(r"(\d{1,18}(?:\.\d+)?) ?(?:([kmgt])i?b?|b?)", re.IGNORECASE)
_exit_out_of_memory = ctypes.CFUNCTYPE(None)(partial(os._exit, OUT_OF_MEMORY_STATUS))

_limit = 0  # of this process, in bytes; 0 is none
_used_at_start = 0
_limited_process = 0
_limit_from_outside = resource.getrlimit(resource.RLIMIT_DATA)


def limit_for(size: int | str | None, processes: int, *, outside_containers: int = 0) -> int:
    """Bytes for each of so many processes, or 0 for no limit. None asks for the default."""
    if size is None and not (size := os.environ.get(MEMORY_VARIABLE)):
        total = container_memory()
        return max(int(total * SOLVERS_SHARE / processes), LEAST_DEFAULT) if total else outside_containers
    match = _SIZE.fullmatch(str(size).strip())
    limit = int(float(match[1]) * 1024 ** " kmgt".index((match[2] or " ").lower())) if match else -1
    if limit and not LEAST_LIMIT <= limit < 1 << 60:
        raise InputError(
            f"the memory limit must be like 512M or 2G, and at least {LEAST_LIMIT >> 20}M, or 0 for none; "
            f"not {size!r}"
        )
    return limit


def set_limit(limit: int) -> None:
    """Give this process a limit, which holds whenever it works on a unit. A fork may lower its parent's."""
    global _limit, _used_at_start, _limited_process
    if limit and _limited_process != os.getpid() and sys.platform == "linux":
        relax()
        _limit, _used_at_start, _limited_process = min(limit, _limit or limit), _allocated(), os.getpid()
        with suppress(OSError, AttributeError):  # without it, C++ aborts, which counts as a crash
            ctypes.CDLL("libstdc++.so.6")._ZSt15set_new_handlerPFvvE(_exit_out_of_memory)


def enforce() -> None:
    if _limit:
        soft, hard = _limit_from_outside
        wanted = _used_at_start + _limit
        if soft == resource.RLIM_INFINITY or wanted < soft:
            resource.setrlimit(resource.RLIMIT_DATA, (wanted, hard))


def relax() -> None:
    """Lift the limit, so that reporting a result never fails for want of memory."""
    if _limit:
        resource.setrlimit(resource.RLIMIT_DATA, _limit_from_outside)


def is_half_used() -> bool:
    return bool(_limit) and _allocated() - _used_at_start > _limit / 2


def give_back() -> None:
    """Return freed memory to the system, which the C library does not do by itself."""
    gc.collect()
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


def out_of_memory() -> str:
    """The message of a puzzle whose allocation has failed in this process."""
    return "out of memory" + (f": --memory-limit allows a process {_limit >> 20:,} MB" if _limit else "")


def _allocated() -> int:
    with open("/proc/self/statm") as sizes:
        return int(sizes.read().split()[5]) * resource.getpagesize()
