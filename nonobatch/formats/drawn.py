"""Puzzles that games store as pictures: FreeNono's XML, KDE Picmi's XML, and XPM images."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring
from xml.parsers.expat import ErrorString

from nonobatch.errors import PuzzleError
from nonobatch.formats import metadata
from nonobatch.formats.clues import Lines
from nonobatch.formats.colors import BLACK, WHITE, any_shade, paper_for
from nonobatch.formats.document import Document
from nonobatch.formats.entry import Details
from nonobatch.formats.found import Found, LineError, excerpt, failure
from nonobatch.formats.leftovers import first_leftover
from nonobatch.formats.limits import check_size
from nonobatch.puzzle import BLANK, FILLED, MAX_COLORS, Puzzle, symbols_for

ROOT = re.compile(r"<(freenono|picmi)[\s>]", re.I)

_READ = ("name", "author", "width", "height")  # any other attribute is metadata
_CELLS = {"x": FILLED, "1": FILLED, "_": BLANK, "-": BLANK}
_STRING = re.compile(r'/\*.*?\*/|"([^"\n]*)"', re.S)
_COLOR = re.compile(r"\bc\s+(.+?)(?:\s+[msg]4?\s.*)?$", re.I)


def read_xml(document: Document) -> Iterator[Found]:
    text = document.text()
    if (root := ROOT.search(text)) is None:
        raise PuzzleError("the XML has neither <FreeNono> nor <picmi>")
    above = Lines.of(text[: root.start()])
    try:
        tree = fromstring(text[root.start() :])  # with no DOCTYPE, no entity can be declared
    except ParseError as error:
        line = len(above.texts) + error.position[0] - 1
        raise LineError(f"the XML is malformed: {ErrorString(error.code)}", line) from None
    if not (boards := [board for board in tree.iter() if board.tag.lower() in ("nonogram", "board")]):
        raise PuzzleError(f"<{tree.tag}> holds no puzzle")
    for board in boards:
        attributes = {name.lower(): value for name, value in board.items()}
        others = [(name, value) for name, value in board.items() if value and name.lower() not in _READ]
        own, excess = metadata.gather(others)
        details = Details(attributes.get("name", ""), attributes.get("author", ""), "", own)
        try:
            yield Found(
                Puzzle.from_grid(_board(board, attributes, document.path), **details._asdict()), excess
            )
        except PuzzleError as error:
            yield failure(error, 0, details)
        board[:], board.text = [], None
    between = [text for text in tree.itertext() if text.strip()]
    yield from first_leftover(above, Lines([text.strip() for text in between], [0] * len(between)))


def _board(board: Element, attributes: dict[str, str], path: str | None) -> list[str]:
    if stray := "".join([board.text or "", *(child.tail or "" for child in board)]).strip():
        raise PuzzleError(f"{excerpt(stray)} is outside any row of the picture")
    tags = [child.tag.lower() for child in board]
    if tags == ["xpm"]:
        grid = [
            re.sub("[^.]", FILLED, row) for row in _beside(path, (board[0].text or "").strip()).goal or ()
        ]
    elif strange := set(tags) - {"line", "row"}:
        raise PuzzleError(f"<{min(strange)}> does not belong among a picture's rows")
    else:
        grid = [re.sub(r"[\s,;]", "", "".join(row.itertext())).lower() for row in board]
        if strange := set("".join(grid)) - set(_CELLS):
            raise PuzzleError(f"{min(strange)!r} in the picture is neither filled (x, 1) nor blank (_, -)")
        grid = [row.translate(str.maketrans(_CELLS)) for row in grid]
    check_size(width := len(grid[0]) if grid else 0, len(grid))
    for side, size in (("width", width), ("height", len(grid))):
        if attributes.get(side, str(size)).strip() != str(size):
            raise PuzzleError(
                f"the {side} is given as {excerpt(attributes[side])}, but the picture's is {size}"
            )
    return grid


def _beside(path: str | None, name: str) -> Puzzle:
    """Only a file in or below the set's own folder, so that a puzzle cannot have any other file read."""
    if path is None:
        raise PuzzleError(f"its picture is in {excerpt(name)}, which is read only beside it in a folder")
    folder = Path(path).parent.resolve()
    picture = Path(os.path.realpath(folder / name.replace("\\", "/")))
    if not (picture.is_relative_to(folder) and os.path.isfile(picture)):
        raise PuzzleError(f"its picture, {excerpt(name)}, is not a file in the same folder or below it")
    with open(picture, "rb") as file:
        return _xpm(Document(file.read).text())


def read_xpm(document: Document) -> Iterator[Found]:
    text = document.text()
    yield Found(_xpm(text))
    yield from first_leftover(Lines.of(_STRING.sub(lambda match: "\n" * match[0].count("\n"), text)))


def _xpm(text: str) -> Puzzle:
    """Transparent pixels are blank, or white ones if no colour is transparent."""
    header, *strings = [match[1] for match in _STRING.finditer(text) if match[1] is not None] or [""]
    if not re.fullmatch(r"\s*[0-9]{1,9}(\s+[0-9]{1,9}){3}(\s+[0-9]+\s+[0-9]+)?\s*", header):
        raise PuzzleError("an XPM image opens with its width, height, colours and characters a pixel")
    width, height, count, each = map(int, header.split()[:4])
    check_size(width, height)
    rows = strings[count:]
    if len(rows) != height or set(map(len, rows)) != {width * each} or not each:
        raise PuzzleError(f"the XPM image needs {count} colours, then {height} rows of {width} pixels")
    shades = {entry[:each]: _shade(entry[each:]) for entry in strings[:count]}
    keys = [[row[start : start + each] for start in range(0, len(row), each)] for row in rows]
    if strange := {key for row in keys for key in row} - set(shades):
        raise PuzzleError(f"{min(strange)!r} in the XPM image is none of its colours")
    used = dict.fromkeys(shades[key] for row in keys for key in row)
    paper = None if None in shades.values() else WHITE
    palette = [shade for shade in used if shade and shade != paper]
    if len(palette) > MAX_COLORS or (paper not in used and len(palette) > 1):
        raise PuzzleError(
            f"pixel art needs a transparent or white background, and at most {MAX_COLORS} colours"
        )
    symbols = dict(zip([paper, *palette], symbols_for(len(palette)), strict=False))
    grid = ["".join(symbols[shades[key]] for key in row) for row in keys]
    return Puzzle.from_grid(grid, palette=tuple(palette) or (BLACK,), background=paper_for(palette))


def _shade(entry: str) -> str | None:
    name = match[1].strip() if (match := _COLOR.search(entry)) else ""
    if name.lower() == "none":
        return None
    if len(name) == len("#rrrrggggbbbb") and name.startswith("#"):
        name = name[1:3] + name[5:7] + name[9:11]
    if (shade := any_shade(name)) is None:
        raise PuzzleError(f"{excerpt(entry)} in the XPM image is not a colour")
    return shade
