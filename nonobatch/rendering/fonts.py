"""Type for print. Each character is set in the first font that has it, and every font is embedded."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

import reportlab
from PIL import ImageFont
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from nonobatch.causes import Cause, prefixed
from nonobatch.errors import InputError
from nonobatch.text import printable

BUNDLED_FONT = Path(reportlab.__file__).parent / "fonts" / "Vera.ttf"
_BUNDLED_BOLD = BUNDLED_FONT.with_name("VeraBd.ttf")

# TrueType fonts of wide coverage on Linux, macOS and Windows.
_SYSTEM_FONTS = (
    "DejaVuSans.ttf",
    "NotoSans-Regular.ttf",
    "DroidSansFallbackFull.ttf",
    "wqy-microhei.ttc",
    "Arial Unicode.ttf",
    "arial.ttf",
    "msgothic.ttc",
    "msyh.ttc",
    "malgun.ttf",
)

Run = tuple[str, str]  # text, and the name of its font


class Typesetter:
    """Chooses fonts for users' text; `preferred` is tried first."""

    def __init__(self, preferred: Path | None = None) -> None:
        self.plain = _load(BUNDLED_FONT).fontName
        self._preferred = [_load(preferred)] if preferred else []

    def runs(self, text: str, *, bold: bool = False) -> list[Run]:
        """The text in stretches of one font. A character that no font has is spelt out as `[U+732B]`."""
        pieces = (
            (char, font) if (font := self._font_for(char)) else (f"[U+{ord(char):04X}]", self.plain)
            for char in _tidy(text)
        )
        runs = [
            ("".join(char for char, _ in run), font)
            for font, run in groupby(pieces, key=lambda piece: piece[1])
        ]
        if bold and all(font == self.plain for _, font in runs):  # no other font's bold is known
            return [(stretch, _load(_BUNDLED_BOLD).fontName) for stretch, _ in runs]
        return runs

    def wrapped(self, text: str, size: float, width: float, *, bold: bool = False) -> list[str]:
        """The text in lines of at most this width. A word that is wider by itself is divided."""

        def fits(line: str) -> bool:
            return width_of(self.runs(line, bold=bold), size) <= width

        lines: list[str] = []
        for word in text.split():
            if lines and fits(f"{lines[-1]} {word}"):
                lines[-1] += f" {word}"
            elif fits(word):
                lines.append(word)
            else:
                lines.append(word[0])
                for char in word[1:]:
                    lines[-1:] = [lines[-1] + char] if fits(lines[-1] + char) else [lines[-1], char]
        return lines

    def complaint(self, text: str) -> str:
        """Why this text will not print as it should, or nothing."""
        text = _tidy(text)
        if missing := "".join(dict.fromkeys(char for char in text if not self._font_for(char))):
            advice = "so it is printed as code points; name a TrueType font with {--font}"
            return prefixed(f"no font has '{missing}', ", Cause("missing_glyphs", advice))
        if any(map(_needs_shaping, text)):
            return "its script is printed letter by letter from left to right, unjoined; check the heading"
        return ""

    def _font_for(self, char: str) -> str | None:
        return next((font.fontName for font in self._fonts() if font.face.charToGlyph.get(ord(char))), None)

    def _fonts(self) -> Iterator[TTFont]:
        yield from self._preferred
        yield _load(BUNDLED_FONT)
        yield from filter(None, map(_system_font, _SYSTEM_FONTS))


def width_of(runs: list[Run], size: float) -> float:
    return sum(pdfmetrics.stringWidth(text, font, size) for text, font in runs)


def _tidy(text: str) -> str:
    return printable(" ".join(unicodedata.normalize("NFC", text).split()))


def _needs_shaping(char: str) -> bool:
    is_indic = "\u0900" <= char <= "\u0dff"
    return is_indic or unicodedata.bidirectional(char) in ("R", "AL")


@cache
def _load(path: Path) -> TTFont:
    try:
        font = TTFont(str(path), path)
    except Exception as error:  # a damaged font fails in many ways
        raise InputError(f"{path}: not a TrueType font that can be embedded ({error})") from error
    pdfmetrics.registerFont(font)
    return font


@cache
def _system_font(name: str) -> TTFont | None:
    try:
        return _load(Path(str(ImageFont.truetype(name).path)))  # Pillow knows each system's font folders
    except (OSError, InputError):
        return None
