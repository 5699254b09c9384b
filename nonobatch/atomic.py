"""The one way to write a file so that a kill or a power cut leaves either the old content or the new."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def atomic_write(path: Path, draft: Path | None = None) -> Iterator[IO[bytes]]:
    """A file to write, which durably takes the name, and the mode of any file there, if the block ends well.

    A kill leaves the draft behind. A caller that holds a lock can name it, so that the next write reuses it.
    """
    draft = draft or draft_in(path.parent)
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            keep_mode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)


def draft_in(folder: Path) -> Path:
    """A hidden name, so that reading the folder as input skips the draft."""
    return folder / f".nonobatch-{os.urandom(6).hex()}"


def keep_mode(path: Path, draft: Path) -> None:
    with suppress(OSError):  # there is no such file yet, or the file system has no modes
        shutil.copymode(path, draft)


def sync(path: Path) -> None:
    """Make a file or a folder's names durable, unless it cannot be read or its file system cannot sync."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EINVAL):
            raise
