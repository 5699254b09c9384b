"""The rows that a PDF or a picture makes: its puzzles, its doubts, and its wrong answers."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from nonobatch.errors import PuzzleError
from nonobatch.pages import answers
from nonobatch.pages.files import Sheet, sheets
from nonobatch.pages.lattice import prepare
from nonobatch.pages.originals import Originals
from nonobatch.pages.perspective import Array, rectangle
from nonobatch.pages.printed import read_page
from nonobatch.puzzle import Puzzle

_LARGEST_EXAMPLE = 10  # cells a side
_FEWEST_STEPS = 3
_CROP_SIDE = 900  # pixels


class Seen(NamedTuple):
    name: str  # such as "page 3, top left"
    puzzle: Puzzle | None
    doubt: str
    place: dict[str, Any]  # from which `crop` finds it again


# `verify` reads a file again to number its flaws, and a magazine takes a minute.
_last_read: dict[tuple[bytes, Originals | None], list[Seen]] = {}


def read_file(data: bytes, originals: Originals | None = None) -> list[Seen]:
    """In the order of reading. If the file breaks off, the last row says so."""
    key = hashlib.blake2b(data).digest(), originals
    if (seen := _last_read.get(key)) is None:
        _last_read.clear()
        seen = _last_read[key] = _read(data, originals)
    return seen


def _read(data: bytes, originals: Originals | None) -> list[Seen]:
    seen: list[Seen] = []
    file = {"bytes": len(data), "hash": _digest(data)}
    try:
        for sheet in sheets(data):
            for corners, puzzle, doubt in _on_sheet(sheet, originals):
                place = {"page": sheet.number, "corners": corners.round().astype(int).tolist(), **file}
                seen.append(Seen(_name(sheet, corners), puzzle, doubt, place))
    except PuzzleError as error:
        if not seen:
            raise
        seen.append(Seen("the rest", None, str(error), {}))
    return _with_distinct_names(_without_illustrations(seen))


def _on_sheet(sheet: Sheet, originals: Originals | None) -> Iterator[tuple[Array, Puzzle | None, str]]:
    page = prepare(sheet.pixels)
    found = read_page(page, sheet.typed)
    yield from ((each.corners, each.puzzle, each.doubt) for each in found)
    if originals:
        solved = [each.grid.corners() for each in found if each.grid and each.puzzle and each.puzzle.goal]
        alone = [
            frame
            for frame in answers.frames(page.figures)
            if not any(each.covers(frame.mean(axis=0)) for each in found)
        ]
        for frame in solved + sorted(alone, key=lambda frame: (frame[0, 1] // 50, frame[0, 0])):
            if fault := answers.wrong_answer(page, frame, originals):
                yield frame, None, fault


def _name(sheet: Sheet, corners: Array) -> str:
    x, y = corners.mean(axis=0) / sheet.pixels.shape[1::-1]
    down, across = (
        ("top", "", "bottom")[int(y > 0.4) + int(y > 0.6)],
        ("left", "", "right")[int(x > 0.4) + int(x > 0.6)],
    )
    return f"page {sheet.number}, {f'{down} {across}'.strip() or 'middle'}"


def _with_distinct_names(seen: list[Seen]) -> list[Seen]:
    names = [each.name for each in seen]
    return [
        each._replace(name=f"{each.name} ({names[: index + 1].count(each.name)})")
        if names.count(each.name) > 1
        else each
        for index, each in enumerate(seen)
    ]


def _without_illustrations(seen: list[Seen]) -> list[Seen]:
    """A worked example shows one small puzzle at several stages. A solved grid among puzzles is an answer."""
    stages: dict[object, set[object]] = defaultdict(set)
    for puzzle in filter(None, (each.puzzle for each in seen)):
        if max(puzzle.width, puzzle.height) <= _LARGEST_EXAMPLE:
            stages[puzzle.rows, puzzle.columns].add(puzzle.givens or puzzle.goal)

    def is_example(puzzle: Puzzle | None) -> bool:
        steps = stages[puzzle.rows, puzzle.columns] if puzzle else set()
        return len(steps) >= _FEWEST_STEPS and puzzle is not None and bool(puzzle.givens or puzzle.goal)

    kept = [each for each in seen if not is_example(each.puzzle)]
    unsolved = [each for each in kept if not (each.puzzle and each.puzzle.goal)]
    return unsolved or kept or seen


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=6).hexdigest()


def crop(data: bytes, place: dict[str, Any]) -> bytes | None:
    """A JPEG of that part of the page, the right way up; or None if the file has changed since."""
    if place["hash"] != _digest(data):
        return None
    (sheet,) = sheets(data, place["page"])
    corners = np.array(place["corners"], "f4").reshape(4, 2)
    size = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1).clip(1, 2 * max(sheet.pixels.shape))
    margin = 0.05 * size.max()
    to_view = cv2.getPerspectiveTransform(corners, (rectangle(*size) + margin).astype("f4"))
    view = cv2.warpPerspective(
        sheet.pixels, to_view, (size + 2 * margin).astype(int).tolist(), borderValue=(200,) * 3
    )
    image = Image.fromarray(view)
    image.thumbnail((_CROP_SIDE, _CROP_SIDE))
    image.save(file := io.BytesIO(), "JPEG", quality=60)
    return file.getvalue()
