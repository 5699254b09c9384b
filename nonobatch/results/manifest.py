"""run.json: which run a folder holds, and what wrote it."""

from __future__ import annotations

import json
import os
import platform
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Final

from nonobatch.errors import ResultsError
from nonobatch.formats.folders import is_results_folder
from nonobatch.results.location import Location, is_object_url, locate
from nonobatch.results.schema import FORMAT_VERSION
from nonobatch.results.unchecked import UNCHECKED_FILES, UNRECOGNIZED_FILES
from nonobatch.version import VERSION

MANIFEST = "run.json"
FIXES = "fixes.jsonl"  # those of `verify --require`
VERSIONS: Final = "versions"  # the folder of the puzzles' edited versions
PUZZLE_COUNT = "puzzle_count"  # null until every puzzle of the run has its row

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
        },
    }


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
