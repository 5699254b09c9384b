"""Search the whole of a text that no reader claims. Data that prose outweighs is known by its shape."""

import html
import re
from itertools import groupby, pairwise

from nonobatch.errors import PuzzleError
from nonobatch.formats.document import CHUNK
from nonobatch.formats.found import Unopened, excerpt
from nonobatch.formats.leftovers import LINK
from nonobatch.formats.limits import MAX_SEARCHED
from nonobatch.formats.lookalikes import TAG, UNKNOWN_FORM, looks_like_a_puzzle, rows_in, spells_out_a_puzzle

_DRAWING = re.compile(r"<svg\b(?:(?!</?svg\b).)*+</svg>", re.S)  # its coordinates are small numbers too
_BREAK_IN_A_STRING = re.compile(r'(?<!\\)\\++[nr]|":\s*+"')
_DATA_ATTRIBUTE = re.compile(r'\s(?!width|height|border|cell[ps]|\w*span)\w++="++([^"a-z]*+|[-.xo]++)"')
# A block's length or a cell, but no part of a name, a negative number, a fraction or a time.
_NUMBER = r"(?<![\w.](?<![0-9]\.))(?<![ (\[]-)(?:[0-9]{1,2}+[a-z]?+|true|false)\b(?![.:][0-9]++(?![0-9.]*+/))"
_MARKS = r"(?![\[(]|-9\])[^\w+?^$%<\\]++"  # between clues; not those of a formula, an index or a pattern
_NEXT_NUMBER = rf"(?:{_MARKS}(?:[^\W\d]\w*+(?! - ){_MARKS}){{0,2}}?{_NUMBER})"
_CLUE_END = re.compile(r"[\n\])}/|;]|(?<=[0-9] [0-9]),")
_SHORT_FORM = re.compile(  # a link, clues as letters, or the cells of a 5x5 or more in one string
    rf"(?:{LINK})[0-9.]*+/|\b(?:[A-I]++(?: [A-I]++){{2,}}+\s++){{2}}|\b(?<!\.)(?=0*+1)(?=1*+0)[01]{{25,}}+\b"
)
_SPACED_PICTURE = re.compile(  # blank cells are spaces, so its rows differ in length
    r"^[ \t|]*+([^\s|=~^`'\"()\[\]{}/\\<>,;:0-9-])(?:\1|[ \t|])*+(?:\n[ \t|]*+\1(?:\1|[ \t|])*+$){2,}+", re.M
)


def check_text(text: str, is_code: bool = False) -> None:
    """Raise unless the file that has this text may be skipped."""
    if data := puzzle_data_in(text[:MAX_SEARCHED], is_code):
        raise PuzzleError(UNKNOWN_FORM.replace("the file", f"the text at {excerpt(' '.join(data.split()))}"))
    if len(text) > MAX_SEARCHED:
        raise Unopened("the file is too long to search for a puzzle")


def puzzle_data_in(text: str, is_code: bool = False) -> str:
    """Some text that seems to be part of a puzzle, or ''. Code has tiny examples and tables of its own."""
    fewest = 14 if is_code else 8  # numbers, as in a usual 5x5 or any 4x4
    text = _DRAWING.sub("", text)
    plain = html.unescape(_BREAK_IN_A_STRING.sub("\n", text).replace('\\"', '"').replace("\\t", " "))
    if found := (not is_code and spells_out_a_puzzle(plain)) or _SHORT_FORM.search(plain):
        return plain[found.start() :][:200]
    bare = TAG.sub(lambda tag: f"\n{' '.join(_DATA_ATTRIBUTE.findall(tag[0]))}\n", plain)
    return (
        next(filter(_are_clues, re.findall(rf"{_NUMBER}{_NEXT_NUMBER}{{{fewest - 1},}}+", bare)), "")
        or next(filter(None, (_picture(*rows) for _, rows in groupby(filter(None, rows_in(bare)), len))), "")
        or next((m[0] for m in _SPACED_PICTURE.finditer(bare) if len(set(m[0].split("\n"))) > 2), "")
        or next(filter(looks_like_a_puzzle, (text[at : at + CHUNK] for at in range(0, len(text), CHUNK))), "")
    )


def _are_clues(run: str) -> bool:
    """Clues have few words among them, stand in lines, and are neither coordinates nor a count."""
    lines = [count for line in _CLUE_END.split(run) if (count := len(re.findall(_NUMBER, line)))]
    steps = {b - a for a, b in pairwise(map(int, re.findall(r"\b[0-9]++", run)))}
    is_a_count = len(steps) == 1 or min(steps, default=0) > 0
    are_pairs = set(lines[1:-1]) == {2} and len(re.findall(r"[\])]", run)) > 2
    return len(lines) > 2 and len(set(re.findall(r"\b[^\W\d]++", run))) <= 4 and not (is_a_count or are_pairs)


def _picture(*rows: str) -> str:
    has_few_symbols = min(len(rows), len(rows[0])) >= 3 >= len(set("".join(rows)))
    return "/".join(rows) if has_few_symbols and len({row for row in rows if len(set(row)) > 1}) > 1 else ""
