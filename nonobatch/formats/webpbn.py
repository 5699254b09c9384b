"""webpbn's XML.

Each `<puzzle>` is cut out and parsed alone. So a set streams, a malformed puzzle costs no other,
and the parser never sees a DOCTYPE: no DTD is loaded and no declared entity is expanded.
"""

import codecs
import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from html import escape
from itertools import groupby
from typing import Any
from xml.parsers import expat

from nonobatch.errors import PuzzleError
from nonobatch.formats import drawn, metadata
from nonobatch.formats.clues import BLOTTED, TRIANOGRAM, TRIDDLER, Lines, parse_length
from nonobatch.formats.colors import BLACK, WHITE, Blocks, Palette, any_shade, goal_of
from nonobatch.formats.document import Document, sections_of
from nonobatch.formats.entry import Details
from nonobatch.formats.found import Found, LineError, UnknownForm, excerpt, failure
from nonobatch.formats.leftovers import first_leftover, is_data, leftover
from nonobatch.formats.limits import MAX_TEXT, MAX_XML_TEXT, check_size, too_long
from nonobatch.formats.lookalikes import KNOWN_FORMS
from nonobatch.formats.passages import puzzle_data_in
from nonobatch.formats.unread import GIVENS_KEY, givens_not_read, unread_key
from nonobatch.puzzle import BLANK, MAX_SIDE, columns_of

_OPENING = re.compile(r"<(?:\w{1,20}:)?puzzle(?=[\s>/])", re.I)
_CLOSING = re.compile(r"</(?:\w{1,20}:)?puzzle\s*>", re.I)
_DECLARED = re.compile(rb"""\A<\?xml\s[^>]*?\bencoding\s*=\s*["']([\w.-]+)""")
_ASIDE = re.compile(r"<!--|<!\[CDATA\[")
_TEXT_ELEMENT = re.compile(r"<(\w++)>([^<]*+)</")
_STRAY_CLUES = re.compile(r"<(?:clues|line|count)\b", re.I)
_REFERENCE = re.compile(r"&(?:#?\w{1,32};)?")
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
TEXTS = ("title", "author", "copyright")
NOTES = ("source", "id", "authorid", "description", "note")  # webpbn's elements that we keep as metadata
METADATA_NOTE = "metadata: "  # starts a <note> that holds the rest of it, as JSON
_PROSE = (*TEXTS, *NOTES)  # may hold markup
_NOT_DATA = re.compile(rf"<({'|'.join(_PROSE)})>[^<]*+|<(?!row\b)[^<>]*+>", re.I)  # prose, and tags
_DEEPEST = 50


def read(document: Document) -> Iterator[Found]:
    _take_declared_encoding(document)
    if drawn.ROOT.search(document.start) and not _OPENING.search(document.start):
        yield from drawn.read_xml(document)
        return
    fallbacks: dict[str, str] = {}
    strays: list[Found] = []
    is_set = False
    for line, opening, text in sections_of(_without_asides(document.chunks()), _OPENING, MAX_XML_TEXT):
        if text is None:
            yield Found(None, too_long(MAX_XML_TEXT), line)
            continue
        end = 0
        if opening:
            end = closing.end() if (closing := _CLOSING.search(text)) else len(text)
            yield _Element(line).parse(opening + text[:end], fallbacks)
        else:
            is_set = "<puzzleset" in text.lower()
            fallbacks = _texts_in(text, ("author", "copyright"))
        if (is_set or opening) and (stray := _STRAY_CLUES.search(text, end)):
            place = line + text.count("\n", 0, stray.start())
            yield Found(None, "these clues are outside any <puzzle>", place)
        elif not strays and (rest := text[end:].replace("</puzzleset>", "")).strip():
            outside = _NOT_DATA.sub(lambda match: "\n" * match[0].count("\n"), rest)
            strays += first_leftover(Lines.of(outside, line + text.count("\n", 0, end)))
            if not strays and (is_set or opening) and (data := puzzle_data_in(rest)):
                strays.append(leftover(data, line))
    if not opening:
        raise PuzzleError("the set holds no <puzzle>") if is_set else UnknownForm("the XML holds no <puzzle>")
    yield from strays
    if is_set and text is not None and closing and "</puzzleset" not in text.lower():
        last_line = line + text.count("\n")
        yield Found(None, "the file ends before </puzzleset>, so puzzles may be missing", last_line)


def _texts_in(text: str, tags: Container[str]) -> dict[str, str]:
    """The texts of these elements, found without a parser, so that malformed XML has them too."""
    elements = ((element[1].lower(), element[2].strip()) for element in _TEXT_ELEMENT.finditer(text))
    return {tag: metadata.unescape(value).strip() for tag, value in elements if tag in tags and value}


def _take_declared_encoding(document: Document) -> None:
    """Unicode and Latin-1 are detected instead, since editors change those without the declaration."""
    with suppress(LookupError, ValueError):
        name = codecs.lookup(_DECLARED.findall(document.head[:200])[0].decode()).name
        is_usual = name.startswith("utf") or name in ("ascii", "iso8859-1", "cp1252")
        if document.encoding == "utf-8" and not is_usual and b"<?xml".decode(name) == "<?xml":
            document.declare_encoding(name)


