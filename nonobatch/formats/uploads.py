"""Reading files that came with a name but have no path. The name is only ever text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from nonobatch.errors import PuzzleError
from nonobatch.formats import archives
from nonobatch.formats.document import Document
from nonobatch.formats.entry import Entry
from nonobatch.formats.limits import MAX_NESTING
from nonobatch.formats.reading import OnSkip, OnUnrecognized, Reader, Reading
from nonobatch.text import encodable

_LEAST_ROW = 16  # bytes that a row of a Parquet file counts for, however well it is packed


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


def unpacks_to_more_than(limit: int, files: Sequence[NamedFile]) -> bool:
    """Whether the archives among these files hold more bytes than this. It stops as soon as it knows."""
    meter = _Meter(limit)
    with suppress(_PastLimit):
        for file in files:
            meter.unpack(file.read, 0)
    return meter.left < 0


class _PastLimit(BaseException):
    """Not an `Exception`, which the readers of archives would take for damage."""


class _Meter:
    def __init__(self, limit: int) -> None:
        self.left = limit

    def unpack(self, read: archives.Read, depth: int) -> None:
        with suppress(PuzzleError):  # damage is for the reader to report
            document = Document(read)
            wrapping = archives.wrapping_of(document.head) if depth < MAX_NESTING else None
            if wrapping == "compressed":
                self.unpack(self._metered(archives.decompressed(document)), depth + 1)
            elif wrapping == "tar":
                for _, member in archives.tar_members(document):
                    self.unpack(self._metered(member), depth + 1)  # a sparse member is longer than it looks
            elif wrapping == "zip":
                self._unzip(document, depth)
            elif document.head.startswith(b"PAR1"):
                self._weigh_parquet(document)
            else:
                while depth and document.read():
                    pass

    def _unzip(self, document: Document, depth: int) -> None:
        import zipfile

        with document.seekable() as file, archives.damage_as_error("zip file"):
            archive = zipfile.ZipFile(file)
            self._charge(sum(member.file_size for member in archive.infolist()))  # none yields more
            for _, member in archives.zip_members(archive):
                self.unpack(member, depth + 1)

    def _weigh_parquet(self, document: Document) -> None:
        import pyarrow.parquet as pq

        with document.seekable() as file, archives.damage_as_error("Parquet file"):
            footer = pq.read_metadata(file)
            for group in map(footer.row_group, range(footer.num_row_groups)):
                self._charge(max(group.total_byte_size, group.num_rows * _LEAST_ROW))

    def _metered(self, read: archives.Read) -> archives.Read:
        def metered(size: int) -> bytes:
            self._charge(len(data := read(size)))
            return data

        return metered

    def _charge(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise _PastLimit
