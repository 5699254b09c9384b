"""A request's body, plain or multipart, as an `Upload`."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from nonobatch import Entry
from nonobatch.errors import InputError
from nonobatch.server.errors import Refusal
from nonobatch.server.limits import MAX_FILES, MAX_NAME, MIB, UNPACKED_BYTES, UNPACKED_RATIO
from nonobatch.service.serve.storage import RunFolder, writing
from nonobatch.service.serve.unpacked_size import unpacks_to_more_than
from nonobatch.service.serve.uploads import Upload
from nonobatch.service.serve.work import keep_upload


class Body(NamedTuple):
    """A body that is small enough to hold in memory."""

    data: bytes
    content_type: str
    filename: str
    reading: dict[str, Any]  # keywords of `Upload.entries`

    def entries(self) -> Iterator[Entry]:
        return _within(UNPACKED_BYTES, self._upload()).entries(**self.reading)

    def only_entry(self, number: int | None) -> Entry:
        return _within(UNPACKED_BYTES, self._upload()).only_entry(number, **self.reading)

    def only_file(self) -> bytes:
        if len(files := (upload := self._upload()).files()) > 1:
            raise InputError(f"this route takes one file, and the form has {len(files):,}")
        return files[0].read(upload.size)

    def _upload(self) -> Upload:
        return _split(io.BytesIO(self.data), self.content_type, self.filename, io.BytesIO())


def prepare_run(draft: RunFolder, content_type: str, filename: str, **options: Any) -> str:
    """Split the body that was saved in `draft`, and `keep_upload` with these options."""
    with writing(), draft.body.open("rb") as body, draft.upload.open("w+b") as contents:
        upload = _split(body, content_type, filename, contents)
        draft.body.unlink()
        limit = max(UNPACKED_BYTES, UNPACKED_RATIO * upload.size)
        return keep_upload(_within(limit, upload), draft, **options)


def _split(body: IO[bytes], content_type: str, filename: str, contents: IO[bytes]) -> Upload:
    """Copy the body's files to `contents`. A body that is not multipart is one file."""
    upload = Upload(contents)
    kind, options = parse_options_header(content_type)
    if kind.lower() != b"multipart/form-data":
        while data := body.read(MIB):
            contents.write(data)
        if not contents.tell():
            raise InputError("the body is empty: send the file itself, as with curl --data-binary @FILE")
        upload.end_file(filename)
        return upload
    if not options.get(b"boundary"):
        raise InputError("the Content-Type is multipart/form-data, but names no boundary")
    form = _Form(upload)
    try:
        parser = MultipartParser(options[b"boundary"], form.callbacks)
        while data := body.read(MIB):
            parser.write(data)
    except FormParserError as error:
        raise InputError(f"the multipart body cannot be read: {error}") from None
    if not form.has_ended:
        raise InputError("the multipart body is cut short")
    if not upload.listing:
        raise InputError("the multipart body holds no files")
    return upload


def _within(limit: int, upload: Upload) -> Upload:
    if unpacks_to_more_than(limit, upload.files()):
        raise Refusal(413, f"the upload unpacks to more than its limit of {limit // MIB:,} MiB")
    return upload


class _Form:
    """What the multipart parser calls as it goes."""

    def __init__(self, upload: Upload) -> None:
        self.has_ended = False
        self._upload = upload
        self._field, self._value = bytearray(), bytearray()
        self._disposition: dict[bytes, bytes] = {}
        self.callbacks: Any = {
            "on_header_field": lambda data, start, end: self._field.extend(data[start:end]),
            "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
            "on_header_end": self._end_header,
            "on_part_data": lambda data, start, end: upload.contents.write(data[start:end]),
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
        if len(self._upload.listing) == MAX_FILES:
            raise Refusal(413, f"the upload has more than the limit of {MAX_FILES:,} files; send a zip")
        self._upload.end_file(name)
        self._disposition = {}
