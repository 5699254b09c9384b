"""Puzzles and their answers as SVG, PNG or PDF. Each format's library loads only when it is asked for."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nonobatch.batch.chunks import FIRST_TRY
from nonobatch.batch.intake import open_entries
from nonobatch.batch.units import Settings
from nonobatch.causes import Cause, cause_of, prefixed, warning, warnings_among
from nonobatch.errors import InputError
from nonobatch.formats import Entry
from nonobatch.formats.reading import Reading
from nonobatch.formats.writing import file_name
from nonobatch.output import OutputFile, earlier_output, suffix_of, write_folder
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.rendering import DEFAULT_CELL, SMALLEST_RULED_CELL
from nonobatch.rendering.answers import Answer, find_answer
from nonobatch.results.completion import warn_of_unfinished_runs
from nonobatch.service.inputs import (
    OnePuzzle,
    OnMessage,
    PathName,
    as_entry,
    check_timeout,
    input_paths,
    load_solver,
    one_entry,
    tell,
)
from nonobatch.text import counted

_KINDS = ("svg", "png", "pdf")

_Warn = Callable[[str], None]


@dataclass(frozen=True, kw_only=True)
class Rendering:
    """The bytes of a picture or a booklet, and whatever in it was left out or should not go to print."""

    data: bytes = field(repr=False)  # empty if a folder was written
    format: str  # svg, png or pdf
    warnings: tuple[str, ...]
    files: tuple[Path, ...] = field(default=(), repr=False)  # those written into a folder


def render(
    puzzles: OnePuzzle | Iterable[PathName] | Iterable[Puzzle | Entry],
    output: PathName | None = None,
    *,
    to: str | None = None,
    solution: bool = False,
    scale: int = DEFAULT_CELL,
    clues: bool = True,
    titles: bool = True,
    paper: str = "a4",
    font: PathName | None = None,
    timeout: float = Settings.timeout,
    number: int | None = None,
    format: str | None = None,
    columns_first: bool = False,
    overwrite: bool = False,
    on_message: OnMessage | None = None,
) -> Rendering:
    """Draw a puzzle or its solution as SVG or PNG, or a collection as a PDF with answer pages.

    `to` names the format. Without it the extension of `output` does, and with neither it is SVG.
    If `output` is a folder, or ends in a slash, each puzzle gets a picture of its own in it.
    """
    said: list[str] = []

    def say(line: str) -> None:
        said.append(line)
        tell(on_message, line)

    def warn(doubt: str) -> None:
        say(warning(doubt))

    folder = Path(output) if output is not None and _names_a_folder(output) else None
    kind, (given, paths) = _kind(None if folder else output, to), input_paths(puzzles)
    file = None if output is None or folder else OutputFile(output, overwrite, paths)
    if folder and kind == "pdf":
        raise InputError(f"{folder} is a folder, but a PDF is one file; name a file")
    check_timeout(timeout)
    if scale < 1:
        raise InputError(f"the scale must be at least 1 pixel, not {scale}")
    if clues and scale < SMALLEST_RULED_CELL and kind != "pdf":
        advice = "clues cannot be read at a {--scale} under {least}; raise it, or add {--no-clues}"
        raise InputError(Cause("bad_option", advice, least=SMALLEST_RULED_CELL))
    many = kind == "pdf" or folder is not None
    reading = Reading(
        format, columns_first, number, excluded=earlier_output(file.path, paths) if file else ()
    )
    entries = _entries(given, many, reading, say)
    named = _readable(entries, warn)
    paths += {entry.source for entry in entries}
    if solution or clues or kind == "pdf":
        load_solver(on_message)

    def draw(name: str, puzzle: Puzzle) -> bytes:
        if solution:
            grid, doubt = _solution(name, puzzle, timeout, warn)
        else:
            grid, doubt = None, find_answer(puzzle, min(timeout, FIRST_TRY)).warning if clues else ""
        shown = puzzle if titles else replace(puzzle, title="")
        return _picture(kind, shown, grid, clues=clues, cell=scale, is_proven=not (clues and doubt))

    if folder:
        files = _write_each(
            enumerate(entries, number or 1), folder, kind, draw, titles, overwrite, paths, warn
        )
        return Rendering(data=b"", format=kind, warnings=warnings_among(said), files=files)
    if kind == "pdf":
        data = _booklet(named, paper.lower(), font, timeout, warn, answers_only=solution, titles=titles)
    else:
        try:
            data = draw(*named[0])
        except InputError as error:
            raise InputError(prefixed(f"{named[0][0]}: ", cause_of(error))) from None
    if file:
        file.write_bytes(data)
    return Rendering(data=data, format=kind, warnings=warnings_among(said))


def _names_a_folder(output: PathName) -> bool:
    """A folder that is named like a picture is more likely a mistake, unless a slash says otherwise."""
    name = os.fspath(output)
    return name.endswith(os.sep) or (os.path.isdir(name) and Path(name).suffix.lower()[1:] not in _KINDS)


def _write_each(
    entries: Iterable[tuple[int, Entry]],
    folder: Path,
    kind: str,
    draw: Callable[[str, Puzzle], bytes],
    titles: bool,
    overwrite: bool,
    inputs: list[str],
    warn: _Warn,
) -> tuple[Path, ...]:
    """Files are numbered by their place in the input, so that a puzzle and its solution share a name."""
    written: list[Path] = []

    def pictures() -> Iterator[tuple[str, bytes]]:
        for number, entry in entries:
            if entry.puzzle is None:
                continue
            try:
                picture = draw(entry.name, entry.puzzle)
            except InputError as error:
                warn(prefixed(f"left out {entry.name}: ", cause_of(error)))
                continue
            written.append(folder / file_name(number, entry.name if titles else "", kind))
            yield written[-1].name, picture
        if not written:
            raise InputError("none of the puzzles could be drawn")

    write_folder(folder, pictures(), overwrite, inputs)
    return tuple(written)


def _kind(output: PathName | None, to: str | None) -> str:
    if to is not None and to.lower() not in _KINDS:
        raise InputError(f"{to!r} is not a picture format; choose from {', '.join(_KINDS)}")
    if to or output is None:
        return (to or "svg").lower()
    return suffix_of(output, [f".{kind}" for kind in _KINDS])[1:]


def _entries(puzzles: Any, many: bool, reading: Reading, say: OnMessage) -> list[Entry]:
    items: list[Any] = [puzzles] if isinstance(puzzles, str | os.PathLike | Puzzle | Entry) else list(puzzles)
    if not items:
        raise InputError("no puzzles were given")
    if not all(isinstance(item, str | os.PathLike) for item in items):
        if reading.number is not None:
            raise InputError("`number` picks a puzzle from a file, and puzzles were given instead")
        if len(items) > 1 and not many:
            raise InputError(
                "a picture holds one puzzle and there are several; only a PDF or a folder/ holds them all"
            )
        return [as_entry(item, place) for place, item in enumerate(items, 1)]
    if many and reading.number is None:
        warn_of_unfinished_runs(map(os.fspath, items), say)
        skipped: list[str] = []
        entries = list(open_entries(items, reading, on_skip=skipped.append))
        if skipped:
            say(f"Skipped {counted(len(skipped), 'other file')}")
        return entries
    if len(items) > 1:
        advice = "give one path for one picture, or write a .pdf or a folder/ without {--puzzle} for them all"
        raise InputError(Cause("several_puzzles", advice))
    return [one_entry(items[0], reading)]


def _readable(entries: list[Entry], warn: _Warn) -> list[tuple[str, Puzzle]]:
    for entry in entries:
        if entry.message:
            warn(entry.message if entry.puzzle else prefixed("left out ", entry.message))
    if not (named := [(entry.name, entry.puzzle) for entry in entries if entry.puzzle]):
        raise InputError("none of the puzzles could be read")
    return named


def _solution(name: str, puzzle: Puzzle, timeout: float, warn: _Warn) -> Answer:
    grid, doubt = find_answer(puzzle, timeout)
    if grid is None:
        raise InputError(
            Cause("no_solution", "{why}, so there is nothing to draw for {--solution}", why=doubt)
        )
    if doubt:
        warn(f"{name}: {doubt}")
    return Answer(grid, doubt)


def _picture(kind: str, puzzle: Puzzle, grid: Grid | None, **options: Any) -> bytes:
    if kind == "svg":
        from nonobatch.rendering.svg import to_svg

        return to_svg(puzzle, grid, **options).encode() + b"\n"
    from nonobatch.rendering.png import to_png

    return to_png(puzzle, grid, **options)


def _booklet(
    named: list[tuple[str, Puzzle]],
    paper: str,
    font: PathName | None,
    timeout: float,
    warn: _Warn,
    *,
    answers_only: bool,
    titles: bool,
) -> bytes:
    from nonobatch.rendering.book.booklet import BOOKLET_PAPERS, to_booklet
    from nonobatch.rendering.book.plan import Item
    from nonobatch.rendering.fonts import Typesetter

    if paper not in BOOKLET_PAPERS:
        raise InputError(f"the paper must be {' or '.join(BOOKLET_PAPERS)}, not {paper!r}")
    typesetter = Typesetter(None if font is None else Path(font))
    items = []
    for number, (name, puzzle) in enumerate(named, 1):
        answer = find_answer(puzzle, timeout)
        if answer.warning:
            warn(f"puzzle {number}, {name}: {answer.warning}")
        items.append(Item(number, replace(puzzle, title=name), answer.grid, doubt=answer.warning))
    pdf, warnings = to_booklet(items, typesetter, paper=paper, answers_only=answers_only, titles=titles)
    for doubt in warnings:
        warn(doubt)
    return pdf
