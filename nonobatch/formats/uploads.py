"""Reading files that came with a name but have no path. The name is only ever text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nonobatch.formats import archives
from nonobatch.formats.entry import Entry
from nonobatch.formats.reading import OnSkip, OnUnrecognized, Reader, Reading
from nonobatch.text import encodable


class NamedFile(NamedTuple):
    name: str
    read: archives.Read


def relative_name(name: str) -> str:
    """With no root, no `..`, and `/` between folders."""
    return "/".join(archives.parts_of(encodable(name))) or "upload"


def read_named(
    files: Sequence[NamedFile],
    reading: Reading,
    *,
    on_skip: OnSkip | None = None,
    on_unrecognized: OnUnrecognized | None = None,
) -> Iterator[Entry]:
    """As `read_entries`. One file is read as if given by name, and several as if found in a folder."""
    reader = _NamedReader(reading, on_skip, on_unrecognized)
    reader.files, reader.is_single = iter(files), len(files) == 1
    return reader.everything([file.name for file in files])


class _NamedReader(Reader):
    files: Iterator[NamedFile]
    is_single: bool

    def _path(self, path: str) -> Iterator[Entry]:
        name, read = next(self.files)
        if self.is_single:
            return self._stream(name, read, None, by_name=True)
        return self._member(name, name.split("/"), read, 0)
