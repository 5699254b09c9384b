"""Read and write puzzle files. There is one module a format; `reading` and `writing` tie them together."""

from importlib import import_module
from typing import TYPE_CHECKING

from nonobatch.formats.entry import Entry

__all__ = ["Entry", "read_entries", "read_one", "write_puzzles"]

if TYPE_CHECKING:
    from nonobatch.formats.reading import read_entries, read_one
    from nonobatch.formats.writing import write_puzzles
else:

    def __getattr__(name: str) -> object:
        """A worker needs only `Entry`, so the readers and writers load on first use."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "writing" if name == "write_puzzles" else "reading"
        return getattr(import_module(f"{__name__}.{module}"), name)
