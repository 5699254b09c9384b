"""Bring a folder of an older format up to this one, so that writers need to know only this one.

Older formats lack some columns of `results`, which their parts get as nulls. The manifest's number then
keeps out the releases that wrote them, which would overlook those columns and the edited versions.

Each part is replaced whole, readers take parts of either kind, and the manifest changes last. So a
migration that is killed leaves a folder that reads as before, and the next writer finishes it.
"""

from __future__ import annotations

from nonobatch.results.location import Location
from nonobatch.results.manifest import Manifest, read_manifest
from nonobatch.results.parts import encode_table, list_parts, read_part, written_format
from nonobatch.results.schema import FORMAT_VERSION
from nonobatch.results.storage import Storage, locked, write_manifest


def migrate(folder: Location) -> None:
    """Call this before changing a folder, and with neither lock held. A current folder is not locked."""
    if read_manifest(folder)["format_version"] < FORMAT_VERSION:
        with locked(folder) as storage:
            migrate_locked(folder, storage, read_manifest(folder))


def migrate_locked(folder: Location, storage: Storage, manifest: Manifest) -> Manifest:
    """For the holder of the run's lock. Returns the manifest as it is afterwards."""
    if manifest["format_version"] == FORMAT_VERSION:
        return manifest
    for part in list_parts(folder, "results"):
        if written_format(part) in range(1, FORMAT_VERSION):
            storage.replace(f"results/{part.name}", encode_table("results", read_part(part)))
    write_manifest(storage, manifest := manifest | {"format_version": FORMAT_VERSION})
    return manifest
