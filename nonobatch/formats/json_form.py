"""Our JSON form, which holds all of a puzzle, and the forms of other programs."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from nonobatch.errors import PuzzleError
from nonobatch.formats import colors, metadata
from nonobatch.formats.clues import (
    BLOTTED,
    CLUE_KEYS,
    OUR_CLUE_KEYS,
    parse_clue,
    parse_length,
    without_padding,
)
from nonobatch.formats.entry import Details
from nonobatch.formats.found import Found, excerpt
from nonobatch.formats.limits import check_size
from nonobatch.formats.lookalikes import UNKNOWN_FORM
from nonobatch.formats.unread import unread_key
from nonobatch.puzzle import MAX_COLORS, Clue, Grid, Puzzle, rows_of, symbols_for
from nonobatch.text import encodable

ANY_CLUE_KEY = frozenset(key for pair in OUR_CLUE_KEYS for key in pair)  # never metadata
_TEXTS = {"title": ("title", "name"), "author": ("author", "by"), "copyright": ("copyright",)}
OUR_KEYS = ANY_CLUE_KEY | {
    *("title", "author", "copyright", "width", "height", "rowcolors", "columncolors"),
    *("palette", "background", "givens", "goal"),
}
_OTHER_CLUE_KEYS = {key for pair in CLUE_KEYS for key in pair} - ANY_CLUE_KEY
_SEVERAL_CLUES = re.compile(r"[0-9].*[|/;,\n]|\[")
_CONTENT = {1: "#", -1: ".", 0: "?"}


def to_json(puzzle: Puzzle) -> dict[str, Any]:
    """The puzzle in lists, strings and numbers. Whatever has its default value is left out."""
    form: dict[str, Any] = {key: text for key in _TEXTS if (text := getattr(puzzle, key))}
    for key in ("rows", "columns", "row_colors", "column_colors"):
        if (clues := getattr(puzzle, key)) is not None:
            form[key] = list(map(list, clues))
    if puzzle.palette != (colors.BLACK,):
        form["palette"] = list(puzzle.palette)
    if puzzle.background != colors.WHITE:
        form["background"] = puzzle.background
    for key in ("givens", "goal"):
        if (grid := getattr(puzzle, key)) is not None:
            form[key] = list(grid)
    if puzzle.metadata:
        form[metadata.KEY] = dict(puzzle.metadata)
    return form


def parse(form: object, own: Iterable[tuple[str, Any]] | None = None) -> Found:
    """The inverse of `to_json`; other programs' spellings are understood too. Raises `PuzzleError`.

    `own` is the user's own keys and values, if the caller has taken them out of the form.
    """
    fields = fields_of(form)
    if (keys := clue_keys(fields)) is None:
        raise PuzzleError('a puzzle needs "rows" and "columns", each a list of clues')
    rows, columns = _clues(fields[keys[0]], "row"), _clues(fields[keys[1]], "column")
    for pair in OUR_CLUE_KEYS:
        others = [fields.get(key) for key in pair]
        is_listed = all(isinstance(clues, list) and clues for clues in others)
        if is_listed and others != [fields[key] for key in keys]:
            raise PuzzleError(f"the clues under {'/'.join(keys)} differ from those under {'/'.join(pair)}")
    check_size(len(columns), len(rows))
    for side, clues, kind in (("width", columns, "column"), ("height", rows, "row")):
        if fields.get(side) is not None and str(fields[side]).removesuffix(".0") != str(len(clues)):
            raise PuzzleError(
                f"the {side} is {excerpt(fields[side])}, but there are {len(clues)} {kind} clues"
            )
    row_colors, column_colors, palette = _colors(fields)
    goal, warning = _goal(fields.get("goal"), len(columns), len(rows), len(palette))
    background = _shade(fields.get("background") or colors.WHITE)
    givens = _givens(fields, len(columns), len(rows))
    texts: dict[str, Any] = {key: text_of(fields, key) for key in _TEXTS}
    own = list(own_pairs(form, fields) if own is None else own)
    kept, excess = metadata.gather(own)
    puzzle = Puzzle(
        rows, columns, row_colors, column_colors, palette, background, givens, goal, metadata=kept, **texts
    )
    unread = unread_key([*own, *_passed_over(form, fields, keys)], puzzle)
    return Found(puzzle, metadata.joined(warning, excess), unread=unread)


def _passed_over(form: Any, fields: Mapping[str, Any], keys: tuple[str, str]) -> list[tuple[str, Any]]:
    """What is neither read nor kept as metadata. Raises `PuzzleError` if one key hides another."""
    inner = [
        (str(key), value)
        for name, mapping in form.items()
        if isinstance(mapping, Mapping) and plain_key(name) in ("hints", "clues")
        for key, value in mapping.items()
    ]
    if inner or len(fields) < len(form):
        for key, value in (*form.items(), *inner):
            if plain_key(key) in (*keys, "givens") and fields[plain_key(key)] != value:
                raise PuzzleError(f"the key {excerpt(key)} is given twice")
    content = fields.get("content")
    if fields.get("givens") is not None and isinstance(content, list) and any(content):
        raise PuzzleError('given cells stand under both "givens" and "content"')
    spare = [(key, fields[key]) for key in sorted(ANY_CLUE_KEY.intersection(fields).difference(keys))]
    return spare + [(key, value) for key, value in inner if plain_key(key) not in OUR_KEYS]


def details_in(form: object, own: Iterable[tuple[str, Any]] | None = None) -> Details:
    """Of a form that could not be read, so that its row still says whose it is."""
    if not isinstance(form, Mapping):
        return Details()
    fields = fields_of(form)
    if own is None:
        own = own_pairs(form, fields) if names_clues(form) else []
    return Details(**{key: text_of(fields, key) for key in _TEXTS}, metadata=metadata.gather(own)[0])


def own_pairs(form: Any, fields: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """The keys that no part of the puzzle is read from, as they are spelt, with their values."""
    if fields.keys() <= OUR_KEYS:
        return []
    return [(str(key), value) for key, value in form.items() if is_own(plain_key(key), value, fields)]


def is_own(key: str, value: object, fields: Mapping[str, Any]) -> bool:
    if key in OUR_KEYS or (key in metadata.FINDINGS and metadata.are_results(fields)):
        return False
    if key in _OTHER_CLUE_KEYS:
        return key not in (clue_keys(fields) or ())
    if key in ("name", "by"):
        return str(value).strip() != text_of(fields, "title" if key == "name" else "author").strip()
    if key == "content":
        return not isinstance(value, list)
    return not (key in ("hints", "clues") and isinstance(value, Mapping))


def clue_keys(fields: Mapping[str, Any]) -> tuple[str, str] | None:
    """Which of these plain keys hold the row clues and the column clues. A header's have no values.

    `rows` and `columns` may be mere sizes beside the clues, and `horizontal` may be anything.
    """
    known = OUR_CLUE_KEYS if _OTHER_CLUE_KEYS.isdisjoint(fields) else CLUE_KEYS  # the short list is quicker
    pairs = [pair for pair in known if pair[0] in fields and pair[1] in fields]
    likely = [pair for pair in pairs if any(_may_be_clues(fields[key]) for key in pair)]
    return next(iter(likely or [pair for pair in pairs if pair in OUR_CLUE_KEYS]), None)


def _may_be_clues(value: object) -> bool:
    if isinstance(value, str):
        return _SEVERAL_CLUES.search(value, 0, 4096) is not None
    return value is None or isinstance(value, list | tuple)


def has_clues(form: object) -> bool:
    return isinstance(form, Mapping) and clue_keys(fields_of(form)) is not None


def names_clues(form: Mapping[str, Any]) -> bool:
    """Whether it has at least half of a puzzle."""
    return not ANY_CLUE_KEY.isdisjoint(fields_of(form)) or has_clues(form)


def plain_key(key: object) -> str:
    return str(key).strip().lower().replace("_", "").replace("-", "").replace(" ", "")


def fields_of(form: object) -> dict[str, Any]:
    if not isinstance(form, Mapping):
        raise PuzzleError('a puzzle must be an object with "rows" and "columns"')
    fields = {plain_key(key): value for key, value in form.items()}
    for key in ("hints", "clues"):
        if isinstance(inner := fields.get(key), Mapping):
            fields |= {plain_key(key): value for key, value in inner.items()}
            if clue_keys(fields) is None and {"x", "y"} <= set(map(plain_key, inner)):
                fields |= {"rows": fields["x"], "columns": fields["y"]}
    return fields


def text_of(fields: Mapping[str, Any], field: str) -> str:
    values = (fields.get(key) for key in _TEXTS[field])
    return next(
        (encodable(str(value)) for value in values if isinstance(value, str | int | float) and value != ""),
        "",
    )


def _clues(lines: object, kind: str) -> tuple[Clue, ...]:
    if not isinstance(lines, list | tuple):
        raise PuzzleError(f"the {kind}s must be a list of clues, not {excerpt(lines)}")
    clues = []
    for line in lines:
        try:
            clues.append(_clue(line))
        except PuzzleError as error:
            is_a_form = len(lines) > 1 and not any(map(_is_plain, filter(None, lines))) and line is not None
            raise PuzzleError(UNKNOWN_FORM if is_a_form else f"{kind} {len(clues) + 1}: {error}") from None
    return tuple(clues)


def _is_plain(line: object) -> bool:
    """Whether it is spelt as we read clues. If none of a list is, that is another form and no typo."""
    return re.search(r"[^\W\d]|\{", str(line).replace("None", "")) is None


def _clue(line: object) -> Clue:
    if line is None:
        raise PuzzleError("hidden clues (null) are unsupported; an empty line is [] or [0]")
    if isinstance(line, str):
        return parse_clue(line)
    if not isinstance(line, list | tuple):
        return without_padding([_length(line)])
    if set(map(type, line)) <= {int} and min(line, default=1) > 0:
        return tuple(line)
    return without_padding([_length(length) for length in line])


def _length(value: object) -> int:
    if value in ("?", None):
        raise PuzzleError(BLOTTED)
    return parse_length(str(value).strip().removesuffix(".0"))


def _colors(
    fields: Mapping[str, Any],
) -> tuple[tuple[Clue, ...] | None, tuple[Clue, ...] | None, tuple[str, ...]]:
    rows, columns = (_numbers(fields.get(f"{kind}colors"), kind) for kind in ("row", "column"))
    if (palette := fields.get("palette")) is None:
        highest = max((color for line in (rows or ()) + (columns or ()) for color in line), default=1)
        return rows, columns, colors.SPARE_SHADES[: max(1, min(highest, MAX_COLORS))]
    if not isinstance(palette, list | tuple):
        raise PuzzleError('the palette must be a list such as ["#cc0000", "#0000cc"]')
    return rows, columns, tuple(map(_shade, palette))


def _numbers(lines: object, kind: str) -> tuple[Clue, ...] | None:
    if lines is None:
        return None
    if not isinstance(lines, list | tuple) or not all(isinstance(line, list | tuple) for line in lines):
        raise PuzzleError(f"{kind}_colors must hold a list of colour numbers for each {kind}")
    try:
        return tuple(tuple(map(_length, line)) for line in lines)
    except PuzzleError:
        raise PuzzleError(f"{kind}_colors must hold only places in the palette, from 1") from None


def _shade(value: object) -> str:
    if not isinstance(value, str) or (shade := colors.any_shade(value)) is None:
        raise PuzzleError(f"{excerpt(value)} is not a colour such as #cc0000")
    return shade


def _goal(goal: object, width: int, height: int, count: int) -> tuple[Grid | None, str]:
    if goal is None:
        return None, ""
    rows = goal if isinstance(goal, list | tuple) else [goal]
    cells = "".join("".join(map(str, row)) if isinstance(row, list) else str(row) for row in rows)
    key = colors.BLACK_AND_WHITE if count == 1 else {symbol: symbol for symbol in symbols_for(count)}
    return colors.goal_of(encodable(cells), key, width, height)


def _givens(fields: Mapping[str, Any], width: int, height: int) -> Grid | None:
    if (givens := fields.get("givens")) is not None:
        if not isinstance(givens, list | tuple) or not all(isinstance(row, str) for row in givens):
            raise PuzzleError("the givens must be a list of strings, one a row")
        return tuple(row.encode("ascii", "backslashreplace").decode() for row in givens)
    if not isinstance(content := fields.get("content"), list) or not content:
        return None
    if len(content) != width * height or not all(type(cell) is int and cell in _CONTENT for cell in content):
        raise PuzzleError(f'"content" must hold {width * height} cells, each 1 (filled), -1 (blank) or 0')
    cells = "".join(map(_CONTENT.__getitem__, content))
    return rows_of(cells, width)
