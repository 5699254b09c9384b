"""A table with one puzzle a row. Its columns have the names of the JSON form's keys."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time
from difflib import get_close_matches
from itertools import chain, islice
from typing import Any

from nonobatch.errors import PuzzleError
from nonobatch.formats import json_form, json_text, metadata, paper
from nonobatch.formats.clues import spell
from nonobatch.formats.colors import BLACK, PLAIN, WHITE, suffixed_blocks
from nonobatch.formats.found import Found, LineError, NotAPuzzle, OwnOutput, UnknownForm, Unopened
from nonobatch.formats.leftovers import is_data, leftover
from nonobatch.formats.lookalikes import UNKNOWN_FORM
from nonobatch.formats.passages import puzzle_data_in
from nonobatch.puzzle import COLOR_SYMBOLS, MAX_SIDE, Clue, Puzzle, metadata_text

HEADER_WITHIN = 20  # rows
COLUMNS = (
    "title",
    "row_clues",
    "column_clues",
    "palette",
    "background",
    "givens",
    "goal",
    "author",
    "copyright",
    metadata.KEY,
)
KNOWN_KEYS = json_form.OUR_KEYS | {"name", "by"}

_CONTENTS_WITHIN = 10_000  # rows that are searched for clues, in what starts as a list of sizes
_LINE_BREAKS = "/|\n;,"  # the first that is met divides the lines; any later one divides blocks
_CLUE_LIST = re.compile(r"[0-9 ,]++(?:\|[0-9 ,]*+)++|[0-9 ,]++(?:[/\n][0-9 ,]*+){3,}+")  # never a date
_LETTERED = re.compile("[0-9][A-Za-z]")
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+@\uff1d\uff0b\uff0d\uff20-])")
_NO_HEADER = "the table has no header that names `row clues` and `column clues`"

Row = tuple[int, Sequence[Any]]


def is_header(cells: Sequence[Any]) -> bool:
    return json_form.clue_keys(dict.fromkeys(map(json_form.plain_key, cells))) is not None


def is_half_a_header(cells: Sequence[Any]) -> bool:
    """Whether one clue column is named, and the other is missing or misspelt."""
    keys = list(map(json_form.plain_key, cells))
    if any(key in json_form.ANY_CLUE_KEY and "clues" in key for key in keys):
        return True
    pairs = (("rows", "columns"), ("columns", "rows"))
    return any(named in keys and get_close_matches(other, keys, 1, 0.75) for named, other in pairs)


def check_header(cells: Sequence[Any], by_name: bool) -> None:
    keys = list(map(json_form.plain_key, cells))
    if not is_header(cells):
        raise (PuzzleError if is_half_a_header(cells) else UnknownForm)(_NO_HEADER)
    if not by_name and metadata.are_results(keys) and "cpuseconds" in keys:
        raise OwnOutput("the table holds results")
    if repeated := [key for key in keys if key in KNOWN_KEYS and keys.count(key) > 1]:
        raise PuzzleError(f"two columns are both named {repeated[0]!r}")


def read(rows: Iterable[Row], by_name: bool) -> Iterator[Found]:
    """The puzzles below the header; titles and notes may stand above it."""
    rows = iter(rows)
    header: Sequence[Any] = ()
    above: list[Row] = []
    for line, cells in islice(rows, HEADER_WITHIN):
        if is_header(cells) or is_half_a_header(cells):
            header = cells
        if is_header(cells):
            break
        above.append((line, cells))
    if not is_header(header):
        above += islice(rows, paper.MOST_ROWS + 1)
        if on_paper := list(paper.read(above)):
            yield from on_paper
            return
    # Clues under no header would be lost, as on a sheet that carries on from the one before.
    for line, cells in above:
        if sum(_CLUE_LIST.fullmatch(str(cell)) is not None for cell in cells) > 1:
            if not is_header(header):
                raise LineError(f"{_NO_HEADER} in its first {HEADER_WITHIN} rows", line)
            yield Found(None, "these clues stand above the header", line)
        elif is_header(header) and is_data(text := as_line(cells)):
            yield leftover(text, line)
            break
    check_header(header, by_name)
    keys = list(map(json_form.plain_key, header))
    rows = (row for row in rows if row[1] not in (header, ["```"]) and not all(map(_is_empty, row[1])))
    leading: list[Row] = []
    for row in islice(rows, _CONTENTS_WITHIN):
        leading.append(row)
        if not _holds_sizes(dict(zip(keys, row[1], strict=False))):
            break
    else:
        texts = {str(cell) for _, cells in leading for cell in cells}
        if any(_CLUE_LIST.fullmatch(text) or puzzle_data_in(text.replace("|", "/")) for text in texts):
            raise PuzzleError(UNKNOWN_FORM)
        if next(rows, None):
            raise Unopened("the table starts as a list of sizes, and is too long to search for clues")
        if leading:
            raise NotAPuzzle("the table lists the sizes of puzzles, not their clues")
    for line, cells in chain(leading, rows):
        yield puzzle_in(header, keys, cells, line)


def as_line(cells: Iterable[Any]) -> str:
    return ",".join("" if cell is None else str(cell) for cell in cells).rstrip(",")


def _holds_sizes(fields: dict[str, Any]) -> bool:
    """A list of contents says `Rows: 20, Columns: 15`, which as clues would overfill a single cell."""
    keys = json_form.clue_keys(fields)
    if keys is None:  # a header such as `Horizontal, Vertical`, above something else
        return is_header(list(fields))
    if keys[0] not in ("rows", "row"):
        return False
    cells = {str(fields[key]).strip().removesuffix(".0") for key in keys}
    return all(map(str.isdigit, cells)) and not cells <= {"0", "1"}


def puzzle_in(header: Sequence[Any], keys: list[str], cells: Sequence[Any], line: int) -> Found:
    """`keys` are the plain keys of the header's names."""
    formulas = {key for key, cell in zip(keys, cells, strict=False) if cell is paper.UNCALCULATED}
    cells = [None if cell is paper.UNCALCULATED else cell for cell in cells]
    by_key = dict(zip(keys, cells, strict=False))
    pair = json_form.clue_keys(by_key) or json_form.clue_keys(dict.fromkeys(keys)) or ("", "")
    surplus = len(cells) - len(keys) if not all(map(_is_empty, cells[len(keys) :])) else 0
    if surplus:  # most likely a comma cut a clue, so the author and the rest stand further right
        end = max(map(keys.index, pair)) + 1
        cells = [*cells[:end], *cells[end + surplus :]]
    fields = {key: cell for key, cell in zip(keys, cells, strict=False) if not _is_empty(cell)}
    for key in ("title", "name", "author", "copyright"):
        if key in fields:
            fields[key] = _from_text(str(fields[key]))
    named = dict.fromkeys(keys) | fields
    own = [
        (f"column {place}" if _is_empty(name) else str(name).strip(), _from_text(cell))
        for place, (name, key, cell) in enumerate(zip(header, keys, cells, strict=False), 1)
        if not _is_empty(cell) and key not in pair and json_form.is_own(key, fields[key], named)
    ]
    try:
        if surplus:
            raise PuzzleError("the row has more cells than the header; put quotes round a cell with commas")
        if formulas.intersection([*pair, "givens", "palette", "rowcolors", "columncolors"]):
            raise PuzzleError(f"the row has {paper.UNCALCULATED}")
        if _holds_sizes(fields):
            raise PuzzleError("the rows and the columns are given as sizes, not as clues such as 2 1|0|3")
        return json_form.parse(_form(fields, pair), own)._replace(line=line)
    except PuzzleError as error:
        return Found(None, str(error), line, details=json_form.details_in(fields, own))


