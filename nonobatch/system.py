"""What the operating system says of this machine's cores and memory, and of a child process."""

import math
import os
import platform
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that this process may run on, or fewer if a container's CPU quota allows no more."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for folder, is_version_1 in _cgroups(root):
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if is_version_1 else ["cpu.max"]
        with suppress(OSError, ValueError):  # no such files, or `max`: no quota
            quota, period = map(int, " ".join((folder / file).read_text() for file in files).split())
            cores = min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores


def processor_name() -> str:
    """The processor's model, or its architecture where the system names none."""
    with suppress(OSError), open("/proc/cpuinfo", errors="replace") as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()


def container_memory(root: Path = Path("/")) -> int | None:
    """The bytes that this process's container or service may use in all, if there is a limit."""
    limits = []
    for folder, is_version_1 in _cgroups(root):
        with suppress(OSError, ValueError):  # no such file, or `max`
            limits.append(
                int((folder / ("memory.limit_in_bytes" if is_version_1 else "memory.max")).read_text())
            )
    return min((limit for limit in limits if limit < 1 << 60), default=None)  # version 1 writes none as 2**63


def _cgroups(root: Path) -> Iterator[tuple[Path, bool]]:
    """The folder of each control group that limits this process, and whether it is of version 1."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            for path in (Path(group), *Path(group).parents):
                yield root / "sys/fs/cgroup" / controllers / path.relative_to("/"), bool(controllers)


def is_frozen(child: int) -> bool:
    """Whether a signal has stopped the child with this process id."""
    try:
        return hasattr(os, "waitid") and bool(
            os.waitid(os.P_PID, child, os.WSTOPPED | os.WNOHANG | os.WNOWAIT)
        )
    except ChildProcessError:
        return False
