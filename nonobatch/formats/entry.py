"""What reading yields for each puzzle, readable or not."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from nonobatch.errors import PuzzleError
from nonobatch.puzzle import Puzzle


class Entry(NamedTuple):
    """One puzzle of a collection. If it could not be read, `puzzle` is None and `message` says why."""

    source: str  # the file as given
    name: str  # the title, else the number in the pack, else the file's stem
    puzzle: Puzzle | None
    message: str = ""  # with a puzzle: a warning, such as a goal that breaks the clues


class Details(NamedTuple):
    """What a file says about a puzzle besides its clues, under the names that `Puzzle` has for it."""

    title: str = ""
    author: str = ""
    copyright: str = ""
    metadata: Mapping[str, Any] = {}

    @classmethod
    def of(cls, puzzle: Puzzle) -> "Details":
        return cls(puzzle.title, puzzle.author, puzzle.copyright, puzzle.metadata)


class _Unreadable(Entry):
    """With no puzzle to hold them, the details are an attribute, and the tuple keeps its four fields."""

    details = Details()


def unreadable_entry(source: str, name: str, message: str, details: Details) -> Entry:
    if not any(details):
        return Entry(source, name, None, message)
    entry = _Unreadable(source, name, None, message)
    entry.details = details
    return entry


def details_of(entry: Entry) -> Puzzle | Details:
    return entry.puzzle or (entry.details if isinstance(entry, _Unreadable) else Details())


def named(entry: Entry) -> tuple[str, Puzzle]:
    """The puzzle with its name. One known only by its file's name takes that as its title."""
    if entry.puzzle is None:
        raise PuzzleError(entry.message)
    is_named_by_file = not entry.puzzle.title and not entry.name.isdigit() and entry.source != "-"
    return entry.name, replace(entry.puzzle, title=entry.name) if is_named_by_file else entry.puzzle
