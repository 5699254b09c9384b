"""Tell data from prose in the lines that a reader has no use for. Such data gets a row of its own."""

import re
from collections.abc import Iterator

from nonobatch.formats.clues import Lines
from nonobatch.formats.entry import Details
from nonobatch.formats.found import Found, excerpt
from nonobatch.text import counted

LEFTOVER = "leftover data"  # the row's name

LINK = r"\?nonogram(?:_[a-z]++)?/|(?<![0-9])[0-9]++x[0-9]++(?::|%3A)[0-9/%]"

_SHORTEST = 20  # characters that could be a puzzle
_DATA = re.compile(
    r"""
      \A(?![ \t]*+(?:[#%]|//))[\W_]*+(?:[0-9]{1,3}+[a-z]?+(?:[\W_]++|\Z))++\Z    # small numbers, as in a clue
    | \A[\s"',;|]*+(?=.*[.01x■□█])(?!\.\.\.\s*\Z)(?:[.#01xo*_■□█-][\s"',;|]*+){2,}+\Z    # a row of a picture
    | \A\s*+(?=\.++[a-z]++\.|[a-z]++\.\.[a-z])[.a-z]{5,}+\s*+\Z    # or of one in colours
    | \[\s*+\[\s*+[0-9] | [0-9]\s*+\|\s*+[0-9 ]*+\|\s*+[0-9]    # clues in JSON, or in a table's cell
    | [0-9](?:[0-9., ]*+/){4}[0-9] | (?-i:\A\s*+[A-I]++(?:[\s,;]++[A-I]++){2,}+\s*+\Z)    # or as letters
    | <(?:puzzle|clues|line|count|row)\b | \A\s*+\$[0-9]++\s*+\Z
    |"""
    + LINK,
    re.I | re.X,
)


def is_data(line: str) -> bool:
    return _DATA.search(line[:4096]) is not None or (not line.isascii() and _is_joined_to_utf16(line[:4096]))


def _is_joined_to_utf16(line: str) -> bool:
    """Plain lines of clues that were appended to a UTF-16 file read as one line of Chinese."""
    data = line.encode("utf-16-le", "replace")
    return data.isascii() and len(re.findall(rb"[0-9][\r\n]", data)) > 3


def leftover(text: str, line: int) -> Found:
    message = f"{excerpt(text)} is data that belongs to no puzzle, so it was not read"
    return Found(None, message, line, LEFTOVER)


def with_leftovers(founds: Iterator[Found]) -> Iterator[Found]:
    """One row at the end stands for all the unread keys of a file, so that its puzzles keep their numbers.

    Leftover data is credited to the author of the puzzles before it, if they have just one.
    """
    first, count = Found(None), 0
    authors: set[str] = set()
    for found in founds:
        if found.unread:
            first, count = first if count else found, count + 1
        if found.label != LEFTOVER and len(authors) < 2:
            authors.add((found.puzzle or found.details).author)
        elif found.label == LEFTOVER and len(authors) == 1:
            found = found._replace(details=Details(author=min(authors)))
        yield found
    if first.puzzle:
        others = f" (nor was such data beside {counted(count - 1, 'more puzzle')})" if count > 1 else ""
        problem = f"{excerpt(first.unread)} holds other clues or another picture, and was not read{others}"
        advice = "make it a puzzle of its own, or put it under `metadata`"
        yield Found(None, f"{problem}; {advice}", first.line, LEFTOVER, Details(author=first.puzzle.author))


def first_leftover(*unused: Lines) -> Iterator[Found]:
    """A row for the first of these lines that is data, or for data that several of them make up."""
    lines = sorted((line, text) for each in unused for text, line in zip(*each, strict=True) if text.strip())
    if found := next((leftover(text, line) for line, text in lines if is_data(text)), None):
        yield found
    elif len(joined := "\n".join(text for _, text in lines if text.lstrip()[0] not in "#%/")) > _SHORTEST:
        from nonobatch.formats.passages import puzzle_data_in  # slow to load

        yield from [leftover(data, 0)] if (data := puzzle_data_in(joined)) else []
