"""Clues under a heading for rows and one for columns, however punctuated.

That covers TOML, INI, YAML, MiniZinc data, literals in source code, and the files of picross-solver and
gnonograms. A line that starts with a word is a heading, and the lines up to the next are its body.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from nonobatch.errors import PuzzleError
from nonobatch.formats.clues import (
    CLUE_NAMES,
    Lines,
    are_plausible,
    fit,
    is_mistyped,
    parse_clue,
    parse_length,
    without_dashes,
    without_padding,
    without_spacers,
)
from nonobatch.formats.colors import BLACK_AND_WHITE, goal_of
from nonobatch.formats.document import Document
from nonobatch.formats.entry import Details
from nonobatch.formats.found import Found, LineError, attempt, excerpt
from nonobatch.formats.leftovers import first_leftover, is_data
from nonobatch.formats.limits import check_size
from nonobatch.formats.unread import GIVENS_KEY, givens_not_read
from nonobatch.puzzle import Clue, Puzzle

_BEFORE = r"""^[ \t\xa0#*\["'{-]*+(?:(?:const|var|let|val)[ \t]++)?"""
_AFTER = r"""(?![\w(-])(?![ \t]++[a-z]{2})[ \t\xa0\]"'*]*+[:=]?+"""
_HEADING = re.compile(
    rf"{_BEFORE}(?:(?P<rows>{CLUE_NAMES['rows']})|(?P<columns>{CLUE_NAMES['columns']})){_AFTER}", re.I
)
_WITH_CLUES = [
    re.compile(rf"{_BEFORE}{name}{_AFTER}(?:[^\w#]|array2d\([^\[]*+)*+[0-9]", re.I | re.M)
    for name in CLUE_NAMES.values()
]
_KEY = re.compile(r"""[\W_]*+([^\W\d]\w*+(?: grid| clues)?+)[ \t\xa0\]"']*+[:=]?+\s*+(.*)""", re.I)
_COMMENT = re.compile(
    r"(?:^[ \t]*+(?:#(?![#.])|;(?=.*[a-z]))|(?<=\s)#(?= *[a-z])|(?<!\S)(?:%|//|```)).*", re.I
)
_SCALAR = re.compile(r"""[ \t\xa0"']*+([0-9]{1,9})[ \t\xa0,;"']*+""")
_ARRAY2D = re.compile(r"\s*+array2d\s*+\([^\[]*+\[([^\]]*+)\][\s);]*+", re.I)
_INNERMOST = re.compile(r"[\[({]([^\[\](){}]*+)[\])}]")
_LIST_MARK = re.compile(r"^[ \t]*+-(?=[ \t]++\S)")
_CELLS = re.compile(r"\[\s*[\[({]\s*[0-9]|(?=[?.]*+#|[?#]*+\.)(?=[.#]*+\?)[.#?]{3}")
_QUOTES = dict.fromkeys(map(ord, "\"'"), " ")

_SIDES = {"width": "columns", "x": "columns", "height": "rows", "y": "rows"}
_TITLES = ("grid", "title", "name")
_GOALS = ("solution", "solution grid", "goal")
_PROGRESS = ("working grid", "saved")  # a player's, which is no part of the puzzle
_GNONOGRAMS_NOTES = 5  # lines
_GNONOGRAMS_CELLS = {"1": ".", "2": "#"}


class _Section(NamedTuple):
    key: str
    texts: list[str]  # the rest of the heading's line, and then its body
    line: int

    @property
    def lines(self) -> Lines:
        return Lines(self.texts, range(self.line, self.line + len(self.texts)))

    @property
    def scalar(self) -> int | None:
        """The number, if the heading's line holds just that."""
        return int(match[1]) if (match := _SCALAR.fullmatch(self.texts[0])) else None


@dataclass
class _Draft:
    """One puzzle's sections."""

    line: int
    title: str = ""
    clues: dict[str, _Section] = field(default_factory=dict)
    sizes: list[tuple[str, int]] = field(default_factory=list)
    goal: str = ""
    has_cell_patterns: bool = False
    givens_key: str = ""
    unused: list[Lines] = field(default_factory=list)


def has_both(text: str) -> bool:
    return all(heading.search(text) for heading in _WITH_CLUES)


def read(document: Document) -> Iterator[Found]:
    draft = _Draft(1)
    for section in _sections(document.text()):
        if _starts_another(draft, section):
            yield from _finish(draft)
            draft = _Draft(section.line)
        _take(draft, section)
    yield from _finish(draft)


def _sections(text: str) -> list[_Section]:
    sections = [_Section("", [""], 0)]
    for number, line in enumerate(text.split("\n"), 1):
        if heading := _HEADING.match(line):
            rest = _COMMENT.sub("", line[heading.end() :])
            sections.append(_Section(str(heading.lastgroup), [rest], number))
            continue
        bare = _COMMENT.sub("", line)
        is_a_note = sections[-1].key == "description" and not sections[-1].texts[0]
        if is_a_note and not line.lstrip().startswith("["):
            sections[-1].texts.append(line)  # gnonograms' name, author, date and score
            continue
        # A line of more digits than letters is a clue, however mistyped.
        is_wordy = sum(map(str.isalpha, bare)) > sum(map(str.isdigit, bare)) and not is_mistyped(bare)
        if is_wordy or re.match(r"\s*[a-z]\s*[=:]", bare, re.I):
            key = None if is_data(bare) and not re.search("[=:]", bare) else _KEY.match(bare)
            if key:
                sections.append(_Section(key[1].lower(), [key[2]], number))
                continue
        sections[-1].texts.append("#" if line.strip() and not bare.strip() else bare)
    return sections


def _is_a_size(section: _Section) -> bool:
    """As in `rows = 3;`."""
    return section.scalar is not None and not any(map(is_data, section.texts[1:]))


def _starts_another(draft: _Draft, section: _Section) -> bool:
    if section.key in draft.clues and not _is_a_size(section):
        return True
    if len(draft.clues) < 2:
        return False
    if section.key in _TITLES:
        return section.key == "grid" or bool(draft.title)
    side = _SIDES.get(section.key, section.key)
    return section.key in ("description", "dimensions") or any(side == stated for stated, _ in draft.sizes)


def _take(draft: _Draft, section: _Section) -> None:
    key, texts, _ = section
    if key in CLUE_NAMES or key in _SIDES:
        if section.scalar is not None and (key in _SIDES or _is_a_size(section)):
            draft.sizes.append((_SIDES.get(key, key), section.scalar))
        elif key in CLUE_NAMES:
            draft.clues[key] = section
            return
    elif key == "dimensions" and len(sizes := re.findall("[0-9]{1,9}", " ".join(texts[1:]))) == 2:
        draft.sizes += zip(CLUE_NAMES, map(int, sizes), strict=True)
        return
    elif key in _GOALS and not draft.goal:
        draft.goal = re.sub(r"""[\s,;"'\[\]|]""", "", "".join(texts))
        return
    elif key == "description" and not texts[0]:
        draft.title = next(filter(str.strip, texts), "").strip()
        notes = section.lines
        draft.unused.append(notes.pick(notes.filled()[_GNONOGRAMS_NOTES:]))
        return
    elif key in _PROGRESS:
        return
    elif key in _TITLES:
        draft.title = draft.title or texts[0].strip(" \t\"',;")
        draft.unused.append(section.lines.cut(1))
        return
    if GIVENS_KEY.search(key) and _CELLS.search(" ".join(texts)):
        draft.givens_key = key
    draft.has_cell_patterns |= key == "maxlen"
    # One number after a key is a setting, and a version or a size such as `5, 3` is no clue either.
    is_a_setting = len(re.findall("[0-9]+", texts[0])) < 4 and not re.search(r"/|\[\s*\[", texts[0])
    draft.unused.append(section.lines.cut(is_a_setting))


def _finish(draft: _Draft) -> Iterator[Found]:
    found = attempt(draft.line, _puzzle, draft)
    strays = list(first_leftover(*draft.unused))
    if found.puzzle is None:
        yield found._replace(details=Details(draft.title))
    elif strays and not are_plausible(found.puzzle.rows, found.puzzle.columns):
        yield strays[0]._replace(label="", details=Details(draft.title))  # it is likely one of the clues
    else:
        yield from (found, *strays)


def _puzzle(draft: _Draft) -> Found:
    for key in CLUE_NAMES:
        if key not in draft.clues:
            raise PuzzleError(f"there are no clues under a heading for {key}")
    if draft.givens_key:
        raise PuzzleError(givens_not_read(draft.givens_key))
    sizes = dict(draft.sizes)
    lists = {key: draft.clues[key].lines.where(lambda text: text != "#") for key in CLUE_NAMES}
    unsized = [key for key in lists if key not in sizes and not _is_nested(lists[key])]
    lists |= zip(unsized, without_spacers(*(lists[key] for key in unsized)), strict=True)
    rows, columns = (_clues(lines, key, sizes.get(key), draft) for key, lines in lists.items())
    check_size(len(columns), len(rows))
    for key, size in draft.sizes:
        if size != (count := len(rows if key == "rows" else columns)):
            raise LineError(f"the file states {size} {key}, but has clues for {count}", draft.clues[key].line)
    goal, warning = None, ""
    if len(draft.goal) > len(rows) * len(columns):
        raise PuzzleError(f"the solution has more cells than the {len(columns)}x{len(rows)} grid")
    if draft.goal:
        key_of_cells = _GNONOGRAMS_CELLS if "2" in draft.goal else BLACK_AND_WHITE
        goal, warning = goal_of(draft.goal, key_of_cells, len(columns), len(rows))
    return Found(Puzzle(tuple(rows), tuple(columns), goal=goal, title=draft.title), warning)


def _clues(lines: Lines, key: str, size: int | None, draft: _Draft) -> Sequence[Clue]:
    text = "\n".join(lines.texts)
    try:
        if array := _ARRAY2D.fullmatch(text):
            numbers = array[1].replace(",", " ").split()
            if not size or not numbers or len(numbers) % size:
                raise PuzzleError(f"{len(numbers)} numbers do not fill the stated number of {key}")
            each = len(numbers) // size
            return _padded([numbers[start : start + each] for start in range(0, len(numbers), each)], draft)
        if "[|" in text:
            rows = [re.findall(r"[^\s,;\[\]]+", row) for row in text.split("|")]
            return _padded([row for row in rows if row], draft)
        if _INNERMOST.search(text):
            return _in_brackets(text)
    except PuzzleError as error:
        raise LineError(f"under {key}: {error}", draft.clues[key].line) from None
    return _in_nested_lists(lines) if _is_nested(lines) else _one_a_line(lines, size, key)


def _padded(rows: list[list[str]], draft: _Draft) -> list[Clue]:
    """A MiniZinc matrix: block lengths, or cell patterns such as 1,1,0,1 for `2 1`, padded with 0 or -1."""
    if len(set(map(len, rows))) > 1:
        raise PuzzleError("the lines of the matrix differ in length")
    values = {value for row in rows for value in row}
    lines = [[parse_length(value) for value in row if value != "-1"] for row in rows]
    if draft.has_cell_patterns and values <= {"-1", "0", "1"}:
        return [tuple(len(list(run)) for filled, run in groupby(line) if filled) for line in lines]
    if "-1" in values and values <= {"-1", "0", "1"}:
        raise PuzzleError("it is unclear whether these are block lengths or cells; cells need a `maxlen`")
    return list(map(without_padding, lines))


def _in_brackets(text: str) -> list[Clue]:
    lists = _INNERMOST.findall(text)
    if stray := re.search(r"""[^\s\[\](){},;"'-]+""", _INNERMOST.sub("", text)):
        raise PuzzleError(f"{excerpt(stray[0])} is outside the brackets of any clue")
    if len(lists) == 1 and re.search("[\"']", lists[0]):  # one list of strings
        lists = re.findall(r"""["']([^"']*)["']""", lists[0]) if _is_all_quoted(lists[0]) else lists
    elif len(lists) == 1 and len(re.findall(r"[\[({]", text)) == 1 and len(parse_clue(lists[0])) > 1:
        raise PuzzleError("nothing divides one line's clue from the next: give each its own brackets")
    return [parse_clue(clue.translate(_QUOTES)) for clue in lists]


def _is_all_quoted(text: str) -> bool:
    return not re.sub(r"""["'][^"']*["']""", "", text).strip(", \t\n")


def _one_a_line(lines: Lines, size: int | None, key: str) -> Sequence[Clue]:
    texts = [_LIST_MARK.sub("", text).translate(_QUOTES).strip(" \t\xa0[](){}") for text in lines.texts]
    texts[0] = texts[0].removeprefix("|")  # opens a block of text in YAML
    lines = Lines(texts, lines.numbers).where(lambda text: not re.fullmatch("[-=]{3,}", text))
    lines = without_dashes(lines, size) if size else lines
    if not (filled := lines.filled()):
        raise LineError(f"there are no clues under the heading for {key}", lines.numbers[0])
    if len(filled) == 1:
        text = lines.texts[filled[0]].strip(";")
        divider = next((char for char in "|/;" if char in text), "," if filled == [0] and size != 1 else "\n")
        clues = text.split(divider)
        return Lines(clues, [lines.numbers[filled[0]]] * len(clues)).clues()
    if size is not None and len(filled) < size:
        with suppress(LineError):
            fitted, doubt = fit(lines.cut(filled[0] > 0), size, key, 0)
            if doubt is None:
                return fitted.clues()
    gaps = [below - above for above, below in pairwise(filled)]
    clues_only = lines.pick(filled).clues()
    # Blank lines are only spacing if they are evenly placed, or if the file writes 0 for an empty clue.
    if size is None and len(set(gaps)) > 1 and () not in clues_only:
        line = lines.numbers[filled[gaps.index(max(gaps))] + 1]
        raise LineError("a blank line may be spacing or an empty clue: remove it, or write 0", line)
    return clues_only


def _is_nested(lines: Lines) -> bool:
    return re.search(r"^([ \t]*+)-(?:[ \t]*+\n\1)?[ \t]++-[ \t]", "\n".join(lines.texts), re.M) is not None


def _in_nested_lists(lines: Lines) -> Sequence[Clue]:
    """YAML's block style, where `- - 3` or `-` opens a clue and `- 1` carries it on."""
    texts: list[str] = []
    numbers: list[int] = []
    for text, number in zip(*lines.tidy(), strict=True):
        if re.match(r"\s*-(\s+-\s|\s*$)", text) or not texts:
            texts.append("")
            numbers.append(number)
        texts[-1] += " " + text.lstrip("- \t")
    return Lines(texts, numbers).clues()
