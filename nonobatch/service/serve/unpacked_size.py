"""Measure what an upload's archives unpack to, before the server takes it on."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from nonobatch.errors import PuzzleError
from nonobatch.formats import archives
from nonobatch.formats.document import Document
from nonobatch.formats.limits import MAX_NESTING, MIB
from nonobatch.formats.uploads import NamedFile

_LEAST_ROW = 16  # bytes that a row of a Parquet file counts for, however well it is packed
_LEAST_VALUE = 4  # likewise, each value in its lists
_DECODED_AT_ONCE = 16 * MIB
_FEWEST_ROWS, _MOST_ROWS = 8, 4096  # that are decoded at once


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
        """The footer gives sizes before repeated values are expanded, so the rows are decoded too."""
        import pyarrow.parquet as pq

        with document.seekable() as file, archives.damage_as_error("Parquet file"):
            parquet = pq.ParquetFile(file, buffer_size=MIB, pre_buffer=False)
            for number in range(parquet.num_row_groups):
                group = parquet.metadata.row_group(number)
                values = max(group.column(column).num_values for column in range(group.num_columns))
                self._charge(
                    paid := max(group.total_byte_size, group.num_rows * _LEAST_ROW, values * _LEAST_VALUE)
                )
                # No value is longer than its group, so this many rows are safe to decode at once.
                rows = min(max(_FEWEST_ROWS, _DECODED_AT_ONCE // max(1, group.total_byte_size)), _MOST_ROWS)
                try:
                    for batch in parquet.iter_batches(rows, [number], use_threads=False):
                        size = sum(map(_decoded_size, batch.columns))
                        self._charge(max(0, size - paid))
                        paid = max(0, paid - size)
                except MemoryError:
                    self._charge(self.left + 1)

    def _metered(self, read: archives.Read) -> archives.Read:
        def metered(size: int) -> bytes:
            self._charge(len(data := read(size)))
            return data

        return metered

    def _charge(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise _PastLimit


def _decoded_size(array: Any) -> int:
    """Bytes of an Arrow array, once each row has a copy of the values that it shares with others."""
    import pyarrow as pa

    if isinstance(array, pa.ExtensionArray):
        return _decoded_size(array.storage)
    if isinstance(array, pa.DictionaryArray):
        return _decoded_size(array.dictionary_decode())
    if isinstance(array, pa.StructArray):
        return sum(map(_decoded_size, array.flatten()))
    if isinstance(array, pa.StringViewArray | pa.BinaryViewArray):
        return _decoded_size(array.cast(pa.large_binary()))
    return _decoded_size(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)
