"""Files that appear whole or not at all. Drafts have hidden names, so reading a folder passes them by."""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from nonobatch.atomic import atomic_write, draft_in, keep_mode, sync
from nonobatch.causes import Cause
from nonobatch.errors import InputError

STDOUT = "-"
WRITTEN_FILES = ".nonobatch.written"  # our record of an output folder's files; reading never reports it


def is_folder(path: str) -> bool:
    return path != STDOUT and (path.endswith(("/", os.sep)) or os.path.isdir(path))


def refuse_to_replace(path: str) -> None:
    if path != STDOUT and os.path.isfile(path):
        raise InputError(Cause("exists", "{path} exists; pass {--overwrite} to replace it", path=path))


def write_file(path: str, pieces: Iterable[str]) -> None:
    """Write the text as UTF-8, compressed if the name ends in `.gz`."""
    with nullcontext(sys.stdout.buffer) if path == STDOUT else whole_file(path) as file:
        _write(file, pieces, path)


@contextmanager
def whole_file(path: str) -> Iterator[IO[bytes]]:
    """A file to write, which takes its name only if the block ends well."""
    with _reported(path):
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device must not be replaced
            with open(path, "wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(target) as file:
            yield file


def write_folder(
    folder: str, files: Iterable[tuple[str, str | bytes]], overwrite: bool, replaces_earlier: bool = False
) -> None:
    """Write each name and content into the folder. None appears until all have been made.

    `replaces_earlier` removes the files that only an earlier such call wrote, unless they have been changed.
    """
    with _reported(folder):
        target = Path(folder)
        is_new = not target.exists()
        (drafts := draft_in(target)).mkdir(parents=True)
        try:
            for name, content in files:
                if not overwrite:
                    refuse_to_replace(os.path.join(folder, name))
                with (drafts / name).open("xb") as file:
                    keep_mode(target / name, drafts / name)
                    if isinstance(content, bytes):
                        file.write(content)
                    else:
                        _write(file, [content], name)
            if replaces_earlier:
                _replace_record(target, {draft.name: _digest(draft) for draft in drafts.iterdir()})
            for name in os.listdir(drafts):
                os.replace(drafts / name, target / name)
            sync(target)
        finally:
            shutil.rmtree(drafts)
            if is_new and not os.listdir(folder):
                os.rmdir(folder)


def _replace_record(folder: Path, digests: dict[str, str]) -> None:
    """Called before the new files appear, so that no kill leaves one of them off the record."""
    earlier = _read_record(folder)
    for file in folder.iterdir():
        is_left_over = file.name in earlier and file.name not in digests and file.is_file()
        if is_left_over and _digest(file) == earlier[file.name]:
            file.unlink()
    with atomic_write(folder / WRITTEN_FILES) as record:
        record.write(json.dumps(digests, indent=0, sort_keys=True).encode())


def _read_record(folder: Path) -> dict[str, str]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return dict(json.loads((folder / WRITTEN_FILES).read_bytes()))
    return {}


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _write(file: IO[bytes], pieces: Iterable[str], path: str) -> None:
    data = map(encoded, pieces)
    if path.lower().endswith(".gz"):
        import gzip

        with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
            packed.writelines(data)
    else:
        file.writelines(data)
    file.flush()


@contextmanager
def _reported(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {(error.strerror or str(error)).lower()}") from None
