"""Kinds of file that are never read, told apart so that a refusal can name them.

One that seems to hold puzzles raises `PuzzleError`, so that it is not skipped; any other, `NotAPuzzle`,
or `Unopened` if it has pictures or parts that were not searched.
"""

import html
import re
from typing import TYPE_CHECKING, NoReturn

from nonobatch import folders
from nonobatch.errors import PuzzleError
from nonobatch.formats.archives import damage_as_error
from nonobatch.formats.document import Document
from nonobatch.formats.found import NotAPuzzle, Unopened
from nonobatch.formats.limits import MAX_SEARCHED
from nonobatch.formats.lookalikes import KNOWN_FORMS, NOT_TEXT
from nonobatch.formats.passages import check_text, puzzle_data_in
from nonobatch.formats.registry import OTHER_EXTENSIONS, PUZZLE_EXTENSIONS

if TYPE_CHECKING:
    from zipfile import ZipFile

_OFFICE = "the file is an office document; save a table of puzzles as xlsx or CSV"
_SAVE_AS = f"save a puzzle as plain text, or a table as xlsx or CSV; {KNOWN_FORMS}"
_WEB_PAGE = f"the file is a web page; {_SAVE_AS}"

_MOST_PARTS = 2000  # tables, sheets and slides, that are each tested alone
_MOST_REPEATS = 30
_FEWEST_CLUES = 6  # those of a 3x3

_PROGRAMS = (b"MZ", b"\x7fELF", b"\xcf\xfa\xed\xfe")
_FONTS_AND_SOUNDS = re.compile(rb"\0\x01\0\0\0|OTTO|ttcf|wOF[F2]|ID3|OggS|fLaC|RIFF....WAVE|\0\0\x01\0", re.S)
# A picture or another file inside a document: as a member of its zip file, or within its text.
_ENCLOSED_MEMBER = re.compile(
    r"(?:\w+/(?:media|embeddings)|Pictures|Object ?\d+)/.+"
    r"|(?!Thumbnails/|docProps/).*\.(?:png|jpe?g|gif|svg|webp|pdf)",
    re.I,
)
ENCLOSED = re.compile(r"data:image/[\w+]++;base64,|<office:binary-data|\{\\pict|(?i:-encoding: *+base64)")
_PAGES = ("pdf", "jpg", "jpeg", "tif", "tiff", "webp", "doc", "docx", "xls", "odt", "ods")
_SVG_CLUE = re.compile(r">\s*+[0-9][0-9\s,]*+</(?:\w++:)?(?:text|tspan|div|span|p)>")
_ZIP_MEMBER = re.compile(rb"PK\x03\x04[\x0a-\x3f]\0..[\0\x08\x09\x0c\x0e]\0", re.S)
_OTHER_ARCHIVE = re.compile(rb"7z\xbc\xaf\x27\x1c\0|Rar!\x1a\x07[\0\x01]")
_CONTENT = re.compile(r"content\.xml|word/document\.xml|ppt/slides/[^/]+\.xml|.*\.x?html?")
_HTML = re.compile(r"<(?:!doctype\s++html|html|body)[\s>]|\A\s*+<(?:head|meta|table|div|pre|p|h1)[\s>]", re.I)
_ROOT = re.compile(r"<(?:\w++:)?(\w++)")
_PUZZLE_TAG = re.compile(r"<(?:\w{1,20}:)?puzzle", re.I)
_UNSEEN = re.compile(
    r"<(style|script|svg|office:(?:[a-z]+-)?styles|office:settings)\b.*?(?:</\1>|\Z)", re.I | re.S
)
_PART = re.compile(r"</?(?:table:table|w:tbl|a:tbl|table|pre)(?=[\s>])[^<>]*+>", re.I)
_CELL = re.compile(
    r"<((?:table:table-cell|[wa]:tc|t[dh]))(?=[\s>/])([^<>]*+)>((?:(?!</?\1[\s>/]).)*+)", re.I | re.S
)
_EMPTY_GRID = re.compile(r"(?:(?<!,),{5,}+\s++){4}")  # rows of cells with no text, which may be painted
_REPEATED = re.compile(r'columns-repeated="([0-9]{1,9})"')
_BREAK = re.compile(
    r"</(?:\w++:)?(?:p|h[1-6]?|tr|table-row|div|li)>|<(?:\w++:)?(?:br|line-break)\b[^<>]*+>", re.I
)
_SPACE = re.compile(r"<(?:\w++:tab|text:s)\b[^<>]*+>")
_TAG = re.compile(r"<[^<>]*+>")
_RTF_BREAK = re.compile(r"\\(?:par|line|row)\b ?|\\\n")
_RTF_SPACE = re.compile(r"\\(?:tab|cell)\b ?")
_RTF_UNSEEN = re.compile(
    r"\{\\(?:\*|fonttbl|colortbl|stylesheet|info|pict)(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
)
_RTF_CONTROL = re.compile(r"\\[a-zA-Z]++-?[0-9]*+ ?|\\'..|[{}\n]")


def check_binary(document: Document) -> None:
    """Refuse programs, archives behind other data, and text whose zero bytes were not understood."""
    is_a_program = document.head.startswith(_PROGRAMS) and b"\0\0" in document.head
    data = document.peek() if is_a_program or document.head.startswith(b"#!") else document.head
    if _ZIP_MEMBER.search(data) or _OTHER_ARCHIVE.search(data):
        raise PuzzleError(
            "the file is a self-extracting archive, or has other data before an archive; "
            "unpack it, or use a plain zip file"
        )
    if is_a_program or _FONTS_AND_SOUNDS.match(document.head):
        raise NotAPuzzle(NOT_TEXT)
    if b"\0" in document.head and not _is_plain_text(document.start):
        for encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
            text = document.head.decode(encoding, "replace")
            if _is_plain_text(text) and puzzle_data_in(text):
                raise PuzzleError(
                    f"the file seems to be {encoding[:6].upper()} with no byte order mark; save it as UTF-8"
                )


