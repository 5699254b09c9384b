"""Write puzzles to a file, whole or not at all, in a format that can hold them."""

import json
import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from nonobatch.errors import InputError, PuzzleError
from nonobatch.formats import non, sized, tournament
from nonobatch.formats.json_form import to_json
from nonobatch.puzzle import Puzzle

STDOUT = "-"


class Writer(NamedTuple):
    extension: str
    dumps: Callable[[Puzzle, int], str]  # the puzzle and its number
    holds_many: bool = False
    holds_colors: bool = False
    holds_givens: bool = False
    opening: str = ""
    between: str = ""
    closing: str = ""


def _json(puzzle: Puzzle, _: int) -> str:
    return json.dumps(to_json(puzzle), ensure_ascii=False, separators=(",", ":")) + "\n"


WRITERS = {
    "non": Writer("non", lambda puzzle, _: non.dumps(puzzle), holds_colors=True),
    "nonpack": Writer("nonpack", lambda puzzle, _: non.dumps(puzzle), True, True, between="====\n"),
    "json": Writer("json", _json, True, True, True, "[\n", ",", "]\n"),
    "jsonl": Writer("jsonl", _json, True, True, True),
    "nin": Writer("nin", lambda puzzle, _: sized.dumps_nin(puzzle)),
    "tournament": Writer("txt", tournament.dumps, holds_many=True),
    "riscos": Writer("riscos", lambda puzzle, _: sized.dumps_riscos(puzzle)),
    "riscos-picture": Writer("riscos", lambda puzzle, _: sized.dumps_riscos_picture(puzzle)),
}


def write_puzzles(
    puzzles: Iterable[Puzzle], path: str | os.PathLike[str], *, format: str | None = None
) -> None:
    """Write the puzzles to one file, which is replaced only once all are written."""
    path = os.fspath(path)
    format = format or path.rpartition(".")[2].lower()
    if format not in WRITERS:
        raise InputError(f"{format!r} is not an output format; choose from {', '.join(WRITERS)}")
    writer = WRITERS[format]
    with open(path + ".tmp", "w", encoding="utf-8") as file:
        file.write(writer.opening)
        for number, puzzle in enumerate(puzzles, 1):
            if (puzzle.colors > 1 and not writer.holds_colors) or (puzzle.givens and not writer.holds_givens):
                raise PuzzleError(f"{format} cannot hold this puzzle's colours or given cells; use json")
            file.write(writer.between * (number > 1) + writer.dumps(puzzle, number))
        file.write(writer.closing)
    os.replace(path + ".tmp", path)
