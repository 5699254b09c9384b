"""Picture files: refuse a bad name before the work, and write whole or not at all after it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nonobatch.errors import InputError


def check_output(path: Path, suffixes: Sequence[str] = (), *, overwrite: bool) -> str:
    """The path's suffix in lower case, which must be among `suffixes` if there are any."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder; name a file")
    if os.path.exists(path) and not overwrite:
        raise InputError(f"{path} exists; use --overwrite to replace it")
    return path.suffix.lower()


def save(path: Path, content: bytes) -> None:
    partial = path.with_name(f".nonobatch-{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            partial.unlink()
