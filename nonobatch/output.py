"""Files that appear whole or not at all, and the one rule of what they may replace.

An input is never replaced. `overwrite` lets a command replace the one file that the user has named. Any
other file is replaced or removed only if nonobatch wrote it and nobody has changed it since: a file whose
name the command chose, or one inside an input folder. A hidden record beside such files has their digests.
"""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

from nonobatch.atomic import atomic_write, draft_in, keep_mode, sync
from nonobatch.causes import Cause
from nonobatch.errors import InputError

STDOUT = "-"
WRITTEN_FILES = ".nonobatch.written"  # the record; reading never reports it

PathName = str | os.PathLike[str]


class Record:
    """What nonobatch has written into one folder: a line for each file's name, digest and owner.

    The owner, if there is one, stands for a job that replaces its own earlier files without being asked.
    Lines are appended before their files appear, so neither a kill nor a second writer leaves one out.
    """

    def __init__(self, folder: PathName) -> None:
        self._folder = Path(folder)

    @cached_property
    def files(self) -> dict[str, dict[str, str]]:
        """By name, the owner of each digest that the file has had."""
        files: dict[str, dict[str, str]] = {}
        with suppress(OSError):
            for line in (self._folder / WRITTEN_FILES).read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    name, digest, owner = map(str, json.loads(line))
                    if name == os.path.basename(name):
                        files.setdefault(name, {})[digest] = owner
        return files

    def owner_of(self, name: str) -> str | None:
        """None unless the file is as nonobatch wrote it."""
        file = self._folder / name
        return self.files[name].get(_digest(file)) if name in self.files and file.is_file() else None

    def is_changed(self, name: str) -> bool:
        return name in self.files and self.owner_of(name) is None

    def add(self, digests: dict[str, str], owner: str) -> None:
        new = [(name, each) for name, each in digests.items() if self.files.get(name, {}).get(each) != owner]
        if new:
            with (self._folder / WRITTEN_FILES).open("ab") as record:
                record.write("".join(f"\n{json.dumps([*each, owner])}" for each in new).encode())
                record.flush()
                os.fsync(record.fileno())


class _Rule:
    """What a command may replace in one folder."""

    def __init__(self, folder: PathName, overwrite: bool, inputs: Collection[str], owner: str) -> None:
        self.record = Record(folder)
        self._overwrite, self._inputs, self._owner = overwrite, inputs, owner

    @cached_property
    def _input_files(self) -> set[tuple[int, int] | None]:
        return set(map(_identity, self._inputs))

    def is_input(self, path: PathName) -> bool:
        return _identity(os.fspath(path)) in self._input_files

    def check(self, path: PathName, name: str, is_named: bool) -> None:
        """Raise unless the file at `path`, which the record knows by `name`, may be replaced."""
        if not os.path.isfile(path):
            return
        owner = self.record.owner_of(name)
        if self.is_input(path):
            why = "is also an input"
        elif owner is None and name in self.record.files:
            why = "has been changed since nonobatch wrote it"
        elif owner is None and not is_named and os.path.getsize(path):
            why = "is not on record as written by nonobatch"
        elif self._overwrite or (owner and owner == self._owner):
            return
        else:
            raise already_exists(path)
        template = "{path} {why}, so even {--overwrite} leaves it alone; move it, or choose another output"
        raise InputError(Cause("foreign_file", template, path=os.fspath(path), why=why))


