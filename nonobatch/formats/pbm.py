"""Netpbm bitmaps, plain (P1) and raw (P4). A file may hold several, back to back."""

import re
from collections.abc import Iterator, Sequence

from nonobatch.errors import PuzzleError
from nonobatch.formats.document import CHUNK, Document
from nonobatch.formats.found import Found, LineError, attempt, excerpt
from nonobatch.formats.limits import SMALL_IMAGE, check_size, too_long
from nonobatch.puzzle import Puzzle, rows_of

_GAP = rb"(?:\s|#[^\n\r]*+)++"
_RAW_HEADER = re.compile(rb"\s*P4%b([0-9]{1,9})%b([0-9]{1,9})(?:#[^\n\r]*)?\s" % (_GAP, _GAP))
_PLAIN_MAGIC = re.compile(r"^[ \t]*P1(?=\s)", re.M | re.I)
_PLAIN_HEADER = re.compile(r"\s*([0-9]{1,9})\s+([0-9]{1,9})(?:\s|$)")
_COMMENT = re.compile("#.*")
_CELLS = str.maketrans("01", ".#", " \t\n\f\v")
_NO_HEADER = "expected P1 or P4, the width and the height"


def read(document: Document) -> Iterator[Found]:
    if document.head.startswith(b"P4"):
        yield from _raw(document)
        return
    for line, magic, text in document.sections(_PLAIN_MAGIC):
        if text is None:
            yield Found(None, too_long(), line)
        elif magic:
            yield attempt(line, _plain, _COMMENT.sub("", text), line, document)
        elif _COMMENT.sub("", text).strip():
            raise LineError(_NO_HEADER, line)


def _plain(text: str, line: int, document: Document) -> Found:
    if (header := _PLAIN_HEADER.match(text)) is None:
        raise PuzzleError(_NO_HEADER)
    width, height = int(header[1]), int(header[2])
    check_size(width, height)
    if strange := re.compile(r"[^01 \t\n\f\v]").search(text, header.end()):
        raise LineError(
            f"{excerpt(strange[0])} is neither 0 nor 1", line + text.count("\n", 0, strange.start())
        )
    cells = text[header.end() :].translate(_CELLS)
    if len(cells) != width * height:
        raise PuzzleError(f"a {width}x{height} picture needs {width * height} pixels but has {len(cells)}")
    return _found(rows_of(cells, width), document)


def _raw(document: Document) -> Iterator[Found]:
    """Nothing marks a picture's end, so it counts only if the file ends or another starts there."""
    data = _at_least(document, b"", CHUNK)
    while data.strip():
        if (header := _RAW_HEADER.match(data)) is None:
            raise PuzzleError(_NO_HEADER)
        width, height = int(header[1]), int(header[2])
        check_size(width, height)
        stride = (width + 7) // 8
        end = header.end() + stride * height
        data = _at_least(document, data, end + CHUNK)
        if len(data) < end:
            raise PuzzleError(f"the {width}x{height} picture is cut short")
        shifted = data[header.end() - 1 : header.end() + 1] == b"\r\n" and len(data) > end
        if shifted or not b"P4".startswith(data[end:].lstrip()[:2]):
            raise PuzzleError(
                f"there are more bytes than a {width}x{height} picture needs; was it saved as text?"
            )
        starts = range(header.end(), end, stride)
        rows = (f"{int.from_bytes(data[start : start + stride]):0{8 * stride}b}"[:width] for start in starts)
        yield attempt(0, _found, [row.translate(_CELLS) for row in rows], document)
        data = data[end:]


def _found(grid: Sequence[str], document: Document) -> Found:
    doubt = ""
    if max(len(grid), len(grid[0])) > SMALL_IMAGE and not document.format_given:
        import numpy as np  # slow to load, and seldom needed

        from nonobatch.formats.pixels import check_pixel_art

        cells = np.frombuffer("".join(grid).encode(), np.uint8).reshape(len(grid), -1)
        doubt = check_pixel_art(np.where(cells == ord("#"), 0, 255), "pbm")
    return Found(Puzzle.from_grid(grid), doubt)


def _at_least(document: Document, data: bytes, size: int) -> bytes:
    while len(data) < size and (more := document.read()):
        data += more
    return data
