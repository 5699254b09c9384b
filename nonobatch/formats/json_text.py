"""JSON and JSON Lines files. A top-level list is cut into its objects, so that it streams too."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from nonobatch.errors import PuzzleError
from nonobatch.formats import json_form
from nonobatch.formats.clues import Lines
from nonobatch.formats.document import Document
from nonobatch.formats.found import Found, LineError, OwnOutput, UnknownForm, excerpt, failure
from nonobatch.formats.leftovers import first_leftover
from nonobatch.formats.limits import MAX_JSON_LISTS, MAX_TEXT, too_long
from nonobatch.formats.lookalikes import UNKNOWN_FORM, spells_out_a_puzzle
from nonobatch.formats.passages import puzzle_data_in

_NEWLINES = re.compile(r"\n+")
_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.?)*+"?|[{}]')
_CLUE_KEY = re.compile(r"""\b(?:rows?|ver)(?:[_ -]?(?:clues|hints))?["']?\s*:\s*\[\s*[\["0-9]""", re.I)
_COLUMN_CLUES = re.compile(r'"(?:col(?:umn)?s?|hor)(?:[_ -]?(?:clues|hints))?"\s*:\s*\[\s*\[\s*[\]0-9]', re.I)
_X_AND_Y = re.compile(r'"(?:clues|hints)"\s*:\s*\{\s*"[xy]"', re.I)
_COMMENT = re.compile(r"^[ \t]*(?:#|//|```).*", re.M)
# What a script puts between its literals, as in `const cat = {...};`.
_SCRIPT = re.compile(r"[;\s]*+(?:(?:export\s++)?(?:const|let|var)\s++\w++\s*+=)?")
_BETWEEN = " \t\n,[]"
# A string that is cut short matches too, or the search would be quadratic.
_STRING = re.compile(r'"(?:[^"\\\n]++|\\.?)*+"?')
_SIMPLE_PAIR = re.compile(rf'("[^"\\\n]++")\s*+:\s*+({_STRING.pattern}|[-0-9.]++)')


def read(document: Document) -> Iterator[Found]:
    _require_clues(document)
    has_a_title = document.start.lstrip()[:1].isalpha()
    for number, (line, text) in enumerate(_objects(document.chunks())):
        is_title = number == 0 and has_a_title and "[[" not in text and text[0] != "{"
        yield from first_leftover(Lines.of(text, line)) if is_title else _value(text, line)


def read_lines(document: Document) -> Iterator[Found]:
    _require_clues(document)
    for line, _, text in document.sections(_NEWLINES):
        if text is None:
            yield Found(None, too_long(), line)
        elif text.strip() and not _COMMENT.match(text):
            yield from _value(text, line)


def _require_clues(document: Document) -> None:
    """Raise unless the JSON names a list of clues, since most JSON in a folder is no puzzle."""
    text = document.start
    # A user's own list of puzzles may have a verdict and an id too.
    is_ours = '"cpu_seconds"' in text or not _CLUE_KEY.search(text)
    if not document.by_name and '"verdict"' in text and '"puzzle_id"' in text and is_ours:
        raise OwnOutput("the file holds results")
    is_meant = '"rows"' in text or names_clues(text) or (document.by_name and "{" in text)
    if not is_meant and (document.is_whole or not names_clues(document.peek_text())):
        raise UnknownForm('the JSON has no "rows" and "columns"')


def names_clues(text: str) -> bool:
    has_a_key = any(keys.search(text) for keys in (_CLUE_KEY, _COLUMN_CLUES, _X_AND_Y))
    return has_a_key or spells_out_a_puzzle(text) is not None


def _objects(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each outermost object with its line, and any other value that stands between them."""
    chunks = iter(chunks)
    text, line, start, position, depth, ended, unclosed = "", 1, 0, 0, 0, False, 0
    while not ended:
        pieces, wanted = [text[start:]], len(text) - position
        while wanted >= 0 and not (ended := (chunk := next(chunks, None)) is None):
            pieces.append(chunk or "")
            wanted -= len(pieces[-1])
        text, position, start = "".join(pieces), position - start, 0
        for token in _TOKEN.finditer(text, position):
            if token.end() == len(text) and not ended:
                position = token.start()  # it may go on in the next chunk
                break
            depth += (token[0] == "{") - (token[0] == "}" and depth > 0)
            if (token[0], depth) in (("{", 1), ("}", 0)):
                end = token.start() if depth else token.end()
                piece = text[start:end]
                unclosed += piece.count("[") - piece.count("]") if depth else 0
                yield from _trimmed(piece, line) if depth else [(line, piece)]
                line, start = line + piece.count("\n"), end
        else:
            position = len(text)
        if len(text) - start > MAX_TEXT:
            raise LineError(f"{too_long()}; the rest of the file was not read", line)
    rest = text[start:]
    yield from [(line, rest)] if depth else _trimmed(rest, line)
    if not depth and unclosed + rest.count("[") > rest.count("]"):
        raise LineError("the list never ends, so puzzles may be missing", line + rest.count("\n"))


