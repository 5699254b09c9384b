"""What a format's reader hands up, before the file's name is put to it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, ParamSpec

from nonobatch.causes import cause_of
from nonobatch.errors import PuzzleError
from nonobatch.formats.entry import Details
from nonobatch.puzzle import Puzzle

P = ParamSpec("P")


class Found(NamedTuple):
    puzzle: Puzzle | None
    message: str = ""  # why there is no puzzle, or a warning about it
    line: int = 0  # where the message points, from 1; 0 if nowhere
    label: str = ""  # what to call the puzzle if it has no title
    details: Details = Details()  # if there is no puzzle to hold them
    unread: str = ""  # a key beside the puzzle that holds other clues or another picture


class LineError(PuzzleError):
    """A fault on a known line of the file."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


class NotAPuzzle(PuzzleError):
    """The file is something else. In a folder or an archive it is skipped."""


class UnknownForm(NotAPuzzle):
    """No reader claims the file. It is skipped only if no part of its text looks like puzzle data."""


class Unopened(NotAPuzzle):
    """The file could hold a puzzle, and was not looked into. It is skipped, and `verify` fails."""


class OwnOutput(NotAPuzzle):
    """The file holds results or answers, such as nonobatch writes."""


def failure(error: PuzzleError, line: int = 0, details: Details = Details()) -> Found:
    own_line = error.line if isinstance(error, LineError) else 0
    return Found(None, cause_of(error), own_line or line, details=details)


def attempt(line: int, parse: Callable[P, Found], /, *args: P.args, **kwargs: P.kwargs) -> Found:
    """Parse the puzzle that starts on `line`, so that a fault in it costs no other puzzle."""
    try:
        return parse(*args, **kwargs)
    except PuzzleError as error:
        return failure(error, line)


def titled(title: str, founds: Iterator[Found]) -> Iterator[Found]:
    """If the reader gives up, its last row keeps the title."""
    try:
        yield from founds
    except PuzzleError as error:
        yield failure(error, 0, Details(title))


def excerpt(text: object) -> str:
    """A user's text, quoted and short enough for a message."""
    shown = str(text).strip()
    return repr(shown if len(shown) <= 40 else shown[:37] + "...")