class OutputFile:
    """A file that a command will write, or `-`. Make it before the work, since it refuses a bad name.

    `inputs` are the files and folders that the command reads, and may grow until the file is written.
    """

    def __init__(
        self,
        path: PathName,
        overwrite: bool,
        inputs: Collection[str] = (),
        *,
        is_named: bool = True,
        owner: str = "",
    ) -> None:
        self.path = os.fspath(path)
        self._target = Path(os.path.realpath(path))
        self._overwrite, self._inputs, self._owner = overwrite, inputs, owner
        self._is_named = is_named and not _lies_in(self._target, inputs)
        if self.path != STDOUT:
            if os.path.isdir(path):
                raise InputError(f"{path} is a folder; name a file")
            self._checked()

    def _checked(self) -> Record:
        rule = _Rule(self._target.parent, self._overwrite, self._inputs, self._owner)
        with _reported(self.path):
            rule.check(self.path, self._target.name, self._is_named)
        return rule.record

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file takes its name only if the block ends well, and the rule still allows it."""
        if self.path == STDOUT:
            yield sys.stdout.buffer
            return
        with _reported(self.path):
            if os.path.exists(self.path) and not os.path.isfile(self.path):  # a pipe or a device
                with open(self.path, "wb") as file:
                    yield file
                return
            self._target.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(self._target) as file:
                yield file
                record, name = self._checked(), self._target.name
                if self._owner or not self._is_named or name in record.files:
                    file.flush()
                    record.add({name: _digest(Path(file.name))}, self._owner)

    def write_bytes(self, content: bytes) -> None:
        with self.open() as file:
            file.write(content)

    def write_text(self, pieces: Iterable[str]) -> None:
        """As UTF-8, compressed if the name ends in `.gz`."""
        with self.open() as file:
            if self.path.lower().endswith(".gz"):
                import gzip

                with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                    packed.writelines(map(encoded, pieces))
            else:
                file.writelines(map(encoded, pieces))
            file.flush()


def write_folder(
    folder: PathName,
    files: Iterable[tuple[str, bytes]],
    overwrite: bool,
    inputs: Collection[str] = (),
    owner: str = "",
) -> None:
    """Write each name and content into the folder. None appears until all have been made, and may.

    The files that the same `owner` wrote earlier are removed, unless they have been changed.
    """
    with _reported(os.fspath(folder)):
        target, digests = Path(folder), {}
        is_new = not target.exists()
        (drafts := draft_in(target)).mkdir(parents=True)
        try:
            for name, content in files:
                if not overwrite:  # so that a long job is refused at its start
                    _Rule(target, overwrite, inputs, owner).check(target / name, name, False)
                with (drafts / name).open("xb") as file:
                    keep_mode(target / name, drafts / name)
                    file.write(content)
                digests[name] = hashlib.sha256(content).hexdigest()
            rule = _Rule(target, overwrite, inputs, owner)
            for name, digest in digests.items():
                if (target / name).is_file() and _digest(target / name) != digest:
                    rule.check(target / name, name, False)
            rule.record.add(digests, owner)
            for name in digests:
                os.replace(drafts / name, target / name)
            for name in rule.record.files.keys() - digests.keys() if owner else ():
                if rule.record.owner_of(name) == owner and not rule.is_input(target / name):
                    (target / name).unlink()
            sync(target)
        finally:
            shutil.rmtree(drafts)
            if is_new and not os.listdir(folder):
                os.rmdir(folder)


def earlier_output(output: PathName, inputs: Collection[str]) -> frozenset[str]:
    """The real paths of what nonobatch has written to this output, if reading the inputs would meet it."""
    target = Path(os.path.realpath(output))
    if not _lies_in(target, inputs):
        return frozenset()
    if target.is_dir():
        return frozenset(str(target / name) for name in Record(target).files)
    return frozenset([str(target)] if target.name in Record(target.parent).files else [])


def already_exists(path: object) -> InputError:
    return InputError(Cause("exists", "{path} exists; pass {--overwrite} to replace it", path=str(path)))


def suffix_of(path: PathName, allowed: Sequence[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in allowed:
        raise InputError(f"{path}: the name must end in {' or '.join(allowed)}")
    return suffix


def is_folder(path: str) -> bool:
    return path != STDOUT and (path.endswith(("/", os.sep)) or os.path.isdir(path))


def is_within(path: PathName, folder: PathName) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _lies_in(path: Path, inputs: Collection[str]) -> bool:
    return any(os.path.isdir(each) and is_within(path, each) for each in inputs)


def _identity(name: str) -> tuple[int, int] | None:
    """The same under every name of a file. A member such as `june.zip/cat.non` has that of its archive."""
    while name:
        try:
            status = os.fstat(0) if name == "-" else os.stat(name)
        except NotADirectoryError:
            name = os.path.dirname(name)
        except (OSError, ValueError):
            break
        else:
            return status.st_dev, status.st_ino
    return None


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def _reported(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {(error.strerror or str(error)).lower()}") from None