def _without_asides(chunks: Iterable[str]) -> Iterator[str]:
    """The text in pieces that split no tag, with comments blanked and CDATA made ordinary text."""
    held = ""
    for chunk in chunks:
        held += chunk
        position = 0
        while aside := _ASIDE.search(held, position):
            is_comment = aside[0] == "<!--"
            if (end := held.find("-->" if is_comment else "]]>", aside.end())) < 0:
                break
            inner = held[aside.end() : end]
            yield held[position : aside.start()] + ("\n" * inner.count("\n") if is_comment else escape(inner))
            position = end + 3
        cut = aside.start() if aside else held.rfind("<", max(position, len(held) - 40))
        cut = len(held) if cut < 0 else cut
        yield held[position:cut]
        if len(held := held[cut:]) > MAX_TEXT // 4:
            raise PuzzleError("a comment or a CDATA section never ends")
    if _ASIDE.match(held):
        raise PuzzleError("a comment or a CDATA section never ends")
    yield held


def _reference(match: re.Match[str]) -> str:
    """An HTML entity as XML knows it. An unknown one, or a bare `&`, stays as text."""
    return "".join(f"&#{ord(char)};" for char in NOT_XML.sub("\ufffd", metadata.unescape(match[0])))


class _Element:
    """One `<puzzle>`, gathered as the parser goes, so that no tree is built."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.details: dict[str, Any] = {}
        self.own: list[tuple[str, str]] = []
        self.passed_over: list[tuple[str, str]] = []
        self.attributes: dict[str, str] = {}
        self.shades: dict[str, str | None] = {}
        self.chars: dict[str, str] = {}
        self.clues: dict[str, list[Blocks]] = {}
        self.image: tuple[str, int] | None = None
        self._lines: list[Blocks] = []
        self._open: list[tuple[str, dict[str, str]]] = []
        self._text: list[str] = []
        self._parser = expat.ParserCreate()

    def parse(self, text: str, fallbacks: dict[str, str]) -> Found:
        try:
            self._gather(text)
            return self._found(fallbacks | self.details)
        except PuzzleError as error:
            notes = _texts_in(text, set(NOTES).difference(dict(self.own)))
            own, _ = metadata.gather([*self.own, *map(_note, notes.items())])
            texts = fallbacks | _texts_in(text, TEXTS) | self.details
            return failure(error, self.line, Details(**texts, metadata=own))

    def _gather(self, text: str) -> None:
        parser = self._parser
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        try:
            parser.Parse(_REFERENCE.sub(_reference, NOT_XML.sub("\ufffd", text)), True)
        except expat.ExpatError as error:
            cause = "it ends before </puzzle>" if self._open and "no element" in str(error) else None
            message = f"the XML is malformed: {cause or expat.ErrorString(error.code)}"
            raise LineError(message, self.line + error.lineno - 1) from None
        except PuzzleError as error:
            raise LineError(str(error), self.line + parser.CurrentLineNumber - 1) from None
        finally:
            del self._parser  # it refers back to this object

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2].lower()
        attributes = {name.lower(): value for name, value in attributes.items()}
        parent = self._open[-1][0] if self._open else ""
        if not parent:
            self.attributes = {name: value.strip().lower() for name, value in attributes.items()}
        elif _is_misplaced(tag, parent):
            raise PuzzleError(f"<{tag}> does not belong in <{parent}>")
        elif tag == "clues":
            if (kind := attributes.get("type", "").strip().lower()) in self.clues:
                raise PuzzleError(f"there is a second set of {excerpt(kind)} clues")
            self.clues[kind] = self._lines = []
        elif parent == "clues":
            self._lines.append([])
        if attributes and tag not in ("count", "clues", "color") and parent not in _PROSE:
            self.passed_over += attributes.items()
            if any(map(str.isdigit, attributes.values())) and GIVENS_KEY.search(f"{parent} {tag}"):
                raise PuzzleError(givens_not_read(parent if GIVENS_KEY.search(parent) else tag))
        if len(self._lines) > MAX_SIDE or (self._lines and len(self._lines[-1]) > MAX_SIDE):
            raise PuzzleError(f"the clues need a grid of more than the limit of {MAX_SIDE} cells a side")
        if len(self._open) > _DEEPEST:
            raise PuzzleError("the elements are nested too deeply")
        if parent not in _PROSE:
            self._take_text(parent)
        self._open.append((tag, attributes))

    def _take_text(self, tag: str) -> str:
        text = "".join(self._text).strip()
        self._text.clear()
        if text and tag in ("clues", "line"):
            raise PuzzleError(f"{excerpt(text)} is outside any <count>")
        is_read = tag in (*_PROSE, "count", "color", "image") or (text.isdigit() and tag != "puzzle")
        if text and not is_read and any(map(is_data, text.split("\n"))):
            raise PuzzleError(
                f"<{tag}> holds data, {excerpt(text)}, in a form that is not read; {KNOWN_FORMS}"
            )
        return text

    def _end(self, _: str) -> None:
        tag, attributes = self._open.pop()
        parent, above = self._open[-1] if self._open else ("", {})
        if parent in _PROSE:
            return
        text = self._take_text(tag)
        if tag == "count" and parent == "line":
            if (length := parse_length(text)) == 0:
                raise PuzzleError(BLOTTED)
            color = attributes.get("color", "").strip().lower()
            self._lines[-1].append((length, color or self.attributes.get("defaultcolor", "black")))
        elif tag == "color":
            name = attributes.get("name", "").strip().lower()
            self.shades[name] = any_shade(text)
            self.chars[attributes.get("char", "")] = name
        elif tag == "image" and self.image is None and above.get("type", "goal").strip().lower() == "goal":
            self.image = text, self.line + self._parser.CurrentLineNumber - 1 - text.count("\n")
        elif tag == "image" and above.get("type", "").strip().lower() not in ("saved", "solution"):
            self.passed_over.append((above.get("type", "").strip() or parent, text))
        elif tag in TEXTS and len(self._open) == 1 and text:
            self.details[tag] = text
        elif len(self._open) == 1 and text and tag not in ("solution", "image"):
            self.own.append(_note((tag, text)))

    def _found(self, details: dict[str, Any]) -> Found:
        if (kind := self.attributes.get("type", "grid")) != "grid":
            named = {"triddler": TRIDDLER, "trianogram": TRIANOGRAM}
            raise PuzzleError(named.get(kind, f"puzzles of type {excerpt(kind)} are unsupported"))
        background = self.attributes.get("backgroundcolor", "white")
        text, line = self.image or ("", 0)
        if len(text) > MAX_TEXT // 4:
            raise LineError(f"the picture is larger than the limit of {MAX_SIDE} cells a side", line)
        spaces = "\n\t" + " " * (" " not in self.chars)
        picture = [row.translate(dict.fromkeys(map(ord, spaces))) for row in text.split("|")[1::2]]
        chars = {".": "white", "X": "black"} | self.chars
        rows, columns = (
            self._clues_of(picture, chars, background) if picture and not self.clues else self._both()
        )
        used = {name for blocks in rows + columns for _, name in blocks}
        if background in used:
            raise PuzzleError(f"a clue has the background's colour, {excerpt(background)}")
        if unknown := sorted(name for name in used - set(self.shades) if not any_shade(name)):
            raise PuzzleError(f"the colour {excerpt(unknown[0])} is not declared")
        undeclared = {name: any_shade(name) for name in sorted(used - set(self.shades))}
        palette = Palette(rows, columns, self.shades | undeclared)
        key = {char: BLANK if name == background else palette.symbol(name) for char, name in chars.items()}
        goal, warning = goal_of("".join(picture), key, len(columns), len(rows)) if self.image else (None, "")
        paper = self.shades.get(background) or (BLACK if background == "black" else WHITE)
        own, excess = metadata.gather(self.own)
        puzzle = palette.puzzle(goal=goal, background=paper, metadata=own, **details)
        other_clues = [f"{kind} clues" for kind in self.clues if kind not in ("rows", "columns")]
        if other_clues:
            raise PuzzleError(f"{excerpt(other_clues[0])} are unsupported: only rows and columns are read")
        unread = unread_key(self.own + self.passed_over, puzzle)
        return Found(puzzle, metadata.joined(warning, excess), line, unread=unread)

    def _both(self) -> tuple[list[Blocks], list[Blocks]]:
        if not self.clues:
            raise PuzzleError(f"the <puzzle> has no <clues> and no <image>; {KNOWN_FORMS}")
        for kind in ("rows", "columns"):
            if kind not in self.clues:
                raise PuzzleError(f'there is no <clues type="{kind}">')
        return self.clues["rows"], self.clues["columns"]

    @staticmethod
    def _clues_of(
        picture: list[str], chars: dict[str, str], background: str
    ) -> tuple[list[Blocks], list[Blocks]]:
        check_size(len(picture[0]), len(picture))
        if len(set(map(len, picture))) > 1:
            raise PuzzleError("the picture's rows differ in length")
        if strange := set("".join(picture)) - set(chars):
            raise PuzzleError(f"{min(strange)!r} in the picture is no colour's character")
        lines = [
            [
                (len(list(run)), name)
                for name, run in groupby(map(chars.__getitem__, line))
                if name != background
            ]
            for line in (*picture, *columns_of(picture))
        ]
        return lines[: len(picture)], lines[len(picture) :]


def _note(element: tuple[str, str]) -> tuple[str, str]:
    tag, text = element
    is_ours = tag == "note" and text.startswith(METADATA_NOTE + "{")
    return (metadata.KEY, text.removeprefix(METADATA_NOTE)) if is_ours else element


def _is_misplaced(tag: str, parent: str) -> bool:
    """Clues hold only lines and lines only counts, so that nothing in them can be passed over."""
    if parent in ("clues", "line", "count"):
        return (parent, tag) not in (("clues", "line"), ("line", "count"))
    return tag in ("line", "count")
