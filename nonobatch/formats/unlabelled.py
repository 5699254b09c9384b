"""Clues with no labels, in numbers or letters. Several layouts may fit the numbers, so each is tried.

A layout explains a file if it uses every line, each clue fits, and rows and columns have one total.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from nonobatch.causes import Cause, prefixed
from nonobatch.errors import PuzzleError
from nonobatch.formats.clues import (
    PADDING,
    Lines,
    are_plausible,
    are_roomy,
    is_mistyped,
    parse_length,
    total,
    without_counts,
    without_dashes,
    without_spacers,
    words_of,
)
from nonobatch.formats.document import Document
from nonobatch.formats.found import Found, attempt, titled
from nonobatch.formats.leftovers import first_leftover, is_data
from nonobatch.formats.lookalikes import KNOWN_FORMS
from nonobatch.puzzle import MAX_SIDE, Clue, Puzzle

COUNTED = "each line opening with its number of blocks"

Clues = Sequence[Clue]
Pairs = Sequence[tuple[Clues, Clues]]  # the first and the second list of each puzzle

_TITLE_LINES = 10
_DIVIDER = re.compile(rf"[{PADDING}]*+([^\w\s?,;\"])\1*+[{PADDING}]*+")
_LETTERS = re.compile(r'(?=.*[A-Za-z])(?:[A-Z0 \t,;"\xa0]++|[a-z0 \t,;"\xa0]++)')
_USUAL_BLOCK = 5  # clues in letters average at most this, where English words average about 12


def body_of(text: str) -> tuple[str, Lines, Lines]:
    """The title, the lines from the first of numbers alone on, and the lines above those."""
    lines = Lines.of(text)
    for place, line in enumerate(lines.texts[:_TITLE_LINES]):
        is_a_typo = is_mistyped(line) and len(line.strip(PADDING)) > 2  # a lone O may be a title
        if is_a_typo or (line.strip(PADDING) and not line.strip(PADDING + "0123456789")):
            titles = (text.strip(PADDING + "#") for text in lines.texts[:place] if not is_data(text))
            return next(filter(None, titles), ""), lines.cut(place), lines.cut(0, place)
    return "", lines.cut(next(iter(lines.filled()), 0)), lines.cut(0, 0)


def read(document: Document) -> Iterator[Found]:
    """Rows, a blank line and columns, or any other layout that alone explains the file."""
    title, lines, above = body_of(document.text())
    yield from titled(title, the_only_one(readings(lines), lines, title, document.columns_first))
    yield from first_leftover(above)


def readings(lines: Lines) -> dict[str, Pairs]:
    """Each layout that explains the lines, except two sizes and plain clues, which have their own readers."""
    found: dict[str, Pairs] = {}
    for name, layout in _LAYOUTS.items():
        with suppress(PuzzleError):
            for reading in layout(lines):
                has_sizes = all(0 < len(clues) <= MAX_SIDE for pair in reading for clues in pair)
                if has_sizes and all(are_plausible(*pair) for pair in reading):
                    found.setdefault(name, reading)
    return found


def the_only_one(found: dict[str, Pairs], lines: Lines, title: str, columns_first: bool) -> Iterator[Found]:
    if not found:
        raise PuzzleError(_why_none(lines))
    if len(found) > 1:
        raise ambiguity(list(found))
    (reading,) = found.values()
    for first, second in reading:
        rows, columns = (second, first) if columns_first else (first, second)
        yield Found(Puzzle(tuple(rows), tuple(columns), title=title))


def ambiguity(layouts: list[str]) -> PuzzleError:
    problem = f"the numbers make different puzzles when read as {' and as '.join(layouts)}; "
    advice = "put `rows` and `columns` above the two lists, or name the format with {--format}"
    return PuzzleError(prefixed(problem, Cause("unclear_layout", advice)))


def _at_blank_lines(lines: Lines) -> list[Lines]:
    """The parts between blank lines. In a double-spaced file, only wider gaps divide parts."""
    filled = lines.filled()
    gaps = [below - above for above, below in pairwise(filled)]
    spacing = min(gaps, default=1) if len(gaps) > 1 else 1
    cuts = [0, *(place for place, gap in enumerate(gaps, 1) if gap > spacing), len(filled)]
    return [lines.pick(filled[start:end]) for start, end in pairwise(cuts)]


def _lists(lines: Lines) -> list[Clues]:
    """The clues, cut at blank lines and at the only line that has just a symbol. Nothing, if neither cuts."""
    if all(text[:1].isdigit() for text in lines.texts):  # the usual case, at once
        return []
    parts = _at_blank_lines(lines)
    marks = [place for place, text in enumerate(lines.texts) if _DIVIDER.fullmatch(text)]
    dividers = [place for place in marks if lines.texts[place].strip(PADDING) != "-"]
    if not dividers and len(parts) == 1:  # beside any other divider, a dash is an empty clue or spacing
        dividers = marks
    if len(dividers) == 1:
        sides = lines.cut(0, dividers[0]), lines.cut(dividers[0] + 1)
        parts = [part for side in sides for part in _at_blank_lines(side) if part.texts]
    return [part.clues() for part in without_spacers(*parts)] if len(parts) > 1 else []


def _without_sizes(lines: Lines) -> Iterator[Pairs]:
    lists = _lists(lines)
    # With more lists, blank lines may be the empty clues of one puzzle, unless its totals rule that out.
    if len(lists) == 2 or (lists and len(lists) % 2 == 0 and not _have_a_middle(lists)):
        yield list(zip(lists[::2], lists[1::2], strict=True))


def _have_a_middle(lists: list[Clues]) -> bool:
    totals = list(map(total, lists))
    return any(2 * sum(totals[:cut]) == sum(totals) for cut in range(1, min(len(totals), MAX_SIDE)))


def _without_counts(*lists: Clues) -> Iterator[Pairs]:
    if len(lists) == 2 and any(map(any, lists)) and (blocks := without_counts(*lists)):
        yield [blocks]


def _square(lines: Lines) -> Iterator[Pairs]:
    if (words := words_of(lines.texts[0])) and len(words) == 1:
        side = parse_length(words[0])
        filled = (lines := without_dashes(lines, 2 * side + 1)).filled()
        if len(filled) == 2 * side + 1:
            clues = lines.pick(filled[1:]).clues()
            yield [(clues[:side], clues[side:])]


def _counted(lines: Lines) -> Iterator[Pairs]:
    lines = lines.tidy()
    for header in (1, 2):
        sizes = [parse_length(word) for text in lines.texts[:header] for word in words_of(text)]
        if len(sizes) == 2 and len(lines.texts) == header + sum(sizes):
            clues = lines.cut(header).clues()
            for size in sizes:
                yield from _without_counts(clues[:size], clues[size:])


_LAYOUTS = {
    "two lists with a blank line between them": _without_sizes,
    f"two lists, {COUNTED}": lambda lines: _without_counts(*_lists(lines)),
    "one size and a square's clues": _square,
    f"two sizes and clues, {COUNTED}": _counted,
}


def _why_none(lines: Lines) -> str:
    lists = _lists(lines)
    if len(lists) == 2 and total(lists[0]) != total(lists[1]):
        return (
            f"the two lists total {total(lists[0])} and {total(lists[1])}, "
            "so they may not be rows and columns; if they are, put `rows` and `columns` above them"
        )
    if len(lists) > 2 and _have_a_middle(lists):
        return (
            "it is unclear which blank lines are empty clues, and which divide lists: "
            "write 0 for an empty clue, and put `rows` and `columns` above the lists"
        )
    return f"the file holds lines of numbers, but no size or header says which are rows; {KNOWN_FORMS}"


def looks_like_letters(text: str) -> bool:
    lines = [line for line in text.split("\n", 40)[:40] if line.strip()]
    lists = [clues for line in lines if (clues := _lettered_clues(line))]
    if any(are_plausible(*pair) and len(pair[0]) > 1 for pair in pairwise(lists)):
        return True
    likely = [clues for clues in lists if _has_short_blocks(clues)]
    return 2 * len(likely) > len(lines) and sum(map(len, likely)) >= 5


def read_letters(document: Document) -> Iterator[Found]:
    """Rosetta Code's: A is 1, and a word is a clue. A line of rows is followed by a line of columns."""
    lines = Lines.of(document.text())
    lists = {place: clues for place, text in enumerate(lines.texts) if (clues := _lettered_clues(text))}
    places = list(lists)
    while places:
        place = places.pop(0)
        first, second = lists[place], lists[places[0]] if places else []
        is_adjacent = bool(places) and places[0] == place + 1
        if second and (are_plausible(first, second) or (is_adjacent and are_roomy(first, second))):
            places.pop(0)
            rows, columns = (second, first) if document.columns_first else (first, second)
            yield attempt(place + 1, _puzzle, rows, columns)
        elif _has_short_blocks(first) or len(first) > 4:  # anything else is a title
            if is_adjacent:
                places.pop(0)
            yield Found(None, "these letters and the next line's do not fit each other as clues", place + 1)
    yield from first_leftover(lines.pick([place for place in range(len(lines.texts)) if place not in lists]))


def _puzzle(rows: list[Clue], columns: list[Clue]) -> Found:
    return Found(Puzzle(tuple(rows), tuple(columns)))


def _lettered_clues(line: str) -> list[Clue]:
    if not _LETTERS.fullmatch(line):
        return []
    words = re.findall("[a-z0]+", line.lower())
    return [tuple(ord(letter) - ord("a") + 1 for letter in word if letter.isalpha()) for word in words]


def _has_short_blocks(clues: list[Clue]) -> bool:
    return sum(map(sum, clues)) <= _USUAL_BLOCK * sum(map(len, clues))
