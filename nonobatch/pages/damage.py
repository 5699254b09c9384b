"""Find damage in a PDF, with qpdf. Pdfium draws what it can without a word, and that may be nothing."""

import io
import logging
import math
import re
import warnings
import zlib
from decimal import Decimal
from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream
from PIL import Image

from nonobatch.pages.images import MAX_PIXELS

_MOST_UNPACKED = 1 << 25  # bytes of one stream that are checked
_MOST_PARSED = 1 << 20  # bytes of a drawing. Its steps take up to 100 times the memory
# Sound files from well-known programs draw these warnings.
_HARMLESS = re.compile("has offset 0|duplicated key|reported number of objects|stream keyword followed by")
_DECODED = {"/ASCII85Decode", "/ASCIIHexDecode", "/DCTDecode", "/LZWDecode", "/RunLengthDecode"}  # by qpdf
_FILTERS = _DECODED | {"/CCITTFaxDecode", "/Crypt", "/FlateDecode", "/JBIG2Decode", "/JPXDecode"}
_OPERATORS = re.compile(
    r"""[bBfW]\*?|[cdFGghiJjKklMmnqQSsvwy'"]|B[DM]C|[BE][TX]|cm|cs|CS|d[01]|Do|[DM]P|EMC|gs|r[egi]|RG|sh"""
    r"|scn?|SCN?|T[*cdDfjJLmrswz]|INLINE IMAGE"
)
_SUBSET = re.compile(r"/[A-Z]{6}\+")  # how the name of a subset of a font begins
_FAX_COLUMNS = 1728  # by default
_RESOURCES = {"Tf": "/Font", "Do": "/XObject", "gs": "/ExtGState", "sh": "/Shading"}  # by operator

logging.getLogger("pikepdf").addHandler(logging.NullHandler())  # or its remarks would go to stderr


def is_sound(data: bytes, are_blank: list[bool]) -> bool:
    """`are_blank` says of each page whether pdfium found nothing to draw."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            pikepdf.open(io.BytesIO(data), attempt_recovery=False) as pdf,
        ):
            seen: set[tuple[int, int]] = set()
            return (
                all(_unpacks(each) for each in pdf.objects if isinstance(each, Stream))
                and all(
                    _is_whole(page.obj, is_blank, seen)
                    for page, is_blank in zip(pdf.pages, are_blank, strict=True)
                )
                and all(map(_HARMLESS.search, pdf.get_warnings()))
            )
    except Exception:  # a missing entry, or one of the wrong type, can show as any error
        return False


def _as_list(entry: Any) -> list[Any]:
    return list(entry) if isinstance(entry, Array) else [] if entry is None else [entry]


def _unpacks(stream: Stream) -> bool:
    filters, packed = list(map(str, _as_list(stream.get("/Filter")))), stream.read_raw_bytes()
    if not filters:  # unless the entry is misspelt
        names = (each for _, entry in stream.stream_dict.items() for each in _as_list(entry))
        return not any(isinstance(each, Name) and str(each) in _FILTERS for each in names)
    first, *rest = filters
    if first == "/ASCII85Decode" and rest:
        with pikepdf.new() as scratch:  # Python's own decoder needs 30 times the stream's size
            first, packed = rest[0], Stream(scratch, packed, Filter=Name.ASCII85Decode).read_bytes()
    if first == "/FlateDecode" and packed.strip():  # qpdf would overlook a wrong checksum
        zlib.decompressobj().decompress(packed, _MOST_UNPACKED)
    elif (
        first == "/DCTDecode"
        and math.prod(Image.open(io.BytesIO(packed), formats=["JPEG"]).size) > MAX_PIXELS
    ):
        return False
    elif _DECODED.issuperset(filters):
        stream.get_stream_buffer(pikepdf.StreamDecodeLevel.all)
    return _FILTERS.issuperset(filters)


def _is_whole(page: Any, is_blank: bool, seen: set[tuple[int, int]]) -> bool:
    if page.get("/Contents") is None:  # a blank page, unless the entry is misspelt or leads nowhere
        return not any(
            key == "/Contents" or any(isinstance(each, Stream) for each in _as_list(entry))
            for key, entry in page.items()
            if key not in ("/Metadata", "/Thumb")
        )
    if is_blank and pikepdf.parse_content_stream(page, "Do S TJ f"):
        return False
    has_streams = all(isinstance(each, Stream) for each in _as_list(page.Contents))
    return has_streams and _can_be_drawn(page, page.get("/Resources"), seen)


def _can_be_drawn(drawing: Any, resources: Any, seen: set[tuple[int, int]]) -> bool:
    """Whether a page or a form has all that it names, and, unless it is large, only known operators."""
    if not all(isinstance(each, int | Decimal) for each in drawing.get("/Matrix", ())):
        return False
    streams = [drawing] if isinstance(drawing, Stream) else _as_list(drawing.Contents)
    is_large = sum(len(each.read_bytes(pikepdf.StreamDecodeLevel.all)) for each in streams) > _MOST_PARSED
    wanted = " ".join(_RESOURCES) if is_large else ""
    steps = [(str(step.operator), step) for step in pikepdf.parse_content_stream(drawing, wanted)]
    operators = {operator for operator, _ in steps}
    if "BX" not in operators and not all(map(_OPERATORS.fullmatch, operators)):
        return False
    for kind, name in {(_RESOURCES[op], str(step.operands[0])) for op, step in steps if op in _RESOURCES}:
        used = resources[kind][name]
        if not isinstance(used, Dictionary | Stream) or (kind == "/Font" and not _has_its_glyphs(used)):
            return False
        if kind == "/XObject" and used.objgen not in seen:
            seen.add(used.objgen)
            own = used.get("/Resources", resources)
            if not (_can_be_drawn(used, own, seen) if used.Subtype == "/Form" else _is_image(used)):
                return False
    return True


def _has_its_glyphs(font: Any) -> bool:
    """And their widths. No other font can stand in for a subset."""
    font = font.DescendantFonts[0] if font.Subtype == "/Type0" else font
    if "/Widths" in font and "/FirstChar" not in font:
        return False
    if font.Subtype == "/Type3" or not _SUBSET.match(str(font.BaseFont)):
        return True
    return any(isinstance(font.FontDescriptor.get(f"/FontFile{kind}"), Stream) for kind in ("", "2", "3"))


def _is_image(image: Any) -> bool:
    filters = list(map(str, _as_list(image.get("/Filter"))))
    if "/CCITTFaxDecode" in filters:
        settings = _as_list(image.get("/DecodeParms")) or [{}]
        if abs(settings[-1].get("/Columns", _FAX_COLUMNS) - image.Width) >= 8:
            return False
    space = image.get("/ColorSpace")
    has_colors = isinstance(space, Array) or str(space) in ("/DeviceGray", "/DeviceRGB", "/DeviceCMYK")
    return bool(
        image.Subtype == "/Image" and (has_colors or image.get("/ImageMask") or "/JPXDecode" in filters)
    )
