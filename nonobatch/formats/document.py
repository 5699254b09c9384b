"""One file's bytes, read once from front to back, and its text however it was saved."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, NamedTuple

from nonobatch.errors import PuzzleError
from nonobatch.formats.found import LineError
from nonobatch.formats.limits import MAX_LINES, MAX_MEMBER, MAX_PASSED_OVER, MAX_TEXT, MIB, too_long
from nonobatch.pages.originals import Originals

CHUNK = 1 << 16

_EXCELS_HINT = re.compile(r'"?sep=.[",;]*+(?=[\r\n])', re.I)  # a first line that names the delimiter
_LEGACY = "nonobatch-1252"  # bytes that are not UTF-8 are taken for Windows-1252


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_LEGACY, _as_windows_1252)


class Section(NamedTuple):
    """The text between two dividers. `text` is None if it is past the limit."""

    line: int
    divider: str
    text: str | None


class Document:
    """`head` holds the first bytes, and most often all of them. The rest can be read only once."""

    def __init__(
        self,
        read: Callable[[int], bytes],
        path: str | None = None,
        by_name: bool = True,
        columns_first: bool = False,
        format_given: bool = False,
    ) -> None:
        self.format_given = format_given  # the user has said what the file is
        self.columns_first = columns_first  # the order of clues that have no labels
        self.by_name = by_name  # false if it was only met in a folder or an archive
        self.path = path  # set if the same bytes can be had by opening this file
        self._read = read
        head = read(CHUNK)
        while 0 < len(head) < CHUNK and (more := read(CHUNK)):
            head += more
        self.head = head
        self.encoding: str = json.detect_encoding(head)  # UTF-8, 16 or 32, for any text that starts in ASCII
        self.named_format = ""  # by --format or by the extension
        self.originals: Originals | None = None  # whose solutions its printed answers must match
        self.unopened: list[str] = []  # its parts, such as pasted pictures, that no reader looks into
        self.is_original = False  # it was given to check a proof against
        self.is_whole = len(head) < CHUNK
        self.is_unclaimed = False  # no reader has found a puzzle yet, so what is read is kept for a search
        self._position = 0
        self._kept = bytearray(head)  # what has been taken from the file, and is given out before any more

    def read(self, size: int = CHUNK) -> bytes:
        """The next bytes, beginning with the head; fewer than `size` does not mean the end."""
        if not (data := bytes(self._kept[self._position : self._position + size])) and not self.is_whole:
            data = self._read(size)
            self._kept += data if self.is_unclaimed and len(self._kept) < MAX_TEXT else b""
        self._position += len(data)
        return data

    def peek(self) -> bytes:
        """The first bytes, as many as one puzzle's text may have. Call it while the file is unclaimed."""
        while not self.is_whole and len(self._kept) < MAX_TEXT and (data := self._read(CHUNK)):
            self._kept += data
        return bytes(self._kept)

    def peek_text(self) -> str:
        return self.start if self.is_whole else _tidy(self.peek().decode(self.encoding, _LEGACY))

    @cached_property
    def start(self) -> str:
        """The head as text."""
        return _tidy(self.head.decode(self.encoding, _LEGACY))

    def declare_encoding(self, encoding: str) -> None:
        """For a format that names its own. Call it before any text is read past the head."""
        self.encoding, self.start = encoding, _tidy(self.head.decode(encoding, _LEGACY))

    def chunks(self) -> Iterator[str]:
        """All the text, in pieces that end anywhere."""
        if self.is_whole:
            yield self.start
            return
        decoder = codecs.getincrementaldecoder(self.encoding)(_LEGACY)
        held = ""
        while data := self.read():
            text = held + decoder.decode(data)
            end = max(len(text.rstrip("\r")), len(text) - 2)  # a line feed may follow
            held = text[end:]
            yield _tidy(text[:end])
        yield _tidy(held + decoder.decode(b"", True))

    def whole_lines(self) -> Iterator[str]:
        """All the text, in pieces that end with a line unless the line is past the limit."""
        held: list[str] = []
        size = 0
        for chunk in self.chunks():
            if end := chunk.rfind("\n") + 1:
                yield "".join([*held, chunk[:end]])
                held, size = [], 0
            held.append(chunk[end:])
            size += len(chunk) - end
            if size > MAX_TEXT:
                yield "".join(held)
                held, size = [], 0
        if size:
            yield "".join(held)

    def text(self) -> str:
        """The text of a file that holds one puzzle."""
        pieces, size = [], 0
        for chunk in self.chunks():
            pieces.append(chunk)
            if (size := size + len(chunk)) > MAX_TEXT:
                raise PuzzleError(too_long())
        return checked_text("".join(pieces))

    def sections(self, divider: re.Pattern[str]) -> Iterator[Section]:
        return sections_of(self.whole_lines(), divider)

    @contextmanager
    def seekable(self, limit: int = MAX_MEMBER) -> Iterator[IO[bytes]]:
        """The bytes for a library that jumps about in them, through a temporary file if need be."""
        if self.is_whole:
            yield io.BytesIO(self.head)
        elif self.path is not None:
            with open(self.path, "rb") as file:
                yield file
        else:
            import tempfile

            with tempfile.TemporaryFile() as copy:
                while data := self.read():
                    copy.write(data)
                    if copy.tell() > limit:
                        raise PuzzleError(f"the file unpacks to more than the limit of {limit // MIB} MiB")
                copy.seek(0)
                yield copy


def sections_of(blocks: Iterable[str], divider: re.Pattern[str], limit: int = MAX_TEXT) -> Iterator[Section]:
    """The text cut at each match of the divider, which must never straddle two blocks."""
    line, opener, lines, size = 1, "", 0, 0
    held: list[str] = []
    for block in blocks:
        position = 0
        for match in divider.finditer(block):
            held.append(text := block[position : match.start()])
            yield Section(line, opener, "".join(held) if size + len(text) <= limit else None)
            opener, position = match[0], match.end()
            line += lines + text.count("\n") + opener.count("\n")
            held, lines, size = [], 0, 0
        size += len(block) - position
        lines += block.count("\n", position)
        if size > MAX_PASSED_OVER * limit:
            raise LineError(f"{too_long(limit)}; the rest of the file was not read", line)
        if size <= limit:
            held.append(block[position:])
    yield Section(line, opener, "".join(held) if size <= limit else None)


def checked_text(text: str | None) -> str:
    """One puzzle's text, if it is within the limits."""
    if text is None:
        raise PuzzleError(too_long())
    if len(text) > MAX_LINES and text.count("\n") > MAX_LINES:
        raise PuzzleError(f"the puzzle's text has more than the limit of {MAX_LINES} lines")
    return text


def _tidy(text: str) -> str:
    if hint := _EXCELS_HINT.match(text):
        text = text[hint.end() :]
    if "\r" in text:
        # "\r\r\n" is what converting to CRLF twice leaves.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():  # joining files leaves their byte order marks in the middle
        text = text.replace("\ufeff", "")
    return text.replace("\x1a", "")  # the end-of-file mark of DOS
