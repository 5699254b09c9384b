"""Picture files: refuse a bad name before the work, and write whole or not at all after it."""

import os
from collections.abc import Sequence
from pathlib import Path

from nonobatch.causes import Cause
from nonobatch.errors import InputError
from nonobatch.output import refuse_to_replace, whole_file
from nonobatch.results.location import Location


def check_output(path: Location, suffixes: Sequence[str] = (), *, overwrite: bool) -> str:
    """The path's suffix in lower case, which must be among `suffixes` if there are any."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder; name a file")
    if not (overwrite or isinstance(path, Path)) and path.is_file():
        raise InputError(
            Cause("exists", "{path} already exists; replace it with {--overwrite}", path=str(path))
        )
    if not overwrite:
        refuse_to_replace(str(path))
    return path.suffix.lower()


def save(path: Location, content: bytes) -> None:
    if not isinstance(path, Path):
        path.write_bytes(content)
        return
    with whole_file(str(path)) as file:
        file.write(content)
