"""PDFs, photographs and screenshots of printed puzzles, which `nonobatch.pages` reads."""

import io
from collections.abc import Iterator
from dataclasses import replace

from nonobatch import folders, pages
from nonobatch.causes import cause_of, prefixed
from nonobatch.errors import PuzzleError
from nonobatch.formats.document import Document
from nonobatch.formats.entry import Details
from nonobatch.formats.found import Found, NotAPuzzle, OwnOutput, Unopened
from nonobatch.formats.limits import MAX_PRINTED_FILE, MIB

_NEEDS_EXTRA = f"reading a PDF or a picture of a page needs the extra `scan`: {pages.INSTALL}"
_LARGE_PIXEL_ART = 100  # cells a side; no page can be read from fewer pixels


def read(document: Document) -> Iterator[Found]:
    if not (founds := _printed(data := _whole(document), document)):
        kind = "PDF" if data.startswith(b"%PDF-") else "picture"
        raise NotAPuzzle(
            f"the {kind} shows no grid with clues; `nonobatch scan` reads a solved grid that has none"
        )
    yield from founds


def read_image(document: Document) -> Iterator[Found]:
    """A PNG, GIF or BMP is pixel art, unless it shows a printed puzzle."""
    from nonobatch.formats import pixels

    data = _whole(document)
    copy = Document(io.BytesIO(data).read, None, document.by_name, format_given=document.format_given)
    may_be_page = not document.format_given and pixels.shorter_side(data) >= _LARGE_PIXEL_ART
    try:
        (found,) = pixels.read(copy)
    except PuzzleError as error:
        # Without the extra, an image that would be skipped may hide a puzzle. Any other has a row anyway.
        can_tell = pages.can_read_pages() or isinstance(error, NotAPuzzle)
        if may_be_page and not can_tell:
            raise PuzzleError(prefixed(f"{_NEEDS_EXTRA}; and ", cause_of(error))) from None
        if not may_be_page:
            raise
        if not (founds := _printed(data, document)):
            raise NotAPuzzle(str(error)) if isinstance(error, Unopened) else error from None
        yield from founds
        return
    is_large = found.puzzle is not None and found.puzzle.width >= _LARGE_PIXEL_ART
    yield from (may_be_page and is_large and pages.can_read_pages() and _printed(data, document)) or [found]


def _whole(document: Document) -> bytes:
    with document.seekable(MAX_PRINTED_FILE) as file:
        if file.seek(0, io.SEEK_END) > MAX_PRINTED_FILE:
            raise PuzzleError(f"the file is larger than the limit of {MAX_PRINTED_FILE // MIB} MiB")
        file.seek(0)
        return file.read()


def _printed(data: bytes, document: Document) -> list[Found]:
    if not (document.by_name or document.originals) and _is_as_we_wrote_it(data):
        raise OwnOutput("nonobatch wrote the file")
    if not pages.can_read_pages():
        raise PuzzleError(_NEEDS_EXTRA)
    from nonobatch.pages.reading import read_file

    seen = read_file(data, document.originals)
    if seen and document.is_original and not document.by_name:
        raise PuzzleError("it may be an earlier proof, so it is an original only if it is named by itself")
    return [
        Found(replace(puzzle, metadata={pages.PLACE: place}), label=name)
        if puzzle
        else Found(None, doubt, 0, name, Details(metadata={pages.PLACE: place}))
        for name, puzzle, doubt, place in seen
    ]


def _is_as_we_wrote_it(data: bytes) -> bool:
    """A program that edits a PDF keeps our name in it, but writes its own header or appends to it."""
    if not data.startswith(b"%PDF-"):
        return folders.is_own_output(data[:4096])
    return b"ReportLab" in data[:100] and data.count(b"%%EOF") == 1 and folders.is_own_output(data)
