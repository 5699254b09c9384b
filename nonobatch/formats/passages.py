"""Search the whole of a text that no reader claims. Data that prose outweighs is known by its shape."""

import html
import quopri
import re
from itertools import chain, groupby, pairwise

from nonobatch.errors import PuzzleError
from nonobatch.formats.document import CHUNK
from nonobatch.formats.found import Unopened, excerpt
from nonobatch.formats.leftovers import LINK
from nonobatch.formats.limits import MAX_SEARCHED
from nonobatch.formats.lookalikes import TAG, UNKNOWN_FORM, looks_like_a_puzzle, rows_in, spells_out_a_puzzle

_FEWEST, _FEWEST_IN_CODE = 8, 10  # numbers, as the clues of any 4x4 and 5x5 are
_DRAWING = re.compile(r"<svg\b(?:(?!</?svg\b).)*+</svg>", re.S)  # its coordinates are small numbers too
_ESCAPED_BREAK = re.compile(r'(?<!\\)\\++(?:[nr]|t(?=[0-9]))(?:",\s*+")?|":\s*+"')  # in a string of JSON
_DATA_ATTRIBUTE = re.compile(r'\s(?!width|height|border|cell[ps]|\w*span)\w++="++([^"a-z]*+|[-.xo]++)"')
# A block's length or a cell, but no part of a name, a negative number, a price or a time.
_NUMBER = r"(?<![\w=])(?<![ (\[]-)(?:[a-hk-rwy]?[1-9][0-9]?+[A-Za-z]?+|0(?!\.)|true|false)\b(?![.:]0)"
_MARKS = r"(?!\[|-9\]| \* [a-z])[^\w?^$%<]++"  # between clues; not in an index, a pattern or a product
_RUN = re.compile(rf"{_NUMBER}(?:{_MARKS}(?:[^\W\d]\w*+(?! - ){_MARKS}){{0,2}}?{_NUMBER}){{7,}}+")
_SHORT_FORM = re.compile(  # a link, clues as letters, or the cells of a 5x5 or more in one string
    rf"(?m)(?:{LINK})[0-9.]*+/|^(?:[A-I]++(?: [A-I]++){{2,}}+\n){{2}}|\b(?<!\.)(?=0*+1)(?=1*+0)[01]{{25,}}+\b"
)
_AROUND_ROWS = re.compile(r"^[> \t]*+(?:[+|=][-+|= \\]*+\n|[0-9]++ (?![0-9]))|^>[> ]*+|\\\\$", re.M)
_SPACED_PICTURE = re.compile(  # blank cells are spaces, so its rows differ in length
    r"(?m)^[][ |]*+([^][\s|=~^`'\"(){}/\\<>,;:0-9-])(?:\1|[][ |])*+(?:\n++[][ |]*+\1(?:\1|[][ |])*+$){2,}+"
)


def check_text(text: str, is_code: bool = False) -> None:
    """Raise unless the file that has this text may be skipped."""
    if data := puzzle_data_in(text[:MAX_SEARCHED], is_code):
        raise PuzzleError(UNKNOWN_FORM.replace("the file", f"the text at {excerpt(data)}"))
    if len(text) > MAX_SEARCHED:
        raise Unopened("the file is too long to search for a puzzle")


def puzzle_data_in(text: str, is_code: bool = False) -> str:
    """Some text that seems to be part of a puzzle, or ''. Code has tiny examples and tables of its own."""
    if "quoted-printable" in text.lower():  # a mail
        text = quopri.decodestring(text.encode(errors="replace")).decode(errors="replace")
    text = _ESCAPED_BREAK.sub("\n", _DRAWING.sub("", html.unescape(text).expandtabs(1))).replace('\\"', '"')
    if found := (not is_code and spells_out_a_puzzle(text)) or _SHORT_FORM.search(text):
        return " ".join(text[found.start() :][:200].split())
    bare = TAG.sub(lambda tag: f"\n{' '.join(_DATA_ATTRIBUTE.findall(tag[0]))}\n", text)
    drawn = _AROUND_ROWS.sub("", bare)  # without its ruling, row numbers and marks of quotation
    spaced = (found[0] for found in _SPACED_PICTURE.finditer(drawn))
    candidates = chain(
        (run for run in _RUN.findall(bare) if _are_clues(run, _FEWEST_IN_CODE if is_code else _FEWEST)),
        filter(None, (_picture(*rows) for _, rows in groupby(filter(None, rows_in(drawn)), len))),
        (
            each
            for each in spaced
            if len({*map(str.strip, each.split("\n"))} - {""}) > 2 and " " in each.strip()
        ),
        filter(looks_like_a_puzzle, (text[at : at + CHUNK] for at in range(0, len(text), CHUNK))),
    )
    return " ".join(next(candidates, "").split())


def _are_clues(run: str, fewest: int) -> bool:
    """Blocks must fit lines, so unlike dates, fees or pages, clues are small for their count, and recur."""
    numbers = list(map(int, re.findall("[0-9]{1,9}", run := run.replace("true", "1").replace("false", "0"))))
    is_small = sorted(numbers)[(count := len(numbers)) // 2] <= count / 4 + 1
    is_a_count = sum(b == a + 1 for a, b in pairwise(numbers)) > 0.6 * count
    is_wordy = len(set(re.findall(r"\b[^\W\d]{2,}", run))) > 2 + count / 4
    is_long = len(re.findall("[1-9][0-9.]*+", run)) >= fewest  # a section such as 3.1.2 counts once
    return is_small and is_long and len(set(numbers)) <= 0.6 * count and not (is_a_count or is_wordy)


def _picture(*rows: str) -> str:
    has_few_symbols = len(set(cells := "".join(rows))) <= max(3, min(8, len(cells) // 6))
    is_varied = len({row for row in rows if len(set(row)) > 1}) > 1 and "0." not in cells  # no fractions
    return "/".join(rows) if min(len(rows), len(rows[0])) >= 3 and has_few_symbols and is_varied else ""