def _from_text(cell: Any) -> Any:
    """The inverse of `as_text`, without the spaces that people leave round a cell's text."""
    if not isinstance(cell, str):
        return cell
    text = cell.strip()
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _is_empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _form(fields: dict[str, Any], pair: tuple[str, str]) -> dict[str, Any]:
    for key, kind in zip(pair, ("row", "column"), strict=True):
        if key not in fields:
            raise PuzzleError(f"the {kind} clues are missing")
        if isinstance(fields[key], date | time):
            raise PuzzleError(f"the spreadsheet made a date of the {kind} clues; divide their lines with |")
    form = dict(fields)
    for key in ("palette", "givens", "goal", "rowcolors", "columncolors"):
        if isinstance(cell := form.get(key), str):
            is_json = cell.lstrip().startswith("[")
            form[key] = json_text.loads(cell) if is_json else re.split(r"[\s/|,;]+", cell.strip(" \n'"))
    rows, columns = _lines(fields[pair[0]], fields[pair[1]])
    lines = (line for lines in (rows, columns) if isinstance(lines, list) for line in lines)
    if any(isinstance(line, str) and _LETTERED.search(line) for line in lines):
        rows, form["rowcolors"] = _lettered(rows)
        columns, form["columncolors"] = _lettered(columns)
    return form | {pair[0]: rows, pair[1]: columns}