def _trimmed(gap: str, line: int) -> Iterator[tuple[int, str]]:
    if (stray := (gap := _COMMENT.sub("", gap)).strip(_BETWEEN)) and not _SCRIPT.fullmatch(stray):
        yield line + gap.count("\n", 0, gap.index(stray)), stray


def loads(text: str) -> Any:
    """One JSON value, within the limits. The line of a fault counts from 1."""
    if len(text) > MAX_JSON_LISTS and text.count("[") + text.count("{") > MAX_JSON_LISTS:
        raise PuzzleError(f"one JSON value holds more than the limit of {MAX_JSON_LISTS} lists")
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise LineError(
            f"the JSON is malformed: {error.msg.removesuffix(' at').lower()}", error.lineno
        ) from None
    except PuzzleError:
        raise
    except (RecursionError, ValueError):
        raise PuzzleError("the JSON is nested too deeply or holds an enormous number") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if isinstance(value, float) and math.isnan(value):  # how pandas has a missing value
            value = None
        if fields.setdefault(key, value) != value:
            raise PuzzleError(f"the key {excerpt(key)} is given twice")
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _value(text: str, line: int) -> Iterator[Found]:
    try:
        value = loads(text.rstrip(", \t\n"))
    except PuzzleError as error:
        line += error.line - 1 if isinstance(error, LineError) else 0
        yield Found(None, str(error), line, details=json_form.details_in(_salvaged(text)))
        return
    for label, form in _forms(value):
        try:
            yield json_form.parse(form)._replace(line=line, label=label)
        except PuzzleError as error:
            is_unknown = isinstance(form, dict) and not json_form.names_clues(form) and _is_data(form)
            cause = PuzzleError(UNKNOWN_FORM) if is_unknown else error
            yield failure(cause, line, json_form.details_in(form))._replace(label=label)


def _salvaged(text: str) -> dict[str, Any]:
    """The texts and numbers of malformed JSON. A key with several values may be of several puzzles."""
    values = defaultdict(set)
    for pair in _SIMPLE_PAIR.finditer(text):
        with suppress(ValueError):
            values[json.loads(pair[1])].add(json.loads(pair[2]))
    return {"rows": None} | {key: found.pop() for key, found in values.items() if len(found) == 1}


def _is_data(value: Any) -> bool:
    return bool(_COLUMN_CLUES.search(text := json.dumps(value)) or puzzle_data_in(text))


def _forms(value: Any) -> list[tuple[str, Any]]:
    """The puzzle itself, or those that it wraps: `{"puzzles": [...]}` or `{"cat": {...}, ...}`."""
    if not isinstance(value, dict):
        return [("", value)]
    is_a_puzzle = json_form.has_clues(value)
    forms: list[tuple[str, Any]] = []
    others: list[tuple[str, Any]] = []  # data beside wrapped puzzles, which fails in a row of its own
    is_keyed = not is_a_puzzle and any(map(json_form.has_clues, value.values()))
    for key, inner in value.items():
        if is_a_puzzle and json_form.plain_key(key) in (*json_form.OUR_KEYS, "clues", "hints", "metadata"):
            continue
        if isinstance(inner, list) and any(map(json_form.has_clues, inner)):
            forms += [("", form) for form in inner]
        elif is_keyed and isinstance(inner, dict) and json_form.names_clues(inner):
            forms.append((key, inner))
        elif not is_a_puzzle and _is_data(inner):
            others.append((key, {key: inner}))
    return [("", value), *forms] if is_a_puzzle or not forms else forms + others