def _is_plain_text(text: str) -> bool:
    """Whether it has digits or a picture's marks in ASCII, and next to no control characters."""
    controls = len(re.findall(r"[\0-\x08\x0e-\x1f]", text))
    return controls <= len(text) // 100 and len(re.findall("[0-9#.xX]", text)) > len(text) // 100


def check_markup(document: Document) -> None:
    """Refuse a web page, unless webpbn's XML stands in it, and an office document in one XML file."""
    if (root := _ROOT.search(document.start)) and root[1] == "svg":
        text = document.peek_text()[:MAX_SEARCHED]
        may_hold_one = "<image" in text or len(_SVG_CLUE.findall(text)) >= _FEWEST_CLUES
        raise (Unopened if may_hold_one else NotAPuzzle)("the file is an SVG drawing, which is not read")
    if "<office:document" in document.start:
        text = document.peek_text()
        _refuse(_OFFICE, _parts_of_markup(text[:MAX_SEARCHED]), _hides_something(text))
    if _HTML.search(document.start, 0, 4096) and not _PUZZLE_TAG.search(text := document.peek_text()):
        searched = "" if folders.is_own_output(document.head) else text[:MAX_SEARCHED]
        _refuse(_WEB_PAGE, [searched, *_parts_of_markup(searched)], _hides_something(text))


def check_unknown_text(document: Document, extension: str) -> None:
    """No reader found a puzzle, yet it may be a damaged document, a mail, or have one among its prose."""
    if extension in _PAGES:
        raise Unopened(f"the file is damaged, or is no {extension} file")
    text = "" if document.head.startswith(b"PAR1") else document.peek_text()  # Parquet's reader searches it
    is_code = extension in OTHER_EXTENSIONS - {"md", "rst"}
    check_text(text, is_code)
    if not is_code and ENCLOSED.search(text):  # code has icons and test data
        raise Unopened("the file encloses a picture or another file; save that as a file of its own")


def _hides_something(markup: str) -> bool:
    drawings = "".join(part[0] for part in _UNSEEN.finditer(markup, 0, MAX_SEARCHED) if part[1] == "svg")
    has_numerals = len(_SVG_CLUE.findall(drawings)) >= _FEWEST_CLUES
    return has_numerals or len(markup) > MAX_SEARCHED or ENCLOSED.search(markup) is not None


def enclosed_files(archive: "ZipFile") -> list[str]:
    return list(filter(_ENCLOSED_MEMBER.fullmatch, archive.namelist()))


def refuse_rich_text(document: Document) -> NoReturn:
    text = _RTF_UNSEEN.sub("", (whole := document.peek_text())[:MAX_SEARCHED])
    text = re.sub(r"\\u(-?[0-9]{1,5}) ?\??", lambda escape: chr(int(escape[1]) % 0x10000), text)
    lines = (_RTF_CONTROL.sub("", _RTF_SPACE.sub(" ", line)) for line in _RTF_BREAK.split(text))
    _refuse(f"the file is rich text (RTF); {_SAVE_AS}", ["\n".join(lines)], _hides_something(whole))


def refuse_zipped_document(archive: "ZipFile") -> NoReturn:
    """OpenDocument, Word, PowerPoint, EPUB and the like."""
    if any(name.rpartition(".")[2].lower() in PUZZLE_EXTENSIONS for name in archive.namelist()):
        raise PuzzleError("the zip file is marked as an office document, yet holds puzzle files; unpack it")
    parts, room = [], MAX_SEARCHED
    for name in filter(_CONTENT.fullmatch, archive.namelist()):
        with damage_as_error("office document"), archive.open(name) as member:
            room -= len(markup := member.read(room))
        parts += _parts_of_markup(markup.decode(errors="replace"))
    _refuse(_OFFICE, parts, room in (0, MAX_SEARCHED) or bool(enclosed_files(archive)))


def _refuse(message: str, parts: list[str], has_more: bool) -> NoReturn:
    """`has_more` says that the parts are not all that the file holds."""
    has_more = has_more or len(parts) > _MOST_PARTS or any(map(_EMPTY_GRID.search, parts))
    otherwise = Unopened if has_more else NotAPuzzle
    raise (PuzzleError if any(map(puzzle_data_in, parts[:_MOST_PARTS])) else otherwise)(message)


def _parts_of_markup(markup: str) -> list[str]:
    """The text that a reader sees, cut where a table starts or ends."""
    parts = (_text_of(_CELL.sub(_cell_text, part)) for part in _PART.split(_UNSEEN.sub("", markup)))
    return [html.unescape(part) for part in parts if part.strip()]


def _cell_text(cell: re.Match[str]) -> str:
    """OpenDocument writes equal cells side by side only once."""
    repeats = min(int(count[1]), _MOST_REPEATS) if (count := _REPEATED.search(cell[2])) else 1
    ends_row = re.search("</(?:tr|table:table-row)>", cell[3], re.I) is not None
    return f"{' '.join(_text_of(cell[3]).split())}," * repeats + "\n" * ends_row


def _text_of(markup: str) -> str:
    return _TAG.sub("", _SPACE.sub(" ", _BREAK.sub("\n", markup)))
