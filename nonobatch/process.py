"""Settings for a command's or a worker's process. The Python API must leave its caller's process alone."""

import atexit
import gc
import io
import os
import signal
import sys


def tune_process() -> None:
    """Call this before importing NumPy or Arrow."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and nothing here uses them
    # Arrow's allocator would start a thread as it is loaded, and a process with threads cannot safely fork.
    os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")
    # Arrays of a megabyte or so come and go with every chunk, and fresh pages cost as much as filling them.
    # Once glibc has seen a block of this size freed, it keeps smaller ones for reuse.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    bytes(8 << 20)
    gc.set_threshold(200_000, 50, 100)  # clues are many small tuples that never form cycles
    atexit.register(gc.freeze)  # spares the collections that Python makes as it exits
    if signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:  # inherited, and then no child can be waited for
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a title may hold what the terminal cannot show


def load_arrow_without_pandas() -> None:
    """Keep Arrow from importing pandas, which would cost a command 0.3 s of CPU time.

    Arrow looks for pandas once, when it first converts Python values, and has no setting against that.
    pandas can still be imported afterwards, as OR-Tools does.
    """
    import pyarrow

    sys.meta_path.insert(0, finder := _NoPandas())  # compiled code ignores a None in `sys.modules`
    try:
        pyarrow.array([])
    finally:
        sys.meta_path.remove(finder)


class _NoPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)
