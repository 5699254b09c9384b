"""A distributed batch solver for nonograms.

A *line* is a row or a column, a *block* is a run of cells of one colour, and a *clue* lists one
line's block lengths. A *grid* is a picture as text, one string a row. A *run* is one collection
solved under one set of settings. Its work is done in *units*: a *chunk* of puzzles, or one
*branch* of a hard puzzle's guess tree.

The names in `__all__` are the Python API. Every submodule is private, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from nonobatch.version import VERSION

if TYPE_CHECKING:
    from nonobatch.api import Result, RunSummary, load_results, read, run, solve, submit
    from nonobatch.errors import (
        BrokerError,
        EngineError,
        InputError,
        NonobatchError,
        PuzzleError,
        ResultsError,
    )
    from nonobatch.formats.entry import Entry
    from nonobatch.puzzle import Puzzle

__version__ = VERSION

__all__ = [
    "BrokerError",
    "EngineError",
    "Entry",
    "InputError",
    "NonobatchError",
    "Puzzle",
    "PuzzleError",
    "Result",
    "ResultsError",
    "RunSummary",
    "load_results",
    "read",
    "run",
    "solve",
    "submit",
]

if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name: str) -> object:
        """Load each public name on first use, so that importing the package is instant."""
        if name not in __all__:
            raise AttributeError(f"module 'nonobatch' has no attribute {name!r}")
        return getattr(import_module("nonobatch.errors" if name.endswith("Error") else "nonobatch.api"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
