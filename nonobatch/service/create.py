"""New puzzles: from a drawing, or from a picture of a solved grid."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from nonobatch.batch.units import Settings
from nonobatch.causes import cause_of, warning
from nonobatch.creation import MAX_COLORS, MAX_SIDE, MIN_SIDE, ink, palette
from nonobatch.creation.adjusting import adjust, puzzle_of
from nonobatch.creation.framing import Frame, frame
from nonobatch.creation.preview import draw_preview
from nonobatch.editorial.board import warm_up
from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.editorial.grading import GRADES, rate
from nonobatch.errors import EngineError, InputError, bad_option
from nonobatch.folders import is_hidden
from nonobatch.formats.writing import write_puzzles
from nonobatch.kernels import COMPILING
from nonobatch.output import OutputFile, is_folder
from nonobatch.pages import require_opencv
from nonobatch.pages.images import ImageSource, about, on_white, open_upright
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.rendering.png import encode
from nonobatch.results.flaws import check_require
from nonobatch.service.inputs import (
    OnMessage,
    PathName,
    check_timeout,
    puzzle_file,
    tell,
    warner,
)
from nonobatch.text import counted

Point = tuple[float, float]
Size = int | tuple[int, int] | str

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif")
_PREVIEW = ".preview.png"
_NOTICEABLE = 0.05  # the share of cells changed that earns a warning


@dataclass(frozen=True, kw_only=True)
class Creation:
    """A puzzle that is proven unique, and how it came from its image."""

    puzzle: Puzzle  # its `goal` is the picture
    grade: str
    changed: tuple[tuple[int, int], ...]  # the row and column, from 0, of each pixel changed
    preview: bytes = field(repr=False)  # a PNG
    warnings: tuple[str, ...]
    path: Path | None = None  # these two are None if nothing was written
    preview_path: Path | None = None


def create(
    image: ImageSource,
    size: Size,
    output: PathName | None = None,
    *,
    colors: int = 1,
    require: str = "line",
    title: str | None = None,
    timeout: float = Settings.timeout,
    overwrite: bool = False,
    on_message: OnMessage | None = None,
) -> Creation:
    """Make a puzzle that has one solution, which the reasoning in `require` finds, from a path or bytes.

    `size` is the longer side, or `(width, height)`. `output` is a `"folder/"` or a puzzle file's name.
    """
    shape = _checked(size, colors, require, timeout)
    stem = "" if isinstance(image, bytes) else Path(image).stem
    opened = open_upright(image)
    files = None if output is None else _output_files(image, os.fspath(output), stem or "puzzle", overwrite)
    try:
        made = _make(frame(opened, shape), colors, require, timeout, on_message)
    except (InputError, OutOfTimeError) as error:
        raise InputError(about(image, cause_of(error))) from None
    if title is None:
        words = " ".join(re.sub("[_-]", " ", stem).split())
        title = words[:1].upper() + words[1:]
    made = replace(made, puzzle=replace(made.puzzle, title=title))
    for doubt in made.warnings:
        tell(on_message, warning(about(image, doubt)))
    if files is None:
        return made
    write_puzzles([made.puzzle], files[0], warn=warner(on_message))
    files[1].write_bytes(made.preview)
    return replace(made, path=Path(files[0].path), preview_path=Path(files[1].path))


def create_each(
    paths: Sequence[str], size: Size, output: str, *, colors: int, require: str, timeout: float, **rest: Any
) -> Iterator[Creation | InputError]:
    """Each image's puzzle, or why it has none. A fault in the options is raised before any work."""
    _checked(size, colors, require, timeout)
    images = [image for path in paths for image in (_images_in(path) if os.path.isdir(path) else [path])]
    if len(images) > 1:
        if _names_a_file(output):
            raise InputError(f"{output} is one file and there are several images; name a folder/ with -o")
        by_stem: dict[str, str] = {}
        for image in images:
            if (other := by_stem.setdefault(stem := Path(image).stem.casefold(), image)) != image:
                raise InputError(f"{other} and {image} would both be written as {stem}.non; rename one")
    for image in dict.fromkeys(images):
        try:
            yield create(image, size, output, colors=colors, require=require, timeout=timeout, **rest)
        except InputError as error:
            yield error


def _images_in(folder: str) -> list[str]:
    images = [
        str(file)
        for file in sorted(Path(folder).rglob("*"))
        if file.suffix.lower() in _IMAGE_SUFFIXES
        and not file.name.endswith(_PREVIEW)
        and not any(map(is_hidden, file.relative_to(folder).parts))
    ]
    if not images:
        raise InputError(f"{folder} holds no image")
    return images


