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

if TYPE_CHECKING:  # `name as name` tells a type checker that the name is public
    from nonobatch.collection.verification import Flaw as Flaw
    from nonobatch.collection.verification import Notice as Notice
    from nonobatch.collection.verification import Verification as Verification
    from nonobatch.editorial.repair.result import Repair as Repair
    from nonobatch.errors import BrokerError as BrokerError
    from nonobatch.errors import EngineError as EngineError
    from nonobatch.errors import InputError as InputError
    from nonobatch.errors import NonobatchError as NonobatchError
    from nonobatch.errors import PuzzleError as PuzzleError
    from nonobatch.errors import ResultsError as ResultsError
    from nonobatch.formats.entry import Entry as Entry
    from nonobatch.puzzle import Puzzle as Puzzle
    from nonobatch.rendering.repaired import Change as Change
    from nonobatch.service.book import Book as Book
    from nonobatch.service.book import BookPuzzle as BookPuzzle
    from nonobatch.service.book import Omission as Omission
    from nonobatch.service.book import book as book
    from nonobatch.service.change import accept as accept
    from nonobatch.service.change import edit as edit
    from nonobatch.service.change import retry as retry
    from nonobatch.service.change import undo as undo
    from nonobatch.service.cluster import CollectSummary as CollectSummary
    from nonobatch.service.cluster import cancel as cancel
    from nonobatch.service.cluster import collect as collect
    from nonobatch.service.cluster import purge as purge
    from nonobatch.service.cluster import purge_finished as purge_finished
    from nonobatch.service.cluster import submit as submit
    from nonobatch.service.convert import write as write
    from nonobatch.service.create import Creation as Creation
    from nonobatch.service.create import create as create
    from nonobatch.service.execution import Progress as Progress
    from nonobatch.service.explain import Explanation as Explanation
    from nonobatch.service.explain import Hint as Hint
    from nonobatch.service.explain import Step as Step
    from nonobatch.service.explain import explain as explain
    from nonobatch.service.explain import hint as hint
    from nonobatch.service.generate import generate as generate
    from nonobatch.service.loading import load_results as load_results
    from nonobatch.service.loading import read as read
    from nonobatch.service.prove import Proof as Proof
    from nonobatch.service.prove import ProofSummary as ProofSummary
    from nonobatch.service.prove import prove as prove
    from nonobatch.service.query import Report as Report
    from nonobatch.service.query import query as query
    from nonobatch.service.query import report as report
    from nonobatch.service.render import Rendering as Rendering
    from nonobatch.service.render import render as render
    from nonobatch.service.repair import RepairSummary as RepairSummary
    from nonobatch.service.repair import repair as repair
    from nonobatch.service.repair import repair_all as repair_all
    from nonobatch.service.run import RunSummary as RunSummary
    from nonobatch.service.run import run as run
    from nonobatch.service.solve import Result as Result
    from nonobatch.service.solve import Stall as Stall
    from nonobatch.service.solve import find_stall as find_stall
    from nonobatch.service.solve import solve as solve
    from nonobatch.service.status import ClusterStatus as ClusterStatus
    from nonobatch.service.status import HardPuzzle as HardPuzzle
    from nonobatch.service.status import RunOverview as RunOverview
    from nonobatch.service.status import Status as Status
    from nonobatch.service.status import WorkerStatus as WorkerStatus
    from nonobatch.service.status import cluster_status as cluster_status
    from nonobatch.service.status import status as status
    from nonobatch.service.verify import verify as verify

__version__ = VERSION

# Each submodule, and the public names that it defines. They are also imported above, for type checkers.
_PUBLIC = {
    "collection.verification": "Flaw Notice Verification",
    "editorial.repair.result": "Repair",
    "errors": "BrokerError EngineError InputError NonobatchError PuzzleError ResultsError",
    "formats.entry": "Entry",
    "puzzle": "Puzzle",
    "rendering.repaired": "Change",
    "service.book": "Book BookPuzzle Omission book",
    "service.change": "accept edit retry undo",
    "service.cluster": "CollectSummary cancel collect purge purge_finished submit",
    "service.convert": "write",
    "service.create": "Creation create",
    "service.generate": "generate",
    "service.explain": "Explanation Hint Step explain hint",
    "service.loading": "load_results read",
    "service.prove": "Proof ProofSummary prove",
    "service.query": "Report query report",
    "service.render": "Rendering render",
    "service.repair": "repair RepairSummary repair_all",
    "service.execution": "Progress",
    "service.run": "RunSummary run",
    "service.solve": "Result Stall find_stall solve",
    "service.status": "ClusterStatus HardPuzzle RunOverview Status WorkerStatus cluster_status status",
    "service.verify": "verify",
}
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names.split()}

if not TYPE_CHECKING:  # a type checker cannot follow a computed list, and reads the imports instead
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        """Load each public name on first use, so that importing the package is instant."""
        if name not in _MODULES:
            raise AttributeError(f"module 'nonobatch' has no attribute {name!r}")
        return getattr(import_module(f"nonobatch.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*_MODULES, "__version__"]
