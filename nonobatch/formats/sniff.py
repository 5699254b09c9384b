"""Tell a file's format from its first bytes. The extension only settles what the content leaves open."""

import re

from nonobatch.errors import PuzzleError
from nonobatch.formats.document import Document
from nonobatch.formats.found import Unopened

_SIGNATURE = re.compile(
    rb"(?P<image>\x89PNG|GIF8[79]a|BM....\0\0\0\0)|(?P<pbm>P4[\s#])|(?P<parquet>PAR1)"
    rb"|(?P<printed>\xff\xd8\xff|II\*\0|MM\0\*|RIFF....WEBP|%PDF-)|(?P<office>\xd0\xcf\x11\xe0)"
    rb"|(?P<postscript>%!PS)|(?P<listing>nonobatch did not look into )"
    rb"|(?P<netpbm>P[2356]\s++(?:#[^\n]*+\s++)*+[0-9]++\s++[0-9]++\s++(?:255|65535)\s)"
    rb"|(?P<packed>7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh[1-9]1AY|\x28\xb5\x2f\xfd)",
    re.S,
)
_ADVICE = {  # kinds that could hold a puzzle, and that no reader opens
    "office": "the file is an old or encrypted Office document; save a table of puzzles as xlsx or CSV",
    "postscript": "the file is PostScript; save it as a PDF",
    "netpbm": "the file is a PGM or PPM image; save it as PNG",
    "listing": "the file lists others that `repair` did not look into",
}
_OPENING = re.compile(
    r"\s*+(?:(?P<xml><[?!A-Za-z])|(?P<jsonl>\{.*\}[ \t]*+\n\s*+\{|\{.*+\n\s*+\{.*\}[ \t]*+$)"
    r"|(?P<json>\{|\[\s*[\[\]{])|(?P<pbm>[Pp]1[\s#]))",
    re.M,
)
_CLEAN_TOURNAMENT = re.compile(r"\$[0-9]++\n[0-9$ \t\n]*+")
_CLEAN_NIN = re.compile(r"[0-9]{1,3} [0-9]{1,3}\n[0-9 \n]*+")


def sniff(document: Document, extension: str) -> str:
    """The format's name. Raises `NotAPuzzle` for a file that is plainly something else."""
    if signature := _SIGNATURE.match(document.head):
        if signature.lastgroup == "packed":  # it may well hold puzzles, so it is not skipped
            raise PuzzleError(
                "7z, rar, xz, bzip2 and zstd archives are not read; unpack it, or use zip or gzip"
            )
        if signature.lastgroup in _ADVICE:
            raise Unopened(_ADVICE[signature.lastgroup])
        return str(signature.lastgroup)
    if extension in ("md", "html", "htm", "eml"):  # beside a puzzle, these may enclose a picture of another
        from nonobatch.formats.other_files import ENCLOSED

        document.unopened += ["enclosed"] if ENCLOSED.search(document.peek_text()) else []
    text = document.start
    opening = _OPENING.match(text)
    is_marked_up = opening is not None and opening.lastgroup == "xml"
    if is_marked_up or 0 in document.head or text.startswith(("#!", "{\\rtf")):
        from nonobatch.formats import other_files

        if text.startswith("{\\rtf"):
            other_files.refuse_rich_text(document)
        other_files.check_binary(document)
        if is_marked_up:
            other_files.check_markup(document)
    if opening:
        is_one_a_line = text.lstrip().partition("\n")[0].strip() not in ("{", "[")
        return "jsonl" if is_one_a_line and extension in ("jsonl", "ndjson") else str(opening.lastgroup)
    # The usual cases, at once.
    if "\nrows\n" in text and not text.startswith('"') and (extension == "non" or "width " in text):
        return "non"
    if _CLEAN_TOURNAMENT.fullmatch(text):
        return "tournament"
    if extension == "nin" and _CLEAN_NIN.fullmatch(text):
        return "nin"
    from nonobatch.formats.sniff_text import sniff_text  # it loads most of the readers

    return sniff_text(text, extension, is_binary="\0" in text or b"\0\0\0" in document.head)
