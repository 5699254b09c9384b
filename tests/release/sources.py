"""Where things are, and the files that a build starts from."""

import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/release/fixtures"
PACKAGES = ("nonobatch", "workers")


def copy_sources(folder):
    """A copy to build in: leftovers of an earlier build in the checkout could hide a missing file."""
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    return folder
