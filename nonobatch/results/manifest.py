"""run.json: which run a folder holds, and what wrote it."""

from __future__ import annotations

import json
import os
import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Any, Final

from nonobatch.causes import Cause
from nonobatch.errors import ResultsError
from nonobatch.folders import is_results_folder
from nonobatch.results.location import Location, is_object_url, locate
from nonobatch.results.schema import FORMAT_VERSION
from nonobatch.solver.cadical import CADICAL_VERSION
from nonobatch.text import counted, printable
from nonobatch.version import VERSION

MANIFEST = "run.json"
FIXES = "fixes.jsonl"  # those of `verify --require`
VERSIONS: Final = "versions"  # the folder of the puzzles' edited versions
WORKING_FOLDER = "working_folder"  # of the command that read the files, since a `source` may be relative
PUZZLE_COUNT = "puzzle_count"  # null until every puzzle of the run has its row
UNCHECKED_FILES = "unchecked_files"  # null until the run is complete; the first release wrote neither key
UNRECOGNIZED_FILES = "unrecognized_files"
UNOPENED_FILES = "unopened_files"  # these two are absent until the run is complete, and before format 3
UNOPENED_NAMES = "unopened_names"
UNCHECKED_NAMES = "unchecked_names"
MOST_NAMES = 25

Manifest = dict[str, Any]


def new_manifest(settings: dict[str, Any]) -> Manifest:
    import pyarrow

    return {
        "format_version": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": settings,
        "run_id": None,  # until a cluster run is bound to the folder
        PUZZLE_COUNT: None,
        UNCHECKED_FILES: None,
        UNRECOGNIZED_FILES: None,
        "versions": {
            "nonobatch": VERSION,
            "python": platform.python_version(),
            "pyarrow": pyarrow.__version__,
            "cadical": CADICAL_VERSION,
            "python-sat": _installed("pysat"),
            "ortools": _installed("ortools"),
        },
    }


def _installed(package: str) -> str | None:
    """Its version. These packages' top modules load no solver, and are quicker than `importlib.metadata`."""
    try:
        return str(import_module(package).__version__)
    except (ImportError, AttributeError):
        return None


def holds_results(name: str) -> bool:
    """Whether an input is to be read as a results folder. Nothing else is read from object storage."""
    return is_object_url(name) or is_results_folder(name)


def find_manifest(folder: Location) -> Manifest | None:
    """The folder's manifest, of any format version. None if it has none that nonobatch wrote."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        is_ours = isinstance(manifest["format_version"], int) and "nonobatch" in manifest["versions"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    return manifest if is_ours else None


def read_manifest(folder: str | os.PathLike[str]) -> Manifest:
    """The contents of run.json. Refuses anything but a results folder that this version can read."""
    folder = locate(folder)
    if (manifest := find_manifest(folder)) is None:
        exists = os.path.exists(folder) if isinstance(folder, Path) else folder.exists()
        cause = f"it has no readable {MANIFEST}" if exists else "it does not exist"
        raise ResultsError(f"{folder} is not a results folder: {cause}")
    if manifest["format_version"] > FORMAT_VERSION:
        raise ResultsError(
            f"{folder} has format version {manifest['format_version']}, but nonobatch {VERSION} "
            f"knows only up to {FORMAT_VERSION}; upgrade nonobatch"
        )
    return manifest


@dataclass
class Unchecked:
    """How many files of a run's input were skipped. The count travels with the run's results."""

    files: int = 0
    # Those that are no README, licence, hidden file or output of ours. None if that was not recorded.
    unrecognized: int | None = 0
    unopened: int = 0  # those of them that could hold a puzzle, and were not looked into
    names: list[str] = field(default_factory=list)  # of the first that are unopened
    paths: list[str] = field(default_factory=list)  # of the first of any kind

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Unchecked:
        return cls(
            fields.get(UNCHECKED_FILES) or 0,
            fields.get(UNRECOGNIZED_FILES),
            fields.get(UNOPENED_FILES, 0),
            list(fields.get(UNOPENED_NAMES, ())),
            list(fields.get(UNCHECKED_NAMES, ())),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            UNCHECKED_FILES: self.files,
            UNRECOGNIZED_FILES: self.unrecognized,
            UNOPENED_FILES: self.unopened,
            UNOPENED_NAMES: self.names,
            UNCHECKED_NAMES: self.paths,
        }

    def add(self, other: Unchecked) -> None:
        self.files += other.files
        self.unopened += other.unopened
        self.names += other.names[: MOST_NAMES - len(self.names)]
        self.paths += other.paths[: MOST_NAMES - len(self.paths)]
        if self.unrecognized is None or other.unrecognized is None:
            self.unrecognized = None
        else:
            self.unrecognized += other.unrecognized

    def failure(self) -> str | None:
        """Why `verify` fails whatever the puzzles are like, if it does."""
        if not self.unopened:
            return None
        shown = [printable(name) for name in self.names[:3]]
        return Cause(
            "unopened",
            "{files} could hold a puzzle and {was} not looked into ({names}); "
            "save {it} in a format that is read, or leave {it} out of the input with {--ignore}",
            files=counted(self.unopened, "file"),
            names=", ".join(shown) + ", ..." * (self.unopened > len(shown)),
            **({"was": "was", "it": "it"} if self.unopened == 1 else {"was": "were", "it": "them"}),
        )


def unchecked_in_words(files: int) -> str:
    """A sentence, or nothing."""
    if not files:
        return ""
    return f"{counted(files, 'other file')} {'was' if files == 1 else 'were'} not checked."
