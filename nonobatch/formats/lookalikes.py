"""Whether a text in no known form looks like puzzle data: mostly small numbers, or rows of a few symbols.

Whatever wraps such data (tags, keys, the names of facts) repeats itself, and prose and code do not.
So the data is weighed against the text's distinct words, with comments left out.
"""

import re
from collections import defaultdict

from nonobatch.formats.clues import CLUE_NAMES

KNOWN_FORMS = "docs/formats.md lists the forms that are read"
UNKNOWN_FORM = f"the file looks like puzzle data, in a form that is not read; {KNOWN_FORMS}"
NOT_TEXT = "the file is not text, nor in a binary format that nonobatch knows"
TAG = re.compile(r"<[/?a-z][^<>]*+>", re.I)

_FEWEST_NUMBERS = 6  # the clues of a 3x3
_WORDS_A_NUMBER = 8  # as in <line><block length="3" color="black"/></line>
_WRAPPING_WORDS = 12  # any more are names or prose
_NUMBERS_A_NAME = 3  # a table of records has about so many for each, and a puzzle far more
_FEWEST_ROWS = 3
_MOST_SYMBOLS = 6

_COMMENT = re.compile(
    r"<!--.*?(?:-->|\Z)|/\*.*?(?:\*/|\Z)|^[ \t]*+(?:#|%|//|;|--)+ *+(?:[^\W\d]{2}|[-=]{20})[^\n]*",
    re.S | re.M,
)
_TOKEN = re.compile(
    r"(?P<other>[0-9]{4}-[0-9]{2}\S*+|[0-9]++[/.][0-9]++[/.][0-9]{4}|[0-9]++(?::[0-9]{2})++"  # dates, times
    r"|[0-9]++(?:\.[0-9]++){2,}+|[0-9]++\.(?!0\b)[0-9]++)"  # versions and fractions
    r"|(?P<small>(?:[0-9]{1,2}|1[0-9]{2})(?:\.0|[a-z])?\b|true\b|false\b)"
    r"|(?P<large>[0-9]\w*+)|(?P<word>[^\W\d]\w*+)"
)
_QUOTED = re.compile(r""""([^"\n]*+)"|'([^'\n]*+)'""")
_ROW_BREAK = re.compile(r"[\n\[\](){}/]")
_BETWEEN_CELLS = dict.fromkeys(map(ord, " \t,;|\"'\ufe0f"))
_WHOLE_PICTURE = re.compile(r"\b(?=0*+1)(?=1*+0)[01]{15,}+\b|(?<![.#])(?=\.*+#)(?=#*+\.)[.#]{15,}+")
_WORD = re.compile(r"[^\W\d_]{2,}+")
# Two rows and two columns, or a picture of them: too few numbers to tell from others, except by their shape.
_TWO_CLUES = re.compile(
    r"[\[({]\s*+[\[({]\s*+([012]?)\s*+[\])}][\s,]*+[\[({]\s*+([012]?)\s*+[\])}][\s,]*+[\])}]"
)
_TWO_ROWS = re.compile(r"""\[\s*+(["'])(?=[^\]]{0,40}#)[.#]{2}\1\s*+,\s*+\1[.#]{2}\1[\s,]*+\]""")
_CLUES_AFTER = (  # in brackets, on the lines below, or in a sentence
    r"""(?:["']?\s*+[:=]\s*+\[\s*+(?:\[[\s\]0-9]|"[0-9][0-9 ,]*+")|:?[ \t]*+\n\s*+[0-9][0-9, ]*+\n"""
    r"|(?:[*_]*+:|(?: \w++){0,3}? are)[\s*_:]++(?:[0-9]{1,2}+[ ,;/|.-]{1,3}+){2}[0-9])"
)
_ROW_CLUES, _COLUMN_CLUES = (re.compile(name + _CLUES_AFTER, re.I) for name in CLUE_NAMES.values())


def spells_out_a_puzzle(text: str) -> re.Match[str] | None:
    """Where clues stand under both `rows` and `columns`, however much else there is."""
    return _COLUMN_CLUES.search(text) and _ROW_CLUES.search(text)


def rows_in(text: str) -> list[str]:
    """Each piece that could be a row of a picture, without what divides its cells."""
    return _ROW_BREAK.split(text.translate(_BETWEEN_CELLS))


def looks_like_a_puzzle(text: str) -> bool:
    text = _COMMENT.sub("", text)
    return _is_mostly_numbers(text.lower()) or _is_mostly_rows(text) or _is_two_by_two(text)


def _is_two_by_two(text: str) -> bool:
    totals = [int(first or 0) + int(second or 0) for first, second in _TWO_CLUES.findall(text)]
    has_the_shape = (len(totals) == 2 and totals[0] == totals[1] > 0) or _TWO_ROWS.search(text) is not None
    return has_the_shape and len(set(_WORD.findall(text))) <= _WRAPPING_WORDS


def _is_mostly_numbers(text: str) -> bool:
    tokens = defaultdict(list)
    for token in _TOKEN.finditer(text):
        tokens[token.lastgroup].append(token[0])
    small, words = len(tokens["small"]), tokens["word"]
    if small < _FEWEST_NUMBERS or len(words) > _WORDS_A_NUMBER * small:
        return False
    rest = len(set(words)) + 2 * (len(tokens["other"]) + len(tokens["large"]))
    return small > rest + _NUMBERS_A_NAME * max(0, rest - _WRAPPING_WORDS)


def _is_mostly_rows(text: str) -> bool:
    quoted = [first or second for first, second in _QUOTED.findall(text)]
    bare = rows_in(untagged := TAG.sub("\n", text))
    last_words = [line.split()[-1] for line in _ROW_BREAK.split(untagged) if line.strip()]
    cells = max(*map(_cells_in_rows, (quoted, bare, last_words)), sum(map(len, _WHOLE_PICTURE.findall(text))))
    return cells >= max(1, len(_WORD.findall(text)))


def _cells_in_rows(pieces: list[str]) -> int:
    """The size of the largest picture among pieces of one length."""
    by_length = defaultdict(list)
    for piece in pieces:
        if len(piece) >= 3 and len(set(piece)) <= min(len(piece) - 1, _MOST_SYMBOLS):
            by_length[len(piece)].append(piece)
    sizes = [0]
    for length, rows in by_length.items():
        symbols = set("".join(rows))
        drawn = [row for row in rows if len(set(row)) <= 2]
        if len(symbols) > _MOST_SYMBOLS:  # some are words of that length
            rows, symbols = drawn, set("".join(drawn))
        is_varied = len(set(rows)) > 1 and any(len(set(row)) > 1 for row in rows)
        has_few_symbols = len(symbols) <= min(_MOST_SYMBOLS, length * len(rows) // 4)
        if len(rows) >= _FEWEST_ROWS and is_varied and has_few_symbols:
            sizes.append(length * len(rows))
    return max(sizes)
