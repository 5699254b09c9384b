"""What reading yields for each puzzle, readable or not."""

from typing import NamedTuple

from nonobatch.puzzle import Puzzle


class Entry(NamedTuple):
    """One puzzle of a collection. If it could not be read, `puzzle` is None and `message` says why."""

    source: str  # the file as given
    name: str  # the title, else the number in the pack, else the file's stem
    puzzle: Puzzle | None
    message: str = ""  # with a puzzle: a warning, such as a goal that breaks the clues
