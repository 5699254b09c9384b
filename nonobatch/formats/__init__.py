"""Read and write puzzle files. There is one module a format; `reading` and `writing` tie them together."""

from nonobatch.formats.entry import Entry
from nonobatch.formats.reading import read_entries, read_one
from nonobatch.formats.writing import write_puzzles

__all__ = ["Entry", "read_entries", "read_one", "write_puzzles"]