def _checked(size: Size, colors: int, require: str, timeout: float) -> int | tuple[int, int]:
    """Check the options, and return the size as numbers."""
    check_timeout(timeout)
    check_require(require or "")
    if not (isinstance(colors, int) and 1 <= colors <= MAX_COLORS):
        raise bad_option(
            "--colors", f"is {colors}, but must be 1 to {MAX_COLORS}, not counting the background"
        )
    text = "x".join(map(str, size)) if isinstance(size, tuple | list) else str(size)
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX\u00d7]\s*(\d{1,9})\s*)?", text)):
        raise bad_option("--size", f"is '{text}', but must be like 30 (the longer side) or 20x15")
    sides = [int(side) for side in match.groups() if side]
    if not all(MIN_SIDE <= side <= MAX_SIDE for side in sides):
        raise bad_option("--size", f"is {text}, but create makes {MIN_SIDE} to {MAX_SIDE} cells a side")
    return sides[0] if len(sides) == 1 else (sides[0], sides[1])


def _names_a_file(output: str) -> bool:
    return not is_folder(output) and (bool(Path(output).suffix) or os.path.exists(output))


def _output_files(
    image: ImageSource, output: str, stem: str, overwrite: bool
) -> tuple[OutputFile, OutputFile]:
    if output == "-":
        raise InputError("create writes a puzzle and its preview, so -o must name a folder or a file")
    path = Path(output) if _names_a_file(output) else Path(output, f"{stem}.non")
    return _with_picture(image, path, _PREVIEW, overwrite)


def _with_picture(
    image: ImageSource, path: Path, suffix: str, overwrite: bool
) -> tuple[OutputFile, OutputFile]:
    """The puzzle's file, and that of the picture which goes beside it."""
    inputs = set() if isinstance(image, bytes) else {os.fspath(image)}
    is_default = path.name == f"{Path(next(iter(inputs), 'puzzle')).stem}.non"
    file = puzzle_file(path, overwrite, inputs, is_named=not is_default)
    return file, OutputFile(path.with_suffix(suffix), overwrite, inputs, is_named=False)


def _make(framed: Frame, colors: int, require: str, timeout: float, on_message: OnMessage | None) -> Creation:
    warm_up(lambda: tell(on_message, COMPILING))
    renderings = ink.renderings(framed) if colors == 1 else palette.renderings(framed, colors)
    rendering, picture = adjust(renderings, require, Clock(timeout))
    changed = tuple((row, column) for row, column in np.argwhere(picture != rendering.picture).tolist())
    used = np.union1d(picture, [0])  # a change may have taken a colour's last cell
    picture, shades = np.searchsorted(used, picture), [rendering.shades[value] for value in used]
    puzzle = puzzle_of(picture, shades)
    grade = rate(puzzle, puzzle.goal or (), Clock(math.inf)).grade  # as `verify` grades
    if GRADES.index(grade) > GRADES.index(require):
        raise EngineError(f"the puzzle was adjusted for {require} reasoning, but is graded {grade}")
    warnings = [f"{rendering.note}, since it would otherwise need many changes"] if rendering.note else []
    if puzzle.colors < colors:
        found = counted(puzzle.colors, "colour")
        warnings.append(f"it has {found}, not {colors}: no more stand apart at this size")
    if len(changed) > _NOTICEABLE * picture.size:
        warnings.append(f"{len(changed) / picture.size:.0%} of its cells were changed; look at the preview")
    preview = encode(draw_preview(framed, picture, shades, changed))
    return Creation(puzzle=puzzle, grade=grade, changed=changed, preview=preview, warnings=tuple(warnings))


@dataclass(frozen=True, kw_only=True)
class ScannedPuzzle:
    puzzle: Puzzle
    grid: Grid
    unsure: tuple[tuple[int, int], ...]  # rows and columns, from 0
    corners: tuple[Point, ...]  # in the upright image's pixels, clockwise from the top left
    level: int
    warnings: tuple[str, ...]
    overlay: bytes = field(repr=False)  # a PNG of how each cell was read
    path: Path | None = None  # these two are None if nothing was written
    overlay_path: Path | None = None


def scan(
    image: ImageSource,
    size: tuple[int, int],
    output: str | os.PathLike[str] | None = None,
    *,
    corners: Sequence[Point] | None = None,
    level: int | None = None,
    overwrite: bool = False,
) -> ScannedPuzzle:
    """Read a grid of this width and height from a path or bytes. With `output`, write it and its overlay."""
    require_opencv()

    from nonobatch.pages import picture

    pixels = on_white(open_upright(image))
    files = None if output is None else _with_picture(image, Path(output), ".overlay.png", overwrite)
    found = picture.scan(pixels, *size, corners=corners, level=level)
    scanned = ScannedPuzzle(
        puzzle=found.puzzle,
        grid=found.grid,
        unsure=tuple(found.unsure),
        corners=tuple(found.corners),
        level=found.level,
        warnings=tuple(found.warnings),
        overlay=encode(picture.draw_overlay(found)),
    )
    if files is None:
        return scanned
    write_puzzles([scanned.puzzle], files[0])
    files[1].write_bytes(scanned.overlay)
    return replace(scanned, path=Path(files[0].path), overlay_path=Path(files[1].path))
