"""Where a results folder is: a path on disk, or a prefix in object storage.

Readers need only the few methods that `ObjectPath` shares with `Path`. Writing goes through `storage.py`.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from nonobatch.errors import InputError, ResultsError

if TYPE_CHECKING:
    from nonobatch.results.object_path import ObjectPath

Location: TypeAlias = "Path | ObjectPath"

_S3 = re.compile(r"s3:(//|/|$)", re.IGNORECASE)


def is_object_url(name: str | os.PathLike[str]) -> bool:
    """A `Path` makes one slash of the URL's two, so that counts too unless such a file exists."""
    found = _S3.match(os.fspath(name))
    return found is not None and (found[1] == "//" or not os.path.lexists(name))


def locate(name: str | os.PathLike[str]) -> Location:
    if not is_object_url(name):
        return Path(name)
    try:
        from nonobatch.results.object_path import ObjectPath
    except ModuleNotFoundError as error:
        raise InputError('an s3:// URL needs the extra s3: pip install ".[s3]"') from error
    return name if isinstance(name, ObjectPath) else ObjectPath.parse(os.fspath(name))


def public_name(folder: Location) -> Path | str:
    """What the Python API gives for a folder: a `Path`, or the URL as text."""
    return folder if isinstance(folder, Path) else str(folder)


def in_use(folder: Location) -> ResultsError:
    return ResultsError(f"{folder} is in use: another nonobatch process is writing to it")
