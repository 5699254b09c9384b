"""run.json: which run a folder holds, and what wrote it."""

from __future__ import annotations

import json
import os
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Any, Final

from nonobatch.errors import ResultsError
from nonobatch.formats.folders import is_results_folder
from nonobatch.results.location import Location, is_object_url, locate
from nonobatch.results.schema import FORMAT_VERSION
from nonobatch.solver.cadical import CADICAL_VERSION
from nonobatch.text import counted
from nonobatch.version import VERSION

MANIFEST = "run.json"
FIXES = "fixes.jsonl"  # those of `verify --require`
VERSIONS: Final = "versions"  # the folder of the puzzles' edited versions
WORKING_FOLDER = "working_folder"  # of the command that read the files, since a `source` may be relative
PUZZLE_COUNT = "puzzle_count"  # null until every puzzle of the run has its row
UNCHECKED_FILES = "unchecked_files"  # null until the run is complete; the first release wrote neither key
UNRECOGNIZED_FILES = "unrecognized_files"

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

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Unchecked:
        return cls(fields.get(UNCHECKED_FILES) or 0, fields.get(UNRECOGNIZED_FILES))

    def to_json(self) -> dict[str, int | None]:
        return {UNCHECKED_FILES: self.files, UNRECOGNIZED_FILES: self.unrecognized}

    def add(self, other: Unchecked) -> None:
        self.files += other.files
        if self.unrecognized is None or other.unrecognized is None:
            self.unrecognized = None
        else:
            self.unrecognized += other.unrecognized


def unchecked_in_words(files: int) -> str:
    """A sentence, or nothing."""
    if not files:
        return ""
    return f"{counted(files, 'other file')} {'was' if files == 1 else 'were'} not checked."
