"""A request's body as named files.

The files lie end to end in one stream, beside a list of their names and sizes. So a name that a client
chose never becomes a path, and one sync makes any number of files durable.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from nonobatch.errors import InputError
from nonobatch.formats import Entry
from nonobatch.formats.archives import Read
from nonobatch.formats.limits import MIB
from nonobatch.formats.reading import pick
from nonobatch.formats.uploads import NamedFile, read_named, relative_name, unpacks_to_more_than
from nonobatch.server.errors import Refusal
from nonobatch.server.limits import MAX_FILES, MAX_NAME, UNPACKED_BYTES, UNPACKED_RATIO

Listing = list[tuple[str, int]]  # each file's name and size


class Body(NamedTuple):
    """A body that is small enough to hold in memory."""

    data: bytes
    content_type: str
    filename: str
    reading: dict[str, Any]  # keywords of `read_named`

    def entries(self) -> Iterator[Entry]:
        contents, listing = self._split()
        check_unpacked_size(contents, listing, UNPACKED_BYTES)
        return read_named(named_files(contents, listing), **self.reading)

    def only_entry(self, number: int | None) -> Entry:
        return pick(self.entries(), number, "the body")

    def only_file(self) -> bytes:
        contents, listing = self._split()
        if len(listing) > 1:
            raise InputError(f"this route takes one file, and the form has {len(listing):,}")
        return contents.getvalue()

    def _split(self) -> tuple[io.BytesIO, Listing]:
        contents = io.BytesIO()
        return contents, split(io.BytesIO(self.data), self.content_type, self.filename, contents)


def split(body: IO[bytes], content_type: str, filename: str, contents: IO[bytes]) -> Listing:
    """Copy the body's files to `contents`. A body that is not multipart is one file."""
    kind, options = parse_options_header(content_type)
    if kind.lower() != b"multipart/form-data":
        while data := body.read(MIB):
            contents.write(data)
        if not contents.tell():
            raise InputError("the body is empty: send the file itself, as with curl --data-binary @FILE")
        return [(relative_name(filename), contents.tell())]
    if not options.get(b"boundary"):
        raise InputError("the Content-Type is multipart/form-data, but names no boundary")
    form = _Form(contents)
    try:
        parser = MultipartParser(options[b"boundary"], form.callbacks)
        while data := body.read(MIB):
            parser.write(data)
    except FormParserError as error:
        raise InputError(f"the multipart body cannot be read: {error}") from None
    if not form.has_ended:
        raise InputError("the multipart body is cut short")
    if not form.listing:
        raise InputError("the multipart body holds no files")
    return form.listing


def named_files(contents: IO[bytes], listing: Listing) -> list[NamedFile]:
    files, start = [], 0
    for name, size in listing:
        files.append(NamedFile(name, _reader(contents, start, start + size)))
        start += size
    return files


def check_unpacked_size(contents: IO[bytes], listing: Listing, limit: int | None = None) -> None:
    limit = limit or max(UNPACKED_BYTES, UNPACKED_RATIO * sum(size for _, size in listing))
    if unpacks_to_more_than(limit, named_files(contents, listing)):
        raise Refusal(413, f"the upload unpacks to more than its limit of {limit // MIB:,} MiB")


def _reader(contents: IO[bytes], position: int, end: int) -> Read:
    def read(size: int) -> bytes:
        nonlocal position
        contents.seek(position)
        position += len(data := contents.read(min(size, end - position)))
        return data

    return read


class _Form:
    """What the multipart parser calls as it goes."""

    def __init__(self, contents: IO[bytes]) -> None:
        self.listing: Listing = []
        self.has_ended = False
        self._contents = contents
        self._start = 0
        self._field, self._value = bytearray(), bytearray()
        self._disposition: dict[bytes, bytes] = {}
        self.callbacks: Any = {
            "on_header_field": lambda data, start, end: self._field.extend(data[start:end]),
            "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
            "on_header_end": self._end_header,
            "on_part_data": lambda data, start, end: contents.write(data[start:end]),
            "on_part_end": self._end_part,
            "on_end": lambda: setattr(self, "has_ended", True),
        }

    def _end_header(self) -> None:
        if self._field.lower() == b"content-disposition":
            self._disposition = parse_options_header(bytes(self._value))[1]
        self._field.clear()
        self._value.clear()

    def _end_part(self) -> None:
        if b"filename" not in self._disposition:
            field = self._disposition.get(b"name", b"").decode(errors="replace")[:80]
            raise InputError(f"the form's field {field!r} is not a file; settings go in the query")
        name = self._disposition[b"filename"].decode(errors="backslashreplace")
        if len(name) > MAX_NAME:
            raise InputError(f"a file's name is longer than the limit of {MAX_NAME} characters")
        if len(self.listing) == MAX_FILES:
            raise Refusal(413, f"the upload has more than the limit of {MAX_FILES:,} files; send a zip")
        self.listing.append((relative_name(name), self._contents.tell() - self._start))
        self._start, self._disposition = self._contents.tell(), {}