def _lines(rows: Any, columns: Any) -> tuple[Any, Any]:
    if isinstance(rows, list) or isinstance(columns, list):
        return rows, columns
    rows, columns = str(rows).strip(), str(columns).strip()
    if rows.startswith("[") or columns.startswith("["):
        return json_text.loads(rows), json_text.loads(columns)
    divider = next((char for char in _LINE_BREAKS if char in rows or char in columns), None)
    if divider is None and " " in rows + columns:
        raise PuzzleError("nothing divides one line's clue from the next: write them as 2 1|0|3")
    if any(other in rows + columns for other in "/|" if other != divider):
        rows, columns = (re.sub("[/|]", divider or "", cell) for cell in (rows, columns))
    return rows.split(divider, MAX_SIDE), columns.split(divider, MAX_SIDE)


def _lettered(lines: Any) -> tuple[list[Clue], list[Clue]]:
    """Clues such as `2a 1b`, where a letter is a place in the palette."""
    clues = [suffixed_blocks(str(line)) for line in (lines if isinstance(lines, list) else [lines])]
    if any(letter == PLAIN or letter not in COLOR_SYMBOLS for blocks in clues for _, letter in blocks):
        raise PuzzleError("a clue holds a letter; in a colour puzzle every block needs one, a to z or A to F")
    return (
        [tuple(size for size, _ in blocks) for blocks in clues],
        [tuple(COLOR_SYMBOLS.index(letter) + 1 for _, letter in blocks) for blocks in clues],
    )


def cells_of(puzzle: Puzzle) -> list[str]:
    """The puzzle under `COLUMNS`. Lines are divided by `|`, which no spreadsheet takes for a date."""
    clues = list(map(spell, puzzle.clues))
    if puzzle.colors > 1:
        lines = (zip(*line, strict=True) for line in zip(puzzle.clues, puzzle.clue_colors, strict=True))
        clues = [" ".join(f"{size}{puzzle.symbols[color]}" for size, color in line) or "0" for line in lines]
    return [
        as_text(puzzle.title),
        "|".join(clues[: puzzle.height]),
        "|".join(clues[puzzle.height :]),
        "" if puzzle.palette == (BLACK,) else " ".join(puzzle.palette),
        "" if puzzle.background == WHITE else puzzle.background,
        "|".join(puzzle.givens or ()),
        "|".join(puzzle.goal or ()),
        as_text(puzzle.author),
        as_text(puzzle.copyright),
        metadata_text(puzzle.metadata) if puzzle.metadata else "",
    ]


def as_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return "'" + text if _FORMULA.match(text) else text
