"""A package's object code: from the cache folder, or else compiled and stored there."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from nonobatch.errors import EngineError

COMPILING = "Compiling the solver. This takes a while, but happens only once."

KERNEL_MODULES = {
    "nonobatch.solver": (
        "beliefs",
        "board",
        "decimation",
        "encoding",
        "lanes",
        "line",
        "line_only",
        "probing",
        "propagation",
        "search",
        "splitting",
        "sweeps",
        "weighing",
        "weighing_descent",
        "weighing_lines",
        "windows",
    ),
    "nonobatch.editorial": ("kernels", "packed_grading"),
    "nonobatch.editorial.repeats": ("kernels",),
    "nonobatch.generation": ("kernels",),
}

_ROOT = Path(__file__).parents[2]
_CHECKSUM_BYTES = 32


def object_code(package: str, target: str, announce: Callable[[], None] | None) -> bytes:
    file = _cache_folder() / f"{package}-{_fingerprint(package, target)}.o"
    if code := _read(file):
        return code
    if announce:
        announce()
    with _only_compiler(file):
        if not (code := _read(file)):
            code = _compile(package)
            _store(file, code)
    return code


def source_files(package: str) -> list[Path]:
    """Every file whose code or constants end up in the package's object code."""
    own = [_ROOT.joinpath(*package.split("."), f"{module}.py") for module in KERNEL_MODULES[package]]
    return [*own, _ROOT / "nonobatch/puzzle.py", *sorted(Path(__file__).parent.glob("*.py"))]


def with_checksum(code: bytes) -> bytes:
    return hashlib.sha256(code).digest() + code


def _intact(data: bytes) -> bytes:
    """What was given to `with_checksum`, or nothing if it is damaged or cut short."""
    code = data[_CHECKSUM_BYTES:]
    return code if with_checksum(code) == data else b""


def _cache_folder() -> Path:
    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "nonobatch")


def _fingerprint(package: str, target: str) -> str:
    digest = hashlib.sha256(target.encode())
    for file in source_files(package):
        digest.update(file.read_text(encoding="utf-8").encode())  # as text, so line endings do not count
    return digest.hexdigest()[:20]


@contextlib.contextmanager
def _only_compiler(file: Path) -> Iterator[None]:
    """Other processes and threads wait for this one's result. Without a writable cache, each compiles."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context(file.with_suffix(".lock").open("w"))
            fcntl.flock(lock, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)  # after a fork, closing would not unlock it
        yield


def _read(file: Path) -> bytes:
    try:
        return _intact(file.read_bytes())
    except OSError:
        return b""


def _store(file: Path, code: bytes) -> None:
    try:
        file.write_bytes(with_checksum(code))
    except OSError as error:
        import logging

        advice = "so they will be compiled again; set NUMBA_CACHE_DIR to a writable folder"
        logging.getLogger(__name__).warning("cannot keep the kernels (%s), %s", error, advice)


def _compile(package: str) -> bytes:
    """In a child process, so that Numba's memory and settings stay out of this one."""
    import subprocess

    settings = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    settings |= {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join([str(_ROOT), *filter(None, sys.path)])}
    if cpu := os.environ.get("NUMBA_CPU_NAME"):
        settings["NUMBA_CPU_NAME"] = cpu
    command = [sys.executable, "-P", "-m", "nonobatch.kernels.compiler", package]
    child = subprocess.run(command, env=settings, stdin=subprocess.DEVNULL, capture_output=True)
    # Where the caller ignores SIGCHLD every exit status reads 0, so only the checksum shows success.
    if not (code := _intact(child.stdout)):
        ending = f"exit status {child.returncode}" if child.returncode else "the compiler's output is damaged"
        detail = child.stderr.decode(errors="replace").strip()[-2000:] or ending
        raise EngineError(f"the kernels could not be compiled: {detail}")
    return code
