"""Settings for a process that is ours alone: a command or a worker. A library must not make them."""

import atexit
import gc
import io
import os
import sys

_ARROW_EXTRAS = {
    "numpy",
    "pandas",
    "dateutil",
    *(f"pyarrow._{fs}" for fs in ("s3fs", "gcsfs", "azurefs", "hdfs")),
}


def tune_process() -> None:
    """Call this before importing NumPy or Arrow."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and nothing here uses them
    gc.set_threshold(200_000, 50, 100)  # clues are many small tuples that never form cycles
    atexit.register(gc.freeze)  # spares the collections that Python makes as it exits
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a title may hold what the terminal cannot show


def load_arrow_without_pandas(*, with_numpy: bool = False) -> None:
    """Arrow imports each optional library that it finds, which takes longer than most runs. It asks once.

    Keep NumPy if pandas may be imported later, since pandas expects an Arrow that knows it.
    """
    sys.meta_path.insert(0, finder := _Hide(_ARROW_EXTRAS - {"numpy"} if with_numpy else _ARROW_EXTRAS))
    try:
        import pyarrow.parquet

        pyarrow.array([])
    finally:
        sys.meta_path.remove(finder)


class _Hide:
    def __init__(self, names: set[str]) -> None:
        self._names = names

    def find_spec(self, name: str, *_: object) -> None:
        if name in self._names:
            raise ModuleNotFoundError(name)
